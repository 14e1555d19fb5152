"""First masks without tracing an outline: from a box, scribbles, a click or what moves."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.contour.channels import ChannelScale
from mtlab.contour.default.cut import best_region, edge_costs, recut
from mtlab.contour.default.ferns import Ferns, log_ratio, look_up
from mtlab.contour.default.flow import mismatch
from mtlab.contour.default.window import Window
from mtlab.contour.features import colour_planes, denoised
from mtlab.contour.masks import grown, parts, touched_parts
from mtlab.contour.sam import Sam2Guide
from mtlab.numerics.checks import (
    InputError,
    check_choice,
    check_image,
    check_mask,
    check_numbers,
    check_whole,
    checked_frames,
    size_text,
)
from mtlab.numerics.images import distance_inside, noise_level, resize, scaled_shape
from mtlab.numerics.sampling import spread_sample
from mtlab.numerics.threads import in_bands

WORKING_PIXELS = 120_000
ROUNDS = 5
OUTLINE_COST = 8.0
MOTION_FRAMES = 90  # the background is the median of every third of these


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
    found = _compete(picture, guess, ~guess, prior, guess & False, ~guess)
    # An object that cannot be told from its surroundings is best described by the box itself.
    if np.count_nonzero(found) > 0.05 * np.count_nonzero(guess):
        labels, areas = parts(found)
        found = (areas > 0.1 * areas.max())[labels]
        inside[window.slices] &= _enlarged(found, inside[window.slices].shape)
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
    shape = _working_shape(marks.shape)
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
        labels[_enlarged(found, marks.shape) & (labels == 0)] = kind - 1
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


def mask_from_motion(frames: Iterable[ArrayLike], n_objects: int = 1) -> np.ndarray:
    """Outline, in the first frame, the largest things that move before a still camera.

    Parameters
    ----------
    frames : array_like, (T, H, W) or (T, H, W, C), or a stream of frames
        At most the first 90 are read. An object must move by half its length in the first half.
    n_objects : int
        The most objects to mark.

    Returns
    -------
    ndarray of int, (H, W)
        0 for the background, 1 for the largest object, and so on.
    """
    count = check_whole(n_objects, "n_objects", 1, 64)
    stream = checked_frames(frames, at_least=3)
    first = next(stream)
    shape = _working_shape(first.shape)
    scale = ChannelScale.fit(first, np.ones(first.shape[:2], bool))
    pictures = [resize(scale.apply(first), shape)]
    for index, frame in enumerate(islice(stream, MOTION_FRAMES - 1), 1):
        if index < 12 or index % 3 == 0:
            pictures.append(resize(scale.apply(frame), shape))
    spaced = pictures[:12:3] + pictures[12:]
    result = np.zeros(first.shape[:2], np.int32)
    movers = _movers(pictures[0], _median(spaced if len(spaced) > 8 else pictures))
    for number, mover in enumerate(islice(movers, count), 1):
        result[_enlarged(mover, result.shape)] = number
    if not result.any():
        raise InputError("nothing moves away from its place in the first frame: give a mask")
    return result


def _median(pictures: list[np.ndarray]) -> np.ndarray:
    median, middle = np.empty_like(pictures[0]), len(pictures) // 2

    def fill(rows: slice) -> None:
        median[rows] = np.partition([each[rows] for each in pictures], middle, axis=0)[middle]

    in_bands(fill, (len(median), median[0].size * len(pictures)))
    return median


def _movers(picture: np.ndarray, background: np.ndarray) -> Iterator[np.ndarray]:
    """The regions that ``picture`` has and ``background`` lacks, largest first."""
    change = mismatch(picture, background)
    threshold = max(3 * noise_level(picture), 0.05)
    if np.mean(resize((change > threshold).astype(np.float32), (8, 8)) > 0.05) > 0.5:
        raise InputError("most of the picture changes, so the camera is not still: give a mask")
    # An outline lies where the change is a fair part of the change nearby, not at its faint rim.
    level = np.maximum(0.3 * cv2.dilate(change, np.ones((9, 9))), threshold)
    gain = 2 * np.log(change / level + 0.1)
    costs = edge_costs(picture, 2.0)
    changed = best_region(gain, costs, decisive=np.inf)
    labels, areas = parts(_without_trails(changed, picture, background, costs))
    for label in np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)]:
        yield labels == label


def _without_trails(
    changed: np.ndarray, picture: np.ndarray, background: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """A slow object stays in the median, which hides part of it and adds a trail ahead of it.

    In a trail, or where something arrives later and stays, it is the background that has colours
    which the surroundings lack.
    """
    around = grown(changed, 25) & ~grown(changed, 2)
    if not around.any():
        return changed
    now, behind = (
        np.reshape(colour_planes(each), (-1, changed.size)) for each in (picture, background)
    )
    picks = spread_sample(changed, 5000)
    sides = np.hstack([now[:, picks], behind[:, picks]]), now[:, spread_sample(around, 10_000)]
    ferns = Ferns.between(*sides, np.ones(len(now)), (16, 9), np.random.default_rng(0))
    movers, ground = (ferns.histogram(ferns.cells(side)) for side in sides)
    table = log_ratio(movers, ground, 1e-3)
    odd, odd_behind = (
        look_up(table, ferns.cells(each)).reshape(changed.shape) for each in (now, behind)
    )
    gain = np.where(
        changed, odd + np.maximum(1 - odd_behind, -0.3), np.minimum(odd, odd_behind) - 1
    )
    return touched_parts(best_region(gain, costs, decisive=np.inf), changed)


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


def _working_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    return scaled_shape(shape, min(np.sqrt(WORKING_PIXELS / (shape[0] * shape[1])), 1))


def _working_picture(pixels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    scale = ChannelScale.fit(pixels, np.ones(pixels.shape[:2], bool))
    small = resize(scale.apply(pixels), shape)
    return denoised(small, noise_level(small))


def _enlarged(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return resize(mask.astype(np.float32), shape) > 0.5


def _border(shape: tuple[int, ...]) -> np.ndarray:
    return np.pad(np.zeros((shape[0] - 2, shape[1] - 2), bool), 1, constant_values=True)
