"""`environment.yml`, made for real."""

import shutil

import pytest
from conftest import ROOT
from test_installed import copy_of_the_checkout, run


@pytest.mark.slow
def test_the_tests_pass_in_the_conda_environment(tmp_path):
    if not (conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)):
        pytest.skip("none of micromamba, mamba and conda is installed")
    source, prefix = copy_of_the_checkout(tmp_path / "source"), tmp_path / "env"
    (tmp_path / "shared").symlink_to(ROOT.parent / "shared")
    run(
        conda, "env", "create", "--yes", "--file", "environment.yml", "--prefix", prefix, cwd=source
    )
    assert " passed" in run("make", "test", f"ENV={prefix}", cwd=source)
    assert not (source / ".venv").exists()
