"""Which stored runs belong together, and which may be set against each other."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from d3core.analysis.contrasts import Contrast
from d3core.datasets.mixing import parse_mix
from d3core.files import digest
from d3core.studies.config import departures_of, spelt
from d3core.studies.records import Record
from d3core.studies.scales import load_scale

PLACE = ("scale", "vision", "precision", "scenes", "photos")
SETTING = (*PLACE, "train_size")
DESIGN = ("architecture", "recipe", "versions")
_TRAINING = ("steps", "lr", "batch_size", "recipe", "curriculum")
Arm = list[Record]  # runs that differ only in seed


def conditions(record: Record, keys: Iterable[str], varied: Sequence[str] = ()) -> str:
    """What two runs must share to be compared. They may differ in the settings `varied`."""
    notes = sorted(note for note in departures_of(record).items() if note[0] not in varied)
    ignored = (*varied, "criterion") if "steps" in varied else varied
    recipe = {key: value for key, value in record["config"]["recipe"].items() if key not in ignored}
    config = record["config"] | {"recipe": recipe}
    return digest([notes, *(config.get(key) for key in keys)])


def arms_of(records: Iterable[Record]) -> dict[tuple[str, str], list[Arm]]:
    """The arms for each model and mix."""
    arms: dict[tuple[str, str], dict[str, Arm]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        where = record["config"]["model"], record["config"]["train_set"]
        arms[where][conditions(record, SETTING + DESIGN)].append(record)
    return {where: list(found.values()) for where, found in arms.items()}


def steps_taken(record: Record) -> int:
    return record.get("steps", record["config"]["recipe"]["steps"])


def comparable(contrast: Contrast, first: Record, second: Record) -> bool:
    if contrast.varied == "training":  # the second has none, so it serves for any amount
        return conditions(first, PLACE, _TRAINING) == conditions(second, PLACE, _TRAINING)
    keys = SETTING + DESIGN if contrast.sides[0].model == contrast.sides[1].model else SETTING
    if len({conditions(run, keys, [contrast.varied]) for run in (first, second)}) > 1:
        return False
    one, other = first["config"], second["config"]
    return {
        "": True,
        "steps": steps_taken(first) > steps_taken(second),
        "curriculum": "curriculum" in other and "curriculum" not in one,
        "pretraining": [departures_of(run).get("pretraining", "") for run in (first, second)]
        == [side.pretraining for side in contrast.sides],
    }[contrast.varied]


def departures(record: Record, unsaid: Sequence[str] = ()) -> str:
    """How a run differs from its scale's standard one, leaving out the settings `unsaid`."""
    config, notes = record["config"], departures_of(record)
    usual = None  # on photographs, the whole base set
    if "photos" not in config:
        hops = parse_mix(config["train_set"]).base.meets_hops
        usual = load_scale(config["scale"]).amounts(hops, "few" in config)["train_size"]
    notes |= {"few": True} if "few" in config else {}
    notes |= {"train_size": config["train_size"]} if config["train_size"] != usual else {}
    notes |= {config["precision"]: True} if config["precision"] != "fp32" else {}
    return spelt({key: value for key, value in notes.items() if key not in unsaid})
