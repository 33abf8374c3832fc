"""Each metric against scikit-learn or SciPy, and its influence against the effect of one case."""

import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics as theirs

from validomics.data.outcomes import BinaryOutcome, ClassOutcome, ContinuousOutcome
from validomics.metrics.catalogue import metrics_for
from validomics.metrics.metric import Predictions, Scoring

N = 400


def case(kind):
    rng = np.random.default_rng(0)
    if kind == "classes":
        codes = rng.choice(3, N, p=[0.6, 0.3, 0.1])
        scores = np.eye(3)[codes][:, None] + rng.normal(size=(N, 2, 3))
        return ClassOutcome("y", codes, ("a", "b", "c")), Predictions(scores, scores)
    values = rng.normal(size=N)
    scores = (0.6 * values[:, None] + 0.7 * rng.normal(size=(N, 2))).round(1)
    outcome = (
        BinaryOutcome("y", values > 0.5) if kind == "binary" else ContinuousOutcome("y", values)
    )
    return outcome, Predictions(scores, np.full((N, 2, 1), values.mean()))


ORACLES = {
    ("binary", "auc"): theirs.roc_auc_score,
    ("classes", "auc"): lambda y, s: theirs.roc_auc_score(
        y, special.softmax(s, axis=1), multi_class="ovo"
    ),
    ("classes", "balanced_accuracy"): lambda y, s: theirs.balanced_accuracy_score(y, s.argmax(1)),
    ("classes", "kappa"): lambda y, s: theirs.cohen_kappa_score(y, s.argmax(1)),
    ("continuous", "r2"): theirs.r2_score,
    ("continuous", "rmse"): theirs.root_mean_squared_error,
    ("continuous", "correlation"): lambda y, s: stats.pearsonr(y, s).statistic,
}


@pytest.mark.parametrize(("kind", "name"), ORACLES)
def test_value_and_influence(kind, name):
    outcome, predictions = case(kind)
    metric = metrics_for(kind, Scoring(**outcome.request))[name]
    values, influence = metric.measure(outcome, predictions)
    expected = [ORACLES[kind, name](outcome.target, predictions.scores[:, m]) for m in range(2)]
    np.testing.assert_allclose([values, metric.values(outcome, predictions)], [expected] * 2)
    np.testing.assert_allclose(influence.sum(axis=1), 0, atol=1e-12)

    # Among 50 copies of the cohort, one more copy of a case is a small step in its weight.
    many = np.tile(np.arange(N), 50)
    for row in (0, 7, int(np.abs(influence[0]).argmax())):
        rows = np.append(many, row)
        moved = metric.measure(outcome.take(rows), predictions.of_samples(rows))[0]
        np.testing.assert_allclose(50 * (moved - values), influence[:, row], rtol=2e-3, atol=1e-7)
