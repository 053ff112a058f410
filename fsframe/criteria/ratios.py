"""Pair information as a share of the entropy that it comes with."""

import attrs
import numpy as np

from fsframe.criteria.base import PairCriterion
from fsframe.information.questions import Information


def ratio(information: np.ndarray, entropy: np.ndarray) -> np.ndarray:
    """Zero where there is no entropy, as for a constant column."""
    return np.divide(information, entropy, out=np.zeros(len(information)), where=entropy > 1e-12)


@attrs.frozen
class Disr(PairCriterion):
    """sum_s I(f,s;C) / H(f,s,C): double input symmetrical relevance."""

    name = "disr"
    needs = ("entropy",)

    def term(self, info: Information, f: np.ndarray, s: int) -> np.ndarray:
        return ratio(info.pair(f, s), info.pair_entropy(f, s))


@attrs.frozen
class Njmim(Disr):
    """min_s I(f,s;C) / H(f,s,C): normalised JMIM."""

    name = "njmim"
    fold = "min"
