"""Commands that make and read data."""

import d3core
from d3core.cli.arguments import READING, Commands, Options, command, reading, size, span
from d3core.errors import at_least
from d3core.files import located, write_json


def scenes(options: Options) -> None:
    """Draw scenes by CLEVR's rules."""
    settings = {"objects": options.objects, "split": options.split, "jobs": options.jobs}
    d3core.write_scenes(
        d3core.sample_scenes(options.count, options.palette, options.seed, **settings), options.out
    )


def render(options: Options) -> None:
    """Render one PNG for each scene."""
    limit = None if options.limit is None else at_least("limit", options.limit, 0)
    chosen = d3core.read_scenes(options.scenes)[:limit]
    with located(options.scenes):
        d3core.write_images(chosen, options.out, options.size, jobs=options.jobs)


def questions(options: Options) -> None:
    """Generate a question set on any scenes."""
    declared, chosen = d3core.load_set(options.set), d3core.read_scenes(options.scenes)
    if options.images:
        chosen, _ = d3core.pictured(chosen, options.images)
    settings = {"reject_redundant": options.reject_redundant, "jobs": options.jobs}
    with located(options.scenes):
        drawn = d3core.sample_questions(declared, chosen, options.count, options.seed, **settings)
    d3core.write_questions(drawn, chosen, options.out)


def execute(options: Options) -> None:
    """Answer questions by running their programs."""
    file, given = (
        d3core.read_questions(options.questions, options.vocab),
        d3core.read_scenes(options.scenes),
    )
    settings = {"skip_missing": options.skip_missing, "allow_ill_posed": options.allow_ill_posed}
    write_json(options.out, d3core.execute_questions(file, given, **settings))


def perceive(options: Options) -> None:
    """Read scenes from images."""
    d3core.write_scenes(
        d3core.perceive(options.images, detector=options.detector, jobs=options.jobs), options.out
    )


def convert(options: Options) -> None:
    """Rewrite questions in another layout or dialect, or scenes in another dialect."""
    if options.kind == "scenes":
        d3core.write_scenes(d3core.read_scenes(options.file), options.out, dialect=options.dialect)
    else:
        file = d3core.read_questions(options.file, options.vocab, reading=reading(options))
        d3core.write_question_file(file, options.out, dialect=options.dialect, vocab=options.vocab)


def register(commands: Commands) -> None:
    parser = command(commands, "scenes", scenes, "--out", "--seed", "--jobs")
    parser.add_argument("--count", type=int, required=True, help="how many scenes")
    parser.add_argument(
        "--palette", default="plain", help="plain (the default), or CoGenT's a or b"
    )
    parser.add_argument(
        "--objects", type=span, default=(3, 10), help="objects in a scene; default: 3-10"
    )
    parser.add_argument(
        "--split", help="images are named CLEVR_<split>_000000.png; default: palette and seed"
    )

    parser = command(commands, "render", render, "--jobs")
    parser.add_argument("scenes", help="a scenes file")
    parser.add_argument("--out", required=True, metavar="DIR", help="where to write")
    parser.add_argument("--size", type=size, default=(480, 320), help="default: 480x320")
    parser.add_argument("--limit", type=int, help="render only the first N")

    parser = command(commands, "questions", questions, "--out", "--seed", "--jobs")
    parser.add_argument("set", help="a set's name, such as 2-hop-a, or a YAML file")
    parser.add_argument("--scenes", required=True, metavar="FILE", help="a scenes file")
    parser.add_argument("--count", type=int, required=True, help="how many questions")
    parser.add_argument("--images", metavar="DIR", help="keep to the scenes whose image is here")
    parser.add_argument(
        "--reject-redundant", action="store_true", help="every relation must remove something"
    )

    parser = command(commands, "execute", execute, "--out", "--skip-missing", "--vocab")
    parser.add_argument("questions", help="a questions file with programs")
    parser.add_argument("--scenes", required=True, metavar="FILE", help="a scenes file")
    parser.add_argument(
        "--allow-ill-posed", action="store_true", help="answer null where `unique` fails"
    )

    parser = command(commands, "perceive", perceive, "--out", "--jobs")
    parser.add_argument("images", help="a folder of PNG or JPEG images")
    parser.add_argument(
        "--detector", metavar="FILE", help="weights from train-detector; default: ours"
    )

    parser = command(commands, "convert", convert, "--out", "--vocab", *READING)
    parser.add_argument("kind", choices=("questions", "scenes"))
    parser.add_argument("file", help="the file to read; the end of a name gives its layout")
    parser.add_argument(
        "--dialect",
        default="clevr",
        help="clevr (the default), generator, d3, template; nsvqa for scenes",
    )
