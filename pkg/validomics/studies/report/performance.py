"""How well the model does: discrimination, calibration, usefulness and risk groups."""

from __future__ import annotations

import pandas as pd

from validomics.base.messages import capital
from validomics.metrics.metric import Metric
from validomics.reporting.page import Page
from validomics.studies.evaluation import CHANCE
from validomics.studies.report.figures import available, show
from validomics.studies.report.findings import (
    BOOTSTRAP,
    INTERVAL,
    Findings,
    in_words,
    pvalues,
    side_by_side,
    source,
    with_intervals,
)
from validomics.survival.kaplan_meier import GROUPS

_RELEASED_SOURCES = {"cv": "nested CV", "validation": "validation cohort"}


def add_performance(page: Page, found: Findings) -> None:
    figures = available(found)
    _metrics(page, found)
    if "roc" in figures:
        show(page, found, "roc", "ROC curves. The held-out one pools all the resamples.")
    if "confusion" in figures:
        caption = (
            "Samples by observed and predicted class, shaded by their share of the row. "
            "Held-out counts are means over the repeats."
        )
        show(page, found, "confusion", caption)
    if "predicted" in figures:
        caption = (
            "Observed against predicted values, with the line of equality. A held-out prediction "
            "is the mean over the repeats."
        )
        show(page, found, "predicted", caption)
    if found.result.compared is not None:
        _added_value(page, found)
    _adjusted(page, found)
    if "calibration" in figures:
        _calibration(page, found)
    if "decisions" in figures:
        page.subsection(
            "Usefulness",
            "Net benefit is the share of patients who are rightly treated, less those treated in "
            "vain, weighted by the odds of the threshold. A model helps at the thresholds where "
            "its curve is above both treating all and treating none.",
        )
        show(page, found, "decisions", "Decision curves, with a 95% band for the headline's model.")
    if "survival" in figures:
        _survival_groups(page, found)
    elif found.result.kind == "binary":
        _probability_groups(page, found)
    _cohorts(page, found)


def _metrics(page: Page, found: Findings) -> None:
    result, metric = found.result, found.result.metric()
    if len(every := result.metric_table()):
        found.tables["metrics"] = every
    rows = {
        (by, key): result.estimate(None, by, key).to_frame()[INTERVAL].iloc[0]
        for by, evidence in result.evidence.items()
        for key, own in result.metrics().items()
        if evidence.measures(own, result.names.index(result.headline))
    }
    chance = "" if metric.chance is None else f" Chance is {metric.chance:.2g} for {metric.label}."
    page.section(
        "Performance",
        "Each figure, with its 95% interval, comes from patients that the model was not fitted to."
        f"{chance}{f' {BOOTSTRAP}' * ('bootstrap' in result.evidence)}",
    )
    page.table(_by_metric(found, with_intervals(pd.DataFrame(rows).T)), figures=True)
    scoring = result.scoring
    if result.kind == "binary":
        page.paragraph(
            f"A sample is called positive above a probability of "
            f"{scoring.threshold:.3f}, the share of positives in training. The measures that need "
            "a threshold use that one."
        )
        if not found.has_held_out:  # or else the metrics above have them
            calls = found.tables["performance"][["sensitivity", "specificity"]]
            page.table(calls.rename(index=source))
    elif scoring.horizons:
        pairs = zip(scoring.thresholds, scoring.horizons, strict=True)
        thresholds = in_words(f"{share:.1%}{found.when(horizon)}" for share, horizon in pairs)
        page.paragraph(
            f"Net benefit is at a threshold of the training cohort's own risk: {thresholds}."
        )


def _label(found: Findings, metric: Metric) -> str:
    timed = found.unit is not None and getattr(metric, "horizon", None) is not None
    return capital(metric.label) + f" {found.unit}" * timed


def _by_metric(found: Findings, cells: pd.Series) -> pd.DataFrame:
    """From cells by source and metric, in the order of the result's metrics."""
    table, metrics = side_by_side(cells), found.result.metrics()
    keys = [key for key in metrics if key in table.index]
    return table.loc[keys].set_axis(pd.Index([_label(found, metrics[k]) for k in keys], name=""))


def _added_value(page: Page, found: Findings) -> None:
    result = found.result
    assert result.compared is not None
    first, second = map(found.title, result.compared)
    columns, key = [*INTERVAL, "pvalue"], result.metric().name
    gains = pd.concat(
        {by: result.compare(*result.compared, by).to_frame()[columns] for by in result.evidence}
    ).droplevel(1)
    found.tables.setdefault("added_value", gains.rename(index=_RELEASED_SOURCES).rename_axis("by"))
    gains = gains.set_axis(pd.MultiIndex.from_product([gains.index, [key]]))
    if len(every := result.added_values()):
        found.tables["added_metrics"] = every
        gains = pd.concat([gains, every.drop(gains.index, errors="ignore")])
    shown = (result.metric(key) for key in gains.index.unique(1))
    lower = [_label(found, metric) for metric in shown if metric.higher_is_better is False]
    direction = f" A gain is negative for {in_words(lower)}." if lower else ""
    page.subsection(
        "Against chance" if second == CHANCE else "Added value",
        f"The figures of {first} less those of {second}, paired on the same patients. This "
        f"comparison was fixed before any model was fitted.{direction}",
    )
    tests = pvalues(gains["pvalue"]).map(lambda p: f", p {'' if '<' in p else '= '}{p}", "ignore")
    page.table(_by_metric(found, with_intervals(gains, sign="+") + tests.fillna("")), figures=True)


