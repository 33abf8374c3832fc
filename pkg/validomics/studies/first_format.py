"""Results of format version 1, as today's objects.

They hold no held-out predictions, so they keep the figures and intervals that they were saved with.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from validomics.base.estimates import BoundedComparison, Comparison, Estimate
from validomics.base.inputs import Floats
from validomics.data.outcomes import BinaryOutcome
from validomics.discrimination.leave_pair_out import LeavePairOutAuc
from validomics.learners.grid.learner import SignaturePredictor
from validomics.learners.grid.rules import KernelRule, LinearRule, NeighbourRule, QuadraticRule
from validomics.metrics.metric import Metric, Scoring
from validomics.models.frozen import FrozenModel
from validomics.models.migrations import Fields
from validomics.preparation.level import Level
from validomics.preparation.matrix import Preparation
from validomics.resampling.evidence import Evidence, External, OutOfBag
from validomics.studies.checks import BatchCheck
from validomics.studies.prognosis_result import Prognosis
from validomics.studies.result import Study

_SDS_A_RANGE = 4.5
_NOTE = (
    "This result was saved by version 0.1.0, whose intervals from resampling are often too narrow. "
    "Run it again for today's."
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CrossValidatedAuc(Estimate):
    """An AUC or a C, with the standard error of version 1."""

    label: ClassVar[str] = "Estimate"
    bounds: ClassVar[tuple[float, float]] = (0.0, 1.0)


@dataclass(frozen=True, eq=False)
class FoldMeans(Evidence):
    """Each model's figure in each fold, with Nadeau and Bengio's standard error."""

    values: Floats
    folds: int

    def estimate(self, metric: Metric, model: int) -> Estimate:
        return CrossValidatedAuc(**self._over_folds(self.values[:, model]))

    def compare(self, metric: Metric, a: int, b: int | None, baseline: int = 0) -> Comparison:
        differences = self.values[:, a] - (0.5 if b is None else self.values[:, b])
        return BoundedComparison.from_difference(**self._over_folds(differences))

    def measures(self, metric: Metric, model: int) -> bool:
        return metric.name in ("auc", "concordance")

    def _over_folds(self, values: Floats) -> dict[str, Any]:
        se = ((1 / len(values) + 1 / (self.folds - 1)) * values.var(ddof=1)) ** 0.5
        return {"estimate": float(np.mean(values)), "se": float(se), "df": len(values) - 1}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class WaldBootstrapAuc(LeavePairOutAuc):
    """The leave-pair-out AUC, with the interval of version 1."""

    confidence_interval = Estimate.confidence_interval


@dataclass(frozen=True, eq=False)
class StoredBootstrap(OutOfBag):
    """With each model's standard error as the result's own table has it."""

    errors: Floats

    def estimate(self, metric: Metric, model: int) -> Estimate:
        today = WaldBootstrapAuc(**vars(super().estimate(metric, model)))
        return replace(today, se=float(self.errors[model]), df=np.inf)


@dataclass(frozen=True, eq=False)
class StoredFigures(Evidence):
    """A prognosis' independent cohort: model × (C, SE), and the one contrast that was kept."""

    figures: Floats
    pair: tuple[int, int | None]
    contrast: Comparison

    def estimate(self, metric: Metric, model: int) -> Estimate:
        return CrossValidatedAuc(estimate=self.figures[model, 0], se=self.figures[model, 1])

    def compare(self, metric: Metric, a: int, b: int | None, baseline: int = 0) -> Comparison:
        if (a, b) != self.pair:
            raise ValueError("version 0.1.0 saved only the headline's contrast on that cohort")
        return self.contrast

    def measures(self, metric: Metric, model: int) -> bool:
        return metric.name == "concordance"


def evidence(fields: Fields) -> Fields:
    """Left for `study`, which knows the samples' names."""
    return fields


def batch_check(fields: Fields) -> BatchCheck:
    return BatchCheck(estimate=fields.pop("auc"), **fields)


def frozen_model(fields: Fields) -> FrozenModel:
    level = _level(fields["preparation"], fields["predictor"], fields["classifier"])
    return FrozenModel(name="best", kind="binary", outcome="the outcome", level=level, **fields)


