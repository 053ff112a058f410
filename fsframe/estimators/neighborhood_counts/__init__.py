"""Neighborhood mutual information for mixed data (Lan)."""

from collections.abc import Sequence
from typing import Annotated, Literal

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.components.validation import Range
from fsframe.estimators.base import Estimator, Tallies
from fsframe.estimators.neighborhood_counts.probe import NeighborhoodProbe, TargetBalls
from fsframe.estimators.neighborhood_counts.relation import Relation, coordinates
from fsframe.estimators.neighborhood_counts.tallies import NeighborhoodTallies
from fsframe.table import Column, Table, Target

MOST_ROWS = 200_000


@attrs.frozen
class Neighborhood(Estimator):
    """Counts the rows within delta of each row. Suits mixed columns and whole sets."""

    name = "neighborhood"
    provides = ("entropy", "neighborhoods")
    lanes = 16

    delta: Annotated[float, Range(0, 1e12)] = 0.15
    norm: Annotated[float, Range(1)] | Literal["inf"] = 2
    scale: Literal["rank", "minmax", "std", "none"] = "rank"
    join: Literal["ball", "intersection"] = "ball"
    correction: bool = True

    def encode(self, table: Table) -> np.ndarray:
        return coordinates(table, self.delta, self.scale)

    def place(self, column: Column) -> np.ndarray:
        return self.encode(column.as_table())[0]

    def relation(self, *sets: Sequence[Column]) -> Relation:
        """The intersection of one ball on each set of columns."""
        n_rows = len(sets[0][0].values)
        self.cost(n_rows, sum(map(len, sets)) - 1, sets[0][0])
        relation = Relation.of_nothing(n_rows, float(self.norm))
        for columns in sets:
            relation = relation.with_ball([self.place(column) for column in columns])
        return relation

    def probe(self, target: Column) -> NeighborhoodProbe:
        balls = TargetBalls.of(self.place(target), self.correction)
        empty = Relation.of_nothing(len(target.values), float(self.norm))
        return NeighborhoodProbe(self.place, self.join == "intersection", balls, empty)

    def mutual_information(self, columns: Sequence[Column], target: Column) -> float:
        return self.probe(target).information_of(self.relation(columns))

    def conditional_information(self, columns: Sequence[Column], target: Column, given: Sequence[Column]) -> float:
        sets = [given, columns] if self.join == "intersection" else [[*given, *columns]]
        probe = self.probe(target)
        return probe.information_of(self.relation(*sets)) - probe.information_of(self.relation(given))

    def tallies(self, table: Table, target: Target) -> Tallies | None:
        is_steady = self.scale in ("minmax", "none") or table.categorical.all()  # ranks and spreads move
        return (
            NeighborhoodTallies(self, table, target) if is_steady and target.categorical and not table.sparse else None
        )

    @property
    def merges_copies(self) -> bool:
        """The correction takes rows to be independent, which copies are not."""
        return self.correction

    def cost(self, n_rows: int, n_given: int, target: Column) -> float:
        if not n_given:
            return 1e-6 + 5e-8 * n_rows
        if n_rows > MOST_ROWS:
            raise InputError(
                f"The neighborhood estimator takes at most {MOST_ROWS:,} rows for anything but relevance, "
                f"because its time is quadratic, and X has {n_rows:,}. Use the histogram or knn "
                "estimator, or a sample of the rows."
            )
        return 1e-6 + 2e-8 * n_rows + 1.5e-11 * n_rows**2
