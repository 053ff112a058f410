"""What estimators, criteria, searches and evaluators have in common."""

import inspect
from typing import TYPE_CHECKING, Any, ClassVar, Self

import attrs

from fsframe.components.validation import check_fields, hints

KINDS = ("estimator", "criterion", "search", "evaluator")


@attrs.frozen
class Component:
    """A swappable part: a frozen attrs class that holds settings only.

    Settings are checked against their annotations. `needs` lists what the part asks of the fit, and
    `provides` what an estimator offers; the task ("classification" or "regression") is always on offer.
    """

    kind: ClassVar[str]
    name: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()
    provides: ClassVar[tuple[str, ...]] = ()
    listed: ClassVar[bool] = True  # false for one that only makes sense inside another's setting

    def __attrs_post_init__(self) -> None:
        check_fields(self, f"{self.kind}.")

    if not TYPE_CHECKING:  # or type checkers would accept any attribute

        def __getattr__(self, name):
            """A setting that was added after this component was pickled has its default."""
            field = attrs.fields_dict(type(self)).get(name)
            if field is None or field.default is attrs.NOTHING:
                return object.__getattribute__(self, name)
            return field.converter(field.default) if field.converter else field.default

    def __sklearn_clone__(self) -> Self:
        return self

    @classmethod
    def summary(cls) -> str:
        """The first line of the class's docstring."""
        return inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in hints(type(self))}

    def parts(self) -> list["Component"]:
        """This component and those in its settings, such as a search's evaluator."""
        inner = [value for value in self.settings().values() if isinstance(value, Component)]
        return [self, *(part for value in inner for part in value.parts())]

    def to_config(self) -> dict[str, Any]:
        """The mapping that builds an equal component."""
        settings = self.settings().items()
        return {"name": self.name} | {k: v.to_config() if isinstance(v, Component) else v for k, v in settings}
