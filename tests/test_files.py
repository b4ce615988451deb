import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import load, save

import d3core
from d3core.files import replacing
from d3core.questions.programs import parse_program
from d3core.questions.vocabulary import CLEVR


@pytest.fixture
def questions(d3, scenes_file):
    d3("questions", "2-hop-a", "--scenes", scenes_file, "--count", 50, "--out", "q.json")
    return load("q.json", "questions")


@pytest.mark.parametrize(
    ("dialect", "first_step", "answer_types"),
    [
        ("clevr", {"function": "scene", "inputs": [], "value_inputs": []}, {str}),
        ("generator", {"type": "scene", "inputs": [], "value_inputs": []}, {bool, int}),
        ("d3", {"function": "scene", "inputs": [], "value_inputs": []}, {str, int}),
        ("template", {"type": "scene", "inputs": []}, {bool, int}),
    ],
)
def test_every_dialect_is_written_and_read_back(
    d3, scenes_file, questions, dialect, first_step, answer_types
):
    d3("convert", "questions", "q.json", "--dialect", dialect, "--out", "other.json")
    other = load("other.json", "questions")
    assert other[0]["program"][0] == first_step
    assert {type(q["answer"]) for q in other} == answer_types
    d3("execute", "other.json", "--scenes", scenes_file, "--out", "a.json")
    assert (
        json.loads(d3("score", "a.json", "--questions", "other.json", "--json").out)["accuracy"]
        == 100
    )
    d3("convert", "questions", "other.json", "--out", "back.json")
    assert load("back.json") == load("q.json")


def test_hdf5_has_the_layout_that_clevrs_trainers_read(d3, questions):
    d3("convert", "questions", "q.json", "--out", "data/train_questions.h5")
    vocab = load("data/vocab.json")
    with h5py.File("data/train_questions.h5") as file:
        arrays = {name: file[name][:] for name in file}
    narrow, wide = (
        ("questions", "programs"),
        ("answers", "image_idxs", "orig_idxs", "question_families"),
    )
    assert {n: str(a.dtype) for n, a in arrays.items()} == dict.fromkeys(
        narrow, "int32"
    ) | dict.fromkeys(wide, "int64")
    for row, q in enumerate(questions):
        words = ["<START>", *q["question"].replace(";", " ;").replace("?", "").split(), "<END>"]
        assert np.trim_zeros(arrays["questions"][row]).tolist() == [
            vocab["question_token_to_idx"][w] for w in words
        ]
        steps = [
            n["function"] + "".join(f"[{v}]" for v in n["value_inputs"])
            for n in reversed(q["program"])
        ]
        assert np.trim_zeros(arrays["programs"][row]).tolist() == [
            1,
            *map(vocab["program_token_to_idx"].get, steps),
            2,
        ]
        assert arrays["answers"][row] == vocab["answer_token_to_idx"][q["answer"]]
        assert arrays["image_idxs"][row] == q["image_index"]
    arity = vocab["program_token_arity"]
    assert [arity[token] for token in ("scene", "<END>", "relate[left]", "union")] == [0, 1, 1, 2]
    for back, q in zip(
        d3core.read_questions("data/train_questions.h5").records, questions, strict=True
    ):
        assert len(back) == 6
        assert back.items() <= q.items()


def test_a_test_split_has_no_programs_or_answers(d3):
    save("q.json", {"questions": [{"image_index": 3, "question": "Is there a zebra?"}]})
    d3("convert", "questions", "q.json", "--out", "q.h5")
    assert d3core.read_questions("q.h5").records == [
        {"image_index": 3, "question_index": 0, "question": "Is there a zebra?"}
    ]
    save("q.json", [{"image_index": 3, "question": "Is there a horse?"}])
    d3.refuses(
        "convert",
        "questions",
        "q.json",
        "--out",
        "r.h5",
        naming=["question 0", "horse", "vocab.json"],
    )


def test_our_vocabulary_is_clevrs(shared):
    assert load(shared / "clevr/vocab.json").items() <= CLEVR.to_json().items()


