"""A workbook's table as text: the file is verified, converted apart, and one sheet chosen."""

from __future__ import annotations

import json
import marshal
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from validomics.base import limits
from validomics.base.inputs import listing
from validomics.base.names import column_key
from validomics.files.unpacking import ZIP, open_zip, read_member, unpacked_size

SIGNATURES = (ZIP, b"\xd0\xcf\x11\xe0")

_CONVERTER = Path(__file__).with_name("workbook_converter.py")


def sheet_as_text(content: bytes, name: str, sheet: str | None, columns: Sequence[str]) -> bytes:
    """The named sheet, or else the one with `columns` or with a table, with tabs between cells."""
    titles, sheets = _convert(content, name, sheet)
    if sheet is not None and sheet not in titles:
        raise ValueError(f"{name}: no such sheet; there are {listing(titles, 20)}")
    wanted = set(map(column_key, columns))
    scores = {
        title: (len(wanted.intersection(map(column_key, top))), min(shape) > 1, bool(text))
        for title, (shape, top, text) in sheets.items()
    }
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if not best or not sheets[best[0]][2]:
        return b""
    if len(best) > 1:
        raise ValueError(
            f"{name} has tables on the sheets {listing(best, 20)}; name one, as {name}#{best[0]}"
        )
    return sheets[best[0]][2]


def _verified_size(content: bytes, name: str) -> int:
    """calamine stops reading a part at its last tag, before it would compare the checksum."""
    if not content.startswith(ZIP):
        return len(content)
    with open_zip(content, name) as archive:
        limits.require_memory(4 * unpacked_size(archive), f"reading {name}", "save it as CSV")
        for member in archive.infolist():
            read_member(archive, member)
        return unpacked_size(archive)


def _convert(
    content: bytes, name: str, sheet: str | None
) -> tuple[list[str], dict[str, tuple[tuple[int, int], list[str], bytes]]]:
    most_cells = limits.SPARE_CELLS + _verified_size(content, name)
    done = subprocess.run(
        [sys.executable, "-P", _CONVERTER, json.dumps([sheet, most_cells])],
        input=content,
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    if not done.returncode:
        return marshal.loads(done.stdout)
    said = done.stderr.decode(errors="replace").strip()
    if re.search("MemoryError|memory allocation|Cell limit", said):
        raise limits.LimitError(
            f"{name} spans more than the {most_cells:,} cells that a workbook of its size may. "
            "Is there a stray cell far from the table? Delete it, or save the table as CSV"
        )
    cause = said.rpartition("\n")[2] or "it is damaged"
    raise ValueError(f"{name} cannot be read as a workbook: {cause}")
