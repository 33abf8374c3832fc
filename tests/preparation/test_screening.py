"""What `predict` and `recalibrate` do with samples that were spoilt as users spoil them."""

import numpy as np
import pandas as pd
import pytest

import validomics as vo

QUICK = {"repeats": 1, "bootstraps": 0, "n_jobs": 1}
LN, FIFTH = np.log(2), np.log2(5)


def dlda(size):
    return QUICK | {"selectors": "welch", "classifiers": "dlda", "sizes": [size]}


@pytest.fixture(scope="module")
def maqc(real):
    X, samples = real("maqc")
    trained = samples.split == "training"
    return X[trained], samples.er[trained], X[~trained], samples.er[~trained]


@pytest.fixture(scope="module")
def blend(maqc):
    return vo.study(*maqc[:2], models="blend", **QUICK).model


def withheld_alone(model, X):
    return np.mean([model.predict(X[at : at + 1]).reason.notna().item() for at in range(0, 100, 4)])


@pytest.mark.parametrize("size", [2, 14, 41])
def test_a_released_model_knows_a_lone_sample_in_another_base(maqc, released, size):
    model = released(vo.study(*maqc[:2], **dlda(size)).model)
    new = maqc[2]
    assert model.predict(new).reason.notna().mean() <= 0.01
    assert withheld_alone(model, new * LN) == withheld_alone(model, new * np.log10(2)) == 1
    if size == 41:  # in fewer genes, a shift down looks like a patient without the receptor
        assert withheld_alone(model, new - FIFTH) > 0.8
    renewed = vo.load_model(model.recalibrate(*maqc[:2]).to_bytes())
    assert withheld_alone(renewed, new - FIFTH) == 1 and renewed.predict(new).reason.isna().all()


@pytest.mark.parametrize("size", [2, 5, 14])
@pytest.mark.parametrize("classifier", ["dlda", "lda", "qda", "knn11", "svm05"])
def test_a_few_genes_tell_a_shifted_cohort_from_one_kind_of_patient(
    maqc, released, classifier, size
):
    new, er = maqc[2:]
    model = vo.study(*maqc[:2], **dlda(size) | {"classifiers": classifier}).model
    for own in model, released(model):
        for shift in -FIFTH, FIFTH:
            with pytest.raises(ValueError, match="another scale or level"):
                own.predict(new[model.genes] + shift)
        for _, kind in new[model.genes].groupby(er):
            assert own.predict(kind).reason.isna().all()


def test_five_samples_show_a_shift_that_one_may_not(maqc):
    model = vo.study(*maqc[:2], **dlda(14)).model
    for start in range(0, 100, 20):
        with pytest.raises(ValueError, match="too low throughout"):
            model.predict(maqc[2][model.genes][start : start + 5] - FIFTH)


def test_a_released_model_knows_the_shifted_part_of_a_cohort(maqc, released):
    model, new = released(vo.study(*maqc[:2], **dlda(2)).model), maqc[2]
    found = model.predict(pd.concat([new[:20] - FIFTH, new[20:]]))
    assert found.reason[:20].notna().all()
    assert found.score[20:].equals(model.predict(new).score[20:])


def test_a_signature_of_y_genes_takes_either_sex(real, released):
    X, samples = real("hapmap_counts")
    X, male = np.log2(X[samples.cohort == "pickrell"] + 1), samples.sex == "male"
    model = vo.study(X[::2], male[X.index[::2]], **dlda(3)).model
    for is_male, own in X[1::2].groupby(male):
        assert (model.predict(own[model.genes]).predicted == is_male).all()
    with_gap = vo.study(X[1::2], male[X.index[1::2]], **dlda(4)).model  # mostly men
    woman = pd.DataFrame([[0, 0, 0, np.nan]], columns=with_gap.genes)
    assert with_gap.predict(woman).predicted.tolist() == [False]
    assert released(model).predict(X[:1] * 0).reason.notna().all()


