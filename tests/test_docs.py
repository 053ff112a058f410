"""The Python examples of the README and the manual run."""

import re
from pathlib import Path

import pytest

from fsframe.components import registry

ROOT = Path(__file__).resolve().parents[1]
RUN_WITH_THEIR_COMMANDS = {"command-line.md", "configs.md"}  # by test_cli.py, which makes their files


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if blocks(page, "python") and page.name not in RUN_WITH_THEIR_COMMANDS
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    monkeypatch.setattr(registry, "_registry", None)
    namespace = {"__name__": "__main__"}
    for number, code in enumerate(blocks(page, "python"), 1):
        exec(compile(code, f"{page.name}, block {number}", "exec"), namespace)
