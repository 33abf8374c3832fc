"""Threads over kernels that release the GIL, and progress with time left."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(n_jobs: int | None) -> int:
    """scikit-learn's convention: -1 is every core this process may use, -2 all but one."""
    if n_jobs is None:
        return 1
    if n_jobs == 0 or n_jobs != int(n_jobs):
        raise ValueError(f"n_jobs must be a number of threads, or -1 for every core; got {n_jobs}")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(n_jobs) if n_jobs > 0 else max((cores or 1) + 1 + int(n_jobs), 1)


def map_in_order(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    n_jobs: int | None,
    ahead: int | None = None,
) -> Iterator[Result]:
    """Yield results in the order of `items`, so that sums do not depend on the thread count.

    The pool lives for one call, which keeps forked children (R's mclapply) working.
    """
    threads = thread_count(n_jobs)
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from submit_in_order(pool, function, items, ahead or 4 * threads)


def submit_in_order(
    executor: Executor, function: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """Like `Executor.map`, with at most `ahead` tasks out: memory stays flat, Ctrl-C prompt."""
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) >= ahead:
                yield result_of(pending.popleft())
        while pending:
            yield result_of(pending.popleft())
    finally:
        for future in pending:
            future.cancel()


def result_of(future: Future[Result]) -> Result:
    """Wait in short spells: Ctrl-C does not end a plain wait under every host's signal handler."""
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()


def with_progress(
    items: Iterable[Item], total: int, label: str, show: bool, done: int = 0
) -> Iterator[Item]:
    """Show a bar with the time left on standard error while `items` is consumed."""
    layout = "{desc}: {percentage:3.0f}% |{bar:24}| {n}/{total}, {remaining} left"
    yield from tqdm(
        items, label, total, initial=done, disable=not show, bar_format=layout, mininterval=0.5
    )
