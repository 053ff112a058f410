"""What all reports share: one self-contained HTML page from a template, with its tables and figures."""

import base64
import os
from typing import Any, NamedTuple

from fsframe.base.extras import optional
from fsframe.files.atomic import atomic_write, check_output


class Grid(NamedTuple):
    """A table of text. Each of the `columns` is a heading and a CSS class: "n" for numbers, "name", "words" or ""."""

    columns: list[tuple[str, str]]
    rows: list[list[str]]


def check_report(path: str | os.PathLike[str]) -> None:
    """Fail now, rather than after the work that it reports on."""
    check_output(path)
    optional("jinja2", "plot")
    optional("matplotlib", "plot")


def write_page(path: str | os.PathLike[str], template: str, **values: Any) -> None:
    """`template` is a path inside the package. Everything that it shows is escaped."""
    jinja2 = optional("jinja2", "plot")
    environment = jinja2.Environment(loader=jinja2.PackageLoader("fsframe", ""), autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template(template).render(**values)
    with atomic_write(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def embedded(figure: Any) -> str:
    """A `Canvas` as the source of an image."""
    return "data:image/svg+xml;base64," + base64.b64encode(figure.to_svg().encode()).decode()
