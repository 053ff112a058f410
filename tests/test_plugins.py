"""Plugins: the installed examples, broken ones, and classes registered in a script."""

import importlib
import json
import pickle
import re
import runpy
import sys
import threading

import attrs
import numpy as np
import pytest
from click.testing import CliRunner

import fsframe
from fsframe import InputError, Selector
from fsframe.cli import cli
from fsframe.components import registry
from tests.test_docs import ROOT, blocks
from tests.test_install import install, output

MANUAL = ROOT / "docs" / "plugins.md"
SOURCES = sorted(ROOT.glob("plugins/*/*.py"))

LAST = """
import attrs, fsframe

@attrs.frozen
class Last(fsframe.Criterion):
    "Prefers the last column."
    name = "last"
    starts_with_relevance = False

    def score(self, info, f):
        return f
"""
HOOK = "\n@fsframe.hookimpl\ndef fsframe_components():\n    return [Last]\n"


@pytest.fixture(autouse=True)
def fresh_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registry", None)


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs Python with the example plugins installed."""
    folder = tmp_path_factory.mktemp("plugins")
    site = install(folder / "site", *(source.parent for source in SOURCES))
    return lambda *arguments: output(sys.executable, *arguments, cwd=folder, path=[site, ROOT])


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Lays out a distribution of one module, as an installer would."""

    def offer(name, code):
        site = tmp_path / name
        (info := site / f"{name}-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[fsframe]\nplugin = {name}\n")
        (site / f"{name}.py").write_text(code)
        monkeypatch.syspath_prepend(site)
        sys.modules.pop(name, None)

    return offer


def last():
    namespace = {"__name__": "__main__"}
    exec(LAST, namespace)
    return namespace["Last"]


def first_pick(table, **settings):
    return Selector(n_features_to_select=1, **settings).fit(*table).selected_names_[0]


def test_installed_plugins_work_by_name_in_python(python):
    code = """
import numpy as np, fsframe, fsframe.testing, fsframe_copula, fsframe_mri
for component in (fsframe_copula.Copula, fsframe_mri.Mri):
    fsframe.testing.check_component(component)
X = np.random.default_rng(0).normal(size=(500, 6))
print(fsframe.Selector("copula", "mri", n_features_to_select=2).fit(X, 2 * X[:, 4] + X[:, 1]).selected_)
"""
    assert python("-c", code).strip() == "[4 1]"


def test_installed_plugins_work_on_the_command_line(python):
    listed = {each["name"]: each for each in json.loads(python("-m", "fsframe", "list", "--format", "json"))}
    assert (listed["mri"]["provider"], listed["copula"]["provider"]) == ("fsframe-mri", "fsframe-copula")
    flags = "--demo iris --estimator copula --criterion mri --set estimator.correction=false --format json"
    result = json.loads(python("-m", "fsframe", "select", *flags.split()))
    assert result["config"]["estimator"] == {"name": "copula", "correction": False}
    assert result["config"]["criterion"] == {"name": "mri"}
    assert result["selected"][0].startswith("petal")


def test_the_copula_meets_the_gaussian_closed_form():
    copula = runpy.run_path(str(ROOT / "plugins/fsframe-copula/fsframe_copula.py"))["Copula"]()
    a, b, noise = np.random.default_rng(0).normal(size=(3, 20_000))
    y = (a + b + noise) ** 3
    assert fsframe.mutual_information(np.exp(a), y, estimator=copula) == pytest.approx(np.log(1.5) / 2, abs=0.02)
    assert fsframe.mutual_information(a, y, b, estimator=copula) == pytest.approx(np.log(2) / 2, abs=0.02)


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.name)
def test_the_examples_are_in_the_manual_and_use_public_names(source):
    code = source.read_text("utf-8")
    assert code in blocks(MANUAL, "python")
    assert "from fsframe" not in code
    assert set(re.findall(r"fsframe\.(\w+)", code)) <= set(fsframe.__all__)


def test_the_manual_shows_the_real_packaging():
    assert blocks(MANUAL, "toml") == [(ROOT / "plugins/fsframe-mri/pyproject.toml").read_text("utf-8")]


