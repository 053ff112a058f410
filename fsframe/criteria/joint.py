"""What a candidate and each pick tell about the target together."""

import attrs
import numpy as np

from fsframe.criteria.base import PairCriterion
from fsframe.information.questions import Information


@attrs.frozen
class Jmi(PairCriterion):
    """sum_s I(f,s;C): joint mutual information."""

    name = "jmi"

    def term(self, info: Information, f: np.ndarray, s: int) -> np.ndarray:
        return info.pair(f, s)


@attrs.frozen
class Jmim(Jmi):
    """min_s I(f,s;C): the weakest pair."""

    name = "jmim"
    fold = "min"
