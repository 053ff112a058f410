"""Any scikit-learn model as an evaluator."""

from typing import Any, ClassVar

import attrs
import numpy as np

from fsframe.base.errors import InputError
from fsframe.evaluators.base import Evaluator
from fsframe.evaluators.split import Split
from fsframe.table.targets import Survival, as_records


@attrs.frozen
class ModelEvaluator(Evaluator):
    """A scikit-learn classifier, regressor or pipeline. The given object is cloned, never fitted."""

    name: ClassVar[str] = "model"
    listed: ClassVar[bool] = False

    model: Any = attrs.field(default=None)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if isinstance(self.model, type) or not all(hasattr(self.model, m) for m in ("fit", "predict")):
            raise InputError(f"evaluator.model must be a model object with fit and predict, not {self.model!r}.")

    @property
    def needs(self) -> tuple[str, ...]:  # type: ignore[override]
        from sklearn.base import is_classifier, is_regressor

        if not hasattr(self.model, "__sklearn_tags__"):
            return ()
        return ("classification",) * is_classifier(self.model) + ("regression",) * is_regressor(self.model)

    def model_for(self, split: Split) -> Any:
        from sklearn.base import clone

        return clone(self.model, safe=False)

    def _labels(self, split: Split) -> np.ndarray:
        """A model that is no regressor, such as one of scikit-survival's, gets (event, time) and predicts a risk."""
        if not isinstance(split.target, Survival) or self.needs:
            return split.labels_train
        own = split.target.take(split.train)
        return as_records(own.events, own.values)
