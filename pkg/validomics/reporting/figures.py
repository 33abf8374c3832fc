"""One look for all figures, drawn without pyplot so that no display or global state is needed."""

from __future__ import annotations

import functools
import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

Arguments = ParamSpec("Arguments")

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
GREY = "#888888"

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals turn down the default, Type 3
    "svg.hashsalt": "validomics",
    "text.parse_math": False,  # a $ in a user's name stays a $
}
_ONE_THREAD = threading.RLock()


@contextmanager
def _shared_style() -> Iterator[None]:
    """Matplotlib's settings are global, so two threads would each restore the other's."""
    with _ONE_THREAD, mpl.rc_context(_STYLE):
        yield


class Plot(Figure):
    """A Matplotlib figure that shows in notebooks, and keeps its style whenever it is drawn."""

    def __init__(self, width: float = 7.0, height: float = 4.0) -> None:
        super().__init__(figsize=(width, height), layout="constrained")

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        # Tick labels are made at drawing time, after the plotting function has returned.
        with _shared_style():
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=130)
        return buffer.getvalue()


def styled(draw: Callable[Arguments, Plot]) -> Callable[Arguments, Plot]:
    """Run a plotting function under the shared style."""

    @functools.wraps(draw)
    def styled_draw(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Plot:
        with _shared_style():
            return draw(*args, **kwargs)

    return styled_draw
