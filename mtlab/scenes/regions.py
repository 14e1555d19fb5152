"""Regions that the contour experiments start from."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_image, check_real, size_text
from mtlab.numerics.images import distance_inside


def box_mask(shape: tuple[int, ...], box: Sequence[float]) -> np.ndarray:
    """The mask of a box in pictures of ``shape``.

    Parameters
    ----------
    shape : (H, W[, C])
    box : (left, top, width, height)
        In pixels. What lies outside the picture is dropped.

    Examples
    --------
    >>> int(box_mask((20, 30), (25, 0, 10, 4)).sum())
    20
    """
    if isinstance(box, str) or np.shape(box) != (4,):
        raise InputError(f"a box is four numbers, [left, top, width, height], not {box!r}")
    left, top, width, height = (check_real(side, "each number of the box") for side in box)
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    mask = (top <= rows) & (rows < top + height) & (left <= columns) & (columns < left + width)
    if not mask.any():
        raise InputError(f"the box {list(box)} holds no pixel of the {size_text(shape)} picture")
    return mask


def core(mask: ArrayLike, margin: float = 0.03) -> np.ndarray:
    """The part of a region away from its rim, as one would mark it to learn a model from.

    Parameters
    ----------
    mask : array_like, (H, W)
    margin : float
        The rim's width, as a share of the depth of the region's deepest point.

    Examples
    --------
    >>> int(core(np.ones((20, 30)), 0.5).sum())
    200
    """
    depth = distance_inside(_region(mask), border=True, exact=True)
    return depth > check_real(margin, "margin", 0, 0.99) * depth.max()


def touching_start(
    mask: ArrayLike, angle: float = 0.0, *, size: float = 0.5, overlap: float = 0.5
) -> np.ndarray:
    """A disc that lies mostly outside a region and only touches it.

    Parameters
    ----------
    mask : array_like, (H, W)
    angle : float
        Where the disc lies, in degrees anticlockwise from the right of the region.
    size : float
        Its radius, as a share of that of a disc with the region's area.
    overlap : float
        How far it reaches into the region, as a share of its radius.

    Examples
    --------
    >>> square = box_mask((60, 90), (30, 20, 20, 20))
    >>> start = touching_start(square, 180)
    >>> bool(0 < square[start].mean() < 0.25)
    True
    """
    region = _region(mask)
    points = np.argwhere(region)
    turn = np.radians(check_real(angle, "angle"))
    outward = np.array([-np.sin(turn), np.cos(turn)])
    offsets = points - points.mean(axis=0)
    aside = np.abs(offsets @ [outward[1], -outward[0]])
    rim = points[np.argmax(offsets @ outward - 4 * aside)]
    radius = max(check_real(size, "size", 0) * np.sqrt(len(points) / np.pi), 2)
    centre = rim + outward * radius * (1 - check_real(overlap, "overlap", 0.01, 1))
    rows, columns = np.ogrid[: region.shape[0], : region.shape[1]]
    return np.hypot(rows - centre[0], columns - centre[1]) <= radius


def _region(mask: ArrayLike) -> np.ndarray:
    region = check_image(mask, "the mask") != 0
    if region.ndim != 2:
        raise InputError(f"the mask must be (rows, columns), not {region.shape}")
    if not region.any():
        raise InputError("the mask is empty")
    return region
