"""Tables that fool other selectors, under each estimator's defaults."""

import numpy as np
import pandas as pd
import pytest

from fsframe import Selector
from tests import tables


@pytest.fixture(params=["knn", "histogram", "neighborhood"])
def fit(request):
    return lambda X, y, count="auto", **settings: Selector(request.param, n_features_to_select=count, **settings).fit(
        X, y
    )


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def table(rng, rows=1000, shifts=(2, 1.3, 0.9), noise=8):
    """Columns real0, real1, ... of falling strength, after some noise."""
    y = rng.integers(0, 2, rows)
    X = pd.DataFrame(rng.normal(size=(rows, noise))).add_prefix("noise")
    return X.assign(**{f"real{i}": shift * y + rng.normal(size=rows) for i, shift in enumerate(shifts)}), y


def relevance(fitted):
    return dict(zip(fitted.feature_names_in_, fitted.relevance_, strict=True))


def passed_over(fitted):
    return {name: why for step in fitted.trace_ for name, why in (step.passed_over or {}).items()}


REAL = {"real0", "real1", "real2"}


def test_offset_units_and_storage_change_no_pick(fit, rng):
    X, y = table(rng, rows=2000)
    X["real0"], X["real1"] = (X["real0"] * 100).round(), (X["real1"] > 0.6) * 1.0
    expected = fit(X, y, 6).selected_names_
    for changed in ({"real0": X["real0"] + 1e10}, {"real0": X["real0"].astype(int)}, {"real1": X["real1"] * 1e12}):
        assert fit(X.assign(**changed), y, 6).selected_names_ == expected


def test_an_outlier_or_skew_leaves_the_best_column_best(fit, rng):
    X, y = table(rng)
    assert fit(X.assign(real0=np.exp(4 * X["real0"])), y, 1).selected_names_ == ["real0"]
    X.loc[5, "real0"] = 1e9
    assert fit(X, y, 1).selected_names_ == ["real0"]


def test_empty_columns_score_zero_and_a_rare_class_caps_relevance(fit, rng):
    y = rng.permutation(50_000) < 100
    X = pd.DataFrame(
        {
            "constant": 1.0,
            "missing": np.nan,
            "noise": rng.normal(size=len(y)),
            "flag": y,
            "far": y * 9 + rng.random(len(y)),
        }
    )
    scores = relevance(fit(X, y, 1))
    assert [scores["constant"], scores["missing"]] == pytest.approx([0, 0], abs=1e-9)
    assert max(scores.values()) <= -(0.002 * np.log(0.002) + 0.998 * np.log(0.998)) + 5e-4


@pytest.mark.parametrize("criterion", ["mcjmi", "jmi", "phi_d"])
def test_keys_and_random_codes_never_lead_a_real_column(fit, rng, criterion):
    X, y = table(rng, noise=0)
    X = X.assign(key=[f"id{i}" for i in rng.permutation(len(y))], code=rng.integers(0, 300, len(y)).astype(str))
    assert set(fit(X, y, 3, criterion=criterion).selected_names_) == REAL


def test_a_row_number_is_passed_over_unless_included(fit, rng):
    X, y = table(rng)
    X, y = X.iloc[np.argsort(y)].assign(row=np.arange(len(y))), np.sort(y)
    for rows in (np.arange(len(y)), rng.permutation(len(y))[:700]):
        fitted = fit(X.iloc[rows], y[rows], 3)
        assert set(fitted.selected_names_) == REAL
        assert passed_over(fitted) == {"row": "row number"}
    assert fit(X, y, 2, include=["row"]).selected_names_ == ["row", "real0"]


@pytest.mark.parametrize("noise", [1, 8])
@pytest.mark.parametrize("copying", ["bootstrap", "minority", "five times"])
def test_copied_rows_do_not_lift_noise(fit, rng, copying, noise):
    y = rng.random(600) < 0.3
    X = pd.DataFrame(rng.normal(size=(600, noise))).add_prefix("noise").assign(real=y ^ (rng.random(600) < 0.25))
    rows = {
        "bootstrap": rng.integers(0, 600, 600),
        "minority": np.append(np.arange(600), rng.choice(np.flatnonzero(y), 400)),
        "five times": np.repeat(np.arange(600), 5),
    }[copying]
    fitted = fit(X.iloc[rows], y[rows])
    assert fitted.selected_names_ == ["real"]
    assert "copies" in fitted.notes_[0]


