"""What a candidate still tells about the target once a pick is known."""

import attrs
import numpy as np

from fsframe.criteria.base import PairCriterion
from fsframe.information.questions import Information


@attrs.frozen
class Cmim(PairCriterion):
    """min(I(f;C), min_s I(f;C|s)): conditional mutual information maximisation."""

    name = "cmim"
    fold = "min"

    def term(self, info: Information, f: np.ndarray, s: int) -> np.ndarray:
        return np.minimum(info.relevance(f), info.conditional(f, s))

    def ceiling(self, info: Information, f: np.ndarray) -> np.ndarray:
        return info.relevance(f)


@attrs.frozen
class Cife(PairCriterion):
    """I(f;C) - sum_s [I(f;C) - I(f;C|s)]: conditional infomax."""

    name = "cife"

    def term(self, info: Information, f: np.ndarray, s: int) -> np.ndarray:
        return info.relevance(f) - info.conditional(f, s)

    def combine(self, info: Information, f: np.ndarray, folded: np.ndarray) -> np.ndarray:
        return info.relevance(f) - folded


@attrs.frozen
class Icap(Cife):
    """I(f;C) - sum_s max(0, I(f;C) - I(f;C|s)): interaction capping."""

    name = "icap"

    def term(self, info: Information, f: np.ndarray, s: int) -> np.ndarray:
        return np.maximum(0, super().term(info, f, s))
