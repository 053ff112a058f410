import base64
import json
import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.exceptions import NotFittedError

from fsframe import Selector, compare
from fsframe.cli import cli
from fsframe.study import plots
from fsframe.study.methods import as_evaluators, as_methods
from fsframe.study.protocol import Protocol
from fsframe.study.verdict import verdicts

STUDIES = Path(__file__).resolve().parents[1] / "studies"
SCRIPT, MATH = "<script>alert(1)</script>", r"$\frac{$ 价格"
QUICK = ["--criteria", "ig,jmi", "--evaluators", "naive_bayes", "-k", "3", "--cv", "2", "--jobs", "1"]


def command(*arguments):
    return CliRunner().invoke(cli, ["compare", *map(str, arguments)])


@pytest.fixture
def file(mixed, tmp_path):
    X, y = mixed
    X.assign(label=y).to_csv(tmp_path / "mixed.csv", index=False)
    return tmp_path / "mixed.csv"


def test_the_report_is_self_contained_and_shows_names_as_typed(mixed, tmp_path):
    X, y = mixed
    X = X.rename(columns={"signal": SCRIPT, "colour": MATH, "noise": "bell\a"})
    methods = {SCRIPT: "ig", f"_{MATH}": "jmi"}
    compare({MATH: (X, y)}, methods=methods, picks="all", cv=2, n_jobs=1).report(tmp_path / "out.html")
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(sources) == 4
    images = [base64.b64decode(each.removeprefix("data:image/svg+xml;base64,")) for each in sources]
    texts = [set(ElementTree.fromstring(image).itertext()) for image in images]
    assert {SCRIPT, f"_{MATH}", "all columns"} <= texts[0]
    assert all({SCRIPT, MATH} <= each for each in texts[1:])


def test_plots_show_the_numbers(mixed):
    found = compare(*mixed, ["jmi"], picks=2, cv=2, n_jobs=1, sweep={"k": [2, 5]})
    assert list(plots.sweep(found).axes[0].lines[0].get_ydata()) == found.summary["mean"].tolist()
    assert list(plots.scores(found).axes[0].lines[0].get_ydata()) == found.curves["score"][:2].tolist()
    selector = Selector(n_features_to_select=3).fit(*mixed)
    assert list(plots.trace(selector.trace_).axes[0].lines[0].get_ydata()) == list(selector.scores_)
    cells = plots.redundancy(*mixed, ["signal", "colour", "gappy"]).axes[0].images[0].get_array()
    assert min(cells[0, 0], cells[1, 1]) > 0.1 > cells[2].max()


def test_trace_takes_a_selector(mixed):
    selector = Selector()
    with pytest.raises(NotFittedError):
        plots.trace(selector)
    axes = plots.trace(selector.fit(*mixed)).axes[0]
    assert list(axes.lines[0].get_ydata()) == [step.score for step in selector.trace_]
    assert len(axes.patches) == len(selector.trace_) - len(selector.selected_)


def test_one_pair_of_copies_does_not_wash_out_the_redundancy_map(mixed):
    X, y = mixed
    image = plots.redundancy(X.assign(copy=X["signal"]), y, ["signal", "copy", "colour", "noise"]).axes[0].images[0]
    assert image.get_array().max() > 5 * image.get_array()[0, 0]
    assert image.norm(image.get_array()[0, 0]) > 0.4


@pytest.mark.parametrize(
    ("methods", "options", "verdict"),
    [
        (["ig"], {}, r"ig has a held-out ROC AUC of 0\.9\d\d\."),
        ({"a": "ig", "b": "ig"}, {}, "a and b tie for the lead"),
        ({"blind": {"exclude": ["signal", "colour"]}, "ig": "ig"}, {}, "ig leads .* ahead of blind .* more than"),
        ({"blind": {"exclude": ["signal", "colour"]}, "ig": "ig"}, {"held_out": False}, "ig leads with an optimistic"),
        ({"a": {"include": "noise"}, "b": {"include": "gappy"}}, {"picks": [2]}, "within the luck of 4 splits"),
        (["ig"], {"evaluators": {"nb": {"name": "naive_bayes", "scoring": "accuracy"}}}, "held-out accuracy of"),
    ],
)
def test_the_report_starts_with_a_verdict_that_names_the_metric(methods, options, verdict, mixed, tmp_path):
    compare(*mixed, methods, **{"picks": 2, "cv": 4, "n_jobs": 1, **options}).report(tmp_path / "out.html")
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert re.search(verdict, re.search(r'</h1>\s*<p class="verdict">(.*?)</p>', page)[1])


