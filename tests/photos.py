"""Invented downloads in TallyQA's and GQA's layouts."""

import random
from pathlib import Path

from conftest import save
from PIL import Image

SHADES = {"red": (200, 20, 20), "blue": (20, 20, 200)}


def gqa_record(steps, image="1", answer="red", question="What colour is it?"):
    semantic = [
        {
            "operation": "relate" if i else "select",
            "argument": "mug (7)",
            "dependencies": [i - 1][:i],
        }
        for i in range(steps)
    ]
    return {"question": question, "imageId": image, "answer": answer, "semantic": semantic}


def shade(image):
    return list(SHADES)[int(image) % 2]


def gqa_download(folder, lengths=(2, 3, 3, 4), pictures=True):
    """Sixteen plain images to train on and eight to test on. The answer is the image's colour."""
    Path(folder, "images").mkdir(parents=True)
    for name, images in {"train": range(16), "val": range(16, 24)}.items():
        records = {
            f"{image}{i}": gqa_record(steps, str(image), shade(image), f"What {'is ' * steps}it?")
            for image in images
            for i, steps in enumerate(lengths)
        }
        save(Path(folder, f"{name}_balanced_questions.json"), records)
        for image in images if pictures else ():
            Image.new("RGB", (40, 30), SHADES[shade(image)]).save(
                Path(folder, f"images/{image}.jpg")
            )
    return folder


def tallyqa_download(folder, questions, count=300):
    """No images. Each image has two questions."""
    draw = random.Random(0)
    records = [
        {"question": draw.choice(questions), "answer": draw.randrange(3), "question_id": i}
        | {"image": f"{'VG_100K_2' if i % 6 < 2 else 'val2014'}/{i // 2}.jpg"}
        for i in range(count + 20)
    ]
    Path(folder).mkdir()
    save(Path(folder, "train.json"), records[:count])
    save(Path(folder, "test.json"), [r | {"issimple": r["answer"] > 0} for r in records[count:]])
    return folder
