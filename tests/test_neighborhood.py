import numpy as np
import pandas as pd
import pytest

from fsframe import Column, Selector, mutual_information, neighborhood
from fsframe.estimators.neighborhood_counts import Neighborhood
from tests import reference, tables


def frame(columns):
    return pd.DataFrame({j: pd.Categorical(v) if is_text else v for j, (v, is_text) in enumerate(columns)})


@pytest.mark.parametrize("join", ["ball", "intersection"])
@pytest.mark.parametrize("norm", [1, 2, 3.5, np.inf])
def test_matches_the_dense_relation(norm, join):
    for seed in range(60):
        columns, labels, rng = tables.problem(seed, most_columns=11 if seed % 5 == 0 else 3, most_rows=200)
        scale, delta, correction = (
            rng.choice(["rank", "minmax", "std"]),
            rng.choice([0, 0.15, 0.5]),
            seed % 3 == 0,
        )
        target = tables.column(rng.choice(tables.KINDS), labels, rng) if seed % 2 else (labels * 1.0, True)
        estimator = Neighborhood(delta, norm, str(scale), join, correction)
        whole, same = (reference.ball(each, delta, norm, scale) for each in (columns, [target]))
        expected = reference.from_neighborhoods(whole, same, correction)
        tolerance = 2e-3 if correction else 1e-9
        assert tables.estimate(estimator, columns, target) == pytest.approx(expected, abs=tolerance), seed
        if join == "intersection" and len(columns) > 1:
            near = reference.ball(columns[:-1], delta, norm, scale) & reference.ball(columns[-1:], delta, norm, scale)
            expected = reference.from_neighborhoods(near, same, correction)
        probe = estimator.probe(Column(*target))
        for column in columns[:-1]:
            probe = probe.extend(Column(*column))
        found = probe.information(estimator.encode(Column(*columns[-1]).as_table()), np.array([0]))
        assert found[0] == pytest.approx(expected, abs=tolerance), seed


@pytest.mark.parametrize("seed", range(20))
def test_the_papers_measures_and_identities(seed):
    rng = np.random.default_rng(seed)
    signal = rng.integers(0, 3, 120)
    sets = [[tables.column(kind, signal, rng) for kind in rng.choice(tables.KINDS[:9], 2)] for _ in range(3)]
    (A, B, Z), (a, b, z) = map(frame, sets), map(reference.ball, sets)
    h = reference.entropy
    assert neighborhood.entropy(A) == pytest.approx(h(a))
    assert neighborhood.joint_entropy(A, B) == pytest.approx(h(a & b))
    assert neighborhood.joint_entropy(A, B) >= max(h(a), h(b)) - 1e-12
    shared = neighborhood.mutual_information(A, B)
    assert shared == pytest.approx(neighborhood.mutual_information(B, A))
    assert shared == pytest.approx(h(b) - neighborhood.conditional_entropy(B, A), abs=1e-12)
    assert neighborhood.mutual_information(A, A) == pytest.approx(h(a))
    conditional = h(a & z) + h(b & z) - h(a & b & z) - h(z)
    assert neighborhood.conditional_mutual_information(A, B, Z) == pytest.approx(conditional, abs=1e-12)
    rows = signal == 0
    assert (neighborhood.lower_approximation(A, rows) == ~(a & ~rows).any(axis=1)).all()
    assert (neighborhood.upper_approximation(A, np.flatnonzero(rows)) == (a & rows).any(axis=1)).all()


def test_a_distance_of_exactly_delta_is_inside():
    assert neighborhood.entropy(np.arange(11) / 10, delta=0.1, scale="minmax") == pytest.approx(
        -np.log(np.array([2, *[3] * 9, 2]) / 11).mean()
    )


def test_conditioning_follows_the_join():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    y = np.where(X.sum(axis=1) > 0, "a", "b")
    settings = {"name": "neighborhood", "correction": False, "join": "intersection"}
    expected = neighborhood.conditional_mutual_information(X[:, :2], y, X[:, 2:])
    assert mutual_information(X[:, :2], y, X[:, 2:], settings) == pytest.approx(expected)
    fitted = Selector(settings, {"name": "phi_d", "restart": None}, n_features_to_select=3).fit(X, y)
    first, second, third = fitted.selected_
    assert fitted.scores_[2] == pytest.approx(mutual_information(X[:, third], y, X[:, [first, second]], settings))


@pytest.mark.parametrize("seed", range(8))
def test_merged_rows_and_listed_pairs_match_the_dense_relation(seed, monkeypatch):
    monkeypatch.setattr("fsframe.estimators.neighborhood_counts.relation._FEWEST_TO_MERGE", 0)
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 3, 900)
    kinds = ["few", "few"] if seed % 2 else ["smooth", "zeros", "smooth", "text", "gappy", "smooth"]
    columns, target = [tables.column(kind, labels, rng) for kind in kinds], (labels * 1.0, seed % 4 < 2)
    estimator = Neighborhood(delta := 0.3 if seed % 2 else 0.1, scale="minmax", correction=False)
    probe, block = estimator.probe(Column(*target)), estimator.encode(Column(*columns[-1]).as_table())
    for column in columns[:-1]:
        probe.information(block, np.array([0]))  # which lists the pairs once they are few
        probe = probe.extend(Column(*column))
    assert list(probe.relation._equal_rows(block, probe.target.values)) if seed % 2 else len(probe.relation.rows)
    expected = reference.from_neighborhoods(
        *(reference.ball(c, delta, 2, "minmax") for c in (columns, [target])), False
    )
    assert probe.information(block, np.array([0]))[0] == pytest.approx(expected, abs=1e-9)
