"""Counts, other platforms and several cohorts, from the user's call to the prediction."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import validomics as vo
from validomics.arrays.snm import snm
from validomics.data.adjustment import refuse_adjusted_for_outcome
from validomics.data.outcomes import BinaryOutcome

DLDA = {"selectors": ["welch"], "classifiers": ["dlda"], "sizes": [14], "bootstraps": 0}
QUICK = DLDA | {"repeats": 2, "n_jobs": 1}


def thinned(counts, share, seed=0):
    reads = np.random.default_rng(seed).binomial(counts.to_numpy(int), share)
    return pd.DataFrame(reads, counts.index, counts.columns)


@pytest.fixture(scope="module")
def pickrell(real):
    X, samples = real("hapmap_counts")
    return X[samples.cohort == "pickrell"], samples[samples.cohort == "pickrell"]


@pytest.fixture(scope="module")
def sites(reads):
    """Counts of 90 patients in three cohorts, with an outcome in the first 15 genes."""
    random, counts = np.random.default_rng(3), reads(300, 90).T
    ids, y = pd.Index([f"P{i}" for i in range(90)]), np.arange(90) % 2
    counts[:, :15] = random.poisson(100 * (1 + y[:, None]) * random.gamma(8, 1 / 8, (90, 15)))
    X = pd.DataFrame(counts, ids).add_prefix("G")
    return X, pd.Series(y, ids, name="y"), pd.Series(np.repeat(list("abc"), 30), ids)


@pytest.mark.parametrize("options", [{}, {"log2": True}, {"harmonize": "ranks"}])
def test_depth_is_no_biomarker(pickrell, options):
    aucs = []
    for seed in range(4):
        y = np.random.default_rng(seed).permutation(69) % 2
        X = thinned(pickrell[0], np.where(y, 0.6, 1)[:, None], seed)
        result = vo.study(X, y, **QUICK, **options)
        aucs.append(result.estimate().estimate)
    assert abs(np.mean(aucs) - 0.5) < 0.08
    assert "recognised as read counts" in result.answer


def as_fpkm(counts):
    lengths = np.random.default_rng(0).lognormal(0.7, 0.7, counts.shape[1])
    return counts.div(counts.sum(axis=1), axis=0) * 1e6 / lengths


def as_tpm(counts):
    return (fpkm := as_fpkm(counts)).div(fpkm.sum(axis=1), axis=0) * 1e6


@pytest.mark.parametrize("units", [as_fpkm, as_tpm, None])
def test_depth_is_no_biomarker_in_other_units_or_in_few_reads(pickrell, units):
    aucs, X = [], pickrell[0]
    for seed in range(6):
        y = np.random.default_rng(seed).permutation(69) % 2
        share = np.where(y, 0.3, 1) * (1 if units else 8000 / X.sum(axis=1).to_numpy())
        counts = thinned(X, share[:, None], seed)
        result = vo.study(units(counts) if units else counts, y, **QUICK)
        aucs.append(result.estimate().estimate)
    assert abs(np.mean(aucs) - 0.5) < 0.08
    assert "recognised as" in result.answer and "depth" in result.answer


def test_genes_that_are_switched_off_are_not_taken_for_faint():
    values, y = np.random.default_rng(0).lognormal(size=(60, 200)), np.arange(60) % 3 == 0
    values[~y, :30] = 0
    assert vo.study(values, y, scale="tpm", **QUICK).estimate().estimate == 1


@pytest.mark.parametrize("trained, given", [(None, as_tpm), (as_tpm, None), (as_fpkm, None)])
def test_a_sample_in_other_units_is_withheld_and_its_cohort_can_be_recalibrated_on(
    real, pickrell, trained, given
):
    (X, samples), (every, sheet) = pickrell, real("hapmap_counts")
    new, sex = every[sheet.cohort == "montgomery"], sheet.sex
    model = vo.study(trained(X) if trained else X, samples.sex, positive="male", **QUICK).model
    own, other = (units(new) if units else new for units in (trained, given))
    reasons = model.predict(pd.concat([own[:50], other[50:]])).reason
    assert reasons[:50].isna().all() and reasons[50:].str.contains("gene length").all()
    for cohort in other, np.log2(other + 1):
        local = vo.load_model(model.recalibrate(cohort[:40], sex[new.index[:40]]).to_bytes())
        assert (local.predict(cohort[40:]).predicted == sex[new.index[40:]]).mean() >= 0.9


def test_a_model_of_logs_recalibrated_on_counts_ignores_their_depth(er_model):
    (model, new, er), random = er_model, np.random.default_rng(0)
    shares = (2**new).div((2**new).sum(axis=1), axis=0)
    counts = (shares * random.uniform(1e6, 4e6, (100, 1))).apply(random.poisson)
    local = vo.load_model(model.recalibrate(counts[:60], er[:60]).to_bytes())
    full, half = local.predict(counts[60:]), local.predict(thinned(counts[60:], 0.5))
    assert (full.predicted == er[60:]).mean() > 0.85 and local.genes == model.genes
    assert_allclose(full.probability, half.probability, atol=0.03)
    with pytest.raises(ValueError, match="unlogged; give its log2"):
        model.recalibrate(counts[model.genes], er)


def test_a_left_out_cohort_whose_risks_are_wrong_is_named(real):
    X, samples = real("breast_er3")
    known = samples[samples.er.notna()]
    given = X.loc[known.index], known.er.astype(int)
    result = vo.study(*given, cohorts=known.cohort, **QUICK)
    check = result.calibration_check(by="NKI")
    assert check.observed == pytest.approx(112 / 150) and abs(check.expected - 112 / 150) > 0.2
    assert f"in NKI, {check.faults[0]}" in result.answer
    assert "differ in scale or level ('NKI' from" in result.answer
    harmonised = vo.study(*given, cohorts=known.cohort, harmonize="standardize", **QUICK)
    assert "scale or level" not in harmonised.answer


def test_a_left_out_cohort_is_not_judged_beyond_its_follow_up(real):
    X, samples = real("ovarian_os3")
    options = {"models": ["ridge"], "horizons": [365, 3000, 5000], "repeats": 1, "n_jobs": 1}
    result = vo.prognosis(samples.time, samples.event, X, cohorts=samples.cohort, **options)
    assert [len(result.left_out_risks(horizon=at)) for at in options["horizons"]] == [3, 2, 0]
    assert "By time 3000, leaving out" in result.answer and "5000, leaving" not in result.answer
    with pytest.raises(ValueError, match="not 'GSE19829"):
        result.calibration_check(by="GSE19829.GPL8300", horizon=3000)


def test_a_count_model_scores_one_sample_alone_and_at_any_depth(real, pickrell):
    X, samples = pickrell
    result = vo.study(X, samples.sex, positive="male", **QUICK)
    model, new = vo.load_model(result.model.to_bytes()), real("hapmap_counts")[0].drop(X.index)
    full, half = model.predict(new), model.predict(thinned(new, 0.5))
    assert (full.predicted != half.predicted).mean() <= 0.02
    assert full.reason.isna().all()
    assert model.predict(new[7:8]).score.item() == pytest.approx(full.score.iloc[7], abs=1e-10)
    odd = pd.concat([new[:2], np.log2(new[2:3] + 1), new[3:4] * 0])
    assert model.predict(odd).reason.notna().tolist() == [False, False, True, True]
    with pytest.raises(ValueError, match="not the signature's alone"):
        model.predict(new[model.genes])


@pytest.fixture(scope="module", params=["today", "released"])
def er_model(request, real, released):
    X, samples = real("maqc")
    trained = samples.split == "training"
    model = vo.study(X[trained], samples.er[trained], **QUICK).model
    model = released(model) if request.param == "released" else model
    return model, X[~trained], samples.er[~trained]


def test_a_shifted_cohort_is_refused_and_can_be_recalibrated_on(er_model):
    model, new, er = er_model
    for shifted in (2**new, new * np.log(2), new - np.log2(5)):
        with pytest.raises(ValueError, match=r"another scale or level.*harmonize.*recalibrate"):
            model.predict(shifted)
    local = vo.load_model(model.recalibrate(shifted[:50], er[:50]).to_bytes())
    assert (local.predict(shifted[50:]).predicted == er[50:]).mean() > 0.8
    assert local.predict(shifted[50:51]).reason.item() is None
    with pytest.raises(ValueError, match="another scale or level"):
        local.predict(new + 1)
    with pytest.raises(ValueError, match="at least 10 patients of each class"):
        model.recalibrate(new[:15], er[:15])


def test_a_strange_sample_gets_a_reason_and_changes_no_other(er_model):
    model, new, _ = er_model
    honest, mixed = model.predict(new), new.copy()
    mixed.iloc[:20] = 2 ** new.iloc[:20]
    mixed.iloc[20] = 0
    mixed.loc[new.index[21], model.genes[:8]] = np.nan
    mixed.iloc[22] = np.nan
    found = model.predict(mixed)
    assert honest.reason.isna().all()
    assert found.reason[:23].notna().all() and found[:23].drop(columns="reason").isna().all(
        axis=None
    )
    assert "lacks 8 of the signature's 14" in found.reason.iloc[21]
    pd.testing.assert_frame_equal(found[23:], honest[23:], check_dtype=False)


def breast(real, name):
    X, samples = real("breast_er3")
    rows = (samples.cohort == name) & samples.er.notna()
    return X[rows], samples.er[rows].astype(int)


def test_a_shifted_validation_cohort_is_named_in_the_answer_or_refused(real):
    answer = vo.study(*breast(real, "VDX"), breast(real, "EXPO"), **QUICK).answer
    assert "calibration fails" in answer and "set harmonize" in answer
    with pytest.raises(ValueError, match=r"another scale.*harmonize"):
        vo.study(*breast(real, "VDX"), breast(real, "NKI"), **QUICK)


@pytest.mark.parametrize("harmonize", ["standardize", "combat"])
def test_harmonising_carries_a_model_to_other_platforms(real, harmonize):
    others = {name: breast(real, name) for name in ("EXPO", "NKI")}
    result = vo.study(
        *breast(real, "VDX"), others, harmonize=harmonize, models=["blend"], repeats=1
    )
    X, er = others["EXPO"]
    found = vo.load_model(result.model.to_bytes()).predict(X)
    assert_allclose(found.score, result.evidence["EXPO"].scores[:, -1], atol=1e-9)
    assert found.predicted[er == 1].mean() > 0.82
    assert ((found.probability - er) ** 2).mean() < 0.12
    assert result.estimate(by="NKI").estimate > 0.98
    assert result.transfer.table.index.tolist() == ["EXPO", "NKI"]
    with pytest.raises(ValueError, match="needs a whole cohort of at least 10"):
        result.predict(X[:1])
    spoilt = result.predict(pd.concat([2 ** X[:20], X[20:]]))
    assert spoilt.reason[:20].notna().all()
    assert_allclose(spoilt.score[20:], result.predict(X[20:]).score)


def test_ranks_serve_a_lone_sample_of_another_platform(real):
    model = vo.study(*breast(real, "VDX"), harmonize="ranks", **QUICK).model
    for name in ("EXPO", "NKI"):
        X, er = breast(real, name)
        found = model.predict(X)
        assert found.reason.notna().mean() <= 0.01
        assert vo.auc(er, found.score.fillna(0)).estimate > 0.88
        assert model.predict(2 ** X[:1]).score.item() == pytest.approx(found.score.iloc[0])


def test_leaving_out_each_cohort(real):
    X, samples = real("bladder_stage")
    grid = {"models": ["grid"], "repeats": 0, "bootstraps": 1}
    plain, harmonised = (
        vo.study(X, samples.invasive, cohorts=samples.cohort, harmonize=how, **grid)
        for how in (None, "standardize")
    )
    assert harmonised.transfer.summary.estimate > 0.84 > 0.78 > plain.transfer.summary.estimate
    assert "in a new cohort, expect" in harmonised.answer


def test_the_tables_of_cohorts_equal_separate_studies(sites):
    X, y, site = sites
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.01)
    weak = QUICK | {"harmonize": "combat", "sizes": [1]}
    result = vo.study(X, y, cohorts=site, **weak)
    a, c = site == "a", site == "c"
    alone = vo.study(X[a], y[a], (X[c], y[c]), **weak).estimate(by="validation")
    assert result.transfer.matrix.loc["a", "c"] == alone.estimate
    assert np.isnan(np.diag(result.transfer.matrix)).all()
    rest = vo.study(X[~c], y[~c], (X[c], y[c]), cohorts=site[~c], **weak)
    assert result.transfer.table.estimate["c"] == rest.estimate(by="validation").estimate
    stored = vo.load_study(result.to_bytes())
    assert stored.estimate(by="cohorts").new_cohort() == result.transfer.summary.new_cohort()
    assert stored.compare("best", "chance", by="cohorts").estimate > 0.2
    assert len(stored.transfer.plot().axes[0].get_yticks()) == 5


def test_a_perfect_cohort_counts_in_the_summary(sites):
    X, y, site = sites
    transfer = vo.study(X.assign(G0=X.G0 * (1 + 9 * y)), y, cohorts=site, **QUICK).transfer
    assert transfer.table.estimate.max() == 1
    assert transfer.summary.cohorts == 3


@pytest.mark.parametrize("kind", ["classes", "continuous", "survival"])
def test_every_outcome_takes_counts_and_cohorts(sites, kind):
    (X, y, site), random = sites, np.random.default_rng(0)
    options = {"cohorts": site, "harmonize": "standardize", "repeats": 1}
    if kind == "survival":
        time = random.exponential(np.exp(-2 * y))
        result = vo.prognosis(time, time < 1, X, models=["cox:top_genes"], top_genes=5, **options)
    else:
        outcome = (
            y + random.normal(0, 0.3, 90)
            if kind == "continuous"
            else y * (1 + (site.index.str[1:].astype(int) % 4 > 1))
        )
        result = vo.study(X, outcome, kind=kind, models=["ridge"], **options)
    assert result.estimate(by="cohorts").estimate > (0.1 if kind == "continuous" else 0.6)
    assert "read counts" in result.answer and "Leaving out each cohort" in result.answer
    before = result.predict(X)
    assert before.reason.isna().all()

    # On the cohort that it was recalibrated on, a model expects what was observed.
    if kind == "survival":
        outcome = pd.DataFrame({"time": time / 3, "event": time < 1}, X.index)
    elif kind == "continuous":
        outcome = 5 + 2 * outcome
    local = vo.load_model(result.model.recalibrate(X[20:], outcome[20:]).to_bytes())
    if kind == "survival":
        risks = local.predict(X[20:], horizons=[0.1]).filter(like="risk")
        assert risks.mean().item() == pytest.approx((time[20:] < 0.3).mean(), abs=0.02)
    elif kind == "continuous":
        found = local.predict(X[20:])
        assert_allclose(np.polyfit(found.predicted, outcome[20:], 1), [1, 0], atol=1e-9)
        assert_allclose(local.predict(X).score, before.score)
    else:
        shares = local.predict(X[20:]).filter(like="probability").mean()
        assert_allclose(shares, np.bincount(outcome[20:]) / 70, atol=1e-5)


@pytest.mark.parametrize("harmonize", ["standardize", "combat", "ranks"])
def test_counts_and_logs_meet_on_the_genes_that_they_share(sites, harmonize):
    X, y, site = sites
    counts, logs = (
        (X[site == "a"], y[site == "a"]),
        (np.log2(X.div(X.median(axis=1), axis=0)[30:] + 0.1).iloc[:, :250], y[30:]),
    )
    for training, other in ((counts, logs), (logs, counts)):
        result = vo.study(*training, other, harmonize=harmonize, **QUICK)
        assert result.estimate(by="validation").estimate > 0.8
        assert vo.auc(other[1], result.predict(other[0]).score).estimate > 0.8
        assert ("250 of 300 features" in result.answer) == (training is counts)
    with pytest.raises(ValueError, match=r"holds logs, against read counts.*harmonize"):
        vo.study(*counts, logs, **QUICK)


@pytest.mark.parametrize("harmonize", [None, "ranks", "combat"])
def test_a_held_out_sample_changes_no_other_prediction(sites, harmonize):
    X, y, site = sites
    changed = X.copy()
    changed.iloc[0] = 50 * X.iloc[0].to_numpy()[::-1]
    options = QUICK | {"batches": site, "harmonize": harmonize, "repeats": 1}
    before, after = (vo.study(matrix, y, **options) for matrix in (X, changed))
    fold = before.folds[1].iloc[0]
    assert_array_equal(after.held_out.xs(fold, level=1)[1:], before.held_out.xs(fold, level=1)[1:])


def test_batches_are_adjusted_in_the_folds_and_not_beforehand():
    random, batch = np.random.default_rng(0), np.arange(80) // 40
    y = np.arange(80) % 40 < np.where(batch, 32, 8)
    X = random.normal(size=(80, 300)) + random.normal(size=(2, 300))[batch]
    assert vo.study(X, y, batches=batch, **QUICK).estimate().estimate > 0.7
    assert vo.study(X, y, batches=batch, harmonize="combat", **QUICK).estimate().estimate < 0.62
    protected = np.asarray(snm(X, y.astype(str), batch.astype(str)).normalized).round(4)
    for known in (
        {},
        {"batches": batch},
        {"cohorts": batch},
        {"covariates": pd.DataFrame({"batch": batch})},
    ):
        with pytest.raises(ValueError, match="with the outcome protected"):
            vo.study(protected, y, **known, **QUICK)
        with pytest.raises(ValueError, match="with the outcome protected"):
            vo.study(np.rint(2 ** (protected + 8)), y, **known, **QUICK)


def test_no_public_cohort_is_taken_for_a_protected_one(real):
    for name in "bladder_stage", "breast_er3", "cervical_counts", "hapmap_counts", "ovarian_os3":
        X, _ = real(name)
        for gene in range(0, 100, 20):
            y = BinaryOutcome("y", (X.iloc[:, gene].rank(method="first") > len(X) / 2).to_numpy())
            refuse_adjusted_for_outcome(X.to_numpy(float).T, y, linear="counts" in name)


def test_probe_sets_and_versioned_ids_become_genes(sites):
    X, y, _ = sites
    logs = np.log2(X + 1)
    probes = pd.concat([(logs + 1).add_suffix("_at"), (logs - 1).add_suffix("_s_at")], axis=1)
    table = pd.DataFrame({"probe": probes.columns, "symbol": [*X.columns] * 2})
    mapped = vo.study(probes[:60], y[:60], (logs[60:], y[60:]), annotation=table, **QUICK)
    direct = vo.study(logs[:60], y[:60], **QUICK).predict(logs[60:]).score
    for new in (probes, logs):
        assert_allclose(vo.load_model(mapped.model.to_bytes()).predict(new[60:]).score, direct)
    assert "600 features of the training cohort to 300 genes" in mapped.answer

    old, new = (X.set_axis([f"ENSG{i:011}.{v}" for i in range(300)], axis=1) for v in (1, 12))
    symbols = {f"ENSG{i:011}": f"G{i}" for i in range(300)}
    direct = (model := vo.study(X[:60], y[:60], **QUICK).model).predict(X[60:]).score
    assert_allclose(model.predict(new[60:], annotation=symbols).score, direct)
    assert_allclose(vo.study(old[:60], y[:60], **QUICK).predict(new[60:]).score, direct)


def test_the_models_of_a_saved_study_share_their_normalisation(sites):
    result = vo.study(*sites[:2], **QUICK | {"classifiers": ["dlda", "lda"]})
    first, *others = vo.load_study(result.to_bytes()).models.values()
    assert others and all(model.steps[0] is first.steps[0] for model in others)
    assert all(model.preparation is first.preparation for model in others)


def test_a_layer_of_anndata(sites):
    from anndata import AnnData
    from scipy import sparse

    X, y, _ = sites
    data = AnnData(X * 0.0, layers={"counts": sparse.csr_matrix(X.to_numpy())})
    result = vo.study(data, y, layer="counts", **QUICK)
    assert_array_equal(result.predict(data, layer="counts"), vo.study(X, y, **QUICK).predict(X))
    with pytest.raises(ValueError, match=r"the layers are.*'counts'"):
        vo.study(data, y, layer="raw", **QUICK)


@pytest.mark.parametrize("scale", ["tpm", "fpkm", "intensities"])
def test_other_linear_values_are_logged_and_their_models_saved(sites, scale):
    X, y, _ = sites
    rates = X / np.random.default_rng(9).lognormal(0, 1, 300)
    given = {
        "tpm": rates.div(rates.sum(axis=1), axis=0) * 1e6,
        "fpkm": rates / 20,
        "intensities": X - 3,
    }
    result = vo.study(given[scale][:60], y[:60], (given[scale][60:], y[60:]), **QUICK)
    assert result.settings["scale"] == scale
    found = vo.load_model(result.model.to_bytes()).predict(given[scale][60:])
    assert_allclose(found.score, result.evidence["validation"].scores[:, -1], atol=1e-9)


def test_a_stated_scale_is_followed_and_checked(sites):
    X, y, _ = sites
    assert vo.study(X, y, scale="log", **QUICK).model.steps == ()
    assert "stated to be read counts" in vo.study(X.iloc[:, :40], y, scale="counts", **QUICK).answer
    mixed = pd.concat([X[:10], np.log2(X[10:] + 1)])
    for message, matrix, options in [
        ("scale must be one of", X, {"scale": "rpm"}),
        ("harmonize must be one of", X, {"harmonize": "quantile"}),
        ("have negative values", X - 1, {"scale": "counts"}),
        ("'P0' have no signal", X.mul(X.index != "P0", axis=0), {}),
        ("mixes scales", mixed, {}),
        ("cannot hold read counts", np.log2(X + 1), {"scale": "counts"}),
        ("has 5, not the 10", X, {"harmonize": "combat", "cohorts": np.arange(90) < 5}),
    ]:
        with pytest.raises(ValueError, match=message):
            vo.study(matrix, y, **options, **QUICK)


def test_a_cohort_that_goes_with_the_outcome_is_named(sites):
    X, _, site = sites
    y = (site == "a") ^ (np.arange(90) % 6 == 0)
    assert "The cohort alone predicts" in vo.study(X, y, cohorts=site, **QUICK).answer


def test_a_pooled_r2_stays_below_one(sites):
    X, y, site = sites
    measured = y + np.random.default_rng(0).normal(size=90) * site.map({"a": 0.1, "b": 1, "c": 3})
    options = {"kind": "continuous", "models": "ridge", "repeats": 1, "n_jobs": 1}
    pooled = vo.study(X, measured, cohorts=site, **options).estimate(by="cohorts")
    assert pooled.estimate < pooled.confidence_interval().high < pooled.new_cohort().high <= 1
