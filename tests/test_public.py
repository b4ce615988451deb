"""The public interface, pinned. Anything may be added to it, and nothing taken away or changed.

After adding, write the new pins with `python tests/test_public.py`, which refuses any other change.
"""

import argparse
import inspect
from pathlib import Path

import papermill
from conftest import ROOT

import d3core
from d3core.analysis import verdicts
from d3core.analysis.results import COLUMNS
from d3core.cli import build_parser
from d3core.models import NAMES
from d3core.questions.sets import built_in_sets

PINS = Path(__file__).with_name("public.txt")


def _parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = "" if parameter.kind >= parameter.KEYWORD_ONLY else f" at {place}"
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        yield f"python {name} {parameter.name}{where}{default}"


def interface():
    for name in d3core.__all__:
        yield f"python {name}"
        if not (inspect.isclass(found := getattr(d3core, name)) and issubclass(found, Exception)):
            yield from _parameters(name, found)
        if inspect.isclass(found):
            yield from (f"python {name}.{member}" for member in vars(found) if member[0] != "_")
    (commands,) = (a for a in build_parser()._actions if isinstance(a, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        for action in parser._actions[1:]:
            flag = f"command {name} {' '.join(action.option_strings) or action.dest}"
            yield flag + ("" if action.default is None else f" = {action.default!r}")
            yield from (f"{flag} {choice}" for choice in action.choices or ())
    for path in ROOT.glob("notebooks/*.ipynb"):
        yield from (f"notebook {path.stem} {key}" for key in papermill.inspect_notebook(str(path)))
    yield from (f"model {name}" for name in NAMES)
    yield from (f"set {name}" for name in built_in_sets())
    for table, columns in {"results": COLUMNS, "claims": verdicts.COLUMNS}.items():
        yield from (f"column {table} {name} at {place}" for place, name in enumerate(columns))


def test_nothing_public_is_lost_or_unpinned():
    today, pinned = set(interface()), set(PINS.read_text().splitlines())
    assert not pinned - today, "programs that use these would break"
    assert not today - pinned, "these are new: pin them, or make them private"


if __name__ == "__main__":
    assert not (lost := set(PINS.read_text().splitlines()) - set(interface())), lost
    PINS.write_text("".join(f"{line}\n" for line in sorted(set(interface()))))
