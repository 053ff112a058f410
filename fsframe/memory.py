"""What one fit leaves for the next. It holds results only, never rows."""

import hashlib
from typing import Any

import attrs
import numpy as np

from fsframe.digests import digest_of
from fsframe.parallel import Store
from fsframe.settings import Settings
from fsframe.table import Target

_FREE_TO_CHANGE = ("n_features_to_select", "warm_start", "n_jobs", "verbose")
_SHELF_SIZE = 32  # enough for the folds of a cross-validation


@attrs.define(eq=False)
class Memory:
    """`results` maps a part of the fit to what it has worked out, for exactly the data of `fingerprint`.

    `shelf` holds the results of recent fingerprints, and a selector's clones share it.
    `tallies`, `cleared` and the rows' `hashes` stay true as rows are added, and serve `partial_fit`.
    """

    fingerprint: str | None = None
    results: dict[str, dict[Any, Any]] = attrs.Factory(dict)
    shelf: dict[str, Any] = attrs.Factory(dict)
    tallies: Any = None
    cleared: dict[tuple[int, int], float] = attrs.Factory(dict)
    hashes: np.ndarray | None = None

    def of(self, part: str) -> dict[Any, Any]:
        return self.results.setdefault(part, {})

    def resume(self, fingerprint: str) -> str | None:
        """Keep the results if they belong to this fingerprint. Returns a warning if they were dropped."""
        earlier, self.fingerprint = self.fingerprint, fingerprint
        if earlier == fingerprint:
            return None
        self.results, self.cleared = self.shelf.setdefault(fingerprint, {}), {}
        for oldest in list(self.shelf)[:-_SHELF_SIZE]:
            self.shelf.pop(oldest, None)
        return earlier and "warm_start: the data or settings differ from the last fit's, so the search began anew."


def settings_key(settings: Settings) -> str:
    """The settings that decide the order of the picks, as text."""
    values = {k: v for k, v in attrs.asdict(settings, recurse=False).items() if k not in _FREE_TO_CHANGE}
    return digest_of([value.tolist() if hasattr(value, "tolist") else value for value in values.values()])


def fingerprint(store: Store, target: Target, groups: np.ndarray | None, settings: Settings) -> str:
    digest = hashlib.sha256(store.row_hashes(target).tobytes())
    kinds = np.concatenate(store.fetch(getattr, [(block, "categorical") for block in store.blocks]))
    labels = None if groups is None else groups.tolist()
    digest.update(repr((settings_key(settings), store.names[:], kinds.tolist(), target.classes, labels)).encode())
    return digest.hexdigest()
