"""Formats other than delimited text."""

import datetime
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pyreadstat
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter

from fsframe.base.errors import InputError
from fsframe.files import read_dataset
from fsframe.files.arrow import read_parquet_lazily
from fsframe.files.dataset import split
from fsframe.files.formats import read_source
from fsframe.files.request import Request
from fsframe.files.roles import Roles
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


@pytest.mark.parametrize(
    "name",
    [
        "a.parquet",
        "a.xlsx",
        "a.arff",
        "a.mat",
        "a.libsvm",
        "a.csv.gz",
        "a.csv.bz2",
        "a.csv.xz",
        "a.dta",
        "a.sav",
        "a.sas7bdat",
        "a.xpt",
        "a.feather",
    ],
)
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
        ("auto.dta", {"target": "foreign"}, (74, 11), 2),
        ("nir_plums.csv", {"target": "Brix"}, (40, 601), 28),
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
    data = split(source, "data", Roles("label"), ["noise"], [])
    assert (data.n_rows, data.n_unlabelled) == (293, 7)
    assert (data.X.compute().shape, data.y.tolist()) == ((293, 5), y[7:].tolist())


def read_arff(folder, attributes, rows, **options):
    declared = "".join(f"@attribute {each}\n" for each in attributes)
    (folder / "data.arff").write_text(f"@relation\tr % note\n{declared}@data\n{rows}")
    return read_dataset(folder / "data.arff", **options)


@pytest.mark.parametrize(
    "rows",
    [
        "0.9,2,10%\n3,1,'a % b'\n",
        "0.9,2,10%, {2}\n3,1,'a % b' % why, it's {so}\n",
        "0.9\t2\t10%\n3,\t1 ,'a % b',{0.5} % both\n",
        "{0 0.9,1\t2}, {2}\n{0 3,2 'a % b'} % note\n",
    ],
)
def test_arff_as_weka_reads_it(tmp_path, rows):
    data = read_arff(tmp_path, ["n\tINTEGER % count", "'due date' {1,2,3}", "c\t{10%,\t'a % b'}"], rows)
    table = as_table(data.X)
    assert (list(table.names), table.categorical.tolist()) == (["n", "due date"], [False, True])
    assert (table.dense().tolist(), data.y.tolist()) == ([[0.9, 1], [3, 0]], ["10%", "a % b"])
    weights = [2, 1] if "{2}" in rows else [1, 0.5] if "{0.5}" in rows else []
    assert list(data.per_row.get("sample_weight", ())) == weights


@pytest.mark.parametrize(
    ("declared", "cell", "moment"),
    [
        ("'dd/MM/yyyy'", "01/02/2024", "2024-02-01"),
        ("MM/dd/yy", "01/02/24", "2024-01-02"),
        ("\"yyyyMMdd'T'HHmm\"", "20240102T1330", "2024-01-02 13:30"),
        ("", "2024-01-02T13:30:00", "2024-01-02 13:30"),
    ],
)
def test_arff_dates_follow_their_declared_format(tmp_path, declared, cell, moment):
    dates = read_arff(tmp_path, [f"d date {declared}", "c {a,b}"], f"{cell},a\n?,b\n").X["d"]
    assert (dates.dt.tz_localize(None)[0], pd.isna(dates[1])) == (pd.Timestamp(moment), True)


@pytest.mark.parametrize(
    ("attribute", "rows", "message"),
    [
        ("a {u,v}", "5%n%d,x\n", "5%n%d not found.*line 5"),
        ("a real", "5%s\n", "line 5"),
        ("a {u,u}", "u,x\n", "'a' must be distinct"),
        ("a real", "{7 ?}\n", "index 7"),
        ("bag relational", "", "'bag' is relational"),
        ("d date yyyy-MM-dd", "31/01/2024,x\n", "does not follow the format"),
        ("d date yyyy-ww", "2024-01,x\n", "'ww', which is not supported"),
        ("a real", "", "No row"),
    ],
)
def test_bad_arff_is_named(tmp_path, attribute, rows, message):
    with pytest.raises(InputError, match=message):
        read_arff(tmp_path, [attribute, "c {x,y}"], rows)


