"""The answer's sentences on calibration and usefulness, and on what undermines a gain."""

from __future__ import annotations

from validomics.base.inputs import listing
from validomics.base.messages import capital
from validomics.risk.horizons import horizon_words
from validomics.studies.evaluation import CHANCE, INTERNAL, Evaluation
from validomics.studies.risks import metric_name
from validomics.studies.signature import SIGNATURE

_DRIFT = 0.05


def risk_paragraphs(result: Evaluation) -> list[list[str]]:
    """Of the independent cohorts, or else of CV. CV's faults are told in any case."""
    paragraphs, unit = [], getattr(result.outcome, "unit", None)
    for horizon in [*result.scoring.horizons] or (None,):
        sentences: list[str] = []
        paragraphs.append(sentences)
        when = "" if horizon is None else f"by {horizon_words(horizon, unit)}, "
        for by in result.risk_sources():
            check = result.calibration_check(by=by, horizon=horizon)
            text = f"{when}{_where(by)}, calibration {check.verdict}"
            if horizon is None and by in INTERNAL and check.faults:
                text += "; the final model is corrected for that"
            in_full = by not in INTERNAL or not result.cohorts
            if in_full or check.faults:
                sentences.append(f"{capital(text)}.")
            if in_full:
                sentences.append(_accuracy_and_use(result, by, horizon, check.observed))
        if text := _left_out(result, horizon):
            sentences.insert(0, f"{capital(when + text)}.")
    return [*paragraphs, _adjusted(result)]


def _left_out(result: Evaluation, horizon: float | None) -> str:
    """Cross-validation mixes the cohorts, so it cannot see risks that are wrong in a new one."""
    names = [name for name in result.left_out_risks(None, horizon) if name not in result.evidence]
    checks = {name: result.calibration_check(by=name, horizon=horizon) for name in names}
    failed = {name: check for name, check in checks.items() if check.faults}
    if not failed:
        return "leaving out each cohort, calibration shows no clear fault" * bool(checks)
    worst = max(failed, key=lambda name: abs(failed[name].observed - failed[name].expected))
    return (
        f"leaving out each cohort, calibration fails in {len(failed)} of {len(checks)} "
        f"({listing(failed, 4)}): in {worst}, {', and '.join(failed[worst].faults)}"
    )


def weak_baseline(result: Evaluation) -> list[str]:
    """A gain over a model that is worse than none says little of the genes."""
    metric = result.metric()
    if result.compared is None or result.compared[1] == CHANCE or metric.chance is None:
        return []
    baseline, sign = result.compared[1], 1 if metric.higher_is_better else -1
    return [
        f"The baseline {baseline} scores below chance {_where(by)} ({metric.label} {value:.2f}), "
        "so part of any gain over it is no gain over guessing."
        for by in result.evidence
        if by != "bootstrap"
        and sign * ((value := result.estimate(baseline, by).estimate) - metric.chance) < 0
    ]


def _where(by: str) -> str:
    if by in INTERNAL:
        return "in cross-validation"
    return "in the independent cohort" if by == "validation" else f"in the cohort {by}"


def _accuracy_and_use(result: Evaluation, by: str, horizon: float | None, share: float) -> str:
    def figure(name: str) -> float:
        return result.estimate(by=by, metric=metric_name(name, horizon)).estimate

    use = result.decision_curve(by=by, horizon=horizon).verdict
    ranking = "The" if horizon is None else f"The AUC is {figure('auc'):.2f} and the"
    return (
        f"{ranking} Brier score is {figure('brier'):.3f}, against {share * (1 - share):.3f} with "
        f"one risk for all; acting on the risks {use}."
    )


def _adjusted(result: Evaluation) -> list[str]:
    sentences, kind = [], "hazard" if result.kind == "survival" else "odds"
    ratios, checks = result.adjusted_ratios, result.proportional_hazards
    for name in result.cohorts:
        if ratios is not None and (name, "clinical") in ratios.index:
            row = ratios.loc[name, "clinical"]
            if row.notna().all():
                sentences.append(
                    f"Adjusted for the clinical variables {_where(name)}, one SD of the signature "
                    f"has {'a' if kind == 'hazard' else 'an'} {kind} ratio of {row['ratio']:.2f} "
                    f"(95% CI {row['ci_low']:.2f} to {row['ci_high']:.2f})."
                )
        pvalue = 1 if checks is None else checks["pvalue"].get((name, SIGNATURE), 1)
        if pvalue < _DRIFT:
            sentences.append(
                f"The signature's hazard ratio changes over time {_where(name)} "
                f"(p = {pvalue:.2g}), so one figure is only its average."
            )
    return sentences
