"""Time and peak memory of MAQC-II's three studies at full size: `python -m benchmarks.paper_size`.

The cohorts are simulated, with the paper's numbers of patients, positives and probe sets.
"""

import resource
import time

import validomics as vo
from benchmarks.cohorts import correlated_cohort

# Training and validation patients, share of positives, signature sizes
ENDPOINTS = {
    "ER status": (130, 100, 0.61, range(2, 16)),
    "pCR": (130, 100, 0.25, range(2, 42, 3)),
    "pCR in ER-negative": (50, 39, 0.5, range(2, 42, 3)),
}

total = 0.0
for seed, (name, (n, m, share, sizes)) in enumerate(ENDPOINTS.items()):
    X, y = correlated_cohort(n + m, 22_283, seed, share)
    start = time.perf_counter()
    vo.study(X[:n], y[:n], (X[n:], y[n:]), sizes=sizes, repeats=10, bootstraps=5000)
    total += (seconds := time.perf_counter() - start)
    print(f"{name}: {seconds:.0f} s", flush=True)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3  # kilobytes on Linux
print(f"All three: {total:.0f} s, with a peak of {peak:,.0f} MB")
