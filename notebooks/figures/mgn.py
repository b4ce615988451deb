"""The results of the study `mgn`, as its chapter shows them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from d3core.analysis.arms import steps_taken
from d3core.analysis.bars import bars
from d3core.analysis.comparison import Comparison
from d3core.analysis.display import Figure, Table, prose
from d3core.analysis.effects import Estimate
from d3core.analysis.paper import paper_accuracy
from d3core.analysis.scorer import evaluation_of
from d3core.extras.mgn.parser import fitting, parse
from d3core.pages.mgn_graphs import correspondence as draw_correspondence
from d3core.questions.vocabulary import CLEVR
from d3core.studies.evaluation import percent, questions_of
from d3core.studies.records import Record, unpack
from d3core.studies.sources import load_scenes

_IN_DISTRIBUTION = "in distribution"
# The row of the paper's Table 7 that is nearest to each of our settings.
_NEAREST = {
    ("mgn-fixed", "50-per-family"): "mgn-fixed-50pretrain-20kitters.finetune",
    ("mgn-fixed", "all"): "mgn-fixed-700k.pretrain-full.finetune",
    ("mgn-e2e", "50-per-family"): "mgn-e2e-50spretrain.475k.full.finetune",
    ("mgn-e2e", "270-per-family"): "mgn-e2e-270sp.475k.full.finetune",
}
_WORKINGS = {"program_accuracy": "exact programs", "linked": "mentions linked"}


def _systems(study: Comparison) -> dict[str, Comparison]:
    """Each model that answers the base set in the usual way, with its experiment. Blind is last."""
    parts = [study, study.sides.get("no-graphs", study)]
    found = {model: part for part in parts[::-1] for model in part.models}
    order = dict.fromkeys(model for part in parts for model in part.models)
    return {model: found[model] for model in sorted(order, key="blind".__eq__)}


def _points(estimate: Estimate, **where: str) -> Iterator[dict[str, Any]]:
    for seed, values in estimate.by_seed.items():
        yield where | {"accuracy": values[0], "seed": seed} | estimate.interval().ends()


def _stage(record: Record, goal: str) -> dict[str, Any]:
    return next((s for s in record["config"].get("stages", []) if s["goal"] == goal), {})


def _overall(part: Comparison, model: str, **where: str) -> Iterator[dict[str, Any]]:
    """A model's points on the base set, with the paper's figure if it has a like one."""
    for panel, (test, palette) in part.panels().items():
        found = part.estimate(model, part.mixes[0], test, palette=palette)
        yield from _points(found, test=panel, **where)
    sample = _stage(part.arm(model, part.mixes[0])[0], "programs").get("sample", "")
    if part.mixes[0] == "clevr" and "closure" in part.tests and (model, sample) in _NEAREST:
        theirs = paper_accuracy().set_index("model")["value"][_NEAREST[model, sample]]
        yield where | {"test": "closure", "accuracy": theirs}


def _families(study: Comparison) -> dict[str, tuple[str, list[int]]]:
    """Each named family of the tests: its test, and its templates' numbers."""
    numbers = defaultdict(list)
    for test, declared in study.tests.items():
        for template in filter(lambda template: template.name, declared.templates):
            numbers[template.name, test].append(template.number)
    return {name: (test, members) for (name, test), members in sorted(numbers.items())}


def _chart(points: list[dict[str, Any]]) -> Figure:
    frame = pd.DataFrame(points)
    return bars(frame, list(frame["test"].unique()), list(frame["training"].unique()))


def _means(study: Comparison, test: str, palette: str, columns: dict[str, str]) -> Table:
    lines = []
    for model, part in _systems(study).items():
        where = {"model": model, "train_set": part.mixes[0], "test_set": test, "palette": palette}
        rows = part.rows[(part.rows[list(where)] == pd.Series(where)).all(axis=1)]
        guessed = part.estimate(model, part.mixes[0], test, palette=palette, metric="guessed")
        means = rows.groupby("metric")["value"].mean().to_dict()
        lines.append({"model": model, "guessed": guessed.interval().effect} | means)
    frame = pd.DataFrame(lines)
    return Table(
        frame[["model", *(key for key in columns if key in frame)]].rename(columns=columns)
    )


def competence(study: Comparison) -> Table:
    """Means over the seeds, in distribution, after training on the base set."""
    columns = {"accuracy": _IN_DISTRIBUTION, "accuracy_shuffled": "images shuffled"}
    return _means(study, study.base.name, "a", columns | _WORKINGS)


def failures(study: Comparison) -> Table:
    """Likewise on the first test, with what becomes of the programs that are not exact."""
    columns = {"accuracy": "accuracy", "wrong_type": "no fit answer", "guessed": "with guesses"}
    return _means(study, next(iter(study.tests)), "b", columns | _WORKINGS)


def by_family(study: Comparison) -> Figure:
    """Each model after training on the base set: on each test, and on each family of it."""
    points, base = list[dict[str, Any]](), study.mixes[0]
    for model, part in _systems(study).items():
        points += _overall(part, model, system=model, training=base)
        for name, (test, numbers) in _families(study).items():
            found = part.estimate(model, base, test, families=numbers)
            points += _points(found, test=name, system=model, training=base)
    return _chart(points)


