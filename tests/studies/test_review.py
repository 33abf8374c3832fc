"""Groups, batches, covariates, permutations, users' own models, and calibration."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import validomics as vo
from tests.cohorts import QUICK, cohort, named_cohort

NEAREST = QUICK | {"classifiers": [vo.KNN(1)], "sizes": [5, 10], "repeats": 1, "bootstraps": 20}


def duplicated_noise(rng, jitter):
    X = np.repeat(rng.normal(size=(30, 60)), 2, axis=0)
    groups = np.arange(60) // 2
    return X + jitter * rng.normal(size=X.shape), groups % 2, groups


def test_duplicated_noise_centres_on_a_half_only_with_groups():
    rng = np.random.default_rng(0)
    grouped, leaky = [], []
    for _ in range(40):
        X, y, groups = duplicated_noise(rng, 0.01)
        grouped.append(
            vo.study(X, y, groups=groups, **NEAREST).table[["cv_auc", "lpo_auc"]].iloc[0]
        )
        parted = StratifiedKFold(shuffle=True, random_state=0)
        leaky.append(cross_val_score(KNeighborsClassifier(1), X, y, cv=parted).mean())
    assert (np.abs(np.mean(grouped, axis=0) - 0.5) < 3 * stats.sem(grouped)).all()
    assert np.mean(leaky) > 0.8


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_copies_stay_together_unasked(jitter):
    X, y, groups = duplicated_noise(np.random.default_rng(0), jitter)
    unasked = vo.study(X, y, **NEAREST)
    pd.testing.assert_frame_equal(unasked.table, vo.study(X, y, groups=groups, **NEAREST).table)
    assert "replicate an earlier one" in unasked.notes[1]


def test_row_numbers_and_coarse_values_are_no_sign_of_overlap():
    rng = np.random.default_rng(0)
    X, Xv = (pd.DataFrame(rng.integers(3, size=(50, 4)).astype(float)) for _ in range(2))
    y = pd.Series(np.arange(50) % 2)
    result = vo.study(X, y, (Xv, y), **QUICK, repeats=1, bootstraps=0)
    assert result.settings["training groups"] == 50


def test_a_patient_in_both_cohorts_is_an_error():
    X, y = cohort()
    given = X[:40], y[:40], (X[40:], y[40:])
    with pytest.raises(ValueError, match="groups '39' are in both"):
        vo.study(*given, groups=range(40), validation_groups=range(39, 59))
    with pytest.raises(ValueError, match="give `validation_groups` too"):
        vo.study(*given, groups=range(40))


def test_a_batch_effect_that_mimics_the_outcome_is_exposed():
    rng = np.random.default_rng(0)
    batch = np.arange(160) // 40
    y = rng.random(160) < np.array([0.1, 0.9, 0.15, 0.85])[batch]
    X = rng.normal(size=(160, 100)) + 2 * rng.normal(size=(4, 100))[batch]
    result = vo.study(X, y, batches=batch, **QUICK, repeats=1, bootstraps=0)
    assert result.best["cv_auc"] > 0.8
    assert abs(result.batches.auc - 0.5) < 0.15
    assert result.batches.pvalue == pytest.approx(stats.chi2_contingency(pd.crosstab(batch, y))[1])
    assert "is confounded with batch" in result.answer

    whole = vo.study(X, batch % 2, batches=batch % 2, **QUICK, repeats=1, bootstraps=0)
    assert whole.batches.cramers_v == pytest.approx(1)
    assert "cannot be told apart from batch" in whole.answer


def test_a_left_out_batch_takes_its_patients_with_it():
    X, y = cohort(90)
    batch, groups = np.arange(90) // 30, np.r_[0:30, 0:10, 30:80]
    options = QUICK | {"sizes": [4], "repeats": 1, "bootstraps": 0}
    result = vo.study(X, y, batches=batch, groups=groups, **options)
    scores = vo.SignatureClassifier(sizes=[4]).fit(X[40:], y[40:]).decision_function(X[:30])
    assert result.batches.table["auc"][0] == pytest.approx(roc_auc_score(y[:30], scores))


@pytest.mark.parametrize("effect", [0, 2.5])
def test_what_genes_add_to_covariates(effect):
    X, y = cohort(120, effect=effect)
    rng = np.random.default_rng(1)
    clinical = pd.DataFrame({"age": y + rng.normal(size=120), "site": rng.choice([*"abc"], 120)})
    result = vo.study(X, y, covariates=clinical, **QUICK, repeats=2, bootstraps=200)
    gain = result.added_value
    assert gain.estimate == pytest.approx(result.best["cv_auc"] - result.clinical["cv_auc"]["best"])
    assert (gain.confidence_interval().low > 0) == (effect > 0)
    assert result.clinical["cv_auc"]["dlda"] == pytest.approx(
        roc_auc_score(y, clinical.age), abs=0.05
    )


def test_contrasts_are_paired():
    X, y = cohort(120)
    options = QUICK | {"classifiers": ["dlda", "lda"], "repeats": 2, "bootstraps": 200}
    result = vo.study(X[:80], y[:80], (X[80:], y[80:]), **options)
    a, b = ("welch", "dlda"), "welch/lda"
    for by in ("cv", "bootstrap", "validation"):
        first, second, contrast = (
            result.estimate(a, by),
            result.estimate(b, by),
            result.compare(a, b, by),
        )
        assert contrast.estimate == pytest.approx(first.estimate - second.estimate)
        assert 0 < contrast.se < np.hypot(first.se, second.se)
        assert result.compare(a, a, by).pvalue == 1


def test_permutation_p_values_are_uniform_on_noise_and_small_with_signal():
    options = QUICK | {
        "sizes": [1, 3],
        "repeats": 1,
        "bootstraps": 0,
        "permutations": 4,
        "n_jobs": 1,
    }
    pvalues = [
        vo.study(*cohort(24, 20, effect=0, seed=seed), **options, seed=seed).permutation.pvalue
        for seed in range(150)
    ]
    counts = np.bincount(np.rint(np.multiply(pvalues, 5)).astype(int), minlength=6)[1:]
    assert stats.chisquare(counts).pvalue > 0.01
    strong = vo.study(*cohort(effect=2), **options | {"permutations": 39})
    assert strong.permutation.pvalue == strong.table["permutation_p"].iloc[0] == 1 / 40


def test_users_models_run_on_the_same_splits():
    X, y = cohort(40, 30)
    result = vo.study(
        X,
        y,
        selectors=["bss_wss", f_classif],
        classifiers={"ours": "knn3", "theirs": KNeighborsClassifier(3)},
        sizes=[2, 4],
        repeats=0,
        bootstraps=3,
    )
    assert list(result.table.index.unique("selector")) == ["bss_wss", "f_classif"]
    np.testing.assert_allclose(result.table, result.table.iloc[[0] * 4], atol=1e-12)


def test_a_random_classifier_is_seeded_and_is_never_pickled(tmp_path):
    X, y = named_cohort(50, 10)
    options = QUICK | {"classifiers": RandomForestClassifier(2), "sizes": [3], "repeats": 0}
    first, second = (
        vo.study(X[:30], y[:30], (X[30:], y[30:]), **options, bootstraps=0) for _ in "12"
    )
    pd.testing.assert_frame_equal(first.predict(X), second.predict(X))
    with pytest.raises(ValueError, match="without pickle"):
        first.model.save(tmp_path / "model.vom")
    pd.testing.assert_frame_equal(vo.load_study(first.to_bytes()).table, first.table)


def test_probabilities_hold_on_new_patients():
    X, y = cohort(3200, 40)
    result = vo.study(X[:200], y[:200], (X[200:], y[200:]), sizes=[2, 8], repeats=2, bootstraps=0)
    bins = result.calibration.loc["validation"]
    assert (bins["predicted"] - bins["observed"]).abs().max() < 0.1
    new, row = result.predict(X[200:]), result.performance.loc["validation"]
    assert row["brier"] == pytest.approx(brier_score_loss(y[200:], new["probability"]))
    assert row["sensitivity"] == pytest.approx(recall_score(y[200:], new["predicted"]))
    assert row["specificity"] == pytest.approx(recall_score(~y[200:], ~new["predicted"]))
    assert row["threshold"] == y[:200].mean()


def test_the_winner_on_noise_is_not_confident():
    rng, y = np.random.default_rng(0), np.arange(560) % 2
    excess = []
    for _ in range(12):
        X = rng.normal(size=(560, 200))
        result = vo.study(X[:60], y[:60], (X[60:], y[60:]), sizes=[2, 8], repeats=2, bootstraps=0)
        excess.append(result.performance.loc["validation", "brier"] - 0.25)
    assert np.mean(excess) < 0.01


def test_perfect_separation_is_not_told_as_certainty():
    X, y = cohort()
    X[:, 0] += 100 * y
    result = vo.study(X, y, repeats=1, bootstraps=0, permutations=3, **QUICK)
    assert "1.00 (95% CI 0.97 to 1.00)" in result.answer
    assert "0.25, the least that 3 shuffles can give" in result.answer