def _adjusted(page: Page, found: Findings) -> None:
    ratios, checks = found.result.adjusted_ratios, found.result.proportional_hazards
    if ratios is None:
        return
    found.tables["adjusted_ratios"] = ratios
    kind = "hazard" if found.result.kind == "survival" else "odds"
    page.subsection(
        "The signature in the independent patients",
        f"The {kind} ratio for one SD of the model's score, with any clinical inputs held fixed.",
    )
    columns = {f"{kind} ratio (95% CI)": with_intervals(ratios, "ratio")}
    table = pd.DataFrame(columns | {"p": pvalues(ratios["pvalue"])})
    page.table(table.rename_axis(["cohort", "adjusted for"]), figures=True)
    if checks is not None:
        found.tables["proportional_hazards"] = checks
        with page.folded("Are the hazards proportional?"):
            page.paragraph("A small p-value says that the term's hazard ratio changes over time.")
            table = pd.DataFrame({"χ²": checks["chisq"], "df": checks["df"].astype(int)})
            page.table(table.assign(p=pvalues(checks["pvalue"])), figures=True)


def _calibration(page: Page, found: Findings) -> None:
    page.subsection(
        "Calibration",
        "Risks can be taken at their word where the points lie on the diagonal. A slope below 1 "
        "means that they are too extreme; observed over expected above 1, that they are too low.",
    )
    if not found.has_held_out:
        show(page, found, "calibration", "Calibration by fifths of risk, with 95% intervals.")
        return
    caption = "Groups of equal size and a smooth curve, with 95% intervals."
    if found.result.kind == "binary":
        caption += (
            " Cross-validation shows the risks before a last correction, which the final model "
            "takes from these same held-out predictions."
        )
    show(page, found, "calibration", caption)


def _survival_groups(page: Page, found: Findings) -> None:
    curves, cohorts = found.tables["survival_curves"], found.result.cohorts
    if not cohorts:
        how = "among the training patients, each ranked by a model that was fitted without them"
    elif found.has_held_out:
        how = f"in the training cohort. The same cuts are applied to the {source(cohorts[0])}"
    else:
        how = "among the patients of the validation cohort"
    page.subsection("Risk groups", f"The groups are thirds of predicted risk {how}.")
    method = "Aalen–Johansen" if "competing" in curves else "Kaplan–Meier"
    show(page, found, "survival", f"{method} curves, with pointwise 95% intervals.")
    groups = curves.groupby(["model", "risk"], sort=False)
    table = groups.agg(patients=("at_risk", "max"), events=("events", "sum"))
    for horizon in found.result.scoring.horizons:
        reached = curves[curves["time"] <= horizon].groupby(["model", "risk"])["survival"].last()
        risks = (1 - reached.reindex(table.index, fill_value=1.0)).map("{:.1%}".format)
        table[f"event{found.when(horizon)}"] = risks.where(groups["time"].max() >= horizon)
    page.table(table, figures=True)


def _probability_groups(page: Page, found: Findings) -> None:
    predictions = found.tables["predictions"].dropna(subset="probability")
    if "held out" not in predictions.index:
        return
    cuts = predictions.loc["held out", "probability"].quantile([1 / 3, 2 / 3]).to_numpy()
    thirds = pd.Categorical.from_codes(cuts.searchsorted(predictions["probability"]), GROUPS)
    rows = predictions.assign(risk=thirds).sort_values("risk").loc[predictions.index.unique(0)]
    table = rows.groupby(["source", "risk"], sort=False, observed=True).agg(
        samples=("positive", "size"),
        positives=("positive", "sum"),
        predicted=("probability", "mean"),
        observed=("positive", "mean"),
    )
    found.tables["risk_groups"] = table = table.rename(index=source, level=0)
    page.subsection(
        "Risk groups",
        f"The cuts, at probabilities of {cuts[0]:.3f} and {cuts[1]:.3f}, part the training "
        "cohort's held-out predictions into thirds.",
    )
    shares = table[["predicted", "observed"]].map("{:.1%}".format)
    page.table(table.assign(**shares), figures=True)


def _cohorts(page: Page, found: Findings) -> None:
    if (transfer := found.result.transfer) is None:
        return
    found.tables["cohorts"] = transfer.table
    page.subsection("From one cohort to another", repr(transfer))
    show(page, found, "cohorts", "Each cohort is scored by a model that was not trained on it.")
    if transfer.matrix is not None:
        found.tables["cohort_matrix"] = transfer.matrix
        title = f"The {transfer.label} when trained on one cohort alone, and tested on each other"
        page.table(transfer.matrix.rename_axis("trained on"), folded=title)
