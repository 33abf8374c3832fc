"""From the fit to the whole training cohort to frozen models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from validomics.base.inputs import Codes, Floats
from validomics.data.dataset import Dataset
from validomics.data.outcomes import BinaryOutcome
from validomics.learners.features.rules import InstabilityRule
from validomics.learners.learner import Fitted
from validomics.learners.links import Calibration, Link
from validomics.learners.platt import calibrate
from validomics.models.frozen import FrozenModel
from validomics.resampling.evidence import Evidence, HeldOut
from validomics.resampling.loop import Run
from validomics.studies.platforms import GeneSide


def freeze(
    data: Dataset,
    names: Sequence[str],
    run: Run,
    cv: Evidence | None,
    instability: InstabilityRule | None,
    genes: GeneSide,
) -> dict[str, FrozenModel]:
    scoring, outcome = run.final.scoring, data.training.outcome
    models = {}
    for number, (name, fitted) in enumerate(zip(names, run.final.models, strict=True)):
        predictor = fitted.predictor()
        selector, classifier = getattr(fitted, "choice", (None, None))
        models[name] = FrozenModel(
            name=name,
            kind=outcome.kind,
            outcome=outcome.name,
            selector=selector,
            classifier=classifier,
            labels=scoring.labels,
            threshold=scoring.threshold,
            unit=getattr(outcome, "unit", None),
            horizons=tuple(scoring.horizons),
            **genes.fields(predictor.columns),
            encoding=data.encoding if "clinical" in predictor.needs else None,
            instability=instability if "instability" in predictor.needs else None,
            predictor=predictor,
            calibration=_link(data, fitted, run, cv, number),
        )
    return models


def _link(data: Dataset, fitted: Fitted, run: Run, cv: Evidence | None, number: int) -> Link | None:
    """A model's own log odds flatter it, as it was tuned on the cases that calibrated it.

    So they are corrected by what the whole procedure predicted for the outer loop's held-out cases.
    """
    link = fitted.link()
    if isinstance(link, Calibration) and fitted.in_depth:
        return correction(data, *held_out_log_odds(run, cv, number)[1:]).after(link)
    return link


def with_corrections(data: Dataset, run: Run, cv: HeldOut) -> HeldOut:
    """Beside a yes/no model's held-out log odds, the same as its final model is corrected."""
    if not isinstance(data.training.outcome, BinaryOutcome):
        return cv
    corrected = cv.calibrated.copy()
    for number, fitted in enumerate(run.final.models):
        if fitted.in_depth:
            link = correction(data, *held_out_log_odds(run, cv, number)[1:])
            corrected[:, :, number] = link.log_odds(corrected[:, :, number])
    return replace(cv, calibrated=np.concatenate([cv.calibrated, corrected], axis=-1))


def held_out_log_odds(run: Run, cv: Evidence | None, model: int) -> tuple[Codes, Codes, Floats]:
    """For each held-out prediction: its repeat or bootstrap, its case, and its log odds."""
    if isinstance(cv, HeldOut):
        repeats = np.arange(len(cv.folds)).repeat(cv.folds.shape[1])
        cases = cv.folds.argsort(axis=1, kind="stable").ravel()
        return repeats, cases, cv.calibrated[repeats, cases, model, 0]
    records = [record for record in run.records["bootstrap"] if "calibrated" in record]
    if not records:
        return np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)
    repeats, cases = np.nonzero([record["counts"] == 0 for record in records])
    return repeats, cases, np.concatenate([record["calibrated"][:, model, 0] for record in records])


def correction(data: Dataset, cases: Codes, log_odds: Floats) -> Calibration:
    outcome = data.training.outcome
    assert isinstance(outcome, BinaryOutcome)
    return calibrate(log_odds, outcome.positive[cases])
