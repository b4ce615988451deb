"""A download's questions as arrays, which are made once and kept in `<runs>/cache`."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from d3core.datasets import nouns, photo_splits
from d3core.datasets.photo_downloads import question_files
from d3core.datasets.photo_files import Entry, answer_of, image_of, read_entries
from d3core.errors import InputError
from d3core.files import StrPath, digest, file_digest, lock_for, replacing
from d3core.questions.vocabulary import SPECIAL, UNKNOWN, padded, tokenise
from d3core.randomness import stream_key
from d3core.studies.records import run_records

VERSION = 1
_SPLITS = [*photo_splits.SPLITS["tallyqa"], *photo_splits.SPLITS["gqa"], "simple", "complex"]
_OBJECT_IDS = re.compile(r" \([\d,-]+\)")


@dataclass(frozen=True)
class Download:
    name: str  # tallyqa or gqa
    digests: tuple[str, ...]  # of its question files
    folder: str = field(default="", repr=False)

    @classmethod
    def of(cls, name: str, folder: StrPath | None) -> Self:
        """Without a folder, the sample that the shipped runs were trained on."""
        if folder:
            return cls(name, tuple(map(file_digest, question_files(name, folder))), str(folder))
        return cls(name, _sample_digests(name))

    def identity(self) -> dict[str, Any]:
        versions = {"corpus": VERSION, "splits": photo_splits.VERSION}
        versions |= {"nouns": nouns.VERSION} if self.name == "tallyqa" else {}
        return {"name": self.name, "files": list(self.digests), "versions": versions}


@lru_cache
def _sample_digests(name: str) -> tuple[str, ...]:
    used = (record["config"].get("photos", {}) for record in run_records())
    return next((tuple(data["files"]) for data in used if data.get("name") == name), ())


class Corpus(NamedTuple):
    """N questions about M images. Tokens and answers are positions in their lists of names."""

    words: np.ndarray  # (N, L), padded with 0
    programs: np.ndarray  # (N, P), likewise
    answers: np.ndarray
    image_rows: np.ndarray
    splits: np.ndarray  # a bit for each of _SPLITS
    in_test_file: np.ndarray
    word_names: np.ndarray
    program_names: np.ndarray
    answer_names: np.ndarray
    images: np.ndarray  # (M,) paths within the download
    lots: np.ndarray  # (M,) random numbers that depend only on those paths

    def within(self, split: str) -> np.ndarray:
        return self.splits >> _SPLITS.index(split) & 1 == 1


def program_tokens(steps: list[dict[str, Any]]) -> Iterator[str]:
    """Each step's operation, the parts of its argument, and its inputs unless they are the usual
    ones. Object ids are left out, since a question does not tell them."""
    for number, step in enumerate(steps):
        yield f"op:{step['operation']}"
        parts = re.split(r"[,|]", _OBJECT_IDS.sub("", step["argument"]))
        yield from (f"arg:{part}" for part in filter(None, map(str.strip, parts)))
        if step["dependencies"] != ([] if step["operation"] == "select" else [number - 1]):
            yield f"on:{step['dependencies']}"


def _entries(name: str, path: Path, test: bool) -> Iterator[tuple[Entry, list[str]]]:
    if name == "gqa" or not test:
        return photo_splits.split_entries(name, path)
    kinds: dict[object, list[str]] = {"true": ["simple"], "false": ["complex"]}
    entries = read_entries(name, path)
    return ((e, kinds.get(str(e.record.get("issimple")).lower(), [])) for e in entries)


def _read(download: Download) -> Corpus:
    words, programs, answers = ({name: i for i, name in enumerate(SPECIAL)} for _ in range(3))
    images, rows = dict[str, int](), []

    def number(known: dict[str, int], name: str) -> int:
        return known.setdefault(name, len(known))

    for test, path in enumerate(question_files(download.name, download.folder)):
        for entry, splits in _entries(download.name, path, bool(test)):
            record = entry.record
            steps = record["semantic"] if download.name == "gqa" and splits else []
            with entry.within(path):
                rows.append(
                    (
                        [number(words, w) for w in tokenise(record["question"].lower())]
                        or [UNKNOWN],
                        [number(programs, token) for token in program_tokens(steps)] or [0],
                        number(answers, answer_of(record)),
                        number(images, image_of(download.name, record)),
                        sum(1 << _SPLITS.index(split) for split in splits),
                        bool(test),
                    )
                )
    texts, steps_of_each, *columns = zip(*rows, strict=True)
    names = (np.array(list(known)) for known in (words, programs, answers, images))
    lots = np.array([stream_key(0, image) for image in images])
    return Corpus._make(
        [padded(texts), padded(steps_of_each), *map(np.array, columns), *names, lots]
    )


@lru_cache(maxsize=1)
def _load(download: Download, path: Path) -> Corpus:
    with lock_for(path):
        damaged = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile)
        with suppress(*damaged), path.open("rb") as file, np.load(file) as stored:
            return Corpus._make(stored[name] for name in Corpus._fields)
        corpus = _read(download)
        with replacing(path) as scratch, scratch.open("wb") as out:
            np.savez(out, **corpus._asdict())
        return corpus


def load_corpus(download: Download, runs: StrPath) -> Corpus:
    """Only the first call on a runs folder needs spaCy."""
    if not download.folder:
        raise InputError(f"these runs are not stored, so give a {download.name} download as data")
    return _load(download, Path(runs, "cache", f"{digest(download.identity())}.npz").resolve())
