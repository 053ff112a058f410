"""The nearest-neighbour estimator (Ross 2014; Kraskov, Stögbauer and Grassberger 2004)."""

from typing import Annotated, ClassVar, Literal

import attrs

from fsframe.base.errors import InputError
from fsframe.components.validation import Range
from fsframe.estimators.base import Estimator, Probe
from fsframe.estimators.knn.layout import Ranked
from fsframe.estimators.knn.probe import KnnProbe, ranked
from fsframe.table import Column, Table

MOST_ROWS_FOR_WHOLE_SETS = 200_000


@attrs.frozen
class Knn(Estimator):
    """Nearest-neighbour estimates for any mix of columns, with exact rules for ties and no random jitter."""

    name: ClassVar[str] = "knn"
    most_rows = 5000  # noise then reads 0 give or take 0.006 nats

    k: Annotated[int, Range(1, 1000)] = 3
    scale: Literal["rank", "minmax", "std"] = "rank"
    merge_copies: bool = True

    def encode(self, table: Table) -> Ranked:
        return ranked(table, self.scale)

    def probe(self, target: Column) -> Probe:
        return KnnProbe.of(target, int(self.k), self.scale)

    @property
    def merges_copies(self) -> bool:
        return self.merge_copies

    def cost(self, n_rows: int, n_given: int, target: Column) -> float:
        if n_given > 3 and n_rows > MOST_ROWS_FOR_WHOLE_SETS:
            raise InputError(
                f"The knn estimator takes at most {MOST_ROWS_FOR_WHOLE_SETS:,} rows for whole sets of columns, "
                f"where its time is quadratic, and X has {n_rows:,}. Use the histogram estimator, "
                "a pairwise criterion such as jmim, or a sample of the rows."
            )
        dims = 1 + n_given + (not target.categorical)
        return 1e-6 + n_rows * 1.5e-8 * dims * max(1.0, (n_rows / 300) ** (1 - 3 / dims))