def test_matlab_prefers_the_capital_letters(tmp_path):
    scipy.io.savemat(tmp_path / "data.mat", {"X": np.eye(3), "Y": [1, 2, 1], "y": [7, 8, 9]})
    data = read_dataset(tmp_path / "data.mat")
    assert (data.y.tolist(), data.notes) == ([1, 2, 1], ["Read Y, not y."])


def test_the_cost_of_libsvm_follows_its_values(tmp_path):
    (tmp_path / "data.svm").write_text("1 1:1 7:-9 90000000:2\n0 7:3\n")
    data = read_dataset(tmp_path / "data.svm", drop=["1"], categorical=["90000000"], missing=["-9"])
    assert (data.names, data.categorical) == (["column7", "column90000000"], ["column90000000"])
    np.testing.assert_array_equal(data.X.dense(), [[np.nan, 2], [3, 0]])
    assert "Left out 89,999,997 column(s) of only zeros" in data.summary()
    with pytest.raises(InputError, match="only zeros were left out"):
        read_dataset(tmp_path / "data.svm", drop=["2"])


@pytest.mark.parametrize("index", [2_000_000_000, 10**12, 10**30])
def test_libsvm_past_the_limit_is_refused(tmp_path, index):
    (tmp_path / "data.svm").write_text(f"1 1:1 {index}:2\n0 7:3\n")
    with pytest.raises(InputError, match="100,000,000"):
        read_dataset(tmp_path / "data.svm")


def workbook(path, hidden=(), top=0, **sheets):
    with xlsxwriter.Workbook(path) as book:
        clock = book.add_format({"num_format": "hh:mm"})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows, top):
                for j, cell in enumerate(row):
                    sheet.write(i, j, cell, clock if isinstance(cell, datetime.time) else None)
            sheet.hide() if name in hidden else sheet.activate()
    return path


DATA = [["a", "class"], [1.5, "x"], [2.5, "y"], [3.5, "x"]]
CODEBOOK = [["name", "meaning"], ["class", "the kind"], ["a", "a size"]]


def test_the_sheet_with_the_data_is_chosen(tmp_path):
    path = workbook(tmp_path / "a.xlsx", ["Old"], Old=[DATA[0], [9, "x"], [9, "x"]], Codebook=CODEBOOK, Data=DATA)
    assert read_dataset(path, "class").X["a"].tolist() == [1.5, 2.5, 3.5]
    assert read_dataset(path, "class", sheet="Old").X["a"].tolist() == [9, 9]
    with pytest.raises(InputError, match="--sheet: 'Old', 'Codebook', 'Data'"):
        read_dataset(path, "2")
    assert read_dataset(workbook(path, Cover=[["Hello"]], Data=DATA), "2").target == "class"


def test_a_sheets_numbers_and_times_are_not_text(tmp_path):
    rows = [["a", "at", "class"], [1.234, datetime.time(13), "x"], ["2,5", datetime.time(9, 30), "y"], [3, "n/a", "x"]]
    table = as_table(read_dataset(workbook(tmp_path / "a.xlsx", Data=rows), "class").X)
    assert (table.column(0).values.tolist(), table.categorical.any()) == ([1.234, 2.5, 3], False)
    np.testing.assert_array_equal(table.column(1).ranks(), [1, 0, np.nan])


def test_skipped_rows_are_counted_as_in_the_sheet(tmp_path):
    rows = [["a", "b", "class"], ["cm", "kg", "kind"], [1, 2, "x"], [-9, 4, "y"], ["a", "b", "class"], [5, 6, "x"]]
    path = workbook(tmp_path / "a.xlsx", top=2, Data=rows)
    with pytest.raises(InputError, match="--skip-rows 4"):
        read_dataset(path, "class")
    data = read_dataset(path, "class", skip_rows="4", missing=["-9"])
    np.testing.assert_array_equal(as_table(data.X).values, [[1, 2], [np.nan, 4], [5, 6]])


def test_parquet_from_dask_has_no_index_column(tmp_path, mixed):
    import dask.dataframe as dd

    dd.from_pandas(pd.concat(mixed, axis=1).sample(frac=1, random_state=0), 2).to_parquet(tmp_path / "parts")
    assert read_dataset(tmp_path / "parts", "label").names == list(mixed[0])


