"""Rough-set dependency (Hu Q. et al. 2008) and its weighted form (Hu M. et al. 2021)."""

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.components.nested import with_settings
from fsframe.criteria.baselines.base import SetMeasure
from fsframe.information.questions import Information
from fsframe.table import Column, Table

_MOST_CELLS = 100_000_000


@attrs.frozen
class Dependency(SetMeasure):
    """The share of rows whose neighborhood holds one class only."""

    name = "dependency"
    needs = ("classification", "neighborhoods")

    def measured(self, info: Information) -> Information:
        one_ball = with_settings(info.estimator, {"join": "ball"})
        return info if one_ball == info.estimator else info.through(one_ball)

    def score(self, info: Information, f: np.ndarray) -> np.ndarray:
        return info.ask("dependency", f, info.picks)

    def set_size(self, n_picks: int) -> int:
        return n_picks


@attrs.frozen
class WeightedDependency(Dependency):
    """Dependency, with each column stretched by its least-squares weight."""

    name = "weighted_dependency"

    def measured(self, info: Information) -> Information:
        _check_size(len(info.target.values), len(info.names))  # before any column is gathered
        scale = info.estimator.settings()["scale"]
        columns = info.columns(range(len(info.names)))
        columns = [c if c.categorical else Column(c.scaled(scale), False) for c in columns]
        weights = np.ones(len(columns))
        weights[info.candidates] = _weights([columns[j] for j in info.candidates], info.target.values + 1)
        values = np.array([c.values * (1 if c.categorical else w) for c, w in zip(columns, weights, strict=True)])
        as_given = with_settings(info.estimator, {"join": "ball", "scale": "none"})
        return info.through(as_given, Table(values.T, np.array([c.categorical for c in columns])))


def _check_size(n_rows: int, width: int) -> None:
    if n_rows * width > _MOST_CELLS:
        raise InputError(
            f"weighted_dependency fits least squares on at most {_MOST_CELLS:,} cells, and this table needs "
            f"{n_rows:,} rows by {width:,} columns, text being one-hot. Use dependency instead."
        )


def _weights(columns: list[Column], class_numbers: np.ndarray) -> np.ndarray:
    """|w| / mean |w|. Text and gaps are one-hot, and a text column's w is the mean over its levels."""
    _check_size(len(class_numbers), sum(c.codes().max() + 1 if c.categorical else 1 for c in columns))
    own = [
        c.codes()[:, None] == np.arange(c.codes().max() + 1) if c.categorical else np.nan_to_num(c.values)[:, None]
        for c in columns
    ]
    gaps = [np.isnan(c.values)[:, None] for c in columns if not c.categorical and np.isnan(c.values).any()]
    fitted = np.abs(np.linalg.lstsq(np.hstack([*own, *gaps], dtype=np.float64), class_numbers)[0])
    sizes = np.array([part.shape[1] for part in own])
    weights = np.add.reduceat(fitted[: sizes.sum()], np.cumsum(sizes) - sizes) / sizes
    return weights / (weights.mean() or 1)
