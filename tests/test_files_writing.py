import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from fsframe.base.errors import InputError
from fsframe.files import atomic_write, check_output, read_dataset
from fsframe.files.writers import write_columns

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
    rows = (
        CalamineWorkbook.from_path(copied(tmp_path, "out.xlsx"))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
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
