"""Writes a file whole or not at all, and never over an input."""

import contextlib
import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from fsframe.base.errors import InputError

# On Windows a file keeps a private folder's permissions when it is moved out, and must inherit the usual ones.
_FOLDER_MODE = 0o777 if os.name == "nt" else 0o700


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields a temporary path, whose file takes the place of `path` if the block succeeds.

    Its folder is removed in any case, so other temporary files belong there too.
    """
    check_output(path)
    final = _resolved(path)
    folder = final.with_name(f".fsframe-{uuid.uuid4().hex[:12]}")
    try:
        folder.mkdir(_FOLDER_MODE)
        draft = folder / Path(path).name
        yield draft
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    except OSError as error:
        error.filename = os.fspath(path)  # the user knows no other, and a full disk names none
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def check_output(path: str | os.PathLike[str], *inputs: str | os.PathLike[str]) -> None:
    """Refuse a path that cannot be written, or that leads to an input."""
    final = _resolved(path)
    if not final.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {Path(path).parent} does not exist.")
    if not os.access(final.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: no permission to write in its folder.")
    if final.exists() and not final.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
    check_not_input(path, *inputs)


def check_not_input(path: str | os.PathLike[str], *inputs: str | os.PathLike[str]) -> None:
    """Refuse an input ("-" is standard input), or a place inside one that is a folder."""
    final = _resolved(path)
    for source in inputs:
        if any(_same_file(each, source) for each in (final, *final.parents)):
            raise InputError(f"The output {path} is the input {source}, or part of it. Choose another path.")


def _resolved(path: str | os.PathLike[str]) -> Path:
    try:
        os.stat(path)
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise InputError(f"Cannot write {path}: its symbolic links form a loop.") from None
    return Path(os.path.realpath(path))


def _same_file(path: Path, source: str | os.PathLike[str]) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(0) if source == "-" else os.stat(source))
    except OSError:
        return False
