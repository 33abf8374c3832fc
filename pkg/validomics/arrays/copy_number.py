"""Copy number, from probes to genes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, as_matrix, listing

_CHUNK_VALUES = 1 << 18  # genes are stacked up to a size that stays in cache


def summarize_copy_number(X: Any, genes: Any) -> pd.DataFrame:
    """One copy-number value for each gene and sample.

    A gene with one probe takes that probe, and one with two their mean. With more, the mean is
    weighted by the share of each probe's variance that the gene's first eigengene (the first
    principal component of its centred probes) explains, so that erratic probes count for little.

    A missing value counts as its probe's mean for the weights, and is left out of the weighted
    mean. A gene is missing in a sample only where all its probes are.

    Args:
        X: Log ratios, samples in rows and probes in columns.
        genes: Each probe's gene: a Series or dict by probe name, in which a probe may recur for
            several genes, or one value for each column. Probes without a gene are left out.

    Returns:
        Samples × genes, the genes in order of first appearance in `genes`.
    """
    values = as_matrix(X, "X", allow_missing=True)
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(values, copy=False)
    links = _links(frame.columns, genes)
    codes, names = pd.factorize(links["gene"])
    members = links["probe"].to_numpy()[np.argsort(codes, kind="stable")]
    sizes = np.bincount(codes)
    firsts = np.cumsum(sizes) - sizes

    summary = np.empty((len(names), len(values)))
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        step = max(_CHUNK_VALUES // (size * len(values)), 1)
        for chunk in np.split(alike, range(step, len(alike), step)):
            summary[chunk] = _combine(values.T[members[firsts[chunk, None] + np.arange(size)]])
    result = pd.DataFrame(summary.T, frame.index, pd.Index(names, name="gene"), copy=False)
    result.attrs = frame.attrs  # what snm protected is still in there
    return result


def _links(probes: pd.Index, genes: Any) -> pd.DataFrame:
    """Distinct pairs of a column's position and a gene."""
    if isinstance(genes, Mapping | pd.Series):
        genes = pd.Series(genes)
        if probes.has_duplicates:
            raise ValueError(f"X repeats the probes {listing(probes[probes.duplicated()])}")
        positions = probes.astype(str).get_indexer(genes.index.astype(str))
        if (positions < 0).all():
            raise ValueError(
                f"genes is indexed by {listing(genes.index, 3)}, but the probes, which are the "
                f"columns of X, are {listing(probes, 3)}"
            )
    elif np.shape(genes) == (len(probes),):
        genes, positions = pd.Series(genes), np.arange(len(probes))
    else:
        raise ValueError(f"genes must name a gene for each of the {len(probes):,} columns of X")
    links = pd.DataFrame({"probe": positions, "gene": genes.array}).dropna()
    # Affymetrix's annotation writes --- where there is no gene.
    links = links[(links["probe"] >= 0) & ~links["gene"].isin(["", "---"])].drop_duplicates()
    if links.empty:
        raise ValueError("no probe of X has a gene")
    return links


def _combine(probes: Floats) -> Floats:
    """Genes × probes × samples to genes × samples; `probes` is overwritten."""
    missing = np.isnan(probes)
    gaps = bool(missing.any())
    weights = np.ones(probes.shape[:2])
    if gaps:
        probes[missing] = 0
    if probes.shape[1] > 2:
        counts = np.maximum((~missing).sum(axis=2, keepdims=True), 1) if gaps else probes.shape[2]
        centred = probes - probes.sum(axis=2, keepdims=True) / counts
        if gaps:
            centred[missing] = 0
        # The floor gives equal weights where a sample has only probes that explain nothing.
        weights = np.maximum(_explained_shares(centred, probes), 1e-100)
    rows = weights[:, None, :]
    total = (rows @ ~missing)[:, 0] if gaps else rows.sum(axis=2)
    with np.errstate(invalid="ignore"):
        return (rows @ probes)[:, 0] / total


def _explained_shares(centred: Floats, probes: Floats) -> Floats:
    """Each probe's R² on the first eigengene, from the smaller of the two Gram matrices."""
    if centred.shape[1] <= centred.shape[2]:
        variances, axes = np.linalg.eigh(centred @ centred.mT)
        explained = variances[:, -1:] * axes[..., -1] ** 2
    else:
        eigengene = np.linalg.eigh(centred.mT @ centred)[1][..., -1:]
        explained = (centred @ eigengene)[..., 0] ** 2
    total = np.vecdot(centred, centred)
    varying = total > 1e-24 * np.vecdot(probes, probes)  # more than the rounding of a constant
    return np.divide(explained, total, out=np.zeros_like(total), where=varying)
