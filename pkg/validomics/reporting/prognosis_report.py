"""The HTML report of a prognosis."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from validomics.reporting.page import Page

if TYPE_CHECKING:
    from validomics.studies.prognosis_result import Prognosis

_GENES_SHOWN = 20
_HEADINGS = {
    "judged_by": "judged by",
    "estimate": "difference in C",
    "concordance": "C",
    "se": "SE",
    "ci_low": "95% CI from",
    "ci_high": "to",
    "pvalue": "p",
    "adjusted_pvalue": "adjusted p",
    "difference": "difference from the best",
    "validation_rank": "validation rank",
    "validation_concordance": "validation C",
    "validation_se": "validation SE",
}
_TERMS = {
    "cox": "Cox regression, with a ridge penalty on genes and none on the rest",
    "boosting": "boosted Cox model",
    "forest": "random survival forest",
    "knn": "nearest neighbours",
    "top_genes": "the genes with the strongest C in each training set",
    "metagenes": "means of fixed gene lists",
    "attractors": "metagenes discovered in each training set",
    "signature": "minus the rank correlation with a good-prognosis profile",
    "instability": "the share of copy-number values that are gains or losses",
    "winner": "the ensemble that won the breast cancer prognosis Challenge",
    "mean_rank": "the mean rank from all the other models",
}


def report(result: Prognosis) -> str:
    page, settings = Page("Prognosis", result.answer), result.settings
    validated = result.validation_predictions is not None
    first, second = result.compared
    times = "once" if settings["repeats"] == 1 else f"{settings['repeats']} times"
    page.section(
        "The added value",
        f"The comparison of {first} with {second} was fixed before any model was fitted. C is the "
        "share of pairs of patients in which the earlier event has the higher predicted risk; "
        f"chance is 0.5. The {settings['patients']:,} patients, with {settings['events']:,} "
        f"events, were split {times} into {settings['folds']} folds.",
    )
    page.table(_headed(result.comparisons().drop(columns="statistic").reset_index()))
    if result.notes:
        page.notes(result.notes)

    page.section(
        "All models",
        "Every step that learns from data was repeated within each training set. The best of "
        "several models tends to look better than it is, because it was picked on these patients.",
    )
    page.figure(result.plot(), "The models of the headline comparison are in bold.")
    page.table(_headed(result.table.reset_index()))
    words = {word for name in result.table.index for word in name.replace(":", "+").split("+")}
    page.paragraph(" ".join(f"{k}: {v}." for k, v in _TERMS.items() if k in words))

    whose = (
        f"the {settings['validation_patients']:,} patients of the independent cohort"
        if validated
        else "the training patients, each ranked by models that were fitted without them"
    )
    page.section(
        "Survival by risk group", f"The groups are thirds of predicted risk among {whose}."
    )
    page.figure(result.plot_survival(), "Kaplan–Meier curves with pointwise 95% intervals.")

    page.section("Leaderboard", f"It scores {whose}, and tests each model against the best.")
    shown = ["rank", "concordance", "se", "difference", "adjusted_pvalue"]
    board = _headed(result.leaderboard.table[shown].reset_index())
    page.table(board, folded="" if validated else "Show the leaderboard")

    if result.gene_ranking is not None:
        page.section(
            "Genes",
            "The genes with the strongest C of their own on all training patients, without regard "
            "to the clinical variables. Being the extremes of many, these values are optimistic.",
        )
        genes = _headed(result.gene_ranking.head(_GENES_SHOWN).reset_index())
        page.table(genes, folded=f"Show the top {len(genes)}")
    page.settings(settings | result.versions)
    return page.html()


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=_HEADINGS)
