"""A Matplotlib figure as shapes and text, which R draws on its own device.

So each plot is written once, and stays vector graphics in R's fonts. Lengths are in points from
the bottom left. `r_bridge/R/plot.R` draws the result.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase, RendererBase
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox

from validomics.reporting.figures import styled

_CURVE_DETAIL = 8  # curves are flattened at this magnification, or small markers have corners
_SMALLEST_SCALE = 0.6
_ANCHORS = {"left": 0.0, "center": 0.5, "right": 1.0}


def drawing(
    figure: Figure,
    width: float,
    height: float,
    labels: dict[str, str] | None = None,
    region: Sequence[float] = (0, 1, 0, 1),
) -> dict[str, Any]:
    """Lay the figure out afresh for a region of this size in inches, and list what it draws.

    In a region smaller than the figure was made for, everything shrinks by `scale`, or its labels
    would collide. `labels` may hold an `xlabel` and a `ylabel`. A single panel is kept inside
    R's plot `region`, beyond which `abline` does not draw.
    """
    for axes in figure.axes:
        axes.set(**labels or {})
    scale = float(np.clip(min((width, height) / figure.get_size_inches()), _SMALLEST_SCALE, 1))
    figure.set_size_inches(width / scale, height / scale)
    figure.set_dpi(72)
    canvas = _Canvas(figure)
    if len(figure.axes) == 1:
        styled(_confine)(figure, region)
    styled(figure.draw)(canvas.get_renderer())  # type: ignore[arg-type]
    panel = _coordinates(figure.axes[0]) if len(figure.axes) == 1 else None
    return {"scale": scale, "shapes": canvas.get_renderer().shapes, "panel": panel}


def _confine(figure: Any, region: Sequence[float]) -> Any:
    figure.get_layout_engine().execute(figure)
    left, right, bottom, top = region
    own = figure.axes[0].get_position(original=True)
    inside = Bbox.intersection(own, Bbox.from_extents(left, bottom, right, top))
    if inside is not None and (inside.size > own.size / 2).all():
        figure.set_layout_engine("none")
        figure.axes[0].set_position(inside)
    return figure


def _coordinates(axes: Axes) -> dict[str, Any]:
    """The panel's left, right, bottom and top: as shares of the figure, and as data."""
    box = axes.get_position()
    return {
        "box": np.array([box.x0, box.x1, box.y0, box.y1]),
        "limits": np.array([*axes.get_xlim(), *axes.get_ylim()], dtype=float),
        "log": np.array([axes.get_xscale(), axes.get_yscale()]) == "log",
    }


class _Canvas(FigureCanvasBase):
    def __init__(self, figure: Figure) -> None:
        super().__init__(figure)
        self._renderer = _Recorder(*figure.bbox.size)

    def get_renderer(self) -> _Recorder:
        return self._renderer


class _Recorder(RendererBase):
    def __init__(self, width: float, height: float) -> None:
        super().__init__()
        self._size = width, height
        self.shapes: list[dict[str, Any]] = []

    def flipy(self) -> bool:
        return False

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self._size

    def get_image_magnification(self) -> float:
        return 3.0

    def _add(self, gc: Any, **shape: Any) -> None:
        box = gc.get_clip_rectangle()
        left, bottom, right, top = (0, 0, *self._size) if box is None else box.extents
        self.shapes.append(shape | {"clip": np.array([left, right, bottom, top], dtype=float)})

    def draw_path(self, gc: Any, path: Any, transform: Any, rgbFace: Any = None) -> None:
        flat = path.cleaned(transform + Affine2D().scale(_CURVE_DETAIL), remove_nans=True)
        points: list[Any] = []
        start = None
        for point, code in zip(flat.vertices / _CURVE_DETAIL, flat.codes, strict=True):
            if code == Path.MOVETO:
                start = point
                points += [(np.nan, np.nan)] * bool(points)
            if code != Path.STOP:
                points.append(start if code == Path.CLOSEPOLY else point)
        if len(points) < 2:
            return
        x, y = np.array(points).T
        stroked = gc.get_linewidth() > 0 and gc.get_rgb()[3] > 0
        self._add(
            gc,
            kind="path",
            x=x,
            y=y,
            fill=None if rgbFace is None else _colour(gc, rgbFace),
            stroke=_colour(gc, gc.get_rgb()) if stroked else None,
            width=float(gc.get_linewidth()),
            dashes=_dashes(gc),
        )

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        if ismath:
            return super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
        # R's font is not ours, so the text is pinned at the end by which it is aligned.
        anchor = _anchor(mtext, angle)
        along = anchor * self.get_text_width_height_descent(s, prop, False)[0]
        self._add(
            gc,
            kind="text",
            text=s,
            x=x + along * np.cos(np.radians(angle)),
            y=y + along * np.sin(np.radians(angle)),
            anchor=anchor,
            angle=float(angle),
            size=float(prop.get_size_in_points()),
            bold=prop.get_weight() in ("bold", 700),
            fill=_colour(gc, gc.get_rgb()),
        )

    def draw_image(self, gc: Any, x: float, y: float, im: Any, transform: Any = None) -> None:
        height, width = np.array(im.shape[:2]) / self.get_image_magnification()
        box = np.array([x, y, x + width, y + height])
        pixels = np.asarray(im[::-1], dtype=np.uint8)
        self._add(gc, kind="image", box=box, size=np.array(im.shape[::-1]), pixels=pixels.tobytes())


def _colour(gc: Any, colour: Any) -> str:
    forced = gc.get_forced_alpha() or len(colour) == 3
    return to_hex(mpl.colors.to_rgba(colour, gc.get_alpha() if forced else None), keep_alpha=True)


def _dashes(gc: Any) -> str:
    """R's line type: each length as a hexadecimal digit, in line widths."""
    lengths = gc.get_dashes()[1]
    if lengths is None or not gc.get_linewidth():
        return "solid"
    return "".join(f"{min(max(round(n / gc.get_linewidth()), 1), 15):X}" for n in lengths[:8])


def _anchor(text: Any, angle: float) -> float:
    if text is None:
        return 0.5
    if angle == 90 and text.get_rotation_mode() != "anchor":
        return {"top": 1.0, "bottom": 0.0}.get(text.get_verticalalignment(), 0.5)
    return _ANCHORS[text.get_horizontalalignment()]
