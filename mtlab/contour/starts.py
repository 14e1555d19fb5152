"""First masks without tracing an outline: from a box, scribbles or a click."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from mtlab.contour.channels import ChannelScale
from mtlab.contour.default.cut import edge_costs, recut
from mtlab.contour.default.ferns import Ferns, log_ratio, look_up
from mtlab.contour.default.window import Window
from mtlab.contour.features import colour_planes, denoised
from mtlab.contour.masks import box_around, parts, resized, touched_parts
from mtlab.contour.sam import Sam2Guide
from mtlab.numerics.checks import (
    InputError,
    check_choice,
    check_image,
    check_mask,
    check_numbers,
    size_text,
)
from mtlab.numerics.images import distance_inside, noise_level, resize, scaled_shape
from mtlab.numerics.sampling import spread_sample

WORKING_PIXELS = 120_000
ROUNDS = 5
OUTLINE_COST = 8.0
LEAST_SPAN = 0.6  # of a close box's width and height, that its object spans


def mask_from_box(image: ArrayLike, box: Sequence[float]) -> np.ndarray:
    """Outline the object in a box, as what differs from the box's surroundings.

    Parameters
    ----------
    image : array_like, (H, W) or (H, W, C)
    box : (left, top, width, height)
        In pixels, close around the object. It may reach past the picture's edge, unless it then
        looks like two corners.

    Returns
    -------
    ndarray of bool, (H, W)

    Examples
    --------
    >>> image = np.zeros((40, 60))
    >>> image[10:30, 20:50] = 1
    >>> int(mask_from_box(image, (17, 7, 36, 26)).sum())
    600
    """
    pixels, sides = check_image(image), check_numbers(box, "the box").astype(float)
    if sides.shape != (4,) or sides[2:].min() < 1:
        raise InputError(f"the box must be left, top, width and height in pixels, not {box}")
    (left, top), (right, bottom) = (
        np.clip(np.round(corner), 0, pixels.shape[1::-1]).astype(int)
        for corner in (sides[:2], sides[:2] + sides[2:])
    )
    inside = np.zeros(pixels.shape[:2], bool)
    inside[top:bottom, left:right] = True
    if not inside.any():
        raise InputError(f"the box {box} lies outside the {size_text(pixels.shape)} picture")
    size = np.array(pixels.shape[1::-1])
    could_be_corners = ((sides[:2] < sides[2:]) & (sides[2:] <= size)).all()
    if could_be_corners and (sides[:2] + sides[2:] > 1.05 * size).any():
        raise InputError(
            f"the box {box} runs far past the {size_text(pixels.shape)} picture: "
            "give left, top, width and height, not two corners"
        )
    if inside.all() and min(inside.shape) > 2:
        inside &= ~_border(inside.shape)
    clipped = np.array([left, top, right - left, bottom - top])
    margin = 0.2 * np.sqrt(clipped[2:].prod()) + 5
    window = Window.around(clipped, margin, pixels.shape, WORKING_PIXELS)
    guess = resize(inside[window.slices].astype(np.float32), window.shape) > 0
    picture = _working_picture(pixels[window.slices], window.shape)
    inset = distance_inside(guess)
    prior = 2 * np.sqrt(inset / inset.max()) - 1.8  # the rim of a box is mostly background
    found = _boxed(picture, guess, prior)
    # A close box touches its object on every side. Parts in shade are missed at first, so raise
    # the prior until the region spans the box, but only while its outline keeps to edges.
    for lift in (0.3, 0.6):
        spans = (each[box_around(each)].shape for each in (found, guess))
        if np.divide(*spans).min() > LEAST_SPAN:
            break
        wider = _boxed(picture, guess, prior + lift)
        if _contrast(picture, wider) < 0.8 * _contrast(picture, found):
            break
        found = wider
    # An object that cannot be told from its surroundings is best described by the box itself.
    if np.count_nonzero(found) > 0.05 * np.count_nonzero(guess):
        inside[window.slices] &= resized(found, inside[window.slices].shape)
    return inside


def mask_from_scribbles(image: ArrayLike, scribbles: ArrayLike) -> np.ndarray:
    """Outline objects from strokes on them and on the background.

    Parameters
    ----------
    image : array_like, (H, W) or (H, W, C)
    scribbles : array_like, (H, W)
        0 is unmarked, 1 marks the background, 2 the first object, 3 the second, and so on. If
        there is only one kind of stroke it marks the object. Without strokes on the background,
        the picture's edge stands for it.

    Returns
    -------
    ndarray of int, (H, W)
        0 for the background, 1 for the first object, and so on.
    """
    pixels = check_image(image)
    marks = check_mask(scribbles, pixels.shape, "the scribbles")
    kinds = np.unique(marks[marks != 0])
    if not len(kinds):
        raise InputError("the scribbles are empty: draw on the object with 2, and beside it with 1")
    if len(kinds) == 1:
        marks, kinds = 2 * (marks != 0), np.array([2])
    if len(kinds) > 65 or kinds.min() < 0 or (kinds % 1).any():
        raise InputError("scribbles must be whole numbers from 0, and mark at most 64 objects")
    if kinds[0] != 1:
        marks = np.where(_border(marks.shape) & (marks == 0), 1, marks)
    shape = working_shape(marks.shape)
    picture = _working_picture(pixels, shape)
    labels = np.zeros(marks.shape, np.int32)
    for kind in kinds[kinds > 1]:
        own, others = (
            resize(strokes.astype(np.float32), shape) > 0
            for strokes in (marks == kind, (marks != kind) & (marks != 0) | (labels > 0))
        )
        others &= ~own
        to_own, to_others = (distance_inside(~side) for side in (own, others))
        prior = 2.5 * (to_others - to_own) / (to_others + to_own)
        found = touched_parts(_compete(picture, own, others, prior, own, others), own)
        labels[resized(found, marks.shape) & (labels == 0)] = kind - 1
    return np.where(marks > 0, marks.astype(np.int32) - 1, labels)


def mask_from_click(
    image: ArrayLike, point: Sequence[float], *, guide: str | Sam2Guide = "sam2"
) -> np.ndarray:
    """Outline the object at one point, with SAM 2. It needs the extra ``sam``.

    Parameters
    ----------
    image : array_like, (H, W) or (H, W, C)
    point : (x, y)
        The column and row of a pixel of the object.
    guide : "sam2" or Sam2Guide

    Returns
    -------
    ndarray of bool, (H, W)
    """
    pixels, place = check_image(image), check_numbers(point, "the click").astype(float)
    if place.shape != (2,) or place.min() < 0 or (place >= pixels.shape[1::-1]).any():
        raise InputError(
            f"the click must be x and y within the {size_text(pixels.shape)} picture, not {point}"
        )
    if isinstance(guide, str):
        check_choice(guide, ["sam2"], "guide")
        guide = Sam2Guide()
    mask = guide.outline(pixels, place)
    if not mask.any():
        raise InputError(f"no object was found at {point}: click elsewhere, or give a box")
    return mask


def _boxed(picture: np.ndarray, box: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """What differs from the surroundings of the mask ``box``, without its small parts."""
    labels, areas = parts(_compete(picture, box, ~box, prior, box & False, ~box))
    return (areas > 0.1 * areas.max())[labels]


def _contrast(picture: np.ndarray, mask: np.ndarray) -> float:
    """The mean step in colour across the outline of ``mask``; 0 if it has none."""
    across = np.diff(picture, axis=1)[np.diff(mask, axis=1)]
    steps = np.abs(np.concatenate([across, np.diff(picture, axis=0)[np.diff(mask, axis=0)]]))
    return float(steps.sum()) / max(len(steps), 1)


def _compete(
    picture: np.ndarray,
    inside: np.ndarray,
    outside: np.ndarray,
    prior: np.ndarray,
    kept_in: np.ndarray,
    kept_out: np.ndarray,
) -> np.ndarray:
    """Region competition by cuts, ln(p_f / p_b), from first samples ``inside`` and ``outside``."""
    if not (inside.any() and outside.any()):
        return inside
    colours = np.reshape(colour_planes(picture), (-1, inside.size))
    inner, outer = (colours[:, spread_sample(side, 5000)] for side in (inside, outside))
    ferns = Ferns.between(inner, outer, np.ones(len(colours)), (16, 11), np.random.default_rng(0))
    cells, costs = ferns.cells(colours), edge_costs(picture, OUTLINE_COST)
    free = ~(kept_in | kept_out)
    for _ in range(ROUNDS):
        front, back = (
            ferns.histogram(cells.take(spread_sample(side, 20_000), axis=1))
            for side in (inside, outside)
        )
        gain = look_up(log_ratio(front, back, 1e-4), cells).reshape(inside.shape) + prior
        inside = recut(kept_in, free, gain, costs)
        outside = ~inside
    return inside


def working_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """The size at which a first mask is worked out."""
    return scaled_shape(shape, min(np.sqrt(WORKING_PIXELS / (shape[0] * shape[1])), 1))


def _working_picture(pixels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    scale = ChannelScale.fit(pixels, np.ones(pixels.shape[:2], bool))
    small = resize(scale.apply(pixels), shape)
    return denoised(small, noise_level(small))


def _border(shape: tuple[int, ...]) -> np.ndarray:
    return np.pad(np.zeros((shape[0] - 2, shape[1] - 2), bool), 1, constant_values=True)
