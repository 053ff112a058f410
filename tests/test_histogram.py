import numpy as np
import pytest
import scipy.sparse
from sklearn.base import clone

from fsframe import Column, Selector
from fsframe.estimators import chance
from fsframe.estimators.histogram import Histogram
from fsframe.estimators.histogram.binning import Binner
from tests import reference, tables


def by_width(column, bins):
    values, is_text = column
    seen = values[~np.isnan(values)]
    if is_text or len(np.unique(seen)) <= bins:
        return values, True
    return np.minimum(np.floor(((values - seen.min()) / np.ptp(seen) * bins).round(9)), bins - 1), True


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("correction", [False, True])
def test_matches_counting_by_hand(correction, streams, monkeypatch):
    monkeypatch.setattr("fsframe.estimators.histogram.probe._FEWEST_TABLE_ROWS", 0 if streams else 10**9)
    for seed in range(150):
        columns, labels, rng = tables.problem(seed, most_rows=200)
        bins = int(rng.choice([2, 5, 16, 20]))
        target = tables.column(rng.choice(tables.KINDS), labels, rng) if seed % 2 else (labels * 1.0, True)
        found = tables.estimate(Histogram(bins, "width", correction), columns, target)
        cells = [reference.same_cell([by_width(c, bins) for c in each]) for each in (columns, [target])]
        assert found == pytest.approx(
            reference.from_neighborhoods(*cells, correction), abs=2e-3 if correction else 1e-9
        )


@pytest.mark.parametrize(("n", "size"), [(30, 1), (30, 29), (400, 7), (400, 200), (400, 390), (1500, 100)])
def test_the_chance_correction_is_near_the_exact_mean(n, size):
    m = np.unique(np.geomspace(1, n, 60).astype(int))
    found = np.log(size / n) + chance.excess(np.array([size]), n, True).at(m[:, None], n)[:, 0]
    assert found == pytest.approx([reference.chance_level(n, size, int(each)) for each in m], abs=2e-3)


def test_quantile_bins_are_even_ordered_and_never_split_a_value():
    for seed in range(300):
        rng = np.random.default_rng(seed)
        kind, bins, n = (
            rng.choice(tables.NUMERIC[:4]),
            int(rng.choice([2, 3, 7, 16, 40])),
            int(rng.integers(45, 900)),
        )
        values = tables.column(kind, np.zeros(n), rng)[0]
        codes = Binner(bins, "quantile").codes(Column(values, False)).astype(int)
        distinct, first, counts = np.unique(values, return_index=True, return_counts=True)
        assert (codes == codes[first][np.searchsorted(distinct, values)]).all()
        assert (np.diff(codes[first]) >= 0).all()
        alone = np.bincount(codes)[codes[first]] == counts
        assert alone[(counts > n / bins) | (len(distinct) <= bins)].all()
        if kind == "smooth":
            assert codes.max() == bins - 1
            assert np.ptp(np.bincount(codes)) <= 1


@pytest.mark.parametrize("criterion", ["jmi", "mrmr", "cmim", "disr"])
def test_a_long_table_gives_the_same_by_either_kernel_and_from_its_raw_columns(criterion, monkeypatch):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 31_000)
    X = np.column_stack([tables.column(kind, y, rng)[0] for kind in rng.choice(tables.KINDS, 300)])
    selector = Selector({"name": "histogram", "bins": 5}, criterion, n_features_to_select=5, categorical=range(60))
    found = clone(selector).fit(X, y)
    monkeypatch.setattr("fsframe.estimators.histogram.probe._FEWEST_TABLE_ROWS", 10**9)
    monkeypatch.setattr(Histogram, "keeps_columns", False)
    expected = selector.fit(X, y)
    assert found.selected_.tolist() == expected.selected_.tolist()
    assert found.scores_ == pytest.approx(expected.scores_, abs=1e-10)
    assert found.relevance_ == pytest.approx(expected.relevance_, abs=1e-10)
    for j in (3, 41, 59):  # columns with many levels are encoded a few at a time
        alone = tables.estimate(Histogram(), [(X[:, j], True)], (y, True))
        assert found.relevance_[j] == pytest.approx(alone, abs=1e-10)


def test_fixed_edges():
    values = np.array([-5, 0, 0.5, 1, 7, np.nan])
    assert Binner((0.0, 1.0), "quantile").codes(Column(values, False)).tolist() == [0, 1, 1, 2, 2, 3]


@pytest.mark.parametrize(
    "settings", [{}, {"binning": "width"}, {"bins": 50}, {"bins": [-1, 0.5]}, {"correction": False}]
)
def test_every_layout_and_sparse_input_agree_with_single_columns(settings):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 700)
    columns = [tables.column(kind, y, rng) for kind in tables.KINDS * 13]
    X, text = np.column_stack([c[0] for c in columns]), [c[1] for c in columns]
    estimator = Histogram(**settings)
    expected = [tables.estimate(estimator, [c], (y, True)) for c in columns]
    selector = Selector(estimator, "jmi", n_features_to_select=6, categorical=text)
    picks = selector.fit(X, y).selected_
    for form in (X, np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2], scipy.sparse.csr_array(X)):
        assert selector.fit(form, y).relevance_ == pytest.approx(expected, abs=1e-9)
        assert selector.selected_.tolist() == picks.tolist()


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int64", "float32"])
def test_storage_type_does_not_matter(dtype):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, [3, 100] * 20, (300, 40)), rng.integers(0, 2, 300)
    selector = Selector("histogram", "ig", n_features_to_select=1)
    assert selector.fit(X.astype(dtype), y).relevance_ == pytest.approx(selector.fit(X * 1.0, y).relevance_)


def test_thousands_of_levels_on_both_sides():
    rng = np.random.default_rng(0)
    target = rng.integers(0, 6000, 20_000)
    for values in (target % 2, target % 3000 * 1e9):
        shares = np.unique(values, return_counts=True)[1] / len(values)
        found = tables.estimate(Histogram(correction=False), [(values * 1.0, True)], (target, True))
        assert found == pytest.approx(-(shares * np.log(shares)).sum())


PUBLISHED = {
    ("semeion", "mrmr"): "161 78 81 177 145 111 228 62 144 193",
    ("semeion", "jmi"): "161 78 81 177 145 62 144 193 110 129",
    ("semeion", "cmim"): "161 78 81 228 7 76 126 129 190 193",
    ("semeion", "disr"): "161 78 145 177 111 81 62 144 193 94",
    ("semeion", "cife"): "161 78 81 228 100 5 113 115 85 70",
    ("madelon", "mrmr"): "105 90 423 276 404 228 332 168 173 283",
    # 453 and 493 tie exactly for second place. Published is the other order; our ties go to the larger relevance.
    ("madelon", "jmi"): "105 493 64 442 153 475 338 455 378 453",
    ("madelon", "disr"): "105 433 493 336 338 442 475 455 378 453",
    ("madelon", "cife"): "105 493 462 175 281 382 136 107 467 478",
}


@pytest.mark.parametrize(("name", "criterion"), PUBLISHED)
def test_published_selections_of_dong_et_al(real, name, criterion):
    selector = Selector(
        Histogram(correction=False),
        criterion,
        n_features_to_select=10,
        categorical="all",
        copy_threshold=None,
    )
    assert " ".join(map(str, selector.fit(*real(name)).selected_)) == PUBLISHED[name, criterion]
