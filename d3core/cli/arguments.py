"""Pieces that several commands share."""

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NoReturn, TypeAlias

import d3core
from d3core.errors import InputError

Options: TypeAlias = argparse.Namespace
Commands: TypeAlias = "argparse._SubParsersAction[Parser]"

_ROLES = ("question", "answer", "image", "type")
RECIPE = ("--steps", "--train-size", "--lr", "--batch-size")
READING = (*(f"--{role}-column" for role in _ROLES), "--encoding", "--annotations")
MIXING = (
    "--out",
    "--seed",
    "--fraction",
    "--renumber",
    *(f"--other-{role}-column" for role in _ROLES[:3]),
)
_SHARED: dict[str, dict[str, Any]] = {
    "--out": {"required": True, "metavar": "FILE", "help": "where to write"},
    "--seed": {"type": int, "default": 0, "help": "default: 0"},
    "--jobs": {"type": int, "help": "cores to use; default: all, but one run at a time on a GPU"},
    "--device": {"default": "auto", "help": "auto (the default), cpu, cuda or cuda:N"},
    "--runs": {
        "default": "runs",
        "metavar": "DIR",
        "help": "records, weights and caches; default: runs",
    },
    "--scale": {"default": "book", "help": "smoke, book (the default) or paper"},
    "--vision": {
        "help": "objects (the default), scene or resnet (the default at paper scale); on "
        "photographs, resnet (the default), siglip or boxes"
    },
    "--data": {
        "metavar": "DIR",
        "help": "a download: CoGenT in place of our renders, or TallyQA, GQA or DAQUAR",
    },
    "--recipe": {"help": "converge, fixed, published or grid; default: converge, or a study's own"},
    "--vocab": {"metavar": "FILE", "help": "for HDF5 questions; default: vocab.json beside them"},
    "--skip-missing": {
        "action": "store_true",
        "help": "leave out questions that lack their scene or image",
    },
    "--json": {"action": "store_true", "help": "print JSON"},
    "--seeds": {"help": "such as 0,1,2; default: those of the book, or 0 at smoke scale"},
    "--fraction": {"default": "0.3", "help": "the share to replace; default: 0.3"},
    "--backbone": {
        "help": "resnet18, resnet50, resnet101 or a .safetensors file; for vlm, a model's name or "
        "folder; for boxes, detr, owlvit or a file of boxes; default: the scale's"
    },
    **{
        flag: {"type": float if flag == "--lr" else int, "help": "default: the scale's"}
        for flag in RECIPE
    },
    **{
        f"--{role}-column": {"metavar": "NAME", "help": f"the column or nested key of the {role}"}
        for role in _ROLES
    },
    "--encoding": {
        "default": "utf-8-sig",
        "help": "of CSV, TSV or JSON Lines; or one a file, as in cp1252,utf-8; default: UTF-8",
    },
    **{
        f"--other-{role}-column": {"metavar": "NAME", "help": "in the second file, if it differs"}
        for role in _ROLES[:3]
    },
    "--renumber": {"action": "store_true", "help": "give every record its position as its id"},
    "--annotations": {"metavar": "FILE", "help": "VQA's answers; default: beside the questions"},
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def command(
    commands: Commands, name: str, handler: Callable[[Options], None], *shared: str
) -> Parser:
    """Add a command, described by its handler's docstring, with some of the shared flags."""
    parser = commands.add_parser(name, help=handler.__doc__, description=handler.__doc__)
    parser.set_defaults(handler=handler)
    for flag in shared:
        parser.add_argument(flag, **_SHARED[flag])
    return parser


def values(options: Options, flags: Sequence[str]) -> dict[str, Any]:
    """What was given for those of these flags that the command has, by their names in Python."""
    names = (flag.removeprefix("--").replace("-", "_") for flag in flags)
    return {name: getattr(options, name) for name in names if name in options}


def reading(options: Options) -> Any:
    return d3core.Reading(**values(options, READING))


def other_reading(options: Options) -> Any:
    given = {f"{role}_column": getattr(options, f"other_{role}_column") for role in _ROLES[:3]}
    return replace(reading(options).for_another_file(), **{k: v for k, v in given.items() if v})


def cuts(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d+),(\d+)", text)):
        raise argparse.ArgumentTypeError(f"expected two numbers such as 5,8, not {text!r}")
    return int(found[1]), int(found[2])


def size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d+)[xX](\d+)", text)):
        raise argparse.ArgumentTypeError(f"expected a size such as 480x320, not {text!r}")
    return int(found[1]), int(found[2])


def span(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d+)(?:-(\d+))?", text)):
        raise argparse.ArgumentTypeError(f"expected a range such as 3-10, not {text!r}")
    return int(found[1]), int(found[2] or found[1])


def condition(text: str) -> tuple[str, str]:
    column, equals, wanted = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected such as model=mac,film, not {text!r}")
    return column, wanted


def sbatch_option(text: str) -> tuple[str, str | bool]:
    key, equals, value = text.partition("=")
    return key, value if equals else True
