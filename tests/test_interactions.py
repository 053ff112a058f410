"""Pure interactions, and the search for all relevant columns."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy import stats

import fsframe
from fsframe import InputError, Selector
from fsframe.information import coverage

pytestmark = pytest.mark.filterwarnings("ignore:The search found that nothing")
MADELON = {28, 48, 64, 105, 128, 153, 241, 281, 318, 336, 338, 378, 433, 442, 451, 453, 455, 472, 475, 493}


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


def flipped(labels, rng):
    return labels ^ (rng.random(len(labels)) < 0.1)


def pure_pair(kind, rng, rows=1500, columns=300):
    """Columns 7 and 41 tell the target together, and nothing alone."""
    X = rng.normal(size=(rows, columns))
    if kind in ("text", "snps", "sparse"):
        X = rng.binomial(2, 0.5, X.shape)
        y = flipped((X[:, 7] == 1) ^ (X[:, 41] == 1), rng)
        return {"text": np.array(["AA", "AG", "GG"])[X], "snps": X, "sparse": scipy.sparse.csr_array(X)}[kind], y
    if kind == "timestamps":
        X[:, 7] = 1.7e9 + rng.uniform(0, 3e7, rows)
        X[:, 41] = X[:, 7] + (wait := rng.uniform(0, 3600, rows))
        return X, flipped(wait > 1800, rng)
    product = X[:, 7] * X[:, 41]
    times = rng.exponential(np.exp(-np.sign(product)))
    return X, {
        "xor": flipped(product > 0, rng),
        "quantity": product + rng.normal(size=rows),
        "classes": np.where(product > 0, "a", rng.choice(["b", "c"], rows)),
        "several": np.column_stack([rng.normal(size=rows), product > 0]),
        "survival": np.rec.fromarrays([times < 2, np.minimum(times, 2)]),
    }[kind]


KINDS = ["xor", "quantity", "classes", "several", "survival", "text", "snps", "sparse", "timestamps"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_pure_pair_is_found_by_each_route(kind, rng):
    X, y = pure_pair(kind, rng)
    fitted = Selector().fit(X, y)
    assert set(fitted.selected_) == {7, 41}
    assert {7, 41} <= set(found := Selector(search="all_relevant").fit(X, y).selected_)
    assert len(found) <= 3
    best = fsframe.interactions(X, y, top=5)
    assert (best.columns.tolist(), len(best)) == (["columns", "score", "p_value"], 5)
    assert best["columns"][0] == ("x7", "x41")
    assert best["p_value"][0] < 1e-6 < 0.01 < best["p_value"][1]


def test_a_pair_is_found_behind_strong_columns_and_counts_as_two_picks(rng):
    X = rng.normal(size=(3000, 100))
    y = X[:, :3].sum(axis=1) + 0.4 * X[:, 50] * X[:, 60] + rng.normal(size=3000)
    assert set(Selector().fit(X, y).selected_) == {0, 1, 2, 50, 60}
    fitted = Selector(n_features_to_select=5).fit(X, y)
    assert [step.together for step in fitted.trace_[3:]] == [("x50", "x60")] * 2


def test_a_pure_triple_is_found_among_thirty_columns(rng):
    X = rng.integers(0, 2, (1200, 30))
    y = flipped(X[:, [3, 11, 29]].sum(axis=1) % 2 == 1, rng)
    assert set(Selector().fit(X, y).selected_) == {3, 11, 29}
    assert fsframe.interactions(X, y, order=3)["columns"][0] == ("x3", "x11", "x29")


def test_textbook_criteria_scan_no_pairs_and_do_not_claim_to(rng):
    fitted = Selector("histogram", "jmi").fit(*pure_pair("xor", rng))
    assert fitted.stop_reason_.startswith("nothing was informative")
    assert "in a pair" not in fitted.stop_reason_


def test_strong_columns_that_only_add_up_are_no_interaction(rng):
    X = rng.normal(size=(4000, 20))
    X[:, 2] += X[:, 0]
    assert fsframe.interactions(X, X[:, 0] + X[:, 1] ** 2 + rng.normal(size=4000))["p_value"].min() > 0.01


def test_the_scan_says_what_it_left_out(monkeypatch, rng):
    assert coverage.Coverage.of(2000, 5000).paired == 5000
    monkeypatch.setattr(coverage, "_MOST_PAIRED", 40)
    fitted = Selector().fit(rng.normal(size=(200, 90)), rng.normal(size=200))
    assert "among 40 of the 90 columns" in fitted.stop_reason_
    assert any("left out" in note for note in fitted.notes_)


@pytest.mark.parametrize(
    ("width", "arguments", "cause"),
    [(3000, {"order": 3}, "past the limit"), (5, {"order": 4}, "order"), (5, {"top": 0}, "top"), (1, {}, "need 2")],
)
def test_a_scan_that_cannot_run_is_refused(width, arguments, cause):
    with pytest.raises(InputError, match=cause):
        fsframe.interactions(np.zeros((20, width)), np.arange(20) % 2, **arguments)


@pytest.mark.parametrize("name", ["gametes_2way_20", "gametes_3way_20", "gametes_2way_regression"])
def test_gametes_tables_give_their_truth(real, name):
    X, y = real(f"more/{name}")
    found = set(Selector().fit(X.sample(frac=1, axis=1, random_state=0), y).selected_names_)
    assert found == {column for column in X if not column.startswith("N")}


def test_all_relevant_keeps_copies_and_sees_means_spreads_and_shapes(rng):
    y = rng.integers(0, 2, 1500)
    X = pd.DataFrame(rng.normal(size=(1500, 60))).add_prefix("noise")
    real = {"mean": y + rng.normal(size=1500), "spread": (1 + y) * rng.normal(size=1500)}
    real["shape"] = np.where(y, rng.normal(size=1500), rng.choice([-1, 1], 1500) + rng.normal(size=1500) / 9)
    real |= {"copy": 2 * real["mean"], "text": (rng.integers(0, 6, 1500) + y).astype(str)}
    fitted = Selector(search={"name": "all_relevant", "fdr": 0.001}, exclude=["noise0"]).fit(X.assign(**real), y)
    assert set(fitted.selected_names_) == set(real)
    assert (np.diff(fitted.p_values_[fitted.selected_]) >= 0).all()
    assert np.flatnonzero(np.isnan(fitted.p_values_)).tolist() == [0]


def test_all_relevant_sees_the_spread_of_a_quantity_and_the_ranks_of_a_skewed_one(rng):
    X, search = rng.normal(size=(2000, 40)), {"name": "all_relevant", "fdr": 0.001}
    y = np.exp(X[:, 0] / 3) * rng.normal(size=2000)
    assert set(Selector(search=search).fit(X, y).selected_) == {0}
    assert set(Selector(search=search).fit(X, np.exp(4 * (y + X[:, 1] / 5))).selected_) == {0, 1}


@pytest.mark.parametrize("fdr", [0.02, 0.3])
def test_all_relevant_applies_the_rule_to_its_own_p_values(fdr, rng):
    X = rng.normal(size=(300, 200))
    y = rng.normal(size=300)
    X[:, :50] += 0.2 * y[:, None]
    fitted = Selector(search={"name": "all_relevant", "fdr": fdr}).fit(X, y)
    assert sorted(fitted.selected_) == np.flatnonzero(stats.false_discovery_control(fitted.p_values_) <= fdr).tolist()
    assert len(fitted.selected_) > 10


@pytest.mark.parametrize(("rows", "share"), [(60, 0.5), (1000, 0.5), (1000, 0.02)])
def test_p_values_of_noise_are_not_too_small_and_none_may_be_kept(rows, share):
    rng = np.random.default_rng(rows)
    X = np.hstack([rng.normal(size=(rows, 2000)), rng.random((rows, 2000)) < 0.05])
    fitted = Selector(search="all_relevant").fit(X, rng.permutation(rows) < share * rows)
    assert all(np.mean(fitted.p_values_ <= level) < level + 3 * (level / 4000) ** 0.5 for level in (0.3, 0.05, 0.002))
    assert fitted.transform(X).shape == (rows, 0)


def test_all_relevant_on_madelon_and_colon(real):
    found = set(Selector(search="all_relevant").fit(*real("madelon")).selected_)
    assert found >= MADELON
    assert len(found) <= 21
    X, y = real("colon")
    by_ranks = stats.false_discovery_control(stats.mannwhitneyu(X[y == y[0]], X[y != y[0]]).pvalue) <= 0.05
    assert len(Selector(search="all_relevant").fit(X, y).selected_) >= 0.4 * by_ranks.sum()
