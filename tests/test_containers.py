"""Frames and arrays as people have them: numbers held as text, huge keys, labels, and Arrow's rarer types."""

import datetime
import decimal
import json
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from fsframe import InputError, Selector
from fsframe.table import as_table, as_target, positions
from fsframe.table.rows import Rows

NAN = np.nan
TEXT_CONTAINERS = {
    "pandas": lambda cells: pd.DataFrame({"x0": cells}),
    "objects": lambda cells: np.array(cells, object)[:, None],
    "strings": lambda cells: np.array(cells)[:, None],
    "bytes": lambda cells: np.array(cells, "S")[:, None],
    "polars": lambda cells: pl.DataFrame({"x0": cells}),
    "pyarrow": lambda cells: pa.table({"x0": cells}),
    "batch": lambda cells: pa.record_batch({"x0": cells}),
    "views": lambda cells: pa.table({"x0": pa.array(cells, pa.string_view())}),
}


def assert_reads(X, values, categorical, marked=None):
    column = as_table(X, marked).column(0)
    np.testing.assert_array_equal(column.values, values)
    assert column.categorical == categorical


@pytest.mark.parametrize("container", TEXT_CONTAINERS.values(), ids=TEXT_CONTAINERS)
def test_text_is_a_measurement_if_it_has_a_fraction(container):
    assert_reads(container([" ", "10.5", " 9", "n/a", "1,200", "1e-3"]), [NAN, 10.5, 9, NAN, 1200, 0.001], False)
    assert_reads(container(["12,5", "9"]), [12.5, 9], False)
    assert_reads(container(["020", "20", "3"]), [0, 1, 2], True)
    assert_reads(container(["1.5", "2.5", "large"]), [0, 1, 2], True)
    assert_reads(container(["1.1", "1.10", "1.2"]), [0, 1, 2], True, marked=["x0"])


@pytest.mark.parametrize(
    ("cells", "values"),
    [([3, " ", 1], [3, NAN, 1]), ([3, "1.5", "?"], [3, 1.5, NAN]), ([np.array(2.5), None, np.array(1)], [2.5, NAN, 1])],
)
def test_numbers_among_objects(cells, values):
    assert_reads(pd.DataFrame({"a": pd.Series(cells, dtype=object)}), values, False)


def test_text_stays_classes_in_a_target_and_in_categories():
    assert as_target(["1.1", "1.10"] * 3, 6).classes == ("1.1", "1.10")
    assert_reads(pd.DataFrame({"a": pd.Categorical(["1.1", "1.10"])}), [0, 1], True)
    assert_reads(pl.DataFrame({"a": pl.Series(["1.10", "1.1"], dtype=pl.Categorical)}), [1, 0], True)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"a": [1.5, 1 + 1e-9j, "x"]}), "'a': Complex data"),
        (pd.DataFrame({"a": [[1], None, [2, 3]]}), "'a': Nested"),
        (pl.DataFrame({"a": [{"b": 1}, {"b": 2}]}), "'a': Nested"),
        (pa.table({"a": [[1], [2]]}), "'a': Nested"),
        (pa.table({"a": [[1], [2]]}).to_pandas(types_mapper=pd.ArrowDtype), "'a': Nested"),
        (scipy.sparse.csr_array((2, 2_000_000_000)), "2,000,000,000 columns wide, and the limit is 100,000,000"),
    ],
)
def test_what_is_not_taken_is_refused_by_name(X, message):
    with pytest.raises(InputError, match=message):
        as_table(X)


@pytest.mark.parametrize("estimator", ["knn", "histogram"])
@pytest.mark.parametrize(
    "container",
    [
        lambda ids: np.array(ids)[:, None],
        lambda ids: pd.DataFrame({"id": pd.Categorical(ids)}),
        lambda ids: pd.DataFrame({"id": pd.array(ids, "UInt64")}),
        lambda ids: pd.DataFrame({"id": [decimal.Decimal(each) for each in ids]}),
        lambda ids: pd.DataFrame({"id": [each and each + 10**30 for each in ids]}),
        lambda ids: pl.DataFrame({"id": pl.Series([each and each + 10**30 for each in ids], dtype=pl.Int128)}),
    ],
)
def test_huge_keys_beside_a_zero_stay_apart(container, estimator):
    y = np.arange(400) % 2
    X = container([0, *(2**60 + y[1:]).tolist()])
    np.testing.assert_array_equal(as_table(X).column(0).codes(), [0, *(y[1:] + 1)])
    assert Selector(estimator, categorical="all", n_features_to_select=1).fit(X, y).relevance_[0] > 0.65


