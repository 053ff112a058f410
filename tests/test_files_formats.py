"""Formats other than delimited text."""

import sys

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter

from fsframe.base.errors import InputError
from fsframe.files import read_dataset
from fsframe.files.dataset import split
from fsframe.files.parquet import read_parquet_lazily
from fsframe.files.source import Request
from fsframe.table import as_table

ARFF = "% note\n@RELATION r\n@attribute 'a b' numeric\n@attribute kind {0,1}\n@attribute c {no,yes}\n@data\n"


@pytest.mark.parametrize("rows", ["1.5,0,no\n?,1,yes\n0,?,no\n2,1,?\n", "{0 1.5}\n{0 ?,1 1,2 yes}\n{1 ?}\n{2 ?}\n"])
def test_arff(tmp_path, rows):
    (tmp_path / "data.arff").write_text(ARFF + rows)
    data = read_dataset(tmp_path / "data.arff")
    table = as_table(data.X)
    np.testing.assert_array_equal(table.dense(), [[1.5, 0], [np.nan, 1], [0, np.nan]])
    assert (list(table.names), table.categorical.tolist()) == (["a b", "kind"], [False, True])
    assert (data.y.tolist(), data.n_unlabelled, table.sparse) == (["no", "yes", "no"], 1, "{" in rows)


def test_arff_dates(tmp_path):
    text = "@relation r\n@attribute d date yyyy-MM-dd\n@attribute c {a,b}\n@data\n2024-01-31,a\n2023-01-01,b\n"
    (tmp_path / "data.arff").write_text(text)
    assert read_dataset(tmp_path / "data.arff").X["d"].dt.year.tolist() == [2024, 2023]


def test_libsvm_without_an_extension(tmp_path):
    (tmp_path / "data").write_text("+1 1:0.5 3:2\n-1 2:1\n")
    data = read_dataset(tmp_path / "data")
    assert (data.X.dense().tolist(), data.y.tolist()) == ([[0.5, 0, 2], [0, 1, 0]], [1, -1])
    assert data.names == ["column1", "column2", "column3"]


@pytest.mark.parametrize("container", [np.array, scipy.sparse.csc_array])
def test_matlab(tmp_path, container):
    scipy.io.savemat(tmp_path / "data.mat", {"X": container(np.eye(3)), "y": [1, 2, 1]})
    data = read_dataset(tmp_path / "data.mat")
    assert (as_table(data.X).dense().tolist(), data.y.tolist()) == (np.eye(3).tolist(), [1, 2, 1])


def test_matlab_without_x_and_y(tmp_path):
    scipy.io.savemat(tmp_path / "data.mat", {"A": np.eye(3)})
    with pytest.raises(InputError, match="X and Y, but holds A"):
        read_dataset(tmp_path / "data.mat")


def test_excel_with_a_cover_sheet_and_a_title(tmp_path):
    rows = [["Survey"], [], ["a", "b", "Class"], [1, "x", 0], [], ["n/a", "None", 1], ["2.5", "", 0]]
    with xlsxwriter.Workbook(tmp_path / "data.XLSX") as book:
        book.add_worksheet("Cover").write(0, 0, "Hello")
        sheet = book.add_worksheet("Data")
        for i, row in enumerate(rows):
            sheet.write_row(i, 1, row)
    data = read_dataset(tmp_path / "data.XLSX", "class")
    np.testing.assert_array_equal(as_table(data.X).values, [[1, 1], [np.nan, 0], [2.5, np.nan]])
    assert data.y.tolist() == [0, 1, 0]
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_dataset(tmp_path / "data.XLSX", "class", sheet="Dta")


def test_parquet_file_and_folder(tmp_path, mixed):
    frame = pd.concat(mixed, axis=1).sample(frac=1, random_state=0)
    (tmp_path / "parts").mkdir()
    frame.to_parquet(tmp_path / "data.parquet")
    frame[:100].to_parquet(tmp_path / "parts" / "0.parquet")
    frame[100:].to_parquet(tmp_path / "parts" / "1.parquet")
    for name in ("data.parquet", "parts"):
        data = read_dataset(tmp_path / name, "label")
        pd.testing.assert_frame_equal(data.X, frame.drop(columns="label").reset_index(drop=True))


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.arff", "a.mat", "a.libsvm", "a.csv.gz"])
def test_a_damaged_file_gets_a_message(tmp_path, name):
    (tmp_path / name).write_text("nonsense")
    with pytest.raises(InputError, match="Cannot read"):
        read_dataset(tmp_path / name, "y")


def test_a_missing_reader_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "arff", None)
    (tmp_path / "data.arff").write_text(ARFF)
    with pytest.raises(InputError, match=r'pip install "\.\[arff\]"'):
        read_dataset(tmp_path / "data.arff")


@pytest.mark.parametrize(
    ("name", "options", "shape", "classes"),
    [
        ("vote.arff", {}, (435, 16), 2),
        ("credit-g.arff", {}, (1000, 20), 2),
        ("medical.arff", {"target": "Class-0-593_70", "drop": ["Class-*"]}, (978, 1449), 2),
        ("processed.cleveland.data", {"target": "14"}, (303, 13), 5),
        ("winequality-red.csv", {"target": "quality"}, (1599, 11), 6),
        ("colon.mat", {}, (62, 2000), 2),
        ("heart_scale", {}, (270, 13), 2),
    ],
)
def test_files_as_published(data_folder, name, options, shape, classes):
    data = read_dataset(data_folder / "raw" / name, **options)
    assert (as_table(data.X).values.shape, data.y.nunique()) == (shape, classes)


def test_none_in_ames_is_a_category(data_folder):
    X = read_dataset(data_folder / "ames.csv.gz", "target").X
    assert ((X["Mas Vnr Type"] == "None").sum(), X.isna().sum().sum()) == (1752, 13997)


def test_lazy_parquet_leaves_out_unlabelled_rows(tmp_path, mixed):
    X, y = mixed
    X.assign(label=y.mask(y.index < 7)).to_parquet(tmp_path / "data.parquet")
    source = read_parquet_lazily(Request(str(tmp_path / "data.parquet")))
    data = split(source, "data", "label", ["noise"], [])
    assert (data.n_rows, data.n_unlabelled) == (293, 7)
    assert (data.X.compute().shape, data.y.compute().tolist()) == ((293, 5), y[7:].tolist())
