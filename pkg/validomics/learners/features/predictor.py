"""A predictor on features that are made from the genes, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Codes, Floats
from validomics.learners.features.rules import MetageneRule, SignatureRule
from validomics.learners.learner import Inputs, Predictor

Block = str | MetageneRule | SignatureRule  # the text is `clinical` or `instability`


def block_values(
    block: Block, genes: Callable[[Codes], Floats], covariates: Floats, instability: Floats | None
) -> Floats:
    """Samples × the block's features. `genes` gives the samples' values of any training genes."""
    if not isinstance(block, str):
        return block.values(genes(block.columns))
    return covariates if block == "clinical" or instability is None else instability[:, None]


def block_names(blocks: Iterable[Block], covariates: list[str]) -> list[str]:
    plain = {"clinical": covariates, "instability": ["instability"]}
    return [name for b in blocks for name in (plain[b] if isinstance(b, str) else b.names)]


@dataclass(frozen=True, eq=False)
class FeaturePredictor(Predictor):
    """Makes the features of another predictor. `columns` is in rising order.

    Attributes:
        genes: The inner predictor's genes, as positions among the training features.
        blocks: What it takes as covariates.
    """

    genes: Codes
    blocks: tuple[Block, ...]
    inner: Predictor

    def scores(self, inputs: Inputs) -> Floats:
        def genes(wanted: Codes) -> Floats:
            return inputs.genes[:, np.searchsorted(self.columns, wanted)]

        made = [block_values(b, genes, inputs.covariates, inputs.instability) for b in self.blocks]
        covariates = np.hstack([np.empty((len(inputs.genes), 0)), *made])
        return self.inner.scores(Inputs(genes(self.genes), covariates))

    def to_frame(self, covariates: list[str], genes: list[Any]) -> pd.DataFrame:
        own = [genes[at] for at in np.searchsorted(self.columns, self.genes)]
        return self.inner.to_frame(block_names(self.blocks, covariates), own)

    @property
    def needs(self) -> frozenset[str]:
        return frozenset(block for block in self.blocks if isinstance(block, str))

    @property
    def is_storable(self) -> bool:
        return self.inner.is_storable
