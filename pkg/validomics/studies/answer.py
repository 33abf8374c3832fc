"""A result in words."""

from __future__ import annotations

from validomics.base.estimates import Comparison, Estimate
from validomics.base.messages import capital, with_article
from validomics.resampling.evidence import External
from validomics.studies.evaluation import CHANCE, INTERNAL, Evaluation
from validomics.studies.risk_answer import risk_paragraphs, weak_baseline

_HOW = {
    "cv": "by nested cross-validation",
    "bootstrap": "by the bootstrap, which judges models trained on 63% of the patients",
}
_SUBJECTS = {
    ("cox:clinical+genes", "cox:clinical"): "Adding the genes to the clinical Cox model changes C",
    ("cox:clinical+instability", "cox:clinical"): (
        "Adding genomic instability to the clinical Cox model changes C"
    ),
}


def study_answer(result: Evaluation) -> str:
    settings, metric = result.settings, result.metric()
    inputs = "Expression and covariates predict" if result.compared else "Expression predicts"
    cohort = f"{settings['training samples']} samples"
    if settings["training groups"] < settings["training samples"]:
        cohort += f" in {settings['training groups']} groups"
    first = _quoted(result)[0]
    sentences = [
        f"{inputs} {settings['outcome']} with {with_article(metric.label)} of "
        f"{with_interval(result.estimate(by=first))} {_source(result, first)}, when trained on "
        f"{cohort}."
    ]
    gains = []
    if (gain := result.added_value) is not None:
        gains.append(f"Genes change the covariates' {metric.label} by {with_interval(gain, '+')}.")
    return _paragraphs(result, [*sentences, *_elsewhere(result, 2)], gains)


def prognosis_answer(result: Evaluation) -> str:
    assert result.compared is not None
    first, second = result.compared
    own = f"The model {first} has a C of {with_interval(result.estimate(), digits=3)} {_HOW['cv']}."
    subject = _SUBJECTS.get((first, second), f"Against {second}, the model {first} changes C")
    changes = {"cv": f"{subject} by {_change(result, 'cv')} in cross-validation"}
    for name in result.cohorts:
        cohort = "the independent cohort" if name == "validation" else f"the cohort {name}"
        changes[name] = f"On {cohort}, C changes by {_change(result, name)}"
    gains = [f"{v}: {_verdict(result.compare(first, second, by))}." for by, v in changes.items()]
    return _paragraphs(result, [own, *_elsewhere(result, 3)], [] if second == CHANCE else gains)


def _elsewhere(result: Evaluation, digits: int) -> list[str]:
    """What follows the one internal figure: whether it beats chance, and the external ones."""
    first, *others = _quoted(result)
    sentences = _near_chance(result, first)
    for by in others:
        source, figure = _source(result, by), with_interval(result.estimate(by=by), digits=digits)
        sentences += [f"{capital(source)} it is {figure}.", *_near_chance(result, by)]
    return sentences if result.transfer is None else [*sentences, repr(result.transfer)]


def _paragraphs(result: Evaluation, figures: list[str], gains: list[str]) -> str:
    """A paragraph for each subject, with whatever undermines the figures straight after them."""
    subjects = [figures, _checks(result), [*gains, *weak_baseline(result)]]
    return "\n\n".join(" ".join(own) for own in [*subjects, *risk_paragraphs(result)] if own)


def with_interval(result: Estimate, sign: str = "", digits: int = 2) -> str:
    return f"{result.estimate:{sign}z.{digits}f} ({_interval(result, sign, digits)})"


def _interval(result: Estimate, sign: str, digits: int) -> str:
    low, high = result.confidence_interval()
    if low == high:
        return "no interval, as its standard error is 0"
    if low != low:
        return f"no interval, as {result.reason}"
    return f"95% CI {low:{sign}z.{digits}f} to {high:{sign}z.{digits}f}"


def _quoted(result: Evaluation) -> list[str]:
    """One internal figure, and then the external ones."""
    return [*[by for by in result.evidence if by in INTERNAL][:1], *result.cohorts]


def _source(result: Evaluation, by: str) -> str:
    if not isinstance(cohort := result.evidence[by], External):
        return _HOW.get(by, "on the independent cohort")
    whose = "" if by == "validation" else f" of {by}"
    return f"on {len(cohort.outcome)} independent samples{whose}"


def _near_chance(result: Evaluation, by: str) -> list[str]:
    chance, low = result.metric().chance, result.estimate(by=by).confidence_interval().low
    return [] if chance is None or low > chance else ["That is not clearly better than chance."]


def _change(result: Evaluation, by: str) -> str:
    assert result.compared is not None
    after, before = (
        0.5 if m == CHANCE else result.estimate(m, by).estimate for m in result.compared
    )
    gain = result.compare(*result.compared, by)
    return f"{gain.estimate:+z.3f} (from {before:.3f} to {after:.3f}; {_interval(gain, '+', 3)})"


def _verdict(difference: Comparison) -> str:
    low, high = difference.confidence_interval()
    return "a gain" if low > 0 else "a loss" if high < 0 else "no clear difference"


def _checks(result: Evaluation) -> list[str]:
    sentences = []
    if result.permutation is not None:
        pvalue, count = result.permutation.pvalue, len(result.permutation.null)
        floor = f", the least that {count:,} shuffles can give" * (pvalue < 1.5 / (count + 1))
        sentences.append(f"The permutation p-value is {pvalue:.2g}{floor}.")
    if result.batches is not None and result.batches.confounded:
        sentences.append(repr(result.batches))
    return [*sentences, *result.caveats]
