"""How often resamples keep each column."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.base import clone
from sklearn.model_selection import ShuffleSplit

from fsframe import InputError, Selector
from fsframe.fitting import stability

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(144, 8))).add_prefix("x")
    return X, (X["x2"] + rng.normal(size=144) / 2 > 0).to_numpy()


@pytest.fixture
def drawn(monkeypatch):
    """The rows of the table that each resample was given."""
    found, select_from = [], stability.select_from

    def watched(view, *arguments, **options):
        found.append(view.rows.positions)
        return select_from(view, *arguments, **options)

    monkeypatch.setattr(stability, "select_from", watched)
    return found


def test_a_real_column_is_always_kept_and_a_filler_is_not(table):
    selector = Selector(n_features_to_select=2).fit(*table)
    before = pickle.dumps(selector)
    shares = selector.stability(*table)
    assert shares.index.tolist() == table[0].columns.tolist()
    assert (shares["x2"], shares.sum()) == pytest.approx((1, 2))
    assert shares.drop("x2").max() < 0.8
    assert pickle.dumps(selector) == before


@pytest.mark.parametrize("criterion", ["mcjmi", "jmi"])
def test_each_resample_is_a_fresh_fit(criterion, table):
    (X, y), cv = table, ShuffleSplit(4, train_size=0.5, random_state=0)
    selector = Selector(criterion=criterion, n_features_to_select=3, class_weight="balanced")
    masks = [clone(selector).fit(X.iloc[rows], y[rows]).support_ for rows, _ in cv.split(X)]
    assert np.array_equal(selector.stability(X, y, cv=cv), np.mean(masks, axis=0))


def test_it_follows_the_seed_and_not_the_order_of_the_rows(table):
    (X, y), selector = table, Selector(n_features_to_select=3)
    shares = selector.stability(X, y, repeats=2)
    assert shares.equals(selector.stability(X[::-1], y[::-1], repeats=2))
    assert not shares.equals(selector.set_params(random_state=1).stability(X, y, repeats=2))


@pytest.mark.parametrize(
    "container",
    [
        np.asarray,
        scipy.sparse.csr_array,
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda X: pytest.importorskip("dask.dataframe").from_pandas(X, 2),
    ],
)
def test_every_container_gives_the_same(container, table):
    (X, y), selector = table, Selector("histogram", "ig", n_features_to_select=3)
    pd.testing.assert_series_equal(selector.stability(container(X), y, repeats=1), selector.stability(X, y, repeats=1))


def test_no_row_is_drawn_twice_nor_one_without_weight(table, drawn):
    weights = np.arange(144) % 4
    Selector().stability(*table, sample_weight=weights, repeats=2)
    assert np.array_equal(np.bincount(np.concatenate(drawn)), 4 * (weights > 0))
    Selector().stability(*table, cv=[(np.arange(200) % 100, [143])])
    assert drawn[-1].tolist() == list(range(100))


@pytest.mark.parametrize("design", ["groups", "time"])
def test_groups_and_stretches_of_time_are_left_out_whole(design, table, drawn):
    order = np.random.default_rng(1).permutation(144)
    Selector().stability(*table, repeats=2, **{design: order // 12 if design == "groups" else order})
    assert len({rows.tobytes() for rows in drawn}) == 6
    for rows in drawn:
        assert sorted(np.bincount(order[rows] // 12, minlength=12)) == [0] * 4 + [12] * 8


def test_survival_several_targets_and_column_groups(table):
    X, y = table
    times = np.rec.fromarrays([np.arange(144) % 5 > 0, np.exp(X["x4"])], names="event,time")
    assert Selector().stability(X, times, repeats=1)["x4"] == 1
    several = pd.DataFrame({"flag": y, "size": X["x5"] * 2, "rare": np.arange(144) == 0})
    shares = Selector(column_groups={"pair": ["x0", "x5"]}).stability(X, several, repeats=1)
    assert shares[["x0", "x2", "x5"]].tolist() == [1, 1, 1]


def test_a_weighted_class_may_be_absent_from_a_resample(table):
    X, y = table
    labels = np.where(np.arange(144) == 0, "rare", np.where(y, "yes", "no"))
    assert Selector(class_weight={"rare": 2}).stability(X, labels, repeats=1)["x2"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"cv": 1}, "cv must be 2 or more"),
        ({"repeats": 0}, "repeats"),
        ({"cv": ShuffleSplit(2), "repeats": 3}, "not a splitter"),
        ({"groups": np.arange(144) % 2}, "needs two groups"),
        ({"y": np.arange(144) == 0}, "needs two classes"),
        ({"time": [1, 2]}, "time needs one value for each of the 144 rows"),
    ],
)
def test_what_cannot_be_resampled_is_refused(arguments, cause, table):
    with pytest.raises(InputError, match=cause):
        Selector().stability(table[0], **{"y": table[1], **arguments})
