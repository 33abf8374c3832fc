"""The headline's predictions of classes or of a number, beside what was observed."""

from __future__ import annotations

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats
from validomics.data.outcomes import ClassOutcome
from validomics.learners.links import Softmax
from validomics.resampling.evidence import External, HeldOut
from validomics.studies.evaluation import Evaluation


def prediction_tables(result: Evaluation) -> dict[str, pd.DataFrame]:
    """`predictions`, with a training sample's mean over the repeats; for classes, `confusion`."""
    model, predictions, confusion = result.names.index(result.headline), {}, {}
    for name, evidence in result.evidence.items():
        assert isinstance(evidence, HeldOut | External)
        source, outcome = "held out" if name == "cv" else name, evidence.outcome
        repeats = evidence.scores if isinstance(evidence, HeldOut) else evidence.scores[None]
        scores, ids = repeats[:, :, model], evidence.ids.to_flat_index().rename("sample")
        if isinstance(outcome, ClassOutcome):
            mean = np.log(
                np.mean([Softmax().calibrated(s, result.scoring) for s in scores], axis=0)
            )
            columns = {"observed": [outcome.labels[code] for code in outcome.codes]}
            predictions[source] = pd.DataFrame(
                columns | Softmax().columns(mean, result.scoring), ids
            )
            confusion[source] = _confusion(outcome, scores)
        else:
            predictions[source] = pd.DataFrame(outcome.columns | {"predicted": scores.mean(0)}, ids)
    tables = {"predictions": predictions, "confusion": confusion}
    return {name: pd.concat(parts, names=["source"]) for name, parts in tables.items() if parts}


def _confusion(outcome: ClassOutcome, scores: Floats) -> pd.DataFrame:
    """Observed × predicted class: the number of samples, as a mean over the repeats."""
    called = np.eye(len(outcome.labels))[scores.argmax(axis=2)].mean(axis=0)
    labels = pd.Index([str(label) for label in outcome.labels])
    counts = outcome.response.T @ called
    return pd.DataFrame(counts, labels.rename("observed"), labels.rename("predicted"))