def _level(ranges: Preparation, predictor: SignaturePredictor, classifier: str) -> Level:
    """What the ranges and the rule tell of how the signature's genes vary together."""
    rule, terms = predictor.rule, predictor.signature
    slots = terms.slots + len(predictor.centre) - predictor.size  # the covariates come first
    centres = ranges.medians / 2 + (ranges.lows + ranges.highs) / 4
    sds = (ranges.highs - ranges.lows) / _SDS_A_RANGE
    if len(slots) == predictor.size and predictor.scale[slots].all():  # no metagenes
        centres, sds = predictor.centre[slots], 1 / predictor.scale[slots]
        if isinstance(rule, NeighbourRule):
            return Level.learn((centres + sds * rule.points[:, slots]).T)
    if isinstance(rule, LinearRule):
        directions = rule.slopes
    elif isinstance(rule, QuadraticRule):
        directions = rule.means[1] - rule.means[0]
    elif isinstance(rule, KernelRule):
        directions = rule.duals @ rule.points
    else:
        assert isinstance(rule, NeighbourRule)
        directions = (rule.positive - 0.5) @ rule.points
    marginal = not isinstance(rule, LinearRule) or classifier.lower().startswith("dlda")
    return Level.guess(centres, sds, directions[slots] * terms.coefficients, marginal)


def study(fields: Fields) -> Study:
    old, model, settings = fields.pop("evidence"), fields.pop("model"), fields["settings"]
    names = [*("/".join(pair) for pair in fields["table"].index), "best"]
    rows = {"best": fields["best"][fields["table"].columns]}
    if (clinical := fields["clinical"]) is not None:
        names += [*(f"clinical/{name}" for name in clinical.index[:-1]), "clinical"]
        rows["clinical"] = clinical.iloc[-1]
    labels = (None, settings["positive class"]) if model is None else model.labels
    outcome = BinaryOutcome(settings["outcome"], old["positive"], labels)
    found: dict[str, Evidence] = {}
    if len(old["counts"]):
        errors = [*fields["table"]["lpo_se"], fields["best"]["lpo_se"]]
        errors += [] if clinical is None else list(clinical["lpo_se"])
        found["bootstrap"] = StoredBootstrap(
            old["positive"], old["groups"], old["counts"], old["bootstrap_ranks"], np.array(errors)
        )
    if len(old["fold_aucs"]):
        found["cv"] = FoldMeans(old["fold_aucs"], 5)
    if len(scores := old["validation_scores"]):
        validation, groups = fields["predictions"].loc["validation"], old["validation_groups"]
        log_odds = np.full((*scores.shape, 1), np.nan)
        if model is not None:
            best = names.index("best")
            log_odds[:, best, 0] = model.calibration.log_odds(scores[:, best])
        found["validation"] = External(
            validation.index,
            replace(outcome, positive=old["validation_positive"]),
            np.arange(len(scores)) if groups is None else groups,
            scores,
            log_odds,
        )
    return Study(
        **fields | _absent(fields),
        comparison=pd.DataFrame(rows, dtype=float).T.rename_axis("model"),
        kind="binary",
        outcome=outcome,
        names=tuple(names),
        headline="best",
        compared=None if clinical is None else ("best", "clinical"),
        models={} if model is None else {"best": replace(model, outcome=outcome.name)},
        scoring=Scoring(**outcome.request),
        evidence=found,
    )


def prognosis(fields: Fields) -> Prognosis:
    by_fold, settings = fields["fold_concordance"], fields["settings"]
    names, (first, second) = tuple(by_fold.columns), fields["compared"]
    del fields["added_value"]  # it follows from the folds
    found: dict[str, Evidence] = {"cv": FoldMeans(by_fold.to_numpy(), int(settings["folds"]))}
    if (contrast := fields.pop("validation_added_value")) is not None:
        figures = fields["table"].loc[list(names), ["validation_concordance", "validation_se"]]
        pair = names.index(first), names.index(second) if second in names else None
        found["validation"] = StoredFigures(figures.to_numpy(), pair, contrast)
    return Prognosis(
        **fields | _absent(fields),
        kind="survival",
        outcome=None,
        names=names,
        headline=first,
        models={},
        permutation=None,
        batches=None,
        risk_groups=None,
        versions={},
        scoring=Scoring(method=settings["method"], horizon=settings["horizon"]),
        evidence=found,
    )


def _absent(fields: Fields) -> Fields:
    return {"frequencies": {}, "left_out": None, "caveats": (), "notes": (*fields["notes"], _NOTE)}
