import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.stats import rankdata

from fsframe import Column, InputError, Selector
from fsframe.table import as_table, as_target

DAYS = [datetime.date(2020, 1, day) for day in (3, 1, 2, 1)]
# name: (values, is categorical, the ranks of its levels or values)
CELLS = {
    "größe": ([0.3, 0.1, None, 0.2], False, [2, 0, None, 1]),
    "text": (["b", "a", None, "b"], True, [1.5, 0, None, 1.5]),
    "flag": ([True, False, None, True], True, [1.5, 0, None, 1.5]),
    "nullable": ([2**60 + 2, 2**60, None, 2**60 + 1], False, [2, 0, None, 1]),
    "huge": ([2**60 + 3, 2**60, 2**60 + 2, 2**60 + 1], False, [3, 0, 2, 1]),
    "date": ([*DAYS[:2], None, DAYS[2]], False, [2, 0, None, 1]),
    "time": (
        [datetime.datetime(2020, 1, 1, h, tzinfo=datetime.UTC) for h in (3, 1, 2)] + [None],
        False,
        [2, 0, 1, None],
    ),
    "span": ([datetime.timedelta(d) for d in (3, 1, 2)] + [None], False, [2, 0, 1, None]),
    "money": ([decimal.Decimal("1.5"), decimal.Decimal("0.5"), None, decimal.Decimal("1.0")], False, [2, 0, None, 1]),
    "empty": ([None] * 4, None, [None] * 4),
}
DATA = {name: values for name, (values, _, _) in CELLS.items()}
CONTAINERS = {
    "objects": lambda: np.array(list(DATA.values()), object).T,
    "pandas objects": lambda: pd.DataFrame(DATA, dtype=object),
    "pandas nullable": lambda: pd.DataFrame({name: pd.array(values) for name, values in DATA.items()}),
    "pandas arrow": lambda: pa.table(DATA).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda: pl.DataFrame(DATA),
    "pyarrow": lambda: pa.table(DATA),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_type_reads_the_same_in_every_container(container):
    table = as_table(CONTAINERS[container]())
    for j, (name, (_, categorical, ranks)) in enumerate(CELLS.items()):
        np.testing.assert_array_equal(table.column(j).ranks(), np.array(ranks, float), name)
        assert categorical in (None, table.categorical[j]), name


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("convert", [lambda frame: frame, pa.Table.from_pandas])
def test_ordered_categories_are_numeric_and_their_gaps_stay_gaps(convert, ordered):
    frame = pd.DataFrame({"size": pd.Categorical(["S", None, "L", "M"], ["S", "M", "L"], ordered=ordered)})
    column = as_table(convert(frame)).column(0)
    assert column.categorical != ordered
    np.testing.assert_array_equal(column.values, [0, np.nan, 2, 1] if ordered else [2, np.nan, 0, 1])


def test_mixed_objects_are_categories_and_lists_keep_their_numbers():
    table = as_table([[1, "a", 1], [2.5, "b", "x"], [3, "a", 1]])
    assert table.categorical.tolist() == [False, True, True]
    assert table.column(2).values.tolist() == [0, 1, 0]


def test_integer_labels_are_named_as_text(mixed):
    X, y = mixed
    fitted = Selector(n_features_to_select=2).fit(X.set_axis(range(10, 16), axis=1), y)
    assert sorted(fitted.selected_names_) == ["11", "13"]


def test_ranks_match_scipy_even_for_values_that_differ_in_their_last_bits():
    rng = np.random.default_rng(0)
    awkward = [0.0, -0.0, 5e-324, -5e-324, 1e-310, np.inf, -np.inf, np.nan, 1e300, -1.7e308, 1.7e308, 1e308]
    for values in (rng.choice(awkward, 500), 1 + rng.integers(0, 90, 500) * 2.0**-52, -rng.normal(size=500).round(1)):
        np.testing.assert_array_equal(Column(values, False).ranks() + 1, rankdata(values, nan_policy="omit"))


def test_infinities_stand_at_the_ends_of_the_range():
    assert Column(np.array([-np.inf, 2, 3, 4, np.inf]), False).scaled("minmax").tolist() == [0, 0, 0.5, 1, 1]


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (["a", "b"] * 50, "classification"),
        ([True, False] * 50, "classification"),
        (pd.Categorical([1.5, 2.5] * 50, ordered=True), "classification"),
        (pa.array([1, 2] * 50), "classification"),
        (pl.DataFrame({"y": [1.0, 2.0] * 50}), "classification"),
        ([0.5, 1] * 50, "regression"),
        (np.arange(40) % 20, "classification"),
        (np.arange(39) % 20, "regression"),
        (np.arange(209) % 21, "regression"),
        (np.arange(1000) % 100, "classification"),
        (np.arange(5000) % 101, "regression"),
    ],
)
def test_the_task_follows_the_target(y, task):
    assert as_target(y, len(y)).task == task


