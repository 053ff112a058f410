"""Selectors that released versions pickled still open and work, and today's pickles survive any move."""

import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

from fsframe import InputError, Selector
from tests.stored.write_selectors import FIRST_ROWS, FOLDER, selectors, table

RELEASED = json.loads((FOLDER / "selectors-1.json").read_text())

pytestmark = pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")


def opened(name):
    """The selector, and the whole table in the form that it was fitted on."""
    selector = pickle.loads((FOLDER / f"{name}-1.pickle").read_bytes())
    selector, (X, y) = selector[0] if name == "pipeline" else selector, table()
    return selector, X if hasattr(selector, "feature_names_in_") else X.drop(columns="colour").to_numpy(), y


@pytest.mark.parametrize("name", RELEASED)
def test_a_version_1_pickle_opens_whole(name):
    selector, X, y = opened(name)
    for each in (selector, pickle.loads(pickle.dumps(selector))):
        found = [each.selected_names_, each.scores_.tolist(), each.stop_reason_, each.trace_.to_records()[0]]
        assert found == list(RELEASED[name].values())
        assert np.array_equal(each.transform(X), np.asarray(X)[:, np.sort(each.selected_)])
        assert Selector(**each.get_params(deep=False)).fit(X, y).trace_ == clone(each).fit(X, y).trace_


def test_a_version_1_pipeline_predicts_in_a_new_process():
    program = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).predict([[2] * 5, [-2] * 5]))"
    done = subprocess.run([sys.executable, "-c", program, FOLDER / "pipeline-1.pickle"], capture_output=True, text=True)
    assert done.stdout.strip() == "['yes' 'no']", done.stderr


def test_a_version_1_warm_start_goes_on_to_more_picks():
    selector, X, y = opened("warm")
    X, y = X[:FIRST_ROWS], y[:FIRST_ROWS]
    more = selector.set_params(n_features_to_select=4).fit(X, y)
    assert more.trace_ == Selector(n_features_to_select=4).fit(X, y).trace_


@pytest.mark.parametrize("name", [name for name in RELEASED if name.startswith("batches")])
def test_a_version_1_stream_takes_more_rows(name):
    selector, X, y = opened(name)
    groups = np.arange(len(y)) // 2 if name == "batches-groups" else None
    selector.partial_fit(X[FIRST_ROWS:], y[FIRST_ROWS:], None if groups is None else groups[FIRST_ROWS:])
    fresh = clone(selector).fit(X, y, groups)
    assert selector.selected_names_ == fresh.selected_names_
    assert selector.relevance_ == pytest.approx(fresh.relevance_, abs=1e-10)


def test_todays_pickles_name_no_class_of_ours_but_the_selector():
    named = set()

    class Listing(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    for selector in selectors().values():
        Listing(io.BytesIO(pickle.dumps(selector))).load()
    assert {name for name in named if name.startswith("fsframe")} == {"fsframe.selector.Selector"}


def test_a_pickle_from_a_later_release_is_refused():
    with pytest.raises(InputError, match=r"format version 99.*Upgrade"):
        Selector().__setstate__(Selector().__getstate__() | {"format_version": 99})
