"""D3 applied to two question files."""

from dataclasses import replace
from fractions import Fraction

from d3core.datasets.mixing import parse_share, replacements
from d3core.datasets.question_files import QuestionFile
from d3core.errors import InputError
from d3core.files import located

_IDS_AND_NAMES = (("image_index", "image_filename"), ("image_id", "image"))


def _check_images(*files: QuestionFile) -> None:
    """Trainers find an image by its id, so an id that names two would pair questions wrongly."""
    named: dict[tuple[str, str], tuple[object, str]] = {}
    for file in files:
        for position, record in enumerate(file.records):
            for id_key, name_key in _IDS_AND_NAMES:
                if record.get(id_key) is None or not (name := record.get(name_key)):
                    continue
                first, path = named.setdefault((id_key, str(record[id_key])), (name, file.path))
                if first != name:
                    with file.at(position):
                        raise InputError(
                            f"{id_key} {record[id_key]} names {name!r} here but {first!r} in {path}"
                        )


def mix_files(
    base: QuestionFile, other: QuestionFile, fraction: str | float | Fraction = 0.3, seed: int = 0
) -> QuestionFile:
    """`base` with floor(fraction x its size) random records replaced by distinct ones of `other`.

    No field changes, so `question_index` may repeat.
    """
    parse_share(fraction)
    _check_images(base, other)
    with located(other.path):
        slots, picks = replacements(len(base.records), len(other.records), fraction, seed)
    records = list(base.records)
    for slot, pick in zip(slots, picks, strict=True):
        records[slot] = other.records[pick]
    return replace(base, records=records)
