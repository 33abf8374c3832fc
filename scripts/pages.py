"""Run the code in a Markdown page as its reader would: in order, in one folder.

Blocks fenced as `python`, `sh` and `r` are run. An `output` block holds what the Python block
above it prints. No other block is touched.
"""

from __future__ import annotations

import io
import os
import re
import subprocess
import sysconfig
import textwrap
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INTERPRETERS = {"sh": ["bash", "-euo", "pipefail"], "r": ["Rscript"]}

_FENCE = re.compile(r"^( *)```(\S*).*\n((?:.*\n)*?)\1```$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    line: int
    span: tuple[int, int]  # of the text within the page


def read_blocks(page: Path) -> list[Block]:
    text = page.read_text(encoding="utf-8")
    return [
        Block(
            found[2], textwrap.dedent(found[3]), text.count("\n", 0, found.start(3)), found.span(3)
        )
        for found in _FENCE.finditer(text)
    ]


def run_page(page: Path, folder: Path) -> dict[Block, str]:
    """Run a page in a folder, and return what each of its `output` blocks should hold."""
    blocks = read_blocks(page)
    in_r = [block for block in blocks if block.language == "r"]
    namespace = {"__name__": "__main__"}
    outputs, printed = {}, ""
    with chdir(folder):
        for block in blocks:
            if block.language == "python":
                # The blank lines make a traceback point at the page's own line.
                code = compile("\n" * block.line + block.text, page, "exec")
                with redirect_stdout(io.StringIO()) as stream:
                    exec(code, namespace)
                printed = stream.getvalue()
            elif block.language == "output":
                outputs[block] = _wrapped(printed)
            elif block.language == "sh":
                _run_script(page, [block])
            elif block in in_r[-1:]:
                _run_script(page, in_r)  # together, as they share one R session
    return outputs


def _wrapped(printed: str) -> str:
    return "".join(textwrap.fill(line, 88) + "\n" for line in printed.splitlines())


def _run_script(page: Path, blocks: list[Block]) -> None:
    first = blocks[0]
    script = Path(f".block.{first.language}")
    script.write_text("".join(block.text for block in blocks), encoding="utf-8")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        [*INTERPRETERS[first.language], script],
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{page}, from line {first.line}:\n{done.stdout}{done.stderr}")
