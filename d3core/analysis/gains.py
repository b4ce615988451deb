"""A finished study's gains as plain rows, for a machine that lacks the notebooks' libraries."""

from collections import defaultdict
from pathlib import Path

from d3core.analysis.convergence import met_in_words
from d3core.analysis.scorer import Scorer
from d3core.files import StrPath
from d3core.studies.catalogue import Study
from d3core.studies.records import Record, read_run
from d3core.studies.runner import record_path

_HEADER = ("experiment", "model", "trained on", "test", "base", "with D3", "gain", "converged")


def study_gains(study: Study, runs: StrPath) -> list[tuple[object, ...]]:
    """A header, and a row for each mix against its base set on each test: on palette B, if any."""
    scorer, rows = Scorer(Path(runs)), list[tuple[object, ...]]([_HEADER])
    for label, planned in study.experiments.items():
        arms = defaultdict[tuple[str, str], list[Record]](list)
        for path in filter(Path.exists, (record_path(run, runs) for run in planned)):
            record = read_run(path)
            arms[record["config"]["model"], record["config"]["train_set"]].append(record)
        for (model, mix), arm in arms.items():
            if mix == (base := arm[0]["base"]) or not (unmixed := arms.get((model, base))):
                continue
            converged = met_in_words([*arm, *unmixed])
            for scores in arm[0]["evaluations"].values():
                test, palette = scores["test_set"], scores["palette"]
                if palette == "a" or test == base or "accuracy" not in scores["metrics"]:
                    continue
                before, after = (scorer.estimate(side, test, palette) for side in (unmixed, arm))
                if gain := after - before:
                    means = before.interval().effect, after.interval().effect
                    rows.append((label, model, mix, test, *means, str(gain.interval()), converged))
    return rows
