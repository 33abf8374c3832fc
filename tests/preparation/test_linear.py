import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.reference.counts import library_size
from validomics._core.counts import scaled_logs
from validomics.preparation.harmonize import Ranks
from validomics.preparation.linear import Intensities, Sequencing, Tpm
from validomics.preparation.scales import recognise, unlogged_among_logs
from validomics.preparation.steps import Origins
from validomics.preparation.tmm import library_sizes

pytestmark = pytest.mark.kernel


def one_cohort(values):
    return Origins(np.zeros(values.shape[1], np.intp))


def everyone(values):
    return np.ones(values.shape[1], np.int32)


@pytest.mark.parametrize("source", ["simulated", "hapmap_counts", "cervical_counts"])
def test_factors_filter_and_log_cpm_equal_edger(source, reads, request, in_r):
    counts = reads() if source == "simulated" else request.getfixturevalue("real")(source)[0].T
    counts = np.ascontiguousarray(counts)[:, :50]
    fitted, logs = Sequencing().fit_apply(counts, everyone(counts), one_cohort(counts))
    n = counts.shape[1]
    found = in_r(
        """ref <- which.max(colSums(sqrt(x)))
        compared <- x[, ref] >= min(50, sort(x[, ref], TRUE)[100])
        f <- edgeR::calcNormFactors(x[compared, ], lib.size = colSums(x), refColumn = ref)
        tenth <- seq_len(ncol(x)) <= ceiling(ncol(x) / 10)
        least <- 10 * median(colSums(x)) / quantile(colSums(x), 0.25)
        kept <- edgeR::filterByExpr(x, group = tenth, min.count = least, min.total.count = 0)
        c(f, kept, t(edgeR::cpm(x, lib.size = colSums(x) * f, log = TRUE)))""",
        counts,
    )
    factors, kept, expected = np.split(found, [n, n + len(counts)])
    sizes = library_sizes(counts, fitted.reference, fitted.least)
    assert_allclose(sizes / fitted.centre / counts.sum(axis=0), factors, rtol=1e-11)
    assert_array_equal(fitted.kept, kept)
    assert_allclose(logs, expected.reshape(logs.shape) * kept[:, None], rtol=0, atol=1e-10)


def test_factors_do_not_follow_depth(real):
    X, samples = real("hapmap_counts")
    counts = X[samples.cohort == "pickrell"].to_numpy(int).T
    fitted = Sequencing().fit(counts.astype(float), everyone(counts), one_cohort(counts))
    full, half = (
        library_sizes(reads[:, 1::2].astype(float), fitted.reference, fitted.least)
        for reads in (counts, np.random.default_rng(0).binomial(counts, 0.5))
    )
    assert np.mean(half / full) == pytest.approx(0.5, rel=0.005)


def test_sizes_equal_the_slow_twin_with_gaps_and_strides():
    random = np.random.default_rng(1)
    values = random.lognormal(3, 2, (400, 37)) * (random.random((400, 37)) > 0.2)
    values[random.random(values.shape) < 0.05] = np.nan
    values[:, 5] = 0
    sizes = library_sizes(values[::2], values[::2, 0])
    expected = [library_size(s, values[::2, 0]) if np.nansum(s) else np.nan for s in values[::2].T]
    assert_allclose(sizes, expected, rtol=1e-12)


def test_the_vector_log_equals_numpys():
    values = np.append(2 ** np.linspace(-900, 900, 9998), [1, np.nan]).reshape(-1, 25)
    kept = np.arange(400) != 3
    expected = np.where(kept[:, None], np.log2(values), 0)
    assert_allclose(scaled_logs(values, np.ones(25), 0, kept), expected, rtol=1e-15, atol=1e-14)


STEPS = [Sequencing, lambda: Sequencing(reads=False), Tpm, Intensities, lambda: Ranks(reads=True)]


@pytest.mark.parametrize("make", STEPS)
def test_what_is_kept_between_folds_changes_no_bit(make, reads):
    counts, step, random = reads(), make(), np.random.default_rng(0)
    origins = one_cohort(counts)
    for values in (counts, counts, counts, reads(seed=1), counts):
        weights = random.poisson(1, 30).astype(np.int32)
        fresh = make().fit(values, weights, origins).apply(values, origins)
        assert_array_equal(step.fit_apply(values, weights, origins)[1], fresh)
    assert_array_equal(counts, reads())
    assert len(pickle.dumps(step)) < 500


