"""Each column's reason, gain and rank."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from fsframe import Selector
from tests.test_stored import opened

pytestmark = pytest.mark.filterwarnings("ignore:Trying to unpickle estimator", "ignore:The search found that nothing")


@pytest.fixture(scope="module")
def loans():
    rng, n = np.random.default_rng(0), 1500
    X = pd.DataFrame(rng.normal(size=(n, 5)), columns=["noise", "age", "income", "debt", "more noise"])
    y = 2 * X["income"] + X["debt"] + 0.6 * X["age"] + rng.logistic(size=n) > 0
    others = {
        "salary": X["income"] + rng.normal(size=n) / 2,
        "cents": X["income"] * 100,
        "id": [f"c{i}" for i in rng.permutation(n)],
        "one": 1.0,
        "leak": y,
    }
    return X.assign(**others), y


def test_every_column_gets_its_reason(loans):
    selector = Selector(n_features_to_select=2, exclude="leak").fit(*loans)
    found = selector.explain()
    assert found.index.tolist() == loans[0].columns.tolist()
    assert found["verdict"].drop("cents").to_dict() == {
        "noise": "noise",
        "age": "would_add",
        "income": "kept",
        "debt": "kept",
        "more noise": "noise",
        "salary": "redundant",
        "id": "key",
        "one": "constant",
        "leak": "excluded",
    }
    assert found.loc["debt", "reason"] == f"adds {selector.trace_[1].gain:.3f} nats"
    assert found.loc["age", "reason"].endswith("nats, but the count was reached")
    for name in ("salary", "cents"):
        assert found.loc[name, "reason"].startswith("adds nothing beyond 'income'")
        assert found.loc[name, "closest"] == "income"
    assert found.loc["salary", "likeness"] == pytest.approx(loans[0]["salary"].corr(loans[0]["income"]), abs=0.02)
    assert np.array_equal(found["relevance"], selector.relevance_)
    assert np.array_equal(found["kept"], selector.support_)
    assert np.array_equal(found["rank"], selector.ranking_)
    assert found.sort_values("rank").index[:3].tolist() == ["income", "debt", "age"]
    assert sorted(selector.ranking_) == list(range(1, 11))
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(selector)).explain(), found)


def test_a_dropped_columns_gain_is_what_it_adds_once_picked(loans):
    guessed, measured = (
        Selector(n_features_to_select=count, exclude="leak").fit(*loans).explain().loc["age"] for count in (2, 3)
    )
    assert measured["kept"]
    assert guessed["gain"] == pytest.approx(measured["gain"], abs=2 * guessed["gain_se"])
    assert 0 < guessed["gain_se"] < guessed["gain"] / 2


def test_a_pick_that_only_fills_the_count_says_so(loans):
    X, y = loans
    found = Selector(n_features_to_select=4, include="debt").fit(X[["income", "debt", "salary", "noise"]], y).explain()
    assert found["verdict"].tolist() == ["kept", "included", "kept_related", "kept_unsure"]
    assert found.loc["noise", "reason"].endswith("kept to reach the count")


def test_the_pick_of_a_fruitless_search_is_called_noise(loans):
    X, y = loans
    found = Selector().fit(X[["noise", "more noise"]], y).explain()
    assert found["kept"].sum() == 1
    assert found["reason"].str.startswith("no better than noise").all()


def test_a_pure_pair_names_its_partner():
    X = np.random.default_rng(0).normal(size=(600, 6))
    found = Selector().fit(X, (X[:, 1] > 0) ^ (X[:, 4] > 0)).explain()
    assert found.loc["x1", "reason"].startswith("works with 'x4'")
    assert found.loc["x4", "reason"].startswith("works with 'x1'")


def test_a_column_group_shares_one_explanation(loans):
    groups = {"means": ["income", "debt"], "junk": "*noise"}
    selector = Selector(n_features_to_select=2, column_groups=groups, exclude=["leak", "cents", "salary"]).fit(*loans)
    found = selector.explain()
    assert found.loc[["income", "debt", "age"], "rank"].tolist() == [1, 1, 2]
    assert found.loc["debt", "reason"].startswith("in the group 'means': adds")
    assert found.loc["more noise", "reason"] == "in the group 'junk': no better than noise"
    assert found.loc["age", "closest"] == "means"


@pytest.mark.parametrize("count", ["auto", 2])
def test_all_relevant_gives_p_values_as_reasons(count, loans):
    selector = Selector(search="all_relevant", n_features_to_select=count, exclude="leak").fit(*loans)
    found = selector.explain()
    assert np.array_equal(found["p_value"], selector.p_values_, equal_nan=True)
    assert found.loc["salary", "reason"].startswith("related to the target (p = ")
    assert found.loc["salary", "reason"].endswith("the count was reached") == (count == 2)
    assert found.loc["noise", "verdict"] == "noise"


def test_the_groups_column_is_named_as_such():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 8)
    X = pd.DataFrame({"patient": patient.astype(str), "marker": patient % 2 + rng.normal(size=320)})
    assert Selector().fit(X, patient % 2, groups=patient).explain()["verdict"].tolist() == ["design", "kept"]


def test_a_pick_that_only_the_test_can_see_is_not_called_noise():
    """The three sites' levels swamp the held-out gain, while within each site the effects are plain."""
    rng = np.random.default_rng(0)
    site, X = np.repeat(np.arange(3), 300), rng.normal(size=(900, 4))
    selector = Selector().fit(X, 30 * site + X[:, 1] + X[:, 2] + rng.normal(size=900), groups=site)
    assert selector.explain()["verdict"].tolist() == ["noise", "kept", "kept", "noise"]


def test_what_a_quick_fit_did_not_measure_is_not_claimed():
    X = np.random.default_rng(0).normal(size=(500, 500))
    selector = Selector("histogram", "jmi", n_features_to_select=2, exclude=[0]).fit(X, X[:, 7] + X[:, 9] > 0)
    found = selector.explain()
    assert found["gain"].isna().all()
    assert found["reason"][1:].str.contains("was not measured").all()
    assert found.loc["x0", "reason"] == "excluded"
    assert sorted(selector.ranking_[[7, 9]]) == [1, 2]


@pytest.mark.parametrize("name", ["fitted", "configured", "wrapper", "pipeline"])
def test_a_version_1_pickle_explains_what_it_knows(name):
    selector = opened(name)[0]
    found = selector.explain()
    assert found.sort_values("rank").query("kept").index.tolist() == selector.selected_names_
    assert set(found["verdict"]) <= {"kept", "not_picked"}
    assert np.array_equal(selector.support_, selector.get_support())


@pytest.mark.parametrize("call", [Selector.explain, Selector.plot, lambda selector: selector.report("page.html")])
def test_a_fit_comes_first(call):
    with pytest.raises(NotFittedError):
        call(Selector())
