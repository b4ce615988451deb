"""MGN: its graphs, its matcher, and its stages of training."""

import runpy
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch
from conftest import ROOT, load
from tiny import CPU, SIZES, numbered

import d3core
from d3core.extras.mgn.batches import LEXICON, fits, graphs_of
from d3core.extras.mgn.matcher import WORD_VECTORS, Matcher
from d3core.extras.mgn.parser import fitting, parse
from d3core.models import model_class
from d3core.pages import mgn as views
from d3core.pages import mgn_graphs as drawings
from d3core.questions.english import MEANINGS
from d3core.questions.vocabulary import CLEVR
from d3core.studies.evaluation import examples_of, questions_of
from d3core.studies.records import shipped, stored_benchmark, unpack
from d3core.studies.stages import Stage
from d3core.training import trainer
from d3core.training.prediction import self_report
from d3core.training.recipes import Recipe
from d3core.training.steps import Stepper
from d3core.vision.front_ends import see_scenes

QUICK = ("--scale", "smoke", "--vision", "scene", "--device", "cpu", "--train-size", 300)


@cache
def asked(mix="clevr+closure@0.3", count=600):
    scenes = d3core.sample_scenes(300)
    questions = d3core.sample_mix(mix, scenes, count)
    return scenes, questions, examples_of(questions, see_scenes(scenes), CPU)


def batch_of(*rows):
    return asked()[2].batch(np.array(rows), scenes=True)


def made(name, goal=""):
    torch.manual_seed(0)
    model = model_class(name)(replace(SIZES, depth=1))
    model.goal = goal
    return model


@pytest.mark.parametrize(
    ("text", "mentions", "links"),
    [
        ("How big is the Big GREY ball?", ["big grey ball"], []),
        (
            "How many things are left of the cube of the same colour as the tiny red matte block?",
            ["things", "cube", "tiny red matte block"],
            [(0, 1, "left"), (1, 2, "color")],
        ),
        (
            "What shape is the object in front of the ball and behind the shiny cylinder?",
            ["object", "ball", "shiny cylinder"],
            [(0, 1, "front"), (0, 2, "behind")],
        ),
        ("There is a cube; are any spheres right of it?", ["cube", "spheres"], [(1, 0, "right")]),
        ("Is there anything else of the same size as the cube?", ["cube"], []),
        ("", [], []),
    ],
)
def test_the_parser_finds_mentions_and_links(text, mentions, links):
    graph = parse(text)
    assert ([" ".join(words) for words in graph.mentions], list(graph.links)) == (mentions, links)


def said(text):
    mentions, links = parse(text)
    words = [word for mention in mentions for word in mention] + [link.label for link in links]
    return Counter(MEANINGS[word] for word in words if word in MEANINGS)


def test_a_graph_has_every_value_and_relation_of_its_program():
    _, questions, _ = asked()
    for row in range(len(questions)):
        values = Counter(step.value for step in questions.program(row) if step.value)
        assert said(questions.text(row)) == values


def test_so_has_that_of_a_real_question(shared):
    for record in load(shared / "closure/closure_train_questions.json", "questions"):
        values = Counter(value for step in record["program"] for value in step["value_inputs"])
        assert said(record["question"]) == values


def test_the_joint_graph_is_exported_and_drawn(tmp_path):
    scenes = d3core.sample_scenes(2, objects=(3, 3))
    scenes.attributes[1] = [[0, 1, 0, 0], [1, 1, 1, 1], [1, 2, 0, 0]]
    text = "Is there a red thing behind the big block?"
    nx.write_graphml(d3core.joint_graph(text, scenes, 1, connect=True), tmp_path / "joint.graphml")
    graph = nx.read_graphml(tmp_path / "joint.graphml")
    assert (len(graph), graph.number_of_edges()) == (2 * 3 + 3 * 5, 2 * 2 + 3 * 4 + 1 + 2 * 3)
    assert graph.nodes["scene1"]["label"] == "large red metal sphere"
    assert graph.nodes["scene1"]["x"] == scenes.positions[1, 1, 0]
    assert graph.edges["text0", "text1"]["label"] == "behind"
    pairs = {(one, other) for one, other, fit in graph.edges(data="fits") if fit}
    assert pairs == {("text0", "scene0"), ("text0", "scene1"), ("text1", "scene2")}
    assert nx.number_weakly_connected_components(d3core.joint_graph(text, scenes, 1)) == 4
    assert all(f">{word}<" in drawings.draw(graph).svg() for word in ("block", "behind", "metal"))
    with pytest.raises(d3core.InputError, match="row must be under 2"):
        d3core.scene_graph(scenes, 2)
    with pytest.raises(d3core.InputError, match="must be text"):
        d3core.text_graph(None)


