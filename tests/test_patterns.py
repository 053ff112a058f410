"""Patterns in the settings that name columns, and those settings in the measures."""

import numpy as np
import pandas as pd
import pytest

from fsframe import InputError, Selector, interactions, mutual_information
from fsframe.files.names import find_all
from fsframe.table import positions

NAMES = ["pay_1", "pay_2", "Pay_3", "a*", "ab", "size[m]", "sizem"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["pay_*"], [0, 1]),
        (["?ay_[23]", "pay_*"], [1, 2, 0]),
        (["a*"], [3]),
        (["a?"], [3, 4]),
        (["size[m]"], [5]),
        (["ab", "*_1"], [4, 0]),
    ],
)
def test_python_and_the_command_line_read_patterns_alike(typed, meant):
    assert positions(typed, NAMES, "exclude").tolist() == meant
    assert find_all(typed, NAMES, "column") == [NAMES[j] for j in meant]


@pytest.mark.parametrize("setting", ["include", "exclude", "categorical"])
def test_a_pattern_that_matches_nothing_is_refused(setting, mixed):
    with pytest.raises(InputError, match=rf"No column matches the pattern 'future_\*' in {setting}"):
        Selector(**{setting: ["signal", "future_*"]}).fit(*mixed)


def test_patterns_reach_every_setting(mixed):
    selector = Selector(
        n_features_to_select=3, include="no*", exclude=["sig*"], categorical="cou??", column_groups={"both": "*[nt]"}
    ).fit(*mixed)
    assert selector.selected_names_[:2] == ["noise", "colour"]
    assert selector.column_kinds_["count"] == "categorical"
    explained = selector.explain()
    assert explained.loc["signal", "reason"] == "excluded"
    assert explained["group"].dropna().index.tolist() == ["town", "count"]


def test_an_arrays_made_up_names_can_be_matched():
    X = np.random.default_rng(0).normal(size=(200, 12))
    assert Selector(n_features_to_select=1, exclude="x1*").fit(X, X[:, 10] + X[:, 2] / 2).selected_names_ == ["x2"]


def test_marked_codes_stay_apart_in_mutual_information():
    y = np.arange(200) % 2
    X = pd.DataFrame({"version": np.array(["1.1", "1.10"])[y]})
    other = pd.Series(np.arange(200) // 2 % 2 == 0, name="other")
    assert mutual_information(X, y) == pytest.approx(0, abs=0.01)
    for marked in ("version", "ver*", [0], [True], "all"):
        assert mutual_information(X, y, categorical=marked) == pytest.approx(np.log(2), abs=0.02)
        assert mutual_information(X, y, given=other, categorical=marked) == pytest.approx(np.log(2), abs=0.03)
    assert mutual_information(y, y, given=X, categorical="version") == pytest.approx(0, abs=0.02)


def test_mutual_information_refuses_a_number_that_is_a_label_and_a_position():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (50, 2)), columns=[1, 0])
    with pytest.raises(InputError, match="one column's label and another's position"):
        mutual_information(X, X[0], categorical=[0])


def test_interactions_take_class_weight_as_a_weight_per_row():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4))
    y = (X[:, 0] * X[:, 1] + rng.normal(size=600) / 2 > 0.8) + 2 * (X[:, 2] * X[:, 3] > 1.5)
    by_class = interactions(X, y, class_weight={1: 4})
    pd.testing.assert_frame_equal(by_class, interactions(X, y, sample_weight=1 + 3 * (y == 1)))
    assert by_class["score"][0] != interactions(X, y)["score"][0]
