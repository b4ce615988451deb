"""Threads for compiled kernels, and progress bars."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from tqdm import tqdm

from d3core.errors import at_least

Item = TypeVar("Item")
Result = TypeVar("Result")


def worker_count(jobs: int | None) -> int:
    """`jobs`, or by default the number of cores that this process may use."""
    if jobs is not None:
        return at_least("jobs", jobs, 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None
) -> Iterator[Result]:
    """`map` in order over threads, holding only a few results at a time."""
    workers = worker_count(jobs)
    if workers == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(workers) as pool:
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def chunks(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def progress(label: str, total: int, unit: str, initial: int = 0) -> "tqdm[Any]":
    """A bar with the time left, on standard error. Quick jobs show none; logs get few lines."""
    terminal = sys.stderr.isatty()
    return tqdm(
        desc=label,
        total=total,
        initial=initial,
        unit=f" {unit}",
        delay=2,
        mininterval=0.5 if terminal else 20,
        maxinterval=60,
        leave=not terminal,
        position=int(os.environ.get("D3_PROGRESS_ROW", "0")) if terminal else 0,
    )