@pytest.mark.parametrize("shift", [0, 2, 50])
@pytest.mark.parametrize("levels", [100, 1000])
def test_a_rounded_column_is_not_taken_for_copies(fit, rng, levels, shift):
    x = rng.integers(0, levels, 1000)
    notes = fit(x[:, None], shift * (x / levels - 0.5) + rng.normal(size=1000) > 0, 1).notes_
    assert not any("copies" in note for note in notes)


def test_real_columns_come_before_nearly_constant_ones(fit, rng):
    X, y = table(rng, shifts=np.linspace(1.2, 0.7, 10), noise=0)
    for j in range(10):
        X[f"junk{j}"] = np.where(rng.permutation(len(y)) < 3, rng.normal(size=len(y)), 0)
    assert all(name.startswith("real") for name in fit(X, y, 10).selected_names_)


def test_real_columns_follow_a_key_or_a_perfect_predictor(fit, rng):
    X, y = table(rng)
    assert set(fit(X.assign(key=np.arange(len(y)).astype(str)), y, 4, include=["key"]).selected_names_[1:]) == REAL
    for perfect in (y, np.array(["a", "b"])[y], y + rng.random(len(y))):
        assert set(fit(X.assign(perfect=perfect), y, 4).selected_names_) == {"perfect", *REAL}


def test_a_mostly_zero_column_that_marks_the_rare_class_is_first(fit, rng):
    y = rng.random(2000) < 0.05
    X = pd.DataFrame({"weak": y + rng.normal(size=2000), "marks": y * rng.lognormal(size=2000)})
    assert fit(X, y, 1).selected_names_ == ["marks"]


def test_telling_gaps_are_picked_and_touch_no_other_column(fit, rng):
    X, y = table(rng, shifts=[0.8])
    fitted = fit(X.assign(noise0=X["noise0"].mask(rng.random(len(y)) < np.where(y, 0.8, 0.1))), y, 1)
    assert fitted.selected_names_ == ["noise0"]
    assert fitted.relevance_[1:].tolist() == fit(X, y, 1).relevance_[1:].tolist()


def test_only_one_of_two_near_copies_is_picked(fit, rng):
    X, y = table(rng)
    for again in (X["real0"] * -1.8 + 32, X["real0"] + 0.02 * X["real0"].std() * rng.normal(size=len(y))):
        fitted = fit(X.assign(again=again), y, 6)
        assert len({"real0", "again"} & set(fitted.selected_names_)) == 1


def test_a_relabelling_is_taken_only_to_meet_the_count(fit, rng):
    y = rng.integers(0, 3, 300)
    code = np.where(rng.random(300) < 0.7, y, rng.integers(0, 3, 300))
    X = pd.DataFrame({"flat": 1, "code": code, "word": np.array(["z", "a", "m"])[code], "noise": rng.random(300)})
    fitted = fit(X, y, 4)
    assert fitted.selected_names_[1::2] == ["noise", "flat"]
    assert "relabelling of" in fitted.trace_[2].note


def test_whole_dollars_are_a_quantity_and_a_u_shape_is_found(fit, rng):
    X, _ = table(rng, shifts=())
    fitted = fit(X, (200_000 + 30_000 * X["noise3"] ** 2 + rng.normal(size=len(X)) * 10_000).round().astype(int))
    assert (fitted.task_, fitted.selected_names_) == ("regression", ["noise3"])


def test_an_included_category_reveals_the_number_that_it_flips(fit, rng):
    X, _ = table(rng, shifts=())
    X["side"] = rng.choice(["left", "right"], len(X))
    assert fit(X, (X["noise5"] > 0) ^ (X["side"] == "left"), include=["side"]).selected_names_ == ["side", "noise5"]


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_tiny_classes_work_and_are_named(fit, rng, class_weight):
    X, y = table(rng)
    y[:3] = [7, 8, 8]
    with pytest.warns(UserWarning, match="one or two rows.*7, 8"):
        assert set(fit(X, y, 3, class_weight=class_weight).selected_names_) == REAL


