"""The columns of a file that are no candidates: the targets, and those that describe the rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from fsframe.base.errors import InputError
from fsframe.components.validation import check_fields, check_value

OTHERS = ("event", "groups", "time", "weights")


def _as_tuple(targets: Any) -> tuple[Any, ...]:
    is_many = isinstance(targets, Iterable) and not isinstance(targets, str)
    return tuple(targets) if is_many else () if targets is None else (targets,)


@attrs.frozen
class Roles:
    """As they were typed, or under the file's own names. Each field is the flag of that name."""

    targets: tuple[str, ...] = attrs.field(default=(), converter=_as_tuple)
    event: str | None = None
    groups: str | None = None
    time: str | None = None
    weights: str | None = None

    def __attrs_post_init__(self) -> None:
        check_fields(self)
        for name in self.targets:
            check_value("target", name, str)

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> "Roles":
        """From a command's options, a study config or a result, where a number is a position."""

        def text(value: Any) -> Any:
            return str(value) if type(value) is int else value

        return cls(tuple(map(text, _as_tuple(data.get("target")))), *(text(data.get(role)) for role in OTHERS))

    @property
    def target(self) -> str | list[str] | None:
        """A list only where there are several."""
        return list(self.targets) if len(self.targets) > 1 else next(iter(self.targets), None)

    @property
    def others(self) -> dict[str, str]:
        return {role: name for role in OTHERS if (name := getattr(self, role)) is not None}

    @property
    def outcome(self) -> list[str]:
        """The columns that make up y."""
        return [*self.targets, *filter(None, [self.event])]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.targets, *self.others.values()]))

    def to_data(self) -> dict[str, Any]:
        return {"target": self.target} | {role: getattr(self, role) for role in OTHERS}

    def over(self, earlier: "Roles") -> "Roles":
        """With the earlier roles where these have none. An event belongs to its target."""
        kept = {role: name for role, name in earlier.others.items() if role != "event" or not self.targets}
        return Roles(self.targets or earlier.targets, **kept | self.others)

    def check_apart(self) -> None:
        if self.event is not None and len(self.targets) > 1:
            raise InputError(f"--event needs one survival time as the target, not {len(self.targets)} targets.")
        for role, name in self.others.items():
            if name in self.targets or (role != "event" and name == self.event):
                raise InputError(f"--{role} cannot be {name!r}, which is part of the target.")