def plain_gin(gin, graph):
    """Node by node, as the paper writes it."""
    graph, inputs = nx.Graph(graph), {}
    for node, about in graph.nodes(data=True):
        head = graph.nodes[node.partition(".")[0]]
        vectors = [gin.vectors[LEXICON.index(word)] for word in about["label"].split()]
        place = torch.tensor([head.get(axis, 0.0) / 3 for axis in "xyz"])
        inputs[node] = torch.cat([sum(vectors) / len(vectors), place])
    states = [inputs]
    for layer, epsilon in zip(gin.layers, gin.epsilons, strict=True):
        h = states[-1]
        states.append({v: layer((1 + epsilon) * h[v] + sum(h[u] for u in graph[v])) for v in graph})
    return torch.stack([gin.join(torch.cat([h[v] for h in states])) for v in graph])


@torch.no_grad()
def test_the_joint_embedding_of_a_padded_batch_is_that_of_the_exported_graphs():
    torch.manual_seed(0)
    matcher, (scenes, questions, _) = Matcher(), asked()
    matcher.gin.epsilons.copy_(torch.tensor([0.3, -0.2]))
    for row, ours in enumerate(matcher.embedding(matcher(batch_of(*range(20))))):
        text = plain_gin(matcher.gin, d3core.text_graph(questions.text(row)))
        scene = plain_gin(matcher.gin, d3core.scene_graph(scenes, questions.scene_rows[row]))
        matched = (text @ scene.T).softmax(1) @ scene
        expected = matcher.joint(torch.cat([text, matched], 1)).mean(0)
        torch.testing.assert_close(ours, expected, atol=1e-4, rtol=1e-4)


def test_reference_matches_are_those_of_each_mention_alone():
    scenes, questions, _ = asked()
    for row, table in enumerate(fits(*graphs_of(batch_of(*range(100))))):
        mentions, scene = parse(questions.text(row)).mentions, questions.scene_rows[row]
        pairs = [[m, k] for m, words in enumerate(mentions) for k in fitting(words, scenes, scene)]
        assert table.nonzero().tolist() == pairs


def test_the_word_vectors_are_spacys(tagger):
    remade = runpy.run_path(str(ROOT / "scripts/word_vectors.py"))["word_vectors"]()
    np.testing.assert_allclose(np.load(WORD_VECTORS), remade, atol=1e-3)


def test_the_matcher_learns_to_link_mentions():
    _, questions, examples = asked()
    model, unseen = made("mgn-fixed", "matches"), asked("closure", 100)[2]
    assert self_report(model, unseen)[0]["linked"] < 70  # like words start with like embeddings
    trainer.fit(model, examples, questions.answers, Recipe(steps=150, batch_size=24, lr=0.02), 0)
    assert self_report(model, unseen)[0]["linked"] > 90


@pytest.mark.parametrize("goal", ["programs", "answers"])
@pytest.mark.parametrize(("name", "frozen"), [("mgn-fixed", True), ("mgn-e2e", False)])
def test_only_the_fixed_variant_leaves_its_gin_alone(name, frozen, goal):
    model, (_, questions, examples) = made(name, goal), asked()
    model.baseline.fill_(0.5)
    before = {key: value.clone() for key, value in model.matcher.state_dict().items()}
    recipe = Recipe(steps=2, batch_size=4, lr=0.01)
    trainer.fit(model, examples, questions.answers, recipe, 0, precision="bf16")
    moved = {
        key for key, value in model.matcher.state_dict().items() if (value != before[key]).any()
    }
    assert {key.partition(".")[0] for key in moved} == ({"joint"} if frozen else {"joint", "gin"})


