"""Delimited text, as people save it."""

import gzip

import numpy as np
import pandas as pd
import pytest

from fsframe.base.errors import InputError
from fsframe.files import read_dataset
from fsframe.table import as_table

HEADER = "size,town,count,class\n"
BODY = "".join(
    f"{i * 1.25 - 4},{['Oslo', 'Köln', 'None', ''][i % 4]},{i * 370 if i != 3 else ''},{'ab'[i % 2]}\n"
    for i in range(16)
)
CLEAN = HEADER + BODY
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def read(tmp_path):
    def from_text(text, target="class", name="data.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_dataset(tmp_path / name, target, **options)

    return from_text


def assert_same(data, clean):
    got, expected = as_table(data.X), as_table(clean.X)
    np.testing.assert_array_equal(got.values, expected.values)
    np.testing.assert_array_equal(got.categorical, expected.categorical)
    assert data.y.tolist() == clean.y.tolist()


def test_the_clean_file(read):
    data = read(CLEAN)
    assert data.X["size"].tolist()[:2] == [-4, -2.75]
    assert set(data.X["town"].dropna()) == {"Oslo", "Köln", "None"}
    assert data.X.isna().sum().tolist() == [0, 4, 1]
    assert "16 rows, 3 columns and the target 'class'" in data.summary()


FORMS = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",,,", ",?,?,").replace(",,", ",?,").replace(",", "   "),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1480", "1.480"),
    "thousands commas": CLEAN.replace("1480", '"1,480"'),
    "accountant's minus": CLEAN.replace("-2.75", "(2.75)"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "padding": CLEAN.replace(",", " , "),
    "question marks": CLEAN.replace(",,,", ",?,?,"),
    "gap words": CLEAN.replace(",,,", ",,n/a,"),
    "spreadsheet error": CLEAN.replace(",,,", ",,#DIV/0!,"),
    "title": "Survey of class, 2024\n\n" + CLEAN,
    "padded title": "Survey,,,\nTarget,class,,\n,,,\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "blank rows": "\n" + CLEAN.replace("b\n", "b\n\n,,,\n  \n", 2) + ",,,\n",
    "footnote": CLEAN + "Source: us\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on rows": HEADER + BODY.replace("\n", ",\n"),
    "capitals": HEADER.upper() + BODY,
    "decomposed accent": CLEAN.replace("ö", "o\u0308", 1),
    "pandas index": "," + HEADER + "".join(f"{i},{row}\n" for i, row in enumerate(BODY.splitlines())),
    "R row names": HEADER + "".join(f"r{i},{row}\n" for i, row in enumerate(BODY.splitlines())),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("by_name", [True, False])
def test_other_forms_read_as_the_clean_file(read, form, by_name):
    position = 5 if form in ("pandas index", "R row names") else 4
    assert_same(read(FORMS[form], "class" if by_name else position), read(CLEAN))


@pytest.mark.parametrize("text", [BODY, "A title\n" + BODY, BODY.replace(",", ";").replace(".", ",")])
def test_no_header(read, text):
    data = read(text, "4")
    assert_same(data, read(CLEAN))
    assert data.target == "column4"


def test_no_header_above_text_only(read):
    assert read("y,n,rep\nn,y,dem\ny,y,dem\nn,n,rep\n", "3").n_rows == 4


def test_a_gappy_first_row_is_not_a_title(read):
    assert read("1,,,,\n0,2,3,4,5\n1,2,3,4,5\n0,1,2,3,4\n", "1").n_rows == 4


def test_numbers_as_column_names(read):
    assert read("400,410,class\n1,2,0\n3,4,1\n").names == ["400", "410"]
    assert read("0,1,2\n1,2,0\n3,4,1\n", "2").names == ["0", "1"]


def test_gzip_and_encodings(read):
    assert_same(read(gzip.compress(CLEAN.encode()), name="DATA.CSV.GZ"), read(CLEAN))
    for encoding in ("cp1252", "utf-16"):
        assert_same(read(CLEAN.encode(encoding), encoding=encoding), read(CLEAN))


def test_gap_words_are_categories_among_text(read):
    data = read("region,class\nEU,a\nNA,b\nnull,a\n?,b\n")
    assert data.X["region"].tolist()[:3] == ["EU", "NA", "null"]
    assert data.X["region"].isna().tolist() == [False, False, False, True]


def test_a_fraction_far_down_is_kept(read):
    assert read("a,class\n" + "1,x\n2,y\n" * 200 + "1.5,x\n").X["a"].iloc[-1] == 1.5


def test_unlabelled_rows_are_counted(read):
    data = read(CLEAN + "1,Oslo,2,\n3,Oslo,4,?\n")
    assert_same(data, read(CLEAN))
    assert "Left out 2 row(s)" in data.summary()


def test_a_footnote_is_not_a_class(read):
    assert set(read("class,a,b\nx,1,2\ny,3,4\nx,5,6\nSource: us,,\n").y) == {"x", "y"}


@pytest.mark.parametrize("style", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"])
def test_dates_keep_their_order(read, style):
    days = pd.to_datetime(["2024-02-01", "2024-01-31", "2023-03-05"])
    data = read("day,class\n" + "".join(f"{day},a\n" for day in days.strftime(style)))
    assert data.X["day"].tolist() == days.tolist()


def test_a_few_numbers_with_a_word_are_categories(read):
    data = read("children,class\n" + "0,a\n1,b\n2,a\n" * 5 + "3+,b\n")
    assert data.X["children"].nunique() == 4
    assert "'3+'" in data.summary()


def test_near_twins_are_reported(read):
    assert "'OSLO' and 'Oslo'" in read(CLEAN.replace("Oslo", "OSLO", 1)).summary()


def test_a_column_with_a_slip_can_be_dropped_or_marked(read):
    text = CLEAN.replace("-2.75", "about 3")
    assert read(text, drop=["size"]).names == ["town", "count"]
    assert "about 3" in read(text, categorical=["size"]).X["size"].tolist()


def test_columns_by_pattern_list_and_position(read):
    assert read(CLEAN, drop=["c*"]).names == ["size", "town"]
    assert read(CLEAN, categorical=["SIZE, 3"]).categorical == ["size", "count"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        (HEADER, {}, "no data rows"),
        ("class\na\nb\n", {}, "only one column"),
        (CLEAN.encode("cp1252"), {}, "--encoding"),
        (CLEAN, {"encoding": "klingon"}, "Unknown encoding"),
        (CLEAN, {"target": "clas"}, "Did you mean 'class'"),
        (CLEAN, {"target": "9"}, "from 1 to 4"),
        (CLEAN, {"target": None}, "--target"),
        (CLEAN, {"drop": ["twon"]}, "Did you mean 'town'"),
        (CLEAN, {"drop": ["*"]}, "no columns left"),
        (CLEAN.replace("town", "class"), {}, "Did you mean 'class#.' or 'class#.'"),
        (CLEAN.replace("-2.75,", ""), {}, "Line 3 has 3 cell"),
        (CLEAN.replace("-2.75", "-2,75"), {}, "Line 3 has 5 cell"),
        (CLEAN.replace("-4.0", "-4,0"), {}, "Line 2 has 5 cell"),
        (CLEAN.replace("-2.75", "about 3"), {}, r"'about 3' \(data row 2\).*--categorical=size"),
        ("a;class\n1,234;x\n987;y\n", {}, "--decimal"),
        ("a;class\n1.234;x\n987;y\n", {}, "--decimal"),
        ("day,class\n01/02/2024,x\n02/01/2024,y\n", {}, "day or the month"),
        ("a,class\n1,\n2,\n", {}, "No row"),
    ],
)
def test_what_cannot_be_read_is_named(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_the_decimal_mark_can_be_given(read):
    assert read("a;class\n1.234;x\n987;y\n", decimal=",").X["a"].tolist() == [1234, 987]


def test_columns_that_share_a_name_are_numbered(read):
    data = read(CLEAN.replace("count", "size"), drop=["3"])
    assert (data.names, data.dropped, data.X["size#1"].iloc[0]) == (["size#1", "town"], ["size#2"], -4)
    assert "share a name (size)" in data.summary()


REMARKS = "".join(f"!remark_{i} = a, b\n" for i in range(100))
TYPES = HEADER + "continuous,discrete,continuous,discrete\n,,,class\n" + BODY


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (HEADER + BODY[: BODY.index("1.0")] + "\ufeff" + HEADER + BODY[BODY.index("1.0") :], {}),
        (REMARKS + CLEAN + "a,b\n", {"skip_rows": "1-100,118"}),
        (REMARKS.replace("a, b", '"') + CLEAN.replace("\n", "\r\n"), {"skip_rows": "1 - 100"}),
        (TYPES, {"skip_rows": "2-3"}),
        (CLEAN.replace(",,,", ",-999,-999.0,"), {"missing": ["-999"]}),
        (CLEAN.replace(",,,", ",unknown,x,"), {"missing": ["unknown", "x"]}),
        (SEMICOLONS.replace(".", ",").replace(";;;", ";;-9,90;"), {"missing": ["-9.9"]}),
        (CLEAN + "1,Oslo,2,-9\n", {"missing": ["-9"]}),
        (FORMS["aligned"].replace("   a", "\ta").replace("   b", " \tb"), {"separator": " "}),
        (CLEAN + "Exported by us,,,\n", {}),
    ],
    ids=range(10),
)
def test_forms_that_need_a_flag_or_a_note(read, text, options):
    for name, content in [("data.csv", text), ("data.csv.gz", gzip.compress(text.encode()))]:
        data, clean = read(content, name=name, **options), read(CLEAN)
        assert_same(data, clean)


