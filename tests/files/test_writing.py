import errno
import itertools
import os
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from validomics import files
from validomics.files.writing import atomic_path, claim_folder, holding_folder, write_results

OLD = {"a.csv": "old a", "stale.csv": "old", "report.html": "old report"}
NEW = {"a.csv": "new a", "added.csv": "new", "report.html": "new report"}
STEPS = ("mkdir", "fsync", "link", "symlink", "replace", "rename", "unlink", "rmdir")
MATRIX = "gene,s1,s2\nA,1,2\nB,3,4\n"


def shown(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*") if path.exists()}


def is_tidy(folder):
    hidden = {path.name for path in folder.glob(".*")}
    return hidden <= {".validomics-files"} and not any(p.is_symlink() for p in folder.iterdir())


def stop_at(patch, step, stop):
    """Call `stop` in place of the file system's operation of that number."""
    count = itertools.count()

    def counted(operation):
        return lambda *a, **k: stop() if next(count) == step else operation(*a, **k)

    for name in STEPS:
        patch.setattr(os, name, counted(getattr(os, name)))


def in_child(work):
    """The exit code of a forked process that does `work`."""
    if not (child := os.fork()):
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def raising(error):
    def stop(*_):
        raise error

    return stop


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    ("old", "stop"),
    [
        (OLD, lambda: os.kill(os.getpid(), signal.SIGKILL)),
        ({}, lambda: os.kill(os.getpid(), signal.SIGKILL)),
        (OLD, raising(KeyboardInterrupt())),
        (OLD, raising(OSError(errno.ENOSPC, "No space left on device"))),
    ],
    ids=["kill", "kill-first-run", "interrupt", "full-disk"],
)
def test_a_stop_at_any_step_leaves_all_old_or_all_new(tmp_path, monkeypatch, old, stop):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    seen = []
    for step in itertools.count():
        folder = tmp_path / str(step)
        write_results(folder, old)

        def write(folder=folder, step=step):
            stop_at(monkeypatch, step, stop)
            write_results(folder, NEW, overwrite=True)

        finished = in_child(write) == 0
        seen.append(shown(folder))
        assert seen[-1] in (old, NEW)
        claim_folder(folder, overwrite=bool(seen[-1]))
        assert shown(folder) == seen[-1] and is_tidy(folder)
        if finished and step > 20:
            break
    assert seen.count(old) > 10 and seen.count(NEW) > 5


@pytest.mark.parametrize("name", NEW)
def test_a_write_that_fails_at_any_file_changes_nothing(tmp_path, name):
    write_results(tmp_path, OLD)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match=f"cannot write {tmp_path / name}: File too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, before[1]))
        try:
            write_results(tmp_path, NEW | {name: bytes(2 << 20)}, overwrite=True)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert shown(tmp_path) == OLD and is_tidy(tmp_path)


def test_a_file_system_without_links_is_written_to(tmp_path, monkeypatch):
    for name in ("link", "symlink"):
        monkeypatch.setattr(os, name, raising(OSError(errno.EPERM, "not permitted")))
    for results in (OLD, NEW):
        write_results(tmp_path, results, overwrite=True)
        assert shown(tmp_path) == results and is_tidy(tmp_path)


def test_two_runs_cannot_share_a_folder(tmp_path):
    with holding_folder(tmp_path), ThreadPoolExecutor(1) as other:
        with pytest.raises(FileExistsError, match="another run is writing"):
            other.submit(write_results, tmp_path, OLD, True).result()
        write_results(tmp_path, NEW)
    assert shown(tmp_path) == NEW and is_tidy(tmp_path)


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(FileExistsError), atomic_path(tmp_path / "a.csv") as scratch:
        scratch.write_text("mine")
        (tmp_path / "a.csv").write_text("theirs")
    assert shown(tmp_path) == {"a.csv": "theirs"} and is_tidy(tmp_path)


def test_a_file_that_was_read_is_never_replaced(tmp_path):
    (tmp_path / "a.csv").write_text(MATRIX)
    (tmp_path / "alias").symlink_to("a.csv")
    files.read_expression(tmp_path / "alias")
    with pytest.raises(ValueError, match=r"would replace the input .*a\.csv"):
        write_results(tmp_path, NEW, overwrite=True)
    assert shown(tmp_path) == {"a.csv": MATRIX, "alias": MATRIX}


def test_a_session_may_read_its_results_and_make_them_again(tmp_path):
    write_results(tmp_path, {"a.csv": MATRIX, "read.csv": MATRIX, "model.vom": b"model"})
    for name in ("a.csv", "read.csv"):
        files.read_expression(tmp_path / name)
    write_results(tmp_path, NEW, overwrite=True)
    assert shown(tmp_path) == NEW | {"read.csv": MATRIX, "model.vom": "model"}


def test_threads_that_draw_leave_matplotlibs_settings_unchanged():
    import matplotlib as mpl

    from validomics.reporting.figures import styled

    before, first_in, second_in = mpl.rcParams["font.size"], threading.Event(), threading.Event()
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(styled(lambda: (first_in.set(), second_in.wait(0.2))))
        first_in.wait()
        pool.submit(styled(lambda: (second_in.set(), first.result()))).result()
    assert mpl.rcParams["font.size"] == before != 9
