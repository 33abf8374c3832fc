"""What every benchmark shares: fair timing of ours beside a peer, and one row of the table.

Each `bench_*.py` has a generator `rows()`; `python -m benchmarks` runs them.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    feature: str
    interface: str  # Python, command line or R
    size: str
    seconds: float
    peer: str
    peer_seconds: float
    target: float | None = 2.0  # None for a peer that is listed but is not the fastest

    @property
    def goal(self) -> float | None:
        """None also for a call too short to matter, and for a baseline of our own making."""
        return None if self.seconds < 0.005 or self.peer.endswith("baseline") else self.target

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def best_time(call: Callable[[], object], budget: float = 1.0) -> float:
    """The shortest of as many calls as fit in `budget` seconds, three if they are quick."""
    best, total, calls = math.inf, 0.0, 0
    while total < budget or (calls < 3 and best < 2 * budget):
        start = time.perf_counter()
        call()
        seconds = time.perf_counter() - start
        best, total, calls = min(best, seconds), total + seconds, calls + 1
    return best
