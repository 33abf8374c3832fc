"""How often a learning curve's band covers the true AUC, beside the regression's interval."""

import numpy as np

import validomics as vo


def cohort(n: int, effect: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """200 normal features, of which five are shifted by `effect` in half the patients."""
    y = np.arange(n) % 2
    noise = np.random.default_rng(seed).normal(size=(n, 200))
    return noise + effect * np.outer(y, np.arange(200) < 5), y


print("| true AUC | mean fit | the regression's interval covers | the band covers |")
print("|--:|--:|--:|--:|")
for effect in (0, 0.7, 1.1):
    X, y = cohort(4000, effect, 999)
    model = vo.SignatureClassifier("welch", "dlda", [5])
    scores = (
        model.fit(*cohort(80, effect, seed)).decision_function(X) for seed in range(1000, 1200)
    )
    truth = np.mean([vo.auc(y, score).estimate for score in scores])
    rows = []
    for seed in range(100):
        curve = vo.learning_curve(
            *cohort(100, effect, seed), [50, 100], selectors="welch", classifiers="dlda", sizes=[5]
        )
        auc, low, high = curve.predict(80).iloc[0]
        regression_se = np.sqrt([1, 1 / 80] @ curve.covariance @ [1, 1 / 80] - curve.cohort_se**2)
        rows.append((auc, abs(auc - truth) <= 1.96 * regression_se, low <= truth <= high))
    fit, plain, band = np.mean(rows, axis=0)
    print(f"| {truth:.2f} | {fit:.2f} | {plain:.0%} | {band:.0%} |")
