"""Sparse matrices as sources. They stay sparse, and only the columns that are written become dense."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from fsframe.files.names import numbered
from fsframe.files.roles import Roles
from fsframe.files.source import Source
from fsframe.table import Table
from fsframe.table.model import check_width

LIBSVM = "LIBSVM"

_WIDEST_KEPT_WHOLE = 100_000  # columns. Empty ones tell nothing, and up to here they cost too little to matter


def sparse_source(matrix: Any, names: list[str], levels: Mapping[str, Any], form: str, roles: Roles) -> Source:
    """`levels` are the labels of the categorical columns, which hold their numbers."""
    import scipy.sparse

    values = scipy.sparse.csc_array(matrix, dtype=np.float64)
    values.eliminate_zeros()
    table = Table(values, np.array([name in levels for name in names]), names)

    def reread(wanted: list[str]) -> pd.DataFrame:
        places = {name: j for j, name in enumerate(names)}
        dense = table.take([places[name] for name in wanted]).dense()
        return decoded(pd.DataFrame(dense, columns=wanted), levels)

    return Source(table, form, roles, reread=reread)


def numbered_source(X: Any, targets: Mapping[str, np.ndarray], first: int, form: str) -> Source:
    """From CSR rows whose columns are named by their indices, from `first`. The cost follows the non-zeros."""
    import scipy.sparse

    check_width(width := X.shape[1])
    kept = np.unique(X.indices) if width > _WIDEST_KEPT_WHOLE else np.arange(width)
    X = scipy.sparse.csr_array((X.data, np.searchsorted(kept, X.indices), X.indptr), (X.shape[0], len(kept)))
    names, levels, blocks = [*map(numbered, (kept + first).tolist()), *targets], {}, [X.tocsc()]
    for name, y in targets.items():
        if y.dtype.kind == "U":
            levels[name], y = np.unique(y, return_inverse=True)
        blocks.append(scipy.sparse.csc_array(y[:, None].astype(np.float64)))
    source = sparse_source(scipy.sparse.hstack(blocks), names, levels, form, Roles(tuple(targets)))
    if len(kept) == width:
        return source
    places = dict(zip([*(kept + 1).tolist(), *range(width + 1, width + 1 + len(targets))], names, strict=True))
    return attrs.evolve(source, places=places, notes=[f"Left out {width - len(kept):,} column(s) of only zeros."])


def decoded(frame: pd.DataFrame, levels: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    def decode(name: str) -> Any:
        codes = frame[name].astype(np.float64).fillna(-1).astype(np.intp)
        return pd.Categorical.from_codes(codes, levels[name])

    return pd.DataFrame({name: decode(name) if name in levels else frame[name] for name in frame})


def widened(source: Source, names: list[str]) -> Source:
    """With those of `names` that the file never mentions, or that were left out, because they hold only zeros."""
    if source.form != LIBSVM and source.places is None:
        return source
    import scipy.sparse

    table, present = source.data, source.names
    pattern = r"column\d+|target_.+" if len(source.roles.targets) > 1 else r"column\d+"
    absent = list({name for name in names if re.fullmatch(pattern, name)} - set(present))
    values = scipy.sparse.hstack([table.values, scipy.sparse.csc_array((table.n_rows, len(absent)))], format="csc")
    wide = Table(values, np.append(table.categorical, np.zeros(len(absent), bool)), present + absent)

    def reread(wanted: list[str]) -> pd.DataFrame:
        return source.verbatim([name for name in wanted if name not in absent]).reindex(columns=wanted, fill_value=0.0)

    return attrs.evolve(source, data=wide, reread=reread)
