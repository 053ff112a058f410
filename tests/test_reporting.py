"""One selection's page, plots and notebook form."""

import base64
import html
import json
import pickle
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import sklearn
from sklearn.naive_bayes import GaussianNB

from fsframe import InputError, Selector
from tests.test_stored import opened

SCRIPT, MATH, LONG = "</script><script>alert(1)</script>", r"$\frac{$ 价格", "long " * 100

PROGRAM = """
import json, sys
import numpy as np
from fsframe.fitting.fit import select
from fsframe.fitting.settings import Settings
from fsframe.reporting.explanation import explanation
from fsframe.reporting.report import write_report

X = np.random.default_rng(0).normal(size=(200, 3))
selection = select(X, X[:, 1] > 0, Settings(exclude=[2]))
print(json.dumps(explanation(selection), allow_nan=False))
write_report(sys.argv[1], selection, Settings(), facts={"file": "a&b.csv"})
assert "sklearn" not in sys.modules
"""


def test_the_explanation_is_strict_json_and_neither_it_nor_the_page_needs_scikit_learn(tmp_path):
    done = subprocess.run([sys.executable, "-c", PROGRAM, tmp_path / "page.html"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    columns = json.loads(done.stdout)
    assert (columns["kept"], columns["gain"][2]) == ([False, True, False], None)
    assert "a&amp;b.csv" in (tmp_path / "page.html").read_text("utf-8")


@pytest.fixture
def page_of(tmp_path):
    def write(selector, **options):
        selector.report(tmp_path / "page.html", **options)
        return (tmp_path / "page.html").read_text("utf-8")

    return write


def rows_in(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])["rows"]


def texts_in_images(page):
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    images = [base64.b64decode(each.removeprefix("data:image/svg+xml;base64,"), validate=True) for each in sources]
    return [set(ElementTree.fromstring(image).itertext()) for image in images]


@pytest.fixture
def odd(mixed):
    X, y = mixed
    X = X.rename(columns={"signal": MATH, "colour": SCRIPT, "noise": LONG, "town": "bell\a", "gappy": "<!--"})
    return Selector(n_features_to_select=3, include=[LONG]).fit(X, y)


def test_the_page_is_self_contained_and_text_stays_text(odd, page_of):
    page = page_of(odd, title="<i>Loans</i>")
    assert (page.count("<script"), page.count("</script"), page.count("<!--"), page.count("<i>")) == (2, 2, 0, 0)
    assert html.escape(SCRIPT) in page
    assert [row[1] for row in rows_in(page)] == odd.explain().sort_values("rank").index.tolist()
    _, gains, redundancy = texts_in_images(page)
    assert MATH in gains & redundancy
    assert "long long lon…g long long " in gains


@pytest.mark.filterwarnings("ignore:The target is almost fully")
def test_the_page_opens_with_the_verdict_and_the_warnings(mixed, page_of):
    X, y = mixed
    selector = Selector(n_features_to_select=2).fit(X.assign(leak=y), y)
    page = html.unescape(page_of(selector.set_params(n_features_to_select=5)))
    assert page.index("Kept 2 of 7 columns") < page.index("determined by 'leak'") < page.index("<img")
    assert "<dt>n_features_to_select</dt><dd>2</dd>" in page


def test_the_page_shows_redundancy_and_interactions(page_of):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 5))
    X[:, 3] = 0.8 * X[:, 2] + 0.6 * X[:, 3]
    selector = Selector(n_features_to_select=4).fit(X, X[:, :4].sum(axis=1) + X[:, 0] * X[:, 1] + rng.normal(size=1000))
    alike, together = page_of(selector).split("Most alike")[1].split("<h3>Interactions")
    assert re.search(r'<tbody>\s*<tr><td class="words">(x2 and x3|x3 and x2)</td><td class="n">0.[78]', alike)
    assert re.findall(r'<td class="words">(.*?)</td>', together) == ["x0 and x1"]


def test_a_wide_table_is_all_in_the_page_but_not_all_drawn(page_of):
    X = np.random.default_rng(0).normal(size=(60, 20_000))
    page = page_of(Selector("histogram", "ig", n_features_to_select=3).fit(X, X[:, 5] > 0))
    assert len(rows_in(page)) == 20_000
    assert page.count("<tr>") < 1000
    assert "was not measured" in page


def test_stability_joins_the_table(mixed, page_of):
    selector = Selector().fit(*mixed)
    shares = selector.stability(*mixed, repeats=1)
    assert rows_in(page_of(selector, stability=shares))[0][4] == "100%"
    with pytest.raises(InputError, match="It lacks noise"):
        page_of(selector, stability=shares[1:])


@pytest.mark.filterwarnings("ignore:The search found that nothing")
@pytest.mark.parametrize(
    ("search", "words"), [("forward", "should not be relied on"), ("all_relevant", "None was kept")]
)
def test_a_fruitless_search_says_so(search, words, page_of):
    selector = Selector(search=search).fit([[0], [0], [1], [1]] * 25, [0, 1] * 50)
    assert words in page_of(selector)
    assert words in selector._repr_html_()


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize("name", ["fitted", "wrapper"])
def test_a_version_1_pickle_has_a_page(name, page_of):
    selector = opened(name)[0]
    assert [row[1] for row in rows_in(page_of(selector)) if row[2] == "yes"] == selector.selected_names_


@pytest.mark.parametrize(
    "settings",
    [
        {"search": "all_relevant"},
        {"search": "floating", "n_features_to_select": 3},
        {"search": {"name": "best_accuracy", "evaluator": GaussianNB()}},
        {"column_groups": {"both": ["signal", "town"]}, "class_weight": {"yes": 2}},
    ],
)
def test_every_search_has_a_page_after_pickling(settings, mixed, page_of):
    selector = Selector(**settings).fit(*mixed)
    page = page_of(pickle.loads(pickle.dumps(selector)))
    assert [row[1] for row in rows_in(page) if row[2] == "yes"] == selector.selected_names_
    assert page == page_of(selector)


def test_the_plot_shows_the_information_the_stop_and_the_gains(mixed):
    selector = Selector().fit(*mixed)
    curve, gains = selector.plot().axes
    assert list(curve.lines[0].get_ydata()) == [0, *(step.information for step in selector.trace_)]
    assert curve.lines[-1].get_xdata()[0] == len(selector.selected_) + 0.5
    found = selector.explain().sort_values("rank")
    assert [label.get_text() for label in gains.get_yticklabels()] == found.index.tolist()
    assert [bar.get_width() for bar in gains.patches] == found["gain"].tolist()


def test_the_notebook_form_is_a_table_once_fitted(odd):
    shown = odd._repr_mimebundle_()["text/html"]
    assert shown == odd._repr_html_()
    assert "<script" not in shown
    assert all(html.escape(name) in shown for name in odd.selected_names_)
    assert MATH in odd.plot()._repr_svg_()
    assert "Kept" not in Selector()._repr_mimebundle_()["text/html"]
    with sklearn.config_context(display="text"):
        assert list(odd._repr_mimebundle_()) == ["text/plain"]
