"""The one place where a learner's predictions are checked."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from validomics.learners.learner import Fitted, Learner, TrainingSet


def fit_checked(learner: Learner, sets: Sequence[TrainingSet]) -> list[Sequence[Fitted]]:
    """Each set's models, with a finite score for every test row."""
    try:
        results = learner.fit_many(sets)
    except Exception as error:
        error.add_note(f"It came from the model {learner.names[-1]!r}, in {sets[0].label}.")
        raise
    for training, models in zip(sets, results, strict=True):
        shape = (len(training.test_rows), *training.outcome.score_shape)
        for name, model in zip(learner.names, models, strict=True):
            if model.scores.shape != shape:
                raise ValueError(
                    f"the model {name!r} gave predictions of the shape {model.scores.shape} for "
                    f"{shape[0]} samples, in {training.label}; it must give the shape {shape}"
                )
        finite = np.isfinite([model.scores for model in models])
        if not finite.all():
            name = learner.names[np.argwhere(~finite)[0, 0]]
            raise ValueError(
                f"the model {name!r} gave a missing (NaN) or infinite prediction, in "
                f"{training.label}"
            )
    return results
