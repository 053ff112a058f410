"""Adding rows to a selection."""

from typing import Any

import attrs

from fsframe.errors import InputError
from fsframe.memory import Memory, settings_key
from fsframe.selection import Selection, select
from fsframe.settings import Settings
from fsframe.table import as_table
from fsframe.table.containers import is_dask
from fsframe.updating.labels import Labels, as_series, joined
from fsframe.updating.rows import Rows


class Stream:
    """All rows so far, and the counts that can be carried from one batch to the next."""

    def __init__(self) -> None:
        self.rows: Rows | None = None
        self.y = Labels()
        self.groups: Any = None
        self._memory, self._settings = Memory(), ""

    def add(self, X: Any, y: Any, groups: Any, settings: Settings) -> Selection:
        """The selection on all rows. A batch that is refused leaves the stream as it was."""
        if is_dask(X):
            raise InputError("partial_fit keeps all rows in this process, so it does not take Dask input. Use fit.")
        rows = Rows.of(X) if self.rows is None else self.rows.appended(X)
        if not rows.keeps_codes:
            self._memory.hashes = None
        added = rows.table.n_rows - (self.rows.table.n_rows if self.rows else 0)
        if self.rows and (groups is None) != (self.groups is None):
            raise InputError("groups must be given with every batch, or with none.")
        if groups is not None:
            groups = joined([*([self.groups] if self.rows else []), as_series(groups, added, "groups")])
        y = self.y.appended(y, added, settings.task)
        table, target = as_table(rows.table, settings.categorical), y.target
        key = repr((settings_key(settings), target.task))
        memory, self._memory = self._memory, Memory()  # counts that a failure leaves half done are not kept
        is_reusable = rows.extends_earlier and key == self._settings
        tallies = memory.tallies
        if not (is_reusable and tallies and tallies.add(table, target)):
            tallies = settings.estimator.tallies(table, target)
        memory = Memory(tallies=tallies, cleared=memory.cleared if is_reusable else {}, hashes=memory.hashes)
        cold = attrs.evolve(settings, warm_start=False) if settings.warm_start else settings
        selection = select(table, target, cold, groups, memory)
        if self.rows:
            _say_what_was_reused(selection, memory.tallies, added)
        self.rows, self.y, self.groups, self._settings = rows, y, groups, key
        self._memory = Memory(tallies=memory.tallies, cleared=memory.cleared, hashes=memory.hashes)
        return selection


def _say_what_was_reused(selection: Selection, tallies: Any, added: int) -> None:
    if tallies and tallies.reused:
        note = f"partial_fit reused earlier counts for the {selection.n_rows - added} earlier rows"
    else:
        note = f"partial_fit could reuse nothing, and refitted on all {selection.n_rows} rows"
    selection.say(note)
