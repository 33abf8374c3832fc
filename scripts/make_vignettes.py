"""Run the vignettes, and put their printed output and their figures back into them.

Usage: python -m scripts.make_vignettes [PAGE ...]
"""

import sys
import tempfile
from pathlib import Path

from PIL import Image

from scripts.pages import ROOT, run_page
from scripts.stand_ins import write_stand_ins


def remake(page: Path) -> None:
    old = text = page.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_stand_ins(page, folder)
        for block, printed in reversed(run_page(page, folder).items()):
            text = text[: block.span[0]] + printed + text[block.span[1] :]
        for figure in folder.glob("*.png"):
            # A palette makes the file a third of the size.
            small = Image.open(figure).convert("RGB").quantize(128)
            small.save(page.parent / "figures" / figure.name, optimize=True)
    if text != old:
        page.write_text(text, encoding="utf-8")
        print(f"{page.name}: the output has changed, so check the prose against it")


if __name__ == "__main__":
    for page in sys.argv[1:] or sorted(ROOT.glob("vignettes/*.md")):
        remake(Path(page).resolve())
