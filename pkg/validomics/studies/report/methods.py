"""A methods paragraph for a paper, made from the run's own settings."""

from __future__ import annotations

from collections.abc import Iterator

from validomics.preparation.matrix import Preparation
from validomics.preparation.scales import NOUNS, TREATMENTS
from validomics.preparation.treatment import HARMONIZATIONS, Treatment
from validomics.reporting.page import Page
from validomics.studies.report.findings import Findings, in_words
from validomics.survival.follow_up import METHODS

_LEARNERS = {
    "blend": "a linear signature that sums the lasso, the elastic net and a ridge on screened "
    "genes, each path being averaged over its penalties by their held-out likelihood",
    "lasso": "an L1-penalised regression tuned in inner folds",
    "elastic_net": "an L1- and L2-penalised regression tuned in inner folds",
    "ridge": "an L2-penalised regression tuned in inner folds",
    "centroids": "nearest shrunken centroids tuned in inner folds",
    "cox": "Cox regression",
    "boosting": "a boosted Cox model",
    "forest": "a random forest",
    "knn": "nearest neighbours",
    "winner": "the ensemble that won the breast cancer prognosis Challenge",
    "mean_rank": "the mean rank from all the other models",
    "clinical": "the same method without genes",
}
_FEATURES = {
    "clinical": "the clinical variables",
    "genes": "all genes",
    "top_genes": "the genes with the strongest C in each training set",
    "metagenes": "means of fixed gene lists",
    "attractors": "metagenes discovered in each training set",
    "signature": "the rank correlation with a good-prognosis profile",
    "instability": "the share of copy-number values that are gains or losses",
}


def add_methods(page: Page, found: Findings) -> None:
    parts = _data, _models, _validation, _measures, _checks
    page.section("Methods", " ".join(sentence for part in parts for sentence in part(found)))


def preparation_of(treatment: Treatment, preparation: Preparation | None) -> str:
    """A sentence on what is done to the expression values."""
    steps = []
    if preparation is not None and preparation.log2:
        steps.append("turned into log2(x + 1)" if preparation.offset else "turned into log2(x)")
    if treatment.scale != "log" and treatment.harmonize != "ranks":
        steps.append(f"taken for {NOUNS[treatment.scale]} and {TREATMENTS[treatment.scale]}")
    if treatment.harmonize:
        steps.append(HARMONIZATIONS[treatment.harmonize])
    return f"Expression values are {', then '.join(steps) or 'used as given'}."


def _size(found: Findings) -> tuple[int, int]:
    """The training cohort's samples and patients."""
    outcome, settings = found.result.outcome, found.result.settings
    patients = settings.get("training groups") or settings["patients"]
    return patients if outcome is None else len(outcome), patients


def _data(found: Findings) -> Iterator[str]:
    result, settings = found.result, found.result.settings
    samples, patients = _size(found)
    cohort = f"{samples:,} samples" + f" of {patients:,} patients" * (patients < samples)
    if "events" in settings:
        cohort += f" with {settings['events']:,} events"
    elif "training positives" in settings:
        cohort += f", of which {settings['training positives']:,} were positive"
    outcome = "" if result.outcome is None else f" of {result.outcome.name}"
    yield f"A prediction model{outcome} was developed on {cohort}."
    genes = settings.get("features") or settings.get("genes")
    variables = (name for model in result.models.values() for name in model.covariates)
    clinical = settings.get("clinical") or ", ".join(dict.fromkeys(variables))
    candidates = [f"{genes or 0:,} expression features"] * bool(genes)
    candidates += [f"the clinical variables ({clinical})"] * bool(clinical)
    if candidates:
        yield f"The candidate predictors were {in_words(candidates)}."
    with_genes = [model for model in result.models.values() if model.preparation is not None]
    if with_genes:
        sentence = preparation_of(with_genes[0].treatment, with_genes[0].preparation)
        yield sentence.replace(" are ", " were ", 1)
    if result.left_out is not None and len(result.left_out):
        yield f"Samples without a usable outcome were left out ({len(result.left_out):,} in all)."
    yield (
        "Any missing number was replaced by the training median"
        + ", and any missing category by the commonest" * bool(clinical)
        + "."
    )


