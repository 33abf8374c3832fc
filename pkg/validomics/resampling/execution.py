"""Run a job's tasks, in order: on threads, on any executor, or on a Dask cluster."""

from __future__ import annotations

import pickle
import tempfile
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from validomics.base.parallel import result_of, submit_in_order, thread_count
from validomics.files.source import FilePath
from validomics.resampling.scheme import Record

Result = TypeVar("Result")

# Enough tasks in flight for a large pool whose size we cannot ask.
_AHEAD = 256

# A worker's jobs by token, so that the matrix reaches each process once.
_jobs: dict[str, Job] = {}
_fetched: deque[str] = deque()


class Task(NamedTuple):
    """Some consecutive resamples of one scheme."""

    scheme: int
    first: int
    end: int


class Job(Protocol):
    @property
    def stop(self) -> NDArray[np.uint8]: ...

    @property
    def inline(self) -> bool: ...

    def run(self, task: Task) -> list[Record]: ...


class InlineExecutor(Executor):
    """Runs everything on the calling thread, for learners that must stay there.

    `executor="inline"` means the same.
    """

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


@dataclass(frozen=True)
class Execution:
    """Where resamples run. None of it changes a bit of the result. The fields are `study`'s."""

    n_jobs: int | None = -1
    executor: Any = None
    checkpoint: FilePath | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        thread_count(self.n_jobs)
        if self.executor not in (None, "inline") and not hasattr(self.executor, "submit"):
            raise ValueError(
                "executor must be a Dask client, a concurrent.futures executor or 'inline'"
            )

    def threads(self, job: Job) -> int:
        return 1 if self._is_inline(job) else thread_count(self.n_jobs)

    def call(self, job: Job, function: Callable[[], Result]) -> Result:
        """Run one piece of the job's work in this process."""
        if self._is_inline(job):
            return function()
        with _pool(job, 1) as thread:
            return result_of(thread.submit(function))

    def run(self, job: Job, tasks: list[Task]) -> Generator[list[Record], None, None]:
        """The results of the tasks, in their order."""
        if self._is_inline(job):
            yield from map(job.run, tasks)
        elif self.executor is None:
            with _pool(job, self.threads(job)) as pool:
                yield from submit_in_order(pool, job.run, tasks, ahead=4 * self.threads(job))
        elif hasattr(self.executor, "register_plugin"):
            yield from _on_dask(job, tasks, self.executor)
        else:
            yield from _on_executor(job, tasks, self.executor)

    def _is_inline(self, job: Job) -> bool:
        return job.inline or self.executor == "inline" or isinstance(self.executor, InlineExecutor)


@contextmanager
def _pool(job: Job, threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool even for one thread: the caller's stays free to see Ctrl-C and halt the kernels."""
    with ThreadPoolExecutor(threads) as pool:
        try:
            yield pool
        except BaseException:
            job.stop[0] = 1
            raise


def _on_dask(job: Job, tasks: Iterable[Task], client: Any) -> Iterator[list[Record]]:
    """A plugin reaches every worker once, also one that joins later or replaces a dead one."""
    from distributed import WorkerPlugin

    class Delivery(WorkerPlugin):
        def __init__(self, token: str, job: Job) -> None:
            self.token, self.job = token, job

        def setup(self, worker: Any) -> None:
            _keep(self.token, self.job)

        def teardown(self, worker: Any) -> None:
            _forget(self.token)

    token = f"validomics-{uuid.uuid4().hex}"
    client.register_plugin(Delivery(token, job), name=token)
    try:
        ahead = max(_AHEAD, 4 * sum(client.nthreads().values()))
        executor = client.get_executor(pure=False)
        yield from submit_in_order(executor, partial(_run_kept, token), tasks, ahead)
    finally:
        client.unregister_worker_plugin(token)


def _on_executor(job: Job, tasks: list[Task], executor: Executor) -> Iterator[list[Record]]:
    """Threads find the job in memory, and local processes in a private file. Others are sent it."""
    token = uuid.uuid4().hex
    with ExitStack() as cleanup:
        path = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / token
        if not isinstance(executor, ThreadPoolExecutor):
            path.write_bytes(_pickled(job))
        _keep(token, job)
        cleanup.callback(_forget, token)
        cleanup.callback(job.stop.fill, 1)
        run = partial(_fetch_and_run, path, None)
        for task, result in zip(tasks, submit_in_order(executor, run, tasks, _AHEAD), strict=True):
            if result is None:  # its worker may have been sent the job since
                result = result_of(executor.submit(run, task))
            if result is None:
                result = result_of(executor.submit(_fetch_and_run, path, path.read_bytes(), task))
            assert result is not None
            yield result


def _pickled(job: Job) -> bytes:
    try:
        return pickle.dumps(job, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError) as error:
        raise ValueError(
            f"to run in other processes, your models and selectors must be importable: {error}"
        ) from None


def _fetch_and_run(path: Path, sent: bytes | None, task: Task) -> list[Record] | None:
    """Returns None where the worker has no way to get the job."""
    if path.name not in _jobs:
        if sent is None and not path.exists():
            return None
        _keep(path.name, pickle.loads(sent or path.read_bytes()))
        _fetched.append(path.name)
        if len(_fetched) > 2:  # a pool outlives its studies, and nobody tells it when one ends
            _forget(_fetched.popleft())
    with threadpool_limits(1) if path.name in _fetched else nullcontext():
        return _run_kept(path.name, task)


def _run_kept(token: str, task: Task) -> list[Record]:
    return _jobs[token].run(task)


def _keep(token: str, job: Job) -> None:
    _jobs[token] = job


def _forget(token: str) -> None:
    _jobs.pop(token, None)
