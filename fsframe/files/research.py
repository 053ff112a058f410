"""The formats of research data, which mark their target: ARFF, LIBSVM, MATLAB and scikit-learn's sets."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fsframe.base.errors import InputError, listing
from fsframe.base.extras import optional
from fsframe.files.names import column_names, numbered
from fsframe.files.source import Request, Source
from fsframe.table import Table

LIBSVM = "LIBSVM"

_DATE_ATTRIBUTE = re.compile(r"""(?im)^(\s*@attribute\s+('[^']*'|"[^"]*"|\S+)\s+)date\b.*$""")


def read_arff(request: Request) -> Source:
    arff = optional("arff", "arff")
    with request.text() as stream:
        text = "\n".join(line.rstrip() for line in stream)
    text = _DATE_ATTRIBUTE.sub(r"\1string", text)  # liac-arff refuses dates, which we can read from text
    sparse = bool(re.search(r"(?m)^\s*\{", text)) and not re.search(r"(?im)^\s*@attribute.*\sstring$", text)
    content = arff.loads(text, encode_nominal=True, return_type=arff.LOD if sparse else arff.DENSE)
    names = column_names(name for name, _ in content["attributes"])
    kinds = [kind for _, kind in content["attributes"]]
    levels = {name: kind for name, kind in zip(names, kinds, strict=True) if isinstance(kind, list)}
    if sparse:
        return _sparse_source(_matrix(content["data"], len(names)), names, levels, "sparse ARFF")
    frame = _decoded(pd.DataFrame(content["data"], columns=names), levels)
    return Source(frame, "ARFF", target=names[-1], untyped=True, decimal=".")


def read_libsvm(request: Request) -> Source:
    from sklearn.datasets import load_svmlight_file

    with request.binary() as stream:
        X, y = load_svmlight_file(stream, zero_based=True)
    first = 0 if X[:, 0].nnz else 1  # a column is named after its index in the file
    return _joined(X[:, first:], y, first, LIBSVM)


def read_matlab(request: Request) -> Source:
    import scipy.io

    try:
        with request.binary() as stream:
            content = scipy.io.loadmat(stream)
    except NotImplementedError:
        raise InputError("It is a MATLAB 7.3 file. Save it again with the option -v7.") from None
    variables = {name.upper(): value for name, value in content.items() if not name.startswith("__")}
    if not {"X", "Y"} <= variables.keys():
        raise InputError(f"It must hold the variables X and Y, but holds {listing(variables) or 'none'}.")
    X, y = variables["X"], variables["Y"]
    y = np.squeeze(y.toarray() if hasattr(y, "toarray") else y)
    if y.dtype == object:  # a cell array of labels
        y = np.array([np.squeeze(cell).item() for cell in y.ravel()])
    if X.ndim != 2 or y.shape != X.shape[:1]:
        raise InputError(f"Y must have one label per row of X, but their shapes are {y.shape} and {X.shape}.")
    return _joined(X, y, 1, "MATLAB")


def read_demo(name: str) -> Source:
    import sklearn.datasets

    frame = getattr(sklearn.datasets, f"load_{name}")(as_frame=True).frame
    return Source(frame, "bundled with scikit-learn", target="target")


def _joined(X: Any, y: np.ndarray, first: int, form: str) -> Source:
    import scipy.sparse

    names = [numbered(j) for j in range(first, first + X.shape[1])]
    if not scipy.sparse.issparse(X):
        return Source(pd.DataFrame(X, columns=names).assign(target=y), form, target="target")
    levels = {}
    if y.dtype.kind == "U":
        levels["target"], y = np.unique(y, return_inverse=True)
    matrix = scipy.sparse.hstack([X, scipy.sparse.csc_array(y[:, None].astype(np.float64))])
    return _sparse_source(matrix, [*names, "target"], levels, form)


def _matrix(rows: list[dict[int, Any]], width: int) -> Any:
    import scipy.sparse

    values = np.array([value for row in rows for value in row.values()], np.float64)
    columns = [j for row in rows for j in row]
    return scipy.sparse.csr_array((values, columns, np.cumsum([0, *map(len, rows)])), (len(rows), width))


def _sparse_source(matrix: Any, names: list[str], levels: Mapping[str, Any], form: str) -> Source:
    import scipy.sparse

    values = scipy.sparse.csc_array(matrix, dtype=np.float64)
    values.eliminate_zeros()
    table = Table(values, np.array([name in levels for name in names]), names)

    def reread(wanted: list[str]) -> pd.DataFrame:
        dense = table.take([names.index(name) for name in wanted]).dense()
        return _decoded(pd.DataFrame(dense, columns=wanted), levels)

    return Source(table, form, target=names[-1], reread=reread)


def _decoded(frame: pd.DataFrame, levels: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    def decode(name: str) -> Any:
        codes = frame[name].astype(np.float64).fillna(-1).astype(np.intp)
        return pd.Categorical.from_codes(codes, levels[name])

    return pd.DataFrame({name: decode(name) if name in levels else frame[name] for name in frame})


def widened(source: Source, names: list[str]) -> Source:
    """With those of `names` that a LIBSVM file never mentions, because they hold only zeros."""
    if source.form != LIBSVM:
        return source
    import scipy.sparse

    present, values = source.names, source.data.values
    absent = [name for name in names if name not in present and re.fullmatch(r"column\d+", name)]
    absent.sort(key=lambda name: (len(name), name))
    zeros = scipy.sparse.csc_array((values.shape[0], len(absent)))
    matrix = scipy.sparse.hstack([values[:, :-1], zeros, values[:, -1:]])
    return _sparse_source(matrix, [*present[:-1], *absent, present[-1]], {}, LIBSVM)
