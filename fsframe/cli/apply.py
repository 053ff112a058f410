"""`fsframe apply`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from fsframe.base.errors import InputError, unknown
from fsframe.cli.options import reading
from fsframe.cli.terminal import say

if TYPE_CHECKING:
    from fsframe.files.roles import Roles

# A result's reading options that hold for any file of its kind, and those that hold only for the file itself.
_OF_THE_KIND = ("transpose", "missing")
_OF_THE_FILE = ("skip_rows", "labels")


@click.command()
@click.argument("saved", metavar="RESULT.json")
@click.argument("file")
@click.option("-o", "--output", metavar="FILE", required=True, help="A .csv, .tsv, .parquet or .xlsx file.")
@reading
def apply(saved: str, file: str, output: str, **how: Any) -> None:
    """Cut a file to the columns of a saved result, in the order of the file that it was made from.

    The target is kept too, if FILE has it.
    """
    from fsframe.cli.requests import given, inputs_of, request_for
    from fsframe.files.formats import read_source
    from fsframe.files.names import spelled_like
    from fsframe.files.roles import Roles
    from fsframe.files.sparse import widened
    from fsframe.files.writers import check_writable, write_columns
    from fsframe.fitting import config, result

    run = result.checked(config.read(saved))
    picks, roles = run["selected"], Roles.of(run["data"])
    stored = given(run["data"], _OF_THE_KIND + _OF_THE_FILE * (file == run["data"].get("file") != "-"))
    outcome = Roles(roles.targets, roles.event)
    request = request_for(file, given(how), stored, roles=outcome, column=picks[0] if picks else None)
    check_writable(output, saved, *inputs_of(request))
    source = widened(read_source(request), [*picks, *roles.targets])
    present, theirs = source.names, {}
    known = set(present)
    for name in [*picks, *roles.outcome]:
        if (found := name if name in known else spelled_like(name, present)) is not None:
            theirs[name] = found
        elif name not in roles.outcome:
            raise unknown(f"column in {request.label}:", name, present)
    _check_positions(present, run, roles)
    if not theirs:
        raise InputError(f"Nothing to write: the result has no picks, and {request.label} has no {roles.target!r}.")
    names = [theirs[name] for name in _in_training_order(run, theirs, present)]
    say("\n".join([*source.notes, write_columns(source, names, output)]))


def _in_training_order(run: Any, theirs: Mapping[str, str], present: list[str]) -> list[str]:
    """A result of release 0.1 does not say where its target stood, so that keeps its place among the new columns."""
    if "columns" in run["data"]:
        return [name for name in run["data"]["columns"] if name in theirs]
    order, places = [name for name in run["column_kinds"] if name in theirs], sorted(theirs.values(), key=present.index)
    for name in (name for name in theirs if name not in order):
        order.insert(places.index(theirs[name]), name)
    return order


def _check_positions(present: list[str], run: Any, roles: "Roles") -> None:
    """Without a header a name is only a position, and a column more or less would shift the others."""
    from fsframe.files.names import numbered

    if present != [numbered(j + 1) for j in range(len(present))]:
        return
    width = len(run["column_kinds"]) + len(run["data"].get("dropped", [])) + len(roles.names)
    is_only_shorter = any(
        len(present) == width - len(absent) and not set(absent) & set(present)
        for absent in ([], roles.outcome, roles.names)
    )
    if not is_only_shorter:
        raise InputError(
            f"The file has no header and {len(present)} columns, but the result was made from {width}, "
            "so its positions do not apply."
        )
