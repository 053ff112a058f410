"""Digests of settings and data, which say whether earlier results still apply."""

import hashlib
import inspect
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import cloudpickle
import numpy as np

from fsframe.base.plain import plain


def digest_of(thing: Any) -> str:
    """Text that differs whenever the thing does. A repr would not do: long ones are cut short."""
    return _digest(json.dumps(plain(thing, _stand_in)).encode())


def _stand_in(thing: Any) -> Any:
    """For what is not plain data, something nearer to it that differs whenever the thing does."""
    if thing is None or isinstance(thing, str | int | float | list | tuple | set | frozenset):
        return thing
    if isinstance(thing, np.ndarray | np.generic) and thing.dtype.kind != "O":
        return [str(thing.dtype), thing.shape, _digest(np.ascontiguousarray(thing).view(np.uint8).data)]
    if hasattr(thing, "indptr"):
        return [thing.shape, thing.data, thing.indices, thing.indptr]
    if isinstance(thing, type):
        return _code(thing)
    if attrs.has(type(thing)):
        return [_code(type(thing)), attrs.asdict(thing, recurse=False)]
    if hasattr(thing, "get_params"):
        return [_code(type(thing)), thing.get_params(deep=False)]
    if isinstance(thing, Mapping):
        return sorted(thing.items(), key=lambda item: repr(item[0]))
    return [_source(thing), _digest(cloudpickle.dumps(thing))]


def _code(cls: type) -> list[Any]:
    """A class by name, version and source, so that editing a criterion does not bring back old results."""
    package = sys.modules.get(cls.__module__.partition(".")[0])
    version = str(getattr(package, "__version__", ""))
    return [cls.__module__, cls.__qualname__, version, _source(cls) or _digest(cloudpickle.dumps(cls))]


def _source(thing: Any) -> str | None:
    try:
        return _digest(Path(inspect.getfile(thing)).read_bytes())
    except (OSError, TypeError):  # defined in a notebook, or not code
        return None


def _digest(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
