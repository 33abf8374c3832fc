"""Every Python, R and shell block of the README, the manual and the vignettes runs."""

import os
import re
import shutil
import subprocess
import sys
import textwrap

import pytest

from scripts.pages import ROOT, read_blocks, run_page
from scripts.stand_ins import write_stand_ins

PAGES = [ROOT / "README.md", *sorted([*ROOT.glob("docs/**/*.md"), *ROOT.glob("vignettes/*.md")])]
RUN = {"python", "r", "sh"}
NOT_RUN = {"console", "math", "output", "text"}
CALLS_R = re.compile(r"""\bmas5\b|\bbioc\b|["'](GO|KEGG)\b""")
DECIMAL = re.compile(r"([-+]?\d+\.\d+)")


@pytest.fixture(scope="session")
def r_library(needs_r, tmp_path_factory):
    """A scratch library that holds the R package."""
    library = tmp_path_factory.mktemp("library")
    # R compiles in the source folder, so it is given a copy.
    source = shutil.copytree(ROOT / "r_bridge", tmp_path_factory.mktemp("source") / "validomics")
    options = ["--no-docs", "--no-byte-compile", "--no-test-load", f"--library={library}"]
    subprocess.run(["R", "CMD", "INSTALL", *options, source], check=True)
    return library


def agrees(shown, printed):
    """Processors differ in the last bits, which can tip the rounding of the last digit."""
    ours, theirs = (DECIMAL.split(" ".join(text.split())) for text in (shown, printed))
    return ours[::2] == theirs[::2] and all(
        abs(float(a) - float(b)) < 1.5 * 10 ** -len(a.partition(".")[2])
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_page(page, tmp_path, monkeypatch, request):
    blocks = read_blocks(page)
    languages = {block.language for block in blocks}
    assert languages <= RUN | NOT_RUN, "a block under another name would escape this test"
    if any(CALLS_R.search(block.text) for block in blocks if block.language in RUN):
        request.getfixturevalue("needs_r")
    if "r" in languages:
        monkeypatch.setenv("R_LIBS", str(request.getfixturevalue("r_library")), prepend=os.pathsep)
        monkeypatch.setenv("RETICULATE_PYTHON", sys.executable)

    write_stand_ins(page, tmp_path)
    for block, printed in run_page(page, tmp_path).items():
        assert agrees(block.text, printed), (
            f"line {block.line} is out of date (see `make vignettes`); the code prints\n{printed}"
        )


@pytest.mark.parametrize(
    ("language", "code"), [("python", "raise RuntimeError"), ("sh", "false\ntrue"), ("r", "stop()")]
)
def test_a_broken_block_fails_its_page(language, code, tmp_path, request):
    if language == "r":
        request.getfixturevalue("needs_r")
    page = tmp_path / "page.md"
    page.write_text(f"- In a list:\n\n  ```{language}\n{textwrap.indent(code, '  ')}\n  ```\n")
    with pytest.raises(RuntimeError):
        run_page(page, tmp_path)


def test_stale_output_is_noticed():
    assert agrees("AUC 0.79 on 80", "AUC  0.80 on 80\n")
    assert not agrees("AUC 0.79 on 80", "AUC 0.81 on 80")
    assert not agrees("AUC 0.79 on 80", "AUC 0.79 on 81")
    assert not agrees("", "AUC 0.79")
