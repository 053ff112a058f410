"""Set up .venv, then run the demo, the tests or the linters.

usage: python3 run.py demo
       python3 run.py test [pytest arguments]
       python3 run.py lint
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "installed.txt"

PLAIN, DEV = ".", ".[dev]"
TASKS = {
    "demo": (PLAIN, [["fsframe", "select", "--demo", "breast_cancer"]]),
    "test": (DEV, [["pytest"]]),
    "lint": (DEV, [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"]]),
}


def call(python: Path, *arguments: str) -> int:
    return subprocess.call([str(python), "-m", *arguments], cwd=ROOT)


def install(requirement: str) -> None:
    # The folder counts too, because an editable install points at it.
    digest = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if not (PYTHON.exists() and STAMP.exists()):
        # A removed interpreter leaves dangling links, which venv does not replace.
        stale = ["--clear"] if VENV.exists() and not PYTHON.exists() else []
        if call(Path(sys.executable), "venv", *stale, str(VENV)):
            sys.exit("Could not create .venv. On Debian and Ubuntu, install python3-venv first.")
    elif STAMP.read_text() in (f"{digest} {requirement}", f"{digest} {DEV}"):
        return
    print("Installing into .venv. This happens again only when pyproject.toml changes.", file=sys.stderr)
    if call(PYTHON, "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", requirement):
        sys.exit("The install failed. pip's message is above.")
    STAMP.write_text(f"{digest} {requirement}")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036  (this script may be started by any Python)
        sys.exit("fsframe needs Python 3.11 or later.")
    task, *rest = arguments or [""]
    if task not in TASKS or (rest and task == "lint"):
        print(__doc__, file=sys.stderr)
        return 0 if task in ("-h", "--help") else 2
    requirement, commands = TASKS[task]
    install(requirement)
    statuses = [call(PYTHON, *command, *rest) for command in commands]
    return next(filter(None, statuses), 0)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
