"""How far a fit looks for interactions. It depends on the table's shape alone."""

import math
from typing import NamedTuple

# A scan costs about half a nanosecond per cell for each 500 columns, and the rest of a fit 20 to 50 per cell.
_MOST_PAIRED = 5000
_MOST_PAIR_CELLS = 1e11  # a fifth of a second, which bounds the scan where a table is cheap for being sparse
_MOST_TRIPLED = 32


class Coverage(NamedTuple):
    """All pairs of `paired` of the columns are scanned, and perhaps all triples."""

    n_columns: int
    paired: int
    has_triples: bool

    @classmethod
    def of(cls, n_rows: int, n_columns: int) -> "Coverage":
        paired = min(n_columns, _MOST_PAIRED, max(_MOST_TRIPLED, math.isqrt(int(2 * _MOST_PAIR_CELLS / n_rows))))
        return cls(n_columns, paired, 3 <= n_columns <= _MOST_TRIPLED)

    def tested(self) -> str:
        """What a claim that nothing was found rests on."""
        if self.paired < self.n_columns:
            return f"alone, or in a pair among {self.paired:,} of the {self.n_columns:,} columns"
        return "alone, in a pair or in a triple" if self.has_triples else "alone or in a pair"

    def notes(self) -> list[str]:
        left_out = (
            f"Pairs were scanned among the {self.paired:,} of {self.n_columns:,} columns that show most alone. "
            "Pairs with the others were left out: fsframe.interactions scans them all."
        )
        return [left_out] if self.paired < self.n_columns else []