ALIGNED = "".join(f'{i}.5   {i % 3}   ?\t"car {i % 2}"\n' for i in range(9))
UNNAMED = "a,b\n" + "x,1,2\ny,3,4\n" * 3


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (REMARKS + CLEAN, {}, "--skip-rows"),
        ("a,b,c,d\n" * 70 + CLEAN, {}, "--skip-rows"),
        ("A title\n\n" + TYPES, {}, "'continuous'.*--skip-rows 4-5"),
        ("a,b,class\nd,d,d\n" + "0,1,x\n1,0,y\n" * 3, {}, r"--skip-rows 2\."),
        ("\n" + CLEAN.replace("-2.75", "n.d."), {}, "--missing=n.d., or .* --skip-rows 4"),
        (CLEAN, {"skip_rows": "3-2"}, "counted from 1"),
        (CLEAN, {"skip_rows": "0"}, "counted from 1"),
        (CLEAN, {"skip_rows": "18"}, "only 17"),
        (CLEAN, {"sheet": "Data"}, "--sheet does not apply to .*data.csv, which is delimited text"),
        (ALIGNED, {"target": "1"}, "--separator ' '"),
        (UNNAMED, {"target": "b"}, "--target 1"),
    ],
    ids=range(11),
)
def test_an_ambiguous_file_names_its_flag(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_spaces_with_a_tab(read):
    data = read(ALIGNED, "4", separator=" ")
    assert (data.X["column1"].tolist()[:2], data.y.tolist()[:2]) == ([0.5, 1.5], ["car 0", "car 1"])


def test_classes_in_an_unnamed_first_column(read):
    data = read(UNNAMED, "1")
    assert (data.y.tolist()[:2], data.X.iloc[0].to_dict()) == (["x", "y"], {"a": 1, "b": 2})


def test_a_code_that_no_cell_holds_is_reported(read):
    assert "No cell holds '-99'" in read(CLEAN, missing=["-99", "370"]).summary()


@pytest.mark.parametrize(
    ("first", "scale", "is_header"),
    [
        ([400, 402, 404], 1, True),
        ([2010.5, 2005, 2000], 1, True),
        (range(400, 416, 2), 300, True),
        ([0.1, 0.2, 0.3], 1, False),
        ([400, 404, 402], 1, False),
    ],
)
def test_a_header_of_numbers_with_the_target_by_position(read, first, scale, is_header):
    rows = scale * np.random.default_rng(0).normal(size=(20, len(first))).round(3)
    lines = [[*first, "kind"], *([*row, "ab"[i % 2]] for i, row in enumerate(rows))]
    data = read("".join(",".join(map(str, line)) + "\n" for line in lines), len(first) + 1)
    assert (data.n_rows, data.target == "kind") == (21 - is_header, is_header)


@pytest.mark.parametrize("codes", [("1.1", "1.10"), ("020", "20"), ("1e3", "1000")])
def test_marked_codes_stay_apart(read, codes):
    text = "v,class\nNA,5\n" + "".join(f"{code},{code}\n" for code in codes * 2)
    data = read(text, categorical=["v", "class"])
    assert data.X["v"].dropna().tolist() == data.y.tolist()[1:] == list(codes * 2)
    by_pattern = read(text, categorical=["*"])
    assert (by_pattern.X["v"].nunique(), by_pattern.y.dtype.kind in "if") == (2, True)


@pytest.mark.parametrize("key", [2**53, -(2**62), 10**25])
def test_long_keys_with_a_gap_stay_apart(read, key):
    data = read(f"id,class\n,a\n{key + 1},a\n{key},b\n0,b\n")
    assert as_table(data.X).column(0).codes().tolist() == ([3, 2, 1, 0] if key > 0 else [3, 1, 0, 2])


def test_times_of_day_keep_their_order(read):
    data = read("at,class\n9:05,a\n12:30 AM,b\n1:00 pm,a\n10:00:30,b\n")
    assert data.X["at"].dt.total_seconds().tolist() == [32700, 1800, 46800, 36030]
