"""From the reading options as typed, and as a result holds them, to the request for a file."""

from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from fsframe.base.errors import InputError
from fsframe.files.formats import with_options_that_apply
from fsframe.files.request import OPTIONS, Request
from fsframe.files.roles import Roles


def given(options: Mapping[str, Any], names: Iterable[str] = OPTIONS) -> dict[str, Any]:
    """Those of the reading options that have a value."""
    return {name: options[name] for name in names if options.get(name) not in (None, (), [])}


def request_for(path: str, typed: Mapping[str, Any], stored: Mapping[str, Any], **fields: Any) -> Request:
    """What is typed must apply to this file. What a result stored may have been for another format."""
    try:
        Request(path, **stored)
    except InputError as error:
        raise InputError(f"The result is damaged: {error}") from None
    request = Request(path, **fields, **typed)
    return with_options_that_apply(request, {name: value for name, value in stored.items() if name not in typed})


def requests_for(paths: Iterable[str], typed: Mapping[str, Any], roles: Roles) -> list[Request]:
    """Each file gets the options that its format takes. One that none takes goes to all, to be refused."""
    fitting = [with_options_that_apply(Request(path, roles), typed) for path in paths]
    unused = {name: value for name, value in typed.items() if all(getattr(each, name) != value for each in fitting)}
    return [attrs.evolve(each, **unused) for each in fitting]


def inputs_of(*requests: Request) -> list[str]:
    return [path for each in requests for path in (each.path, each.labels) if path]
