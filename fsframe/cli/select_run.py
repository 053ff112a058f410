"""One run of `fsframe select`: settings, selection and output."""

import os
import sys
from collections.abc import Mapping
from typing import Any

import attrs
import click

from fsframe.base.errors import InputError
from fsframe.cli.inputs import Input
from fsframe.cli.summary import describe_columns, result_table
from fsframe.cli.terminal import say
from fsframe.components.nested import with_setting
from fsframe.files.atomic import check_not_input
from fsframe.files.dataset import Dataset
from fsframe.files.writers import check_writable, write_columns
from fsframe.fitting import config, result
from fsframe.fitting.fit import select
from fsframe.fitting.settings import Settings
from fsframe.reporting.explanation import explanation
from fsframe.reporting.pages import check_report
from fsframe.reporting.report import write_report


@attrs.frozen
class SelectRun:
    options: Mapping[str, Any]

    def run(self) -> None:
        options = self.options
        stored = config.read(options["config_file"]) if options["config_file"] else {}
        is_repeat = result.is_result(stored)
        settings = self._settings(result.config_of(stored) if is_repeat else stored)
        table = Input.of(options, stored["data"] if is_repeat else {})
        self._check_outputs([*table.paths, *filter(None, [options["config_file"]])])
        with table.opened(_names(settings.categorical)) as data:
            settings = self._with_columns(settings, data)
            selection = select(data.X, data.y, attrs.evolve(settings, verbose=sys.stderr.isatty()), **data.per_row)
        say("\n".join([describe_columns(selection), *selection.notes]))
        wanted = {*selection.names, *data.roles.outcome}
        columns = [name for name in data.source.names if name in wanted]
        if options["output"] is not None:
            say(write_columns(data.source, columns, options["output"]))
        if options["report"] is not None:
            write_report(options["report"], selection, settings, facts=_facts(data))
            say(f"Wrote {options['report']}.")
        if options["form"] == "json":
            read = table.record(data) | {"columns": columns}
            click.echo(result.as_json(selection, config.dump(settings), read, explanation(selection)))
        else:
            click.echo(result_table(selection))
            say(f"Stopped: {selection.stop_reason}")

    def _check_outputs(self, inputs: list[str]) -> None:
        output, report = self.options["output"], self.options["report"]
        if output is not None:
            check_writable(output, *inputs)
        if report is not None:
            check_report(report)
            check_not_input(report, *inputs)
            if output is not None and os.path.realpath(report) == os.path.realpath(output):
                raise InputError(f"--report and --output are both {report}. Choose another path.")

    def _settings(self, data: Mapping[str, Any]) -> Settings:
        options = self.options
        changes = [(key, options[key]) for key in ("estimator", "criterion", "search", "task", "n_jobs")]
        if options["count"] is not None:
            changes.append(config.parse_assignment(f"n_features_to_select={options['count']}"))
        for path, value in changes + [config.parse_assignment(each) for each in options["assignments"]]:
            if value is not None:
                data = with_setting(data, path, value)
        return config.load(data)

    def _with_columns(self, settings: Settings, data: Dataset) -> Settings:
        """The settings with columns under the names that the file has for them."""
        changes: dict[str, Any] = {}
        if self.options["categorical"] or _names(settings.categorical):
            changes["categorical"] = data.categorical
        for key in ("include", "exclude"):
            if typed := self.options[key] or _names(getattr(settings, key)):
                changes[key] = data.candidates(typed, f"column to {key}", all_needed=key == "include")
        if groups := {**(settings.column_groups or {}), **self.options["column_groups"]}:
            changes["column_groups"] = {
                name: data.candidates(typed, f"column of the group {name!r}:") if (typed := _names(spec)) else spec
                for name, spec in groups.items()
            }
        return attrs.evolve(settings, **changes)


def _names(spec: Any) -> tuple[str, ...]:
    """The names in a column setting. Positions and masks mean what they do in Python, and pass untouched."""
    items = spec if isinstance(spec, list) else [spec]
    return tuple(items) if all(isinstance(item, str) for item in items) else ()


def _facts(data: Dataset) -> dict[str, str]:
    """What a reviewer should know of the file."""
    facts = {"data": data.label, "target": ", ".join(data.roles.targets), **data.roles.others}
    left_out = {"dropped": ", ".join(data.dropped), "rows without a label": str(data.n_unlabelled or "")}
    return facts | {key: value for key, value in left_out.items() if value}