@pytest.mark.parametrize(
    "levels", [[2.0, 1.0], [True, False], [datetime.datetime(2024, 1, 2), datetime.datetime(2024, 1, 1)], ["b", "a"]]
)
@pytest.mark.parametrize("convert", [lambda table: table, lambda table: table.to_pandas(types_mapper=pd.ArrowDtype)])
def test_dictionaries_of_any_type(levels, convert):
    def table(ordered):
        array = pa.DictionaryArray.from_arrays(pa.array([1, None, 0]), levels, ordered=ordered)
        return convert(pa.table({"a": pa.chunked_array([array[:1], array[1:]])}))

    assert_reads(table(True), [1, NAN, 0], False)
    unordered = as_table(table(False)).column(0)
    assert (unordered.codes().tolist(), unordered.categorical) == ([0, 2, 1], True)


def test_bins_and_enums_keep_their_order():
    bins = pd.DataFrame({"a": pd.cut([11, 1, NAN, 5], [0, 3, 10, 12])})
    assert_reads(pa.Table.from_pandas(bins), [2, 0, NAN, 1], False)
    assert_reads(pl.DataFrame({"a": pl.Series(["L", None, "S"], dtype=pl.Enum(["S", "L"]))}), [1, NAN, 0], False)


def test_groups_may_be_an_arrow_column_or_table():
    groups = pa.chunked_array([pa.array(["a", "c", "b", "b"]).dictionary_encode()])
    for given in (groups, pa.table({"g": groups})):
        rows = Rows.of(as_target([0, 1, 0, 1], 4), groups=given)
        assert (rows.groups.tolist(), rows.group_labels.tolist()) == ([0, 2, 1, 1], ["a", "c", "b", "b"])


@pytest.mark.parametrize("dense", [{}, {"c": ["u", "v", "u"]}, {"c": pd.arrays.SparseArray([1.0, NAN, 2.0])}])
def test_sparse_columns_of_several_types(dense):
    columns = {"a": pd.arrays.SparseArray([0, 5, 0]), "b": pd.arrays.SparseArray([True, False, False])}
    table = as_table(pd.DataFrame(columns | dense))
    assert table.dense()[:, :2].tolist() == [[0, 1], [5, 0], [0, 0]]
    assert (table.categorical[:2].tolist(), table.sparse) == ([False, True], not dense)


def test_the_last_date_of_databases():
    cells = [datetime.date(9999, 12, 31), pd.Timestamp("2020-01-01").as_unit("ns"), None, datetime.date(1, 1, 1)]
    np.testing.assert_array_equal(as_table(np.array(cells, object)[:, None]).column(0).ranks(), [2, 1, NAN, 0])


@pytest.mark.parametrize("kind", [pa.table, pa.record_batch])
def test_arrow_goes_through_every_method(kind):
    text = pa.array(["u", "v"] * 20, pa.string_view())
    X = kind({"noise": np.random.default_rng(0).normal(size=40), "text": text})
    selector = Selector(n_features_to_select=1)
    assert selector.fit_transform(X, text).equals(X.select(["text"]))
    assert Selector(n_features_to_select=1).partial_fit(X, text).partial_fit(X, text).selected_names_ == ["text"]