def test_auto_keeps_one_column_of_noise_and_says_so(fit, rng):
    fitted = fit(*table(rng, shifts=(), noise=50))
    assert len(fitted.selected_) == 1
    assert "nothing was informative" in fitted.stop_reason_


def test_auto_keeps_three_real_columns_among_fifty(fit, rng):
    names = fit(*table(rng, noise=50)).selected_names_
    assert set(names[:3]) == REAL
    assert len(names) <= 4


def test_auto_finds_signals_too_weak_for_its_sample(rng):
    names = Selector("histogram").fit(*table(rng, 100_000, (0.12, 0.1, 0.08), 12)).selected_names_
    assert set(names[:3]) == REAL
    assert len(names) <= 4


def test_balanced_weights_give_the_information_of_equal_classes(fit, rng):
    y = rng.random(6000) < 0.04
    X = (
        pd.DataFrame(rng.normal(size=(6000, 20)))
        .add_prefix("noise")
        .assign(perfect=y, flipped=y ^ (rng.random(6000) < 0.2))
    )
    fitted = fit(X, y, 2, class_weight="balanced")
    assert fitted.relevance_[-2] == pytest.approx(np.log(2), abs=0.01)
    assert fitted.relevance_[-1] == pytest.approx(np.log(2) + 0.2 * np.log(0.2) + 0.8 * np.log(0.8), abs=0.05)
    assert fitted.relevance_[:-2].mean() == pytest.approx(0, abs=0.005)
    assert fit(X, y, 2, class_weight={True: 3, "False": 3}).relevance_ == pytest.approx(fit(X, y, 2).relevance_)


def test_a_long_table_still_shows_an_interaction_with_a_later_pick(fit, rng):
    X, y = table(rng, 6000, shifts=[1.5, 0.4], noise=80)
    X["partner"] = np.abs(X["noise0"]) * np.where((X["real1"] > 0.2) ^ y ^ (rng.random(len(y)) < 0.1), 1, -1)
    assert "partner" in fit(X.drop(columns="noise0"), y, 3).selected_names_


def test_a_glance_at_a_long_table_misses_no_copy(rng):
    n = 20_000
    x, rare = rng.normal(size=n), np.where(rng.random(n) < 0.002, rng.random(n), 0)
    lone, words = np.arange(n) == 77, rng.integers(0, 5, n)
    X = pd.DataFrame({"x": x, "rare": rare, "lone": lone * 1.0, "words": words.astype(str), "noise": rng.random(n)})
    copies = {
        "near": x + rng.normal(size=n) / 6,
        "gappy": np.where(rng.random(n) < 0.4, np.nan, -x),
        "rare too": rare * 3,
        "numbered": words * 7 % 5,
        "constant": 1.0,
    }
    almost = {"far": x + rng.normal(size=n) / 4, "one off": np.where(lone, 9, words).astype(str)}
    selector = Selector("histogram", "ig", n_features_to_select=12, include=["x", "rare", "words"])
    fitted = selector.fit(X.assign(**copies, **almost), x + rng.normal(size=n) > 0)
    assert {step.name for step in fitted.trace_ if "to meet the count" in (step.note or "")} == set(copies)


@pytest.mark.parametrize("seed", range(30))
def test_the_shortcuts_of_the_screen_pass_over_what_the_plain_tests_do(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, int(rng.choice([50, 600, 3000])))
    columns = [tables.column(kind, y, rng) for kind in rng.choice(tables.KINDS, 8)]
    for values, _ in list(columns):
        changed = rng.choice([-values, np.sin(values * 7), values + rng.normal(size=len(y)) * rng.random() ** 3])
        columns.append((changed, bool(rng.random() < 0.3)))
    X, marked = np.column_stack([c[0] for c in columns]), [c[1] for c in columns]
    threshold = float(rng.choice([0.3, 0.9, 0.98, 1]))
    selector = Selector("histogram", "ig", n_features_to_select=16, categorical=marked, copy_threshold=threshold)
    found = selector.fit(X, y).trace_
    monkeypatch.setattr("fsframe.search.screen.GLANCE_ROWS", 10**6)
    monkeypatch.setattr("fsframe.search.likeness.Picked.suspects", lambda picked, _: range(picked.count))
    assert found == selector.fit(X, y).trace_
