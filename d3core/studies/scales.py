"""The sizes and recipes of each scale, as declared in `scales.yaml`."""

from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from d3core.errors import choose
from d3core.models import ON_PROGRAMS, is_users
from d3core.models.base import Architecture
from d3core.training.recipes import Criterion, Recipe

# These make another model of the one that they list, so an experiment that declares one keeps it.
# Only book scale has them.
VARIANT_RECIPES = ("published", "grid")
RECIPES = ("converge", "fixed", *VARIANT_RECIPES)


@dataclass(frozen=True)
class Scale:
    vision: str  # the usual front end
    backbone: str
    test_size: int
    large_budget: int  # of questions, in the study of complexity
    data: dict[str, Any]
    no_hops: dict[str, Any]
    models: dict[str, dict[str, Any]]
    grid: dict[str, dict[str, Any]]
    photos: dict[str, dict[str, Any]]
    few: dict[str, Any]
    stages: dict[str, Any]
    front_ends: dict[str, dict[str, dict[str, Any]]]
    recipes: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)

    def amounts(self, hops: bool, few: bool = False) -> dict[str, Any]:
        return self.few if few else self.data if hops else self.no_hops

    def changes(self, recipe: str, model: str) -> dict[str, Any]:
        """What a named recipe changes for a model; nothing if it does not list the model."""
        table, name = self.recipes.get(recipe, {}), ON_PROGRAMS.get(model, model)
        listed = name in table or is_users(name)
        return table.get("all", {}) | table.get(name, {}) if listed else {}

    def design(
        self,
        model: str,
        grid: bool,
        hops: bool = True,
        photos: bool = False,
        few: bool = False,
        recipe: str = "fixed",
        vision: str = "",
    ) -> tuple[Architecture, Recipe]:
        settings: dict[str, Any] = {}
        applies = [(self.grid, grid), (self.photos, photos), (self.few["models"], few)]
        applies += [(table, name == vision) for name, table in self.front_ends.items()]
        for table in [self.models, *(table for table, wanted in applies if wanted)]:
            settings |= table.get("all", {}) | table.get(ON_PROGRAMS.get(model, model), {})
        settings |= self.changes(recipe, model)
        criterion = settings.pop("criterion", None)
        if not hops and criterion:
            criterion = criterion | self.no_hops["criterion"]
        elif not (hops or few):
            settings["steps"] = round(settings["steps"] * self.no_hops["share_of_steps"])
        sizes = {f.name: settings.pop(f.name) for f in fields(Architecture) if f.name in settings}
        criterion = criterion and Criterion(**criterion)
        return Architecture(**sizes), Recipe(**settings, criterion=criterion)


@cache
def _scales() -> dict[str, Scale]:
    declared = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return {name: Scale(**settings) for name, settings in declared.items()}


def load_scale(name: str) -> Scale:
    return _scales()[choose("scale", name, _scales())]
