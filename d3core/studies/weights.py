"""A trained model on disk, with the vocabulary and front end that it needs."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError, safe_open

from d3core.errors import InputError
from d3core.files import StrPath, check_format, located, replacing
from d3core.models import model_class
from d3core.models.base import Model, ModelSizes
from d3core.questions.vocabulary import Vocabulary
from d3core.studies.records import read_run
from d3core.studies.sources import vision_versions

FORMAT = 1


@dataclass(frozen=True)
class Trained:
    name: str  # the model's, such as `mac`
    model: Model
    vision: str
    vocabulary: Vocabulary


def weights_path(record: Path) -> Path:
    return record.parent / "weights" / f"{record.stem}.safetensors"


def _versions(name: str, vision: str) -> dict[str, int]:
    return {"model": model_class(name).version, **vision_versions(vision)}


def save_trained(trained: Trained, path: Path) -> None:
    about = {
        "format": FORMAT,
        "model": trained.name,
        "sizes": asdict(trained.model.sizes),
        "vision": trained.vision,
        "versions": _versions(trained.name, trained.vision),
        "vocabulary": trained.vocabulary.to_json(),
    }
    weights = {name: value.cpu().clone() for name, value in trained.model.state_dict().items()}
    with replacing(path) as scratch:
        scratch.write_bytes(safetensors.torch.save(weights, {"d3core": json.dumps(about)}))


def load_trained(path: StrPath) -> Trained:
    """Load a run by the path of its record, or of its weights."""
    path = Path(path)
    if path.suffix != ".safetensors":
        read_run(path)
        path = weights_path(path)
    with located(str(path)):
        if not path.is_file():
            raise InputError("there are no such weights; `d3 train` makes them")
        try:
            with safe_open(path, "pt") as file:
                about = json.loads((file.metadata() or {})["d3core"])
            check_format(about.get("format"), FORMAT)
            if about["versions"] != _versions(about["model"], about["vision"]):
                raise InputError(
                    f"it was trained with other versions of its parts: {about['versions']}"
                )
            model = model_class(about["model"])(ModelSizes(**about["sizes"]))
            model.load_state_dict(safetensors.torch.load_file(path))
            vocabulary = Vocabulary.from_json(about["vocabulary"])
        except (SafetensorError, KeyError, TypeError, RuntimeError, json.JSONDecodeError) as error:
            raise InputError(f"not the weights of a run, or damaged: {error!s:.100}") from error
    return Trained(about["model"], model.eval(), about["vision"], vocabulary)
