"""Whether signatures agree: in their genes, and in the pathways that those genes point to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from validomics.agreement.pairs import PairwiseKappa, pairwise_kappa, score_lists
from validomics.base.containers import PairMatrix
from validomics.base.inputs import as_count, listing
from validomics.files import spreadsheet_dates
from validomics.pathways.background import Background, date_notes
from validomics.pathways.enrichment import make_background, rank_order
from validomics.pathways.identifiers import as_universe, distinct_genes

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot


@runtime_checkable
class HasSignatures(Protocol):
    """The part of a study's result that congruence reads."""

    @property
    def features(self) -> pd.Index: ...
    @property
    def signatures(self) -> Mapping[str, Sequence[Any]]: ...
    @property
    def rankings(self) -> Mapping[str, Sequence[Any]]: ...
    @property
    def stability(self) -> pd.DataFrame: ...


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Congruence:
    """Agreement between signatures.

    Attributes:
        signatures: A row for each: its `endpoint` and `selector`, where it has them, and `size`.
        genes: Kappa over the features of the universe.
        pathways: Kappa over the pathways; None without gene sets.
        marked: The pathways that each signature marks, best first.
        stability: The share of resamples in which each signature's selector chose each feature,
            the steadiest first, without those never chosen. None without resamples.
        notes: What was dropped, and why.
    """

    signatures: pd.DataFrame
    genes: PairwiseKappa
    pathways: PairwiseKappa | None
    marked: dict[str, list[Any]]
    stability: pd.DataFrame | None
    notes: list[str]

    @property
    def gene_kappa(self) -> PairMatrix:
        """Gene-level kappa, as a square table."""
        return self.genes.estimate

    @property
    def pathway_kappa(self) -> PairMatrix | None:
        """Pathway-level kappa, as a square table."""
        return self.pathways.estimate if self.pathways else None

    def to_frame(self) -> pd.DataFrame:
        """A row for each pair; `between` says whether selectors, endpoints or both differ."""
        frame = self.genes.to_frame().add_prefix("gene_")
        if self.pathways:
            frame = frame.join(self.pathways.to_frame().add_prefix("pathway_"))
        first, second = (self.signatures.iloc[codes] for codes in frame.index.codes)
        between = np.full(len(frame), "both" if "selector" in first else "lists", dtype=object)
        if "selector" in first:
            between[first["selector"].to_numpy() == second["selector"].to_numpy()] = "endpoints"
            same = first["endpoint"].to_numpy() == second["endpoint"].to_numpy()
            between[same] = "selectors"
        frame.insert(0, "between", between)
        return frame

    def plot(self) -> Plot:
        """Heat maps of kappa, at the level of genes and, if there are any, of pathways."""
        from validomics.agreement.plots import plot_congruence

        return plot_congruence(self.genes, self.pathways, self.signatures.get("endpoint"))

    def plot_stability(self, top: int = 25) -> Plot:
        """A heat map of how often the `top` steadiest features were chosen."""
        from validomics.agreement.plots import plot_stability

        if self.stability is None:
            raise ValueError("stability needs a study with resamples")
        return plot_stability(self.stability.head(as_count(top, "top", 1)))

    def __repr__(self) -> str:
        frame = self.to_frame()
        if len(frame) > 15:
            title = f"Mean kappa among {len(self.signatures)} signatures"
            table = frame.filter(regex="between|kappa").groupby("between", sort=False).mean()
        else:
            title, table = "Kappa between signatures", frame.filter(regex="overlap|kappa")
        universe = f"in a universe of {self.genes.universe_size:,} features"
        if self.pathways:
            universe += f" and {self.pathways.universe_size:,} pathways"
        return "\n".join([f"{title}, {universe}", table.round(3).to_string(), *self.notes])


