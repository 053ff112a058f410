"""`fsframe list`."""

import json
from typing import TYPE_CHECKING, Any

import click

from fsframe.cli.options import output_format
from fsframe.cli.terminal import printable, say

if TYPE_CHECKING:
    from fsframe.components.registry import Entry


@click.command("list")
@output_format
def components(form: str) -> None:
    """List the estimators, criteria, searches and evaluators."""
    from fsframe.base.errors import InputError
    from fsframe.components.component import KINDS
    from fsframe.components.registry import registry

    known = registry()
    warnings = [f"The plugin {who} failed to load: {why}" for who, why in known.failures.items()]
    records = []
    listed = [entry for entry in known.entries if entry.component.listed]
    for entry in sorted(listed, key=lambda each: KINDS.index(each.component.kind)):
        records.append(_record(entry))
        try:
            known.find(entry.component.kind, entry.component.name)
        except InputError as clash:
            records[-1]["clash"] = True
            warnings.append(str(clash))
    click.echo(json.dumps(records, indent=2) if form == "json" else _text(records))
    for warning in dict.fromkeys(warnings):
        say(warning)


def _record(entry: "Entry") -> dict[str, Any]:
    import attrs

    cls = entry.component
    return {
        "kind": cls.kind,
        "name": cls.name,
        "summary": cls.summary(),
        "settings": {field.alias: _default(field.default) for field in attrs.fields(cls) if field.init},
        "needs": list(cls.needs),
        "provides": list(cls.provides),
        "provider": entry.provider,
        "clash": False,
    }


def _default(value: Any) -> Any:
    from fsframe.base.errors import InputError
    from fsframe.fitting.config import as_config

    try:
        return as_config(value)
    except InputError:  # required, computed, or an object
        return "..."


def _text(records: list[dict[str, Any]]) -> str:
    width = max(len(record["name"]) for record in records)
    lines = []
    for kind in dict.fromkeys(record["kind"] for record in records):
        lines += ["", kind]
        for record in (each for each in records if each["kind"] == kind):
            flag = ", name clash" if record["clash"] else ""
            lines.append(f"  {record['name']:{width}}  {record['summary']} [{record['provider']}{flag}]")
            settings = [f"{name}={json.dumps(value)}" for name, value in record["settings"].items()]
            details = {"settings": settings, "needs": record["needs"], "provides": record["provides"]}
            lines += [f"  {'':{width}}    {key}: {', '.join(items)}" for key, items in details.items() if items]
    return "\n".join(map(printable, lines[1:]))
