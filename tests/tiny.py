"""Small models and data sets, made without the studies layer."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch

import d3core
from d3core.models import MODELS
from d3core.questions.vocabulary import CLEVR, padded
from d3core.training.examples import Examples
from d3core.vision.front_ends import see_scenes
from d3core.vision.seeing import see_grids

CPU = torch.device("cpu")
SEEING = ["film", "mac", "gpt2", "vnmn-gt", "sepstem-gt"]
FORMS = ["tokens", "grid"]
THIRD = ["mac", "film", "gpt2"]  # the models that have a third revision
VARIANTS = [(name, form, 1) for name in MODELS for form in FORMS]
VARIANTS += [(name, "tokens", 3 if name in THIRD else 2) for name in SEEING]
VARIANTS += [("mac", "grid", 3)]
SIZES = d3core.ModelSizes(
    width=32, depth=2, embedding=16, encoder=32, stem=16, hidden=48,
    words=93, program_tokens=44, answers=32, visual=39, grid=0,
)  # fmt: skip


def fresh(name, form="tokens", revision=1):
    torch.manual_seed(0)
    return MODELS[name](replace(SIZES, grid=3 * (form == "grid"), revision=revision))


def numbered(*programs):
    """Programs in prefix order, each written with spaces, as a padded table."""
    return padded([[CLEVR.program.numbers[t] for t in p.split()] for p in programs], np.uint8)


def visuals_of(scenes, form):
    """For a grid, each object takes a cell, which is not the same from one scene to the next."""
    visuals = see_scenes(scenes)
    if form == "tokens":
        return visuals
    cells = np.zeros((len(scenes), 9, SIZES.visual), np.float16)
    for row, tokens in enumerate(visuals.tokens):
        cells[row, (row + np.arange(len(tokens[:9]))) % 9] = tokens[:9]
    return see_grids(cells)


def colours(form="tokens", device=CPU, shift=0):
    """One question about 32 one-object images, whose answer is the object's colour."""
    scenes = d3core.sample_scenes(32, objects=(1, 1))
    words = np.tile(np.uint8([13, 31, 50, 51]), (32, 1))
    programs = numbered(*["query_color unique scene"] * 32)
    rows = np.roll(np.arange(32), shift)
    examples = Examples(visuals_of(scenes, form), rows, words, programs, device)
    return examples, scenes.attributes[:, 0, 1].astype(np.uint8)


@cache
def questions():
    """Of many lengths, trees among them."""
    scenes = d3core.sample_scenes(100, objects=(2, 10))
    return scenes, d3core.sample_mix("2-hop-a+0-hop@0.3+comparison@0.1", scenes, 200)


def mixed(form="tokens", device=CPU):
    scenes, q = questions()
    return Examples(visuals_of(scenes, form), q.scene_rows, q.words, q.programs, device), q.answers
