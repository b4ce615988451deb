"""Answers to the questions in a file: by their programs, or by a trained model."""

import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from d3core.datasets.question_files import QuestionFile, match_images, match_scenes
from d3core.errors import InputError
from d3core.files import StrPath
from d3core.parallel import progress
from d3core.questions.executor import IllPosedError, execute
from d3core.questions.programs import parse_program
from d3core.questions.vocabulary import UNKNOWN, Tokens, padded, tokenise
from d3core.world.scenes import Scenes

Predictions = list[dict[str, Any]]


def execute_questions(
    file: QuestionFile, scenes: Scenes, *, skip_missing: bool = False, allow_ill_posed: bool = False
) -> Predictions:
    """Run each question's program on its scene.

    A description that fits no object, or several, is an error; `allow_ill_posed` answers None.
    """
    rows, predictions = match_scenes(file, scenes, skip_missing), []
    with progress("execute", int((rows >= 0).sum()), "questions") as bar:
        for position in np.flatnonzero(rows >= 0).tolist():
            with file.at(position):
                program = parse_program(file.records[position].get("program"))
                try:
                    answer = execute(program, scenes, rows[position])
                except IllPosedError as error:
                    if not allow_ill_posed:
                        raise InputError(f"{error} (--allow-ill-posed answers null)") from error
                    answer = None
            predictions.append({"question_index": file.index(position), "answer": answer})
            bar.update()
    return predictions


def _words(file: QuestionFile, positions: Sequence[int], known: Tokens) -> np.ndarray:
    """Only a question's first word has a capital in CLEVR, so people's own cases are put right."""
    rows, unknown = [], Counter[str]()
    for position in positions:
        text = file.records[position].get("question")
        with file.at(position):
            if not isinstance(text, str) or not (words := tokenise(text.lower())):
                raise InputError("it has no question text")
        if words[0].capitalize() in known.numbers:
            words[0] = words[0].capitalize()
        unknown.update(word for word in words if word not in known.numbers)
        rows.append([known.numbers.get(word) or UNKNOWN for word in words])
    if unknown:
        commonest = ", ".join(repr(word) for word, _ in unknown.most_common(5))
        warnings.warn(
            f"{file.path}: the model does not know {len(unknown)} words, such as {commonest}",
            stacklevel=3,
        )
    return padded(rows)


def answer_questions(
    file: QuestionFile,
    run: StrPath,
    *,
    scenes: Scenes | None = None,
    images: StrPath | None = None,
    skip_missing: bool = False,
    device: str = "auto",
) -> Predictions:
    """Answer from each question's text with a trained run, given `scenes` or a folder of `images`.

    Scenes are rendered for a run that reads pixels, and images perceived for one that reads scenes.
    """
    from d3core.studies.weights import load_trained
    from d3core.training.devices import pick_device
    from d3core.training.examples import Examples, predict
    from d3core.vision.front_ends import see

    trained, where = load_trained(run), pick_device(device)
    if scenes is not None and images is None:
        rows = match_scenes(file, scenes, skip_missing)
    elif scenes is None and images is not None:
        rows, paths = match_images(file, images, skip_missing)
    else:
        raise InputError("give either scenes or images")
    if not (positions := np.flatnonzero(rows >= 0).tolist()):
        return []
    words = _words(file, positions, trained.vocabulary.question)
    needed, image_rows = np.unique(rows[positions], return_inverse=True)
    source: Scenes | list[Path] = (
        [paths[row] for row in needed] if scenes is None else scenes[needed]
    )
    no_programs = np.zeros((len(words), 1), np.uint8)
    examples = Examples(see(trained.vision, source), image_rows, words, no_programs, where)
    answers, names = predict(trained.model.to(where), examples), trained.vocabulary.answer.names
    return [
        {"question_index": file.index(position), "answer": names[answer]}
        for position, answer in zip(positions, answers, strict=True)
    ]
