"""Fitted trees as plain numbers: one rule for forests and for boosting."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from validomics._core import trees as kernel
from validomics.base.inputs import Floats


@dataclass(frozen=True, eq=False)
class TreeRule:
    """The sum, over some trees, of the value of the leaf that a sample falls in.

    Attributes:
        roots: The first node of each tree.
        columns: For each node, the input that it splits on; −1 for a leaf.
        thresholds: A sample above this goes to the node's second child.
        children: Each node's first child. The second follows it.
        values: Node × output: what each leaf adds.
    """

    roots: NDArray[np.int32]
    columns: NDArray[np.int32]
    thresholds: Floats
    children: NDArray[np.int32]
    values: Floats

    @classmethod
    def join(cls, parts: Sequence[TreeRule]) -> Self:
        """One rule with the trees of all."""
        firsts = np.cumsum([0] + [len(part.columns) for part in parts]).tolist()
        return cls(
            np.concatenate([part.roots + at for part, at in zip(parts, firsts, strict=False)]),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.thresholds for part in parts]),
            np.concatenate([part.children + at for part, at in zip(parts, firsts, strict=False)]),
            np.concatenate([part.values for part in parts]),
        )

    def splits(self, width: int) -> NDArray[np.intp]:
        """How often each of `width` inputs is split on."""
        return np.bincount(self.columns[self.columns >= 0], minlength=width)

    def scores(self, matrix: Floats) -> Floats:
        """A score for each sample, or samples × outputs if there are several."""
        matrix = np.asarray(matrix, np.float64)
        sums = kernel.sum_leaves(
            matrix if (self.columns >= 0).any() else np.zeros((len(matrix), 1)),
            np.ascontiguousarray(self.roots, np.int32),
            np.ascontiguousarray(self.columns, np.int32),
            np.ascontiguousarray(self.thresholds, np.float64),
            np.ascontiguousarray(self.children, np.int32),
            np.ascontiguousarray(self.values, np.float64),
        )
        return sums[:, 0] if sums.shape[1] == 1 else sums
