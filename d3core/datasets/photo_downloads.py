"""Folders laid out as TallyQA and GQA are downloaded."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from d3core.errors import InputError
from d3core.files import StrPath

OFFICIAL_QUESTIONS = {"tallyqa": 249_318, "gqa": 943_000}  # in the training file
GQA_SITE = "GQA (cs.stanford.edu/people/dorarad/gqa)"
_GENOME = "Visual Genome (homes.cs.washington.edu/~ranjay/visualgenome)"
_COCO = "COCO 2014 (cocodataset.org)"
_LAYOUTS: dict[str, list[tuple[str, ...]]] = {  # the first whose training file is there is used
    "tallyqa": [("train.json", "test.json")],
    "gqa": [
        ("train_balanced_questions.json", "val_balanced_questions.json"),
        ("testdev_balanced_questions.json",),
    ],
}


def question_files(name: str, folder: StrPath) -> list[Path]:
    """The file to train on, and then the file to test on if there is one."""
    for layout in _LAYOUTS[name]:
        for home in (Path(folder), Path(folder, "questions1.2")):
            if (home / layout[0]).is_file():
                return [home / file for file in layout]
    wanted = " or ".join(layout[0] for layout in _LAYOUTS[name])
    raise InputError(f"{folder}: it has no {wanted}; data must be a {name} download")


def image_paths(name: str, folder: StrPath, images: Sequence[str]) -> list[Path]:
    """Where each image is: under the folder's `images/`, or else under the folder itself."""
    homes = Path(folder, "images"), Path(folder)
    found = [next(filter(Path.is_file, (home / i for home in homes)), None) for i in images]
    if missing := [image for image, path in zip(images, found, strict=True) if path is None]:
        sources = Counter(
            GQA_SITE if name == "gqa" else _GENOME if image.startswith("VG_") else _COCO
            for image in missing
        )
        raise InputError(
            f"{folder}: {len(missing):,} of {len(images):,} images are missing, such as "
            f"{missing[0]!r}; get {' and '.join(f'{n:,} from {s}' for s, n in sources.items())}, "
            "or choose only the model blind"
        )
    return list(filter(None, found))
