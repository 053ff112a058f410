"""`fsframe apply`."""

from typing import Any

import click

from fsframe.base.errors import InputError, unknown
from fsframe.cli.options import reading
from fsframe.cli.terminal import say

# A result's reading options that hold for any file of its kind, and those that hold only for the file itself.
_OF_THE_KIND = ("transpose", "missing")
_OF_THE_FILE = ("skip_rows", "labels")


@click.command()
@click.argument("saved", metavar="RESULT.json")
@click.argument("file")
@click.option("-o", "--output", metavar="FILE", required=True, help="A .csv, .tsv, .parquet or .xlsx file.")
@reading
def apply(saved: str, file: str, output: str, **how: Any) -> None:
    """Cut a file to the columns of a saved result.

    The target is kept too, if FILE has it.
    """
    from fsframe.cli.requests import given, inputs_of, request_for
    from fsframe.files.formats import read_source
    from fsframe.files.names import spelled_like
    from fsframe.files.sparse import widened
    from fsframe.files.writers import check_writable, write_columns
    from fsframe.fitting import config, result

    run = result.checked(config.read(saved))
    picks, target = run["selected"], run["data"]["target"]
    stored = given(run["data"], _OF_THE_KIND + _OF_THE_FILE * (file == run["data"].get("file") != "-"))
    request = request_for(file, given(how), stored, target=target, column=picks[0] if picks else None)
    check_writable(output, saved, *inputs_of(request))
    source = widened(read_source(request), picks)
    present = source.names
    names = []
    for pick in [*picks, target]:
        if (name := spelled_like(pick, present)) is not None:
            names.append(name)
        elif pick != target:
            raise unknown(f"column in {request.label}:", pick, present)
    _check_positions(present, run)
    if not names:
        raise InputError(f"Nothing to write: the result has no picks, and {request.label} has no {target!r}.")
    say("\n".join([*source.notes, write_columns(source, names, output)]))


def _check_positions(present: list[str], run: Any) -> None:
    """Without a header a name is only a position, and a column more or less would shift the others."""
    from fsframe.files.names import numbered

    if present != [numbered(j + 1) for j in range(len(present))]:
        return
    width = len(run["column_kinds"]) + len(run["data"].get("dropped", [])) + 1
    lacks_only_target = len(present) == width - 1 and run["data"]["target"] not in present
    if len(present) != width and not lacks_only_target:
        raise InputError(
            f"The file has no header and {len(present)} columns, but the result was made from {width}, "
            "so its positions do not apply."
        )
