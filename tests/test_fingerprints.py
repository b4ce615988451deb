"""Each part's output, pinned beside its version. If one changes, raise the version, and write the
new pins with `python tests/test_fingerprints.py`."""

import hashlib
import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import load
from plain_resnet import PlainResNet
from tiny import FORMS, SEEING, SIZES, THIRD, fresh, mixed

import d3core
from d3core.datasets.box_files import COCO, Box
from d3core.models import MODELS, matching, model_class
from d3core.questions import english
from d3core.questions import sampler as question_sampler
from d3core.questions.sets import built_in_sets
from d3core.training import trainer
from d3core.training.examples import Examples
from d3core.training.recipes import Recipe
from d3core.vision import boxes, detector, front_ends, resnet, siglip
from d3core.vision.visuals import Keywords
from d3core.world import renderer
from d3core.world import sampler as scene_sampler

# Pinned apart, so that adding them left the pins of the others as they were.
LATER_SETS = ("0-hop-b", "2-hop-b", "3-hop-b", "comparison-crowded")
LATER_SETS += ("comparison-crowded-iid", "comparison-crowded-ood")
PINS = Path(__file__).with_name("fingerprints.json")


def exact(*arrays):
    return hashlib.sha256(json.dumps([a.tolist() for a in arrays]).encode()).hexdigest()[:16]


def sketch(values):
    """A few fixed random projections, which any large enough change will move."""
    values = np.asarray(values, float).ravel()
    return (np.random.RandomState(0).randn(4, len(values)) @ values / len(values) ** 0.5).tolist()


def scenes():
    drawn = [d3core.sample_scenes(20, palette) for palette in ("plain", "a", "b")]
    return [exact(s.attributes, s.relations) for s in drawn] + sketch(drawn[0].positions)


def questions(*columns, templates=False, later=False):
    names = [name for name, s in built_in_sets().items() if bool(s.templates) == templates]
    names = [name for name in names if (name in LATER_SETS) == later]
    drawn = d3core.sample_scenes(1000, objects=(2, 10))
    tables = [d3core.sample_questions(name, drawn, 40) for name in names]
    tables.append(d3core.sample_mix("2-hop-a+1-hop-full@0.3", drawn, 40))
    return [exact(*(getattr(table, column) for table in tables for column in columns))]


def later_sets():
    columns = ("scene_rows", "programs", "answers", "words")
    return [*questions(*columns, later=True), *questions(*columns, later=True, templates=True)]


def images():
    return sketch(np.stack(list(d3core.render(d3core.sample_scenes(2), (120, 80)))) / 255)


def detections():
    found = front_ends.detect(d3core.sample_scenes(1, objects=(3, 3)))
    order = found.pixels[0, :, 0].argsort()
    return [exact(found.attributes[0, order]), *sketch(found.features[0, order] / 10)]


def tokens():
    return sketch(front_ends.see_scenes(d3core.sample_scenes(3)).tokens)


def grids():
    torch.manual_seed(0)
    network = resnet.ResNet(PlainResNet((1, 1, 1), 4, bottleneck=True).state_dict(), "cpu")
    return sketch(10 * next(resnet.grids(d3core.sample_scenes(1), network, 1)))


def losses():
    recipes = [Recipe(steps=5, batch_size=32, lr=0.01, optimiser=name) for name in ("muon", "adam")]
    return [p["loss"] for r in recipes for p in trainer.fit(fresh("mac"), *mixed(), r, 0).curve]


def gradients(name):
    found = []
    for form in FORMS:
        model, (examples, answers) = fresh(name, form), mixed(form)
        loss = model.loss(examples.batch(np.arange(16)), torch.tensor(answers[:16]).long())
        loss.backward()
        found += [loss.item(), sum(weight.grad.norm().item() for weight in model.parameters())]
    return found