@pytest.mark.parametrize("make", STEPS)
def test_a_held_out_sample_changes_no_other(make, reads):
    counts, weights = reads(), np.repeat(np.int32([0, 1]), [5, 25])
    changed, origins = counts.copy(), one_cohort(counts)
    changed[:, 0] = 1000 * counts[::-1, 0]
    fitted, before = make().fit_apply(counts, weights, origins)
    assert_array_equal(make().fit_apply(changed, weights, origins)[1][:, 1:], before[:, 1:])
    assert_allclose(fitted.apply(counts[:, 3:4], origins)[:, 0], before[:, 3], atol=1e-12)


def test_weights_count_as_copies(reads):
    counts, weights = reads(), np.random.default_rng(2).poisson(1, 30).astype(np.int32)
    copies = counts.repeat(weights, axis=1)
    weighted = Sequencing().fit_apply(counts, weights, one_cohort(counts))[1]
    copied = Sequencing().fit_apply(copies, everyone(copies), one_cohort(copies))[1]
    assert_allclose(weighted.repeat(weights, axis=1), copied, atol=1e-12)


def test_negative_intensities_get_a_floor_and_gaps_stay():
    values = np.array([[-40, 0, 0.5, 8, np.nan]])
    logs = Intensities().fit_apply(values, everyone(values), one_cohort(values))[1]
    assert_array_equal(logs, [[0, 0, 0, 3, np.nan]])


def examples(counts):
    random = np.random.default_rng(0)
    shape, lengths = counts.shape, random.lognormal(0.7, 0.7, (len(counts), 1))
    logs = random.normal(8, 2, (len(counts), 1)) + random.normal(0, 0.7, shape)
    rates = counts / lengths
    yield "counts", counts
    yield "counts", counts * random.uniform(0.9, 1.1, shape)
    yield "counts", (counts * random.uniform(0.9, 1.1, shape))[counts.min(axis=1) > 0]
    yield "counts", np.where(random.random(shape) < 0.02, np.nan, counts)
    yield "counts", random.poisson(50, shape).astype(float)
    yield "tpm", rates / rates.sum(axis=0) * 1e6
    yield "fpkm", rates / counts.sum(axis=0) * 1e5
    yield "fpkm", (rates / counts.sum(axis=0) * 1e6)[(counts > 0).mean(axis=1) > 0.5]
    yield "counts", random.binomial(counts.astype(int), 0.003).astype(float)
    yield "log", np.where(random.random(shape) < 0.15, 99.0, random.binomial(2, 0.1, shape))
    yield "log", random.poisson(0.1 * lengths, shape).astype(float)
    yield "log", np.rint(95 * random.beta(0.3, 1.5, shape))
    yield "intensities", 2**logs
    yield "intensities", np.rint(2**logs - random.normal(60, 30, shape))
    yield "log", logs
    yield "log", np.log2(counts + 1)
    yield "log", np.rint(logs)
    yield "log", random.binomial(2, 0.3, shape).astype(float)
    yield "log", random.beta(0.3, 2, shape)
    yield "log", np.rint(100 * random.beta(0.3, 0.6, shape))
    yield "log", counts[:40]
    yield "log", random.normal(1000, 100, shape)
    yield "log", 100 * random.standard_t(3, shape)
    yield "log", logs.argsort(axis=0).astype(float)
    yield "log", np.where(random.random(shape) < 0.001, 9999, logs)


def test_scales_are_recognised(reads):
    expected, found = zip(*((s, recognise(v)) for s, v in examples(reads(2000))), strict=True)
    assert found == expected


def test_real_scales_are_recognised(real):
    for name in ("maqc", "metabric", "breast_er3", "bladder_stage", "ovarian_os3"):
        assert recognise(real(name)[0].to_numpy().T) == "log"
    for name in ("hapmap_counts", "cervical_counts"):
        assert recognise(counts := real(name)[0].to_numpy().T) == "counts"
        assert not unlogged_among_logs(counts).any()
    mixed = real("maqc")[0].to_numpy().T.copy()
    assert recognise(2**mixed) == "intensities"
    mixed[:, :20] = 2 ** mixed[:, :20]
    assert_array_equal(np.flatnonzero(unlogged_among_logs(mixed)), np.arange(20))
