"""Writes a file whole or not at all."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from fsframe.base.errors import InputError


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields a temporary path, whose file takes the place of `path` if the block succeeds."""
    check_output(path)
    final = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=final.parent, prefix=".fsframe-") as folder:
        draft = Path(folder, Path(path).name)
        yield draft
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)


def check_output(path: str | os.PathLike[str], *inputs: str | os.PathLike[str]) -> None:
    """Refuse a path that cannot be written, or that leads to an input ("-" is standard input)."""
    final = Path(path).resolve()
    if not final.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {Path(path).parent} does not exist.")
    if not os.access(final.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: no permission to write in its folder.")
    if final.exists() and not final.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
    for source in inputs:
        if Path(source).resolve() in final.parents or _same_file(final, source):
            raise InputError(f"The output {path} is the input, or part of it. Choose another path.")


def _same_file(path: Path, source: str | os.PathLike[str]) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(0) if source == "-" else os.stat(source))
    except OSError:
        return False
