"""The methods of a comparison, from names, configs, Selectors and scikit-learn selectors."""

from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from fsframe.base.errors import InputError, unknown
from fsframe.components.component import Component
from fsframe.components.nested import all_settings, with_settings
from fsframe.components.validation import hints
from fsframe.evaluators.model import ModelEvaluator
from fsframe.fitting import config
from fsframe.fitting.settings import Settings


@attrs.frozen(eq=False)
class Method:
    """`how` is Settings or a scikit-learn selector. The variants of a sweep share their `family`."""

    label: str
    how: Any
    family: str
    value: Any = None


def labelled(specs: Any, what: str, build: Any, label: Any) -> dict[str, Any]:
    """Built things by label, from one spec, a list of specs, or a mapping from labels to specs."""
    if isinstance(specs, Mapping):
        built = {str(name): build(spec) for name, spec in specs.items()}
    else:
        is_many = isinstance(specs, Iterable) and not isinstance(specs, str)
        built = {}
        for thing in map(build, specs if is_many else [specs]):
            name, number = label(thing), 1
            while name in built:
                number += 1
                name = f"{label(thing)} #{number}"
            built[name] = thing
    if not built:
        raise InputError(f"{what} is empty.")
    return built


def as_evaluators(specs: Any) -> dict[str, Any]:
    if isinstance(specs, Mapping) and ("name" in specs or "model" in specs):
        specs = [specs]
    return labelled([specs] if hasattr(specs, "fit") else specs, "evaluators", _evaluator, _evaluator_label)


def as_methods(specs: Any, shared: Mapping[str, Any], sweep: Any) -> list[Method]:
    if isinstance(specs, Mapping) and specs.keys() & hints(Settings).keys():
        specs = [specs]
    built = labelled(specs, "methods", lambda spec: _how(spec, shared), _label)
    methods = [Method(label, how, label) for label, how in built.items()]
    return methods if sweep is None else _swept(methods, sweep)


def _evaluator(spec: Any) -> Any:
    return config.load({"search": {"name": "best_accuracy", "evaluator": spec}}).search.evaluator


def _evaluator_label(evaluator: Any) -> str:
    return type(evaluator.model).__name__ if isinstance(evaluator, ModelEvaluator) else evaluator.name


def _how(spec: Any, shared: Mapping[str, Any]) -> Any:
    if isinstance(spec, str):
        spec = {"criterion": spec}
    elif isinstance(spec, Component) and spec.kind != "evaluator":
        spec = {spec.kind: spec}
    if isinstance(spec, Mapping):
        return config.load(with_settings(shared, spec))
    if not isinstance(spec, type):
        if hasattr(spec, "from_config"):
            return spec.settings()
        if isinstance(spec, Settings) or (hasattr(spec, "fit") and hasattr(spec, "get_support")):
            return spec
    raise InputError(f"A method is a criterion's name, a config, a Selector or a scikit-learn selector, not {spec!r}.")


def _label(how: Any) -> str:
    if not isinstance(how, Settings):
        return type(how).__name__
    usual = attrs.fields_dict(Settings)
    unusual = [part.name for part in (how.estimator, how.search) if part.name != usual[part.kind].default]
    return "/".join([how.criterion.name, *unusual])


def _swept(methods: list[Method], sweep: Any) -> list[Method]:
    """A variant per value for each method that has the setting. The others run once, as a reference."""
    key, values = next(iter(sweep.items())) if isinstance(sweep, Mapping) and len(sweep) == 1 else ("", ())
    values = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if not values:
        raise InputError(f'sweep takes one setting and its values, such as {{"delta": [0.1, 0.2]}}: {sweep!r}.')
    values = list(dict.fromkeys(value.item() if hasattr(value, "item") else value for value in values))
    key, variants, offered = str(key).replace("__", "."), [], []
    for method in methods:
        paths = list(dict(all_settings(method.how))) if isinstance(method.how, Settings) else []
        offered += paths
        if not (found := [path for path in paths if f".{path}".endswith(f".{key}")]):
            variants.append(method)
            continue
        for value in values:
            how = with_settings(method.how, dict.fromkeys(found, value))
            shown = f"{value:g}" if isinstance(value, float) else str(value)
            variants.append(Method(f"{method.label} [{key}={shown}]", how, method.label, value))
    if variants == methods:
        raise unknown("setting to sweep", key, dict.fromkeys(offered))
    return variants
