"""Run records and benchmark records on disk."""

import base64
import platform
import re
import subprocess
import zlib
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from d3core.errors import InputError
from d3core.files import StrPath, check_format, located, read_json, write_json

FORMAT = 1
SORTED_FORMAT = 2  # a run's record whose predictions may be `sorted`, to take half the room
GROUPS = 100  # of test images, for the jackknife. Records of photographs keep a sum for each
Record = dict[str, Any]
_PACKAGE = Path(__file__).parents[1]
_MOST_PACKED = 2**28  # bytes in a column; a paper-scale test's programs take 4 MB
_RUN = {"run": str, "config": dict, "variant": str, "base": str, "studies": list, "curve": list}
_CONFIG = dict.fromkeys(("model", "vision", "scale", "train_set", "precision"), str)
_SCORES = {"test_set": str, "palette": str, "metrics": dict}


def shipped(name: str) -> Path:
    """The folder of `records`, `notebooks` or the book's `figures`, installed or checked out."""
    installed = _PACKAGE / "shipped" / name
    in_checkout = _PACKAGE.parent / (name if name == "notebooks" else f"book/{name}")
    return installed if installed.is_dir() else in_checkout


def pack(values: np.ndarray) -> str:
    """Whole numbers as text: little-endian int32, byte plane by byte plane, zlib, then base64."""
    planes = values.astype("<i4")[:, None].view(np.uint8).T
    content = planes.tobytes()
    # Answers have few repeats that are worth a reference, and pack better without the search.
    runs_only = zlib.compressobj(9, strategy=zlib.Z_RLE)
    packed = (zlib.compress(content, 9), runs_only.compress(content) + runs_only.flush())
    return base64.b64encode(min(packed, key=len)).decode()


class _Sorted(str):
    """A packed column that is in the `_order` of its test's questions."""

    test: Path


@lru_cache(maxsize=128)
def _order(test: Path) -> np.ndarray:
    """By true answer and then by program, which puts like predictions together."""
    stored = read_record(test)
    with located(str(test)):
        answers, programs = (unpack(stored.get(name, "")) for name in ("answers", "programs"))
        if not len(answers) or len(programs) % len(answers):
            raise InputError("its answers and programs differ in number")
    return np.lexsort((*programs.reshape(len(answers), -1).T[::-1], answers))


def _test_beside(path: StrPath, key: str) -> Path:
    return Path(path).absolute().parent / "tests" / f"{key}.json"


def unpack(text: str) -> np.ndarray:
    try:
        content = (stream := zlib.decompressobj()).decompress(base64.b64decode(text), _MOST_PACKED)
        planes = np.frombuffer(content, np.uint8).reshape(4, -1)
    except (zlib.error, ValueError, TypeError) as error:
        raise InputError(f"a packed column is damaged: {error}") from error
    if not stream.eof:
        raise InputError("a packed column is cut short, or too long")
    values = np.ascontiguousarray(planes.T).view("<i4")[:, 0]
    if isinstance(text, _Sorted):
        if len(order := _order(text.test)) != len(values):
            raise InputError(f"{text.test}: it has {len(order)} questions, not {len(values)}")
        values[order] = values.copy()
    return values


def environment(hardware: str) -> dict[str, Any]:
    """What a record notes but a run's name ignores."""
    commit = None
    if (_PACKAGE.parent / ".git").exists():
        command = ["git", "-C", str(_PACKAGE), "describe", "--always", "--dirty"]
        with suppress(OSError):
            commit = subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    libraries = {name: metadata.version(name) for name in ("torch", "numpy", "numba")}
    return {
        "hardware": hardware,
        "python": platform.python_version(),
        **libraries,
        "commit": commit,
    }


def write_record(path: StrPath, content: Record) -> None:
    write_json(path, {"format": FORMAT, **content}, indent=None if "run" in content else 1)


def write_sorted(path: StrPath, record: Record) -> None:
    """Write a run's record in less room. Its tests must be in the same runs folder."""

    def tightened(key: str, scores: Record) -> Record:
        if "predictions" not in scores or "photos" in record["config"]:
            return scores
        order = _order(_test_beside(path, key))
        return scores | {"predictions": pack(unpack(scores["predictions"])[order]), "sorted": True}

    evaluations = {key: tightened(key, scores) for key, scores in record["evaluations"].items()}
    write_record(path, record | {"format": SORTED_FORMAT, "evaluations": evaluations})


def read_record(path: StrPath) -> Record:
    """A record of any kind."""
    record = read_json(path)
    with located(str(path)):
        check_format(record.get("format") if isinstance(record, dict) else None, SORTED_FORMAT)
    return record


def stored_benchmark(name: str) -> Record:
    return read_record(shipped("records") / "benchmarks" / f"{name}.json")


def _require(part: object, kinds: Mapping[str, type]) -> None:
    for key, kind in kinds.items():
        if not isinstance(part, dict) or not isinstance(part.get(key), kind):
            raise InputError(f"not the record of a run, or damaged: it has no proper {key!r}")


def read_run(path: StrPath) -> Record:
    record = read_record(path)
    with located(str(path)):
        _require(record, _RUN | {"evaluations": dict})
        _require(record["config"], _CONFIG | {"seed": int, "recipe": dict})
        for key, scores in record["evaluations"].items():
            _require(scores, _SCORES)
            if scores.get("sorted"):
                _require(scores, {"predictions": str})
                scores["predictions"] = _Sorted(scores["predictions"])
                scores["predictions"].test = _test_beside(path, key)
    return record


def run_records(
    runs: StrPath | None = None, seeds: Container[int] | None = None
) -> Iterator[Record]:
    """The records in a runs folder, by default the shipped ones; of these `seeds`, if given."""
    folder = shipped("records") if runs is None else Path(runs)
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    paths = sorted(
        path for path in folder.iterdir() if re.fullmatch(r"[0-9a-f]{16}\.json", path.name)
    )
    return (run for run in map(read_run, paths) if seeds is None or run["config"]["seed"] in seeds)
