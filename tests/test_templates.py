"""CLEVR, CLOSURE and captions, against their rules as the papers give them."""

import json
import re
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

import oracle
import pytest
from conftest import load

import d3core
from d3core.questions.vocabulary import tokenise


def skeleton(program, at=-1):
    """A program without its descriptions, attributes or directions."""
    node = program[at]
    inner = ",".join(skeleton(program, i) for i in node["inputs"])
    name = re.sub("_(size|color|material|shape)", "", node["function"])
    return inner if name in ("filter", "unique") else f"{name}({inner})"


def values(program):
    return Counter(value for node in program for value in node["value_inputs"])


def generate(d3, scenes_file, name, count):
    d3("questions", name, "--scenes", scenes_file, "--count", count, "--out", "q.json")
    scenes, questions = load(scenes_file, "scenes"), load("q.json", "questions")
    assert len({(q["image_index"], json.dumps(q["program"])) for q in questions}) == count
    for q in questions:
        assert q["answer"] == oracle.answer(q["program"], scenes[q["image_index"]])
        descriptions, relations = oracle._spoken(q["question"].lower().replace("how big", ""))
        assert Counter(chain(*descriptions, relations)) == values(q["program"]), q["question"]
    return questions, scenes


def changes_without(position, question, scene):
    """Whether the answer can change when a step gives the whole scene. The oracle refuses a
    description that then fits several objects."""
    program = list(question["program"])
    program[position] = {"function": "scene", "inputs": []}
    try:
        return oracle.answer(program, scene) != question["answer"]
    except ValueError:
        return True


def test_clevr_has_its_nine_kinds_and_ninety_families(d3, scenes_file):
    questions, _ = generate(d3, scenes_file, "clevr", 1800)
    families = defaultdict(list)
    for question in questions:
        families[question["question_family_index"]].append(question)
    assert {len(its) for its in families.values()} == {20}

    def kind(text):
        marks = ("union", "intersect", "same", "_than", "equal_integer", "equal")
        found = next((mark for mark in marks if mark in text), text.count("relate"))
        return "equal_integer" if found == "_than" else found

    assert Counter(kind(skeleton(its[0]["program"])) for its in families.values()) == {
        **dict.fromkeys(range(4), 6),
        **{"same": 28, "equal": 16, "equal_integer": 9, "union": 8, "intersect": 5},
    }
    for its in families.values():
        answers, last = Counter(q["answer"] for q in its), its[0]["program"][-1]["function"]
        most = {"count": 7, "query_color": 3, "query_shape": 7}.get(last, 10)
        assert max(answers.values()) <= most
        for program in (q["program"] for q in its if last.startswith("query")):
            described = program[program[-2]["inputs"][0]]
            assert described["function"] != last.replace("query", "filter")


def test_closure_has_seven_even_families_in_which_every_step_matters(d3, scenes_file):
    questions, scenes = generate(d3, scenes_file, "closure", 7 * 108)
    assert Counter((q["family"], skeleton(q["program"])) for q in questions) == dict.fromkeys(
        {
            "embed_spa_mat": "exist(same(relate(scene())))",
            "embed_mat_spa": "exist(relate(same(scene())))",
            "compare_mat": "equal(query(same(scene())),query(scene()))",
            "compare_mat_spa": "equal(query(same(scene())),query(relate(scene())))",
            "and_mat_spa": "query(intersect(same(scene()),relate(scene())))",
            "or_mat": "count(union(scene(),same(scene())))",
            "or_mat_spa": "count(union(relate(scene()),same(scene())))",
        }.items(),
        108,
    )
    counts = Counter(q["answer"] for q in questions if q["family"].startswith("or_"))
    assert counts == dict.fromkeys("123", 72)
    for q in questions:
        functions, scene = [node["function"] for node in q["program"]], scenes[q["image_index"]]
        assert "equal_material" not in functions
        for position, function in enumerate(functions):
            if function.startswith(("same", "relate")) and not q["family"].startswith("embed"):
                assert changes_without(position, q, scene)
        if functions[-1].startswith("equal"):
            results = oracle.outputs(q["program"], scene)
            compared = (q["program"][i]["inputs"][0] for i in q["program"][-1]["inputs"])
            assert len({results[i] for i in compared}) == 2


