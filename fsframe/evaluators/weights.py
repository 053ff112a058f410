"""How weights reach models and scorers that are not ours."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from fsframe.table import weights as weighing

_ROUNDS = 20  # after which a thinned sample is within a few percent of its size


def weight_keyword(model: Any) -> str | None:
    """The argument of `fit` that takes a weight per row, if there is one."""
    if hasattr(model, "named_steps"):
        name, last = model.steps[-1]
        return (inner := weight_keyword(last)) and f"{name}__{inner}"
    if hasattr(model, "check_inverse") and model.regressor is not None:  # it only transforms the target
        return weight_keyword(model.regressor)
    return "sample_weight" if takes_sample_weight(model.fit) else None


def takes_sample_weight(function: Any) -> bool:
    """Of a scikit-learn scorer, its metric decides."""
    return "sample_weight" in inspect.signature(getattr(function, "_score_func", function)).parameters


def drawn(y: np.ndarray, weights: np.ndarray, chances: np.ndarray | None = None) -> np.ndarray:
    """The rising positions of a sample that stands for the weighted rows, evenly spread over their target."""
    chances = weighing.chances(weights) if chances is None else chances
    return np.sort(weighing.drawn(np.argsort(y, kind="stable"), chances, 0))


def thinned(y: np.ndarray, weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """About `most` positions and their weights. The heaviest rows all stay, and a light one stands for several."""
    if len(y) <= most:
        return np.arange(len(y)), weights
    chances = weights / weights.max()
    for _ in range(_ROUNDS):
        chances = chances * (most / np.minimum(chances, 1).sum())
    chosen = drawn(y, weights, chances := np.minimum(chances, 1))
    return chosen, weights[chosen] / chances[chosen]


def without_classes(class_weight: Any, absent: list[Any]) -> Any:
    """A weight for a class that the rows lack would be refused as a misspelling. A config's keys are text."""
    if not isinstance(class_weight, Mapping):
        return class_weight
    keys = {*absent, *map(str, absent)}
    return {label: weight for label, weight in class_weight.items() if label not in keys}


def weighing_present(model: Any, every_label: np.ndarray, present: np.ndarray) -> Any:
    """The model, or the models inside it, with weights only for the classes among the `present` labels."""
    settings = model.get_params() if hasattr(model, "get_params") else {}
    weighted = [key for key, value in settings.items() if key.endswith("class_weight") and isinstance(value, Mapping)]
    if not weighted:
        return model
    absent = np.setdiff1d(every_label, present).tolist()
    return model.set_params(**{key: without_classes(settings[key], absent) for key in weighted})
