"""A criterion that is some measure of the whole set."""

from typing import ClassVar

import attrs
import numpy as np

from fsframe.criteria.base import Criterion
from fsframe.criteria.ranking import Ranking
from fsframe.information.questions import Information


@attrs.frozen
class SetMeasure(Criterion):
    starts_with_relevance = False
    takes_weights = False
    needs: ClassVar[tuple[str, ...]] = ("classification",)

    def measured(self, info: Information) -> Information:
        """The table as this criterion measures it."""
        return info

    def score(self, info: Information, f: np.ndarray) -> np.ndarray:
        return info.joint(f, info.picks)

    def start(self, info: Information) -> Ranking:
        return Ranking(self, self.measured(info))
