"""The command line. Commands import NumPy and pandas only when they run, so that help is quick."""

import gc
import importlib
import signal
import sys
from typing import Any

import click

from fsframe.base.errors import InputError, unknown
from fsframe.base.version import __version__
from fsframe.cli.terminal import printable, say

_MODULES = {
    "select": "select",
    "interactions": "interactions",
    "compare": "compare",
    "apply": "apply",
    "list": "components",
}


class _Mistake(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _MODULES:
            return getattr(importlib.import_module(f"fsframe.cli.{_MODULES[cmd_name]}"), _MODULES[cmd_name])
        if ctx.resilient_parsing:
            return None
        raise unknown("command", cmd_name, _MODULES)

    def main(self, *arguments: Any, **options: Any) -> Any:
        if hasattr(sys.stdout, "reconfigure"):  # a console may lack the letters of a column's name
            sys.stdout.reconfigure(errors="backslashreplace")
        # On Windows click would match --drop 'lab_*' against the files of the current folder.
        return super().main(*arguments, **{"windows_expand_args": False, **options})

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # the reader left, as `head` does, and click ends quietly
            raise
        except (InputError, OSError) as error:
            raise _Mistake(printable(_message(error))) from None
        except MemoryError:
            raise _Mistake("Out of memory. The table is too large for this machine, or its file is damaged.") from None
        except KeyboardInterrupt:
            say("Interrupted.")
            ctx.exit(130)


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="fsframe")
def cli() -> None:
    """Find the columns of a table that tell the most about a target.

    Try: fsframe select --demo wine
    """


def main() -> None:
    # Importing the numerical libraries, and tearing them down, spends a fifth of a short run collecting nothing.
    gc.set_threshold(100_000)
    for name in ("SIGTERM", "SIGHUP"):  # as an exception, so that half-written output is removed
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, frame: sys.exit(128 + number))
    try:
        cli(prog_name="fsframe")
    finally:
        gc.freeze()
