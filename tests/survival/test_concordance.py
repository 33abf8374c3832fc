import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import validomics as vo
from tests.reference import concordance as twin
from validomics._core.concordance_order import mean_ranks, sort_columns
from validomics.survival.concordance import column_concordance

pytestmark = pytest.mark.kernel

METHODS = ("harrell", "uno", "dream")
TIME = [1, 2, 2, 2, 3, 4, 4, 5, 6, 7]
EVENT = [1, 1, 1, 0, 1, 1, 1, 0, 1, 0]
RISK = [9, 7, 5, 8, 5, 4, 4, 6, 1, 4]


def counts(fit):
    return [fit.concordant, fit.discordant, fit.tied_risk, fit.tied_time, fit.tied_both]


def cohort(seed, n, levels=12):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "time": rng.integers(1, levels, n) / 10,
            "event": rng.integers(0, 2, n),
            "risk": rng.integers(-levels, levels, n) / 3,
            "other": rng.normal(size=n),
            "strata": rng.integers(0, 3, n),
            "weights": rng.uniform(0.2, 3, n),
            "cluster": rng.integers(0, 9, n),
        }
    )


def test_tied_example():
    harrell, uno, dream = (vo.concordance(TIME, EVENT, RISK, method) for method in METHODS)
    assert_allclose([harrell.estimate, harrell.se], [0.757142857143, 0.110344581640], atol=1e-12)
    assert counts(harrell) == [25, 7, 3, 1, 1]
    assert_allclose([uno.estimate, uno.se], [0.707395498392, 0.115831320569], atol=1e-12)
    assert dream.estimate == 27.5 / 35
    assert repr(harrell) == "C 0.7571 (SE 0.1103, 95% CI 0.4332 to 0.9193)"


def test_an_event_comes_before_a_censoring_at_its_time():
    fit = vo.concordance([3, 3], [1, 0], [1, 2])
    assert (fit.estimate, fit.discordant) == (0, 1)


@pytest.mark.parametrize(
    ("time", "event"), [([2, 2, 2], [1, 1, 1]), ([1, 2, 3], [0, 0, 0]), ([1], [1]), ([], [])]
)
def test_no_comparable_pair_is_undefined(time, event):
    risk = np.arange(len(time))
    for fit in vo.concordance(time, event, risk), vo.compare_concordance(time, event, risk, -risk):
        assert math.isnan(fit.estimate) and math.isnan(fit.se)
        assert "no pair is comparable" in fit.reason


def test_one_cluster_has_no_standard_error():
    fit = vo.concordance(TIME, EVENT, RISK, cluster=["a"] * 10)
    assert fit.estimate == 26.5 / 35 and math.isnan(fit.se) and "one cluster" in fit.reason


def test_strata():
    data = [1, 2, 3, 4], [1] * 4, [2, 1, 4, 3]
    assert vo.concordance(*data, strata=list("aabb")).estimate == 1
    assert vo.concordance(*data).estimate == 1 / 3


def test_counts_pass_32_bits():
    time = np.arange(70_000)
    fit = vo.concordance(time, np.ones(70_000), -time)
    assert (fit.estimate, fit.concordant, fit.se) == (1, 2_449_965_000, 0)


def test_a_large_uncensored_cohort_gives_somers_d():
    rng = np.random.default_rng(0)
    time = rng.permutation(100_000).astype(float)
    risk = rng.normal(size=len(time)) - time / 50_000
    fit = vo.concordance(time, np.ones(len(time)), risk)
    assert_allclose(2 * fit.estimate - 1, stats.kendalltau(-time, risk).statistic, atol=1e-13)


R_FITS = """
library(survival)
d <- read.csv(commandArgs(TRUE)[1])
options <- read.csv(commandArgs(TRUE)[2])
for (k in seq_len(nrow(options))) {
  o <- options[k, ]; s <- d[d$cohort == o$cohort, ]
  arguments <- list(Surv(s$time, s$event), reverse = TRUE, influence = 1, keepstrata = TRUE,
                    timewt = if (o$method == "uno") "n/G2" else "n")
  for (name in c("strata", "weights", "cluster")) if (o[[name]]) arguments[[name]] <- s[[name]]
  if (o$horizon) arguments$ymax <- 0.75
  a <- do.call(concordancefit, c(arguments, list(x = s$risk)))
  b <- do.call(concordancefit, c(arguments, list(x = s$other)))
  cat(sprintf("%.17g", c(a$concordance, sqrt(a$var), colSums(rbind(a$count)),
                         a$concordance - b$concordance, sqrt(sum((a$dfbeta - b$dfbeta)^2)))), "\\n")
}
"""


