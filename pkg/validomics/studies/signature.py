"""In each validation cohort: what the signature says beyond the clinical variables."""

from __future__ import annotations

import numpy as np
import pandas as pd

from validomics.base.inputs import Codes, Floats
from validomics.data.dataset import Dataset
from validomics.data.outcomes import BinaryOutcome, Outcome, SurvivalOutcome
from validomics.learners.learner import Fitted
from validomics.risk import adjusted

SIGNATURE = "signature"


def signature_tables(data: Dataset, model: Fitted) -> dict[str, pd.DataFrame | None]:
    """`adjusted_ratios` and `proportional_hazards`, from each patient's first sample."""
    ratios, checks = {}, {}
    variables = data.encoding.variables if data.encoding else []
    terms = [variable.name for variable in variables for _ in variable.names]
    for cohort in data.cohorts[1:]:
        if not isinstance(cohort.outcome, BinaryOutcome | SurvivalOutcome):
            break
        firsts = np.unique(cohort.groups, return_index=True)[1]
        outcome, rows = cohort.outcome.take(firsts), cohort.rows[firsts]
        covariates, score = model.training.covariates_of(rows), _signature(model, rows)
        if np.ptp(score) > 0:
            score = score / score.std(ddof=1)
            ratios[cohort.name, "nothing"] = _ratio(outcome, score, covariates[:, :0])
            if terms:
                ratios[cohort.name, "clinical"] = _ratio(outcome, score, covariates)
        if isinstance(outcome, SurvivalOutcome):
            checks[cohort.name] = adjusted.proportional_hazards(
                outcome.time,
                outcome.event,
                np.column_stack([covariates, score]),
                [*terms, SIGNATURE],
            )
    table = pd.DataFrame(ratios).T.rename_axis(["cohort", "adjusted_for"]) if ratios else None
    return {
        "adjusted_ratios": table,
        "proportional_hazards": pd.concat(checks, names=["cohort"]) if checks else None,
    }


def _signature(model: Fitted, rows: Codes) -> Floats:
    """The model's score, were everyone clinically like the most ordinary training patient."""
    training, predictor = model.training, model.predictor()
    known = training.covariates_of(training.cases)
    spread = known.std(axis=0)
    distances = np.square((known - known.mean(axis=0)) / np.where(spread > 0, spread, 1))
    ordinary = np.full(len(rows), training.cases[distances.sum(axis=1).argmin()])
    alike = training.inputs(predictor.columns[:0], ordinary)
    own = training.inputs(predictor.columns, rows)
    return predictor.scores(own._replace(covariates=alike.covariates, clinical=alike.clinical))


def _ratio(outcome: Outcome, score: Floats, covariates: Floats) -> dict[str, float]:
    if isinstance(outcome, SurvivalOutcome):
        return adjusted.adjusted_hazard_ratio(outcome.time, outcome.event, score, covariates)
    return adjusted.adjusted_odds_ratio(outcome.strata == 1, score, covariates)
