"""The libraries that the plain install lacks."""

import importlib
from typing import Any

from fsframe.base.errors import InputError


def optional(module: str, extra: str) -> Any:
    """The module, or an error that names the extra to install."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f'This needs {module}, which is not installed. In your fsframe clone: pip install ".[{extra}]"'
        ) from None
