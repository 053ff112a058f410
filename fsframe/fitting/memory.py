"""What a warm start remembers. It holds results only, never rows."""

import hashlib
from typing import Any

import attrs
import numpy as np

from fsframe.base.digests import digest_of
from fsframe.fitting.settings import Settings
from fsframe.stores.view import View
from fsframe.table import Table

Results = dict[str, dict[Any, Any]]

_FREE_TO_CHANGE = ("n_features_to_select", "warm_start", "n_jobs", "verbose")
_SHELF_SIZE = 32  # enough for the folds of a cross-validation


@attrs.define(eq=False)
class Memory:
    """`shelf` holds the results of recent fits by their fingerprints. A selector's clones share it.

    `fingerprint` is that of this selector's last fit.
    """

    shelf: dict[str, Results] = attrs.Factory(dict)
    fingerprint: str | None = None

    def resume(self, fingerprint: str) -> tuple[Results, str | None]:
        """The results to go on from, and a warning if they are not those of the last fit."""
        earlier, self.fingerprint = self.fingerprint, fingerprint
        results = self.shelf[fingerprint] = self.shelf.pop(fingerprint, {})
        for oldest in list(self.shelf)[:-_SHELF_SIZE]:
            self.shelf.pop(oldest, None)
        if earlier in (None, fingerprint):
            return results, None
        return results, "warm_start: the data or settings differ from the last fit's, so the search began anew."


def settings_key(settings: Settings) -> str:
    """The settings that decide the order of the picks, as text."""
    values = {k: v for k, v in attrs.asdict(settings, recurse=False).items() if k not in _FREE_TO_CHANGE}
    return digest_of([value.tolist() if hasattr(value, "tolist") else value for value in values.values()])


def fingerprint(view: View, settings: Settings) -> str:
    """Of the data and the settings. Excluded columns count too, since their relevance is remembered."""
    everything = view if len(view.candidates) == len(view.names) else View(view.store, view.rows)
    digest = hashlib.sha256(everything.row_hashes().tobytes())
    kinds = np.concatenate(view.store.fetch(*everything.calls(_kinds)))
    # The hashes cover the values of all that is known of a row, but not which is which, nor which rows were left out.
    rows = view.rows
    given = [each is not None for each in (rows.groups, rows.time, rows.weights)]
    targets = [rows.target.task, *((part.task, part.classes) for part in rows.target.parts)]
    digest.update(repr((settings_key(settings), view.names[:], kinds.tolist(), targets, given)).encode())
    digest.update(b"" if rows.positions is None else rows.positions.tobytes())
    return digest.hexdigest()


def _kinds(block: Table, numbers: np.ndarray) -> np.ndarray:
    return block.categorical
