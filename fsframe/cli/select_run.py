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
from fsframe.cli.options import READING
from fsframe.cli.summary import describe_columns, result_table
from fsframe.cli.terminal import say
from fsframe.components.nested import with_setting
from fsframe.files.dataset import Dataset, split
from fsframe.files.formats import read_source, reader_for
from fsframe.files.names import find_all
from fsframe.files.parquet import read_parquet, read_parquet_lazily
from fsframe.files.research import read_demo
from fsframe.files.source import Request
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
    encoding: str | None
    separator: str | None
    decimal: str | None
    sheet: str | None
    scheduler: str | None

    def run(self) -> None:
        stored = config.read(self.config_file) if self.config_file else {}
        is_repeat = result.is_result(stored)
        settings = self._settings(result.config_of(stored) if is_repeat else stored)
        earlier = stored["data"] if is_repeat else {}
        how = {key: getattr(self, key) or earlier.get(key) for key in READING}
        if self.output is not None:
            check_writable(self.output, *filter(None, [self.file, self.config_file]))
        with self._cluster():
            data = self._read(settings, earlier, how)
            say(data.summary())
            settings = self._with_columns(settings, data)
            selection = select(data.X, data.y, attrs.evolve(settings, verbose=sys.stderr.isatty()))
        say("\n".join([describe_columns(selection), *selection.notes]))
        if self.output is not None:
            rows, columns = write_columns(data.source, [*selection.names, data.target], self.output)
            say(f"Wrote {rows:,} rows and {columns:,} columns to {self.output}.")
        if self.form == "json":
            read = {
                "file": self.file,
                "demo": self.demo,
                "target": data.target,
                "dropped": data.dropped,
                "unlabelled_rows": data.n_unlabelled,
                **how,
            }
            click.echo(json.dumps(result.build(selection, config.dump(settings), read), indent=2))
        else:
            click.echo(result_table(selection))
            say(f"Stopped: {selection.stop_reason}")

    def _settings(self, data: Mapping[str, Any]) -> Settings:
        changes = [(key, getattr(self, key)) for key in ("estimator", "criterion", "search", "task")]
        if self.count is not None:
            changes.append(config.parse_assignment(f"n_features_to_select={self.count}"))
        for path, value in changes + [config.parse_assignment(each) for each in self.assignments]:
            if value is not None:
                data = with_setting(data, path, value)
        return config.load(data)

    def _cluster(self) -> contextlib.AbstractContextManager[Any]:
        if self.scheduler is None:
            return contextlib.nullcontext()
        path = self.file or "-"
        if path == "-" or reader_for(Request(path)) is not read_parquet:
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

    def _read(self, settings: Settings, earlier: Mapping[str, Any], how: dict[str, Any]) -> Dataset:
        target = self.target or earlier.get("target")
        if self.file is None:
            source, label = read_demo(str(self.demo)), str(self.demo)
        else:
            request = Request(self.file, target, **how)
            source, label = (
                read_source(request, read_parquet_lazily if self.scheduler else None),
                request.label,
            )
        present = set(source.names)
        drop = [*self.drop, *(name for name in earlier.get("dropped", ()) if name in present)]
        marked = self.categorical or _names(settings.categorical)
        if list(marked) == ["all"] and "all" not in present:
            marked = ("*",)
        return split(source, label, target, drop, marked)

    def _with_columns(self, settings: Settings, data: Dataset) -> Settings:
        """The settings with columns under the names that the file has for them."""
        changes: dict[str, Any] = {}
        if self.categorical or _names(settings.categorical):
            changes["categorical"] = data.categorical
        for key, typed in (("include", self.include), ("exclude", ())):
            if typed := typed or _names(getattr(settings, key)):
                # Positions count the file's columns, as in every other flag.
                found = find_all(typed, data.source.names, f"column to {key}")
                kept = set(data.names)
                if key == "include" and (gone := [name for name in found if name not in kept]):
                    raise InputError(f"Cannot include {gone[0]!r}, which is the target or was dropped.")
                changes[key] = [name for name in found if name in kept]
        return attrs.evolve(settings, **changes)


def _names(spec: Any) -> tuple[str, ...]:
    """The names in a column setting. Positions and masks mean what they do in Python, and pass untouched."""
    items = spec if isinstance(spec, list) else [spec]
    return tuple(items) if all(isinstance(item, str) for item in items) else ()
