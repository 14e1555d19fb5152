"""What is drawn on a panel: a picture, outlines and a note."""

from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from mtlab.plot.pictures import as_rgb
from mtlab.plot.sheet import COLOURS

MARKERS = "os^vD"
METHOD_TITLES = {"paper": "paper's method", "default": "default method"}


def method_colour(method: str, methods: Iterable[str]) -> str:
    """The built-in methods always have the first two colours, and the user's own follow."""
    order = list(dict.fromkeys([*METHOD_TITLES, *methods]))
    return COLOURS[order.index(method) % len(COLOURS)]


def draw_picture(axes: Axes, image: ArrayLike, title: str = "") -> None:
    """Show a picture with its pixels as they are."""
    axes.imshow(as_rgb(image), interpolation="none")
    axes.autoscale(False)
    axes.set_title(title)


def draw_outline(axes: Axes, mask: np.ndarray, colour: str = "white", dashed: bool = False) -> None:
    """Trace the edge of a mask with a line in a dark casing, which shows on any picture."""
    if mask.any() and not mask.all():
        dashes = (0, (3, 2.5)) if dashed else "-"
        lines = axes.contour(mask.astype(np.float32), [0.5], colors=[colour], linestyles=[dashes])
        casing = withStroke(linewidth=1.3, foreground="black", alpha=0.8)
        lines.set(linewidth=0.7, path_effects=[casing], joinstyle="round")


def spotlit(image: ArrayLike, mask: np.ndarray) -> np.ndarray:
    """The picture dimmed outside the mask, so that inside and outside cannot be confused."""
    picture = as_rgb(image)
    return np.where(mask[..., None], picture, (0.65 * picture).astype(np.uint8))


def draw_note(axes: Axes, text: str) -> None:
    """Write in a panel's lower left corner."""
    box = {"facecolor": "black", "alpha": 0.65, "edgecolor": "none", "pad": 1.4}
    axes.annotate(
        text,
        (0, 0),
        xycoords="axes fraction",
        xytext=(3, 3.5),
        textcoords="offset points",
        color="white",
        size=6.5,
        bbox=box,
    )


def draw_row_label(axes: Axes, text: str) -> None:
    """Name a row, to the left of its first panel."""
    axes.text(-0.03, 0.5, text, transform=axes.transAxes, rotation=90, ha="right", va="center")


def score_text(scores: Mapping[str, float]) -> str:
    """The IoU as a note, or nothing where there is no truth."""
    return f"IoU {scores['iou']:.2f}" if scores else ""
