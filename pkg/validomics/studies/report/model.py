"""The final model in full: enough to compute a patient's prediction by hand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats
from validomics.learners.features.predictor import FeaturePredictor
from validomics.learners.features.rules import MetageneRule, SignatureRule
from validomics.learners.hazards import Hazards
from validomics.learners.learner import Inputs
from validomics.learners.links import Calibration
from validomics.models.frozen import FrozenModel
from validomics.preparation.imputation import Medians
from validomics.reporting.page import Page
from validomics.risk.baseline import BaselineHazard
from validomics.studies.report.findings import Findings, in_words, pvalues, with_intervals
from validomics.studies.report.methods import preparation_of

_SHOWN, _PRINTED = 10, 500
_SUM = "Σ coefficient × input"
_SOFTWARE = "validomics' predict, with this result or its saved model"


def add_model(page: Page, found: Findings) -> None:
    page.section("The model")
    if (model := found.result.model) is None:
        page.paragraph(
            "This saved result does not hold the final model. Run the analysis again to print it."
        )
        return
    terms, medians = found.result.coefficients(), _medians(model)
    terms["if_missing"] = [medians.get(name, np.nan) for name in terms.index]
    found.tables["signature"] = terms
    slopes = terms.filter(regex="^coefficient")
    counts = {"gene": len(set(model.genes)), "clinical variable": len(model.covariates)}
    inputs = [f"{count:,} {what}{'s' * (count > 1)}" for what, count in counts.items() if count]
    inputs += ["copy numbers"] * (model.instability is not None)
    page.paragraph(
        f"The final model is {model.method}, fitted to the whole training cohort. It uses "
        f"{in_words(inputs or ['no input'])}."
    )
    if slopes.notna().any(axis=None) or terms.empty:
        intercepts = _intercepts(model, len(terms))
        page.formula(*_score(model, intercepts), *_link(found, model))
    else:
        page.paragraph(f"It is not a sum of terms, so it takes software to apply: {_SOFTWARE}.")
        if link := list(_link(found, model)):
            page.formula(*_log_odds(model), *link)
    page.paragraph(" ".join(_inputs(model, "frequency" in terms and len(terms) <= _PRINTED)))
    page.notes(_features(model))
    _add_terms(page, _printed(terms), len(model.encoding.names) if model.encoding else 0)
    if isinstance(model.calibration, Hazards) and model.calibration.competing is not None:
        _add_competing(page, found, model, model.calibration)


def _exact(value: float) -> str:
    """Enough digits for a sum of hundreds of terms to give the risk to four places."""
    return "–" if np.isnan(value) else f"{value:z.7g}"


def _intercepts(model: FrozenModel, terms: int) -> Floats:
    """A linear score where every input is 0: one, or one for each class."""
    predictor = model.predictor
    predictor = predictor.inner if isinstance(predictor, FeaturePredictor) else predictor
    genes = len(predictor.columns)
    return np.ravel(predictor.scores(Inputs(np.zeros((1, genes)), np.zeros((1, terms - genes)))))


def _score(model: FrozenModel, intercepts: Floats) -> Iterator[str]:
    if isinstance(model.calibration, Calibration):
        yield f"log odds = {_exact(model.calibration.log_odds(intercepts)[0])} + {_SUM}"
    elif model.kind == "classes":
        for label, intercept in zip(model.labels, intercepts, strict=True):
            yield f"score of {label} = {_exact(intercept)} + Σ its coefficient × input"
    else:
        name = model.outcome if model.kind == "continuous" else "score"
        yield f"{name} = {_exact(intercepts[0])} + {_SUM}"


def _log_odds(model: FrozenModel) -> Iterator[str]:
    if isinstance(link := model.calibration, Calibration):
        yield f"log odds = {_exact(link.intercept)} + {_exact(link.slope)} × score"


def _link(found: Findings, model: FrozenModel) -> Iterator[str]:
    if isinstance(link := model.calibration, Calibration):
        yield f"P({model.outcome} is {model.labels[1]}) = 1 / (1 + exp(−log odds))"
        yield f"positive if P is above {_exact(model.threshold)}"
    elif model.kind == "classes":
        yield "probability of a class = exp(its score) / Σ exp(each class's score)"
    elif isinstance(link, Hazards):
        yield f"hazard ratio = {_hazard_ratio(link.baseline, 'score')}"
        if link.competing is None:
            hazards = link.baseline.cumulative(np.array(model.horizons))
            for horizon, hazard in zip(model.horizons, hazards, strict=True):
                yield f"risk{found.when(horizon)} = 1 − exp(−{_exact(hazard)} × hazard ratio)"


def _hazard_ratio(baseline: BaselineHazard, score: str) -> str:
    centre = round(baseline.centre, 10)  # a Cox score's mean is 0 but for rounding
    centred = f"{score} {'−' if centre > 0 else '+'} {_exact(abs(centre))}" if centre else score
    scaled = centred if baseline.slope == 1 else f"{_exact(baseline.slope)} × ({centred})"
    return f"exp({scaled})"


def _printed(terms: pd.DataFrame) -> pd.DataFrame:
    table = terms.filter(regex="^coefficient").dropna(axis=1, how="all").map(_exact)
    table = table.rename(columns=lambda name: name.removeprefix("coefficient_"))
    more = {}
    if "hazard_ratio" in terms and terms["se"].notna().any():
        more["hazard ratio (95% CI)"] = with_intervals(terms, "hazard_ratio")
        more["p"] = pvalues(terms["pvalue"])
    elif "hazard_ratio" in terms:
        more["hazard ratio"] = terms["hazard_ratio"]
    if terms["if_missing"].notna().any():
        more["if missing"] = terms["if_missing"].map(_exact)
    if "frequency" in terms:
        more["chosen in"] = terms["frequency"].map("{:.0%}".format, na_action="ignore")
    extra = pd.DataFrame({name: np.asarray(v) for name, v in more.items()}, table.index)
    return pd.concat([table, extra], axis=1).rename_axis("input")


def _medians(model: FrozenModel) -> dict[Any, float]:
    """What stands in for a missing input."""
    medians = {}
    if model.preparation is not None and not _is_transformed(model):
        medians = dict(zip(model.features, model.preparation.medians, strict=True))
    for variable in model.encoding.variables if model.encoding else ():
        medians |= dict.fromkeys(variable.names, variable.median or 0.0)
    return medians


def _is_transformed(model: FrozenModel) -> bool:
    return not all(isinstance(step, Medians) for step in model.steps)


def _add_terms(page: Page, table: pd.DataFrame, clinical: int) -> None:
    if len(table) > _PRINTED:
        if clinical:
            page.table(table.head(clinical), figures=True)
        page.paragraph(f"All {len(table):,} inputs and their coefficients are in signature.csv.")
    elif len(table) > _SHOWN + clinical + 5:
        page.table(table.head(_SHOWN + clinical), figures=True)
        rest = table.iloc[_SHOWN + clinical :]
        page.table(rest, folded=f"The other {len(rest)} inputs", figures=True)
    elif len(table):
        page.table(table, figures=True)


def _add_competing(page: Page, found: Findings, model: FrozenModel, link: Hazards) -> None:
    assert link.competing is not None
    causes = {"hazard": link.baseline, "competing_hazard": link.competing}
    steps = pd.DataFrame({name: pd.Series(b.hazard, b.times) for name, b in causes.items()})
    found.tables["baseline_hazard"] = steps.fillna(0.0).rename_axis("time")
    page.paragraph(
        "Other events compete, so a risk is built up step by step. Start with risk = 0 and "
        "free = 1, and go through the rows of baseline_hazard.csv up to the horizon:"
    )
    lines = [
        "risk ← risk + free × hazard × hazard ratio",
        "free ← free × (1 − hazard × hazard ratio − competing_hazard × competing ratio)",
    ]
    if (rule := link.competing_rule) is None or model.encoding is None:
        page.formula("competing ratio = 1", *lines)
        return
    constant = -float(rule.centre @ rule.coefficients) - link.competing.centre
    page.formula(f"competing ratio = exp({_exact(constant)} + Σ its coefficient × input)", *lines)
    names = pd.Index(model.encoding.names, name="input")
    table = pd.DataFrame({"competing coefficient": rule.coefficients}, names)
    page.table(table.map(_exact), figures=True)


def _inputs(model: FrozenModel, frequencies: bool) -> Iterator[str]:
    """How each kind of input is made from what was measured."""
    if model.preparation is not None:
        yield preparation_of(model.treatment, model.preparation)
        if _is_transformed(model):
            yield (
                "The coefficients are for the values after that step, which has constants of its "
                f"own. To start from the measured values, use {_SOFTWARE}."
            )
    variables = model.encoding.variables if model.encoding else ()
    if references := [f"{v.name}={v.levels[0]}" for v in variables if v.levels]:
        yield (
            "An input such as name=level is 1 for a patient with that level, and else 0, against "
            f"the reference {in_words(references)}."
        )
    if frequencies:
        yield "“Chosen in” is the share of resampled training sets whose model had that gene."


def _features(model: FrozenModel) -> Iterator[str]:
    """The inputs that are made of many measurements."""
    for block in model.predictor.blocks if isinstance(model.predictor, FeaturePredictor) else ():
        if isinstance(block, str):
            continue
        genes = np.array(model.genes, object)[model.predictor.columns.searchsorted(block.columns)]
        if isinstance(block, MetageneRule):
            for name, members, median in zip(
                block.names, block.members, block.medians, strict=True
            ):
                yield f"{name} is the mean of {in_words(genes[members])}, less {_exact(median)}."
        elif isinstance(block, SignatureRule):
            centred = ", each less its training median," * bool(block.shift.any())
            yield (
                f"signature is minus Spearman's correlation of {len(genes)} genes{centred} with "
                "the profile."
            )
    if model.instability is not None:
        limit = model.instability.threshold
        yield f"instability is the share of copy-number log ratios beyond ±{limit:g}."