def test_equals_r_under_every_option(rscript, tmp_path):
    cohorts = [cohort(0, 40), cohort(1, 300), cohort(2, 700, levels=400), cohort(3, 200)]
    cohorts[3]["time"] += np.random.default_rng(0).integers(0, 3, 200) * 1e-8  # R merges these
    cohorts[3]["strata"] = np.arange(200) % 14
    lone = cohorts[3]["strata"] == 0  # with one event, R gives a stratum no censoring weights
    cohorts[3].loc[lone, "event"] = (cohorts[3]["time"][lone].rank(method="first") == 8) * 1
    pd.concat(cohorts, keys=range(4), names=["cohort"]).to_csv(tmp_path / "data.csv")
    switches = ["strata", "weights", "cluster", "horizon"]
    options = pd.DataFrame(
        itertools.product(range(4), METHODS[:2], *[(0, 1)] * 4),
        columns=["cohort", "method", *switches],
    )
    options.to_csv(tmp_path / "options.csv")
    lines = rscript(R_FITS, tmp_path / "data.csv", tmp_path / "options.csv").splitlines()
    for option, line in zip(options.to_dict("records"), lines, strict=True):
        d = cohorts[option["cohort"]]
        more = {name: d.get(name, 0.75) for name in switches if option[name]}
        fit = vo.concordance(d.time, d.event, d.risk, option["method"], **more)
        gap = vo.compare_concordance(d.time, d.event, d.risk, d.other, option["method"], **more)
        ours = [fit.estimate, fit.se, *counts(fit), gap.estimate, gap.se]
        assert_allclose(ours, np.array(line.split(), float), 1e-12, 1e-10, err_msg=str(option))


@pytest.mark.parametrize("method", METHODS)
@given(
    seed=st.integers(0, 10**6),
    n=st.integers(1, 60),
    levels=st.sampled_from([2, 6, 100]),
    switches=st.sets(st.sampled_from(["strata", "weights", "horizon"])),
)
def test_equals_the_brute_force_counter(method, seed, n, levels, switches):
    d = cohort(seed, n, levels)
    d.loc[d.cluster == 0, "weights"] = 0
    more = {name: d.get(name, levels / 20) for name in switches}
    estimate, pairs, influence = twin.concordance(d.time, d.event, d.risk, method, **more)
    fit = vo.concordance(d.time, d.event, d.risk, method, **more)
    assert_allclose(fit.estimate, estimate, atol=1e-12)
    assert_allclose(counts(fit), pairs, atol=1e-10)
    assert_allclose(fit.influence, influence, atol=1e-12)
    assert column_concordance(d.time, d.event, d[["risk"]], method, **more) == pytest.approx(
        [estimate], abs=1e-12, nan_ok=True
    )


@pytest.mark.parametrize("method", ["harrell", "dream"])
def test_influence_is_the_derivative_in_the_log_weight(method):
    d = cohort(4, 30, 6)

    def tilted(patient, step):
        weights = d.weights * np.exp(step * (d.index == patient))
        return vo.concordance(d.time, d.event, d.risk, method, weights=weights)

    slopes = [(tilted(i, 1e-5).estimate - tilted(i, -1e-5).estimate) / 2e-5 for i in range(30)]
    assert_allclose(tilted(0, 0).influence, slopes, atol=1e-9)


@pytest.mark.parametrize(
    "values",
    [
        1e15 + np.arange(300) % 37,
        1 + np.arange(300)[::-1] // 2 * 2.0**-52,
        np.tile([0.0, -0.0, 5e-324, -5e-324, np.inf, -np.inf, 1e308, -1.0], 9),
        np.zeros(17),
    ],
)
def test_risks_are_compared_exactly(values):
    values = np.random.default_rng(0).permutation(values)
    ranks = stats.rankdata(values)
    assert_array_equal(mean_ranks(sort_columns(values[:, None])[0])[0], ranks)
    d = cohort(5, len(values))
    assert counts(vo.concordance(d.time, d.event, values)) == counts(
        vo.concordance(d.time, d.event, ranks)
    )


