"""A random survival forest."""

from __future__ import annotations

from typing import Self

from validomics.base.inputs import Codes, Floats
from validomics.data.labels import Flags
from validomics.data.outcomes.survival import log_rank_scores
from validomics.learners.survival.base import RiskModel
from validomics.learners.trees.growing import grow_forest


class SurvivalForest(RiskModel):
    """Random survival forest with the log-rank score rule for splits.

    Each tree grows on a bootstrap sample. A split is the one, among a few random columns, that
    best separates the patients' log-rank scores, which are computed once on all training patients.
    A column with over 256 distinct values is split only at that many quantiles.
    Each leaf holds a Nelson-Aalen curve. The risk is Ishwaran's ensemble mortality: the trees'
    mean cumulative hazard, summed over the distinct event times of training.

    Args:
        trees: Their number.
        leaf_size: The fewest distinct patients in a leaf.
        candidates: Columns tried at a split; by default the square root of their number.
        seed: Governs the bootstrap samples and the columns.
        n_jobs: Threads; −1 is every core. The forest does not depend on it.
    """

    def __init__(
        self,
        trees: int = 200,
        leaf_size: int = 10,
        candidates: int | None = None,
        seed: int = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.trees = trees
        self.leaf_size = leaf_size
        self.candidates = candidates
        self.seed = seed
        self.n_jobs = n_jobs

    def fit_matrix(
        self, matrix: Floats, time: Floats, event: Flags, groups: Codes | None = None
    ) -> Self:
        """Rows of one number in `groups` are one patient's, and are drawn together."""
        forest = grow_forest(
            matrix,
            log_rank_scores(time, event),
            groups=groups,
            trees=self.trees,
            leaf_size=self.leaf_size,
            candidates=self.candidates,
            seed=self.seed,
            follow_up=(time, event),
            n_jobs=self.n_jobs,
        )
        self.rule_, self._out_of_bag = forest.rule, forest.out_of_bag
        return self

    def training_risk(self, matrix: Floats) -> Floats:
        """Each patient's risk from the trees that did not see them."""
        return self._out_of_bag
