"""One run of `fsframe compare`: from the options as typed to printed tables and written files."""

import functools
import json
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs
import click
import pandas as pd

from fsframe.base.errors import InputError
from fsframe.base.plain import finite_or_none, plain
from fsframe.cli import terminal
from fsframe.cli.requests import given, inputs_of, requests_for
from fsframe.components.nested import with_setting
from fsframe.files.atomic import atomic_write, check_not_input, check_output
from fsframe.files.dataset import split
from fsframe.files.formats import read_source
from fsframe.files.formulas import as_inert
from fsframe.files.request import Request
from fsframe.files.roles import Roles
from fsframe.fitting import config
from fsframe.reporting.pages import check_report
from fsframe.study.comparison import Comparison
from fsframe.study.protocol import Protocol
from fsframe.study.report import write_report
from fsframe.study.results import FRAMES, NOT_HELD_OUT
from fsframe.table import as_table

_PRINTED = ("summary", "overall", "friedman")
_TOO_WIDE_TO_PRINT = ["best_std", "best_share", "kept_std", "kuncheva"]


@attrs.frozen
class CompareRun:
    options: Mapping[str, Any]

    def run(self) -> None:
        options = self.options
        protocol, files = self._protocol()
        requests = requests_for(map(str, files.values()), given(options), Roles.of(options).over(protocol.roles))
        self._check_outputs(protocol, [*inputs_of(*requests), *filter(None, [options["study"]])])
        output, report = options["output"], options["report"]
        read = dict(zip(files, map(self._read, requests), strict=True))
        groups, *others = (own for _, own in read.values())
        if any(own != groups for own in others):
            raise InputError("--column-group must mean the same columns in every file. Compare the files one by one.")
        tables = {name: table for name, (table, _) in read.items()}
        results = protocol.run(tables, functools.partial(self._changed, groups))
        self._print(results)
        if output:
            _write_frames(output, results)
            terminal.say(f"Wrote the tables to {output}.")
        if report:
            write_report(report, protocol.title, results)
            terminal.say(f"Wrote {report}.")

    def _protocol(self) -> tuple[Protocol, Mapping[str, str | Path]]:
        options, paths = self.options, self.options["files"]
        if options["study"]:
            protocol = Protocol.load(options["study"]).narrowed(_list(options["parts"]), _list(options["tables"]))
            return protocol, protocol.files(paths[0])
        stems = [Path(path).name.partition(".")[0] for path in paths]
        files = dict(zip(stems if len(set(stems)) == len(stems) else paths, paths, strict=True))
        return Protocol("Comparison of feature selectors", Roles(), {"": {"tables": list(files)}}), files

    def _check_outputs(self, protocol: Protocol, inputs: list[str]) -> None:
        """Before any work, and before any folder is made."""
        output, report = self.options["output"], self.options["report"]
        tables = [_table_path(output, part, name) for part in protocol.parts for name in FRAMES] if output else []
        for path in filter(None, [*tables, report, self.options["resume"]]):
            check_not_input(path, *inputs)
        if report and os.path.realpath(report) in map(os.path.realpath, tables):
            raise InputError(f"--report {report} is one of the tables that --output writes. Choose another path.")
        if output:
            Path(output).mkdir(parents=True, exist_ok=True)
        for path in tables:
            check_output(path)
        if report:
            check_report(report)

    def _read(self, request: Request) -> tuple[tuple[Any, ...], dict[str, list[str]]]:
        """A table as `compare` takes it, and its column groups."""
        options = self.options
        data = split(read_source(request), request.label, request.roles, options["drop"], options["categorical"])
        terminal.say(data.summary())
        typed = options["column_groups"].items()
        groups = {name: data.candidates(members, f"column of the group {name!r}:") for name, members in typed}
        return (as_table(data.X, data.categorical), data.y, data.per_row), groups

    def _changed(self, column_groups: dict[str, list[str]], arguments: dict[str, Any]) -> dict[str, Any]:
        """A part's arguments with the flags laid over them."""
        options = self.options
        flags = {key: options[key] for key in ("scoring", "repeats", "task", "resume", "n_jobs", "random_state")}
        flags |= {key: _value(options[key]) for key in ("picks", "cv") if options[key] is not None}
        flags |= {key: _list(options[key]) or None for key in ("methods", "evaluators")}
        if options["sweep"] is not None:
            key, equals, values = options["sweep"].partition("=")
            if not equals:
                raise InputError(f"--sweep takes SETTING=VALUES, such as delta=0.1,0.2, not {key!r}.")
            flags["sweep"] = {key: [_value(each) for each in _list([values])]}
        if isinstance(flags.get("picks"), str) and "," in options["picks"]:
            flags["picks"] = [_value(each) for each in _list([options["picks"]])]
        arguments |= {key: value for key, value in flags.items() if value is not None}
        settings = arguments.get("settings", {})
        changes = [(key, options[key]) for key in ("estimator", "search") if options[key]]
        changes += [("column_groups", column_groups)] if column_groups else []
        for path, value in changes + [config.parse_assignment(each) for each in options["assignments"]]:
            settings = with_setting(settings, path, value)
        return {**arguments, "settings": settings, "verbose": sys.stderr.isatty()}

    def _print(self, results: Mapping[str, Comparison]) -> None:
        for name, comparison in results.items():
            if not comparison.held_out:
                terminal.say(f"{name}: {NOT_HELD_OUT}" if name else NOT_HELD_OUT)
        if self.options["form"] == "json":
            parts = {name: _as_json(each) for name, each in results.items()}
            click.echo(json.dumps(parts.get("", parts), indent=2))
            return
        blocks = []
        for name, comparison in results.items():
            blocks += [f"== {terminal.printable(name)} =="] if name else []
            blocks += [_text(frame) for key, frame in comparison.frames().items() if key in _PRINTED]
        click.echo("\n\n".join(blocks))


def _list(texts: Iterable[str]) -> list[str]:
    return [item.strip() for text in texts for item in text.split(",") if item.strip()]


def _value(text: str) -> Any:
    return config.parse_assignment(f"value={text}")[1]


def _as_json(comparison: Comparison) -> dict[str, Any]:
    frames = {name: frame.to_dict("records") for name, frame in comparison.frames().items()}
    facts = {"held_out": comparison.held_out, "metric": comparison.metric, "measure": comparison.measure}
    return plain(facts | frames, finite_or_none)


def _text(frame: pd.DataFrame) -> str:
    frame = frame.drop(columns=_TOO_WIDE_TO_PRINT, errors="ignore").dropna(axis=1, how="all")
    return terminal.table(list(frame), frame.astype(object).where(frame.notna(), None).to_numpy().tolist())


def _table_path(folder: str, part: str, name: str) -> Path:
    return Path(folder, f"{part}-{name}.csv" if part else f"{name}.csv")


def _write_frames(folder: str, results: Mapping[str, Comparison]) -> None:
    """These tables hold users' column names, and are made to be opened in a spreadsheet."""
    for part, comparison in results.items():
        for name, frame in comparison.frames().items():
            with atomic_write(_table_path(folder, part, name)) as draft:
                as_inert(frame)[0].to_csv(draft, index=False)
