import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import validomics as vo
from tests.cohorts import QUICK, cohort, named_cohort
from tests.reference import study as twin
from validomics.data import splits
from validomics.data.outcomes import BinaryOutcome
from validomics.data.splits import Stream, generator
from validomics.learners.grid.grid import make_grid


@pytest.mark.kernel
def test_a_whole_study_equals_its_plain_twin_on_the_same_splits():
    X, labels = cohort(70, 25)
    y, yv, new = labels[:45], labels[45:], np.arange(45, 70)
    choices = {"selectors": ["welch", "metagene"], "classifiers": ["lda", "knn3"], "sizes": [1, 4]}
    result = vo.study(X[:45], y, (X[45:], yv), **choices, repeats=1, bootstraps=6, seed=3)

    grid = make_grid(**choices, n_features=25)
    groups, everyone = np.arange(45), np.ones(45, np.int32)

    def run(weights, rng, rows):
        inner = splits.inner_folds(BinaryOutcome("y", y), groups, weights, rng)
        return twin.procedure(X, labels, weights, inner, rows, grid)

    folds, counts, scores = [], [], []
    for number in range(5):
        weights = (result.folds[1] != number + 1).to_numpy(np.int32)
        rng = generator(3, Stream.CV, 0, number)
        rows = np.flatnonzero(weights == 0)
        folds.append(twin.aucs(y[rows], run(weights, rng, rows)[0]))
    for number in range(6):
        rng = generator(3, Stream.BOOTSTRAP, number)
        counts.append(splits.bootstrap_weights(y, groups, rng))
        scores.append(run(counts[-1], rng, np.arange(70))[0])
    final, sizes = run(everyone, generator(3, Stream.FINAL), new)

    expected = []
    for model, size in enumerate(sizes):
        cv, boot = np.array(folds)[:, model], np.array(scores)[:, :, model]
        lpo, parts = vo.lpo_auc(y, boot[:, :45], counts), vo.variance_components(yv, boot[:, 45:])
        row = [cv.mean(), stats.sem(cv)]
        row += [lpo.estimate, lpo.se, size]
        row += [roc_auc_score(yv, final[:, model]), vo.auc(yv, final[:, model]).se]
        mean = np.mean([roc_auc_score(yv, b) for b in boot[:, 45:]])
        expected.append([*row, mean, parts.training_sd, parts.testing_sd])
    expected = np.array(expected)
    columns = result.table.columns.drop(["cv_se", "cv_low", "cv_high"])  # see test_interval
    np.testing.assert_allclose(result.table[columns], expected[:-1], atol=1e-12)
    np.testing.assert_allclose(result.best[columns].astype(float), expected[-1], atol=1e-12)
    errors = expected[:-1, [0, 2]] - expected[:-1, [7]]
    np.testing.assert_allclose(result.rmse, np.sqrt((errors**2).mean(axis=0)))


@pytest.mark.kernel
def test_one_seed_gives_the_same_bits_on_any_threads_and_memory_order():
    X, y = cohort()
    before = X.copy()
    options = {"sizes": [2, 6], "repeats": 1, "bootstraps": 25}
    one = vo.study(X, y, **options, n_jobs=1).to_bytes()
    assert vo.study(np.asfortranarray(X), y, **options, n_jobs=3).to_bytes() == one
    assert vo.study(X, y, **options, seed=1).to_bytes() != one
    np.testing.assert_array_equal(X, before)


def test_on_noise_every_estimate_centres_on_a_half():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    rows = []
    for _ in range(40):
        X = rng.normal(size=(80, 150))
        result = vo.study(
            *(X[:40], y[:40], (X[40:], y[40:])),
            **QUICK | {"classifiers": ["dlda", vo.KNN(1), "svm05"]},
            repeats=1,
            bootstraps=20,
        )
        table = pd.concat([result.table, result.best.to_frame().T])
        rows.append(table[["cv_auc", "lpo_auc", "validation_mean"]].to_numpy(float))
    assert (np.abs(np.mean(rows, axis=0) - 0.5) < 3 * stats.sem(rows)).all()


def test_labelled_inputs_align_by_name():
    X, y = named_cohort()
    options = QUICK | {"repeats": 1, "bootstraps": 0}
    plain = vo.study(X[:60], y[:60], (X[60:], y[60:]), **options)
    mixed = vo.study(X[:60], y[:60][::-1], (X[60:].iloc[:, ::-1], y[60:][::-1]), **options)
    pd.testing.assert_frame_equal(plain.table, mixed.table)


