"""The package works once installed away from the checkout, and run.py installs only when it must."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import run as script

ROOT = Path(__file__).resolve().parents[1]
OFFLINE = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]


def output(*command, cwd, path=()):
    """What a command prints, with `path` as the first places to import from."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, path))}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(target, *sources):
    output(sys.executable, "-m", "pip", "install", *OFFLINE, "--target", target, *sources, cwd=target.parent)
    return target


def wheel(folder):
    output(sys.executable, "-m", "pip", "wheel", *OFFLINE, ROOT, cwd=folder)
    return next(folder.glob("fsframe-*.whl"))


def git_url(folder):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    clone = folder / "clone"
    shutil.copytree(ROOT / "fsframe", clone / "fsframe", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Snapshot"]):
        output("git", *command, cwd=clone)
    return f"git+{clone.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_main_job_runs_from_an_install(source, tmp_path, mixed):
    site = install(tmp_path / "site", source(tmp_path))
    where = output(sys.executable, "-c", "import fsframe; print(fsframe.__file__)", cwd=tmp_path, path=[site])
    assert Path(where.strip()).samefile(site / "fsframe" / "__init__.py")
    assert (site / "fsframe" / "py.typed").exists()
    for template in ("study/report.html", "reporting/selection.html", "reporting/columns.js"):
        assert (site / "fsframe" / template).exists()
    X, y = mixed
    X.assign(label=y).to_csv(tmp_path / "table.csv", index=False)
    arguments = ["select", "table.csv", "--target", "label", "-k", "2", "--format", "json"]
    command = shutil.which("fsframe", path=site / "bin")
    printed = output(command, *arguments, cwd=tmp_path, path=[site])
    assert set(json.loads(printed)["selected"]) == {"signal", "colour"}


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Runs run.py in an empty project, and returns its status and the modules that it would have started."""
    (tmp_path / "pyproject.toml").write_text("first")
    for name in ("VENV", "PYTHON", "STAMP", "ROOT"):
        monkeypatch.setattr(script, name, tmp_path / getattr(script, name).relative_to(ROOT))

    def launch(*arguments, failing=None):
        started = []

        def call(python, module, *rest):
            started.append(f"pip {rest[-1]}" if module == "pip" else module)
            script.PYTHON.parent.mkdir(parents=True, exist_ok=True)
            script.PYTHON.touch()
            return int(module == failing)

        monkeypatch.setattr(script, "call", call)
        return script.main(list(arguments)), started

    return launch


def test_run_installs_only_what_is_missing(launch, tmp_path):
    assert launch("demo") == (0, ["venv", "pip .", "fsframe"])
    assert launch("demo") == (0, ["fsframe"])
    assert launch("test") == (0, ["pip .[dev]", "pytest"])
    assert launch("demo") == (0, ["fsframe"])
    (tmp_path / "pyproject.toml").write_text("second")
    assert launch("test") == (0, ["pip .[dev]", "pytest"])


def test_run_reports_failures(launch):
    assert launch("tset") == (2, [])
    with pytest.raises(SystemExit, match="install failed"):
        launch("lint", failing="pip")
    assert launch("lint", failing="ruff") == (1, ["venv", "pip .[dev]", "ruff", "ruff", "mypy"])


def test_every_dependency_has_a_lower_bound_that_is_tested():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    assert {each.replace(">=", "==") for each in required} <= set(script.lowest_versions())
    assert [name for name in script.QUICK.split() if not list(ROOT.glob(f"tests/test_{name}.py"))] == []
