"""How often the 95% band of a learning curve covers the true AUC."""

import numpy as np

import validomics as vo

EFFECTS = (0, 0.7, 1.1)
MODEL = {"selectors": "welch", "classifiers": "dlda", "sizes": [5]}


def cohort(n: int, effect: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """200 normal features, of which five are shifted by `effect` in half the patients."""
    y = np.arange(n) % 2
    noise = np.random.default_rng(seed).normal(size=(n, 200))
    return noise + effect * np.outer(y, np.arange(200) < 5), y


def true_auc(effect: float) -> float:
    """The mean AUC on new patients of models trained on 80."""
    X, y = cohort(4000, effect, 999)
    model = vo.SignatureClassifier("welch", "dlda", [5])
    fits = (model.fit(*cohort(80, effect, seed)) for seed in range(1000, 1200))
    return float(np.mean([vo.auc(y, fit.decision_function(X)).estimate for fit in fits]))


def curve_row(effect: float, truth: float) -> str:
    rows = []
    for seed in range(100):
        curve = vo.learning_curve(*cohort(100, effect, seed), [50, 100], **MODEL)
        auc, low, high = curve.predict(80).iloc[0]
        regression_se = np.sqrt([1, 1 / 80] @ curve.covariance @ [1, 1 / 80] - curve.cohort_se**2)
        rows.append((auc, abs(auc - truth) <= 1.96 * regression_se, low <= truth <= high))
    return "| {:.2f} | {:.2f} | {:.0%} | {:.0%} |".format(truth, *np.mean(rows, axis=0))


truths = [true_auc(effect) for effect in EFFECTS]
print("| true AUC | mean fit | the regression's interval covers | the band covers |")
print(*map(curve_row, EFFECTS, truths), sep="\n")
