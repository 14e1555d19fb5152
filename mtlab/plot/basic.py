"""Rows of pictures and line charts, as the lessons use them."""

from collections.abc import Mapping

import numpy as np
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_choice, check_image, check_mask
from mtlab.plot.marks import MARKERS, draw_outline, draw_picture, spotlit
from mtlab.plot.pictures import LABEL_COLOURS, motion_limit, motion_picture
from mtlab.plot.sheet import Sheet, styled


@styled()
def row(pictures: Mapping[str, ArrayLike]) -> Sheet:
    """Pictures side by side.

    Parameters
    ----------
    pictures : dict
        Titles, and for each a picture, a mask or an `overlay`.

    Examples
    --------
    >>> len(row({"empty": np.zeros((4, 6)), "diagonal": np.eye(4, 6)}).axes)
    2
    """
    if not pictures:
        raise InputError("there are no pictures to show")
    sheet = Sheet()
    panels = sheet.picture_row(len(pictures), np.shape(next(iter(pictures.values()))))
    for axes, (title, picture) in zip(panels, pictures.items(), strict=True):
        draw_picture(axes, picture, title)
    return sheet


@styled()
def outline_row(pictures: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> Sheet:
    """Pictures side by side, each with a region outlined and the rest dimmed.

    Parameters
    ----------
    pictures : dict
        Titles, and for each a picture and an (H, W) mask.
    """
    pairs = {
        title: (image, check_mask(mask, np.shape(image)) != 0)
        for title, (image, mask) in pictures.items()
    }
    sheet = row({title: spotlit(image, mask) for title, (image, mask) in pairs.items()})
    for axes, (_, mask) in zip(sheet.axes, pairs.values(), strict=True):
        draw_outline(axes, mask)
    return sheet


def motion_row(maps: Mapping[str, ArrayLike]) -> Sheet:
    """Motion maps side by side, coloured by `motion_picture` on one scale.

    Parameters
    ----------
    maps : dict
        Titles, and for each an (H, W) map.
    """
    limit = max(map(motion_limit, maps.values()), default=1.0)
    return row({title: motion_picture(motion, limit) for title, motion in maps.items()})


@styled()
def cell_row(values: ArrayLike, masks: Mapping[str, ArrayLike]) -> Sheet:
    """A small grid of numbers several times over, each time with other cells chosen.

    Parameters
    ----------
    values : array_like, (H, W)
    masks : dict
        Titles, and for each the (H, W) mask of the cells to colour.
    """
    numbers = check_image(values, "the values")
    chosen = {title: check_mask(mask, numbers.shape)[..., None] for title, mask in masks.items()}
    colours = np.array([LABEL_COLOURS[0], (235, 235, 235)], np.uint8)
    sheet = row({title: np.where(mask, *colours) for title, mask in chosen.items()})
    rows, columns = numbers.shape
    for axes in sheet.axes:
        axes.set_xlim(-1.25, columns + 0.25)  # a margin, or neighbouring grids would read as one
        axes.add_patch(Rectangle((-0.5, -0.5), columns, rows, fill=False, clip_on=False, zorder=2))
        for (y, x), number in np.ndenumerate(numbers):
            axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, color="white"))
            axes.text(x, y, f"{number:+g}".replace("-", "−"), ha="center", va="center", size=11)
    return sheet


@styled()
def curves(
    x: ArrayLike,
    lines: Mapping[str, ArrayLike],
    x_label: str,
    y_label: str,
    *,
    errors: Mapping[str, ArrayLike] | None = None,
) -> Sheet:
    """A line chart.

    Parameters
    ----------
    x : array_like, (N,)
    lines : dict
        Names, and for each N values.
    x_label, y_label : str
    errors : dict, optional
        Names of lines, and for each how far its N error bars reach above and below it.
    """
    errors = {check_choice(name, lines, "line"): bars for name, bars in dict(errors or {}).items()}
    sheet = Sheet()
    (axes,) = sheet.chart_row(1, height=1.7)
    for index, (name, values) in enumerate(lines.items()):
        marker = MARKERS[index % len(MARKERS)] if np.size(x) <= 25 else ""
        axes.errorbar(x, values, errors.get(name), marker=marker, capsize=2.5, label=name)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.legend()
    return sheet
