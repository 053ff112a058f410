import gzip
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from fsframe.cli import cli
from fsframe.components import registry

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, mixed):
    monkeypatch.chdir(tmp_path)
    pd.concat(mixed, axis=1).to_csv("data.csv", index=False)
    return tmp_path


def run(line, status=0, **options):
    outcome = CliRunner().invoke(cli, shlex.split(line), catch_exceptions=False, **options)
    assert outcome.exit_code == status, outcome.output
    return outcome


def result(line, **options):
    return json.loads(run(f"select {line} --format json", **options).stdout)


def test_the_table_goes_to_stdout_and_the_rest_to_stderr():
    outcome = run("select data.csv --target label -k 2")
    header, *rows = (line.split() for line in outcome.stdout.splitlines())
    assert header == ["#", "column", "kind", "relevance", "gain", "share"]
    first, second = (float(row[4]) for row in rows)
    assert [row[5] for row in rows] == [f"{first / (first + second):.0%}", "100%"]
    assert {tuple(row[1:3]) for row in rows} == {("signal", "numeric"), ("colour", "categorical")}
    assert "300 rows, 6 columns and the target 'label'" in outcome.stderr
    assert "Task: classification. Columns: 4 numeric, 2 categorical" in outcome.stderr
    assert "\r" not in outcome.stderr


def test_demo():
    assert len(result("--demo wine -k 3")["selected"]) == 3


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input(pack):
    piped = result("- -t label -k 3", input=pack(Path("data.csv").read_bytes()))
    assert piped["trace"] == result("data.csv -t label -k 3")["trace"]


def test_column_flags():
    saved = result("data.csv -t label -k 2 --drop 'sig*' --categorical COUNT --include 1")
    assert saved["selected"] == ["noise", "colour"]
    assert (saved["column_kinds"]["count"], saved["data"]["dropped"]) == ("categorical", ["signal"])
    assert set(result("data.csv -t label -k 1 --categorical all")["column_kinds"].values()) == {"categorical"}


def test_flags_override_the_config_and_set_overrides_flags():
    stored = shlex.quote(str(HERE / "stored" / "config-1.toml"))
    saved = result(f"data.csv -t label --config {stored} --criterion jmi -k 4 --set n_features_to_select=3")
    assert (saved["config"]["criterion"]["name"], len(saved["selected"])) == ("jmi", 3)
    assert (saved["config"]["copy_threshold"], saved["column_kinds"]["count"]) == (None, "categorical")


def test_a_result_repeats_its_run():
    first = result("data.csv -t 7 -k 3 --drop signal --categorical count --set estimator.k=5")
    Path("saved.json").write_text(json.dumps(first))
    again = result("data.csv --config saved.json")
    assert {**again, "config": None} == {**first, "config": None}


def test_a_version_1_result_is_repeated_and_applied():
    stored = shlex.quote(str(HERE / "stored" / "result-1.json"))
    assert set(result(f"data.csv --config {stored}")["selected"]) == {"signal", "colour"}
    run(f"apply {stored} data.csv -o out.csv")
    assert pd.read_csv("out.csv").columns.tolist() == ["signal", "colour", "label"]


def test_apply_matches_output_and_needs_no_target():
    Path("saved.json").write_text(json.dumps(result("data.csv -t label -k 2 -o first.csv")))
    run("apply saved.json data.csv -o second.csv")
    assert Path("first.csv").read_bytes() == Path("second.csv").read_bytes()
    Path("new.csv").write_text("Colour;other;signal\nred;1;0,50\n")
    run("apply saved.json new.csv -o out.csv")
    assert Path("out.csv").read_text() == "signal;Colour\n0,50;red\n"
    Path("new.csv").write_text("color,signal\nred,1\n")
    assert "Did you mean 'color'" in run("apply saved.json new.csv -o out.csv", 2).stderr


def test_apply_refuses_shifted_positions():
    frame = pd.read_csv("data.csv")[["label", "signal", "noise"]]
    frame.to_csv("bare.csv", header=False, index=False)
    frame.iloc[:, 1:].to_csv("new.csv", header=False, index=False)
    Path("saved.json").write_text(json.dumps(result("bare.csv -t 1 -k 1")))
    assert "positions do not apply" in run("apply saved.json new.csv -o out.csv", 2).stderr


