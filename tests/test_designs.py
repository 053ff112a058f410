"""Groups, time, weights, several targets, survival and column groups, in a fit."""

import numpy as np
import pandas as pd
import pytest

import fsframe
from fsframe import InputError, Selector
from fsframe.components import registry

pytestmark = pytest.mark.filterwarnings("ignore:The search found that nothing")
ESTIMATORS = registry.names("estimator")


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


def kept(X, y, *parts, per_row=None, **settings):
    return set(Selector(*parts, **settings).fit(X, y, **per_row or {}).selected_.tolist())


def found_nothing(X, y, **per_row):
    return Selector().fit(X, y, **per_row).stop_reason_.startswith("nothing was informative")


def patients(rng, count=80, visits=15):
    """Two markers follow the label, and 20 columns are constants of each patient."""
    patient = rng.permutation(np.repeat(np.arange(count), visits))
    y = patient % 2
    return np.hstack([y[:, None] + rng.normal(size=(len(y), 2)), rng.normal(size=(count, 20))[patient]]), y, patient


@pytest.mark.parametrize("criterion", ["mcjmi", "jmi"])
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_markers_come_before_columns_that_identify_the_patient(estimator, criterion, rng):
    X, y, patient = patients(rng)
    for count in (2, "auto"):
        assert kept(X, y, estimator, criterion, per_row={"groups": patient}, n_features_to_select=count) == {0, 1}


def test_labels_that_are_shuffled_by_group_tell_nothing(rng):
    X, _, patient = patients(rng)
    for y in (rng.integers(0, 2, 80)[patient], rng.normal(size=80)[patient] + rng.normal(size=len(X)) / 3):
        assert found_nothing(X, y, groups=patient)
        assert not kept(X, y, search="all_relevant", per_row={"groups": patient})
        assert fsframe.interactions(X, y, groups=patient)["p_value"].min() > 0.01


def test_a_constant_of_each_group_is_kept_if_it_is_real(rng):
    X, _, patient = patients(rng)
    assert kept(X, X[:, 5] + rng.normal(size=80)[patient] / 2, per_row={"groups": patient}) == {5}


def test_a_strong_constant_of_each_group_comes_before_a_weak_measurement(rng):
    X, _, patient = patients(rng, 40, 100)
    X[:, 0] = rng.normal(size=len(X))
    y = 2 * X[:, 5] + rng.normal(size=40)[patient] + 0.3 * X[:, 0] + rng.normal(size=len(X))
    assert Selector().fit(X, y, groups=patient).selected_.tolist() == [5, 0]


def test_weak_columns_are_found_within_four_hospitals_and_the_hospital_is_never_picked(rng):
    hospital, X = np.repeat(np.arange(4), 1000), rng.normal(size=(4000, 16))
    y = 0.15 * X[:, :3].sum(axis=1) + hospital + rng.normal(size=4000)
    X[:, 2:10] += 2 * rng.normal(size=(4, 8))[hospital]
    X[:, 15] = hospital
    assert kept(X, y, per_row={"groups": hospital}) == {0, 1, 2}
    assert 15 not in kept(X, y, per_row={"groups": hospital}, n_features_to_select=15)


def test_a_slope_of_each_groups_own_is_no_interaction_but_a_treatments_is(rng):
    X, arm, patient = patients(rng)
    X[:, 0], X[:, 1] = rng.normal(size=len(X)), arm
    slopes, noise = rng.normal(size=80)[patient], rng.normal(size=len(X)) / 2
    assert kept(X, X[:, 0] * (1 + slopes) + noise, per_row={"groups": patient}) == {0}
    assert kept(X, X[:, 0] * (1 + arm + slopes / 5) + noise, per_row={"groups": patient}) == {0, 1}


@pytest.mark.parametrize("rows", [400, 3000])
def test_one_real_column_among_random_walks(rows, rng):
    X, day = rng.normal(size=(rows, 16)).cumsum(axis=0), pd.date_range("2020-01-01", periods=rows).to_numpy()
    X[:, 0] = rng.normal(size=rows)
    y, order = X[:, 0] + rng.normal(size=rows).cumsum() / 3, rng.permutation(rows)
    assert kept(X[order], y[order], per_row={"time": day[order]}) == {0}
    assert kept(X, y, "histogram", "ig", per_row={"time": day}, n_features_to_select=1) == {0}
    assert found_nothing(X[:, 1:], y, time=day)


