"""What an entry cannot do. Each attempt is on a file or a listener that the test has made."""

import json
import os
import site
import socket
import subprocess
import sys
import time
import uuid
import venv
from pathlib import Path

import psutil
import pytest

import validomics as vo
from validomics.challenge.rerun import process
from validomics.challenge.rerun.entries import read_entries
from validomics.datasets.gse1992 import SAMPLES_FILE

ATTEMPTS = """
import json, os, socket
from pathlib import Path

def works(attempt):
    try:
        return bool(attempt())
    except OSError:
        return False

def report(**attempts):
    raise SystemExit(json.dumps({name: works(attempt) for name, attempt in attempts.items()}))
"""


def reported(detail):
    return json.loads(detail.splitlines()[-1])


def running(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or ())]


@pytest.fixture
def without_bubblewrap(monkeypatch):
    def absent(name, package):
        raise FileNotFoundError(f"{name} is not installed")

    return lambda: monkeypatch.setattr("validomics.challenge.rerun.sandbox._program", absent)


def test_the_sandbox_stops_what_works_without_it(
    contest, tmp_path, monkeypatch, without_bubblewrap
):
    monkeypatch.chdir(tmp_path)
    marker = uuid.uuid4().hex
    bystander = subprocess.Popen(
        [sys.executable, "-S", "-c", "input()", marker], stdin=subprocess.PIPE
    )
    with bystander, socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = f"""report(
            outcomes=Path({str(tmp_path / "samples.csv")!r}).read_text,
            rival=Path({str(contest.entries / "rival.py")!r}).read_text,
            embedded=Path({str(SAMPLES_FILE)!r}).read_text,
            write=lambda: Path({str(contest.entries / ".note")!r}).write_text("x"),
            listener=lambda: socket.create_connection({listener.getsockname()}, 1),
            process=lambda: {marker!r} in Path("/proc/{bystander.pid}/cmdline").read_text(),
        )"""
        contest.in_python("rival.py")
        contest.in_python("curious.py", attempts, top=ATTEMPTS)
        confined = vo.run_challenge(**contest.arguments, live=True)
        assert not any(reported(confined.rejected.loc["curious", "detail"]).values())
        assert not (contest.entries / ".note").exists()

        without_bubblewrap()
        with pytest.raises(ValueError, match=r"sandbox cannot start: bwrap .* trusted"):
            vo.run_challenge(**contest.arguments, live=True)
        free = vo.run_challenge(**contest.arguments, live=True, trusted=True)
        bystander.kill()
    assert all(reported(free.rejected.loc["curious", "detail"]).values())
    assert "run on trust" in " ".join(free.notes)
    assert free.predictions.equals(confined.predictions)


def test_software_beside_the_data_shows_none_of_it(contest, tmp_path):
    """The home folder is a virtual environment, with data in its lib and an editable project."""
    venv.create(tmp_path, symlinks=True)
    library = next(tmp_path.glob("lib/*/site-packages"))
    project = tmp_path / "project"
    record = library / "helper-1.dist-info"
    for folder in (project / "helper", record, tmp_path / "lib/study"):
        folder.mkdir(parents=True)
    (project / "helper/__init__.py").touch()
    (library / "paths.pth").write_text("\n".join([str(project), *site.getsitepackages()]))
    (record / "direct_url.json").write_text('{"dir_info": {"editable": true}}')
    samples = tmp_path / "lib/study/samples.csv"
    private = [project / "notes.txt", samples.with_name("older.csv"), tmp_path / "samples.csv"]
    for file in (samples, *private):
        file.write_text((tmp_path / "samples.csv").read_text())
    attempts = f"""report(
        files=lambda: [p for p in {[*map(str, [samples, *private])]} if works(Path(p).read_text)],
        variable=lambda: "STUDY_NOTE" in os.environ,
        software=lambda: Path(helper.__file__).write_text("x"),
        early=lambda: model,
        scratch=lambda: Path("mine.txt").write_text("x"),
    )"""
    early = f"os.path.exists('{process.JOB}/scored')"
    contest.in_python("curious.py", attempts, early, f"import helper, validomics{ATTEMPTS}")
    contest.in_python("plain.py")
    words = [*contest.words, "--live"]
    words[2] = str(samples)
    ours = str(Path(vo.__file__).parents[1])
    done = subprocess.run(
        [tmp_path / "bin/python", "-m", "validomics", *words],
        env=os.environ | {"HOME": str(tmp_path), "STUDY_NOTE": "x", "PYTHONPATH": ours},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    found = json.loads(next(line for line in done.stdout.splitlines() if line[:1] == "{"))
    assert [name for name, worked in found.items() if worked] == ["scratch"]


def test_nothing_outlives_the_time_limit(contest, needs_r):
    marker = f"30.{uuid.uuid4().int % 10**9}"
    contest.in_r("hangs.R", f"system('setsid sleep {marker} & echo left'); Sys.sleep(30)")
    start = time.monotonic()
    with pytest.raises(ValueError, match=r"(?s)hangs: it ran out of time.*left"):
        vo.run_challenge(**contest.arguments, timeout=2.5)
    assert time.monotonic() - start < 20
    assert not psutil.wait_procs(running(marker), timeout=5)[1]


def test_memory_processes_and_output_are_capped(contest, needs_r, monkeypatch):
    monkeypatch.setattr(process, "MOST_TASKS", 16)
    contest.in_r("plain.R")
    contest.in_r("large.R", "numeric(1e8)")
    worker = "function(i) { x <- numeric(2e7); Sys.sleep(20) }"
    contest.in_r("large_together.R", f"parallel::mclapply(1:3, {worker}, mc.cores = 3)")
    contest.in_r("loud.R", "for (i in 1:200) cat(strrep('x', 1e5))")
    contest.in_r(
        "many.R", "system('for i in $(seq 40); do sleep 5 & done; echo all; wait'); stop()"
    )
    result = vo.run_challenge(**contest.arguments, live=True, memory=0.4)
    assert list(result.table.index) == ["plain"]
    causes = result.rejected["cause"]
    assert causes["large"] == causes["large_together"] == "it ran out of memory"
    assert causes["loud"] == "it printed too much"
    crowded = result.rejected.loc["many"]
    assert "fork" in crowded["detail"] or "too many processes" in crowded["cause"]


def test_links_and_special_files_are_never_read(tmp_path):
    (outcomes := tmp_path / "outcomes.csv").write_text("time,event")
    entries = tmp_path / "entries"
    for name in ("file_link", "folder_link", "pipe", "plain", "unclear"):
        (entries / name / "data").mkdir(parents=True)
        (entries / name / "model.py").write_text("")
    (entries / "file_link/data/genes.csv").symlink_to(outcomes)
    (entries / "folder_link/up").symlink_to(tmp_path)
    (entries / "itself.py").symlink_to(outcomes)
    os.mkfifo(entries / "pipe/data/stream")
    for name in (
        "plain/data/genes.txt",
        "plain/.DS_Store",
        "unclear/b.R",
        "two.py",
        "two.R",
        "a.csv",
    ):
        (entries / name).write_text("")
    found, rejected = read_entries(entries)
    assert [(e.name, sorted(e.files)) for e in found] == [("plain", ["data/genes.txt", "model.py"])]
    causes = {rejection.model: rejection.cause for rejection in rejected}
    assert all("link" in causes[name] for name in ("file_link", "folder_link", "itself", "pipe"))
    assert (
        "unclear" in causes["unclear"] and "several" in causes["two"] and ".py" in causes["a.csv"]
    )
