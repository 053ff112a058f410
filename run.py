"""Set up .venv, then run the demo, the tests or the linters.

usage: python3 run.py demo
       python3 run.py test [pytest arguments]
       python3 run.py lint
       python3 run.py oldest [pytest arguments]   quick tests on the lowest versions that pyproject.toml allows
       python3 run.py newest [pytest arguments]   the same tests on the newest Python
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "installed.txt"

PIP_INSTALL = ("pip", "install", "--quiet", "--disable-pip-version-check")
PLAIN, DEV = ".", ".[dev]"
TASKS = {
    "demo": (PLAIN, [["fsframe", "select", "--demo", "breast_cancer"]]),
    "test": (DEV, [["pytest"]]),
    "lint": (DEV, [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"]]),
}
PYTHONS = {"oldest": "3.11", "newest": "3.14"}
# The tests that lean hardest on other libraries: the kernels, the containers, the files and the clusters.
QUICK = "histogram kernel_cache table containers sklearn evaluators testing dask cli files_*"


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
    if call(PYTHON, *PIP_INSTALL, "--editable", requirement):
        sys.exit("The install failed. pip's message is above.")
    STAMP.write_text(f"{digest} {requirement}")


def lowest_versions() -> list[str]:
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [each for name, group in project["optional-dependencies"].items() if name != "bench" for each in group]
    return [each.replace(">=", "==") for each in [*project["dependencies"], *extras] if ">=" in each]


def find_python(version: str) -> Path | None:
    """That Python if it is installed, or else a private copy from conda-forge if a tool for that is."""
    private = VENV / f"python{version}"
    inside = private / ("python.exe" if os.name == "nt" else "bin/python")
    for candidate in filter(None, map(shutil.which, [sys.executable, f"python{version}", str(inside)])):
        if subprocess.run([candidate, "-V"], capture_output=True, text=True).stdout.startswith(f"Python {version}."):
            return Path(candidate)
    if not (conda := shutil.which("micromamba") or shutil.which("conda")):
        return None
    if subprocess.call([conda, "create", "-qy", "-p", str(private), "-c", "conda-forge", f"python={version}"]):
        sys.exit(f"Could not install Python {version}. The message is above.")
    return inside


def check_versions(task: str, arguments: list[str]) -> int:
    """The quick tests, in an environment of their own inside .venv."""
    if (base := find_python(PYTHONS[task])) is None:
        print(f"Skipped the {task} versions: install Python {PYTHONS[task]} or micromamba.", file=sys.stderr)
        return 0
    python = VENV / task / PYTHON.relative_to(VENV)
    os.environ["NUMBA_CACHE_DIR"] = str(VENV / task / "kernels")  # versions of numba replace each other's files
    pins = lowest_versions() if task == "oldest" else []
    tests = [str(path) for name in QUICK.split() for path in sorted(ROOT.glob(f"tests/test_{name}.py"))]
    return (
        call(base, "venv", "--clear", str(VENV / task))
        or call(python, *PIP_INSTALL, "--no-compile", *pins, "--editable", DEV)
        or call(python, "pytest", *(arguments or ["--quiet", *tests]))
    )


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036  (this script may be started by any Python)
        sys.exit("fsframe needs Python 3.11 or later.")
    task, *rest = arguments or [""]
    if task in PYTHONS:
        return check_versions(task, rest)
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
