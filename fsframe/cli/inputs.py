"""The one table that `select` or `interactions` works on: a file or a demo set, here or on a cluster."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from fsframe.base.errors import InputError
from fsframe.base.extras import optional
from fsframe.cli.requests import given, inputs_of, request_for
from fsframe.cli.terminal import say
from fsframe.files.arrow import read_parquet_lazily
from fsframe.files.dataset import Dataset, split
from fsframe.files.formats import PARQUET, format_of, read_source
from fsframe.files.request import Request, flag
from fsframe.files.research import read_demo
from fsframe.files.roles import Roles


@attrs.frozen
class Input:
    """`options` are as typed. `earlier` is the `data` of a result that is repeated, and fills in for them."""

    options: Mapping[str, Any]
    earlier: Mapping[str, Any]
    request: Request

    @classmethod
    def of(cls, options: Mapping[str, Any], earlier: Mapping[str, Any]) -> "Input":
        roles = Roles.of(options).over(Roles.of(earlier))
        if options["file"] is not None:
            return cls(options, earlier, request_for(options["file"], given(options), given(earlier), roles=roles))
        for option in given(options):
            raise InputError(f"{flag(option)} says how to read a file, so it does not apply to --demo.")
        return cls(options, earlier, Request(options["demo"], roles))

    @property
    def paths(self) -> list[str]:
        return [] if self.options["demo"] else inputs_of(self.request)

    @contextlib.contextmanager
    def opened(self, categorical: Sequence[str] = ()) -> Iterator[Dataset]:
        """`categorical` are a config's names, which the flag replaces."""
        with self._cluster():
            data = self._read(categorical)
            say(data.summary())
            yield data

    def record(self, data: Dataset) -> dict[str, Any]:
        """Which file was read and how, for a result."""
        is_single = len(data.roles.targets) == 1
        return {
            "file": self.options["file"],
            "demo": self.options["demo"],
            **data.roles.to_data(),
            "categorical_target": bool(data.marked_targets) if is_single else data.marked_targets,
            "dropped": data.dropped,
            "unlabelled_rows": data.n_unlabelled,
            **self.request.options(),
        }

    def _cluster(self) -> contextlib.AbstractContextManager[Any]:
        if (scheduler := self.options["scheduler"]) is None:
            return contextlib.nullcontext()
        if self.options["file"] in (None, "-") or format_of(self.request) is not PARQUET:
            raise InputError("--scheduler needs a Parquet file or folder.")
        distributed = optional("distributed", "dask")
        try:
            client = distributed.Client(scheduler)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot use the scheduler at {scheduler}. {error}") from None
        if not client.nthreads():
            say(f"The scheduler at {scheduler} has no workers yet. Waiting for one.")
            client.wait_for_workers(1)
        return client

    def _read(self, categorical: Sequence[str]) -> Dataset:
        options, request = self.options, self.request
        if options["demo"]:
            source = read_demo(options["demo"])
        else:
            source = read_source(request, read_parquet_lazily if options["scheduler"] else None)
        present = set(source.names)
        drop = [*options["drop"], *(name for name in self.earlier.get("dropped", ()) if name in present)]
        marked = options["categorical"] or categorical
        if (targets := self.earlier.get("categorical_target")) and not options["categorical"] and not options["target"]:
            marked = [*marked, *(targets if isinstance(targets, list) else request.roles.targets)]
        return split(source, request.label, request.roles, drop, marked)