@pytest.mark.parametrize("classifier", ["dlda", "knn11"])
@pytest.mark.parametrize("name", ["metabric", "cervical_counts"])
def test_a_released_model_takes_honest_z_scores_and_logged_counts(real, released, name, classifier):
    X, _ = real(name)
    X = np.log2(X + 1) if "counts" in name else X[:600]
    marker = X.pop(X.std().idxmax())
    options = dlda(32) | {"classifiers": classifier}
    model = vo.study(X[::2], marker[::2] > marker.median(), **options).model
    assert released(model).predict(X).reason.notna().mean() <= 0.01


@pytest.mark.parametrize("size", [25, 50, 100])
def test_a_panels_model_knows_a_lone_sample_on_another_scale(maqc, size):
    X, er, new, _ = maqc
    panel = X.corrwith(er).abs().nlargest(size).index
    model = vo.load_model(vo.study(X[panel], er, models="blend", **QUICK).model.to_bytes())
    assert model.predict(new[panel]).reason.notna().sum() <= 2
    assert withheld_alone(model, new[panel] * LN) == 1
    assert withheld_alone(model, new[panel] - FIFTH) > 0.8


def test_spoilt_genes_count_by_their_weight(maqc, blend):
    order = blend.to_frame().coefficient.abs().sort_values(ascending=False).index
    new = maqc[2][:6].copy()
    new.loc[new.index[0], order[:5]] = 0
    new.loc[new.index[1], new.columns[::5]] = 0
    new.loc[new.index[2], order[:50]] = np.nan
    new.iloc[3] = np.random.default_rng(0).permutation(new.iloc[3])
    new.loc[new.index[4], order[-50:]] = np.nan
    reasons = blend.predict(new).reason
    for words, reason in zip(["has 0", "has 0", "of its weight", "parted"], reasons, strict=False):
        assert words in reason
    assert reasons[4:].isna().all()


def test_a_recalibration_leaves_out_strange_samples_and_says_so(maqc, blend):
    new, er = maqc[2:]
    spoilt = pd.concat([2 ** new[:6], new[6:60]])
    with pytest.warns(UserWarning, match="left out of the recalibration: 6"):
        found = blend.recalibrate(spoilt, er[:60])
    expected = blend.recalibrate(new[6:60], er[6:60])
    pd.testing.assert_frame_equal(found.predict(new[60:]), expected.predict(new[60:]))


def test_an_annotation_may_leave_features_their_names(maqc, blend):
    X, er, new, new_er = maqc
    ids = [f"ENSG{k:011d}" for k in range(X.shape[1])]
    table = pd.DataFrame({"gene_id": ids, "gene_name": X.columns})
    renamed = new.set_axis(ids, axis=1)
    local = blend.recalibrate(renamed, new_er, annotation=table)
    assert local.predict(new).equals(blend.recalibrate(new, new_er).predict(new))
    table.loc[::4, "gene_name"] = table.gene_id
    model = vo.study(X.set_axis(ids, axis=1), er, annotation=table, **dlda(14)).model
    assert (model.predict(renamed).predicted == new_er).mean() > 0.85


def test_a_gene_that_lacks_a_probe_set_is_missing(maqc):
    X, er, new, _ = maqc
    probes = [
        pd.concat([own.add_suffix("_at"), (own - 4).add_suffix("_x_at")], axis=1)
        for own in (X, new)
    ]
    table = pd.DataFrame({"probe": probes[0].columns, "symbol": np.tile(X.columns, 2)})
    model = vo.load_model(vo.study(probes[0], er, annotation=table, **dlda(14)).model.to_bytes())
    assert model.predict(probes[1]).reason.isna().all()
    lost = [f"{gene}_x_at" for gene in model.genes]
    assert model.predict(probes[1].drop(columns=lost)).reason.str.startswith("lacks 14").all()
    expected = model.predict(probes[1].assign(**{lost[-1]: np.nan, lost[-1][:-5] + "_at": np.nan}))
    pd.testing.assert_frame_equal(model.predict(probes[1].drop(columns=lost[-1])), expected)


