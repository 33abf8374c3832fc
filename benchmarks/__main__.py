"""Print the benchmark table: `python -m benchmarks [SUBJECT ...]`."""

import os
import sys
from importlib import import_module
from pathlib import Path

# Before NumPy loads: one thread for everyone, and the BLAS kernels that this processor prefers.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[variable] = "1"


def duration(seconds: float) -> str:
    return f"{seconds:,.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def main(subjects: list[str]) -> None:
    found = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
    print("| feature | through | input | validomics | peer | peer's time | ratio | target |")
    print("|---|---|---|--:|---|--:|--:|---|")
    for subject in subjects or found:
        for row in import_module(f"benchmarks.bench_{subject}").rows():
            target = "" if row.goal is None else f"{row.goal:g}×"
            if row.goal is not None and row.ratio < row.goal:
                target += " **missed**"
            cells = (row.feature, row.interface, row.size, duration(row.seconds), row.peer)
            cells += (duration(row.peer_seconds), f"{row.ratio:,.2f}×", target)
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