def test_the_manual_lists_members_that_exist(mixed):
    seen = {"Probe": fsframe.Probe, "Estimator": fsframe.Estimator, "PairCriterion": fsframe.PairCriterion}

    class Spy(fsframe.Evaluator):
        name = "spy"

        def score(self, split, columns):
            seen["Split"] = split
            return 0.0

    class Look(fsframe.Search):
        name = "look"

        def run(self, walk):
            with fsframe.cross_validation(Spy(), walk) as folds:
                folds.scores([[walk.advance().column]])
            seen.update(Walk=walk, Information=walk.info, Column=walk.info.column(0), Table=walk.table([0]))
            seen.update(Judge=walk.judge, Ranking=fsframe.Ranking(None, walk.info))
            return 1, "looked"

    Selector(search=Look()).fit(*mixed)
    tables = dict(re.findall(r"^\| member of `(\w+)`.*\n.*\n((?:\|.*\n)+)", MANUAL.read_text("utf-8"), re.M))
    assert tables.keys() == seen.keys()
    for owner, rows in tables.items():
        names = re.findall(r"(?<=\s)`(\w+)", "".join(row.split("|")[1] for row in rows.splitlines()))
        assert [name for name in names if hasattr(seen[owner], name)] == names != []


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import no_such_library", "ModuleNotFoundError: No module named 'no_such_library'"),
        ("raise SystemExit('no licence')", "SystemExit: no licence"),
        (LAST + HOOK.replace("components", "component"), "unknown hook 'fsframe_component'"),
        (LAST + HOOK.replace("@fsframe.hookimpl", ""), "marked with @fsframe.hookimpl"),
        (LAST + HOOK.replace("[Last]", "1 / 0"), "ZeroDivisionError"),
        (LAST + HOOK.replace("[Last]", "[Last, dict]"), "<class 'dict'> is not a subclass of Estimator"),
        (LAST.replace('name = "last"', 'name: str = "last"') + HOOK, "needs a class attribute `name`"),
        (LAST + "    needs = 'entropy'\n" + HOOK, "Last.needs must be a tuple"),
        (LAST.replace("@attrs.frozen", "") + "    k: int = 1\n" + HOOK, "needs the decorator @attrs.frozen"),
    ],
    ids=["import", "exit", "misspelt", "unmarked", "raises", "stranger", "nameless", "needs", "not attrs"],
)
def test_a_broken_plugin_is_named_and_the_rest_work(code, cause, offer, mixed):
    offer("sound", LAST.replace('"last"', '"sound"') + HOOK)
    offer("broken", code)
    assert first_pick(mixed, criterion="sound") == "gappy"
    with pytest.raises(InputError, match=f"Unknown criterion 'last'.*plugin broken.*{re.escape(cause)}"):
        first_pick(mixed, criterion="last")
    listed = CliRunner().invoke(cli, ["list"])
    assert listed.exit_code == 0
    assert "Prefers the last column. [sound]" in listed.stdout
    assert cause in listed.stderr


def test_two_plugins_claiming_one_name(offer, mixed):
    offer("alpha", LAST + HOOK)
    offer("beta", LAST + HOOK)
    with pytest.raises(InputError, match=r"'last' is claimed by beta \(beta.Last\) and alpha \(alpha.Last\)"):
        first_pick(mixed, criterion="last")
    assert first_pick(mixed, criterion="ig") == "colour"
    assert "claimed by beta" in CliRunner().invoke(cli, ["list"]).stderr


def test_a_plugin_search_and_evaluator(offer, mixed):
    offer(
        "wrappers",
        """
import attrs, fsframe

@attrs.frozen
class Widest(fsframe.Evaluator):
    name = "widest"

    def score(self, split, columns):
        return split.matrices(columns, "std")[0].shape[1]

@attrs.frozen
class Once(fsframe.Search):
    name = "once"
    evaluator: fsframe.Evaluator = attrs.field(default="svm", converter=fsframe.builder("evaluator"))

    def run(self, walk):
        leaders = walk.leaders(walk.available)
        with fsframe.cross_validation(self.evaluator, walk) as folds:
            scores = folds.scores([[leader.column] for leader in leaders])
        walk.take(leaders[scores.index(max(scores))])
        return 1, "tried each column alone"

@fsframe.hookimpl
def fsframe_components():
    return [Widest, Once]
""",
    )
    selector = Selector(search="once").set_params(search__evaluator="widest").fit(*mixed)
    assert (selector.selected_names_, selector.stop_reason_) == (["town"], "tried each column alone")
    assert first_pick(mixed, search={"name": "shortlist", "evaluator": "widest"}) == "town"
    flags = "select --demo iris --search once --set search.evaluator=widest --format json"
    assert json.loads(CliRunner().invoke(cli, flags).stdout)["stop_reason"] == "tried each column alone"