def test_a_recalibration_refuses_an_outcome_that_means_something_else(maqc, blend):
    with pytest.raises(ValueError, match="the other way round"):
        blend.recalibrate(maqc[2], 1 - maqc[3])
    samples = vo.load_gse1992().samples
    time, event, size = samples.time.rename("os_months"), samples.event, samples[["size"]]
    model = vo.prognosis(time, event, clinical=size, repeats=1, n_jobs=1).model
    assert model.recalibrate(None, (time, event), size).unit == "months"
    for name, words in ("os_days", "times are in days"), ("os", "as if in another unit"):
        with pytest.raises(ValueError, match=words):
            model.recalibrate(None, ((30 * time).rename(name), event), size)
    with pytest.raises(ValueError, match="event_value"):
        model.recalibrate(None, (time, (1 - event).rename("censored")), size)
    reasons = model.predict(None, size[:30].fillna(2).assign(size=[999, -99, *[2] * 28])).reason
    assert reasons.notna().tolist() == [True, True] + [False] * 28 and "999" in reasons.iloc[0]


def test_a_count_model_takes_no_tpm(reads):
    counts, y = pd.DataFrame(reads(300, 80).T).add_prefix("G"), np.arange(80) % 2
    per_base = counts[40:] / np.random.default_rng(0).lognormal(size=300)
    tpm = per_base.div(per_base.sum(axis=1), axis=0) * 1e6
    with pytest.raises(ValueError, match="holds TPM, against read counts"):
        vo.study(counts[:40], y[:40], (tpm, y[40:]), **dlda(5))
    with pytest.raises(ValueError, match=r"looks like TPM.*training cohort's units"):
        vo.study(counts[:40], y[:40], **dlda(5)).predict(tpm)


@pytest.fixture(scope="module")
def breast(real):
    X, samples = real("breast_er3")
    known = samples[samples.er.notna()]
    return {name: (X.loc[own.index], own.er.astype(int)) for name, own in known.groupby("cohort")}


@pytest.mark.parametrize("harmonize", ["standardize", "combat"])
def test_two_platforms_are_not_harmonised_as_one(breast, harmonize):
    model = vo.study(*breast["VDX"], harmonize=harmonize, **dlda(14)).model
    expo, nki = breast["EXPO"][0][:150], breast["NKI"][0][:120]
    both, batches = pd.concat([expo, nki]), np.arange(270) < 150
    found = model.predict(both)
    assert found.reason[150:].notna().all()
    np.testing.assert_allclose(found.score[:150], model.predict(expo).score)
    assert model.predict(both, batches=batches).reason.notna().mean() <= 0.01
    er = pd.concat([breast["EXPO"][1], breast["NKI"][1]])[both.index]
    local = model.recalibrate(both, er, batches=batches)
    assert local.threshold == pytest.approx(er.mean(), abs=0.01)
    with pytest.raises(ValueError, match="usable samples; got 0"):
        model.predict(expo * 0)


def test_one_class_is_no_other_platform(breast):
    X, er = breast["VDX"]
    panel = X.corrwith(er).nlargest(40).index
    model = vo.study(X[panel], er, harmonize="standardize", **dlda(14)).model
    assert model.predict(breast["NKI"][0][panel]).reason.notna().mean() <= 0.01
    X, er = breast["NKI"]
    model = vo.study(X[::2], er[::2], **dlda(14)).model
    assert model.predict(X[1::2][er[1::2] == 0]).reason.isna().all()


def test_a_harmonised_signature_must_be_logged(breast):
    model = vo.study(*breast["VDX"], harmonize="standardize", **dlda(14)).model
    with pytest.raises(ValueError, match="no logs"):
        model.predict(2 ** breast["EXPO"][0][model.genes])


def test_a_model_takes_each_cohort_that_it_was_trained_on(real):
    X, samples = real("ovarian_os3")
    options = {"cohorts": samples.cohort, "models": ["ridge"], "repeats": 1, "n_jobs": 1}
    model = vo.prognosis(samples.time, samples.event, X, **options).model
    for _, own in X.groupby(samples.cohort):
        assert model.predict(own).reason.notna().mean() <= 0.03
