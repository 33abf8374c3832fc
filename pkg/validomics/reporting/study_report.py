"""A study's tables and its HTML report."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from validomics.agreement.congruence import congruence
from validomics.agreement.plots import plot_stability
from validomics.pathways.enrichment import enrich, make_background
from validomics.pathways.report import plot_enrichment
from validomics.reporting.page import Page

if TYPE_CHECKING:
    from validomics.studies.learning import LearningCurve
    from validomics.studies.result import Study

Tables = dict[str, pd.DataFrame]

_METHODS = {"cv": "nested CV", "bootstrap": "bootstrap", "validation": "validation cohort"}
_INTERVAL = ["estimate", "se", "ci_low", "ci_high"]


def study_files(
    study: Study, gene_sets: Any, annotation: Any, curve: LearningCurve | None
) -> dict[str, pd.DataFrame | str]:
    """Each file's content by its name. Every section adds to the page and names its tables."""
    page = Page(f"Classifier study: {study.settings['outcome']}", study.answer)
    tables = _overview(page, study)
    for section in (_information, _models, _sizes, _roc, _variance):
        tables |= section(page, study)
    for section in (_covariates, _permutation, _batches, _final_model):
        tables |= section(page, study)
    tables |= _genes(page, study, gene_sets, annotation)
    if curve is not None:
        tables |= _learning_curve(page, curve)
    settings = {
        k: ", ".join(map(str, v)) or "none" if isinstance(v, list) else v
        for k, v in study.settings.items()
    }
    page.settings(settings | study.versions)
    return {f"{name}.csv": table for name, table in tables.items()} | {"report.html": page.html()}


def _by_method(study: Study, result: Any, columns: list[str]) -> pd.DataFrame:
    rows = [result(by).to_frame()[columns] for by in study.evidence]
    names = pd.Index([_METHODS.get(by, by) for by in study.evidence], name="by")
    return pd.concat(rows).set_axis(names)


def _overview(page: Page, study: Study) -> Tables:
    best = study.best
    page.paragraph(
        f"These figures judge the whole procedure, which picks a selector, a classifier and a size "
        f"inside every resample. On all training samples it picks "
        f"{best['selector']} + {best['classifier']} at size {best['size']}. The positive class is "
        f"{study.settings['positive class']}, with {study.settings['training positives']} of "
        f"{study.settings['training samples']} training samples. An AUC of 0.5 is chance."
    )
    page.table(_by_method(study, lambda by: study.estimate(by=by), _INTERVAL))
    if study.notes:
        page.notes(study.notes)
    return {"best": best.to_frame().T}


def _information(page: Page, study: Study) -> Tables:
    page.section("How hard is the endpoint?")
    page.figure(
        study.plot("information"),
        "Cumulative information in the training cohort. An easier endpoint has a higher curve; "
        "even noise gives a rising one, so compare endpoints of one cohort.",
    )
    return {"information": study.information.to_frame()}


def _models(page: Page, study: Study) -> Tables:
    page.section(
        f"The {len(study.table)} models" if len(study.table) > 1 else "The model",
        "The highest AUC here is optimistic, because it was picked after the fact: quote the best "
        "of the grid. Bootstrap models see about 63% of the patients, so their AUC runs low.",
    )
    page.figure(
        study.plot("models"), "AUCs with 95% intervals; the line marks the best of the grid."
    )
    page.table(study.table, folded="All figures")
    tables = {"models": study.table}
    if (rmse := study.rmse.dropna()).size:
        errors = " and ".join(f"{value:.3f} for {_METHODS[by]}" for by, value in rmse.items())
        page.paragraph(
            "Against the bootstrap models' mean validation AUC, the root mean square error over "
            f"the grid is {errors}."
        )
        tables["rmse"] = rmse.rename_axis("by").to_frame()
    if len(study.table) > 1:
        contrasts = [study.compare(model, "best").to_frame() for model in study.table.index]
        table = pd.concat(contrasts)[[*_INTERVAL, "pvalue"]].set_axis(study.table.index)
        page.table(
            table, folded="Each model less the best of the grid (paired; p-values unadjusted)"
        )
        tables["contrasts"] = table
    return tables


def _sizes(page: Page, study: Study) -> Tables:
    page.section("AUC by signature size")
    page.figure(study.plot("sizes"), "Mean AUC when the size is fixed in advance.")
    return {"sizes": study.by_size}


def _roc(page: Page, study: Study) -> Tables:
    page.section("ROC curve")
    page.figure(
        study.plot("roc"), "The best of the grid. The held-out curve is the mean over resamples."
    )
    return {"roc": study.roc}