def test_the_verdict_over_tables_goes_by_rank(mixed):
    methods = {"blind": {"exclude": ["signal", "colour"]}, "ig": "ig"}
    ((verdict, _),) = verdicts(compare({"a": mixed, "b": mixed}, methods=methods, picks=1, cv=2, n_jobs=1))
    assert verdict.startswith("ig leads with a mean rank of 1.00 by ROC AUC, but its gap to blind (2.00) is within")


def test_the_command_prints_what_compare_returns(file, mixed):
    done = command(file, "--target", "label", *QUICK, "--format", "json")
    expected = compare(*mixed, ["ig", "jmi"], evaluators="naive_bayes", picks=3, cv=2, n_jobs=1).summary
    assert [row["mean"] for row in json.loads(done.stdout)["summary"]] == pytest.approx(list(expected["mean"]))


def test_groups_a_sweep_and_written_files(file, tmp_path):
    more = ["--groups", "count", "--sweep", "k=2,4", "--scoring", "roc_auc", "-k", "all"]
    done = command(file, "-t", "label", *QUICK, *more, "-o", tmp_path / "out", "--report", tmp_path / "r.html")
    assert "jmi [k=4]" in done.stdout
    assert "Score against k" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "out" / "curves.csv")["picks"].max() == 5


def test_column_names_stay_text_in_written_tables(tmp_path):
    X = pd.DataFrame({"=1+1": [0, 1] * 20, " @x": [0, 0, 1, 1] * 10, "plain": range(40), "y": ["a", "b"] * 20})
    X.to_csv(tmp_path / "-t.csv", index=False)
    command(tmp_path / "-t.csv", "-t", "y", *QUICK, "-k", "2", "-o", tmp_path / "out")
    cells = {cell for file in (tmp_path / "out").iterdir() for cell in pd.read_csv(file).to_numpy().ravel()}
    assert {"'=1+1", "'-t"} <= cells
    assert not [cell for cell in cells if isinstance(cell, str) and cell.startswith(("=", "-", "@"))]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--criteria", "jmmi"], "Did you mean"),
        (["--sweep", "k"], "SETTING=VALUES"),
        (["--groups", "label"], "--groups cannot be"),
        (["--report", "nowhere/report.html"], "does not exist"),
        (["--parts", "paper"], "need --study"),
    ],
)
def test_mistakes_exit_with_status_2(arguments, message, file):
    done = command(file, "--target", "label", *arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_study_config_runs_its_parts_on_a_folder(file, tmp_path):
    study = tmp_path / "study.toml"
    text = 'target = "label"\ntables = ["mixed"]\ncv = 2\npicks = 2\nmethods = ["ig"]\n'
    text += "[parts.a]\n[parts.b]\npicks = 1\n"
    study.write_text(text)
    parts = json.loads(command("--study", study, tmp_path, "--format", "json", "--jobs", 1).stdout)
    assert {name: len(part["curves"]) for name, part in parts.items()} == {"a": 2, "b": 1}
    study.write_text(text + "repeat = 2")
    assert "Did you mean 'repeats'" in command("--study", study, tmp_path).stderr
    study.write_text(text.replace("mixed", "absent"))
    assert "needs one file absent.*" in command("--study", study, tmp_path).stderr


@pytest.mark.parametrize("path", sorted(STUDIES.glob("*.toml")), ids=lambda path: path.stem)
def test_the_checked_in_studies_name_real_components(path):
    for part in Protocol.load(path).parts.values():
        assert len(as_methods(part["methods"], part.get("settings", {}), part.get("sweep"))) >= 4
        assert {each.scoring for each in as_evaluators(part["evaluators"]).values()} == {"accuracy"}


@pytest.mark.parametrize(
    ("study", "table", "more"),
    [("mao", "wine", []), ("lan", "heart", ["--parts", "paper,held_out_naive_bayes"])],
)
def test_the_papers_protocols_on_one_table(study, table, more, data_folder):
    cut = ["--tables", table, "--repeats", 1, "--cv", 2, "--jobs", 1, "--format", "json", *more]
    parts = json.loads(command("--study", STUDIES / f"{study}.toml", data_folder, *cut).stdout)
    assert min(row["best"] for part in parts.values() for row in part["summary"]) > 0.7


def test_the_stand_in_has_the_shape_of_secom():
    frame = runpy.run_path(str(STUDIES / "secom_shape.py"))["generate"]()
    assert frame.shape == (1567, 591)
    assert (frame["class"] == "fail").mean() == pytest.approx(0.07, abs=0.005)
    assert 0.02 < frame.isna().mean(axis=None) < 0.08
