"""How many questions the shipped parser and detector answer rightly."""

import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from d3core.analysis.scoring import score
from d3core.datasets.question_files import QuestionFile, read_questions, write_questions
from d3core.datasets.scene_files import read_scenes
from d3core.files import StrPath, file_digest
from d3core.questions.sampler import sample_questions
from d3core.studies.records import Record
from d3core.tools.answering import answer_questions
from d3core.tools.benchmarks import benchmark_record
from d3core.tools.parsing import SHIPPED_PARSER
from d3core.vision import detector
from d3core.world.sampler import sample_scenes
from d3core.world.scenes import join_scenes

Case = tuple[str, QuestionFile, dict[str, Any]]


def _generated(count: int) -> Iterator[Case]:
    scenes = sample_scenes(max(count // 5, 50), split="benchmark")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("closure", "clevr"):
            write_questions(sample_questions(name, scenes, count), scenes, Path(folder, "q.json"))
            file = read_questions(Path(folder, "q.json"))
            yield f"our {name}", file, {"scenes": scenes}
    asked = ("query_size", "query_material")
    chosen = [entry for entry in file.entries if entry.record["program"][-1]["function"] in asked]
    yield "of those, for a size or a material", replace(file, entries=chosen), {"scenes": scenes}


def _real(clevr: StrPath, closure: StrPath | None) -> Iterator[Case]:
    scenes = join_scenes(
        [read_scenes(p) for p in sorted(Path(clevr, "scenes").glob("*_scenes.json"))]
    )
    paths = {
        "real CLEVR": Path(clevr, "questions/CLEVR_val_questions.json"),
        "real CLOSURE": closure,
    }
    for name, path in paths.items():
        if path:
            file = read_questions(path)
            for position, record in enumerate(file.records):  # CLOSURE's numbers repeat
                record["question_index"] = position
            yield name, file, {"scenes": scenes}
            yield name, file, {"images": Path(clevr, "images")}


def benchmark_answers(
    clevr: StrPath | None = None, closure: StrPath | None = None, count: int = 5000
) -> Record:
    """`d3 answer` on `count` fresh questions of ours. Given a CLEVR folder, also on its validation
    questions and on a file of CLOSURE's, from the true scenes and from the images that it has."""
    rows = []
    for name, file, source in [*(_real(clevr, closure) if clevr else ()), *_generated(count)]:
        with warnings.catch_warnings(action="ignore"):
            answers = answer_questions(file, skip_missing=True, **source)
        report = score(answers, file, skip_missing=True)
        rows.append(
            {"questions": name, "from": next(iter(source))}
            | {key: report[key] for key in ("n", "accuracy", "low", "high")}
            | {"null": sum(line["answer"] is None for line in answers)}
        )
    figures = {"parser": file_digest(SHIPPED_PARSER), "rows": rows}
    return benchmark_record("answers", figures, {"detector": detector.VERSION})