def test_another_tools_hdf5_is_read_and_made_again(d3, shared):
    folder = shared / "clevr/h5_sample"
    vocab, original = folder / "vocab-orig.json", load(folder / "orig-val.json", "questions")
    for ours, theirs in zip(
        d3core.read_questions(folder / "orig-val.h5", vocab).records, original, strict=True
    ):
        assert (ours["question"], ours["answer"]) == (theirs["question"], theirs["answer"])
        assert parse_program(ours["program"]) == parse_program(theirs["program"])
    d3("convert", "questions", folder / "orig-val.json", "--vocab", vocab, "--out", "q.h5")
    with h5py.File("q.h5") as ours, h5py.File(folder / "orig-val.h5") as theirs:
        assert set(ours) == set(theirs)
        assert all(np.array_equal(ours[name], theirs[name]) for name in theirs)


def test_damaged_hdf5_is_named(d3, questions):
    d3("convert", "questions", "q.json", "--out", "q.h5")
    with h5py.File("q.h5", "r+") as file:
        file["questions"][4, 2] = 500
    d3.refuses(
        "convert",
        "questions",
        "q.h5",
        "--out",
        "r.json",
        naming=["q.h5", "question 4", "vocabulary"],
    )
    Path("q.h5").write_bytes(Path("q.h5").read_bytes()[:500])
    d3.refuses("convert", "questions", "q.h5", "--out", "r.json", naming=["q.h5", "HDF5"])


def test_scenes_come_back_in_both_dialects(d3, scenes_file):
    d3("convert", "scenes", scenes_file, "--out", "same.json")
    assert load("same.json") == load(scenes_file)
    d3("convert", "scenes", scenes_file, "--dialect", "nsvqa", "--out", "parsed.json")
    assert set(load("parsed.json", "scenes")[0]["objects"][0]) == {
        "size",
        "color",
        "material",
        "shape",
        "position",
    }
    parsed, original = d3core.read_scenes("parsed.json"), d3core.read_scenes(scenes_file)
    assert np.array_equal(parsed.relations, original.relations)
    assert np.allclose(parsed.positions, original.positions, atol=1e-5)


def test_real_scenes_keep_their_content(d3, shared):
    real = shared / "clevr/scenes/CLEVR_val_scenes.json"
    d3("convert", "scenes", real, "--out", "s.json")
    assert load("s.json", "scenes") == load(real, "scenes")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it(d3, questions, encoding):
    Path("w.json").write_text(json.dumps(load("q.json"), indent=2), encoding, newline="\r\n")
    assert d3core.read_questions("w.json").records == questions


CUBE = {
    "size": "small",
    "color": "red",
    "material": "metal",
    "shape": "cube",
    "3d_coords": [0, 0, 0.35],
}


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ({"objects": [CUBE | {"color": "pink"}]}, "object 0: unknown color 'pink'"),
        ({"objects": [CUBE | {"3d_coords": [0, "x", 1]}]}, "3d_coords must be 3 numbers"),
        ({"objects": [CUBE | {"3d_coords": [0, float("nan"), 1]}]}, "3d_coords must be 3 numbers"),
        ({"objects": [CUBE | {"3d_coords": None}]}, "needs relationships"),
        ({"objects": [CUBE], "relationships": {"left": [[4]]}}, "relationships['left']"),
        ({"objects": ["cube"]}, "expected an object"),
        ({"objects": [CUBE] * 33}, "more than 32 objects"),
        ({"objects": [CUBE], "image_index": "one"}, "image_index"),
        ({"objects": [CUBE], "image_filename": "../out.png"}, "not a plain file name"),
        ({}, "no 'objects'"),
    ],
)
def test_a_bad_scene_is_named(d3, scene, cause):
    save("s.json", {"scenes": [{"objects": [CUBE]}, scene]})
    d3.refuses("render", "s.json", "--out", "images", naming=["s.json", "scene 1", cause])
    assert not Path("images").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"scenes": [', "not valid JSON"),
        (b"\x89PNG\r\n", "not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"questions": []}', "'scenes' list"),
        (b"[]", "no scenes"),
        (b'{"info": {"d3core_format": 2}, "scenes": []}', "newer"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named(d3, content, cause):
    Path("s.json").write_bytes(content)
    d3.refuses("render", "s.json", "--out", "images", naming=["s.json", cause])


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def fill_the_disk():
        with replacing(tmp_path / "kept.json") as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    save(tmp_path / "kept.json", [1])
    with pytest.raises(OSError, match=r"kept\.json"):
        fill_the_disk()
    assert [load(path) for path in tmp_path.iterdir()] == [[1]]