def _described(found: Findings, name: str) -> str:
    """A model's name, with what it is where that is known."""
    result, (learner, _, features) = found.result, name.partition(":")
    if name == "best" and found.grid:
        sizes = result.settings["sizes"]
        return (
            "the best of MAQC-II's grid (the choice, in inner folds, among "
            f"{len(found.grid) * len(sizes):,} combinations of gene selector, classifier and "
            f"signature size, with at most {max(sizes)} features)"
        )
    # Only a user's own estimator cannot be stored, and it may go by any name.
    own = not result.models[name].is_storable if name in result.models else found.has_held_out
    if own or learner not in _LEARNERS:
        return name
    inputs = [_FEATURES.get(word, word) for word in features.split("+") if word]
    return f"{name} ({_LEARNERS[learner]}{f' on {in_words(inputs)}' if inputs else ''})"


def _models(found: Findings) -> Iterator[str]:
    result = found.result
    names = [name for name in found.models if name not in found.grid]
    yield f"The model named in advance was {_described(found, result.headline)}."
    if others := [_described(found, name) for name in names if name != result.headline]:
        yield f"It was compared with {in_words(others)}."
    if any(name.startswith("cox:") and "genes" in name.split(":")[1].split("+") for name in names):
        yield "In Cox regression on all genes, those alone had a ridge penalty."
    if result.kind == "binary":
        yield "Scores became probabilities by logistic calibration on held-out predictions."
        if result.model is not None and result.model.is_storable:
            yield "The classes were not rebalanced."
    elif getattr(result.outcome, "competing", None) is not None:
        yield (
            "Absolute risks came from the cause-specific hazards of the event and of the competing "
            "events."
        )
    elif result.scoring.horizons:
        yield "Absolute risks came from the training patients' baseline hazard."


def _validation(found: Findings) -> Iterator[str]:
    result, settings = found.result, found.result.settings
    if "cv" in result.evidence:
        samples, patients = _size(found)
        together = ", with each patient's samples in one fold" * (patients < samples)
        repeats = {1: "once", 2: "twice"}.get(settings["repeats"], f"{settings['repeats']} times")
        yield (
            f"Performance was estimated by {settings.get('folds', 5)}-fold cross-validation, "
            f"run {repeats}{together}. All selection, tuning and fitting was repeated within "
            "each training set."
        )
    if found.has_held_out:
        yield (
            "Its 95% intervals are for the final model's performance on new patients: they combine "
            "each patient's influence on the estimate with the variation between repeats."
        )
    if "bootstrap" in result.evidence:
        yield (
            f"MAQC-II's leave-pair-out bootstrap ({settings['bootstraps']:,} replicates) estimated "
            "the AUC of models trained on about 63% of the patients."
        )
    if result.cohorts:
        count = settings.get("validation samples") or settings["validation_patients"]
        where = f" in {len(result.cohorts)} cohorts" * (len(result.cohorts) > 1)
        unit = "samples" if "validation samples" in settings else "patients"
        yield (
            f"The final model was then applied, without refitting or recalibration, to {count:,} "
            f"independent {unit}{where}."
        )


def _measures(found: Findings) -> Iterator[str]:
    result, scoring = found.result, found.result.scoring
    if result.kind == "survival":
        until = "" if scoring.horizon is None else f" up to time {scoring.horizon:g}"
        yield f"Discrimination was measured by {METHODS[scoring.method]}{until}."
    elif result.kind == "binary":
        yield "Discrimination was measured by the area under the ROC curve (AUC)."
    else:
        yield f"The measures were {in_words(m.label for m in result.metrics().values())}."
    if result.risk_sources():
        times = in_words(found.when(horizon).removeprefix(" by ") for horizon in found.horizons)
        yield (
            f"Risks{f' by {times}' * bool(times)} were judged by {'the AUC, ' * bool(times)}the "
            "Brier score, calibration (the slope, observed over expected events, and a spline "
            "curve) and net benefit"
            + ", with patients weighted by the inverse of their chance of being uncensored"
            * bool(times)
            + "."
        )


def _checks(found: Findings) -> Iterator[str]:
    result = found.result
    if result.transfer is not None:
        how = "Each cohort was left out of training in turn, and the"
        how = "The validation" if result.transfer.matrix is None else how
        yield f"{how} cohorts' figures were pooled with random effects."
    if result.batches is not None:
        yield "Each batch was left out in turn, and batch was tested against the outcome."
    if result.permutation is not None:
        count = len(result.permutation.null)
        yield f"The cross-validation was repeated on {count:,} permutations of the outcome."
    version = result.versions.get("validomics") or "0.1.0"
    yield f"The analysis used validomics {version}, with the seed {result.settings['seed']}."
