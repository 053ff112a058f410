"""The predictive estimator and the default criterion, against their slow reference."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from scipy import special, stats

from fsframe import Column, Selector, Table, mutual_information
from fsframe.estimators.predictive import Predictive, pairs, scores
from fsframe.estimators.predictive.encoding import bins_for, encode
from fsframe.estimators.predictive.picks import Picks
from fsframe.estimators.predictive.vectors import filled
from fsframe.information.judge import discoveries
from fsframe.information.questions import Information
from fsframe.stores.base import in_turn
from tests import reference_predictive as reference
from tests import tables


def as_table(columns, sparse=False):
    values = np.column_stack([values for values, _ in columns])
    return Table(scipy.sparse.csc_array(values) if sparse else values, np.array([is_text for _, is_text in columns]))


def probes(columns, y):
    """The estimator, the order of its rows, and a probe for each prefix of the columns."""
    rows = tables.view_of(as_table(columns), y).ordered_rows
    estimator = Predictive().for_rows(rows, in_turn)
    found = [estimator.probe(rows.target)]
    for column in columns:
        found.append(found[-1].extend(Column(*column)))
    return estimator, estimator.folds.order, found


def in_order(columns, order):
    return [(values[order], is_text) for values, is_text in columns]


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_columns_are_standardised_and_cut_as_defined(seed, sparse):
    columns, labels, rng = tables.problem(seed, 12, tables.NUMERIC if sparse else tables.KINDS)
    n, order = len(labels), rng.permutation(len(labels))
    columns.append((rng.standard_cauchy(n), False))
    encoded = encode(as_table(columns, sparse), order, 9)
    for j, column in enumerate(in_order(columns, order)):
        z, cells = encoded.dense(j, n)
        assert z[:n] == pytest.approx(reference.z_of(column), abs=1e-5)
        assert cells.tolist() == reference.cells_of(column, 9)[0].tolist()
        assert (
            pytest.approx(np.array(reference.shapes_of(column, 9)), abs=1e-5)
            == encoded.shapes[encoded.first_cells[j] + cells].T
        )


@pytest.mark.filterwarnings("ignore:Each of these classes")
@pytest.mark.parametrize("seed", range(24))
def test_the_score_test_follows_its_formula(seed):
    picks, labels, rng = tables.problem(seed, 4, ["smooth", "rounded", "zeros", "gappy", "text"])
    labels, picks = labels % 11, picks[: seed % 5]
    y = labels + rng.normal(size=len(labels)) if seed % 3 == 0 else labels.astype(str)
    candidates = [tables.column(kind, labels % 4, rng) for kind in tables.KINDS * 2]
    estimator, order, fitted = probes(picks + candidates[:1], y)
    probe, n = fitted[len(picks)], len(y)
    residuals = [probe.models[0].residuals[member, :, :n].astype(float) for member in (0, -1)]
    for sparse in (False, True):
        block = estimator.encode(as_table(candidates, sparse)).at_scales[0]
        found = probe.for_candidates().tests[0].parts(block, np.arange(len(candidates)), 0).T
        for own, column in zip(found, in_order(candidates, order), strict=True):
            expected = reference.parts_of_test(column, in_order(picks, order), residuals, bins_for(n))
            assert own == pytest.approx(expected, rel=1e-3, abs=0.01)


@pytest.mark.parametrize("freedom", [1, 2, 7, 40])
def test_the_tail_bound_is_safe_and_tight(freedom):
    for p in (0.1, 1e-3, 1e-8, 1e-30):
        found = scores.surprise(stats.chi2.isf(p, freedom), float(freedom), 1, 10**9)
        assert -np.log(p) - 0.25 < found <= -np.log(p) + 1e-4


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_linear_model_is_a_ridge_fit_and_its_losses_are_held_out(seed, is_binary):
    rng = np.random.default_rng(seed)
    X, level = rng.normal(size=(900, 3)) @ rng.normal(size=(3, 3)), rng.integers(0, 5, 900)
    y = X @ [0.5, -0.3, 0.2] + level / 3 + rng.normal(size=900)
    _, order, (*_, probe) = probes([*((x, False) for x in X.T), (level * 1.0, True)], y > 0.5 if is_binary else y)
    model, picks, folds = probe.models[0], probe.picks, probe.folds
    design, target = np.hstack([picks.basis[:, :900].T, np.eye(5)[picks.levels[0]]]), model.y[0, :900]
    assert reference.without(X[order, 1], design.T[:4]) == pytest.approx(0, abs=1e-4)
    held_out = np.empty((2, 900))
    for fit, weights, start, stop in zip(
        model.fits, folds.training_weights, folds.starts, folds.starts[1:], strict=False
    ):
        assert not weights[start:stop].any()
        expected = reference.ridge(design, target, weights[:900], model.penalties, is_binary)
        assert np.std(fit.eta[0, 0, :900] - expected) < 0.05
        held_out[:, start:stop] = fit.eta[[0, -1], 0, start:stop]
    if is_binary:
        losses = -np.log(stats.bernoulli.pmf(target, special.expit(held_out)) * 899 / 900 + 1 / 1800)
    else:
        losses = [-stats.norm.logpdf(error, scale=np.mean(error**2) ** 0.5) for error in target - held_out]
    assert probe.losses()[order] == pytest.approx(np.mean(losses, axis=0), abs=1e-3)


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_trees_grow_and_are_pruned_as_defined(seed, is_binary):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1500, 2))
    y = np.sign(X[:, 0] * X[:, 1]) + rng.normal(size=1500)
    _, order, (_, one, both) = probes([(x, False) for x in X.T], y > 0 if is_binary else y)
    cells = [reference.cells_of((x[order], False), 31)[0] for x in X.T]
    model, grown = both.models[0], 0
    for before, fit, weights in zip(one.models[0].fits, model.fits, both.folds.training_weights, strict=True):
        if len(before.eta) == 1:  # so all trees are new, and start from the linear fit
            start = fit.eta[0, 0, :1500].astype(float)
            expected = reference.boosted(cells, model.y[0, :1500], start, weights[:1500] > 0, is_binary)
            assert fit.eta[-1, 0, :1500] == pytest.approx(expected, abs=1e-3)
            grown += len(fit.eta) == 2
    assert grown


@pytest.mark.parametrize("seed", range(6))
def test_neighbours_follow_their_formula(seed):
    columns, labels, _ = tables.problem(seed, 5, ["smooth", "few", "text"])
    labels = np.unique(labels % 5, return_inverse=True)[1]
    _, order, (*_, probe) = probes(columns, labels.astype(str))
    expected = reference.neighbour_losses(in_order(columns, order), labels[order])
    assert probe.neighbours.losses == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("sparse", [False, True])
def test_the_scan_of_pairs_is_the_chi_square_of_the_planes_products(sparse):
    rng = np.random.default_rng(0)
    X, g = rng.integers(0, 3, (333, 40)) * 1.0, reference.standardised(rng.integers(0, 2, 333) * 1.0)
    columns = [(x, True) for x in X.T]
    encoded = encode(as_table(columns, sparse), np.arange(333), 9)
    packed = pairs.packed(encoded, np.arange(40), np.arange(40), np.zeros(40, bool), pairs.Runs.of(filled(g), 333))
    found = pairs.leading_pairs(packed, packed, 0, 1, 25)
    shapes = [reference.shapes_of(column, 9) for column in columns]
    expected = {
        (a, b): sum((g @ (u * v)) ** 2 for u in shapes[a] for v in shapes[b]) / 333
        for a, b in itertools.combinations(range(40), 2)
    }
    best = sorted(expected, key=expected.get)[-25:]
    assert dict(zip(map(tuple, found.sets.tolist()), found.scores, strict=True)) == pytest.approx(
        {pair: expected[pair] for pair in best}, rel=1e-4
    )


def test_sets_that_branch_do_not_share_their_last_line():
    a, b, c = (encode(Column(x, False).as_table(), np.arange(50), 9) for x in np.random.default_rng(0).random((3, 50)))
    first = Picks.none(50).with_column(a)
    with_b = first.with_column(b)
    before, with_c = with_b.basis.copy(), first.with_column(c)
    assert np.array_equal(with_b.basis, before)
    assert np.array_equal(with_c.basis, Picks.none(50).with_column(a).with_column(c).basis)


@pytest.mark.parametrize("rho", [0.0, 0.3, 0.9])
def test_it_measures_a_normal_pair_in_nats(rho):
    x, y = np.random.default_rng(0).multivariate_normal([0, 0], [[1, rho], [rho, 1]], 20_000).T
    assert mutual_information(x, y, estimator="predictive") == pytest.approx(-np.log(1 - rho**2) / 2, abs=0.015)


def test_gains_add_up_to_the_information_and_do_not_fade():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 40))
    trace = Selector(n_features_to_select=30).fit(X, X[:, :30].sum(axis=1) + rng.normal(size=20_000)).trace_
    assert np.cumsum([step.gain for step in trace]) == pytest.approx([step.information for step in trace], abs=1e-6)
    assert trace[-1].information == pytest.approx(np.log(31) / 2, abs=0.03)
    assert abs(trace[-1].gain - np.log(2) / 2) < 3 * trace[-1].gain_se < 0.03


@pytest.mark.parametrize("rows", [150, 900])
@pytest.mark.parametrize("seed", range(4))
def test_the_default_follows_its_rule(seed, rows):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 40))
    y = X[:, :6] @ np.linspace(1, 0.2, 6) + rng.normal(size=rows)
    X[:, 6:24] += np.tile(X[:, :6], 3)
    y = y > 0 if seed % 2 else y
    info = Information(Selector().settings().estimator, tables.view_of(X, y))
    expected = reference.default_picks(
        info.through(Predictive()).ask, info.pair, info.relevance(np.arange(40)), rows, 12, max_similar=4
    )
    fitted = Selector(criterion={"name": "mcjmi", "max_similar": 4}, n_features_to_select=12).fit(X, y)
    assert fitted.selected_.tolist() == expected


def test_discoveries_follow_benjamini_and_hochberg():
    p = stats.norm.sf(np.random.default_rng(0).normal(size=500) + np.repeat([3, 0], [60, 440]))
    expected = np.flatnonzero(stats.false_discovery_control(p) <= 0.05)
    assert sorted(discoveries(-np.log(p), 0.05, 500)) == expected.tolist() != []