def revised(name, revision=2, form="tokens"):
    model, (examples, answers) = fresh(name, form, revision), mixed(form)
    loss = model.loss(examples.batch(np.arange(16)), torch.tensor(answers[:16]).long())
    loss.backward()
    return [loss.item(), sum(weight.grad.norm().item() for weight in model.parameters())]


def staged(name):
    found, (examples, answers) = [], mixed()
    for goal in model_class(name).goals or [""]:
        torch.manual_seed(0)
        model = model_class(name)(SIZES)
        model.goal, batch = goal, examples.batch(np.arange(16), scenes=True)
        for buffer in (its for key, its in model.named_buffers() if key == "baseline"):
            buffer.fill_(0.5)
        found.append(model.loss(batch, torch.tensor(answers[:16]).long()).item())
    return found


LABELLED = [[Box("dog", 0.2, 0.3, 0.1, 0.4), Box("wine glass", 0.7, 0.6, 0.2, 0.2)], []]


def boxed():
    return sketch(10 * boxes.see_boxes(LABELLED).tokens[np.arange(2)])


def windows():
    return [exact(siglip.windows()[0]), *sketch(siglip.windows()[1])]


def matched():
    torch.manual_seed(0)
    model = matching.Matching(MODELS["mac"], replace(SIZES, revision=2, shared=boxes.CODE))
    vectors = np.pad(boxes.word_vectors([*COCO[:30], "dogs"]), ((1, 0), (0, 0)))
    words = np.array([[31, 2], [3, 0]])
    about = words, words, torch.device("cpu"), None, Keywords.of(words, vectors)
    batch = Examples(boxes.see_boxes(LABELLED), np.arange(2), *about).batch(np.arange(2))
    model.calibrate(batch, torch.tensor(vectors).float())
    return sketch(model(batch).detach())


STAGED = ("nsvqa-reinforce", "mgn-fixed", "mgn-e2e", "mgn-captions")
PARTS = {
    "scene sampler": (scene_sampler.VERSION, scenes),
    "question sampler": (
        question_sampler.VERSION,
        partial(questions, "scene_rows", "programs", "answers"),
    ),
    "english": (english.VERSION, partial(questions, "words")),
    "templates": (
        question_sampler.VERSION,
        partial(questions, "scene_rows", "programs", "answers", templates=True),
    ),
    "english of templates": (english.VERSION, partial(questions, "words", templates=True)),
    "later sets": (question_sampler.VERSION, later_sets),
    "renderer": (renderer.VERSION, images),
    "detector": (detector.VERSION, detections),
    "front end": (front_ends.VERSION, tokens),
    "resnet": (resnet.VERSION, grids),
    "boxes": (boxes.VERSION, boxed),
    "siglip's windows": (siglip.VERSION, windows),
    "matching": (matching.VERSION, matched),
    "trainer": (trainer.VERSION, losses),
    **{name: (kind.version, partial(gradients, name)) for name, kind in MODELS.items()},
    **{f"{name}, revision 2": (MODELS[name].version, partial(revised, name)) for name in SEEING},
    **{f"{name}, revision 3": (MODELS[name].version, partial(revised, name, 3)) for name in THIRD},
    "mac, on cells": (MODELS["mac"].version, partial(revised, "mac", 3, "grid")),
    **{name: (model_class(name).version, partial(staged, name)) for name in STAGED},
}


@pytest.mark.parametrize("part", PARTS)
def test_a_parts_output_is_that_of_its_version(part):
    (version, output), pinned = PARTS[part], load(PINS, part)
    assert version == pinned["version"]
    assert output() == [
        x if isinstance(x, str) else pytest.approx(x, rel=1e-3, abs=1e-3) for x in pinned["output"]
    ]


if __name__ == "__main__":
    pins = {
        part: {
            "version": version,
            "output": [x if isinstance(x, str) else round(x, 5) for x in output()],
        }
        for part, (version, output) in PARTS.items()
    }
    lines = (f" {json.dumps(part)}: {json.dumps(pin)}" for part, pin in pins.items())
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
