"""One run of `fsframe select`: settings, reading, selection and output."""

import contextlib
import json
import sys
from collections.abc import Mapping
from typing import Any

import attrs
import click

from fsframe.base.errors import InputError
from fsframe.base.extras import optional
from fsframe.cli.requests import given, inputs_of, request_for
from fsframe.cli.summary import describe_columns, result_table
from fsframe.cli.terminal import say
from fsframe.components.nested import with_setting
from fsframe.files.arrow import read_parquet_lazily
from fsframe.files.dataset import Dataset, split
from fsframe.files.formats import PARQUET, format_of, read_source
from fsframe.files.request import OPTIONS, Request, flag
from fsframe.files.research import read_demo
from fsframe.files.writers import check_writable, write_columns
from fsframe.fitting import config, result
from fsframe.fitting.fit import select
from fsframe.fitting.settings import Settings


@attrs.frozen(kw_only=True)
class SelectRun:
    """The options as typed."""

    file: str | None
    demo: str | None
    target: str | None
    count: str | None
    estimator: str | None
    criterion: str | None
    search: str | None
    task: str | None
    config_file: str | None
    assignments: tuple[str, ...]
    drop: tuple[str, ...]
    categorical: tuple[str, ...]
    include: tuple[str, ...]
    form: str
    output: str | None
    scheduler: str | None
    reading: Mapping[str, Any]

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "SelectRun":
        return cls(**{key: value for key, value in options.items() if key not in OPTIONS}, reading=given(options))

    def run(self) -> None:
        stored = config.read(self.config_file) if self.config_file else {}
        is_repeat = result.is_result(stored)
        settings = self._settings(result.config_of(stored) if is_repeat else stored)
        earlier = stored["data"] if is_repeat else {}
        request = self._request(earlier)
        if self.output is not None:
            check_writable(self.output, *([] if self.demo else inputs_of(request)), *filter(None, [self.config_file]))
        with self._cluster(request):
            data = self._read(settings, earlier, request)
            say(data.summary())
            settings = self._with_columns(settings, data)
            selection = select(data.X, data.y, attrs.evolve(settings, verbose=sys.stderr.isatty()))
        say("\n".join([describe_columns(selection), *selection.notes]))
        if self.output is not None:
            say(write_columns(data.source, [*selection.names, data.target], self.output))
        if self.form == "json":
            read = {
                "file": self.file,
                "demo": self.demo,
                "target": data.target,
                "categorical_target": data.is_target_marked,
                "dropped": data.dropped,
                "unlabelled_rows": data.n_unlabelled,
                **request.options(),
            }
            click.echo(json.dumps(result.build(selection, config.dump(settings), read), indent=2))
        else:
            click.echo(result_table(selection))
            say(f"Stopped: {selection.stop_reason}")

    def _request(self, earlier: Mapping[str, Any]) -> Request:
        target = self.target or earlier.get("target")
        if self.file is not None:
            return request_for(self.file, self.reading, given(earlier), target=target)
        for option in self.reading:
            raise InputError(f"{flag(option)} says how to read a file, so it does not apply to --demo.")
        return Request(str(self.demo), target)

    def _settings(self, data: Mapping[str, Any]) -> Settings:
        changes = [(key, getattr(self, key)) for key in ("estimator", "criterion", "search", "task")]
        if self.count is not None:
            changes.append(config.parse_assignment(f"n_features_to_select={self.count}"))
        for path, value in changes + [config.parse_assignment(each) for each in self.assignments]:
            if value is not None:
                data = with_setting(data, path, value)
        return config.load(data)

    def _cluster(self, request: Request) -> contextlib.AbstractContextManager[Any]:
        if self.scheduler is None:
            return contextlib.nullcontext()
        if self.file in (None, "-") or format_of(request) is not PARQUET:
            raise InputError("--scheduler needs a Parquet file or folder.")
        distributed = optional("distributed", "dask")
        try:
            client = distributed.Client(self.scheduler)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot use the scheduler at {self.scheduler}. {error}") from None
        if not client.nthreads():
            say(f"The scheduler at {self.scheduler} has no workers yet. Waiting for one.")
            client.wait_for_workers(1)
        return client

    def _read(self, settings: Settings, earlier: Mapping[str, Any], request: Request) -> Dataset:
        if self.demo:
            source = read_demo(self.demo)
        else:
            source = read_source(request, read_parquet_lazily if self.scheduler else None)
        present = set(source.names)
        drop = [*self.drop, *(name for name in earlier.get("dropped", ()) if name in present)]
        marked = self.categorical or _names(settings.categorical)
        if earlier.get("categorical_target") and not self.categorical and not self.target:
            marked = (*marked, earlier["target"])
        return split(source, request.label, request.target, drop, marked)

    def _with_columns(self, settings: Settings, data: Dataset) -> Settings:
        """The settings with columns under the names that the file has for them."""
        changes: dict[str, Any] = {}
        if self.categorical or _names(settings.categorical):
            changes["categorical"] = data.categorical
        for key, typed in (("include", self.include), ("exclude", ())):
            if typed := typed or _names(getattr(settings, key)):
                # Positions count the file's columns, as in every other flag.
                found = data.source.find_all(typed, f"column to {key}")
                kept = set(data.names)
                if key == "include" and (gone := [name for name in found if name not in kept]):
                    raise InputError(f"Cannot include {gone[0]!r}, which is the target or was dropped.")
                changes[key] = [name for name in found if name in kept]
        return attrs.evolve(settings, **changes)


def _names(spec: Any) -> tuple[str, ...]:
    """The names in a column setting. Positions and masks mean what they do in Python, and pass untouched."""
    items = spec if isinstance(spec, list) else [spec]
    return tuple(items) if all(isinstance(item, str) for item in items) else ()
