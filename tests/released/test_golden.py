"""The one loop gives the numbers that version 0.1.0's two loops gave."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.released import calls

GOLDEN = json.loads((Path(__file__).parent / "stored/golden-v1.json").read_text())
# The standard errors of resampling are the numbers that were meant to move.
MOVED = {"cv_se", "lpo_se"}


def assert_same(frame, pinned):
    frame = frame.reset_index()
    for column, values in pinned.items():
        if isinstance(values[0], str | bool):
            assert frame[column].tolist() == values
        elif column not in MOVED:
            # A logistic fit stops at a point that depends on the processor's vector width.
            rtol = 1e-6 if column == "probability" else 1e-12
            np.testing.assert_allclose(frame[column], values, rtol=rtol, atol=1e-14, err_msg=column)


def test_study():
    result, pinned = calls.study(), GOLDEN["study"]
    for name in ("table", "clinical", "by_size", "predictions"):
        assert_same(getattr(result, name), pinned[name])
    assert_same(
        result.best.to_frame().T.infer_objects(), {k: [v] for k, v in pinned["best"].items()}
    )
    assert_same(result.batches.table, pinned["batches"])
    assert result.signatures == pinned["signatures"]
    assert result.permutation.null.tolist() == pytest.approx(pinned["null"], rel=1e-14)


def test_learning_curve():
    curve, pinned = calls.learning_curve(), GOLDEN["learning_curve"]
    assert_same(curve.subsamples, pinned["subsamples"])
    for name in ("a", "b", "cohort_se"):
        assert getattr(curve, name) == pytest.approx(pinned[name], rel=1e-12)


def test_prognosis_on_its_old_folds():
    pinned = GOLDEN["prognosis"]
    result = calls.prognosis(folds=np.transpose(pinned["folds"]))
    assert_same(result.fold_concordance, pinned["fold_concordance"])
    for model, risks in list(pinned["validation_predictions"].items())[1:]:
        np.testing.assert_allclose(result.validation_predictions[model], risks, atol=1e-9)
