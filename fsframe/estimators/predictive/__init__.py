"""Information as the held-out log loss that small models save.

`model` and `neighbours` fit the picks, and `scores` tests candidates against what they leave unexplained.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from fsframe.estimators.base import Estimator
from fsframe.estimators.predictive.encoding import bins_for, encode
from fsframe.estimators.predictive.folds import Folds
from fsframe.estimators.predictive.probe import PredictiveProbe
from fsframe.estimators.predictive.residuals import Block, Encoded
from fsframe.stores.base import Run, in_turn
from fsframe.stores.local import LocalStore
from fsframe.stores.view import View
from fsframe.table import Column, Table, Target
from fsframe.table.rows import Rows


@attrs.frozen
class Predictive(Estimator):
    """The held-out log loss that small models save. It learns from all rows, and does not fade as a set grows."""

    name = "predictive"
    provides = ("losses", "tests", "interactions", "rows", "sparse")
    lanes = 16

    def for_rows(self, rows: Rows, run: Run) -> Estimator:
        return _OnFolds(Folds.of(rows), run)

    def mutual_information(self, columns: Sequence[Column], target: Column) -> float:
        return self.conditional_information(columns, target, [])

    def conditional_information(self, columns: Sequence[Column], target: Column, given: Sequence[Column]) -> float:
        every = [*given, *columns]
        table = Table(np.array([each.values for each in every]).T, np.array([each.categorical for each in every]))
        view = View(LocalStore(table, 1), Rows(Target(target.values, target.categorical)))
        probes = [self.for_rows(view.ordered_rows, in_turn).probe(target)]
        for column in every:
            probes.append(probes[-1].extend(column))
        return (probes[-1].set_information() or 0.0) - (probes[len(given)].set_information() or 0.0)

    @property
    def merges_copies(self) -> bool:
        """A row's copy in another fold would give its label away."""
        return True

    def cost(self, n_rows: int, n_given: int, target: Column) -> float:
        return 2e-7 + 1e-9 * n_rows * max(1, len(getattr(target, "classes", ())) // 3)


@attrs.frozen(eq=False)
class _OnFolds(Predictive):
    folds: Folds
    run: Run

    def encode(self, table: Table) -> Encoded:
        of_rows = encode(table, self.folds.order, bins_for(table.n_rows))
        at_scales = [(scale, scale.columns(of_rows, bins_for(scale.n))) for scale in self.folds.scales]
        return Encoded(of_rows, [Block(columns, scale.explained(columns)) for scale, columns in at_scales])

    def probe(self, target: Column) -> PredictiveProbe:
        return PredictiveProbe.of(target, self.folds, self.run)
