"""Relevance, alone or less a penalty for what a candidate shares with the picks."""

from typing import Annotated, ClassVar

import attrs
import numpy as np

from fsframe.components.validation import Range
from fsframe.criteria.base import Criterion, Fold, PairCriterion
from fsframe.criteria.ratios import ratio
from fsframe.information.questions import Information
from fsframe.information.ties import rounded


@attrs.frozen
class InformationGain(Criterion):
    """I(f;C): each column alone, blind to redundancy."""

    name = "ig"

    def score(self, info: Information, f: np.ndarray) -> np.ndarray:
        return info.relevance(f)


@attrs.frozen
class Mrmr(PairCriterion):
    """I(f;C) - mean_s I(f;s): minimum redundancy, maximum relevance."""

    name = "mrmr"
    fold: ClassVar[Fold] = "mean"

    def term(self, info: Information, f: np.ndarray, s: int) -> np.ndarray:
        return info.redundancy(f, s)

    def combine(self, info: Information, f: np.ndarray, folded: np.ndarray) -> np.ndarray:
        return info.relevance(f) - folded


@attrs.frozen
class Mifs(Mrmr):
    """I(f;C) - beta sum_s I(f;s)."""

    name = "mifs"
    fold = "sum"

    beta: Annotated[float, Range(0)] = 0.5

    def term(self, info: Information, f: np.ndarray, s: int) -> np.ndarray:
        return self.beta * info.redundancy(f, s)


@attrs.frozen
class Nmifs(Mrmr):
    """I(f;C) - mean_s I(f;s) / min(H(f), H(s))."""

    name = "nmifs"
    needs = ("entropy",)

    def term(self, info: Information, f: np.ndarray, s: int) -> np.ndarray:
        return ratio(info.redundancy(f, s), np.minimum(info.entropy(f), info.entropy(s)))


@attrs.frozen
class MifsNd(Mrmr):
    """The candidates that f beats on relevance, less those that it exceeds in mean redundancy."""

    name = "mifs_nd"

    def combine(self, info: Information, f: np.ndarray, folded: np.ndarray) -> np.ndarray:
        relevance, redundancy = rounded(info.relevance(f)), rounded(folded)
        return np.searchsorted(np.sort(relevance), relevance) - np.searchsorted(np.sort(redundancy), redundancy)
