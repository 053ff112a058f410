"""The Python examples of the README and the manual run."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from fsframe.cli import cli
from fsframe.components import registry

ROOT = Path(__file__).resolve().parents[1]
RUN_WITH_THEIR_COMMANDS = {"command-line.md", "configs.md"}  # by test_cli.py, which makes their files
MAKES_ITS_FILES = {"production.md"}  # so its commands can run too


def examples(page, languages):
    """Pairs of a language and code."""
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return [code for _, code in examples(page, language)]


def run_command(line):
    command, _, saved = line.removeprefix("fsframe ").partition(" > ")
    outcome = CliRunner().invoke(cli, shlex.split(command), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    if saved:
        Path(saved).write_text(outcome.stdout, "utf-8")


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
    languages = "python|sh" if page.name in MAKES_ITS_FILES else "python"
    for number, (language, code) in enumerate(examples(page, languages), 1):
        if language == "python":
            exec(compile(code, f"{page.name}, block {number}", "exec"), namespace)
        else:
            for line in code.splitlines():
                run_command(line)
