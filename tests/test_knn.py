import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.special import digamma
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from fsframe import Selector, mutual_information
from fsframe.estimators.knn import Knn
from tests import reference, tables


@pytest.mark.parametrize("scale", ["rank", "minmax"])
def test_classes_match_the_exact_mean_over_tie_orders(scale):
    for seed in range(150):
        columns, labels, rng = tables.problem(seed, most_columns=4)
        k = int(rng.choice([1, 3, 3, 7]))
        found = tables.estimate(Knn(k=k, scale=scale), columns, (labels, True))
        assert found == pytest.approx(reference.ross(columns, labels, k, scale), abs=1e-3), seed


@pytest.mark.parametrize("kinds", [("smooth", "smooth"), ("smooth", "few"), ("zeros", "zeros"), ("gappy", "rounded")])
def test_long_tables_with_many_strips_match_too(kinds):
    rng = np.random.default_rng(1)
    labels = (rng.random(2500) < 0.2).astype(int)
    columns = [tables.column(kind, labels, rng) for kind in kinds]
    assert tables.estimate(Knn(), columns, (labels, True)) == pytest.approx(reference.ross(columns, labels), abs=1e-3)


def test_one_large_class_among_many_tiny_ones():
    rng = np.random.default_rng(0)
    labels = np.maximum(0, np.arange(-1200, 1200) // 2)
    columns = [tables.column("smooth", labels % 2, rng) for _ in range(2)]
    found = tables.estimate(Knn(), columns, (labels, True))
    assert found == pytest.approx(reference.ross(columns, labels), abs=1e-3)


def test_numeric_targets_match_ksg_under_jitter():
    for seed in range(80):
        columns, labels, rng = tables.problem(seed, most_rows=250)
        target = tables.column(rng.choice(["smooth", "rounded", "few", "zeros", "gappy"]), labels % 4, rng)
        found = tables.estimate(Knn(), columns, target)
        if all(is_text for _, is_text in columns):
            assert found == pytest.approx(reference.ross([target], reference.labels_of(columns)), abs=1e-3), seed
        else:
            assert found == pytest.approx(reference.ksg(columns, target, repeats=6000 // len(labels)), abs=0.02), seed


@pytest.mark.parametrize("kinds", [("few", "few"), ("smooth", "zeros"), ("zeros", "few", "gappy")])
def test_long_runs_of_ties_with_a_numeric_target(kinds):
    rng = np.random.default_rng(2)
    signal = rng.normal(size=1500)
    columns, target = [tables.column(kind, signal, rng) for kind in kinds], (signal, False)
    assert tables.estimate(Knn(), columns, target) == pytest.approx(
        reference.ksg(columns, target, repeats=4), abs=0.015
    )


def test_whole_sets_without_ties_equal_ksg():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 4))
    columns, target = [(x, False) for x in X.T], (X.sum(axis=1), False)
    found = tables.estimate(Knn(scale="std"), columns, target)
    assert found == pytest.approx(reference.ksg(columns, target, scale="std"), abs=1e-4)


def test_relevance_equals_scikit_learn_without_ties():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 500)
    X = rng.normal(size=(500, 5)) + y[:, None] * np.arange(1, 6) / 3
    ours = Selector({"name": "knn", "scale": "minmax"}, "ig", n_features_to_select=1).fit(X, y).relevance_
    assert ours == pytest.approx(mutual_info_classif(X, y, random_state=0), abs=1e-9)
    z = X.sum(axis=1)
    ours = Selector({"name": "knn", "scale": "std"}, "ig", n_features_to_select=1).fit(X, z).relevance_
    assert ours == pytest.approx(mutual_info_regression(X, z, random_state=0), abs=1e-9)


@pytest.mark.parametrize("scale", ["rank", "std"])
@pytest.mark.parametrize("rho", [0, 0.5, 0.9])
def test_gaussian_closed_form(scale, rho):
    rng = np.random.default_rng(0)
    samples = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], (20, 1000))
    found = [mutual_information(s[:, :1], s[:, 1], estimator={"name": "knn", "scale": scale}) for s in samples]
    assert np.mean(found) == pytest.approx(-np.log(1 - rho**2) / 2, abs=0.02)


@pytest.mark.parametrize("levels", [2, 30, 300])
def test_noise_averages_zero_with_any_number_of_levels(levels):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, levels, (1000, 60)), rng.integers(0, 2, 1000)
    for categorical in (None, "all"):
        relevance = Selector(criterion="ig", n_features_to_select=1, categorical=categorical).fit(X, y).relevance_
        assert abs(relevance.mean()) < 0.006


@pytest.mark.parametrize("scale", ["rank", "std"])
def test_bands_and_rectangle_counts_change_no_estimate(scale, monkeypatch):
    for seed in range(120):
        rng = np.random.default_rng(seed)
        n = int(rng.choice([30, 63, 64, 65, 128, 700, 4095, 4096, 5000]))
        signal = rng.normal(size=n) * rng.choice([1, 20])  # a strong one leaves most strips of a band empty
        kinds = [*rng.choice(tables.KINDS[:8], rng.choice([0, 0, 0, 1, 2])), *rng.choice(tables.NUMERIC[:5], 2)]
        columns = [tables.column(kind, signal, rng) for kind in kinds]
        target = tables.column(rng.choice(tables.KINDS[:5] if seed % 3 else ["text"]), signal, rng)
        found = []
        for fewest in (1, 10**6):
            monkeypatch.setattr("fsframe.estimators.knn.probe._FEWEST_FOR_BANDS", fewest)
            found.append(tables.estimate(Knn(k=seed % 5 + 1, scale=scale), columns, target))
        assert found[0] == pytest.approx(found[1], abs=1e-10), seed


def test_a_long_pair_with_a_numeric_target_equals_ksg_on_a_kd_tree():
    X = np.random.default_rng(0).normal(size=(40_000, 3)) @ [[1, 0.5, 1], [0, 1, 1], [0, 0, 0.3]]
    X /= X.std(axis=0)
    radius = cKDTree(X).query(X, 4, p=np.inf)[0][:, -1] * (1 - 1e-9)
    counts = [cKDTree(x).query_ball_point(x, radius, p=np.inf, return_length=True) for x in (X[:, :2], X[:, 2:])]
    expected = digamma(len(X)) + digamma(3) - digamma(counts).sum(axis=0).mean()
    found = tables.estimate(Knn(scale="std"), [(x, False) for x in X.T[:2]], (X[:, 2], False))
    assert found == pytest.approx(expected, abs=1e-7)