def test_a_design_that_was_not_declared_is_named_in_a_warning(rng):
    X, y, patient = patients(rng)
    frame = pd.DataFrame(X[:, :2]).add_prefix("marker")
    with pytest.warns(UserWarning, match="'patient'.*groups"):
        Selector().fit(frame.assign(patient=patient.astype(str)), y)
    days = pd.date_range("2020-01-01", periods=len(y))
    with pytest.warns(UserWarning, match="'day'.*time"):
        Selector().fit(frame.assign(day=days), X[:, 0] + np.linspace(0, 5, len(y)))


def two_regimes(rng, rows=2000):
    """Column 0 matters in the first half of the rows, and column 1 in the second."""
    X, is_first = rng.normal(size=(rows, 8)), np.arange(rows) < rows // 2
    return X, np.where(is_first, X[:, 0], X[:, 1]) + rng.normal(size=rows) / 2 > 0, is_first


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_weights_say_which_rows_matter_and_their_scale_does_not(estimator, rng):
    X, y, is_first = two_regimes(rng)
    selector, weights = Selector(estimator, n_features_to_select=4), rng.lognormal(size=len(y))

    def trace(rows=slice(None), **per_row):
        return [(step.column, round(step.score, 6)) for step in selector.fit(X[rows], y[rows], **per_row).trace_]

    assert trace(sample_weight=np.where(is_first, 20, 1))[0][0] == 0
    assert trace(sample_weight=np.where(is_first, 1, 20))[0][0] == 1
    assert trace(sample_weight=np.full(len(y), 0.3)) == trace()
    assert trace(sample_weight=weights * is_first) == trace(is_first, sample_weight=weights[is_first])
    assert trace(sample_weight=weights * 1e6) == trace(sample_weight=weights)


@pytest.mark.parametrize("bins", [{"bins": 5}, {"bins": 4, "binning": "width"}, {"bins": [-1, 0, 0.5]}])
@pytest.mark.parametrize("criterion", ["jmi", "mrmr", "disr"])
def test_whole_weights_equal_repeated_rows_for_the_plain_histogram(criterion, bins, rng):
    X, y, _ = two_regimes(rng, 500)
    weights = rng.integers(0, 8, 500)
    selector = Selector({"name": "histogram", "correction": False} | bins, criterion, n_features_to_select=5)
    repeated = selector.fit(X.repeat(weights, axis=0), y.repeat(weights)).trace_
    weighted = selector.fit(X, y, sample_weight=weights).trace_
    assert {s.column: s.score for s in weighted} == pytest.approx({s.column: s.score for s in repeated})


def test_weights_never_make_noise_look_real():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 30))
    alarms = [
        not found_nothing(X, y, sample_weight=1000 * rng.lognormal(0, spread, 600))
        for spread in (0.5, 1, 2, 3) * 4
        for y in (rng.normal(size=600), rng.integers(0, 2, 600))
    ]
    assert sum(alarms) <= 1


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_class_weight_is_a_case_of_sample_weight(estimator, rng):
    X, y, _ = two_regimes(rng, 600)
    by_class = Selector(estimator, class_weight={True: 5}).fit(X, y).trace_
    assert Selector(estimator).fit(X, y, sample_weight=np.where(y, 5, 1)).trace_ == by_class


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_one_selection_serves_several_targets(estimator, rng):
    X = rng.normal(size=(1200, 15))
    noisy = X[:, :3] + rng.normal(size=(1200, 3))
    y = pd.DataFrame({"ill": noisy[:, 0] > 0, "cost": 1e4 * noisy[:, 1], "grade": pd.cut(noisy[:, 2], 3).astype(str)})
    assert kept(X, y, estimator) == kept(X, y, estimator, "jmi", n_features_to_select=3) == {0, 1, 2}
    assert kept(X, y, estimator, {"name": "mcjmi"}, {"name": "all_relevant", "fdr": 0.001}) == {0, 1, 2}


def survival(rng, rows=1200):
    """Columns 0 and 1 drive the hazard, the second through its square, and column 2 drives the censoring."""
    X = rng.normal(size=(rows, 20))
    event, end = rng.exponential(np.exp(-0.7 * X[:, 0] - 0.5 * X[:, 1] ** 2)), rng.exponential(np.exp(-1.5 * X[:, 2]))
    return X, np.rec.fromarrays([event < end, np.ceil(100 * np.minimum(event, end))], names="event,days")


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_column_that_drives_only_the_censoring_is_not_kept(estimator, rng):
    X, y = survival(rng)
    fitted = Selector(estimator).fit(X, y)
    assert (fitted.task_, set(fitted.selected_)) == ("survival", {0, 1})
    assert kept(X, y, estimator, search={"name": "all_relevant", "fdr": 0.002}) == {0, 1}