def test_reinforce_finds_the_right_program_from_answers_alone():
    """Pretraining teaches two programs for one question. The scenes' answers favour one."""
    scenes, questions, _ = asked()
    count, model = 16, made("nsvqa-reinforce", "programs")
    sizes = scenes.present.sum(1)[:count]
    torn = replace(
        questions[np.zeros(count, int)],
        scene_rows=np.arange(count),
        programs=numbered(*["count scene", "exist scene"] * (count // 2)),
        answers=np.array([CLEVR.answer.numbers[str(size)] for size in sizes]),
    )
    examples = examples_of(torn, see_scenes(scenes), CPU)
    batch, recipe = examples.batch(np.arange(count)), Recipe(steps=100, batch_size=count, lr=0.03)
    trainer.fit(model, examples, torn.answers, recipe, 0)
    assert (-model.parser.surprise(batch)[:2]).exp().tolist() == pytest.approx([0.5, 0.5], abs=0.1)
    model.goal = "answers"
    unprogrammed = examples_of(replace(torn, programs=0 * torn.programs), see_scenes(scenes), CPU)
    trainer.fit(model, unprogrammed, torn.answers, replace(recipe, steps=25, lr=0.005), 0)
    assert (-model.parser.surprise(batch)[0]).exp() > 0.9
    assert 0.6 < model.baseline < 1
    assert not model.parser.explores


def test_a_sample_by_family_is_even_and_d3_takes_its_share_of_it():
    families = np.random.RandomState(0).choice(5, 1000, p=[0.6, 0.1, 0.1, 0.1, 0.1])

    def tally(sample, added):
        return np.bincount(families[Stage("", None, sample).rows(families, added)]).tolist()

    assert tally("20-per-family", families < 0) == [20] * 5
    assert tally("100", families < 0) == np.bincount(families[:100]).tolist()
    assert sum(tally("all", families < 0)) == sum(tally("5000-per-family", families < 0)) == 1000
    families[:250] = 5
    assert tally("20-per-family", families == 5) == [15] * 5 + [25]


def test_a_run_stopped_in_its_last_stage_resumes_answers_and_is_retrained(d3, monkeypatch):
    arguments = ("train", "--model", "mgn-fixed", "--train", "two-attributes", *QUICK, "--steps", 3)
    arguments += ("--pretraining", 40, "--finetuning", 4)
    monkeypatch.setattr("d3core.studies.scene_data.CURVE_QUESTIONS", 10)
    monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(trainer, "_SAVING_SHARE", float("inf"))
    taken, step = [], Stepper.__call__

    def stop_once(stepper, number, rows):
        taken.append((stepper.model.goal, len(stepper.examples)))
        if len(taken) == 16:
            raise KeyboardInterrupt
        step(stepper, number, rows)

    monkeypatch.setattr(Stepper, "__call__", stop_once)
    assert d3.attempt(*arguments).code
    path = d3(*arguments).out.strip()
    assert Counter(taken) == {("matches", 300): 10, ("programs", 40): 3, ("answers", 300): 4 + 1}
    assert not list(Path("runs/weights").glob("*.checkpoint"))
    assert load(path, "variant") == "steps=3 pretraining=40 finetuning=4"
    d3core.retrain(path, device="cpu")
    for key in ("curve", "evaluations"):
        assert load(path, key) == load(Path("runs/retrained", Path(path).name), key)
    scenes, questions, _ = asked()
    d3core.write_questions(questions[:5], scenes, "q.json")
    assert len(d3core.answer_questions(d3core.read_questions("q.json"), path, scenes=scenes)) == 5


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--pretraining 0", "50-per-family or all"),
        ("--pretraining some", "50-per-family or all"),
        ("--finetuning -1", "finetuning"),
        ("--curriculum", "no curriculum"),
    ],
)
def test_mistakes_get_one_line(d3, flags, cause):
    run = ("--model", "mgn-e2e", "--train", "clevr+1-hop-full@0.3")
    d3.refuses("train", *run, *flags.split(), naming=[cause])


@pytest.fixture(scope="module")
def study():
    return d3core.compare_study("mgn", runs=shipped("records"), max_minutes=0)


def test_the_stored_runs_learnt_to_answer_and_to_link(study):
    for model in ("mgn-fixed", "mgn-e2e"):
        for record in study.arm(model, "clevr"):
            scores = next(iter(record["evaluations"].values()))
            assert (scores["test_set"], scores["palette"]) == ("clevr", "a")
            assert min(scores["metrics"]["accuracy"], scores["metrics"]["linked"]) >= 95
    runs = (*study.study.runs, *study.sides["no-graphs"].study.runs)
    standard = {run.name for run in runs if run.seed < 3}
    assert standard <= {row["run"] for row in stored_benchmark("real-questions")["rows"]}


def test_each_size_of_parser_is_shown_run_by_run(study):
    published, test_set = study.sides["published-size"], study.test_set("closure")
    frame = views.parser_sizes(study, published).frame
    records = [*study.arm("nsvqa", "clevr"), *published.arm("nsvqa", "clevr")]
    said = np.array([unpack(run["evaluations"][test_set.key]["predictions"]) for run in records])
    right = said == questions_of(test_set).answers
    assert list(frame["accuracy"]) == pytest.approx(100 * right.mean(axis=1))
    assert list(frame["seed"]) == 2 * [0, 1, 2, 3, 4]
    assert frame["parameters"].nunique() == 2
    assert frame["steps"].iloc[-1] == f"{records[-1]['steps']:,}"  # taken, and not the cap
    assert (frame["with guesses"] > frame["accuracy"]).all()


def test_a_familys_score_is_that_of_the_questions_with_its_program(study):
    questions = questions_of(test_set := study.test_set("closure"))
    programs = [" ".join(CLEVR.program.decode(tokens)) for tokens in questions.programs]
    chosen = np.array(["union" in text and "relate" not in text for text in programs])
    (record, *_) = study.arm("nsvqa", "clevr")
    right = unpack(record["evaluations"][test_set.key]["predictions"]) == questions.answers
    drawn = views.by_family(study).spec["data"]["values"]
    (point,) = (p for p in drawn if (p["test"], p["system"], p["seed"]) == ("or_mat", "nsvqa", 0))
    assert point["accuracy"] == pytest.approx(100 * right[chosen].mean(), abs=0.051)
