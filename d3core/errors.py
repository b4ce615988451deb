"""The errors that the command line reports in one line."""

from collections.abc import Iterable
from numbers import Integral


class InputError(ValueError):
    """A mistake in a file or an argument. The message names where it is and what is wrong."""


class TrainingError(RuntimeError):
    """A run could not be finished."""


def choose(kind: str, value: object, known: Iterable[str]) -> str:
    """Return `value` if it is one of the `known` names; otherwise list them in an `InputError`."""
    names = list(known)
    if not isinstance(value, str) or value not in names:
        raise InputError(f"unknown {kind} {value!r:.80}; choose from {', '.join(names)}")
    return value


def at_least(name: str, value: object, least: int) -> int:
    """Return `value` if it is a whole number no smaller than `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r:.80}")
    if int(value) >= 2**63:
        raise InputError(f"{name} is too large")
    return int(value)
