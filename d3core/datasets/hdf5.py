"""The HDF5 form of questions that CLEVR's trainers read, and its `vocab.json`."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from d3core.errors import InputError, at_least
from d3core.files import LARGEST_FILE, StrPath, located, read_json, replacing, write_json
from d3core.questions.executor import answer_text
from d3core.questions.programs import from_prefix, parse_program, program_nodes, to_prefix
from d3core.questions.vocabulary import (
    CLEVR,
    END,
    START,
    Tokens,
    Vocabulary,
    padded,
    sentence,
    tokenise,
)

_NUMBERS = {
    "image_idxs": "image_index",
    "orig_idxs": "question_index",
    "question_families": "question_family_index",
}


def is_hdf5(path: StrPath) -> bool:
    return Path(path).suffix.lower() in (".h5", ".hdf5")


def read_vocabulary(path: StrPath) -> Vocabulary:
    content = read_json(path)
    with located(str(path)):
        return Vocabulary.from_json(content)


def _columns(path: StrPath, vocabulary: Vocabulary) -> dict[str, list[Any]]:
    tokens = {
        "questions": vocabulary.question,
        "programs": vocabulary.program,
        "answers": vocabulary.answer,
    }
    try:
        with h5py.File(path, "r") as file:
            stored = [
                name for name in (*tokens, *_NUMBERS) if isinstance(file.get(name), h5py.Dataset)
            ]
            if sum(file[name].nbytes for name in stored) > LARGEST_FILE:
                raise InputError(f"it unpacks to over the {LARGEST_FILE:,} bytes that are read")
            arrays = {name: np.asarray(file[name]) for name in stored}
    except OSError as error:
        raise InputError(f"cannot be read as HDF5: {error}") from error
    if "questions" not in arrays or "image_idxs" not in arrays:
        raise InputError("it needs the datasets 'questions' and 'image_idxs'")
    # Some tools store an empty array where a split has no programs or answers.
    arrays = {name: array for name, array in arrays.items() if array.size or name == "questions"}
    for name, array in arrays.items():
        axes = 2 if name in ("questions", "programs") else 1
        if (
            array.ndim != axes
            or array.dtype.kind not in "iu"
            or len(array) != len(arrays["questions"])
        ):
            raise InputError(
                f"{name!r} must be whole numbers on {axes} axes, a row for each question"
            )
        if (
            name in tokens
            and (outside := np.argwhere((array < 0) | (array >= len(tokens[name])))).size
        ):
            raise InputError(
                f"question {outside[0, 0]}: {name!r} has a number that the vocabulary lacks"
            )
    return {name: array.tolist() for name, array in arrays.items()}


def read_hdf5(path: StrPath, vocab: StrPath | None = None) -> list[dict[str, Any]]:
    """The questions as JSON records. The vocabulary is by default the `vocab.json` beside them."""
    vocabulary = read_vocabulary(vocab or Path(path).with_name("vocab.json"))
    with located(str(path)):
        columns = _columns(path, vocabulary)
    records = []
    for row, words in enumerate(columns["questions"]):
        record = {key: columns[name][row] for name, key in _NUMBERS.items() if name in columns}
        record["question"] = sentence(vocabulary.question.decode(words))
        if "programs" in columns:
            with located(f"{path}: question {row}"):
                program = from_prefix(vocabulary.program.decode(columns["programs"][row]))
            record["program"] = program_nodes(program)
        if "answers" in columns:
            record["answer"] = vocabulary.answer.names[columns["answers"][row]]
        records.append(record)
    return records


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(record.get("question"), str):
        raise InputError("it has no question text")
    fields: dict[str, Any] = {
        "questions": tokenise(record["question"]),
        "image_idxs": at_least("image_index", record.get("image_index"), 0),
    }
    if record.get("program"):
        fields["programs"] = to_prefix(parse_program(record["program"]))
    if record.get("answer") is not None:
        fields["answers"] = [answer_text(record["answer"])]
    if (family := record.get("question_family_index")) is not None:
        fields["question_families"] = at_least("question_family_index", family, 0)
    return fields


def _numbered(rows: Sequence[list[str]], tokens: Tokens, vocab: Path) -> list[list[int]]:
    for position, row in enumerate(rows):
        if absent := [token for token in row if token not in tokens.numbers]:
            raise InputError(f"question {position}: {absent[0]!r:.60} is not in {vocab}")
    return [[tokens.numbers[token] for token in row] for row in rows]


def write_hdf5(
    records: Sequence[dict[str, Any]], path: StrPath, vocab: StrPath | None = None, source: str = ""
) -> None:
    """Number the records by the vocabulary file. If there is none yet it is written: CLEVR's own,
    extended by any other token that the records use. `source` names the records in errors."""
    vocab = Path(vocab or Path(path).with_name("vocab.json"))
    columns: dict[str, list[Any]] = {}
    for position, record in enumerate(records):
        with located(f"{source or path}: question {position}"):
            fields = _fields(record)
            if position and fields.keys() != columns.keys():
                differing = ", ".join(sorted(fields.keys() ^ columns.keys()))
                raise InputError(f"HDF5 needs {differing} for all questions or for none")
        for name, value in fields.items():
            columns.setdefault(name, []).append(value)
    if not columns:
        raise InputError(f"{source or path}: there are no questions to write")
    names = ("questions", "programs", "answers")
    if vocab.exists():
        vocabulary = read_vocabulary(vocab)
    else:
        used = ({token for row in columns.get(name, []) for token in row} for name in names)
        known = vars(CLEVR).values()
        vocabulary = Vocabulary(
            *(Tokens.of({*a.names, *b}) for a, b in zip(known, used, strict=True))
        )
    content = io.BytesIO()
    with h5py.File(content, "w") as file, located(source or str(path)):
        file["orig_idxs"] = np.arange(len(records), dtype=np.int64)
        for name, tokens in zip(names, vars(vocabulary).values(), strict=True):
            if rows := _numbered(columns.pop(name, []), tokens, vocab):
                marked = padded([[START, *row, END] for row in rows])
                file[name] = marked[:, 1].astype(np.int64) if name == "answers" else marked
        for name, values in columns.items():
            file[name] = np.array(values, np.int64)
    with replacing(path) as scratch:
        scratch.write_bytes(content.getvalue())
        if not vocab.exists():
            write_json(vocab, vocabulary.to_json(), indent=1)
