"""What the default must find, leave out and ignore, on tables whose truth is known."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from scipy.special import expit
from sklearn.datasets import load_wine

from fsframe import Selector

pytestmark = pytest.mark.filterwarnings("ignore:The search found that nothing")


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def kept(X, y, *parts, **settings):
    return set(Selector(*parts, **settings).fit(X, y).selected_.tolist())


def drawn(logits, rng):
    return rng.random(len(logits)) < expit(logits)


def test_faint_columns_of_a_long_table_are_found(rng):
    X = rng.normal(size=(60_000, 40))
    assert kept(X, drawn(0.07 * X[:, :4].sum(axis=1), rng)) == set(range(4))


def test_a_faint_column_behind_strong_ones_is_the_next_pick(rng):
    X = rng.normal(size=(200_000, 12))
    y = X[:, :3].sum(axis=1) + 0.02 * X[:, 8] + rng.normal(size=len(X))
    assert kept(X, y, n_features_to_select=4) == {0, 1, 2, 8}


@pytest.mark.parametrize("parts", [(), ("histogram", "jmi"), ("predictive", "phi_d")])
def test_many_weak_columns_are_all_kept_under_any_criterion(rng, parts):
    X = rng.normal(size=(8000, 60))
    assert kept(X, drawn(0.35 * X[:, :40].sum(axis=1), rng), *parts) == set(range(40))


@pytest.mark.parametrize("apart", [0.1, 1e-3])
def test_a_near_copy_is_kept_if_the_difference_is_the_signal(rng, apart):
    X, margin = rng.normal(size=(2000, 25)), rng.normal(size=2000)
    X[:, 4] = X[:, 20] + apart * margin
    assert kept(X, margin + 0.3 * rng.normal(size=2000) > 0) == {4, 20}


def test_a_band_is_found_on_a_shifting_baseline(rng):
    amount, band = rng.random(150), np.exp(-(((np.arange(80) - 55) / 5) ** 2))
    X = rng.normal(size=(150, 1)) + 0.1 * amount[:, None] * band + 0.002 * rng.normal(size=(150, 80))
    design = np.column_stack([np.ones(150), X[:, list(kept(X, amount))]])
    assert np.linalg.lstsq(design, amount)[1][0] < 0.03 * 150 * amount.var()


def test_text_that_repeats_a_number_is_not_kept_beside_it(rng):
    grade = rng.integers(0, 25, 4000)
    X = pd.DataFrame({"rate": grade / 2 + rng.normal(size=4000) / 20, "grade": grade.astype(str)})
    X["income"] = rng.normal(size=4000)
    assert kept(X, drawn(grade / 8 + X["income"] - 2, rng)) in ({0, 2}, {1, 2})


def test_a_rare_flag_and_a_mostly_zero_amount(rng):
    X = rng.normal(size=(20_000, 10))
    X[:, 9] = flag = rng.random(20_000) < 0.005
    assert kept(X, drawn(X[:, :2].sum(axis=1) - 2, rng) | flag) == {0, 1, 9}
    assert kept(X, (rng.random(20_000) < 0.05) * np.exp(X[:, :2].sum(axis=1))) == {0, 1}


@pytest.mark.parametrize("rows", [80, 1200])
def test_noise_seldom_raises_an_alarm(rows):
    rng, alarms = np.random.default_rng(rows), 0
    for turn in range(40):
        X = rng.normal(size=(rows, 40)) if turn % 2 else (rng.random((rows, 40)) < 0.03) * 1.0
        y = rng.permutation(rows) < rows // 15 if turn % 4 < 2 else rng.exponential(size=rows)
        alarms += not Selector().fit(X, y).stop_reason_.startswith("nothing was informative")
    assert alarms <= 2


def test_leaving_out_a_row_of_wine_hardly_moves_the_count():
    X, y = load_wine(return_X_y=True)
    counts = np.array([len(kept(np.delete(X, i, 0), np.delete(y, i))) for i in range(0, 178, 6)])
    assert np.mean(abs(counts - len(kept(X, y))) <= 2) >= 0.9


def borderline(rng, rows, is_classes):
    """Effects that fade into noise, so that any change of the folds would change the kept set."""
    X = pd.DataFrame(rng.normal(size=(rows, 12))).add_prefix("c")
    X["c3"], X["c4"], level = X["c3"].round(), X["c4"].mask(rng.random(rows) < 0.2), rng.integers(0, 4, rows)
    signal = X.fillna(0) @ np.geomspace(20, 1.5, 12) / rows**0.5 + (level == 2) / 2 + rng.normal(size=rows)
    y = np.array(["no", "maybe", "yes"])[np.digitize(signal, [0.5, 1.2])] if is_classes else signal.to_numpy()
    return X.assign(level=np.array(list("abcd"))[level]), y


@pytest.mark.parametrize(("is_classes", "class_weight"), [(True, None), (True, "balanced"), (False, None)])
@pytest.mark.parametrize("rows", [300, 2500, 12_000])
def test_the_way_that_a_table_is_written_changes_nothing(rows, is_classes, class_weight):
    rng = np.random.default_rng(rows)
    X, y = borderline(rng, rows, is_classes)

    def steps(X, y, **settings):
        fitted = Selector(class_weight=class_weight, **settings).fit(X, y)
        return {step.name.replace("x", "c"): step.information for step in fitted.trace_ if step.kept}

    order, numbers = rng.permutation(rows), X.columns[:12]
    other_y = pd.Series(y).map({"no": "z", "maybe": "b", "yes": "a"}) if is_classes else 1.8 * y + 32
    coded = X.assign(level=X["level"].map(dict(zip("abcd", [3, 0, 2, 1], strict=True)))).to_numpy(float)
    expected = pytest.approx(steps(X, y, n_jobs=1), abs=1e-4)
    assert steps(X.iloc[order], y[order], n_jobs=3) == expected
    assert steps(X.iloc[:, ::-1], y) == expected
    assert steps(X.assign(level=X["level"].map(dict(zip("abcd", "zqam", strict=True)))), other_y) == expected
    assert steps(X.assign(**X[numbers] * rng.lognormal(0, 4, 12) + rng.normal(0, 100, 12)), y) == expected
    assert steps(pl.from_pandas(X), y) == expected
    for matrix in (coded, scipy.sparse.csr_array(coded)):
        assert {name.replace("c12", "level"): v for name, v in steps(matrix, y, categorical=[12]).items()} == expected


def test_a_leak_and_a_fit_that_found_nothing_each_warn(rng):
    X = pd.DataFrame(rng.normal(size=(400, 6))).add_prefix("c")
    y = X["c0"] + rng.normal(size=400)
    for target, leak in [(y, np.exp(y)), (y > 0, np.where(y > 0, "paid", "open"))]:
        with pytest.warns(UserWarning, match="'status' alone.*leak"):
            Selector().fit(X.assign(status=leak), target)
    with pytest.warns(UserWarning, match="nothing was informative"):
        assert len(Selector().fit(X, rng.permutation(y)).selected_) == 1


@pytest.mark.parametrize("is_classes", [False, True])
def test_keys_of_a_sorted_file_are_passed_over(rng, is_classes):
    X = pd.DataFrame(rng.normal(size=(500, 8))).add_prefix("c")
    y = (X["c0"] + X["c1"] + rng.normal(size=500) / 2).sort_values()
    X = X.loc[y.index].assign(row=np.arange(1001, 1501), sample=[f"S{i:04}" for i in range(500)])
    assert kept(X, y > 0 if is_classes else y) == {0, 1}


def test_relevance_comes_from_a_sample_only_where_it_decides_nothing():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 3))
    for y, is_sampled in [(drawn(X[:, 0], rng), True), (drawn(X[:, 0] - 5, rng), False)]:
        default, exact = (
            Selector("knn", each, n_features_to_select=1).fit(X, y).relevance_ for each in ("mcjmi", "ig")
        )
        assert default == pytest.approx(exact, abs=0.015)
        assert np.array_equal(default, exact) != is_sampled


def test_floating_drops_a_pick_that_the_later_ones_make_needless(rng):
    X = rng.normal(size=(3000, 10))
    X[:, 2] = X[:, 0] + X[:, 1] + 0.6 * X[:, 2]
    y = X[:, 0] + X[:, 1] + 0.3 * rng.normal(size=3000)
    assert kept(X, y) == {0, 1, 2}
    assert kept(X, y, search="floating") == kept(X, y, search="floating", n_features_to_select=2) == {0, 1}
    assert kept(X, y, search="floating", include=[2]) == {0, 1, 2}


def test_the_separation_increment_picks_under_the_same_test(rng):
    X = rng.normal(size=(2500, 30))
    assert kept(X, drawn(X[:, :4].sum(axis=1), rng), "knn", {"name": "mcjmi", "increment": "separation"}) == {
        0,
        1,
        2,
        3,
    }


def test_a_judge_must_give_a_loss_per_row():
    with pytest.raises(ValueError, match=r"'knn' cannot be a judge.*loss per row"):
        Selector(search={"name": "forward", "judge": "knn"}).fit(None, None)
