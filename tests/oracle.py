"""Independent answers. This file reads plain JSON, and imports nothing from d3core."""

import re

ATTRIBUTES = {
    "size": ["small", "large"],
    "color": ["gray", "red", "blue", "green", "brown", "purple", "cyan", "yellow"],
    "material": ["rubber", "metal"],
    "shape": ["cube", "sphere", "cylinder"],
}
ATTRIBUTE_OF = {value: name for name, values in ATTRIBUTES.items() for value in values}


def related(scene, direction, anchor):
    """From the coordinates, not from the listed relationships."""
    vector, objects = scene["directions"][direction], scene["objects"]
    along = [sum(c * v for c, v in zip(o["3d_coords"], vector, strict=True)) for o in objects]
    return [j for j in range(len(objects)) if along[j] - along[anchor] > 0.2]


def outputs(program, scene):
    """Every step's result."""
    objects, results = scene["objects"], []
    for node in program:
        name, given = node["function"], [results[i] for i in node["inputs"]]
        verb, _, attribute = name.partition("_")
        if name == "scene":
            result = list(range(len(objects)))
        elif name == "unique":
            (result,) = given[0]
        elif name == "relate":
            result = related(scene, node["value_inputs"][0], given[0])
        elif name in ("count", "exist"):
            result = len(given[0]) if name == "count" else given[0] != []
        elif name in ("union", "intersect"):
            kept = any if name == "union" else all
            result = [j for j in range(len(objects)) if kept(j in side for side in given)]
        elif name in ("less_than", "greater_than"):
            result = given[0] < given[1] if verb == "less" else given[0] > given[1]
        elif verb == "same":
            alike = [
                j for j, o in enumerate(objects) if o[attribute] == objects[given[0]][attribute]
            ]
            result = [j for j in alike if j != given[0]]
        elif verb == "filter":
            result = [j for j in given[0] if objects[j][attribute] == node["value_inputs"][0]]
        elif verb == "query":
            result = objects[given[0]][attribute]
        else:
            assert verb == "equal"
            result = given[0] == given[1]
        results.append(result)
    return results


def answer(program, scene):
    result = outputs(program, scene)[-1]
    return ("yes" if result else "no") if isinstance(result, bool) else str(result)


def outline(program):
    """The type, each description's values, and the relations, all in order of execution."""
    descriptions, relations = [], []
    for node in program:
        if node["function"] in ("scene", "relate"):
            descriptions.append([])
            relations += node["value_inputs"]
        elif node["function"].startswith("filter_"):
            descriptions[-1] += node["value_inputs"]
    return program[-1]["function"], descriptions, relations


def has_redundant_relation(program, scene):
    """Whether some relation could be dropped, and its description still fit the same objects."""
    results = outputs(program, scene)
    for position, node in enumerate(program):
        if node["function"] == "relate":
            end = position
            while program[end + 1]["function"].startswith("filter_"):
                end += 1
            values = [step["value_inputs"][0] for step in program[position + 1 : end + 1]]
            fits = [
                j
                for j, o in enumerate(scene["objects"])
                if all(o[ATTRIBUTE_OF[v]] == v for v in values)
            ]
            if fits == results[end]:
                return True
    return False


_SAME = {"tiny": "small", "big": "large", "matte": "rubber", "metallic": "metal", "shiny": "metal"}
_SAME |= {"block": "cube", "ball": "sphere", "object": "thing"}


def _spoken(text):
    descriptions, relations, values = [], [], []
    for word in re.findall("[a-z]+", text):
        word = word.removesuffix("s")
        word = _SAME.get(word, word)
        if word in ATTRIBUTE_OF:
            values.append(word)
        if word in ("thing", *ATTRIBUTES["shape"]):
            descriptions.append(values)
            values = []
        if word in ("left", "right", "front", "behind"):
            relations.append(word)
    return descriptions, relations


def understand(question):
    """The `outline` that a reader would take from a question's English."""
    text = question.lower()
    if "same" in text:
        return "equal_" + re.search("size|color|material|shape", text)[0], *_spoken(text)
    fronted, _, asked = text.rpartition(";")
    descriptions, relations = _spoken(f"{asked} {fronted}")
    kind = "count" if re.match(" ?(how many|what number)", asked) else "exist"
    return kind, descriptions[::-1], relations[::-1]