def congruence(
    signatures: HasSignatures | Mapping[Any, Any],
    gene_sets: Any = None,
    universe: Any = None,
    *,
    annotation: Any = None,
    size: int | None = None,
    min_size: int = 1,
    max_size: int | None = None,
) -> Congruence:
    """Cohen's kappa between signatures, over genes and over pathways.

    At the level of genes, each signature marks each feature of the universe as chosen or not. At
    the level of pathways, a signature of n features marks the n pathways that it is most enriched
    in, but never one that shares no gene with it.

    Args:
        signatures: One study; or a mapping from names to studies (one for each endpoint), to
            plain lists, or to mappings from selectors to plain lists.
        gene_sets: The pathways, as for `enrich`. Without them there is only the gene level.
        universe: Every feature that could have been chosen. Studies supply it, if they all
            measured the same features; plain lists need it.
        annotation: Maps features to the genes of the pathways, as for `enrich`.
        size: Compare the top `size` features of each ranking or list. By default, a study gives
            each selector's own signature, and these may differ in length.
        min_size: The fewest genes of the universe that a pathway must have.
        max_size: The most.
    """
    groups = {None: signatures} if isinstance(signatures, HasSignatures) else signatures
    if not isinstance(groups, Mapping) or not groups:
        raise ValueError("signatures must be a study, or a mapping of names to studies or lists")
    size = None if size is None else as_count(size, "size", 1)
    lists, table = _collect(groups, size)
    studies = {name: group for name, group in groups.items() if isinstance(group, HasSignatures)}
    if universe is None and studies:
        universe = _common_universe(studies)
    genes = pairwise_kappa(lists, universe)
    table["size"] = np.diag(genes.overlap)
    pathways, notes = None, genes.notes()
    marked: dict[str, list[Any]] = {}
    if gene_sets is not None:
        background = make_background(gene_sets, universe, annotation, min_size, max_size)
        pathways, marked = _pathway_level(background, lists, table["size"])
        notes += [note for note in background.notes() + pathways.notes() if note not in notes]
    notes += date_notes(sorted(spreadsheet_dates(set().union(*lists.values()))), "the signatures")
    return Congruence(
        signatures=table,
        genes=genes,
        pathways=pathways,
        marked=marked,
        stability=_stability(studies),
        notes=notes,
    )


def _label(endpoint: Any, selector: Any) -> str:
    return ": ".join(str(part) for part in (endpoint, selector) if part is not None)


def _collect(
    groups: Mapping[Any, Any], size: int | None
) -> tuple[dict[str, list[str]], pd.DataFrame]:
    """Each signature's genes under its label, and a table of where each came from."""
    lists, origins = {}, []
    for endpoint, group in groups.items():
        if isinstance(group, HasSignatures):
            group = group.signatures if size is None else group.rankings
        for selector, genes in group.items() if isinstance(group, Mapping) else [(None, group)]:
            label = _label(endpoint, selector)
            if label in lists:
                raise ValueError(f"two signatures are both named {label!r}")
            if size is not None and isinstance(genes, set | frozenset):
                raise ValueError(f"{label!r} is a set, which has no top {size}: pass a list")
            lists[label] = list(distinct_genes(genes, f"the signature {label!r}"))[:size]
            if size is not None and len(lists[label]) < size:
                raise ValueError(
                    f"size is {size}, but {label!r} ranks {len(lists[label])} features"
                )
            origins.append((_label(endpoint, None), _label(None, selector)))
    index = pd.Index(list(lists), name="signature")
    table = pd.DataFrame(origins, index=index, columns=["endpoint", "selector"])
    return lists, table if any(selector for _, selector in origins) else pd.DataFrame(index=index)


def _common_universe(studies: Mapping[Any, HasSignatures]) -> HasSignatures:
    (first_name, first), *others = studies.items()
    for name, study in others:
        if not study.features.equals(first.features) and (
            strays := as_universe(study).keys() ^ as_universe(first).keys()
        ):
            raise ValueError(
                f"{first_name!r} and {name!r} measured different features "
                f"({listing(sorted(strays))}): pass those that they share as the universe"
            )
    return first


def _pathway_level(
    background: Background, lists: dict[str, list[str]], lengths: pd.Series
) -> tuple[PairwiseKappa, dict[str, list[Any]]]:
    tops = []
    for (label, features), length in zip(lists.items(), lengths, strict=True):
        genes = background.select(features, label).genes
        overlaps = background.overlaps(genes)
        hit = np.flatnonzero(overlaps)
        tops.append(hit[rank_order(background.log_pvalues(overlaps, len(genes))[hit])][:length])
    offsets = np.cumsum([0, *map(len, tops)])
    members = np.concatenate(tops).astype(np.int32)
    names = background.sets.names[background.eligible].to_numpy()
    marked = {label: names[top].tolist() for label, top in zip(lists, tops, strict=True)}
    return score_lists(list(lists), offsets, members, len(names), {}), marked


def _stability(studies: Mapping[Any, HasSignatures]) -> pd.DataFrame | None:
    if not studies:
        return None
    parts = [
        study.stability[study.stability.any(axis=1)].set_axis(
            [_label(endpoint, selector) for selector in study.stability], axis=1
        )
        for endpoint, study in studies.items()
    ]
    shares = pd.concat(parts, axis=1).fillna(0.0).rename_axis("feature")
    if shares.empty:
        return None
    return shares.iloc[np.argsort(-shares.sum(axis=1).to_numpy(), kind="stable")]
