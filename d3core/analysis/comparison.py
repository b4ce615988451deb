"""A study's results, laid out as base against D3, beside the blind model and the paper."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import Markdown

from d3core.analysis.arms import steps_taken
from d3core.analysis.bars import bars
from d3core.analysis.convergence import met_in_words, missed, outcomes
from d3core.analysis.curves import learning_curves
from d3core.analysis.display import LEFT_OUT, Card, Figure, Gallery, Table, prose, stored_finding
from d3core.analysis.effects import Estimate
from d3core.analysis.paper import paper_accuracy, published
from d3core.analysis.results import rows_of
from d3core.analysis.scorer import SEEING_MARGIN, Scorer, StoredTest, evaluation_of
from d3core.errors import InputError, choose
from d3core.questions.sampler import sample_questions
from d3core.studies.catalogue import Study
from d3core.studies.config import Run
from d3core.studies.evaluation import TestSet
from d3core.studies.records import Record
from d3core.world.sampler import sample_scenes


class Comparison:
    """What a notebook shows of one experiment. `rows` holds every metric, as `d3 results` gives
    them. A study's main experiment has the others in `sides`."""

    def __init__(
        self, study: Study, found: Mapping[Run, Record], scorer: Scorer, runs: Path
    ) -> None:
        self.study, self.found, self.scorer, self.runs = study, found, scorer, runs
        self.records = [found[run] for run in study.runs]
        self.models = list(dict.fromkeys(run.model for run in study.runs))
        self.rows = pd.DataFrame(rows_of(self.records, study.name))
        self.data, self.base = study.runs[0].data, study.runs[0].train.base
        self.trained_palette, self.palette = self.data.palettes
        self.parts = {str(run.train): run.train.parts for run in study.runs}
        self.mixes = list(self.parts)
        self.sides: dict[str, Comparison] = {}
        self.as_stored = False  # these are the shipped records of a chapter's default run
        shown, scored = self.data.shown_tests(study.tests), set(self.rows.get("test_set", ()))
        self.tests: dict[str, Any] = {name: shown[name] for name in shown if name in scored}

    def finding(self, heading: str) -> Markdown | None:
        """What the chapter says of its default run; nothing for any other run."""
        return stored_finding(self.study.name, heading) if self.as_stored else None

    def side(self, name: str, view: Callable[["Comparison"], object]) -> object:
        """A view of a side experiment, or a sentence if the study's arguments left it out."""
        if name in self.sides:
            return view(self.sides[name])
        if name in self.study.awaited:
            return prose(f"*Not run yet: `d3 study {self.study.name}` trains this experiment.*")
        return prose(LEFT_OUT)

    def _added(self, mix: str) -> dict[Any, Fraction]:
        """What is mixed into the experiment's base set. A mix's own base may be another set, if
        that is its larger part."""
        parts = dict(self.parts[mix])
        bases = [self.base, *(runs[0].train.base for runs in self.study.experiments.values())]
        base = next(filter(parts.__contains__, bases), None)
        return {part: share for part, share in parts.items() if part != base}

    def label(self, mix: str) -> str:
        """A mix in short: `base`, or what is mixed into it."""
        added = [f"+{float(100 * share):g}% {s.name}" for s, share in self._added(mix).items()]
        return "base" if mix == self.mixes[0] else " ".join(added) or mix

    def _of(self, metric: str, test: str, palette: str) -> pd.DataFrame:
        rows = self.rows
        return rows[
            (rows["metric"] == metric) & (rows["test_set"] == test) & (rows["palette"] == palette)
        ]

    def _means(self, metric: str, test: str, palette: str) -> "pd.Series[float]":
        return (
            self._of(metric, test, palette)
            .groupby(["model", "train_set"], sort=False)["value"]
            .mean()
        )

    def mean(
        self, model: str, mix: str, test: str, palette: str = "", metric: str = "accuracy"
    ) -> float:
        """A metric's mean over the seeds."""
        return float(self._means(metric, test, palette or self.palette)[model, mix])

    def arm(self, model: str, mix: str) -> list[Record]:
        """A model's runs on a mix, one for each seed."""
        runs = [run for run in self.study.runs if (run.model, str(run.train)) == (model, mix)]
        if len({run.train_size for run in runs}) > 1:
            raise InputError("these runs have several budgets; choose among them with `scores`")
        return [self.found[run] for run in runs]

    def estimate(
        self, model: str, mix: str, test: str, converged: bool = False, **scoring: Any
    ) -> Estimate:
        """As `Scorer.estimate`, for a model's runs on a mix; with `converged`, but for those that
        missed their criterion."""
        arm = [run for run in self.arm(model, mix) if not (converged and missed(run))]
        return self.scorer.estimate(arm, test, **{"palette": self.palette} | scoring)

    def gain(self, model: str, mix: str, test: str, **scoring: Any) -> Estimate:
        """A mix against the base set."""
        after, before = (self.estimate(model, m, test, **scoring) for m in (mix, self.mixes[0]))
        return after - before

    def scores(self) -> Table:
        """Each run's accuracy in distribution (palette A) and on each test (palette B)."""
        return Table(
            {"model": run.model, "train_set": str(run.train)}
            | {"d3_set": "+".join(added.name for added in self._added(str(run.train)))}
            | {"fraction": float(sum(self._added(str(run.train)).values()))}
            | {"train_size": record.get("train_size", run.train_size)}
            | {"test_set": test, "palette": palette, "seed": run.seed}
            | {"accuracy": found[1]["metrics"].get("accuracy")}
            | {"converged": record.get("converged"), "run": record["run"]}
            for run, record in zip(self.study.runs, self.records, strict=True)
            for test, palette in dict.fromkeys(
                [(record["base"], self.trained_palette), *((t, self.palette) for t in self.tests)]
            )
            if (found := evaluation_of(record, test, palette))
        )

    def contrast(self, first: pd.DataFrame, second: pd.DataFrame) -> Table:
        """`first` less `second`, with 95% intervals. Each is some rows of `scores`, from any of the
        study's experiments. Where both have the same models, training sets, budgets or tests, like
        is set against like; in all else, each of the first against each of the second."""
        records = {record["run"]: record for record in self.found.values()}
        keys = ["model", "train_set", "test_set", "palette"]
        keys += ["train_size"] if len({*first["train_size"], *second["train_size"]}) > 1 else []
        matched = [key for key in keys if set(first[key]) == set(second[key])]

        def arms(rows: pd.DataFrame) -> Iterator[tuple[dict[str, Any], Estimate]]:
            for _, arm in rows.groupby(keys, sort=False):
                if arm["seed"].duplicated().any() or not set(arm["run"]) <= records.keys():
                    raise InputError("a side must hold rows of this study, and each seed once")
                about = {key: arm[key].iloc[0] for key in keys}
                runs = [records[name] for name in arm["run"]]
                yield about, self.scorer.estimate(runs, about["test_set"], about["palette"])

        return Table(
            one
            | {f"against {key}": other[key] for key in keys if key not in matched}
            | difference.interval()._asdict()
            for (one, ours), (other, theirs) in product(arms(first), arms(second))
            if all(one[key] == other[key] for key in matched) and (difference := ours - theirs)
        )

    def curves(self) -> Figure:
        """Each run's accuracy on its held-out questions, as it trains."""
        return learning_curves(self.records, "accuracy")

    def mistakes(self, model: str, mix: str, test: str, count: int = 6, seed: int = -1) -> Gallery:
        """The first few questions of a test that a run gets wrong, beside their pictures. `seed`
        is by default the first."""
        runs = [run for run in self.study.runs if (run.model, str(run.train)) == (model, mix)]
        if not (run := next((run for run in runs if seed in (-1, run.seed)), None)):
            raise InputError(f"this experiment has no such run of {model} on {mix}")
        named = dict(zip(self.data.shown_tests(self.study.tests), self.study.tests, strict=False))
        test = choose("test", test, self.tests)
        wrong = run.data.mistakes(self.found[run], named.get(test, test), self.runs)[:count]
        cards = [Card(f"{model} on {test}", q.picture, q.text, q.truth, "") for q, _ in wrong]
        return Gallery(cards=cards, notes=[[f"it says: {said}"] for _, said in wrong])

    def test_set(self, test: str) -> TestSet:
        """A test on palette B."""
        test_sets = self.data.test_sets(self.study.tests)
        return {
            test_set.questions.name: test_set for test_set in test_sets if test_set.palette == "b"
        }[test]

    def stored_test(self, test: str) -> StoredTest:
        return self.scorer.stored_test(self.test_set(test).key)

    def _training(self) -> str:
        if met := outcomes(self.records):
            return f"Of the {len(met)} runs that train to a criterion, {sum(met)} met it."
        return "Every run takes a fixed number of steps."

    def setting(self) -> Markdown:
        """A sentence that says what was run."""
        run = self.study.runs[0]
        seeds = ", ".join(map(str, dict.fromkeys(run.seed for run in self.study.runs)))
        sizes = " or ".join(f"{n:,}" for n in sorted(set(self.rows["train_size"])))
        images = self.data.images
        front_end = {
            "objects": f"the `objects` front end (not the paper's ResNet) on {images}",
            "scene": "the `scene` front end (true scene graphs, not the paper's ResNet)",
            "resnet": f"the `resnet` front end on {images}",
            "vlm": f"the model's own frozen vision tower on {images}",
            "none": "no images",
        }.get(run.vision, f"`{run.vision}` features")
        tested = " or ".join(f"{n:,}" for n in sorted(set(self.rows["n"])))
        return prose(
            f"""These runs are at `{run.scale}` scale, with {front_end}. Each trains on
            {sizes} questions, and each test has {tested}.
            Seeds: {seeds}. {self._training()}"""
        )

    def examples(self) -> Gallery:
        """A question from each training set, on palette A, and from each test set, on palette B."""
        trained = {
            declared.name: declared for run in self.study.runs for declared, _ in run.train.parts
        }
        cards = []
        for role, palette, sets in (("train", "a", trained), ("test", "b", self.tests)):
            scenes = sample_scenes(100, palette, objects=self.base.objects)
            cards += [
                (f"{role}: {s.name}", scenes, sample_questions(s, scenes, 12)[:1])
                for s in sets.values()
            ]
        return Gallery(cards)

    def competence(self, test: str = "") -> Table:
        """In-distribution accuracy with the right images and with shuffled ones: on the base set,
        or on the `test` that holds a part of it."""
        right = self._means("accuracy", test or self.base.name, self.trained_palette)
        shuffled = self._means("accuracy_shuffled", test or self.base.name, self.trained_palette)
        sees = (right - shuffled >= SEEING_MARGIN).map({True: "yes", False: "no"})
        columns = {"in distribution": right, "images shuffled": shuffled, "sees": sees}
        frame = pd.DataFrame(columns).rename_axis(["model", "trained on"]).reset_index()
        if any(met := [self.converged(model, mix) for model, mix in right.index]):
            frame["converged"] = met
        return Table(frame)

    def converged(self, model: str, mix: str) -> str:
        """How many of a model's runs on a mix met their criterion; empty if they have none."""
        return met_in_words(self.arm(model, mix))

    def _paper(self) -> pd.DataFrame:
        paper, ours = paper_accuracy(), self.rows
        shared = paper["model"].isin(ours["model"]) & paper["train_set"].isin(self.mixes)
        return paper[shared & paper["test_set"].isin(list(self.tests))]

    def panels(self) -> dict[str, tuple[str, str]]:
        """The test set and palette of each panel of a chart."""
        return {"in distribution": (self.base.name, self.trained_palette)} | {
            test: (test, self.palette) for test in self.tests
        }

    def points(self) -> pd.DataFrame:
        """Each seed's accuracy with the mean's interval, and the paper's, as `bars` takes them."""
        parts = []
        for (panel, (test, palette)), model, mix in product(
            self.panels().items(), self.models, self.mixes
        ):
            if not (found := self.estimate(model, mix, test, palette=palette)):
                continue
            rows, ends = self._of("accuracy", test, palette), found.interval().ends()
            arm_rows = rows[(rows["model"] == model) & (rows["train_set"] == mix)]
            parts.append(arm_rows.assign(test=panel, **ends))
        paper = self._paper()
        parts.append(paper.assign(test=paper["test_set"]))
        names = {"model": "system", "train_set": "training", "value": "accuracy"}
        return pd.concat(parts).rename(columns=names)[
            ["test", *names.values(), "seed", "low", "high"]
        ]

    def chart(self) -> Figure:
        """Accuracy in distribution, and on each test set with palette B."""
        return bars(self.points(), list(self.panels()), self.mixes)

    def gains(self) -> Table:
        """Each D3 mix against the base set on palette B, with the gain's 95% interval. Where a run
        missed its criterion, the gain is given again without it."""
        lines: list[dict[str, Any]] = []
        for test, model, mix in product(self.tests, self.models, self.mixes[1:]):
            if not (found := self.gain(model, mix, test)):  # a parser gives no answers
                continue
            pair, (gain, low, high, _) = (self.mixes[0], mix), found.interval()
            before, after = (self.mean(model, m, test) for m in pair)
            without = None
            if any(missed(run) for m in pair for run in self.arm(model, m)):
                rest = self.gain(model, mix, test, converged=True)
                without = str(rest.interval()) if rest else "no run left"
            theirs = [published(model, m, test) for m in pair]
            lines.append(
                {"test": test, "model": model}
                | ({"mix": mix} if len(self.mixes) > 2 else {})
                | {"base": before, "with D3": after, "gain": gain}
                | {"95% interval": "" if low is None else f"{low:z.1f} to {high:z.1f}"}
                | {"converged runs alone": without}
                | {"paper's gain": theirs[1] - theirs[0]}
            )
        return Table(pd.DataFrame(lines).dropna(axis=1, how="all"))

    def wrong_types(self) -> Table:
        """The share of answers of the wrong type on each test set, with palette B."""
        columns = {test: self._means("wrong_type", test, "b") for test in self.tests}
        return Table(pd.DataFrame(columns).rename_axis(["model", "trained on"]).reset_index())

    def provenance(self) -> Table:
        """The runs behind the figures, each with the first experiment that uses it."""
        firsts: dict[str, tuple[str, Record]] = {}
        for name, experiment in {"main": self, **self.sides}.items():
            for record in experiment.records:
                firsts.setdefault(record["run"], (name, record))
        lines = [
            {"experiment": name, "run": record["run"]}
            | {
                key: record["config"][key]
                for key in ("model", "vision", "scale", "train_set", "seed")
            }
            | {"steps": steps_taken(record), "questions": (record["config"] | record)["train_size"]}
            | {"converged": {True: "yes", False: "no", None: None}[record.get("converged")]}
            | {"distinct": record.get("distinct_questions")}
            for name, record in firsts.values()
        ]
        return Table(pd.DataFrame(lines).dropna(axis=1, how="all"))
