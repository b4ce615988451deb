import pytest
from conftest import load, save

from d3core.questions.programs import (
    FUNCTIONS,
    from_prefix,
    parse_program,
    program_nodes,
    to_prefix,
)

# From left to right, and from front to back.
OBJECTS = [
    {
        "size": "small",
        "color": "red",
        "material": "metal",
        "shape": "cube",
        "position": [-2, 2, 0.35],
    },
    {
        "size": "large",
        "color": "red",
        "material": "rubber",
        "shape": "sphere",
        "position": [0, 0, 0.7],
    },
    {
        "size": "large",
        "color": "blue",
        "material": "rubber",
        "shape": "cube",
        "position": [2, -2, 0.7],
    },
]
SMALL, BALL, BLUE = (
    f"unique filter_{f} scene" for f in ("size[small]", "shape[sphere]", "color[blue]")
)
BY_HAND = {
    "count scene": "3",
    "exist filter_material[metal] filter_size[large] scene": "no",
    f"count relate[right] {SMALL}": "2",
    f"count relate[left] {SMALL}": "0",
    f"query_color unique relate[behind] {BALL}": "blue",
    f"query_size unique relate[front] {BALL}": "small",
    f"query_shape unique same_color {SMALL}": "sphere",
    f"query_material unique same_shape {BLUE}": "metal",
    f"exist same_size {SMALL}": "no",
    f"count same_material {BALL}": "1",
    "count union filter_color[red] scene filter_shape[cube] scene": "3",
    "count intersect filter_color[red] scene filter_shape[cube] scene": "1",
    "equal_integer count filter_color[red] scene count filter_shape[cube] scene": "yes",
    "less_than count filter_color[blue] scene count filter_color[red] scene": "yes",
    "less_than count scene count scene": "no",
    "greater_than count filter_color[blue] scene count filter_color[red] scene": "no",
    "greater_than count scene count filter_color[red] scene": "yes",
    f"equal_size query_size {BALL} query_size {BLUE}": "yes",
    f"equal_color query_color {BALL} query_color {BLUE}": "no",
    f"equal_material query_material {SMALL} query_material {BLUE}": "no",
    f"equal_shape query_shape {SMALL} query_shape {BLUE}": "yes",
    f"equal_object {SMALL} {BALL}": "no",
}


def question(prefix):
    return {"image_index": 0, "program": program_nodes(from_prefix(prefix.split()))}


@pytest.fixture
def scene(d3):
    return save("scene.json", {"scenes": [{"image_index": 0, "objects": OBJECTS}]})


def test_every_function_against_answers_worked_by_hand(d3, scene):
    assert {token.partition("[")[0] for text in BY_HAND for token in text.split()} == set(FUNCTIONS)
    d3(
        "execute",
        save("q.json", list(map(question, BY_HAND))),
        "--scenes",
        scene,
        "--out",
        "a.json",
    )
    assert load("a.json") == [
        {"question_index": i, "answer": a} for i, a in enumerate(BY_HAND.values())
    ]


def test_prefix_order_comes_back():
    for text in BY_HAND:
        assert to_prefix(parse_program(question(text)["program"])) == text.split()


@pytest.mark.parametrize(
    ("name", "split", "count"),
    [("closure_train_questions", "train", 252), ("embed_mat_spa_baseline", "val", 55)],
)
def test_recorded_closure_answers(d3, shared, name, split, count):
    questions, scenes = (
        shared / f"closure/{name}.json",
        shared / f"clevr/scenes/CLEVR_{split}_scenes.json",
    )
    d3("execute", questions, "--scenes", scenes, "--skip-missing", "--out", "a.json")
    present = {scene["image_filename"] for scene in load(scenes, "scenes")}
    recorded = [q for q in load(questions, "questions") if q["image_filename"] in present]
    assert len(recorded) == count
    assert load("a.json") == [
        {"question_index": q["question_index"], "answer": str(q["answer"])} for q in recorded
    ]


def node(function, inputs=(), *values):
    return {"function": function, "inputs": list(inputs), "value_inputs": list(values)}


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (None, "no program"),
        (["scene"], "expected an object"),
        ([node("scene"), node("fly", [0])], "unknown function 'fly'"),
        (
            [node("scene"), node("filter_color", [0]), node("count", [1])],
            "filter_color takes one of",
        ),
        ([node("scene"), node("filter_color", [0], "pink"), node("count", [1])], "pink"),
        ([node("scene"), node("count", [1])], "earlier steps"),
        ([node("scene"), node("count", [-1])], "earlier steps"),
        ([node("scene"), node("query_color", [0])], "takes (object) but is given (set)"),
        ([node("scene"), node("union", [0]), node("count", [1])], "takes (set, set)"),
        ([node("scene")], "gives no answer"),
        ([node("scene")] * 300, "more than 256"),
        (
            [node("scene"), node("unique", [0]), node("query_size", [1])],
            "'the thing' fits 3 objects",
        ),
    ],
)
def test_a_broken_program_is_named(d3, scene, program, cause):
    save("q.json", [question("count scene"), {"image_index": 0, "program": program}])
    d3.refuses(
        "execute",
        "q.json",
        "--scenes",
        scene,
        "--out",
        "a.json",
        naming=["q.json", "question 1", cause],
    )


def test_ill_posed_questions_can_be_answered_with_null(d3, scene):
    save("q.json", [question("query_size unique scene"), question("count scene")])
    d3("execute", "q.json", "--scenes", scene, "--allow-ill-posed", "--out", "a.json")
    assert [a["answer"] for a in load("a.json")] == [None, "3"]


def test_questions_meet_their_scenes_by_name_and_else_by_index(d3):
    scenes = [
        {"image_index": index, "image_filename": f"{index}.png", "objects": OBJECTS[:count]}
        for index, count in ((7, 1), (2, 2), (40, 3))
    ]
    asked = [{"image_index": 40}, {"image_index": 7}, {"image_index": 7, "image_filename": "2.png"}]
    save("q.json", [question("count scene") | where for where in asked])
    d3("execute", "q.json", "--scenes", save("s.json", scenes), "--out", "a.json")
    assert [a["answer"] for a in load("a.json")] == ["3", "1", "2"]

    save("q.json", [question("count scene") | {"image_index": 7, "image_filename": "other.png"}])
    d3.refuses(
        "execute",
        "q.json",
        "--scenes",
        "s.json",
        "--out",
        "b.json",
        naming=["question 0", "other.png"],
    )
    save("q.json", [question("count scene") | {"image_index": 7}])
    save("s.json", [scenes[0], scenes[0]])
    d3.refuses(
        "execute", "q.json", "--scenes", "s.json", "--out", "b.json", naming=["more than one scene"]
    )
