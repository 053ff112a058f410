"""What an estimator is."""

from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from fsframe.components.component import Component
from fsframe.stores.base import Run
from fsframe.table import Column, Table, Target
from fsframe.table.rows import Rows

TARGET = -1  # in place of a column's position, the fit's own target
NOTHING = -2  # a constant target, for entropies without one


class Tallies:
    """Counts that outlive a fit, so that `partial_fit` works only on the added rows."""

    reused = False  # whether this fit has drawn on earlier counts

    def add(self, table: Table, target: Target) -> bool:
        """Take in a table's last rows. False if they make the earlier counts void."""
        raise NotImplementedError

    def ask(self, question: str, key: tuple[int, ...], columns: np.ndarray, run: Any) -> np.ndarray | None:
        """Answers for (target, *set), or None to leave them to a probe. `run` is the store's `fetch`."""
        raise NotImplementedError


class Probe:
    """Answers I(S + f; T) for a batch of candidates f, for one target T and one set S.

    Every question is of this form: S is empty for relevance and one pick for a pair, and T is a pick for
    redundancy. A probe is never changed once made, and several threads may ask it at once.
    """

    def information(self, block: Any, which: np.ndarray) -> np.ndarray:
        """Nats for the columns at the positions `which` of a block that `Estimator.encode` returned."""
        raise NotImplementedError

    def extend(self, column: Column) -> "Probe":
        """The probe whose set is S and this column."""
        raise NotImplementedError

    def for_candidates(self) -> "Probe":
        """What answers the questions about candidates. It is made once, and only it is sent to the blocks."""
        return self

    def set_information(self) -> float | None:
        """I(S; T), for a probe where that differs from adding S's last column as a candidate."""
        return None


@attrs.frozen
class Estimator(Component):
    """Estimates mutual information. Write `mutual_information`, or `encode` and `probe` for speed."""

    kind: ClassVar[str] = "estimator"
    lanes: ClassVar[int] = 1  # how many candidates cost about as much as one
    most_rows: ClassVar[int | None] = None  # the size of its sample, where it only assists a judge or another estimator
    keeps_columns: ClassVar[bool] = False  # whether it defines `take` and `column`

    def mutual_information(self, columns: Sequence[Column], target: Column) -> float:
        """I(columns; target) in nats, the columns taken jointly."""
        if type(self).probe is Estimator.probe:
            raise NotImplementedError(f"{type(self).__name__} must define mutual_information or probe.")
        probe = self.probe(target)
        for column in columns[:-1]:
            probe = probe.extend(column)
        return float(probe.information(self.encode(columns[-1].as_table()), np.zeros(1, np.intp))[0])

    def conditional_information(self, columns: Sequence[Column], target: Column, given: Sequence[Column]) -> float:
        """I(columns; target | given), by the chain rule."""
        return self.mutual_information([*given, *columns], target) - self.mutual_information(given, target)

    def for_rows(self, rows: Rows, run: Run) -> "Estimator":
        """For one that provides "rows": the estimator that serves one fit, and heeds all that `rows` says.

        `run(function, calls, seconds)` gives the results of `function(*call)`, on several threads if that pays.
        """
        raise NotImplementedError

    def weighted(self, weights: np.ndarray) -> "Estimator | None":
        """The estimator for rows with these weights, if it can take them exactly. Otherwise the rows are thinned."""
        return None

    def encode(self, table: Table) -> Any:
        """Prepare a block of columns, once. It is dense unless the estimator provides "sparse"."""
        return table

    def take(self, block: Any, which: np.ndarray) -> Any:
        """Some columns of an encoded block, as a block of their own."""
        raise NotImplementedError

    def column(self, block: Any, position: int) -> Column:
        """A column of an encoded block, which this estimator's probes treat just as they would the original."""
        raise NotImplementedError

    def probe(self, target: Column) -> Probe:
        """The probe for a target, with an empty set."""
        return _OneByOne(self, target)

    def tallies(self, table: Table, target: Target) -> Tallies | None:
        """Counts to keep for `partial_fit`, or None where added rows would change them."""
        return None

    @property
    def merges_copies(self) -> bool:
        """Whether copied rows, as in a bootstrap sample, count once."""
        return False

    def cost(self, n_rows: int, n_given: int, target: Column) -> float:
        """Rough seconds per candidate, for sizing batches. Raises InputError for a job past a limit."""
        return 1e-4 + 1e-7 * n_rows


@attrs.frozen(eq=False)
class _OneByOne(Probe):
    estimator: Estimator
    target: Column
    given: tuple[Column, ...] = ()

    def information(self, block: Table, which: np.ndarray) -> np.ndarray:
        estimate = self.estimator.mutual_information
        return np.array([estimate([*self.given, block.column(j)], self.target) for j in which], np.float64)

    def extend(self, column: Column) -> Probe:
        return _OneByOne(self.estimator, self.target, (*self.given, column))
