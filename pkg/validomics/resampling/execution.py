"""Run a job's tasks, in order: on threads, on any executor, or on a Dask cluster."""

from __future__ import annotations

import pickle
import tempfile
import uuid
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from validomics.base.parallel import result_of, submit_in_order, thread_count
from validomics.learners.grid.engine import Engine
from validomics.resampling.schemes import Task

# Enough tasks in flight for a large pool whose size we cannot ask.
_AHEAD = 256

# A worker's jobs by token, so that the matrix reaches each process once.
_jobs: dict[str, Job] = {}
_fetched: deque[str] = deque()


class Job(Protocol):
    @property
    def engine(self) -> Engine: ...

    def run(self, task: Task) -> Any: ...


@contextmanager
def engine_threads(engine: Engine, n_jobs: int | None) -> Iterator[ThreadPoolExecutor]:
    """A pool even for one thread: the caller's stays free to see Ctrl-C and halt the kernels."""
    with ThreadPoolExecutor(thread_count(n_jobs)) as pool:
        try:
            yield pool
        except BaseException:
            engine.stop[0] = 1
            raise


def run_tasks(
    job: Job, tasks: Iterable[Task], n_jobs: int | None, executor: Any = None
) -> Generator[Any, None, None]:
    if executor is None:
        with engine_threads(job.engine, n_jobs) as pool:
            yield from submit_in_order(pool, job.run, tasks, ahead=4 * thread_count(n_jobs))
    elif hasattr(executor, "register_plugin"):
        yield from _on_dask(job, tasks, executor)
    else:
        yield from _on_executor(job, list(tasks), executor)


def require_executor(executor: Any) -> None:
    if executor is not None and not hasattr(executor, "submit"):
        raise ValueError("executor must be a Dask client or a concurrent.futures executor")


def _on_dask(job: Job, tasks: Iterable[Task], client: Any) -> Iterator[Any]:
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


def _on_executor(job: Job, tasks: list[Task], executor: Executor) -> Iterator[Any]:
    """Threads find the job in memory, and local processes in a private file. Others are sent it."""
    token = uuid.uuid4().hex
    with ExitStack() as cleanup:
        path = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / token
        if not isinstance(executor, ThreadPoolExecutor):
            path.write_bytes(_pickled(job))
        _keep(token, job)
        cleanup.callback(_forget, token)
        cleanup.callback(job.engine.stop.fill, 1)
        run = partial(_fetch_and_run, path, None)
        for task, result in zip(tasks, submit_in_order(executor, run, tasks, _AHEAD), strict=True):
            if result is None:  # its worker may have been sent the job since
                result = result_of(executor.submit(run, task))
            if result is None:
                result = result_of(executor.submit(_fetch_and_run, path, path.read_bytes(), task))
            yield result


def _pickled(job: Job) -> bytes:
    try:
        return pickle.dumps(job, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError) as error:
        raise ValueError(
            f"to run in other processes, selectors and classifiers must be importable: {error}"
        ) from None


def _fetch_and_run(path: Path, sent: bytes | None, task: Task) -> Any:
    """Returns None where the worker has no way to get the job."""
    if path.name not in _jobs:
        if sent is None and not path.exists():
            return None
        _keep(path.name, pickle.loads(sent or path.read_bytes()))
        _fetched.append(path.name)
        if len(_fetched) > 2:  # a pool outlives its studies, and nobody tells it when one ends
            _forget(_fetched.popleft())
    return _run_kept(path.name, task)


def _run_kept(token: str, task: Task) -> Any:
    return _jobs[token].run(task)


def _keep(token: str, job: Job) -> None:
    _jobs[token] = job


def _forget(token: str) -> None:
    _jobs.pop(token, None)
