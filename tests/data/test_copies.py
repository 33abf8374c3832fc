import numpy as np
import pandas as pd
import pytest

import validomics as vo
from validomics.data.copies import same_samples

GENES_IN = {"maqc": "columns", "metabric": "columns"}
DISTINCT = {
    "two features": lambda rng: rng.normal(size=(300, 2)),
    "a few samples": lambda rng: rng.normal(size=(14, 10)),
    "genotypes": lambda rng: rng.binomial(2, 0.2, (200, 30)) * 1.0,
    "sparse": lambda rng: rng.exponential(size=(300, 1000)) * (rng.random((300, 1000)) < 0.004),
    "heavy tails": lambda rng: rng.standard_t(2, size=(100, 30)),
    "three factors": lambda rng: rng.normal(size=(100, 3)) @ rng.normal(size=(3, 200)),
    "a tight class": lambda rng: (
        rng.normal(size=(60, 200)) + 20 * np.outer(np.arange(60) < 7, rng.normal(size=200))
    ),
}


@pytest.mark.parametrize("kind", DISTINCT)
def test_distinct_samples_stay_distinct(kind):
    assert not any(same_samples([DISTINCT[kind](np.random.default_rng(k))]) for k in range(10))


@pytest.mark.parametrize("n", [40, 2500])
def test_replicates_are_found_among_few_and_many(n):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 300))
    again = X[[3, 3, 9]] * 1.2 + 0.5 + rng.normal(0, 0.3, (3, 300))
    again[0, :30] = np.nan
    assert sorted(same_samples([X, again])) == [(3, n), (3, n + 1), (9, n + 2)]


@pytest.mark.parametrize("patients", [20, 70])
def test_many_replicates_of_each_sample_are_found(patients):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(patients, 300)).repeat(9, axis=0)
    pairs = same_samples([X + rng.normal(0, 0.05, X.shape)])
    assert sorted(pairs) == [(k - k % 9, k) for k in range(len(X)) if k % 9]


def found_after_a_biased_rerun(bias, again):
    rng = np.random.default_rng(0)
    X = rng.normal(8, 1, (50, 300))
    rerun = X[:again] + rng.normal(0, bias, 300) + rng.normal(0, 0.1, (again, 300))
    return same_samples([np.vstack([X, rerun])])


@pytest.mark.parametrize("bias", [0.7, 1.5, 3])
@pytest.mark.parametrize("again", [20, 50])
def test_samples_are_found_again_in_a_run_with_its_own_bias(bias, again):
    assert found_after_a_biased_rerun(bias, again) == [(k, 50 + k) for k in range(again)]


@pytest.mark.parametrize(("bias", "least"), [(0.7, 9), (1.5, 10), (3, 10)])
def test_a_small_runs_bias_hides_few_of_its_samples(bias, least):
    found = set(found_after_a_biased_rerun(bias, 10))
    assert found <= {(k, 50 + k) for k in range(10)} and len(found) >= least


def test_a_copy_is_found_after_its_cohort_was_standardised():
    X = vo.load_gse1992().expression.to_numpy() * 2 + np.arange(2006) % 7
    other = X[79:]
    assert same_samples([X[:80], (other - other.mean(axis=0)) / other.std(axis=0)]) == [(79, 80)]


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("maqc", None),
        ("metabric", None),
        ("bladder_stage", None),
        ("ovarian_os3", None),
        ("hapmap_counts", None),
        ("cervical_counts", None),
        # Two of its arrays correlate at 0.997, against 0.970 for the next, but differ in ER status.
        ("breast_er3", "er"),
    ],
)
def test_real_patients_stay_distinct(data_dir, name, classes):
    X = vo.read_expression(data_dir / name / "expression.csv.gz", genes_in=GENES_IN.get(name))
    if classes:
        classes = pd.factorize(vo.read_samples(data_dir / name / "samples.csv")[classes][X.index])[
            0
        ]
    assert not same_samples([X.to_numpy()], classes)


def test_a_library_sequenced_twice_is_found(data_dir):
    counts = vo.read_expression(data_dir / "hapmap_counts/expression.csv.gz").to_numpy()
    again = np.random.default_rng(0).poisson(0.8 * counts[[100]]).astype(float)
    assert same_samples([counts, again]) == [(100, len(counts))]
