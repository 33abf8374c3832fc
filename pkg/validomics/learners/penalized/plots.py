"""The picture of a penalised path."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.ticker import NullFormatter

from validomics.base.inputs import Floats
from validomics.reporting.figures import Plot, styled

_NAMED = 6
_DRAWN = 300


@styled
def plot_coefficients(
    lambdas: Floats, coef: Floats, features: pd.Index, classes: pd.Index | None
) -> Plot:
    """Draw the largest coefficients of penalty × class × feature, and name the first few."""
    figure, order = Plot(), np.argsort(-lambdas)
    axes, lines = figure.subplots(), coef.reshape(len(lambdas), -1)[order]
    sizes = np.abs(lines).sum(axis=0)
    largest = np.argsort(-sizes, kind="stable")[: min(_DRAWN, np.count_nonzero(sizes))]
    axes.plot(lambdas[order], lines[:, largest[_NAMED:]], color="#cccccc", linewidth=0.6)
    for column in largest[:_NAMED]:
        output, feature = divmod(column, len(features))
        label = str(features[feature]) + ("" if classes is None else f" ({classes[output]})")
        axes.plot(lambdas[order], lines[:, column], label=label)
    axes.set(xscale="log", xlabel="Penalty, λ", ylabel="Coefficient")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.invert_xaxis()
    if len(largest):
        figure.legend(loc="outside right upper")
    return figure