def test_apply_to_libsvm_that_never_mentions_a_pick():
    Path("train").write_text("1 1:1 3:1\n0 1:1\n" * 10)
    Path("test").write_text("0 1:1\n")
    Path("saved.json").write_text(json.dumps(result("train -k 1")))
    run("apply saved.json test -o out.csv")
    assert pd.read_csv("out.csv").to_dict("list") == {"column3": [0], "target": [0]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("selct", "Did you mean 'select'"),
        ("select", "FILE or --demo"),
        ("select nowhere.csv -t label", "nowhere.csv: No such file"),
        ("select data.csv", "--target"),
        ("select data.csv -t lable", "Did you mean 'label'"),
        ("select data.csv -t label -k 0", "n_features_to_select must be"),
        ("select data.csv -t label --criterion jmii", "Did you mean 'jmi'"),
        ("select data.csv -t label --set estimator.kk=1", "estimator.k'"),
        ("select data.csv -t label --set k", "SETTING=VALUE"),
        ("select data.csv -t label --include label", "is the target"),
        ("select data.csv -t label --separator ab", "one character"),
        ("select data.csv -t label -o ./data.csv", "is the input"),
        ("select data.csv -t label -o out.doc", "must end in"),
        ("select data.csv -t label -o no/out.csv", "does not exist"),
        ("select data.csv -t label --scheduler unused", "needs a Parquet"),
        ("select --demo iris --missing 1", "does not apply to --demo"),
        ("select data.csv -t label --skip-rows two", "counted from 1"),
        ("select data.csv -t label --labels data.csv -o data.csv", "is the input"),
        ("compare data.csv -t label --sheet a", "--sheet does not apply"),
        ("compare data.csv -t label -o out --report out/summary.csv", "one of the tables"),
        ("apply data.csv data.csv -o out.csv", "not valid"),
    ],
)
def test_a_mistake_is_one_message_and_status_2(line, message):
    outcome = run(line, 2)
    assert message in outcome.stderr
    assert (outcome.stdout, outcome.stderr.count("Error:")) == ("", 1)


@pytest.mark.parametrize(
    ("cause", "status", "message"), [(KeyboardInterrupt, 130, "Interrupted.\n"), (MemoryError, 2, "Out of memory.")]
)
def test_a_run_that_is_cut_short(monkeypatch, cause, status, message):
    def interrupt(*arguments):
        raise cause

    monkeypatch.setattr("fsframe.cli.select_run.select", interrupt)
    assert message in run("select data.csv -t label", status).stderr.splitlines(keepends=True)[-1]


def test_control_characters_are_spelled_out():
    frame = pd.read_csv("data.csv").rename(columns={"colour": "\x1b[2Jco\nlour"})
    frame.to_csv("data.csv", index=False)
    for outcome in (run("select data.csv -t label -k 2", color=True), run("select data.csv", 2, color=True)):
        assert "\x1b" not in outcome.output
        assert r"\x1b[2Jco\nlour" in outcome.output


def test_list():
    records = {(each["kind"], each["name"]): each for each in json.loads(run("list --format json").stdout)}
    knn = records["estimator", "knn"]
    assert (knn["settings"]["k"], knn["provider"], knn["clash"]) == (3, "fsframe", False)
    assert knn["summary"] in run("list").stdout


def test_list_flags_clashes_and_broken_plugins(monkeypatch):
    known = registry.registry()
    rival = type("Rival", (known.find("criterion", "jmi"),), {})
    monkeypatch.setattr(known, "entries", [*known.entries, registry.Entry(rival, "rival-plugin")])
    monkeypatch.setattr(known, "failures", {"broken-plugin": "ImportError: no"})
    outcome = run("list")
    assert outcome.stdout.count("name clash") == 2
    assert "rival-plugin" in outcome.stderr
    assert "broken-plugin failed to load: ImportError" in outcome.stderr


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [("--help", "numpy pandas pluggy"), ("select data.csv -t label -k 2 -o out.csv", "sklearn")],
)
def test_the_plain_install_runs_without_slow_imports(line, unwanted):
    blocked = [*unwanted.split(), "pyarrow", "polars", "dask", "matplotlib"]
    code = f"import sys; sys.modules.update(dict.fromkeys({blocked})); "
    code += "import runpy; runpy.run_module('fsframe', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", code, *line.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", ["command-line.md", "configs.md"])
