"""Class weights on training rows that lack a class."""

from collections.abc import Mapping
from typing import Any

import numpy as np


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