def test_the_order_of_the_rows_and_the_names_of_the_groups_change_nothing(rng):
    X, y = survival(rng)
    per_row = {
        "groups": rng.integers(0, 50, 1200),
        "time": rng.integers(0, 300, 1200),
        "sample_weight": rng.random(1200),
    }
    for names in ([], ["groups"], ["time"], ["sample_weight"], list(per_row)):
        order, given = rng.permutation(1200), {name: per_row[name] for name in names}
        other = {name: -each[order] if name == "groups" else each[order] for name, each in given.items()}
        first, second = (
            Selector(n_features_to_select=5).fit(*a, **b) for a, b in [((X, y), given), ((X[order], y[order]), other)]
        )
        assert first.selected_.tolist() == second.selected_.tolist()
        assert first.relevance_ == pytest.approx(second.relevance_)


def with_blocks(rng, rows=1500):
    colour, angle = rng.integers(0, 6, rows), rng.uniform(0, 2 * np.pi, rows)
    X = pd.get_dummies(pd.DataFrame({"colour": colour.astype(str), "town": rng.integers(0, 4, rows).astype(str)}))
    X = X.assign(sine=np.sin(angle), plain=rng.normal(size=rows), cosine=np.cos(angle), noise=rng.normal(size=rows))
    groups = {name: [each for each in X if each.startswith(name)] for name in ("colour", "town")}
    y = 2 * (colour == 4) + 1.5 * X["sine"] + X["plain"] / 2 + rng.normal(size=rows)
    return X, y, groups | {"angle": ["sine", "cosine"]}


@pytest.mark.parametrize("criterion", ["mcjmi", "jmi"])
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_group_of_columns_is_one_pick(estimator, criterion, rng):
    X, y, groups = with_blocks(rng)
    for count in (3, "auto"):
        fitted = Selector(estimator, criterion, column_groups=groups, n_features_to_select=count).fit(X, y)
        assert set(fitted.selected_names_) == {*groups["colour"], "sine", "cosine", "plain"}
        assert X.columns[fitted.selected_].tolist() == fitted.selected_names_
        assert {step.name for step in fitted.trace_ if step.kept} == {"colour", "angle", "plain"}
        assert (len(fitted.scores_), len(fitted.relevance_)) == (3, X.shape[1])


def test_including_or_excluding_a_member(rng):
    X, y, groups = with_blocks(rng)
    fitted = Selector(column_groups=groups, include=["town_1"], exclude=["cosine"]).fit(X, y)
    assert fitted.selected_names_[:4] == groups["town"]
    assert {"sine", "cosine"} & set(fitted.selected_names_) == {"sine"}


def test_a_group_of_measurements_counts_with_all_that_its_members_tell(rng):
    X = rng.normal(size=(2000, 20))
    y = X[:, 11] - X[:, 7] + X[:, 19] / 2 + rng.normal(size=2000)
    fitted = Selector(column_groups={"panel": list(range(12)), "other": [12, 13]}).fit(X, y)
    assert fitted.selected_.tolist() == [*range(12), 19]
    assert fitted.trace_[1].information == pytest.approx(np.log(3.25) / 2, abs=0.06)


ROWS = np.arange(40.0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"sample_weight": ROWS - 1}, "negative.*row 0"),
        ({"sample_weight": np.where(ROWS == 3, np.nan, 1)}, "sample_weight is missing.*row 3"),
        ({"sample_weight": ROWS * 0}, "zero in every row"),
        ({"sample_weight": ROWS % 2}, "only one class"),
        ({"groups": ["a", None] * 20}, "groups is missing"),
        ({"groups": ["a"] * 40}, "one group"),
        ({"groups": ROWS[:5]}, "each of the 40 rows"),
        ({"time": pd.to_datetime(["2020-01-01", None] * 20)}, "time is missing"),
        ({"time": ["spring", "fall"] * 20}, "dates or numbers"),
        ({"y": np.rec.fromarrays([ROWS < 0, ROWS])}, "no event"),
        ({"y": np.rec.fromarrays([ROWS, ROWS < 9])}, "event first"),
        ({"column_groups": {"a": [0, 1], "b": [1, 2]}}, "overlap: 'x1'"),
        ({"column_groups": {"a": []}}, "empty"),
    ],
)
def test_a_bad_design_names_its_cause(arguments, cause):
    arguments = {"y": ROWS % 2, "column_groups": None} | arguments
    with pytest.raises(InputError, match=cause):
        Selector(column_groups=arguments.pop("column_groups")).fit(np.eye(40, 4), **arguments)
