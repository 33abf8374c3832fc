"""The name under which each kind of record is stored, in files and in results saved from R.

Users' files hold these names, so a name never changes, wherever its class moves. Only what is
listed here can be made from stored data.
"""

from __future__ import annotations

from importlib import import_module

FORMAT_VERSION = 2

# By module, each stored name with its class. Modules load on first use.
_RECORDS: dict[str, dict[str, str]] = {
    "agreement.congruence": {"Congruence": "Congruence"},
    "agreement.kappa": {"Kappa": "Kappa"},
    "agreement.pairs": {"PairwiseKappa": "PairwiseKappa"},
    "arrays.layout": {"Layout": "Layout"},
    "arrays.mas5": {"Mas5Result": "Mas5Result"},
    "arrays.quality": {"Controls": "Controls", "Gates": "Gates"},
    "arrays.simulation": {"SimulatedArrays": "SimulatedArrays"},
    "arrays.snm": {"SnmResult": "SnmResult"},
    "base.estimates": {
        "Comparison": "BoundedComparison",
        "Difference": "Comparison",
        "Estimate": "Estimate",
    },
    "bioc.containers": {"Experiment": "Experiment"},
    "challenge.rerun.result": {"ChallengeResult": "ChallengeResult"},
    "challenge.result": {"Leaderboard": "Leaderboard"},
    "challenge.submissions": {"Rejection": "Rejection"},
    "data.clinical": {"ClinicalEncoding": "ClinicalEncoding", "Variable": "Variable"},
    "data.outcomes.binary": {"BinaryOutcome": "BinaryOutcome"},
    "data.outcomes.classes": {"ClassOutcome": "ClassOutcome"},
    "data.outcomes.continuous": {"ContinuousOutcome": "ContinuousOutcome"},
    "data.outcomes.survival": {"SurvivalOutcome": "SurvivalOutcome"},
    "datasets.gse1992": {"Dataset": "Dataset"},
    "discrimination.auc": {"Auc": "Auc"},
    "discrimination.components": {"VarianceComponents": "VarianceComponents"},
    "discrimination.leave_pair_out": {"LeavePairOutAuc": "LeavePairOutAuc"},
    "files.cohort": {"Cohort": "Cohort"},
    "from_r.archives": {"FittedClassifier": "FittedClassifier"},
    "from_r.learners": {
        "ProbabilityCalibration": "ProbabilityCalibration",
        "RPredictor": "RPredictor",
    },
    "learners.features.attractors": {"Attractor": "Attractor", "AttractorScan": "AttractorScan"},
    "learners.features.predictor": {"FeaturePredictor": "FeaturePredictor"},
    "learners.features.rules": {
        "MetageneRule": "MetageneRule",
        "SignatureRule": "SignatureRule",
        "InstabilityRule": "InstabilityRule",
    },
    "learners.grid.learner": {"Predictor": "SignaturePredictor"},
    "learners.grid.rules": {
        "KernelRule": "KernelRule",
        "LinearRule": "LinearRule",
        "NeighbourRule": "NeighbourRule",
        "QuadraticRule": "QuadraticRule",
    },
    "learners.grid.selection": {"Signatures": "Signatures"},
    "learners.hazards": {"Hazards": "Hazards"},
    "learners.linear": {
        "ClassLinearPredictor": "ClassLinearPredictor",
        "LinearPredictor": "LinearPredictor",
    },
    "learners.links": {
        "Softmax": "Softmax",
        "TrainingMean": "TrainingMean",
        "Calibration": "Calibration",
    },
    "learners.mean_rank": {"MeanRankPredictor": "MeanRankPredictor"},
    "learners.penalized.path": {"PenalizedPath": "PenalizedPath"},
    "learners.survival.predictors": {
        "RulePredictor": "RulePredictor",
        "WinnerPredictor": "WinnerPredictor",
    },
    "learners.survival.rules": {
        "CoxRule": "CoxRule",
        "SurvivalNeighbourRule": "SurvivalNeighbourRule",
    },
    "learners.survival.winner_rule": {
        "ReceptorStatus": "ReceptorStatus",
        "WinnerInputs": "WinnerInputs",
        "WinnerRule": "WinnerRule",
    },
    "learners.trees.learner": {"ForestPredictor": "ForestPredictor"},
    "learners.trees.rule": {"TreeRule": "TreeRule"},
    "metrics.interval": {"Contrast": "Contrast", "Performance": "Performance"},
    "metrics.metric": {"Scoring": "Scoring"},
    "models.frozen": {"FrozenModel": "FrozenModel"},
    "pathways.collection": {"GeneSets": "GeneSets"},
    "base.pooling": {"Pooled": "Pooled"},
    "models.recalibration": {"Rescaled": "Rescaled"},
    "models.screening": {"Sentinels": "Sentinels"},
    "preparation.harmonize": {
        "ComBat": "ComBat",
        "Ranked": "Ranked",
        "Standardized": "Standardized",
    },
    "preparation.level": {"Level": "Level"},
    "preparation.likeness": {"Profile": "Profile"},
    "preparation.linear": {"FlooredLog": "FlooredLog", "LogCpm": "LogCpm"},
    "preparation.treatment": {"Treatment": "Treatment"},
    "studies.transfer": {"Transfer": "Transfer"},
    "preparation.imputation": {"Medians": "Medians"},
    "preparation.matrix": {"Preparation": "Preparation"},
    "resampling.evidence": {"External": "External", "HeldOut": "HeldOut", "OutOfBag": "OutOfBag"},
    "risk.accuracy": {"AucAt": "AucAt", "Brier": "Brier"},
    "risk.baseline": {"BaselineHazard": "BaselineHazard"},
    "risk.calibration": {"CalibrationCheck": "CalibrationCheck", "Ratio": "Ratio"},
    "risk.decisions": {"DecisionCurve": "DecisionCurve"},
    "risk.pooling": {"Share": "Share"},
    "risk.predictive": {"PrecisionRecall": "PrecisionRecall"},
    "studies.checks": {"BatchCheck": "BatchCheck", "PermutationTest": "PermutationTest"},
    "studies.first_format": {
        "CrossValidatedAuc": "CrossValidatedAuc",
        "FoldMeans": "FoldMeans",
        "StoredBootstrap": "StoredBootstrap",
        "StoredFigures": "StoredFigures",
        "WaldBootstrapAuc": "WaldBootstrapAuc",
    },
    "studies.learning": {"LearningCurve": "LearningCurve", "SampleSize": "SampleSize"},
    "studies.prognosis_result": {"Prognosis": "Prognosis"},
    "studies.result": {"Study": "Study"},
    "survival.concordance": {"Concordance": "Concordance"},
}

_PLACES = {
    name: (f"validomics.{module}", attribute)
    for module, records in _RECORDS.items()
    for name, attribute in records.items()
}
_NAMES = {place: name for name, place in _PLACES.items()}


def stored_name(kind: type) -> str | None:
    """None for a class that cannot be stored."""
    return _NAMES.get((kind.__module__, kind.__name__))


def record_class(name: str) -> type:
    if name not in _PLACES:
        raise ValueError(f"this is not a result of this version of validomics: {name}")
    module, attribute = _PLACES[name]
    return getattr(import_module(module), attribute)
