"""The measures of Lan's paper, in nats, never corrected for chance.

A, B and `given` are tables or single columns. Text, booleans and unordered categoricals are categorical, so pass
classes as one of these. `relation` takes `delta`, `norm` and `scale`, as the neighborhood estimator does.
"""

from typing import Any

import numpy as np

from fsframe.base.errors import InputError
from fsframe.components import registry
from fsframe.estimators.neighborhood_counts.relation import Relation
from fsframe.table.containers import check_lengths, columns_of


def _relation(tables: dict[str, Any], settings: dict[str, Any]) -> Relation:
    sets = {name: columns_of(table) for name, table in tables.items() if table is not None}
    check_lengths(**sets)
    return registry.build("estimator", {"name": "neighborhood", **settings}).relation(*sets.values())


def _entropy(settings: dict[str, Any], **tables: Any) -> float:
    if all(table is None for table in tables.values()):
        return 0.0
    sizes = _relation(tables, settings).sizes()[0]
    return float(np.log(len(sizes) / sizes).mean())


def entropy(A: Any, **relation: Any) -> float:
    """H(A) = -mean log(|n_A(i)| / N)."""
    return _entropy(relation, A=A)


def joint_entropy(A: Any, B: Any, **relation: Any) -> float:
    """H(A,B) = -mean log(|n_A(i) & n_B(i)| / N)."""
    return _entropy(relation, A=A, B=B)


def conditional_entropy(B: Any, given: Any, **relation: Any) -> float:
    """H(B|given) = H(given,B) - H(given)."""
    return _entropy(relation, B=B, given=given) - _entropy(relation, given=given)


def mutual_information(A: Any, B: Any, **relation: Any) -> float:
    """I(A;B) = H(A) + H(B) - H(A,B)."""
    return conditional_mutual_information(A, B, None, **relation)


def conditional_mutual_information(A: Any, B: Any, given: Any, **relation: Any) -> float:
    """I(A;B|Z) = H(A,Z) + H(B,Z) - H(A,B,Z) - H(Z)."""
    together = _entropy(relation, A=A, B=B, given=given) + _entropy(relation, given=given)
    return _entropy(relation, A=A, given=given) + _entropy(relation, B=B, given=given) - together


def _is_unmixed(A: Any, rows: Any, settings: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are in the set, and whose neighborhoods lie wholly on their own side of its border."""
    relation, rows = _relation({"A": A}, settings), np.asarray(rows)
    inside = np.zeros(len(relation.groups), bool)
    try:
        inside[rows if rows.size else []] = True
    except IndexError as error:
        raise InputError(f"rows must be a mask or positions for A's {len(inside)} rows: {error}") from None
    related, alike = relation.sizes(inside * 2.0, inside.astype(np.intp))
    return inside, related == alike


def lower_approximation(A: Any, rows: Any, **relation: Any) -> np.ndarray:
    """A mask of the rows whose neighborhood lies inside `rows`, which are a mask or positions."""
    inside, is_unmixed = _is_unmixed(A, rows, relation)
    return inside & is_unmixed


def upper_approximation(A: Any, rows: Any, **relation: Any) -> np.ndarray:
    """A mask of the rows whose neighborhood meets `rows`, which are a mask or positions."""
    inside, is_unmixed = _is_unmixed(A, rows, relation)
    return inside | ~is_unmixed