def test_the_manual(page, mixed):
    patients = pd.concat(mixed, axis=1)
    patients.columns = ["lab_a", "age", "town", "smoker", "ward", "lab_b", "outcome"]
    patients.to_csv("patients.csv", index=False)
    blocks = re.findall(r"```(\w+)\n(.*?)```", (HERE.parent / "docs" / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    for language, code in blocks:
        if language == "toml":
            Path(code.split()[1]).write_text(code)
        elif language == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                command, _, saved = line.removeprefix("fsframe ").partition(" > ")
                Path(saved or "printed.txt").write_text(run(command).stdout, "utf-8")


def test_every_clean_file_runs(data_folder):
    for name, facts in json.loads((data_folder / "datasets.json").read_text()).items():
        if "raw" not in name:
            found = result(f"{shlex.quote(str(data_folder / name))} --target {facts['target']} -k 3")
            read = found["task"], found["rows"], len(found["column_kinds"]), len(found["selected"])
            assert read == (facts["task"], facts["rows"], facts["features"], 3), name


@pytest.mark.parametrize(
    "change",
    [{"dropped": 5}, {"dropped": [[]]}, {"encoding": 5}, {"decimal": "x"}, {"missing": [1]}, {"skip_rows": "x"}],
    ids=str,
)
def test_a_damaged_result_is_named(change):
    saved = json.loads((HERE / "stored" / "result-1.json").read_text())
    Path("saved.json").write_text(json.dumps(saved | {"data": saved["data"] | change}))
    assert "The result is damaged" in run("select data.csv --config saved.json", 2).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege")
@pytest.mark.parametrize(
    "line",
    [
        "select data.csv -o loop.csv",
        "select loop.csv",
        "compare data.csv -o loop.csv",
        "select data.csv -o loop.csv/a.csv",
    ],
)
def test_a_loop_of_links_is_a_mistake(line):
    Path("loop.csv").symlink_to("loop.csv")
    assert "symbolic links" in run(f"{line} -t label", 2).stderr


@pytest.mark.parametrize(
    "line", ["scores.csv -o .", "data.csv --labels scores.csv -o .", "parts -o parts/new", "parts --resume parts/new"]
)
def test_compare_writes_over_no_input(line, folder):
    Path("scores.csv").write_bytes(Path("data.csv").read_bytes())
    Path("parts").mkdir()
    pd.read_csv("data.csv").to_parquet("parts/0.parquet")
    before = {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
    assert "is the input" in run(f"compare {line} -t label", 2).stderr
    assert {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")} == before


def test_an_option_reaches_the_files_that_take_it():
    pd.read_csv("data.csv").to_parquet("other.parquet")
    Path("data.csv").write_text("a,b\n" + Path("data.csv").read_text())
    line = "compare data.csv other.parquet -t label --skip-rows 1 --criteria ig -k 1 --jobs 1 --format json"
    assert len({row["mean"] for row in json.loads(run(line).stdout)["summary"]}) == 1
    first = result("data.csv -t label -k 2 --skip-rows 1 --missing 4")
    Path("saved.json").write_text(json.dumps(first))
    again = result("other.parquet --config saved.json")
    assert (again["relevance"], again["data"]["skip_rows"]) == (pytest.approx(first["relevance"]), None)


def test_a_marked_target_is_classes_in_a_repeat_too():
    pd.read_csv("data.csv").assign(label=lambda frame: frame["count"] / 10).to_csv("data.csv", index=False)
    assert result("data.csv -t label -k 1 --categorical all")["task"] == "regression"
    Path("saved.json").write_text(json.dumps(result("data.csv -t label -k 1 --categorical label")))
    assert result("data.csv --config saved.json")["task"] == "classification"


def test_apply_to_a_wide_libsvm_file():
    Path("train").write_text("1 1:1 300000:1\n0 1:1 5:1\n" * 10)
    Path("test").write_text("0 1:2 400000:1\n")
    Path("saved.json").write_text(json.dumps(result("train -k 2 --include 300000,1")))
    run("apply saved.json test -o out.csv")
    assert Path("out.csv").read_text() == "column1,column300000,target\n2.0,0.0,0.0\n"


def test_a_name_that_the_console_cannot_show():
    pd.read_csv("data.csv").rename(columns={"colour": "色"}).to_csv("data.csv", index=False)
    outcome = CliRunner("cp1252").invoke(cli, shlex.split("select data.csv -t label -k 2"), catch_exceptions=False)
    assert r"\u8272" in outcome.stdout


def test_patterns_are_not_matched_against_files_on_windows(monkeypatch):
    monkeypatch.setattr("click.Command.main", lambda self, *arguments, **options: options)
    assert cli.main()["windows_expand_args"] is False
