"""Class weights for any estimator, by thinning the classes that weigh less. No row is ever repeated.

Weighted counts would bias a nearest-neighbour estimate and spoil the chance correction. A thinned sample is
a plain sample from the reweighted distribution, so noise still reads zero, and the mean over samples that
take turns through the rows uses them all.
"""

import functools
import numbers
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from fsframe.base.errors import InputError, unknown
from fsframe.estimators.base import Estimator, Probe
from fsframe.table import Column, Table, Target

_MOST_SAMPLES = 64
_TINY_CLASS = 10  # rows; no class is thinned below this


def _weights(class_weight: Any, target: Target) -> np.ndarray:
    """The weight of a row of each class."""
    if not target.categorical:
        raise InputError("class_weight needs classes, but the task is regression.")
    if not isinstance(class_weight, Mapping):
        sizes = np.bincount(target.codes())
        return sizes.min() / sizes
    # Keys in a TOML file are text, whatever the labels are.
    places = {str(label): i for i, label in enumerate(target.classes)} | {c: i for i, c in enumerate(target.classes)}
    weights = np.ones(len(target.classes))
    for label, weight in class_weight.items():
        if label not in places:
            raise unknown("class in class_weight", label, target.classes)
        if not isinstance(weight, numbers.Real) or not 0 < float(weight) < np.inf:
            raise InputError(f"class_weight[{label!r}] must be a number above 0, not {weight!r}.")
        weights[places[label]] = weight
    return weights[np.unique(target.values).astype(np.intp)]  # a training split may lack a class


def thinned_sizes(class_weight: Any, target: Target) -> np.ndarray:
    """How many rows of each class a sample holds."""
    weights, sizes = _weights(class_weight, target), np.bincount(target.codes())
    # Classes too small to learn from must not starve all the others.
    heaviest = weights[sizes >= min(_TINY_CLASS, np.sort(sizes)[-2])].max()
    return np.clip(np.rint(sizes * weights / heaviest).astype(np.intp), np.minimum(sizes, _TINY_CLASS), sizes)


def thinned_samples(kept: np.ndarray, target: Target, hashes: np.ndarray) -> list[np.ndarray]:
    """Row positions. Hashes of the rows' contents set the turns, so row order cannot matter."""
    labels = target.codes()
    sizes = np.bincount(labels)
    by_class = np.split(np.lexsort((hashes, labels)), np.cumsum(sizes)[:-1])
    count = min(_MOST_SAMPLES, int(np.ceil((sizes / kept).max())))
    return [
        np.concatenate(
            [
                rows.take(i * len(rows) // count + np.arange(n), mode="wrap")
                for rows, n in zip(by_class, kept, strict=True)
            ]
        )
        for i in range(count)
    ]


@attrs.frozen(eq=False)
class Reweighted(Estimator):
    """An estimator's mean over thinned samples."""

    inner: Estimator
    samples: list[np.ndarray]

    name = property(lambda self: self.inner.name)  # type: ignore[assignment]
    provides = property(lambda self: self.inner.provides)  # type: ignore[assignment]
    lanes = property(lambda self: self.inner.lanes)  # type: ignore[assignment]

    def encode(self, table: Table) -> list[Any]:
        return [self.inner.encode(table.take_rows(rows)) for rows in self.samples]

    def probe(self, target: Column) -> Probe:
        return _MeanProbe(self.samples, [self.inner.probe(target.take(rows)) for rows in self.samples])

    def cost(self, n_rows: int, n_given: int, target: Column) -> float:
        return len(self.samples) * self.inner.cost(len(self.samples[0]), n_given, target)


@attrs.frozen(eq=False)
class _MeanProbe(Probe):
    samples: list[np.ndarray]
    probes: list[Probe]

    def _mean(self, question: str, blocks: list[Any], which: np.ndarray) -> np.ndarray:
        return np.mean([getattr(p, question)(b, which) for p, b in zip(self.probes, blocks, strict=True)], axis=0)

    def information(self, block: list[Any], which: np.ndarray) -> np.ndarray:
        return self._mean("information", block, which)

    def __getattr__(self, question: str) -> Any:
        """Any other question that the estimator's own probes answer."""
        if question.startswith("_") or question in ("probes", "samples"):
            raise AttributeError(question)
        return functools.partial(self._mean, question)

    def extend(self, column: Column) -> Probe:
        grown = [p.extend(column.take(rows)) for p, rows in zip(self.probes, self.samples, strict=True)]
        return _MeanProbe(self.samples, grown)

    def set_information(self) -> float | None:
        values = [value for probe in self.probes if (value := probe.set_information()) is not None]
        return float(np.mean(values)) if values else None