def differences(study: Comparison) -> Table:
    """Each model that sees less each later one, on the first test: as it is, and with guesses."""
    systems, test, lines = _systems(study), next(iter(study.tests)), []
    for one, other in combinations(systems, 2):
        if one.startswith("mgn") or other == "blind":
            line = {"model": one, "less": other}
            for metric, heading in {"accuracy": f"on {test}", "guessed": "with guesses"}.items():
                first, second = (
                    systems[model].estimate(model, study.mixes[0], test, metric=metric)
                    for model in (one, other)
                )
                line[heading] = str((first - second).interval())
            lines.append(line)
    return Table(pd.DataFrame(lines))


def parser_sizes(study: Comparison, published: Comparison) -> Table:
    """Each run of `nsvqa`, with its parser at the scale's size or at the published one."""
    test, base, lines = next(iter(study.tests)), study.mixes[0], []
    columns = {
        f"exact on {study.base.name}": (study.base.name, "a", "program_accuracy"),
        f"exact on {test}": (test, "b", "program_accuracy"),
        "accuracy": (test, "b", "accuracy"),
        "with guesses": (test, "b", "guessed"),
    }
    for part in (study, published):
        lines += [
            {"parameters": f"{run['parameters']:,}", "steps": f"{steps_taken(run):,}"}
            | {"seed": run["config"]["seed"]}
            | {
                heading: part.scorer.estimate([run], *scoring).interval().effect
                for heading, scoring in columns.items()
            }
            for run in part.arm("nsvqa", base)
        ]
    return Table(pd.DataFrame(lines))


def by_training(study: Comparison, *sides: str) -> Figure:
    """The base set's runs in these experiments, by their sample and steps of fine-tuning.
    `closure` is the main experiment."""
    points = list[dict[str, Any]]()
    parts = [part for name in sides if (part := {"closure": study, **study.sides}.get(name))]
    for model, part in product(study.models, parts or [study]):
        if arm := part.arm(model, part.mixes[0]):
            programs, answers = (_stage(arm[0], goal) for goal in ("programs", "answers"))
            steps = answers.get("recipe", {}).get("steps", 0)
            if programs or model == "blind" or not parts:
                name = f"{model}, {programs['sample']}, {steps:,} steps" if programs else model
                points += _overall(part, model, system=name, training=part.mixes[0])
    return _chart(list({(p["system"], p["test"], p.get("seed")): p for p in points}.values()))


def d3_gains(study: Comparison) -> Table:
    """What each D3 mix adds, on the first test and on each of its families."""
    test, columns = next(iter(study.tests)), {}
    cases = {test: (test, list[int]())} | _families(study)
    for model, mix in product(study.models, study.mixes[1:]):
        name = model if len(study.mixes) == 2 else f"{model}, {study.label(mix)}"
        columns[name] = {
            case: str(study.gain(model, mix, family_test, families=numbers).interval())
            for case, (family_test, numbers) in cases.items()
        }
    return Table(pd.DataFrame(columns).rename_axis("test").reset_index())


def captions(study: Comparison) -> Figure:
    points = list[dict[str, Any]]()
    parts = [study.sides[name] for name in ("captions", "graph-free")]
    for model, part in [*((part.models[0], part) for part in parts), ("blind", parts[0])]:
        points += _overall(part, model, system=model, training=part.mixes[0])
    return _chart(points)


def caption_errors(study: Comparison) -> Table:
    """Accuracy on true captions, and on false ones by whether every mention fits some object."""
    lines, model = [], study.models[0]
    for test in study.tests:
        asked, scenes = questions_of(test_set := study.test_set(test)), load_scenes(test_set.source)
        fit = [
            all(fitting(mention, scenes, row) for mention in parse(asked.text(n)).mentions)
            for n, row in enumerate(asked.scene_rows)
        ]
        true, whole = asked.answers == CLEVR.answer.numbers["yes"], np.array(fit)
        scored = [run["evaluations"][test_set.key] for run in study.arm(model, study.mixes[0])]
        right = np.stack([unpack(scores["predictions"]) for scores in scored]) == asked.answers
        kinds = {"true": true, "false: an object is missing": ~whole}
        kinds["false: only a relation fails"] = whole & ~true
        lines += [
            {
                "test": test,
                "caption": kind,
                "share": percent(chosen),
                model: percent(right[:, chosen]),
            }
            for kind, chosen in kinds.items()
            if chosen.any()
        ]
    return Table(pd.DataFrame(lines))


def _shown(study: Comparison) -> Iterator[tuple[str, dict[str, Any]]]:
    for record in study.records:
        if (found := evaluation_of(record, next(iter(study.tests)), "b")) is not None:
            yield from ((record["config"]["model"], s) for s in found[1].get("correspondence", []))


def correspondence_question(study: Comparison) -> object:
    for model, shown in _shown(study):
        return prose(
            f"This is the first run of `{model}`, on its test's first question: *{shown['text']}*"
        )
    return prose("*None of the models chosen for this run has a matcher.*")


def correspondence(study: Comparison) -> object:
    return next((draw_correspondence(shown) for _, shown in _shown(study)), prose(""))


def real_questions(record: Record) -> Table:
    """The benchmark `real-questions`: each seed's accuracy."""
    rows = pd.DataFrame(record["rows"]).sort_values("seed", kind="stable")
    rows["questions"] = rows["n"].map("{:,} ".format) + rows["questions"]
    seeds = rows.groupby(["model", "train_set", "questions"], sort=False)["accuracy"].agg(
        lambda values: f"{values.mean():.1f} ({', '.join(f'{value:.0f}' for value in values)})"
    )
    table = seeds.unstack(sort=False).rename_axis(index=["model", "trained on"], columns=None)
    return Table(table.reset_index())
