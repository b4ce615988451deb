"""Runs that differ only in their questions and seeds, trained as one stack."""

import time
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from d3core.extras.stacking.steps import Stack
from d3core.models.base import Model
from d3core.parallel import thread_map
from d3core.studies.config import Run
from d3core.studies.data_source import Loaded, TrainingSet, Workspace
from d3core.studies.runner import conclude, fresh_model, training_facts
from d3core.studies.scene_data import SceneData
from d3core.training.devices import clock
from d3core.training.examples import Examples
from d3core.training.trainer import History, check_loss, training_batches

STACKABLE = (
    "blind",
    "mac",
    "mac-gt",
    "film",
    "film-gt",
    "gpt2",
    "vnmn-gt",
    "sepstem-gt",
    "single-stream",
    "two-stream",
)
_MOST_IDLE = 0.15  # the share of a stack's rows that may have finished before it is cut down


def kinship(run: Run) -> Hashable:
    """What the runs of one stack must share. It is None for a run that must train alone."""
    small = isinstance(run.data, SceneData) and run.vision in ("objects", "scene", "none")
    usual = run.recipe.optimiser == "muon" and run.precision == "fp32"
    full = run.recipe.batch_size <= (run.train_size or 0)
    if not (run.model in STACKABLE and small and usual and full):
        return None
    return run.model, run.architecture, run.recipe, run.front_end, run.data.scenes


@dataclass
class _Member:
    run: Run
    data: Loaded
    model: Model
    training: TrainingSet
    examples: Examples
    history: History = field(default_factory=History)
    end: int = 0

    def check(self, stack: Stack, row: int, total: float) -> None:
        """Add a point to the curve, which may bring the end nearer."""
        recipe, step = self.run.recipe, self.history.step
        check_loss(total, step, str(self.run))
        kind = "average" if recipe.criterion and step < self.end else "weights"
        model, validate = stack.copy_to(self.model, row, kind), self.training.validate
        self.history.note(recipe, total, validate(model) if validate else {})
        self.end = recipe.end(self.history.curve)


def _fit(members: list[_Member]) -> Iterator[_Member]:
    """As `fit` for each member. They are given as they finish, and share the seconds equally."""
    recipe, first, batches = members[0].run.recipe, 0, []
    examples = Examples.joined([member.examples for member in members])
    answers = np.concatenate([member.training.answers for member in members])
    for m in members:
        early = m.training.added if m.run.curriculum else None
        rows = training_batches(m.model, m.examples, recipe, m.run.seed, 0, early)
        batches.append(map(partial(np.add, first), rows))
        first, m.end = first + len(m.examples), recipe.steps
    stack, step = Stack([member.model for member in members], recipe), 0
    began = clock(stack.device)
    while members:
        chosen = np.concatenate([next(rows) for rows in batches])
        batch = examples.batch(chosen, few_shapes=stack.device.type == "cuda")
        stack(batch, answers[chosen], [recipe.rate(step, member.end) for member in members])
        step += 1
        going = {row: member for row, member in enumerate(members) if step <= member.end}
        due = [row for row, m in going.items() if step % recipe.stride == 0 or step == m.end]
        if not due:
            continue
        totals, spent = stack.state["total"][:, 0].tolist(), clock(stack.device) - began
        for member in going.values():
            member.history.step = step
            member.history.seconds += spent / len(going)
        for row in due:
            members[row].check(stack, row, totals[row])
        stack.state["total"][due] = 0
        yield from [going.pop(row) for row in due if step == members[row].end]
        if len(going) <= (1 - _MOST_IDLE) * len(members):
            members, batches = list(going.values()), [batches[row] for row in going]
            stack.keep(list(going))
        began = clock(stack.device)


def train_together(runs: Sequence[Run], space: Workspace) -> Iterator[Run]:
    """Train, score and record runs of one `kinship`, giving each as it is done. The caller holds
    their locks. There are no checkpoints, so a stack that is stopped starts again."""
    started = time.monotonic()
    space = space._replace(seen={}) if space.seen is None else space
    loaded = [run.data.load(run, (), space) for run in runs]
    models = [fresh_model(*pair, space.device) for pair in zip(runs, loaded, strict=True)]

    def prepare(i: int) -> _Member:
        training = loaded[i].training_set(models[i])
        return _Member(runs[i], loaded[i], models[i], training, training.examples(slice(None)))

    members = [prepare(0), *thread_map(prepare, range(1, len(runs)), space.jobs)]
    prepared = (time.monotonic() - started) / len(runs)
    for member in _fit(members):
        facts = member.training.facts | training_facts(member.run, prepared, member.history)
        conclude(member.run, space, member.data, member.model, facts | {"stack": len(runs)})
        yield member.run
