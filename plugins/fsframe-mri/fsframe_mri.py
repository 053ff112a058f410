"""Maximum relevance and independence, as a criterion for fsframe."""

import attrs
import numpy as np

import fsframe


@attrs.frozen
class Mri(fsframe.PairCriterion):
    """I(f;C) + sum_s [I(f;C|s) + I(s;C|f)]: maximum relevance and independence."""

    name = "mri"

    def term(self, info: fsframe.Information, f: np.ndarray, s: int) -> np.ndarray:
        return 2 * info.pair(f, s) - info.relevance(f) - info.relevance(s)

    def combine(self, info: fsframe.Information, f: np.ndarray, folded: np.ndarray) -> np.ndarray:
        return info.relevance(f) + folded


@fsframe.hookimpl
def fsframe_components() -> list[type[fsframe.Component]]:
    return [Mri]
