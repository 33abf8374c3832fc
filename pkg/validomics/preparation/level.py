"""Telling a sample whose values are all shifted from an unusual patient, on a few genes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from validomics.base.inputs import Floats

_AXES = 3
_LIMIT = 2.6
_IF_INDEPENDENT = 1.6  # times the standard error of independent genes' mean
_FURTHER = 1.6  # how much further along an axis a patient may lie than training's did
_NOISE = 0.55  # in a gene's own SDs: honest samples differ in level, however many genes measure it


@dataclass(frozen=True, eq=False)
class Level:
    """Patients differ along a few axes, and each gene varies a little on its own.

    Attributes:
        centres: Each gene's usual value.
        spreads: Its own SD; 0 if it never varied.
        axes: Genes × axes, each as long as its SD.
        limit: In standard errors. It takes in any kind of patient that made up 2% of training.
    """

    centres: Floats
    spreads: Floats
    axes: Floats
    limit: float = _LIMIT

    @classmethod
    def learn(cls, values: Floats) -> Self:
        """From the principal components of genes × samples, without gaps."""
        from scipy.linalg import eigh

        (genes, n), centres, sds = values.shape, values.mean(axis=1), values.std(axis=1)
        standard = (values - centres[:, None]) / np.where(sds > 0, sds, 1)[:, None] / np.sqrt(n)
        part = standard[:: max(genes // 500, 1), :: max(n // 500, 1)]
        count = max(min(_AXES, genes // 4, n // 20), 1)
        top = part.shape[1] - count, part.shape[1] - 1
        scores = eigh(part.T @ part, subset_by_index=top)[1]
        loadings = standard[:, :: max(n // 500, 1)] @ scores * np.sqrt(n / part.shape[1])
        # Axes fit the genes that they were taken from too well, the more so the fewer those are.
        own = np.maximum(1 - np.square(loadings).sum(axis=1), 0)
        own += (1 - own) * min(count / genes + count / n, 1)
        level = cls(centres, sds * np.sqrt(own), sds[:, None] * loadings)
        usual = np.quantile(np.abs(np.divide(*level.measure(values))), 0.98)
        return replace(level, limit=max(_LIMIT, 1.25 * float(usual)))

    def measure(self, values: Floats) -> tuple[Floats, Floats]:
        """The constant that each sample has had added, and its standard error.

        It is the generalised least-squares estimate, from the genes that the sample has.
        """
        varied = self.spreads > 0
        if not varied.any():
            return np.zeros(values.shape[1]), np.ones(values.shape[1])
        spreads, deviations = self.spreads[varied], (values - self.centres[:, None])[varied]
        design = np.column_stack([np.ones(len(spreads)), self.axes[varied]])
        weights = ~np.isnan(deviations) / spreads[:, None] ** 2
        products = np.tensordot(weights.T, design[:, :, None] * design[:, None], 1)
        priors = np.diag([1e-12 / spreads.max() ** 2, *[_FURTHER**-2] * self.axes.shape[1]])
        of_level = np.linalg.inv(products + priors)[:, 0]
        levels = (of_level * ((weights * np.nan_to_num(deviations)).T @ design)).sum(axis=1)
        errors = np.sqrt(of_level[:, 0] + (_NOISE * np.median(spreads)) ** 2)
        # In case the axes are wrong, the level must also stand out among independent genes.
        totals = spreads**2 + np.square(self.axes[varied]).sum(axis=1)
        precision = np.maximum((1 / totals) @ ~np.isnan(deviations), 1 / totals.max())
        return levels, np.maximum(errors, _IF_INDEPENDENT / np.sqrt(precision))
