"""The paper's measure of a TallyQA question's complexity: its number of nouns."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from d3core.errors import InputError

VERSION = 1
TAGGER = "en_core_web_sm"
_PICTURE = (
    r"(?:(?:the|this|that) )?(?:(?:entire|whole) )?"
    r"(?:picture|pic|photo|photograph|image|screen ?shot|snapshot|shot|scene|frame)"
)
_OPENING = re.compile(
    rf"^(?:in|on|from|within|looking at|based on|according to) {_PICTURE}\b,? ", re.I
)
_CLOSING = re.compile(
    rf",? (?:(?:in|on|inside|within) {_PICTURE}(?: here)?"
    rf"|does {_PICTURE} (?:show|have|contain|feature|depict))$",
    re.I,
)


def without_stock_phrases(question: str) -> str:
    """The question, less any phrase at its start or end that refers to the picture itself."""
    words = " ".join(question.split()).rstrip("?.! ")
    return _CLOSING.sub("", _OPENING.sub("", words)) + "?"


@cache
def load_tagger() -> Any:
    try:
        import spacy

        return spacy.load(TAGGER, exclude=["parser", "ner", "lemmatizer"])
    except (ImportError, OSError) as error:
        raise InputError(
            f"counting nouns needs spaCy's {TAGGER}; install it with: python -m spacy download "
            f"{TAGGER} (conda-forge has it as spacy-model-{TAGGER})"
        ) from error


def count_nouns(questions: Sequence[str]) -> list[int]:
    """The common and proper nouns in each question, without its stock phrases."""
    texts = list(map(without_stock_phrases, questions))
    distinct = list(dict.fromkeys(texts))
    counts = {
        text: sum(word.pos_ in ("NOUN", "PROPN") for word in tagged)
        for text, tagged in zip(distinct, load_tagger().pipe(distinct), strict=True)
    }
    return [counts[text] for text in texts]