def test_a_number_is_never_taken_for_the_wrong_column(mixed):
    X, y = mixed[0].set_axis(range(1, 7), axis=1), mixed[1]
    for setting in ("include", "exclude", "categorical"):
        for method in ("fit", "partial_fit"):
            with pytest.raises(InputError, match=f"1 in {setting} is one column's label.*'1' for.*'2' for"):
                getattr(Selector(**{setting: [1]}), method)(X, y)
    assert positions(["1", 6, 0, -2], as_table(X).names, "include").tolist() == [0, 5, 4]
    assert positions([1], as_table(X.rename(columns=str)).names, "include").tolist() == [1]
    assert b"naming" not in pickle.dumps(Selector(n_features_to_select=1).fit(X, y))


@pytest.mark.parametrize("spec", [[("left", 2)], ("left", 2), [("left", np.int64(2))]])
def test_labels_of_several_levels(mixed, spec):
    X, y = mixed[0].set_axis(pd.MultiIndex.from_product([["left", "right"], [1, 2, 3]]), axis=1), mixed[1]
    selector = Selector(include=spec, n_features_to_select=1)
    for each in (selector, Selector.from_config(json.loads(json.dumps(selector.to_config())))):
        assert each.fit(X, y).selected_.tolist() == [1]


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_only_the_same_index_in_another_order_is_warned_of(mixed, method):
    X, y = mixed
    with pytest.warns(UserWarning, match=r"y has X's index in another order.*y\.loc\[X\.index\]") as caught:
        getattr(Selector(n_features_to_select=1), method)(X, y[::-1])
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        fitted = getattr(Selector(n_features_to_select=1), method)(X.set_axis(X.index + 5), y)
    assert fitted.selected_names_[0] in ("signal", "colour")


@pytest.mark.parametrize(
    ("counts", "task"),
    [
        ([1, 2, 6, 11, 19, 27, 30, 26, 22, 12, 5, 3, 1], "regression"),
        ([40, 2, 4, 9, 20, 35, 50, 70, 90, 100, 80, 50, 20, 8], "regression"),  # with a floor
        ([59, 71, 48], "classification"),
        ([30, 25, 28, 900, 31, 27, 22, 30], "classification"),  # one large class
        ([500, 300, 200, 120, 80, 40, 20, 10, 5], "classification"),  # numbered by size
        ([2118, 2833, 357, 27, 94, 173, 205], "classification"),
        ([178, 182, 177, 183, 181, 182, 181, 179, 174, 180], "classification"),
    ],
)
def test_whole_numbers_whose_counts_make_a_hill_are_a_quantity(counts, task):
    y = np.repeat(np.arange(len(counts)), counts)
    assert as_target(y, len(y)).task == task
    assert as_target(y, len(y), "classification").task == as_target(pd.Categorical(y), len(y)).task == "classification"


@pytest.mark.parametrize(
    ("cells", "marked"),
    [
        (["1", "2"] * 10 + ["1.5", "2"] * 10, None),
        (["1", "2,5"] * 10 + ["1.5", "1"] * 10, None),
        (["1.1", "1.2"] * 10 + ["1.10", "1.2"] * 10, ["a"]),
        ([0, 2**60] * 10 + [2**60 + 1, 2**60] * 10, None),
    ],
)
def test_batches_read_as_the_whole_table_does(cells, marked):
    X, y = pd.DataFrame({"a": cells}), np.array([0, 1] * 10 + [2, 1] * 10)
    whole, stream = (Selector("histogram", categorical=marked, n_features_to_select=1) for _ in range(2))
    stream.partial_fit(X[:20], y[:20]).partial_fit(X[20:], y[20:])
    assert stream.column_kinds_ == whole.fit(X, y).column_kinds_
    assert stream.relevance_ == pytest.approx(whole.relevance_)


def test_a_later_batch_can_show_that_the_target_is_a_score():
    y = np.append(np.arange(26) % 13, np.repeat(np.arange(13), [0, 0, 4, 9, 17, 25, 28, 24, 20, 10, 3, 1, 0]))
    X, selector = np.random.default_rng(0).normal(size=(len(y), 2)), Selector(n_features_to_select=1)
    with pytest.warns(UserWarning, match="only one or two rows"):
        assert selector.partial_fit(X[:26], y[:26]).task_ == "classification"
    assert selector.partial_fit(X[26:], y[26:]).task_ == "regression"