def _variance(page: Page, study: Study) -> Tables:
    if study.table["testing_sd"].notna().any():
        page.section(
            "Variance components",
            f"For the best of the grid, another training cohort would move the validation AUC by "
            f"an SD of {study.best['training_sd']:.3f}, and another validation cohort by "
            f"{study.best['testing_sd']:.3f}.",
        )
        page.figure(study.plot("variance"), "A training part estimated below 0 is drawn as 0.")
    return {}


def _covariates(page: Page, study: Study) -> Tables:
    if study.clinical is None:
        return {}
    page.section(
        "What the genes add to the covariates",
        f"Every model holds {', '.join(study.settings['covariates'])}. The table gives the AUC of "
        "the best of the grid less that of the best classifier on covariates alone, paired on the "
        "same splits.",
    )
    gain = _by_method(study, lambda by: study.compare(*study.compared, by), [*_INTERVAL, "pvalue"])
    page.table(gain)
    page.table(study.clinical, folded="Covariates alone")
    return {"added_value": gain, "clinical": study.clinical}


def _permutation(page: Page, study: Study) -> Tables:
    if study.permutation is None:
        return {}
    page.section("Permutation test", f"{study.permutation!r}.")
    page.figure(study.plot("permutation"), "Each shuffle repeats selection, tuning and outer CV.")
    return {"permutations": study.permutation.to_frame()}


def _batches(page: Page, study: Study) -> Tables:
    if study.batches is None:
        return {}
    page.section("Batches", repr(study.batches))
    page.table(study.batches.table)
    return {"batches": study.batches.table}


def _final_model(page: Page, study: Study) -> Tables:
    page.section(
        "The final model's probabilities",
        "Probabilities are calibrated on out-of-fold scores. The threshold is the share of "
        "positives in training, so no validation outcome has touched it. A useful model has a "
        "lower Brier score than that share alone would earn.",
    )
    performance = study.performance
    shown = performance[["brier", "brier_of_prevalence", "threshold"]].copy()
    for name in ("sensitivity", "specificity"):
        figures = performance[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        shown[f"{name} (95% CI)"] = ["{:.2f} ({:.2f} to {:.2f})".format(*row) for row in figures]
    page.table(shown)
    page.figure(study.plot("calibration"), "Calibration by fifths, with 95% intervals.")
    tables = {"performance": performance, "calibration": study.calibration}
    if study.model is not None:
        tables["signature"] = study.model.to_frame()
        page.table(tables["signature"].dropna(axis=1, how="all"), folded="The signature")
    return tables | {"predictions": study.predictions}


def _genes(page: Page, study: Study, gene_sets: Any, annotation: Any) -> Tables:
    tables = {}
    if gene_sets is not None:
        gene_sets = make_background(gene_sets, study, annotation).sets
    stability = study.stability[study.stability.max(axis=1) > 0]
    several = len(study.signatures) > 1
    agreement = congruence(study, gene_sets, annotation=annotation) if several else None
    if len(stability):
        tables["stability"] = stability.iloc[(-stability.mean(axis=1)).argsort(kind="stable")]
        page.section("Gene stability")
        page.figure(
            plot_stability(tables["stability"].head(25)),
            "The share of resamples in which each selector's best model used the feature.",
        )
    if agreement is not None:
        page.section("Do the signatures agree?")
        page.figure(agreement.plot(), "Cohen's kappa between the selectors' signatures.")
        page.notes(agreement.notes)
        tables["congruence"] = agreement.to_frame()
    if gene_sets is not None:
        genes = study.model.features if study.model else study.signatures[study.best["selector"]]
        tables["pathways"] = enrich(genes, gene_sets, study, annotation=annotation)
        page.section("Pathways of the final signature")
        page.figure(plot_enrichment(tables["pathways"]), "The universe is the measured genes.")
        page.table(tables["pathways"].head(15), folded="The top pathways")
        page.notes(tables["pathways"].attrs["notes"])
    return tables


def _learning_curve(page: Page, curve: LearningCurve) -> Tables:
    page.section("Would more patients help?", repr(curve))
    page.figure(
        curve.plot(),
        "The whole procedure on subsamples. They share patients, so the band adds the uncertainty "
        "of this one cohort to that of the fit.",
    )
    now = curve.predict(curve.table["training_size"].max())["auc"].iloc[0]
    targets = [target / 100 for target in range(55, 100, 5) if target / 100 > now][:2]
    page.notes(repr(curve.patients_needed(target)) for target in targets)
    return {"learning_curve": curve.table}
