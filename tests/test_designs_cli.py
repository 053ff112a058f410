"""Study designs, interactions and explanations on the command line."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

import fsframe
from fsframe import Selector, compare
from tests.tables import study
from tests.test_cli import HERE, result, run

FLAGS = {
    "groups": "-t y --groups groups",
    "time": "-t y --time time",
    "sample_weight": "-t y --weights sample_weight",
    "class_weight": "-t y --set class_weight=[[1,3]]",
    "several": "-t 'si*'",
    "survival": "-t time --event event",
    "column_groups": "-t y --column-group 'pair=A,n[4]'",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(design):
    """The target comes first in the file."""
    X, y, per_row, settings = study(design)
    frame = pd.concat([pd.DataFrame(y), X, pd.DataFrame(per_row)], axis=1)
    frame.to_csv("data.csv", index=False)
    return frame, X, y, per_row, settings


def save(line):
    Path("saved.json").write_text(json.dumps(saved := result(line)))
    return saved


@pytest.mark.parametrize("design", FLAGS)
def test_select_equals_a_fit_and_is_repeated_and_applied(design):
    frame, X, y, per_row, settings = written(design)
    saved = save(f"data.csv {FLAGS[design]} -o first.csv")
    expected = Selector(**settings).fit(X, y, **per_row)
    assert (saved["selected"], saved["task"]) == (expected.selected_names_, expected.task_)
    assert saved["relevance"] == pytest.approx(dict(zip(X, expected.relevance_, strict=True)))
    assert result("data.csv --config saved.json")["trace"] == saved["trace"]
    assert Selector.from_config("saved.json").fit(X, y, **per_row).selected_names_ == saved["selected"]
    kept = [name for name in X if name in saved["selected"]]
    for new, wanted in ((frame.iloc[:, ::-1], [*pd.DataFrame(y), *kept]), (X[kept[::-1]], kept)):
        new.to_csv("new.csv", index=False)
        run("apply saved.json new.csv -o out.csv")
        assert pd.read_csv("out.csv").columns.tolist() == wanted
    assert pd.read_csv("first.csv").columns.tolist() == [*pd.DataFrame(y), *kept]


@pytest.mark.parametrize("design", FLAGS)
def test_compare_equals_the_function(design):
    _, X, y, per_row, settings = written(design)
    line = f"compare data.csv {FLAGS[design]} --criteria jmi -k 2 --cv 2 --jobs 1 --format json --report out.html"
    found = json.loads(run(line).stdout)
    expected = compare(X, y, ["jmi"], picks=2, cv=2, n_jobs=1, settings=settings, **per_row)
    assert [row["score"] for row in found["curves"]] == pytest.approx(expected.curves["score"].tolist())
    assert found["metric"] == expected.metric
    assert expected.metric in Path("out.html").read_text("utf-8")


def test_scoring_alone_changes_the_default_evaluator():
    written("groups")
    Path("study.toml").write_text('target = "y"\ngroups = "groups"\ntables = ["data"]\nmethods = ["ig"]\ncv = 2')
    outcome = run("compare --study study.toml . --scoring accuracy -k 1 --jobs 1")
    assert outcome.stdout.splitlines()[1].split()[:4] == ["data", "ig", "knn_nb", "accuracy"]
    assert "Groups: 'groups'" in outcome.stderr


def test_roles_in_other_spellings():
    frame, X, y, *_ = written("survival")
    expected = result("data.csv -t time --event event")["trace"]
    frame.assign(event=np.where(y["event"], "Yes", "no")).to_csv("words.csv", index=False)
    frame.assign(event=y["event"] * 1.0).to_parquet("data.parquet")
    X.rename_axis("id").to_csv("inputs.csv")
    frame[["event", "time"]].rename_axis("id")[::-1].to_csv("labels.csv")
    for line in ("words.csv -t 2 --event 1", "data.parquet -t time --event event"):
        assert result(line)["selected"] == [step["name"] for step in expected if step["kept"]]
    assert save("inputs.csv --labels labels.csv -t time --event event")["trace"] == expected
    run("apply saved.json inputs.csv -o out.csv")
    assert pd.read_csv("out.csv").columns.tolist() == ["a", "b", "event", "time"]


def test_dates_as_time_and_rows_without_a_label():
    frame, X, y, per_row, _ = written("time")
    frame.assign(time=frame["time"].dt.strftime("%d/%m/%Y"), z=X["b"].mask(X.index < 5)).to_csv("data.csv", index=False)
    saved = result("data.csv -t y -t z --time time --drop 'b,t*' --categorical 'n[12]' -k 1")
    targets, rows = pd.DataFrame({"y": y, "z": X["b"]})[5:], X.drop(columns="b")[5:]
    expected = Selector(categorical=["n1", "n2"], n_features_to_select=1).fit(rows, targets, time=per_row["time"][5:])
    assert (saved["data"]["unlabelled_rows"], saved["data"]["target"]) == (5, ["y", "z"])
    assert list(saved["relevance"].values()) == pytest.approx(expected.relevance_)


def test_multi_label_libsvm():
    X = study("plain")[0].to_numpy()
    Y = np.column_stack([X[:, 1] > 0.3, X[:, 3] > 0.3, X[:, 1] > 1]).astype(int)
    order = np.argsort(Y.any(axis=1), kind="stable")  # the first lines have no label
    dump_svmlight_file(X[order], Y[order], "train", zero_based=False, multilabel=True)
    saved = save("train -k 2")
    assert (saved["task"], saved["rows"], set(saved["selected"])) == ("multioutput", 240, {"column2", "column4"})
    one = result("train -t target_0 -k 1")
    assert (one["selected"], one["data"]["dropped"]) == (["column2"], ["target_1", "target_2"])
    Path("test").write_text("0,2 2:5\n")
    run("apply saved.json test -o out.csv")
    assert Path("out.csv").read_text() == "column2,column4,target_0,target_1,target_2\n5.0,0.0,1.0,0.0,1.0\n"


@pytest.mark.parametrize("row", ["{0},{1},{2}", "{{0 {0},1 {1},2 {2}}}"])
def test_arff_weights_are_used_unless_dropped(row):
    X, *_ = study("plain")
    is_heavy = X.index % 4 == 0
    y = np.where(is_heavy, X["a"], X["b"]) > 0
    lines = [
        row.format(a, b, int(c)) + ",{1e3}" * int(w) for a, b, c, w in zip(X["a"], X["b"], y, is_heavy, strict=True)
    ]
    head = "@relation r\n@attribute a real\n@attribute b real\n@attribute c {0,1}\n@data\n% note\n\n"
    Path("data.arff").write_text(head + "\n".join(lines))
    saved = save("data.arff -k 1")
    assert (saved["selected"], saved["data"]["weights"]) == (["a"], "instance_weight")
    assert result("data.arff --config saved.json")["selected"] == ["a"]
    assert save("data.arff -k 1 --drop instance_weight")["selected"] == ["b"]
    assert result("data.arff --config saved.json")["selected"] == ["b"]


def test_apply_without_a_header_needs_no_roles():
    frame = written("groups")[0]
    frame[["a", "b", "n1", "groups", "y"]].to_csv("bare.csv", header=False, index=False)
    save("bare.csv -t 5 --groups 4")
    for names, status in ((["a", "b", "n1"], 0), (["a", "b", "n1", "n2"], 0), (["a", "b"], 2)):
        frame[names].to_csv("new.csv", header=False, index=False)
        run("apply saved.json new.csv -o out.csv", status)


def test_a_version_1_result_is_applied_in_its_training_order():
    Path("saved.json").write_bytes((HERE / "stored" / "result-1.json").read_bytes())
    Path("new.csv").write_text("label,colour,other,signal\nno,red,1,2\n")
    run("apply saved.json new.csv -o out.csv")
    assert Path("out.csv").read_text() == "label,signal,colour\nno,2,red\n"


def test_all_relevant_shows_p_values_and_may_keep_nothing():
    _, X, y, *_ = written("plain")
    expected = Selector(search="all_relevant").fit(X, y)
    saved = result("data.csv -t y --search all_relevant")
    assert list(saved["p_values"].values()) == pytest.approx(expected.p_values_)
    header, first, _ = map(str.split, run("select data.csv -t y --search all_relevant").stdout.splitlines())
    assert first[header.index("p_value")] == f"{expected.p_values_.min():.2g}"
    noise = "data.csv -t y --search all_relevant --drop a,b"
    assert save(f"{noise} -o first.csv --report out.html")["selected"] == []
    assert len(run(f"select {noise}").stdout.splitlines()) == 1
    run("apply saved.json data.csv -o out.csv")
    assert Path("out.csv").read_text() == Path("first.csv").read_text() == y.to_csv(index=False, lineterminator="\n")
    line = f"compare {noise} --criteria jmi -k auto --cv 2 --jobs 1 --format json --report out.html"
    assert json.loads(run(line).stdout)["summary"][0]["kept"] == 0


def test_the_explanation_and_the_report():
    frame, X, y, *_ = written("plain")
    frame.rename(columns={"a": "<b>a</b>"}).to_csv("data.csv", index=False)
    saved = result("data.csv -t y --exclude 'n[12]' --jobs 1 --report out.html")
    expected = Selector(exclude=["n1", "n2"]).fit(X.rename(columns={"a": "<b>a</b>"}), y).explain()
    found = pd.DataFrame(saved["explanation"]).set_index("name")
    assert found[["kept", "reason"]].to_dict() == expected[["kept", "reason"]].to_dict()
    assert (found["reason"]["n1"], saved["config"]["n_jobs"]) == ("excluded", 1)
    page = Path("out.html").read_text("utf-8")
    assert ("&lt;b&gt;a" in page, "<b>a" in page, "data.csv" in page) == (True, False, True)


def test_the_table_names_a_groups_members():
    written("column_groups")
    assert "a, n4" in run(f"select data.csv {FLAGS['column_groups']}").stdout.splitlines()[1]


@pytest.mark.parametrize(("order", "design"), [(2, "groups"), (3, "sample_weight")])
def test_interactions(order, design):
    frame, X, _, per_row, _ = written(design)
    names = ["n1", "n2", "n3"][:order]
    frame.assign(y=(y := X[names].prod(axis=1) > 0)).to_csv("data.csv", index=False)
    line = f"interactions data.csv {FLAGS[design]} --order {order} --top 3"
    found = pd.DataFrame(json.loads(run(f"{line} --format json").stdout))
    expected = fsframe.interactions(X, y, order, 3, **per_row)
    pd.testing.assert_frame_equal(found.assign(columns=found["columns"].map(tuple)), expected)
    assert run(line).stdout.splitlines()[1].split()[1:-2] == names


@pytest.mark.parametrize("command", ["select", "compare", "interactions"])
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-t y --groups y", "--groups cannot be 'y'"),
        ("-t y --groups grops", "Did you mean 'groups'"),
        ("-t y --groups one", "single label"),
        ("-t y --groups gappy", "--groups 'gappy' is missing in 1 row(s), the first being data row 4"),
        ("-t y --time groups", "time must hold dates or numbers"),
        ("-t y --weights a", "not negative"),
        ("-t 'z*'", "Unknown target column"),
        ("-t span --event groups", "but it holds 'p0'"),
        ("-t span --event one", "no event"),
        ("-t a --event y", "survival time 'a' must be"),
        ("-t span --event y --task regression", "survival target"),
        ("-t span --event y --categorical span", "cannot be categorical"),
        ("-t span,a --event y", "one survival time"),
    ],
)
def test_a_mistake_in_the_design(command, flags, message):
    frame = written("groups")[0]
    frame.assign(one=0, gappy=frame["a"].mask(frame.index == 3), span=frame["a"].abs()).to_csv("data.csv", index=False)
    outcome = run(f"{command} data.csv {flags}", 2)
    assert message in outcome.stderr
    assert (outcome.stdout, outcome.stderr.count("Error:")) == ("", 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("select data.csv --column-group a", "NAME=COLUMNS"),
        ("select data.csv --column-group g=a,b --column-group h=b", "overlap"),
        ("select data.csv --column-group g=y", "is empty"),
        ("select data.csv --report data.csv", "is the input"),
        ("select data.csv --report out.csv -o out.csv", "are both"),
        ("select data.csv --jobs 0", "n_jobs must not be 0"),
        ("interactions data.csv --order 4", "--order"),
        ("interactions data.csv --top 0", "top must be"),
        ("interactions", "FILE or --demo"),
    ],
)
def test_other_mistakes(line, message):
    written("plain")
    assert message in run(f"{line} -t y", 2).stderr