@pytest.mark.parametrize(
    ("repeats", "bootstraps", "validated", "present"),
    [
        (1, 0, False, "cv_auc cv_se cv_low cv_high cv_sem size"),
        (0, 30, False, "lpo_auc lpo_se size"),
        (0, 0, True, "size validation_auc validation_se"),
    ],
)
def test_parts_can_be_left_out(repeats, bootstraps, validated, present, tmp_path):
    X, y = named_cohort()
    validation = (X[60:], y[60:]) if validated else None
    result = vo.study(X[:60], y[:60], validation, **QUICK, repeats=repeats, bootstraps=bootstraps)
    assert list(result.table.dropna(axis=1)) == present.split()
    result.write_report(tmp_path)
    assert result.answer in (tmp_path / "report.html").read_text()


def test_missing_outcomes_and_values_are_counted():
    X, y = named_cohort()
    X.iloc[:30, 0] = X.iloc[5, 1] = np.nan
    result = vo.study(X, y.where(np.arange(90) >= 3), **QUICK, repeats=1, bootstraps=0)
    assert result.settings["training samples"] == 87
    assert "G0" not in result.features
    assert "no outcome: 3" in result.notes[1]
    assert len(result.notes) == 4


def test_stability_counts_how_often_a_gene_is_chosen():
    X, y = named_cohort(effect=0)
    X["G7"] += 20 * (y == "yes")
    result = vo.study(X, y, **QUICK | {"sizes": [3]}, repeats=1, bootstraps=10)
    assert result.stability.loc["G7", "welch"] == 1
    assert result.stability["welch"].sum() == pytest.approx(3)
    assert result.signatures["welch"][0] == "G7"


def test_the_smallest_class_that_is_accepted_runs():
    X, _ = cohort(30)
    result = vo.study(X, np.arange(30) < 7, sizes=[2, 41], repeats=1, bootstraps=200)
    assert result.table[["cv_auc", "lpo_auc", "lpo_se"]].notna().all(axis=None)


X, y = named_cohort(40, 20)
BAD_CALLS = {
    "only one class": {"y": y.where(y == "yes", "yes")},
    "two classes": {"y": np.arange(40) % 3},
    "name one with `positive`": {"y": np.arange(40) % 2 + 1},
    "too small for the folds": {"y": np.arange(40) < 6},
    "infinite at sample 'S3', column 'G0'": {"X": X.assign(G0=X.G0.where(X.index != "S3", np.inf))},
    "do not hold the same samples": {"y": y[1:]},
    "one row for each sample": {"y": y.to_numpy()[1:]},
    "every feature is constant": {"X": X * 0},
    "only 0 of the 20 features needed": {
        "X": X[:30],
        "y": y[:30],
        "validation": (X[30:].add_prefix("other "), y[30:]),
    },
    "on another scale": {"X": X[:30], "y": y[:30], "validation": (2 ** X[30:], y[30:])},
    "'S0'.* are in both": {"validation": (X[:9] + 1, y[:9])},
    "the same sample is in both": {"validation": (X.to_numpy()[:9], y.to_numpy()[:9])},
    "say so with `groups`": {"X": X.rename({"S1": "S0"}), "y": y.to_numpy()},
    "unknown selector": {"selectors": ["t"]},
    "unknown classifier": {"classifiers": ["svm:gamma=-1"]},
    "a size must be": {"sizes": [0]},
    "bootstraps must be": {"bootstraps": -1},
    "nothing would be estimated": {"repeats": 0, "bootstraps": 0},
    "needs repeats": {"repeats": 0, "permutations": 9},
    "needs about .* of memory": {"bootstraps": 10**7},
    "every pair of 40 samples": {"bootstraps": 10**12},
    "one score for each": {"selectors": [lambda X, y: [1.0]]},
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_input_is_refused_before_resampling(message, monkeypatch):
    monkeypatch.delattr("validomics.resampling.loop._resample")
    with pytest.raises(ValueError, match=message):
        vo.study(**{"X": X, "y": y} | BAD_CALLS[message])


@pytest.mark.parametrize(
    ("outcome", "er", "expected"), [("er", None, 0.905), ("pcr", None, 0.771), ("pcr", 0, 0.627)]
)
def test_welch_and_dlda_on_the_maqc_cohort(data_dir, outcome, er, expected):
    data = vo.read_cohort(data_dir / "maqc/expression.csv.gz", data_dir / "maqc/samples.csv")
    samples = data.samples if er is None else data.samples[data.samples["er"] == er]
    training, validation = (
        (data.expression.loc[part.index], part[outcome]) for _, part in samples.groupby("split")
    )
    result = vo.study(*training, validation, **QUICK | {"sizes": [14]}, repeats=0, bootstraps=0)
    assert result.best["validation_auc"] == pytest.approx(expected, abs=5e-4)
