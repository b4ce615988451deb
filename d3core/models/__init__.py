"""The models, one to a file."""

import importlib
import inspect
import os
import pkgutil
import sys
from pathlib import Path

from d3core.errors import InputError, choose
from d3core.files import file_digest
from d3core.models.base import Model
from d3core.models.blind import Blind
from d3core.models.film import FiLM
from d3core.models.generators import SingleStream, TwoStream
from d3core.models.gpt2 import GPT2
from d3core.models.mac import MAC
from d3core.models.nsvqa import Parser, SymbolicExecutor
from d3core.models.on_programs import FiLMOnPrograms, MACOnPrograms
from d3core.models.sepstem import SepStem
from d3core.models.vnmn import VectorNMN

GENERATORS = {"single-stream": SingleStream, "two-stream": TwoStream, "nsvqa-parser": Parser}
MODELS: dict[str, type[Model]] = {
    "blind": Blind,
    "film": FiLM,
    "mac": MAC,
    "gpt2": GPT2,
    "vnmn-gt": VectorNMN,
    "sepstem-gt": SepStem,
    "film-gt": FiLMOnPrograms,
    "mac-gt": MACOnPrograms,
    **GENERATORS,
}
ON_PROGRAMS = {"film-gt": "film", "mac-gt": "mac"}  # each takes the other's sizes and recipe
# Models that are imported only when they are named.
ELSEWHERE = dict.fromkeys(["vlm", "vlm-as-is"], "d3core.vlm.model:VisionLanguageModel")
SYMBOLIC = "symbolic"
# Models that train nothing of their own: each joins a generator to an executor.
PIPELINES = {
    "vnmn": ("two-stream", "vnmn-gt"),
    "sepstem": ("two-stream", "sepstem-gt"),
    "nsvqa": ("nsvqa-parser", SYMBOLIC),
}
NAMES = (*MODELS, *PIPELINES, *ELSEWHERE)


def is_users(name: object) -> bool:
    return isinstance(name, str) and ":" in name


def _users_class(name: str) -> type[Model]:
    module, _, attribute = name.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), attribute)):
        raise InputError(f"model {name!r:.80}: write module:Class, as in my_model:Net")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    importlib.invalidate_caches()
    try:
        found = getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"model {name!r}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Model)):
        raise InputError(f"model {name!r} must be a subclass of d3core.Model")
    return found


def model_class(name: str) -> type[Model]:
    """A model's class; for a pipeline, its executor's. `module:Class` imports a user's own."""
    if is_users(name):
        return _users_class(name)
    if name == SYMBOLIC:
        return SymbolicExecutor
    if choose("model", name, NAMES) in ELSEWHERE:
        return pkgutil.resolve_name(ELSEWHERE[name])
    return MODELS[name] if name in MODELS else model_class(PIPELINES[name][1])


def model_version(name: str) -> int | str:
    """What stands for a model's code in a run's name: for a user's own, its file's content."""
    if not is_users(name):
        return model_class(name).version
    try:
        return file_digest(Path(inspect.getfile(model_class(name))))
    except (OSError, TypeError) as error:
        raise InputError(f"model {name!r} must be defined in a file") from error
