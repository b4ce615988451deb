"""Which PyTorch the set-up asks for, with scripts standing in for pip and nvidia-smi."""

import shutil
import subprocess
import sys

import pytest
from conftest import ROOT


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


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
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copy(ROOT / "constraints.txt", tmp_path)
    script(tmp_path / ".venv/bin/pip", "")
    script(tmp_path / ".venv/bin/python", f'[ "$1" = -c ] && exit {cuda_exit}; echo "$@" >> asked')
    (tools := tmp_path / "tools").mkdir()
    for name in ("bash", "dirname", "grep", "uname"):
        (tools / name).symlink_to(shutil.which(name))
    if nvidia_smi:
        script(tools / "nvidia-smi", nvidia_smi)
    settings = {
        "env": {"PATH": str(tools), "PYTHON": sys.executable},
        "capture_output": True,
        "text": True,
    }
    done = subprocess.run([tools / "bash", tmp_path / "scripts/install.sh"], check=True, **settings)
    first, last = [
        line.split()[-1]
        for line in (tmp_path / "asked").read_text().splitlines()
        if " install " in line
    ]
    assert first.startswith("torch==")
    assert (first.endswith("+cpu"), "warning" in done.stderr, last) == (
        cpu_build,
        warns,
        ".[book,dev]",
    )
