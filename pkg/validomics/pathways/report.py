"""The plot and the page that show an enrichment table."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from validomics.reporting.page import Page

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot

FDR_LIMIT = 0.05
_ROWS_SHOWN = 50


def set_titles(table: pd.DataFrame) -> list[str]:
    """GO's terms, or the sets' names without the source fields that follow a `%`."""
    names = table["term"].fillna("") if "term" in table else table.index
    return [n.split("%")[0] if n.count("%") > 1 else n for n in map(str, names)]


def plot_enrichment(table: pd.DataFrame, top: int = 15) -> Plot:
    """Bars of −log10 p for the `top` first sets of a table from `enrich`."""
    from validomics.reporting.figures import styled

    return styled(_draw_bars)(table.head(top))


def _draw_bars(table: pd.DataFrame) -> Plot:
    from matplotlib.patches import Patch

    from validomics.reporting.figures import COLOURS, GREY, Plot

    plot = Plot(8.0, 0.25 * len(table) + 1.2)
    axes = plot.subplots()
    colours = [COLOURS[0] if fdr < FDR_LIMIT else GREY for fdr in table["fdr"]]
    bars = axes.barh(range(len(table)), -table["log10_pvalue"], color=colours)
    counts = [f"{r} of {size}" for r, size in zip(table["overlap"], table["size"], strict=True)]
    axes.bar_label(bars, counts, padding=3, size=8)
    titles = [title if len(title) <= 55 else title[:54] + "…" for title in set_titles(table)]
    axes.set_yticks(range(len(table)), titles)
    axes.set(xlabel="−log10 p", ylim=(len(table) - 0.4, -0.6), xmargin=0.15)
    keys = {f"FDR < {FDR_LIMIT}": COLOURS[0], f"FDR ≥ {FDR_LIMIT}": GREY}
    handles = [Patch(color=colour, label=label) for label, colour in keys.items()]
    plot.legend(handles=handles, loc="outside lower right", ncols=2)
    return plot


def summary(table: pd.DataFrame) -> str:
    """The answer in a sentence or two."""
    passed, best = int((table["fdr"] < FDR_LIMIT).sum()), table.iloc[0]
    if not best["overlap"]:
        return f"None of the {len(table):,} gene sets shares a gene with the list."
    return (
        f"The list is enriched in {passed or 'none'} of {len(table):,} gene sets at an FDR below "
        f"{FDR_LIMIT}. The smallest p-value is that of {set_titles(table.head(1))[0]}: "
        f"{best['overlap']} genes where {best['expected']:.2f} were expected "
        f"(FDR {best['fdr']:.2g})."
    )


def enrichment_page(
    table: pd.DataFrame, proteins: pd.DataFrame | None, settings: Mapping[str, Any]
) -> str:
    page = Page("Pathway enrichment", summary(table))
    page.notes(table.attrs["notes"])
    shown = table[table["overlap"] > 0].head(_ROWS_SHOWN)
    if len(shown):
        page.section("Gene sets", "Sets overlap, so neighbouring rows often tell the same story.")
        page.figure(plot_enrichment(shown), "Labels give the list's genes out of the set's.")
        rows = _readable(shown.drop(columns="term", errors="ignore"))
        page.table(rows.set_axis(pd.Index(set_titles(shown), name="set")))
    if proteins is not None:
        page.section(
            "Protein function",
            "The classes are GO molecular functions. Where z is negative, the p-value is the "
            "chance of so few genes.",
        )
        page.table(_readable(proteins))
    page.settings(settings)
    return page.html()


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    genes = [textwrap.shorten(g.replace(";", ", "), 60, placeholder=" …") for g in table["genes"]]
    return table.drop(columns="log10_pvalue").assign(genes=genes)
