"""The paper's splits of TallyQA, by nouns, and of GQA, by program length."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from d3core.datasets.entries import Entry
from d3core.datasets.layouts import entry_writer
from d3core.datasets.nouns import count_nouns
from d3core.datasets.photo_files import photo_entries, photo_form
from d3core.errors import InputError, choose
from d3core.files import StrPath
from d3core.parallel import progress

VERSION = 1
SPLITS = {
    "tallyqa": ("1noun", "2nouns", "3plus-nouns", "cars-ind", "cars-d3", "cars-ood"),
    "gqa": ("gqa-short", "gqa-base", "gqa-long"),
}
COLOURS = (
    *("beige", "black", "blue", "brown", "gold", "gray", "green", "grey", "orange", "pink"),
    *("purple", "red", "silver", "tan", "white", "yellow"),
)
_AT_ONCE = 10_000  # questions for the tagger, which reads each distinct one once


def tallyqa_splits(question: str, nouns: int) -> list[str]:
    words = set(re.findall(r"[a-z]+", question.lower()))
    colour, car = bool(words.intersection(COLOURS)), bool(words & {"car", "cars"})
    holds = {
        "1noun": nouns == 1,
        "2nouns": nouns == 2,
        "3plus-nouns": nouns >= 3,
        "cars-ind": nouns == 2 and (car or not colour),
        "cars-d3": nouns == 1 and colour,
        "cars-ood": nouns >= 3 and colour and not car,
    }
    return [split for split, held in holds.items() if held]


def gqa_splits(steps: int) -> list[str]:
    return [SPLITS["gqa"][min(steps, 4) - 2]] if 2 <= steps <= 9 else []


def _split_entries(name: str, path: StrPath) -> Iterator[tuple[Entry, list[str]]]:
    entries = photo_entries(name, path)
    if name == "gqa":
        yield from ((entry, gqa_splits(len(entry.record["semantic"]))) for entry in entries)
    while batch := list(islice(entries, _AT_ONCE)):
        texts = [entry.record["question"] for entry in batch]
        yield from zip(batch, map(tallyqa_splits, texts, count_nouns(texts)), strict=True)


def split_entries(name: str, path: StrPath) -> Iterator[tuple[Entry, list[str]]]:
    """Each record of a file, with the splits that it belongs to."""
    with progress(f"read {Path(path).name}", 0, "questions") as bar:
        for pair in _split_entries(name, path):
            yield pair
            bar.update()


def split_file(name: str, path: StrPath, out: StrPath) -> dict[Path, int]:
    """Cut a `tallyqa` or `gqa` file into the paper's splits, one file each in the folder `out`.

    Records keep their order and every field. Returns each file's number of questions.
    """
    splits = SPLITS[choose("data set", name, SPLITS)]
    paths = {split: Path(out, f"{split.removeprefix('gqa-')}.json") for split in splits}
    if Path(path).resolve() in [target.resolve() for target in paths.values()]:
        raise InputError(f"{path}: one of its splits would replace it; choose another folder")
    sizes, left_out = dict.fromkeys(splits, 0), []
    with ExitStack() as files:
        writers = {
            s: files.enter_context(entry_writer(photo_form(name, ""), paths[s])) for s in splits
        }
        for entry, homes in split_entries(name, path):
            left_out += [] if homes else [entry.key]
            for split in homes:
                writers[split](entry)
                sizes[split] += 1
    if left_out:
        cause = "no noun was found" if name == "tallyqa" else "a split needs 2 to 9 steps"
        warnings.warn(
            f"{path}: {len(left_out):,} questions are in no split, such as question "
            f"{left_out[0]!r:.40}: {cause}",
            stacklevel=2,
        )
    return {paths[split]: size for split, size in sizes.items()}
