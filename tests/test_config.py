import json
import math
from pathlib import Path

import attrs
import numpy as np
import pytest

from fsframe.base.errors import InputError
from fsframe.components.nested import with_setting
from fsframe.fitting import config
from fsframe.fitting.settings import Settings

STORED = Path(__file__).parent / "stored"


def assigned(*assignments, start=None):
    data = start or {}
    for each in assignments:
        data = with_setting(data, *config.parse_assignment(each))
    return config.load(data)


def test_a_version_1_config_opens():
    settings = config.load(STORED / "config-1.toml")
    assert (settings.criterion.name, settings.criterion.max_similar) == ("mcjmi", 8)
    assert (settings.n_features_to_select, settings.copy_threshold) == (2, None)


def test_a_version_1_result_opens():
    settings = config.load(STORED / "result-1.json")
    assert settings.categorical == ["town", "colour", "count"]
    assert (settings.estimator.k, settings.criterion.max_similar) == (3, 8)


def test_numpy_values_survive_json():
    settings = Settings(
        estimator={"name": "knn", "k": np.int64(5)},
        n_features_to_select=np.float32(0.5),
        categorical=np.array([True, False]),
        include="none",
        exclude={np.str_("b"), "a"},
        class_weight={np.int64(0): np.float64(2), 1: 1},
        copy_threshold=None,
    )
    dumped = config.dump(settings)
    again = config.load(json.loads(json.dumps(dumped, allow_nan=False)))
    assert config.dump(again) == dumped
    assert again.estimator == settings.estimator
    assert (again.include, again.exclude, again.class_weight) == (["none"], ["a", "b"], {0: 2, 1: 1})


def test_infinity_and_tuples_survive_json():
    @attrs.frozen
    class Part:
        norm: float = 2.0
        sizes: tuple[int, ...] = ()
        label: str = ""

    stored = json.dumps(config.as_config({"norm": math.inf, "sizes": (1, 2), "label": "none"}, ""), allow_nan=False)
    assert Part(**config._resolved(Part, json.loads(stored))) == Part(math.inf, (1, 2), "none")


def test_an_object_cannot_be_dumped():
    with pytest.raises(InputError, match="include is a object"):
        config.dump(Settings(include=object()))


@pytest.mark.parametrize("start", [{}, {"estimator": "knn"}, {"estimator": {"name": "knn", "k": 9}}])
def test_a_path_reaches_into_a_default_a_name_or_a_table(start):
    assert assigned("estimator.k=5", start=start).estimator.k == 5


def test_assigned_values_have_types():
    settings = assigned("copy_threshold=None", "warm_start=True", "criterion=jmi", 'include=["a"]')
    assert (settings.copy_threshold, settings.warm_start) == (None, True)
    assert (settings.criterion.name, settings.include) == ("jmi", ["a"])


def test_only_another_component_drops_the_settings():
    start = {"criterion": {"name": "mcjmi", "max_similar": 8}}
    assert assigned("criterion=mcjmi", start=start).criterion.max_similar == 8
    assert assigned("criterion.name=jmi", start=start).criterion.name == "jmi"
    assert start == {"criterion": {"name": "mcjmi", "max_similar": 8}}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"criterium": "jmi"}, "'criterium'. Did you mean 'criterion'"),
        ({"criterion": {"max_similr": 2}}, "Did you mean 'criterion.max_similar'"),
        ({"estimator": {"k": 3.9}}, "estimator.k must be a whole number"),
        ({"warm_start": "false"}, "warm_start must be true or false"),
        ({"class_weight": [1, [2, 3]]}, "class_weight must be"),
        ({"estimator": "os.system"}, "Unknown estimator"),
        ({"format_version": 2}, "format version 2"),
        ({"format_version": 1}, "damaged"),
        (5, "a path or a mapping"),
    ],
)
def test_mistakes_are_named(data, message):
    with pytest.raises(InputError, match=message):
        config.load(data)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.toml", "task = auto", "not valid TOML.*line 1"),
        ("a.json", "{", "not valid JSON"),
        ("a.json", "[]", "object"),
    ],
)
def test_broken_files_are_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        config.load(tmp_path / name)


def test_a_path_reaches_a_component_within_a_component():
    settings = assigned("search=best_accuracy", "search.evaluator.cv=3", "search.patience=2")
    assert (settings.search.evaluator.cv, settings.search.patience) == (3, 2)
    assert config.load(config.dump(settings)).search == settings.search


@pytest.mark.parametrize("name", ["None", "NONE", "none", "Inf", "-inf"])
@pytest.mark.parametrize("setting", config.COLUMN_SETTINGS)
def test_a_column_named_like_a_spelled_value_survives(setting, name):
    assert getattr(config.load(config.dump(Settings(**{setting: name}))), setting) == [name]


def test_infinite_bin_edges_survive_json():
    settings = Settings({"name": "histogram", "bins": [-math.inf, 0, np.float32("inf")]})
    stored = json.dumps(config.dump(settings), allow_nan=False)
    assert config.load(json.loads(stored)).estimator.bins == (-math.inf, 0, math.inf)


@pytest.mark.parametrize("depth", [40, 400, 100_000])
@pytest.mark.parametrize(("name", "form"), [("c.json", '{"include": %s}'), ("c.toml", "include = %s")])
def test_deep_nesting_is_refused(tmp_path, name, form, depth):
    nested = "[" * depth + "]" * depth
    (tmp_path / name).write_text(form % nested)
    with pytest.raises(InputError, match="nested more than"):
        config.load(tmp_path / name)
    with pytest.raises(InputError, match="nested more than"):
        config.parse_assignment(f"include={nested}")