def test_registering_again_replaces_the_class_and_an_old_pickle_does_not_undo_it():
    fsframe.register(last())
    stored = pickle.dumps(Selector(criterion="last"))
    newer = fsframe.register(last())
    assert type(pickle.loads(stored).settings().criterion) is newer


def test_registering_cannot_take_an_installed_name():
    with pytest.raises(InputError, match=r"'jmi' is claimed by fsframe .* and register\(\)"):
        fsframe.register(type("Rival", (last(),), {"name": "jmi"}))


def test_a_class_that_cannot_be_pickled_does_not_hold_up_other_selectors():
    fsframe.register(attrs.frozen(type("Locked", (last(),), {"lock": threading.Lock()})))
    assert pickle.loads(pickle.dumps(Selector(criterion="jmi"))).criterion == "jmi"


def test_a_scripts_class_reaches_the_workers_of_a_grid_search(tmp_path):
    """Each search has a name of its own, or a redefined class, since workers are reused."""
    code = """
import attrs, numpy as np, fsframe
from sklearn.model_selection import GridSearchCV

def define(label, sign):
    @fsframe.register
    @attrs.frozen
    class Nearest(fsframe.Criterion):
        name = label
        starts_with_relevance = False
        to: int = 2

        def score(self, info, f):
            return sign * abs(f - self.to)

def picks(criterion, grid):
    X = np.random.default_rng(0).normal(size=(60, 8))
    selector = fsframe.Selector(criterion=criterion, n_features_to_select=1)
    scoring = lambda fitted, X, y: fitted.selected_[0]
    search = GridSearchCV(selector, grid, scoring=scoring, cv=2, n_jobs=2, error_score="raise")
    print(*search.fit(X, X[:, 5] > 0).cv_results_["mean_test_score"].astype(int))

define("in_the_selector", -1)
picks("in_the_selector", {"criterion__to": [1, 3]})
define("in_the_grid", -1)
picks("jmi", {"criterion": ["ig", "in_the_grid"]})
define("in_the_grid", +1)
picks("jmi", {"criterion": ["ig", "in_the_grid"]})
"""
    (tmp_path / "script.py").write_text(code)
    assert output(sys.executable, "script.py", cwd=tmp_path).splitlines() == ["1 3", "5 2", "5 7"]


BUILDS_AT_IMPORT = LAST + "\nDEFAULT = fsframe.builder('estimator')('knn')\n" + HOOK


@pytest.mark.parametrize("first", ["eager", "application", "fsframe"])
def test_a_plugin_may_build_a_component_while_it_is_imported(offer, tmp_path, mixed, first):
    offer("eager", BUILDS_AT_IMPORT)
    (tmp_path / "eager" / "application.py").write_text("import eager, fsframe\nfsframe.builder('criterion')('last')")
    importlib.import_module(first)
    assert first_pick(mixed, criterion="last") == "gappy"
    assert registry.registry().failures == {}
    assert [entry.component.name for entry in registry.registry().entries].count("last") == 1
    sys.modules.pop("application", None)


def test_malformed_entry_points_spoil_only_their_own_package(offer, tmp_path):
    for name, text in [("unrelated", "[console_scripts]\nno equals sign\n"), ("spoilt", "[fsframe]\nneither\n")]:
        offer(name, "")
        (tmp_path / name / f"{name}-1.dist-info" / "entry_points.txt").write_text(text)
    offer("good", LAST + HOOK)
    assert list(registry.registry().failures) == ["spoilt (entry_points.txt)"]
    command = [sys.executable, "-m", "fsframe", "select", "t.csv", "-t", "y", "-k", "1", "--criterion", "last"]
    (tmp_path / "t.csv").write_text("a,b,y\n" + "1,2,0\n2,1,1\n3,1,1\n" * 5)
    assert "1  b" in output(*command, cwd=tmp_path, path=[ROOT, tmp_path / "unrelated", tmp_path / "good"])
