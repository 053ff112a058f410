"""The rows that `partial_fit` has been given."""

from typing import Any

import numpy as np

from fsframe.base.errors import InputError
from fsframe.fitting.fit import open_view, select_from
from fsframe.fitting.memory import settings_key
from fsframe.fitting.selection import Selection
from fsframe.fitting.settings import Settings
from fsframe.fitting.updating.growing_table import GrowingTable, stacked
from fsframe.fitting.updating.labels import Labels, as_series, joined
from fsframe.information.reuse import Reuse
from fsframe.table import as_table
from fsframe.table.containers import is_dask
from fsframe.table.target import warn_if_reordered


class Stream:
    """All rows so far, and the counts that can be carried from one batch to the next."""

    def __init__(self) -> None:
        self._X: GrowingTable | None = None
        self._y = Labels()
        self._per_row: dict[str, Any] = {}
        self._reuse, self._settings = Reuse(), ""
        self._hashes: np.ndarray | None = None

    def to_state(self) -> dict[str, Any]:
        """The batches as the user gave them. Counts are left out, and are made again by the next batch."""
        assert self._X is not None
        return {"X": self._X.raw_batches(), "y": list(self._y.batches), "per_row": self._per_row}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Stream":
        stream = cls()
        stream._X, stream._y = GrowingTable.of(stacked(state["X"])), Labels(tuple(state["y"]))
        stream._per_row = state["per_row"]
        return stream

    def add(self, X: Any, y: Any, settings: Settings, **per_row: Any) -> Selection:
        """The selection on all rows. A batch that is refused leaves the stream as it was."""
        if is_dask(X):
            raise InputError("partial_fit keeps all rows in this process, so it does not take Dask input. Use fit.")
        warn_if_reordered(X, y=y, **per_row)
        grown = (GrowingTable.of if self._X is None else self._X.appended)(X, settings.categorical)
        if not grown.keeps_codes:
            self._hashes = None
        added = grown.table.n_rows - (self._X.table.n_rows if self._X else 0)
        per_row = self._with_earlier(per_row, added)
        y = self._y.appended(y, added, settings.task)
        table, target = as_table(grown.table, settings.categorical), y.target
        key = repr((settings_key(settings), target.task))
        earlier, self._reuse = self._reuse, Reuse()  # counts that a failure leaves half done must not be used again
        if not (grown.extends_earlier and key == self._settings):
            earlier, self._hashes = Reuse(), None
        with open_view(table, target, settings, per_row, self._hashes) as view:
            tallies = earlier.tallies
            if not view.rows.is_plain or view.rows.whole or settings.class_weight or settings.column_groups:
                tallies = None  # they count each row once, for one target
            elif not (tallies and tallies.add(table, target)):
                tallies = settings.estimator.tallies(table, target)
            reuse = Reuse(tallies=tallies, cleared=earlier.cleared or {})
            selection = select_from(view, settings, reuse)
        if self._X is not None:
            selection = selection.with_note(_what_was_reused(tallies, table.n_rows, added))
        self._X, self._y, self._per_row = grown, y, per_row
        self._reuse, self._settings, self._hashes = reuse, key, view.known_hashes
        return selection

    def _with_earlier(self, per_row: dict[str, Any], n_added: int) -> dict[str, Any]:
        """The arguments that have an entry per row, such as `groups`, for all batches together."""
        whole = {}
        for name, values in per_row.items():
            if self._X is not None and (values is None) == (name in self._per_row):
                had = "had it" if values is None else "had none"
                raise InputError(f"{name} must be given with every batch, or with none. The earlier batches {had}.")
            if values is not None:
                earlier = [self._per_row[name]] if self._X is not None else []
                whole[name] = joined([*earlier, as_series(values, n_added, name)])
        return whole


def _what_was_reused(tallies: Any, n_rows: int, n_added: int) -> str:
    if tallies and tallies.reused:
        return f"partial_fit reused earlier counts for the {n_rows - n_added} earlier rows"
    return f"partial_fit could reuse nothing, and refitted on all {n_rows} rows"