def test_our_closure_has_the_programs_and_words_of_the_real_one(d3, scenes_file, shared):
    real = load(shared / "closure/closure_train_questions.json", "questions")
    ours = generate(d3, scenes_file, "closure", 700)[0]
    assert {skeleton(q["program"]) for q in ours} == {skeleton(q["program"]) for q in real}
    real += load(shared / "clevr/questions/CLEVR_val_text_only.json", "questions")
    ours += generate(d3, scenes_file, "clevr", 3000)[0]
    theirs, said = ({w for q in its for w in tokenise(q["question"])} for its in (real, ours))
    assert theirs <= said


@pytest.mark.parametrize("objects", [1, 2, 3])
def test_a_false_caption_is_one_word_from_a_true_one(d3, scenes_file, objects):
    captions, scenes = generate(d3, scenes_file, f"captions-{objects}", 200)
    assert Counter(caption["answer"] for caption in captions) == {"yes": 100, "no": 100}
    others = oracle.ATTRIBUTES | {"relate": ["left", "right", "front", "behind"]}
    for caption in captions:
        program, scene = caption["program"], scenes[caption["image_index"]]
        assert re.fullmatch(r"a \w+ [a-z ]+\.", caption["question"])
        assert skeleton(program).count("relate") == objects - 1
        neighbours = (
            [*program[:at], node | {"value_inputs": [value]}, *program[at + 1 :]]
            for at, node in enumerate(program)
            if at >= len(program) - 5 or node["function"] == "relate"
            for value in others.get(node["function"].removeprefix("filter_"), [])
        )
        assert any(holds(neighbour, scene) for neighbour in neighbours)


def holds(program, scene):
    try:
        return oracle.answer(program, scene) == "yes"
    except ValueError:
        return False


def test_a_template_keeps_to_its_words_and_any_number_of_threads(d3, scenes_file):
    Path("own.yaml").write_text(
        "templates: [{program: count(F(same_a(U(relate(U(scene)))))), a: size, relations: left,"
        " attributes: [color, shape], counts: [1, 2]}]"
    )
    questions, _ = generate(d3, scenes_file, "own.yaml", 100)
    used = {oracle.ATTRIBUTE_OF.get(v, v) for q in questions for v in values(q["program"])}
    assert used == {"color", "shape", "left"}
    assert Counter(q["answer"] for q in questions) == {"1": 50, "2": 50}
    scenes = d3core.read_scenes(scenes_file)
    drawn = (d3core.sample_questions("own.yaml", scenes, 3000, jobs=jobs) for jobs in (1, 2))
    assert len({table.digest() for table in drawn}) == 1


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("program: count(U(scene))", "U gives a object, where a set"),
        ("program: count(F(scene)", "expected ), not the end"),
        ("program: count(zebra)", "not zebra"),
        ("program: count(F(F(scene)))", "one description"),
        ("program: 'exist(intersect(D(scene), D(scene)))'", "intersect joins"),
        ("program: count(F(scene)), caption: true", "caption's program"),
        ("program: count(F(scene)), strict: maybe", "true or false"),
        ("program: " + "count(" * 999, "over 24"),
        ("name: nothing", "needs a program"),
    ],
    ids=range(9),
)
def test_a_bad_template_is_named(d3, scenes_file, entry, cause):
    Path("own.yaml").write_text(f"templates: [{{{entry}}}]")
    arguments = ("own.yaml", "--scenes", scenes_file, "--count", 1, "--out", "q.json")
    d3.refuses("questions", *arguments, naming=["own.yaml", "template 0", cause])


def test_a_run_on_clevr_is_scored_on_closure(d3):
    flags = ("--scale", "smoke", "--vision", "scene", "--steps", 2, "--device", "cpu")
    d3("train", "--model", "vnmn-gt", "--train", "clevr+1-hop-full@0.3", *flags)
    assert {row["test_set"] for row in d3core.results("runs")} == {"clevr", "closure"}
