"""Random streams named by (seed, purpose, index), so no result depends on how work is split."""

import hashlib
import json

import numpy as np
from numba import njit


def stream_key(seed: int, purpose: str) -> int:
    """A 63-bit key for one use of a seed."""
    text = json.dumps([int(seed), purpose])
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little") >> 1


def generator(seed: int, purpose: str) -> np.random.RandomState:
    """A NumPy stream. The legacy class is the one whose output NumPy promises never to change."""
    return np.random.RandomState(np.random.MT19937(stream_key(seed, purpose)))


@njit(cache=True, nogil=True)
def _next(state: np.ndarray) -> np.uint64:
    """One step of SplitMix64 (Steele, Lea and Flood, 2014)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@njit(cache=True, nogil=True)
def seek(state: np.ndarray, key: int, index: int) -> None:
    """Point `state`, an array of one uint64, at the stream of item `index`."""
    state[0] = np.uint64(index)
    state[0] = _next(state) ^ np.uint64(key)


@njit(cache=True, nogil=True)
def uniform(state: np.ndarray, low: float, high: float) -> float:
    return low + (high - low) * float(_next(state) >> np.uint64(11)) / 2.0**53


@njit(cache=True, nogil=True)
def below(state: np.ndarray, bound: int) -> int:
    """A uniform integer in 0..bound-1, for a bound under 2**31."""
    return int(np.int64(_next(state) >> np.uint64(32)) * bound >> 32)
