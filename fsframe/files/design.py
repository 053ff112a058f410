"""From the columns that have a role to `fit`'s arguments."""

from typing import Any

import numpy as np
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.files.roles import Roles
from fsframe.table.targets import as_records

_ARGUMENTS = {"groups": "groups", "time": "time", "weights": "sample_weight"}
_HAPPENED = {"1": True, "1.0": True, "true": True, "yes": True, "0": False, "0.0": False, "false": False, "no": False}


def as_y(columns: pd.DataFrame, roles: Roles) -> Any:
    if roles.event is None:
        return columns[roles.target]
    [time] = roles.targets
    return as_records(_events(columns[roles.event]), columns[time].to_numpy(), (roles.event, time))


def per_row(columns: pd.DataFrame, roles: Roles) -> dict[str, pd.Series]:
    """The index of `columns` holds each row's place in the file."""
    given = {role: columns[name] for role, name in roles.others.items() if role in _ARGUMENTS}
    for role, column in given.items():
        if len(gaps := column.index[column.isna()]):
            raise InputError(
                f"--{role} {column.name!r} is missing in {len(gaps):,} row(s), the first being data row "
                f"{gaps[0] + 1}. Fill them, or leave them out."
            )
    return {_ARGUMENTS[role]: column for role, column in given.items()}


def _events(column: pd.Series) -> np.ndarray:
    codes, levels = pd.factorize(column)
    if odd := [str(level) for level in levels if str(level).lower() not in _HAPPENED]:
        raise InputError(
            f"--event {column.name!r} must be 1, true or yes where the event happened, and 0, false or no where "
            f"the row was censored, but it holds {odd[0]!r}."
        )
    return np.array([_HAPPENED[str(level).lower()] for level in levels])[codes]
