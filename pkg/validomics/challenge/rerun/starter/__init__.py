"""The starter kit: the Challenge's baselines, each as an entry."""

from __future__ import annotations

from pathlib import Path

from validomics.files.writing import FilePath, write_results


def write_starter_kit(folder: FilePath, overwrite: bool = False) -> None:
    """Write entries to start from: Cox (also in R), forest, boosting and the winner's recipe."""
    scripts = sorted(Path(__file__).parent.glob("[a-z]*.*"))
    write_results(Path(folder).expanduser(), {s.name: s.read_bytes() for s in scripts}, overwrite)
