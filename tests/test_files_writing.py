import csv
import datetime
import decimal
import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from fsframe.base.errors import InputError
from fsframe.files import atomic_write, check_output, read_dataset
from fsframe.files.writers import write_columns

RESULT = Path(__file__).parent / "stored" / "result-1.json"
TEXT = 'code,price,n,=note,class\n020,1.50,1,=1+1,a\n030,NA,,"WD ",b\n040,2e3,3,"x,y",\n'


def copied(folder, name, source="in.csv", target="class"):
    if not (folder / source).exists():
        (folder / source).write_text(TEXT)
    data = read_dataset(folder / source, target)
    write_columns(data.source, data.source.names, str(folder / name))
    return folder / name


def test_text_is_copied_cell_by_cell(tmp_path):
    expected = TEXT.replace('"WD "', "WD ")
    assert copied(tmp_path, "out.csv").read_text() == expected
    assert gzip.decompress(copied(tmp_path, "out.csv.gz").read_bytes()).decode() == expected


def test_a_semicolon_file_stays_one(tmp_path):
    (tmp_path / "in.csv").write_text("Title\n\na;b;class\n1,5;2;x\n;;\n2,5;3;y\n")
    assert copied(tmp_path, "out.csv").read_text() == "a;b;class\n1,5;2;x\n2,5;3;y\n"


def test_excel_gets_numbers_and_no_formulas(tmp_path):
    rows = sheet_of(copied(tmp_path, "out.xlsx"))
    assert rows[:2] == [["code", "price", "n", "=note", "class"], ["020", 1.5, 1, "=1+1", "a"]]


def test_parquet_gets_numbers_and_keeps_codes(tmp_path):
    columns = pq.read_table(copied(tmp_path, "out.parquet")).to_pydict()
    assert columns["code"] == ["020", "030", "040"]
    assert (columns["price"], columns["n"]) == ([1.5, None, 2000], [1, None, 3])


def test_parquet_keeps_its_types(tmp_path):
    table = pa.table({"key": [2**60 + 1, None], "f": pa.array([0.1, 2], pa.float32()), "class": ["a", "b"]})
    pq.write_table(table, tmp_path / "in.parquet")
    assert pq.read_table(copied(tmp_path, "out.parquet", "in.parquet")).equals(table)
    assert str(2**60 + 1) in copied(tmp_path, "out.csv", "in.parquet").read_text()


