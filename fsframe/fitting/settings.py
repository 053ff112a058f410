"""Everything that decides a selection, checked and with its components resolved."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import attrs

from fsframe.base.errors import InputError
from fsframe.components.component import Component
from fsframe.components.registry import builder
from fsframe.components.validation import Range, check_fields, check_keys
from fsframe.evaluators.base import Evaluator
from fsframe.table import Target

Task = Literal["auto", "classification", "regression"]


@attrs.frozen(eq=False)
class Settings:
    """The parameters of `Selector`, which documents them."""

    estimator: Any = attrs.field(default="knn", converter=builder("estimator"))  # type: ignore[misc]
    criterion: Any = attrs.field(default="mcjmi", converter=builder("criterion"))  # type: ignore[misc]
    search: Any = attrs.field(default="forward", converter=builder("search"))  # type: ignore[misc]
    n_features_to_select: Annotated[int, Range(1)] | Annotated[float, Range(0, 1, open=True)] | Literal["auto"] = "auto"
    categorical: Any = None
    include: Any = None
    exclude: Any = None
    column_groups: Mapping[Any, Any] | None = None
    copy_threshold: Annotated[float, Range(0, 1)] | None = 0.98
    class_weight: Literal["balanced"] | Mapping[Any, float] | None = None
    warm_start: bool = False
    task: Task = "auto"
    n_jobs: int | None = None
    random_state: Annotated[int, Range(0, 2**32 - 1)] | None = 0
    verbose: bool | int = False

    def __attrs_post_init__(self) -> None:
        check_fields(self)
        if self.n_jobs == 0:
            raise InputError("n_jobs must not be 0. Use None for every core, or a number of threads.")
        self.check_weights(False)
        self.check_needs(self.task)

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> "Settings":
        check_keys(cls, mapping)
        return cls(**mapping)

    def components(self) -> list[Component]:
        return [*self.estimator.parts(), *self.criterion.parts(), *self.search.parts()]

    def check_weights(self, has_sample_weight: bool) -> None:
        if (has_sample_weight or self.class_weight is not None) and not self.criterion.takes_weights:
            which = "sample_weight" if has_sample_weight else "class_weight"
            raise InputError(f"The criterion {self.criterion.name!r} measures no information, so {which} cannot apply.")

    def check_target(self, target: Target) -> None:
        """A model serves each of several targets apart, and ranks survival's rows as a regression does."""
        for part in target.parts:
            self.check_needs(target.task if not self.criterion.takes_weights else part.task)
        for evaluator in (each for each in self.components() if isinstance(each, Evaluator)):
            evaluator.check_target(target)

    def check_needs(self, task: str) -> None:
        """Refuse parts that cannot work together, or on this task ("auto" while it is unknown)."""
        for part in self.components():
            for need in part.needs:
                if need in ("classification", "regression"):
                    is_ranking = (part.kind, need, task) == ("evaluator", "regression", "survival")
                    if task not in ("auto", need) and not is_ranking:
                        raise InputError(f"The {part.kind} {part.name!r} needs {need}, but the task is {task}.")
                elif need not in self.estimator.provides:
                    raise InputError(
                        f"The {part.kind} {part.name!r} needs {need}, "
                        f"which the estimator {self.estimator.name!r} does not provide."
                    )