@pytest.mark.parametrize("reader", [None, read_parquet_lazily])
def test_a_parquet_folder_takes_the_types_of_all_its_files(tmp_path, reader):
    parts = {
        "year=2020": {"a": [1], "b": pa.nulls(1), "class": ["x"]},
        "year=__HIVE_DEFAULT_PARTITION__": {"a": [2.5, -9], "b": ["u", "v"], "class": ["y", "x"], "later": [7, 8]},
    }
    for name, columns in parts.items():
        (tmp_path / name).mkdir()
        pq.write_table(pa.table(columns), tmp_path / name / "0.parquet")
    data = split(read_source(Request(str(tmp_path), missing=["-9"]), reader), "data", Roles("class"), [], [])
    table = as_table(data.X.compute() if reader else data.X)
    assert (list(table.names), table.categorical.tolist()) == (["a", "b", "later", "year"], [False, True, False, True])
    nan = np.nan
    np.testing.assert_array_equal(table.values, [[1, nan, nan, 2020], [2.5, 0, 7, nan], [nan, 1, 8, nan]])


def test_parquet_keys_with_a_gap_stay_apart(tmp_path):
    columns = {"id": [2**60 + 1, None, 2**60], "f": pa.array([-9.9, 1, 2], pa.float32()), "class": [0, 1, 0]}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    table = as_table(read_dataset(tmp_path / "a.parquet", "class", missing=["-9.9"]).X)
    np.testing.assert_array_equal(table.values.T, [[1, np.nan, 0], [np.nan, 1, 2]])


def test_feather_with_bins(tmp_path):
    levels = [{"left": left, "right": right} for left, right in [(0, 3), (3, 10), (10, 12)]]  # as pd.cut's are stored
    bins = pa.DictionaryArray.from_arrays([2, 0, None, 1], levels, ordered=True)
    pyarrow.feather.write_feather(pa.table({"bin": bins, "class": list("xyxy")}), tmp_path / "a")
    np.testing.assert_array_equal(as_table(read_dataset(tmp_path / "a", "class").X).values.T, [[2, 0, np.nan, 1]])


SURVEY = pd.DataFrame({"age": [30.0, 99, 41, 8], "town": ["a", "", "b", "a"], "vote": [1, 2, 9, 3]})
LABELS = {"age": {99: "refused"}, "vote": {1: "yes", 2: "no", 3: "no", 9: "unknown"}}


@pytest.mark.parametrize("form", ["stata 114", "stata 118", "spss"])
def test_labelled_numbers_are_categories(tmp_path, form):
    path = tmp_path / "survey"
    if form == "spss":
        pyreadstat.write_sav(SURVEY, str(path), variable_value_labels=LABELS)
    else:
        SURVEY.to_stata(path, write_index=False, value_labels=LABELS, version=int(form[-3:]))
    data = read_dataset(path, "vote", missing=["9"])
    assert [label[:5] for label in data.y] == ["yes", "no (2", "no (3"]
    assert (data.X["age"].tolist(), data.X["town"].isna().tolist()) == ([30, 99, 8], [False, True, False])
    assert data.notes == []


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(SURVEY, str(tmp_path / "survey"))
    data = read_dataset(tmp_path / "survey", "vote")
    assert (data.X["age"].tolist(), data.y.tolist()) == ([30, 99, 41, 8], [1, 2, 9, 3])


@pytest.mark.parametrize(
    "option", [{"skip_rows": "1"}, {"transpose": True}, {"sheet": "a"}, {"separator": ";"}, {"encoding": "cp1252"}]
)
def test_an_option_that_cannot_apply_is_refused(tmp_path, option):
    SURVEY.to_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match=f"--{next(iter(option)).replace('_', '-')} does not apply to .*Parquet"):
        read_dataset(tmp_path / "a.parquet", "vote", **option)


def test_a_bug_of_ours_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("a,b\n1,2\n")
    monkeypatch.setattr("fsframe.files.delimited.trim", lambda *arguments: {}["bug"])
    with pytest.raises(KeyError, match="bug"):
        read_dataset(tmp_path / "a.csv", "b")
