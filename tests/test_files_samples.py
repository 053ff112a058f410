"""Genes as rows, and labels in a second file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fsframe.base.errors import InputError
from fsframe.files import read_dataset
from fsframe.table import as_table
from tests.test_cli import result, run

NAMES = [f"s{i:02}" for i in range(40)]
Y = pd.Series(["ill", "well"] * 20, NAMES, name="state")
X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)).round(3), NAMES, ["g1", "g2", "g3", "g4"])
X["g3"] = (X["g3"] + 4 * (Y == "ill")).round(3)
X.iloc[3, 0] = np.nan


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.T.to_csv("genes.csv", index_label="gene")
    pd.concat([Y[::-1], pd.Series({"spare": "other"}, name="state")]).to_csv("labels.csv", index_label="sample")


def assert_is_the_table(data):
    assert data.names == list(X)
    np.testing.assert_array_equal(as_table(data.X).values, X)
    assert data.y.tolist() == Y.tolist()


@pytest.mark.parametrize("corner", ["gene", "", False])
@pytest.mark.parametrize("place", [0, 2, 4])
def test_the_target_as_a_row(corner, place):
    table = X.copy()
    table.insert(place, "state", Y)
    table.T.to_csv("table.csv", index_label=corner)
    assert_is_the_table(read_dataset("table.csv", "state", transpose=True))
    with pytest.raises(InputError, match="--transpose"):
        read_dataset("table.csv", "state")


def test_the_target_as_the_header_and_far_down():
    X.set_index(Y).T.to_csv("table.csv", index_label="state", sep=";", decimal=",")
    assert_is_the_table(read_dataset("table.csv", "state", transpose=True))
    pd.concat([*(X.add_suffix(f"_{i}") for i in range(20)), Y], axis=1).T.to_csv("table.csv")
    with pytest.raises(InputError, match=r"first column of table.csv.*--transpose"):
        read_dataset("table.csv", "state")


def test_a_transposed_sheet():
    X.join(Y).T.to_excel("table.xlsx")
    assert_is_the_table(read_dataset("table.xlsx", "state", transpose=True))


@pytest.mark.parametrize("target", ["state", "2", None])
@pytest.mark.parametrize("labels", ["labels.csv", "labels.parquet", "labels.xlsx"])
def test_labels_are_joined_by_name(target, labels):
    frame = pd.read_csv("labels.csv")
    frame.to_parquet("labels.parquet")
    frame.to_excel("labels.xlsx", index=False)
    assert_is_the_table(read_dataset("genes.csv", target, transpose=True, labels=labels))


def test_labels_without_a_header_and_with_numbers_for_names():
    X.set_axis(np.arange(40.0)).reset_index().to_parquet("table.parquet")
    Y.set_axis(range(40)).to_csv("bare.csv", header=False)
    assert_is_the_table(read_dataset("table.parquet", labels="bare.csv"))


def test_a_sample_without_a_label_is_left_out_and_named():
    X.T.assign(symbol=list("ABCD")).iloc[:, ::-1].to_csv("genes.csv")
    data = read_dataset("genes.csv", transpose=True, labels="labels.csv")
    np.testing.assert_array_equal(as_table(data.X).values, X[::-1])
    assert (data.n_unlabelled, "has no label for 'symbol'" in data.summary()) == (1, True)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("id,state\ns00,a\ns01,a\n", {"transpose": False}, "no name in common.*--transpose"),
        ("id,state\ns00,a\ns00,b\n", {}, "gives 's00' two labels"),
        ("id,g1\ns00,a\ns01,b\n", {}, "have a column 'g1'"),
        ("id,state,age\ns00,a,1\ns01,b,2\n", {}, "which column of bad.csv.*--target"),
        ("id,state\ns00,a\ns01,b\n", {"target": "id"}, "names the samples"),
    ],
)
def test_labels_that_do_not_fit_are_refused(labels, options, message):
    Path("bad.csv").write_text(labels)
    with pytest.raises(InputError, match=message):
        read_dataset("genes.csv", **{"transpose": True, "labels": "bad.csv"} | options)


def test_every_command_takes_the_flags_and_a_result_keeps_them():
    Path("genes.csv").write_text("a,b,c\n" * 3 + Path("genes.csv").read_text().replace(",,", ",-9,"))
    flags = "--skip-rows 1-3 --transpose --labels labels.csv --missing -9"
    first = result(f"genes.csv -k 1 {flags} -o first.csv")
    kept = [first["data"][key] for key in ("skip_rows", "transpose", "labels", "missing", "target")]
    assert (first["selected"], kept) == (["g3"], ["1-3", True, "labels.csv", ["-9"], "state"])
    assert pd.read_csv("first.csv").to_dict("list") == {"g3": X["g3"].tolist(), "state": Y.tolist()}
    Path("saved.json").write_text(json.dumps(first))
    assert result("genes.csv --config saved.json")["trace"] == first["trace"]
    for given in (flags, ""):
        run(f"apply saved.json genes.csv {given} -o second.csv")
        assert Path("second.csv").read_text() == Path("first.csv").read_text()
    assert "is the input" in run("apply saved.json genes.csv -o labels.csv", 2).stderr
    X.T.to_csv("new.csv")
    X.to_csv("upright.csv")
    for line in ("new.csv", "upright.csv --no-transpose"):
        run(f"apply saved.json {line} -o out.csv")
        assert pd.read_csv("out.csv").to_dict("list") == {"g3": X["g3"].tolist()}
    compared = json.loads(run(f"compare genes.csv {flags} --criteria ig -k 1 --jobs 1 --format json").stdout)
    assert {tuple(fit["selected"]) for fit in compared["fits"]} == {("g3",)}


def test_labels_from_a_typed_file_stay_inert_beside_copied_text():
    pd.DataFrame({"sample": NAMES, "state": "=" + Y.to_numpy(object)}).to_parquet("labels.parquet")
    run("select genes.csv --transpose --labels labels.parquet -k 1 -o out.csv")
    assert set(pd.read_csv("out.csv")["state"]) == {"'=ill", "'=well"}


def test_a_geo_table_as_published(data_folder):
    tumours = [11815, 11832, 12069, 12083, 12101, 12106, 12274, 12299, 12412]
    normal = [11810, 11827, 12078, 12099, 12269, 12287, 12301, 12448]
    Path("states.csv").write_text("id,state\n" + "".join(f"GSM{n},{n in tumours}\n" for n in tumours + normal))
    data = read_dataset(data_folder / "raw" / "GDS507.soft.gz", skip_rows="1-104", transpose=True, labels="states.csv")
    table = as_table(data.X)
    assert (table.values.shape, table.categorical.any(), table.values[0, 0]) == ((17, 2000), False, 4254)


def test_a_code_for_a_gap_reaches_the_labels():
    X["g2"].astype(object).mask(X.index == "s05", "pending").rename("dose").to_csv("doses.csv", index_label="id")
    data = read_dataset("genes.csv", transpose=True, labels="doses.csv", missing=["pending"])
    assert (data.y.tolist(), "No cell" in data.summary()) == (X["g2"].drop("s05").tolist(), False)
