"""The models, one to a file."""

from d3core.errors import choose
from d3core.models.base import Model
from d3core.models.blind import Blind
from d3core.models.mac import MAC

MODELS: dict[str, type[Model]] = {"blind": Blind, "mac": MAC}


def model_class(name: str) -> type[Model]:
    return MODELS[choose("model", name, MODELS)]
