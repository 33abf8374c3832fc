"""Attractor metagenes (Cheng, Ou Yang and Anastassiou 2013), from one seed gene or many."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, as_count, listing
from validomics.base.parallel import with_progress
from validomics.learners.features.association import PackedGenes

_TOLERANCE = 1e-14
# A run that comes this near to a known attractor (in summed squares) is on its way there.
_CAPTURE = 1e-4


@dataclass(frozen=True, repr=False, eq=False)
class Attractor:
    """A weighted mean of genes that reproduces its own weights.

    Attributes:
        seed: The gene that the search began from.
        association: Each gene's association with the metagene, strongest first.
        metagene: Its value in each sample.
        rounds: How often the metagene was recomputed.
        converged: Whether the associations stopped changing within the allowed rounds.
    """

    seed: Any
    association: pd.Series
    metagene: pd.Series
    rounds: int
    converged: bool

    def top(self, count: int = 10) -> list[Any]:
        """The genes that follow the metagene most closely."""
        return self.association.index[:count].tolist()

    def to_frame(self) -> pd.DataFrame:
        return self.association.to_frame()

    def __repr__(self) -> str:
        state = "converged" if self.converged else "NOT converged"
        genes = ", ".join(map(str, self.top()))
        return f"Attractor from {self.seed} ({state} after {self.rounds} rounds): {genes}"


@dataclass(frozen=True, repr=False, eq=False)
class AttractorScan:
    """The distinct attractors that many seeds lead to.

    Attributes:
        attractors: The attractors, strongest first.
        table: For each, its `strength` (the association of its `size`-th gene), the number of
            `seeds` that led to it and its top `genes`.
        seeds: For each seed, the row of `table` that it led to; missing if it did not converge.
    """

    attractors: tuple[Attractor, ...]
    table: pd.DataFrame
    seeds: pd.Series

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def __repr__(self) -> str:
        heading = (
            f"{len(self.table)} attractors from {len(self.seeds)} seeds, "
            f"of which {self.seeds.isna().sum()} did not converge"
        )
        return f"{heading}\n{self.table.head(10).round(3).to_string()}"


def find_attractor(
    expression: Any,
    seed_gene: Any,
    *,
    exponent: float = 5.0,
    max_rounds: int = 100,
    n_jobs: int | None = -1,
) -> Attractor:
    """Follow a seed gene to the centre of its co-expression.

    The metagene is the mean of all genes, weighted by max(I, 0) to the power `exponent`, where I
    is each gene's `association` with the last metagene, or at first with the seed. The search
    ends when the squared changes in I sum to less than 1e-14.

    Args:
        expression: Samples × genes on a log scale, with no missing value.
        seed_gene: A column name, or a position if `expression` is an array.
        exponent: Higher values give narrower attractors.
        max_rounds: When to give up; the result then has `converged=False`.
        n_jobs: Threads; −1 is every core.
    """
    search = _Search(expression, exponent, max_rounds, n_jobs)
    (seed,) = search.positions([seed_gene])
    return search.describe(seed, *search.follow(seed))


def scan_attractors(
    expression: Any,
    seed_genes: Iterable[Any] | int = 100,
    *,
    size: int = 10,
    exponent: float = 5.0,
    max_rounds: int = 100,
    n_jobs: int | None = -1,
    progress: bool = False,
) -> AttractorScan:
    """Run `find_attractor` from many seeds, and merge the runs that end in one place.

    Args:
        expression: Samples × genes on a log scale, with no missing value.
        seed_genes: The seeds, or how many of the most variable genes to use.
        size: An attractor's strength is the association of its `size`-th gene, so that one
            which is little more than its own seed ranks low.
        exponent: Higher values give narrower attractors.
        max_rounds: When to give up on a seed.
        n_jobs: Threads; −1 is every core.
        progress: Show the time left.
    """
    size = as_count(size, "size", 1)
    search = _Search(expression, exponent, max_rounds, n_jobs)
    seeds = search.positions(seed_genes) if isinstance(seed_genes, Iterable) else None
    if seeds is None:
        seeds = search.most_variable(as_count(seed_genes, "seed_genes", 1))
    known: list[Floats] = []
    found: list[Attractor] = []
    ends: list[int | None] = []
    for seed in with_progress(seeds, len(seeds), "Seeds", progress):
        association, rounds, converged = search.follow(seed, known)
        end = _captor(association, known)
        if end is None and converged:
            end = len(known)
            known.append(association)
            found.append(search.describe(seed, association, rounds, converged))
        ends.append(end)

    strength = np.array([a.association.iloc[:size].iloc[-1] for a in found])
    order = np.argsort(-strength, kind="stable").tolist()
    table = pd.DataFrame(
        {
            "strength": strength[order],
            "seeds": [ends.count(i) for i in order],
            "genes": [" ".join(map(str, found[i].top(size))) for i in order],
        }
    ).rename_axis("attractor")
    rows = [None if end is None else order.index(end) for end in ends]
    led_to = pd.Series(rows, search.genes.genes[seeds].rename("seed"), "Int64", "attractor")
    return AttractorScan(tuple(found[i] for i in order), table, led_to)


def _captor(association: Floats, known: Sequence[Floats]) -> int | None:
    # Comparing the leading gene first spares most of the full comparisons.
    lead = association.argmax()
    for position, other in enumerate(known):
        near = (other[lead] - association[lead]) ** 2 < _CAPTURE
        if near and np.sum((other - association) ** 2) < _CAPTURE:
            return position
    return None


class _Search:
    def __init__(self, expression: Any, exponent: float, max_rounds: int, n_jobs: int | None):
        if not 0 < exponent < np.inf:
            raise ValueError(f"exponent must be a positive number; got {exponent!r}")
        self.exponent = exponent
        self.max_rounds = as_count(max_rounds, "max_rounds", 1)
        self.genes = PackedGenes(expression, n_jobs)

    def positions(self, seed_genes: Iterable[Any]) -> list[int]:
        wanted = [seed_genes] if isinstance(seed_genes, str) else list(seed_genes)
        names = self.genes.genes
        if absent := [gene for gene in wanted if gene not in names]:
            raise ValueError(
                f"no column of expression is named {listing(absent)}; its genes are "
                f"{listing(names)}. Samples go in rows"
            )
        positions = names.get_indexer_for(wanted)
        if len(positions) > len(wanted):
            repeated = names[names.duplicated()].intersection(wanted)
            raise ValueError(f"several columns are named {listing(repeated)}; keep one as the seed")
        if len(constant := names[positions[self.genes.width[positions] == 0]]):
            raise ValueError(f"a constant gene cannot be a seed: {listing(constant)}")
        return positions.tolist()

    def most_variable(self, count: int) -> list[int]:
        order = np.argsort(-self.genes.values.var(axis=0), kind="stable")
        return order[self.genes.width[order] > 0][:count].tolist()

    def follow(self, seed: int, known: Sequence[Floats] = ()) -> tuple[Floats, int, bool]:
        association, metagene = self.genes.associate(self.genes.values[:, seed], self.exponent)
        for rounds in range(1, self.max_rounds + 1):
            previous = association
            association, metagene = self.genes.associate(metagene, self.exponent)
            settled = np.sum((association - previous) ** 2) < _TOLERANCE
            if settled or _captor(association, known) is not None:
                return association, rounds, True
        return association, self.max_rounds, False

    def describe(self, seed: int, association: Floats, rounds: int, converged: bool) -> Attractor:
        weights = np.maximum(association, 0) ** self.exponent
        metagene = self.genes.values @ (weights / weights.sum())
        ranked = pd.Series(association, self.genes.genes.rename("gene"), name="association")
        return Attractor(
            seed=self.genes.genes[[seed]].tolist()[0],
            association=ranked.sort_values(ascending=False, kind="stable"),
            metagene=pd.Series(metagene, self.genes.samples, name="metagene"),
            rounds=rounds,
            converged=converged,
        )
