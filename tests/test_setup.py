"""What the set-up asks for, with scripts standing in for pip, nvidia-smi and micromamba."""

import shutil
import subprocess
import sys

import pytest
from conftest import ROOT


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def install(folder, python, **programs):
    """Run the set-up with `python` as the environment's, and give what it says on stderr."""
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    shutil.copy(ROOT / "constraints.txt", folder)
    script(folder / ".venv/bin/pip", "")
    script(folder / ".venv/bin/python", python)
    (folder / ".venv/lib/python3.11/site-packages").mkdir(parents=True)
    (tools := folder / "tools").mkdir()
    for name in ("bash", "cp", "dirname", "grep", "mkdir", "uname"):
        (tools / name).symlink_to(shutil.which(name))
    for name, text in programs.items():
        if text:
            script(tools / name.replace("_", "-"), text)
    command = [tools / "bash", folder / "scripts/install.sh"]
    env = {"PATH": str(tools), "PYTHON": sys.executable}
    return subprocess.run(command, check=True, env=env, capture_output=True, text=True).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere PyTorch has only one build")
@pytest.mark.parametrize(
    ("nvidia_smi", "cuda_exit", "cpu_build", "warns"),
    [
        (None, 1, True, False),
        ("echo GPU 0: H100", 0, False, False),
        ("echo GPU 0: K80", 1, False, True),
        ("exit 9", 1, True, True),
    ],
)
def test_cuda_is_fetched_only_for_a_gpu(tmp_path, nvidia_smi, cuda_exit, cpu_build, warns):
    python = f'[ "$1" = -c ] && exit {cuda_exit}; echo "$@" >> asked'
    said = install(tmp_path, python, nvidia_smi=nvidia_smi)
    first, last = [
        line.split()[-1]
        for line in (tmp_path / "asked").read_text().splitlines()
        if " install " in line
    ]
    assert first.startswith("torch==")
    assert (first.endswith("+cpu"), "warning" in said, last) == (
        cpu_build,
        warns,
        ".[book,dev]",
    )


@pytest.mark.parametrize(
    ("micromamba", "spacy_exit", "source"),
    [
        ("mkdir -p .venv/tagger/en_core_web_sm", 0, "conda-forge"),
        ("exit 1", 0, "spacy"),
        (None, 0, "spacy"),
        ("exit 1", 1, "nowhere"),
    ],
)
def test_the_tagger_is_fetched_one_way_or_another_or_warned_of(
    tmp_path, micromamba, spacy_exit, source
):
    python = f'case "$*" in *show*) exit 1;; *spacy*) : > tried; exit {spacy_exit};; esac'
    said = install(tmp_path, python, micromamba=micromamba)
    copied = (tmp_path / ".venv/lib/python3.11/site-packages/en_core_web_sm").exists()
    assert (copied, (tmp_path / "tried").exists()) == (source == "conda-forge", not copied)
    assert ("warning: en_core_web_sm" in said) == (source == "nowhere")
