"""Fitted trees as plain numbers: one rule for forests and for boosting."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats


@dataclass(frozen=True, eq=False)
class TreeRule:
    """The sum, over some trees, of the value of the leaf that a sample falls in.

    Attributes:
        roots: The first node of each tree.
        columns: For each node, the input that it splits on; −1 for a leaf.
        thresholds: A sample above this goes to the node's second child.
        children: Node × its two children.
        values: What each leaf adds.
    """

    roots: NDArray[np.int32]
    columns: NDArray[np.int32]
    thresholds: Floats
    children: NDArray[np.int32]
    values: Floats

    def scores(self, matrix: Floats) -> Floats:
        total = np.zeros(len(matrix))
        for root in self.roots:
            node = np.full(len(matrix), root)
            while len(rows := np.flatnonzero(self.columns[node] >= 0)):
                at = node[rows]
                above = matrix[rows, self.columns[at]] > self.thresholds[at]
                node[rows] = self.children[at, above.astype(int)]
            total += self.values[node]
        return total


def join_trees(trees: list[tuple[np.ndarray, ...]], centre: Floats) -> TreeRule:
    """From each tree's columns, thresholds about `centre`, two children and values."""
    sizes = [len(tree[0]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
    columns, thresholds, first, second, values = map(np.concatenate, zip(*trees, strict=True))
    columns = np.where(first < 0, -1, columns).astype(np.int32)
    children = (np.column_stack([first, second]) + np.repeat(roots, sizes)[:, None]).astype(
        np.int32
    )
    return TreeRule(roots, columns, thresholds + centre[columns], children, values)