X6, Y6 = np.arange(12.0).reshape(6, 2) ** 2 % 7, [0, 1] * 3


@pytest.mark.parametrize(
    ("settings", "X", "y", "message"),
    [
        ({"criterion": "mcjim"}, X6, Y6, "Unknown criterion 'mcjim'. Did you mean 'mcjmi'"),
        ({"estimator": "KNN"}, X6, Y6, "Did you mean 'knn'"),
        ({"estimator": {"name": "knn", "scal": "rank"}}, X6, Y6, "Did you mean 'estimator.scale'"),
        ({"estimator": {"name": "knn", "scale": "ranks"}}, X6, Y6, "Did you mean 'rank'"),
        ({"estimator": {"name": "knn", "k": 2.5}}, X6, Y6, "estimator.k must be a whole number"),
        ({"estimator": {"k": 2}}, X6, Y6, "estimator.name is missing"),
        ({"criterion": "disr"}, X6, Y6, "'disr' needs entropy, which the estimator 'knn'"),
        ({"criterion": "lw", "task": "regression"}, X6, Y6, "'lw' needs classification"),
        ({"n_features_to_select": 3}, X6, Y6, "=3 is more than X's columns: 2"),
        ({"n_features_to_select": 0}, X6, Y6, "n_features_to_select must be"),
        ({"n_features_to_select": True}, X6, Y6, "n_features_to_select must be"),
        ({"n_features_to_select": 1, "include": [0, 1]}, X6, Y6, "include names 2 columns"),
        ({"include": ["x11"]}, X6, Y6, "Did you mean 'x1'"),
        ({"include": [0], "exclude": ["x0"]}, X6, Y6, "Both include and exclude name x0"),
        ({"categorical": [True]}, X6, Y6, "mask in categorical has 1 entries"),
        ({"exclude": [2]}, X6, Y6, "Position 2 in exclude"),
        ({"class_weight": {2: 1.0}}, X6, Y6, "Unknown class in class_weight 2"),
        ({"class_weight": {1: -1}}, X6, Y6, "above 0"),
        ({"task": "regression"}, X6, list("ababab"), "needs a numeric y"),
        ({}, X6, [1] * 6, "one class"),
        ({}, X6, list("abcdef"), "a class of its own"),
        ({}, X6, Y6[:5], "6 rows in X and 5 in y"),
        ({}, X6, ["a", None, "b", "a", "b", "a"], "1 missing label.*row 1"),
        ({}, X6, np.ones((6, 2, 2)), "1d array"),
        ({}, X6[:0], [], "no rows"),
        ({}, X6[:, 0], Y6, "1 dimension"),
        ({}, pd.DataFrame(X6, columns=["a", "a"]), Y6, "Duplicate names: a"),
        ({}, pl.DataFrame(X6).lazy(), Y6, "lazy frame"),
    ],
)
def test_bad_input_names_its_cause(settings, X, y, message):
    with pytest.raises(InputError, match=message):
        Selector(**settings).fit(X, y)
