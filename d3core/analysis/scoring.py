"""Scores anyone's predictions."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from d3core.analysis.intervals import accuracy_interval
from d3core.datasets.question_files import QuestionFile
from d3core.errors import InputError
from d3core.questions.answers import answer_kind, wrong_type
from d3core.questions.executor import answer_text
from d3core.questions.programs import parse_program


def _normal(answer: object) -> str:
    return answer_text(answer).strip().lower()


def _pair(predictions: Sequence[dict[str, Any]], file: QuestionFile, source: str) -> dict[int, Any]:
    """Each answered question's position and prediction. Repeats of an id pair up in order."""
    asked, given = defaultdict(list), defaultdict(list)
    for position in range(len(file.records)):
        asked[answer_text(file.index(position))].append(position)
    for position, prediction in enumerate(predictions):
        if not {"question_index", "answer"} <= prediction.keys():
            raise InputError(
                f"{source}: prediction {position} needs a question_index and an answer"
            )
        given[answer_text(prediction["question_index"])].append(prediction["answer"])
    paired: dict[int, Any] = {}
    for index, answers in given.items():
        if len(answers) != len(asked[index]):
            raise InputError(
                f"{source}: question_index {index:.40} has {len(answers)} predictions, "
                f"but {len(asked[index])} questions in {file.path}"
            )
        paired.update(zip(asked[index], answers, strict=True))
    return paired


def _truth(file: QuestionFile, position: int) -> tuple[str, str, str]:
    """A question's answer, type and image. With no program, its type is its answer's kind."""
    record = file.records[position]
    with file.at(position):
        if record.get("answer") is None:
            raise InputError("its label is missing, so accuracy cannot be measured")
        answer, program = _normal(record["answer"]), record.get("program")
        kind = parse_program(program)[-1].function if program else answer_kind(answer)
    image = record.get("image_filename") or record.get("image_index", f"question {position}")
    return answer, kind, str(image)


def score(
    predictions: Sequence[dict[str, Any]],
    file: QuestionFile,
    *,
    skip_missing: bool = False,
    source: str = "predictions",
) -> dict[str, Any]:
    """Accuracy with its 95% interval, and `wrong_type`, in percent: overall and `by_type`.

    A question with no prediction is wrong, unless `skip_missing` leaves it out.
    """
    paired = _pair(predictions, file, source)
    missing = [position for position in range(len(file.records)) if position not in paired]
    positions = sorted(paired) if skip_missing else range(len(file.records))
    if not positions:
        raise InputError(f"{file.path}: there are no questions to score")
    true, kinds, images = zip(*(_truth(file, position) for position in positions), strict=True)
    answered = np.array([paired.get(position) is not None for position in positions])
    predicted = [_normal(paired.get(position)) for position in positions]
    right = answered & np.array(
        [ours == truth for ours, truth in zip(predicted, true, strict=True)]
    )
    mistyped, types, pictures = (
        answered & wrong_type(predicted, true),
        np.array(kinds),
        np.array(images),
    )
    if missing and not skip_missing:
        first = ", ".join(str(file.index(position)) for position in missing[:5])
        message = f"{len(missing):,} unanswered questions count as wrong: question_index {first}"
        warnings.warn(message + (", ..." if len(missing) > 5 else ""), stacklevel=2)

    def summary(rows: np.ndarray | slice) -> dict[str, Any]:
        low, high = accuracy_interval(right[rows], pictures[rows])
        shares = {"accuracy": 100 * right[rows].mean(), "low": low, "high": high}
        shares["wrong_type"] = 100 * mistyped[rows].mean()
        counts = {"n": len(right[rows]), "correct": int(right[rows].sum())}
        return counts | {name: round(float(value), 2) for name, value in shares.items()}

    by_type = {kind: summary(types == kind) for kind in sorted(set(kinds))}
    return summary(slice(None)) | {"missing": len(missing), "by_type": by_type}
