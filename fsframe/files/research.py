"""Matrices with a target beside them: LIBSVM, MATLAB and scikit-learn's sets."""

from typing import Any

import attrs
import numpy as np
import pandas as pd

from fsframe.base.errors import InputError, listing
from fsframe.files.names import numbered
from fsframe.files.request import Request
from fsframe.files.roles import Roles
from fsframe.files.source import Source, library_errors
from fsframe.files.sparse import LIBSVM, numbered_source
from fsframe.table.containers import is_sparse
from fsframe.table.model import MOST_COLUMNS


def read_libsvm(request: Request) -> Source:
    import scipy.sparse
    from sklearn.datasets import load_svmlight_file

    with request.binary() as stream, library_errors():
        try:
            X, labels = load_svmlight_file(stream, zero_based=True, multilabel=True)
        except OverflowError:
            raise InputError(f"An index is past the limit of {MOST_COLUMNS:,} columns.") from None
    first = 0 if (X.indices == 0).any() else 1  # a column is named after its index in the file
    X = scipy.sparse.csr_array((X.data, X.indices - first, X.indptr), (len(labels), X.shape[1] - first))
    return numbered_source(X, _libsvm_targets(labels), first, LIBSVM)


def _libsvm_targets(labels: list[tuple[float, ...]]) -> dict[str, np.ndarray]:
    """Where any row has several labels, each label is a target of its own: 1 in the rows that have it."""
    counts = np.fromiter(map(len, labels), np.intp, len(labels))
    if counts.max(initial=0) < 2:
        return {"target": np.array([own[0] if own else np.nan for own in labels])}
    levels, codes = np.unique([label for own in labels for label in own], return_inverse=True)
    has = np.zeros((len(levels), len(labels)), bool)
    has[codes, np.repeat(np.arange(len(labels)), counts)] = True
    return {f"target_{str(level).removesuffix('.0')}": row for level, row in zip(levels.tolist(), has, strict=True)}


def read_matlab(request: Request) -> Source:
    import scipy.io

    with request.binary() as stream, library_errors():
        try:
            content = scipy.io.loadmat(stream)
        except NotImplementedError:
            raise InputError("It is a MATLAB 7.3 file. Save it again with the option -v7.") from None
    variables = [name for name in content if not name.startswith("__")]
    X, y = (content.get(name, content.get(name.lower())) for name in "XY")
    if X is None or y is None:
        raise InputError(f"It must hold the variables X and Y, but holds {listing(variables) or 'none'}.")
    y = _labels(y)
    if X.ndim != 2 or y.shape != X.shape[:1]:
        raise InputError(f"Y must have one label per row of X, but their shapes are {y.shape} and {X.shape}.")
    if X.dtype.kind not in "iufb":
        raise InputError("X must be a matrix of real numbers, not cells, a struct or complex numbers.")
    if is_sparse(X):
        source = numbered_source(X.tocsr(), {"target": y}, 1, "MATLAB")
    else:
        frame = pd.DataFrame(X, columns=[numbered(j + 1) for j in range(X.shape[1])])
        source = Source(frame.assign(target=y), "MATLAB", roles=Roles("target"))
    both = [f"Read {name}, not {name.lower()}." for name in "XY" if {name, name.lower()} <= content.keys()]
    return attrs.evolve(source, notes=both + source.notes)


def _labels(y: Any) -> np.ndarray:
    y = np.squeeze(y.toarray() if is_sparse(y) else y)
    if y.dtype == object and all(np.size(cell) == 1 for cell in y.ravel()):  # a cell array
        y = np.array([np.squeeze(cell).item() for cell in y.ravel()])
    if y.dtype.kind not in "iufbU":
        raise InputError("Y must hold one number or one text for each row.")
    return y


def read_demo(name: str) -> Source:
    import sklearn.datasets

    frame = getattr(sklearn.datasets, f"load_{name}")(as_frame=True).frame
    return Source(frame, "bundled with scikit-learn", roles=Roles("target"))
