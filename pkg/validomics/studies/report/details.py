"""The comparison of methods and the checks, folded away."""

from __future__ import annotations

import pandas as pd

from validomics.reporting.page import Page
from validomics.studies.report.figures import show
from validomics.studies.report.findings import (
    BOOTSTRAP,
    INTERVAL,
    Findings,
    pvalues,
    side_by_side,
    source,
    with_intervals,
)

_BOARD = {"concordance": "C", "difference": "less the leader", "may_be_best": "may be best"}


def add_details(page: Page, found: Findings) -> None:
    page.section("Other models, and checks")
    for part in (_models, _leaderboard, _grid, _variance, _information, _permutation, _batches):
        part(page, found)


def _models(page: Page, found: Findings) -> None:
    result, label = found.result, found.result.metric().label
    if len(found.models) == 1:
        return
    with page.folded(f"The {len(found.models)} models compared"):
        page.paragraph(
            "The best of several models looks better than it is, as it was picked on these "
            f"patients. Quote {found.title(result.headline)}, which was named in advance."
            + f" {BOOTSTRAP}"
            * ("bootstrap" in result.evidence)
        )
        caption = f"Each model's {label} with its 95% interval. The solid line is the headline's."
        show(page, found, "models", caption)
        table = side_by_side(with_intervals(found.estimates))
        others = [name for name in found.models if name != result.headline]
        gaps = [result.compare(name, result.headline).to_frame() for name in others]
        contrasts = pd.concat(gaps)[[*INTERVAL, "pvalue"]].set_axis(pd.Index(others, name="model"))
        table["less the headline"] = with_intervals(contrasts, sign="+")
        table["p"] = pvalues(contrasts["pvalue"])
        page.paragraph(
            f"Differences are by {source(next(iter(result.evidence)))}, paired on the same splits. "
            "Their p-values are not adjusted for the number of models."
        )
        if found.grid:
            contrasts = contrasts.loc[found.grid].set_axis(found.tables["models"].index)
        found.tables["contrasts"] = contrasts
        page.table(table.rename(index=found.title), figures=True)


def _leaderboard(page: Page, found: Findings) -> None:
    if (board := found.tables.get("leaderboard")) is None or len(board) < 2:
        return
    with page.folded("Which model is best?"):
        page.paragraph(
            f"The ranking by {source([*found.result.cohorts, 'cv'][0])}. Each model is tested "
            "against the leader, allowing for the choice of the leader."
        )
        table = board[["rank", *_BOARD]].rename(columns=_BOARD)
        page.table(table.assign(**{"adjusted p": pvalues(board["adjusted_pvalue"])}), figures=True)


def _grid(page: Page, found: Findings) -> None:
    if not found.grid:
        return
    best = found.tables["best"].iloc[0]
    with page.folded("The grid of selectors, classifiers and sizes"):
        page.paragraph(
            "The best of the grid picks all three inside every resample. On the whole training "
            f"cohort it picks {best['selector']} + {best['classifier']} at size {best['size']}. "
            "models.csv has every figure of MAQC-II's tables."
        )
        show(page, found, "sizes", "Mean AUC when the size is fixed in advance.")
        if (rmse := found.tables.get("rmse")) is not None:
            errors = " and ".join(f"{v:.3f} for {source(by)}" for by, v in rmse["rmse"].items())
            page.paragraph(
                "Against the bootstrap models' mean validation AUC, the root mean square error "
                f"over the grid is {errors}."
            )


def _variance(page: Page, found: Findings) -> None:
    if (headline := found.result.headline) not in found.variance.index:
        return
    training, testing = found.variance.loc[headline]
    with page.folded("Variance components"):
        page.paragraph(
            f"For {found.title(headline)}, another training cohort would move the validation AUC "
            f"by an SD of {training:.3f}, and another validation cohort by {testing:.3f}."
        )
        show(page, found, "variance", "A training part estimated below 0 is drawn as 0.")


def _information(page: Page, found: Findings) -> None:
    if "information" in found.tables:
        with page.folded("How hard is the endpoint?"):
            caption = (
                "Cumulative information in the training cohort. An easier endpoint has a higher "
                "curve; even noise gives a rising one, so compare endpoints of one cohort."
            )
            show(page, found, "information", caption)


def _permutation(page: Page, found: Findings) -> None:
    if (test := found.result.permutation) is not None:
        found.tables["permutations"] = test.to_frame()
        with page.folded("Permutation test"):
            page.paragraph(f"{test!r}.")
            show(page, found, "permutation", "Each shuffle repeats selection, tuning and outer CV.")


def _batches(page: Page, found: Findings) -> None:
    if (batches := found.result.batches) is not None:
        found.tables["batches"] = batches.table
        with page.folded("Batches"):
            page.paragraph(repr(batches))
            page.table(batches.table)
