#!/usr/bin/env bash
# Installs d3core and its tools into .venv, with the build of PyTorch that suits this machine.
set -euo pipefail
cd "$(dirname "$0")/.."

python=${PYTHON:-python3}
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    { echo "d3core needs Python 3.11 or later; name one with: make PYTHON=python3.11" >&2; exit 2; }
[ -x .venv/bin/pip ] || "$python" -m venv .venv
install() { .venv/bin/python -m pip install --quiet --constraint constraints.txt "$@"; }
torch=$(grep '^torch==' constraints.txt)

echo "Setting up .venv, which takes a few minutes the first time." >&2
if [ "$(uname)" != Linux ]; then
    install "$torch"
elif nvidia-smi -L 2>/dev/null | grep -q '^GPU'; then
    # pip counts an installed CPU build as meeting the pin.
    if .venv/bin/python -m pip show torch 2>/dev/null | grep -q '^Version:.*+cpu'; then
        .venv/bin/python -m pip uninstall --quiet --yes torch
    fi
    install "$torch"
    .venv/bin/python -c 'import torch; torch.ones(1, device="cuda").add(1).item()' 2>/dev/null ||
        echo "warning: there is a GPU, but PyTorch cannot use it; the CPU will do the work" >&2
else
    if command -v nvidia-smi >/dev/null; then
        echo "warning: nvidia-smi reports no usable GPU; installing PyTorch for the CPU" >&2
    fi
    # On Linux the default build brings gigabytes of CUDA, so ask for the CPU build by name.
    install "$torch+cpu" 2>/dev/null ||
        install --no-deps "$torch+cpu" --index-url https://download.pytorch.org/whl/cpu
fi
install --editable '.[book,dev]'

# spaCy's tagger, for TallyQA. It is not on PyPI.
tagger=en_core_web_sm
has_tagger() { .venv/bin/python -m pip show --quiet "$tagger" 2>/dev/null; }
from_conda_forge() {
    command -v micromamba >/dev/null &&
        micromamba create --yes --quiet --prefix "$PWD/.venv/tagger" --override-channels \
            --channel conda-forge --no-deps "spacy-model-$tagger=3.8.0" >/dev/null &&
        cp -R .venv/tagger/"$tagger"* .venv/lib/python3*/site-packages/
}
has_tagger || from_conda_forge || .venv/bin/python -m spacy download "$tagger" >/dev/null 2>&1 ||
    echo "warning: $tagger could not be installed, so TallyQA's nouns cannot be counted" >&2
