import json
from dataclasses import dataclass
from pathlib import Path

import pytest
import safetensors.torch
import torch
from hypothesis import settings
from plain_resnet import PlainResNet

import d3core
from d3core.cli import main

ROOT = Path(__file__).parents[1]

torch.set_num_threads(1)  # on a busy machine, threads that wait for each other are far slower

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, max_examples=40, database=None
)
settings.load_profile("repeatable")


@dataclass
class Outcome:
    code: int
    out: str
    err: str


class Command:
    """Runs `d3` in this process."""

    def __init__(self, capsys):
        self.capsys = capsys

    def attempt(self, *arguments):
        self.capsys.readouterr()
        return Outcome(main([str(argument) for argument in arguments]), *self.capsys.readouterr())

    def __call__(self, *arguments):
        outcome = self.attempt(*arguments)
        assert outcome.code == 0, outcome.err
        return outcome

    def refuses(self, *arguments, naming):
        """A user's mistake: exit 2, one line that holds each of `naming`, and no output file."""
        outcome = self.attempt(*arguments)
        assert outcome.code == 2, outcome
        (line,) = outcome.err.splitlines()
        assert all(str(part) in line for part in naming), line
        if "--out" in arguments:
            out = Path(arguments[arguments.index("--out") + 1])
            assert not out.is_file()
            assert not list(out.parent.glob(".*.part"))


@pytest.fixture
def d3(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(capsys)


@pytest.fixture(scope="session")
def shared():
    """Samples of the public data sets, which are not part of the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data samples are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def scenes_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("scenes") / "scenes.json"
    d3core.write_scenes(d3core.sample_scenes(400, "plain", 5, objects=(2, 10)), path)
    return path


@pytest.fixture(scope="session")
def smoke_runs(tmp_path_factory):
    """`mac` and `blind` of the `length` study at smoke scale. Tests must not change it."""
    runs = tmp_path_factory.mktemp("runs")
    study = d3core.plan_study("length", scale="smoke", models="mac", device="cpu")
    d3core.run_study(study, runs, device="cpu")
    return runs


@pytest.fixture(scope="session")
def small_resnet(tmp_path_factory):
    """Random weights with 16 channels at stage 3, for tests that need no download."""
    torch.manual_seed(0)
    path = tmp_path_factory.mktemp("resnet") / "small.safetensors"
    safetensors.torch.save_file(PlainResNet((1, 1, 1), 4, bottleneck=False).state_dict(), path)
    return path


@pytest.fixture(scope="session")
def small_vlm(tmp_path_factory):
    """SmolVLM's own processor and layout, with few and random weights."""
    import transformers

    name, folder = "HuggingFaceTB/SmolVLM-256M-Instruct", tmp_path_factory.mktemp("vlm")
    config = transformers.AutoConfig.from_pretrained(name)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 2, "initializer_range": 0.3}
    config.text_config.update(sizes | {"num_key_value_heads": 1, "head_dim": 16})
    config.vision_config.update(sizes)
    torch.manual_seed(0)
    transformers.Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    transformers.AutoProcessor.from_pretrained(name).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tagger():
    return pytest.importorskip("en_core_web_sm", reason="spaCy's tagger is not installed")


def load(path, key=None):
    content = json.loads(Path(path).read_text())
    return content[key] if key else content


def save(path, content):
    Path(path).write_text(json.dumps(content))
    return path