def test_sparse_arff_is_written_with_its_labels(tmp_path):
    (tmp_path / "in.arff").write_text("@relation r\n@attribute a real\n@attribute c {n,y}\n@data\n{0 2.5}\n{1 y}\n")
    assert copied(tmp_path, "out.csv", "in.arff", None).read_text() == "a,c\n2.5,n\n0.0,y\n"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")

    def interrupted():
        with atomic_write(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_the_input_is_refused_under_any_name(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text(TEXT)
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("in.csv", "soft.csv", "hard.csv"):
        with pytest.raises(InputError, match="is the input"):
            check_output(tmp_path / name, source)
    with pytest.raises(InputError, match="part of it"):
        check_output(tmp_path / "part.parquet", tmp_path)


def sheet_of(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


@pytest.mark.parametrize(
    ("last", "is_data"),
    [
        ("NA,NA,NA\np9,1,a\n", True),
        ("?,?,?\n", True),
        ("p8,,\np9,,\n", True),
        ("Source: us,,\n", False),
        ("END\n", False),
    ],
)
def test_every_row_that_may_be_data_is_written(tmp_path, last, is_data):
    text = "id,n,class\np1,1,a\np2,2,b\n"
    (tmp_path / "in.csv").write_text(text + ",,\n" + last)
    assert copied(tmp_path, "out.csv").read_text() == text + last * is_data


@pytest.mark.parametrize("name", ["out.parquet", "out.xlsx"])
@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("9,007,199,254,740,993", str),
        (" 1234567890123456", str),
        ("1234567890123456.78", str),
        ("0.1234567890123456789", str),
        ("1e400", str),
        ("1e-400", str),
        ("0.30000000000000004", float),
        ("1.000000000000000056e-01", float),
        ("2.50000000000000000000", float),
    ],
)
def test_no_digit_is_lost(tmp_path, name, cell, written):
    (tmp_path / "in.csv").write_text(f'v,class\n"{cell}",a\n1,b\n')
    path = copied(tmp_path, name)
    assert (sheet_of(path)[1][0] if name == "out.xlsx" else pq.read_table(path)["v"][0].as_py()) == written(cell)


def test_excel_gets_as_text_what_it_cannot_hold(tmp_path):
    columns = {
        "day": [datetime.date(1850, 3, 4), datetime.date(1900, 3, 1)],
        "moment": [datetime.datetime(1900, 1, 1, 12), datetime.datetime(9999, 12, 31, 1)],
        "money": [decimal.Decimal("1234567890123456.78"), decimal.Decimal("1.50")],
        "class": ["<r><f>1+1</f></r>", "{=A1}"],
    }
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    assert sheet_of(copied(tmp_path, "out.xlsx", "in.parquet"))[1:] == [
        ["1850-03-04", "1900-01-01 12:00:00", "1234567890123456.78", "<r><f>1+1</f></r>"],
        [columns["day"][1], columns["moment"][1], 1.5, "{=A1}"],
    ]


@pytest.mark.parametrize("encode", [pa.array, lambda cells: pa.array(cells).dictionary_encode()])
def test_text_from_a_typed_file_stays_inert_in_csv(tmp_path, encode):
    live, inert = ["=1+1", " @SUM(A1)", "+A1", "-2+3", "\t=A1"], ["+", "-", "--", "-1.5", "+3", "a=b", "x\r=1", "x\n=1"]
    pq.write_table(pa.table({"=v": encode(live + inert), "class": [-1] * 13}), tmp_path / "in.parquet")
    source = read_dataset(tmp_path / "in.parquet", "class").source
    assert "before 6 text(s)" in write_columns(source, source.names, str(tmp_path / "out.csv"))
    with open(tmp_path / "out.csv", newline="") as stream:
        assert [row[0] for row in csv.reader(stream)] == [f"'{cell}" for cell in ["=v", *live]] + inert


def test_codes_for_gaps_become_gaps_except_in_a_copy(tmp_path):
    (tmp_path / "in.csv").write_text("v,class\n-999,a\n3,b\n")
    source = read_dataset(tmp_path / "in.csv", "class", missing=["-999"]).source
    assert "written as they are" in write_columns(source, ["v"], str(tmp_path / "out.csv"))
    write_columns(source, ["v"], str(tmp_path / "out.parquet"))
    assert (tmp_path / "out.csv").read_text() == "v\n-999\n3\n"
    assert pq.read_table(tmp_path / "out.parquet").equals(pa.table({"v": [None, 3]}))


WRITE = """
import errno, os, resource, signal, sys
from fsframe.cli import main
from fsframe.files import workbook

write = workbook._write_cell

def full_disk():
    raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))

def disturbed(sheet, i, j, *rest):
    if (i, j) == (1000, 0):
        {}
    return write(sheet, i, j, *rest)

workbook._write_cell = disturbed
main()
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")
@pytest.mark.parametrize(
    ("event", "status"),
    [
        ("os.kill(os.getpid(), signal.SIGTERM)", 143),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))", 2),
        ("sheet._assemble_xml_file = full_disk", 2),
    ],
    ids=["terminated", "full disk", "full disk while packing"],
)
def test_a_workbook_that_fails_leaves_no_rows_behind(tmp_path, event, status):
    (tmp_path / "in.csv").write_text("signal,label\n" + "1,a\n" * 2000)
    (tmp_path / "r.json").write_text(json.dumps(json.loads(RESULT.read_text()) | {"selected": ["signal"]}))
    command = [sys.executable, "-c", WRITE.format(event), "apply", *(tmp_path / each for each in ("r.json", "in.csv"))]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run([*command, "-o", tmp_path / "out.xlsx"], env=environment, capture_output=True, text=True)
    assert (done.returncode, sorted(os.listdir(tmp_path))) == (status, ["in.csv", "r.json"])
    assert done.stderr == ("" if status == 143 else f"Error: {tmp_path / 'out.xlsx'}: File too large.\n")
