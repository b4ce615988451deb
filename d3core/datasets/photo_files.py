"""TallyQA's and GQA's question files, read and written one record at a time."""

import codecs
import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import Any, NamedTuple

import ijson

from d3core.errors import InputError
from d3core.files import DEEPEST, StrPath, located, replacing

_LAYOUTS = {
    "tallyqa": ("start_array", "a list of questions"),
    "gqa": ("start_map", "an object that maps ids to questions"),
}
_NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_LONGEST = 1000  # characters in a question
_STEP = {"operation": str, "argument": str, "dependencies": list}


class Entry(NamedTuple):
    key: int | str  # its position in TallyQA's list, or GQA's question id
    record: dict[str, Any]

    def within(self, path: StrPath) -> AbstractContextManager[None]:
        """Errors raised inside name this file and question."""
        return located(f"{path}: question {self.key!r:.40}")


def text_of(record: dict[str, Any], key: str) -> str:
    if not isinstance(value := record.get(key), str) or not value.strip():
        raise InputError(f"it needs {key!r}, as text, not {value!r:.40}")
    return value


def _name_of(record: dict[str, Any], key: str) -> str:
    """Text, or a whole number as text."""
    value: Any = record.get(key)
    whole = type(value) in (int, float) and value == int(value)
    return str(int(value)) if whole else text_of(record, key).strip()


def answer_of(record: dict[str, Any]) -> str:
    return _name_of(record, "answer").lower()


def image_of(name: str, record: dict[str, Any]) -> str:
    """The image's path within its download."""
    image = text_of(record, "image") if name == "tallyqa" else f"{_name_of(record, 'imageId')}.jpg"
    if image.startswith("/") or ".." in PurePosixPath(image).parts or "\0" in image:
        raise InputError(f"its image, {image!r:.80}, must be a path within the download")
    return image


def steps_of(record: dict[str, Any]) -> list[dict[str, Any]]:
    """A GQA question's program."""
    if not isinstance(steps := record.get("semantic"), list) or not steps:
        raise InputError(
            "it needs a program, 'semantic'; GQA's test and submission files have none"
        )
    for number, step in enumerate(steps):
        if not isinstance(step, dict) or any(type(step.get(k)) is not v for k, v in _STEP.items()):
            raise InputError(f"step {number} needs an operation, an argument and its dependencies")
    return steps


def _members(name: str, path: StrPath, events: Iterator[tuple[str, Any]]) -> Iterator[Entry]:
    """Each member of the outermost list or object."""
    opening, layout = _LAYOUTS[name]
    if next(events)[0] != opening:
        raise InputError(f"{path}: a {name} file is {layout}, and this is not")
    key, depth, builder = 0, 0, ijson.ObjectBuilder()
    for event, value in events:
        if not depth and event == "map_key":
            key = value
        elif (depth := depth + _NESTING.get(event, 0)) >= 0:
            builder.event(event, value)
            if depth > DEEPEST:
                raise InputError(f"{path}: question {key!r:.40}: it is nested too deeply")
            if not depth:
                yield Entry(key, builder.value)
                key, builder = key + 1 if name == "tallyqa" else key, ijson.ObjectBuilder()


def read_entries(name: str, path: StrPath) -> Iterator[Entry]:
    """Each record of a `tallyqa` or `gqa` file. All have a question and, in GQA, a program."""
    count = 0
    try:
        with open(path, "rb") as file:
            # ijson would prefer the file's own `readinto`, which passes on a byte order mark.
            content = SimpleNamespace(read=codecs.EncodedFile(file, "utf-8", "utf-8-sig").read)
            for entry in _members(name, path, ijson.basic_parse(content, use_float=True)):
                with entry.within(path):
                    if not isinstance(entry.record, dict):
                        raise InputError("it is not an object")
                    if len(text_of(entry.record, "question")) > _LONGEST:
                        raise InputError(f"it is over {_LONGEST:,} characters long")
                    if name == "gqa":
                        steps_of(entry.record)
                yield entry
                count += 1
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: not valid JSON after {count:,} questions: {cause}") from error
    if not count:
        raise InputError(f"{path}: it holds no questions")


@contextmanager
def entry_writer(name: str, path: StrPath) -> Iterator[Callable[[Entry], None]]:
    """A function that adds a record to a new file, which appears only if the block succeeds."""
    brackets, separator = "{}" if name == "gqa" else "[]", "\n"

    def write(entry: Entry) -> None:
        nonlocal separator
        key = f"{json.dumps(entry.key)}: " if name == "gqa" else ""
        file.write(separator + key + json.dumps(entry.record))
        separator = ",\n"

    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write(brackets[0])
        yield write
        file.write(f"\n{brackets[1]}\n")