def test_columns_in_any_layout_and_on_any_number_of_threads():
    d = cohort(6, 700, 200)
    risks = np.random.default_rng(0).normal(size=(700, 210)).round(2)
    risks.flags.writeable = False
    expected = [vo.concordance(d.time, d.event, column).estimate for column in risks.T]
    for layout in risks, np.asfortranarray(risks), np.repeat(risks, 2, axis=1)[:, ::2]:
        before = layout.copy()
        for n_jobs in 1, 3:
            assert_array_equal(column_concordance(d.time, d.event, layout, n_jobs=n_jobs), expected)
        assert_array_equal(layout, before)


def test_strided_read_only_vectors():
    data = np.column_stack([TIME, EVENT, RISK]).astype(float)
    data.flags.writeable = False
    assert vo.concordance(*data.T).estimate == vo.concordance(*data[::-1].T).estimate == 26.5 / 35


def test_labelled_inputs_match_by_name():
    d = cohort(7, 50).rename(index="p{}".format)
    expected = vo.concordance(d.time, d.event, d.risk, strata=d.strata)
    fit = vo.concordance(d.time, d.event[::-1], d.risk.sort_values(), strata=d.strata[::-1])
    assert_array_equal(fit.influence, expected.influence)


def test_a_monotone_copy_does_not_differ():
    gap = vo.compare_concordance(TIME, EVENT, RISK, np.exp(RISK))
    assert (gap.estimate, gap.se, gap.pvalue) == (0, 0, 1)


def test_event_codings():
    time, risk = [1, 2, 3, 4], [1, 4, 2, 3]
    expected = vo.concordance(time, [0, 1, 1, 0], risk).estimate
    for no, yes in ("Living", "Deceased"), ("0:LIVING", "1:DECEASED"):
        assert vo.concordance(time, [no, yes, yes, no], risk).estimate == expected
    assert vo.concordance(time, [1, 2, 2, 1], risk, event_value=2).estimate == expected


@pytest.mark.parametrize("container", [list, np.array])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"event": [1, 2, 2]}, "values 1, 2"),
        ({"event": [1, np.nan, 0]}, "event is missing at position 1"),
        ({"time": [1, 2, np.nan]}, "time is missing .* position 2"),
        ({"time": [1, 2, np.inf]}, "time is infinite at position 2"),
        ({"time": [1, -99.0, 3]}, "time is negative .* position 1"),
        ({"risk": [np.nan, 1, 2]}, "risk is missing .* position 0"),
        ({"risk": [1.0, 2]}, "risk has 2"),
        ({"event": [True, False]}, "event has 2"),
        ({"weights": [1, -1, 1]}, "weights is negative"),
        ({"strata": ["a", None, "b"]}, "strata is missing at position 1"),
        ({"cluster": [1, 2, np.nan]}, "cluster is missing at position 2"),
        ({"method": "somers"}, "method must be one of"),
        ({"horizon": np.nan}, "horizon must be a time"),
    ],
)
def test_bad_input_is_named(container, change, message):
    arguments = {"time": [1.0, 2, 3], "event": [1, 1, 0], "risk": [3.0, 2, 1]} | change
    with pytest.raises(ValueError, match=message):
        vo.concordance(
            **{k: container(v) if isinstance(v, list) else v for k, v in arguments.items()}
        )


def test_a_missing_cell_among_many_columns_is_named():
    risks = pd.DataFrame({"a": RISK, "b": [*RISK[:9], np.nan]})
    with pytest.raises(ValueError, match="sample 9, column 'b'"):
        column_concordance(TIME, EVENT, risks)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [2, 63, 64, 2047, 2048, 5000, 16_382, 16_383, 31_000])
def test_many_columns_equal_one_at_a_time_at_every_size(method, n):
    d = cohort(n, n, 300)
    d["some_ties"] = d.other.rank() // 5
    d["long_ties"] = d.other.rank() // 200
    kept, names = d.cluster > 1, ["risk", "other", "some_ties", "long_ties", "strata"]
    scores = column_concordance(d.time, d.event, d[names], method, None, kept, 20)
    d = d[kept]
    alone = [vo.concordance(d.time, d.event, d[name], method, horizon=20) for name in names]
    assert_allclose(scores, [fit.estimate for fit in alone], atol=1e-12)


def test_strata_may_be_a_table_of_one_column_but_times_may_not_be_dates():
    strata = pd.DataFrame({"site": list("aabb")})
    assert vo.concordance([1, 2, 3, 4], [1] * 4, [2, 1, 4, 3], strata=strata).estimate == 1
    with pytest.raises(ValueError, match="time holds dates"):
        vo.concordance(pd.to_datetime(TIME, unit="D"), EVENT, RISK)
