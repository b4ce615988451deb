"""Copies of d3core that are installed away from the checkout. These fetch packages."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, load
from test_manual import blocks

pytestmark = pytest.mark.slow


def run(*command, cwd):
    clean = {
        key: value for key, value in os.environ.items() if not key.startswith(("PYTEST", "MAKE"))
    }
    done = subprocess.run(command, cwd=cwd, env=clean, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def copy_of_the_checkout(folder):
    """A repository that holds the working tree as it is, less what git ignores."""
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).exists(), listed.splitlines()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    who = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for words in (["init"], ["add", "."], [*who, "commit", "-m", "A copy"]):
        run("git", *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    copy_of_the_checkout(folder / "source")
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_works(home, origin, tmp_path):
    import torch

    pip, d3 = home / "venv/bin/pip", home / "venv/bin/d3"
    package = f"git+{(home / 'source').as_uri()}"
    if origin == "wheel":
        run(pip, "wheel", "--no-deps", home / "source", cwd=tmp_path)
        (package,) = tmp_path.glob("*.whl")
    run(pip, "uninstall", "--yes", "d3core", cwd=tmp_path)
    pins = ("--constraint", ROOT / "constraints.txt")
    run(pip, "install", "--no-compile", *pins, f"torch=={torch.__version__}", package, cwd=tmp_path)

    where = run(
        home / "venv/bin/python", "-c", "import d3core; print(d3core.__file__)", cwd=tmp_path
    )
    assert where.startswith(str(home / "venv"))
    fewer = ["--models", "mac,nsvqa"] * (origin == "git")
    records = run(d3, "study", "length", "--scale", "smoke", *fewer, cwd=tmp_path).splitlines()
    assert {"mac", "nsvqa"} < {load(tmp_path / path, "config")["model"] for path in records}
    run(d3, "notebook", "length", "--out", "out.ipynb", cwd=tmp_path)
    ours, stored = (
        load(p, "cells") for p in (tmp_path / "out.ipynb", ROOT / "notebooks/length.ipynb")
    )
    assert ours == stored
    if origin == "wheel":
        path = f"PATH={d3.parent}{os.pathsep}{os.environ['PATH']}"
        for page in ("ask", "own_data"):
            script = "".join(blocks(ROOT / f"book/manual/{page}.md", "sh"))
            run("env", path, "bash", "-ec", script, cwd=tmp_path)
        for name in ("own_data", "mgn"):
            run(d3, "notebook", name, "--out", "out.ipynb", cwd=tmp_path)
        run(d3, "train", "--model", "mgn-e2e", "--train", "clevr", "--scale", "smoke", cwd=tmp_path)
