"""A first mask from what moves before a still camera."""

from collections.abc import Iterable, Iterator
from itertools import islice

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.contour.channels import ChannelScale, plain_copy
from mtlab.contour.default.cut import best_region, edge_costs
from mtlab.contour.default.ferns import Ferns, log_ratio, look_up
from mtlab.contour.default.flow import mismatch
from mtlab.contour.features import colour_planes
from mtlab.contour.masks import box_around, grown, parts, resized, touched_parts
from mtlab.contour.starts import working_shape
from mtlab.numerics.checks import InputError, check_whole, checked_frames
from mtlab.numerics.images import noise_level, resize
from mtlab.numerics.sampling import spread_sample

MOTION_FRAMES = 90  # the background is the median of every third of these
_SURROUNDINGS = 25  # working pixels around what changes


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
    shape, result = working_shape(first.shape), np.zeros(first.shape[:2], np.int32)
    scale = ChannelScale.fit(first, result == 0)
    early = [resize(plain_copy(first), shape)]
    late: list[np.ndarray] = []
    for index, frame in enumerate(islice(stream, MOTION_FRAMES - 1), 1):
        if index < 12 or index % 3 == 0:
            (early if index < 12 else late).append(resize(plain_copy(frame), shape))
    picture = scale.apply(early[0])
    # The first frames all count only if there are too few others.
    background = _median((early[::3] if len(late) > 4 else early) + late)
    movers = _movers(picture, scale.apply(background))
    for number, mover in enumerate(islice(movers, count), 1):
        result[resized(mover, result.shape)] = number
    if not result.any():
        raise InputError("nothing moves away from its place in the first frame: give a mask")
    return result


def _median(pictures: list[np.ndarray]) -> np.ndarray:
    """By a selection sort of whole pictures, which overwrites them and is quicker than NumPy's."""
    for _ in range(len(pictures) // 2 + 1):
        least = pictures.pop()
        for each in pictures:
            smaller = np.minimum(least, each)
            np.maximum(least, each, out=each)
            least = smaller
    return least


def _movers(picture: np.ndarray, background: np.ndarray) -> Iterator[np.ndarray]:
    """The regions that ``picture`` has and ``background`` lacks, largest first."""
    change = mismatch(picture, background)
    threshold = max(3 * noise_level(picture), 0.05)
    if np.mean(resize((change > threshold).astype(np.float32), (8, 8)) > 0.05) > 0.5:
        raise InputError("most of the picture changes, so the camera is not still: give a mask")
    # An outline lies where the change is a fair part of the change nearby, not at its faint rim.
    level = np.maximum(0.3 * cv2.dilate(change, np.ones((9, 9))), threshold)
    gain = 2 * np.log(change / level + 0.1)
    if not (gain > 0).any():
        return
    box = box_around(gain > 0, 2 * _SURROUNDINGS)
    costs = edge_costs(picture[box], 2.0)
    rough = best_region(gain[box], costs, decisive=4)
    changed = np.zeros(gain.shape, bool)
    changed[box] = _without_trails(rough, picture[box], background[box], costs)
    labels, areas = parts(changed)
    for label in np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)]:
        yield labels == label


def _without_trails(
    changed: np.ndarray, picture: np.ndarray, background: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """A slow object stays in the median, which hides part of it and adds a trail ahead of it.

    In a trail, or where something arrives later and stays, it is the background that has colours
    which the surroundings lack.
    """
    around = grown(changed, _SURROUNDINGS) & ~grown(changed, 2)
    if not around.any():
        return changed
    now, behind = (
        np.reshape(colour_planes(each), (-1, changed.size)) for each in (picture, background)
    )
    picks = spread_sample(changed, 2000)
    sides = np.hstack([now[:, picks], behind[:, picks]]), now[:, spread_sample(around, 4000)]
    ferns = Ferns.between(*sides, np.ones(len(now)), (16, 9), np.random.default_rng(0))
    movers, ground = (ferns.histogram(ferns.cells(side)) for side in sides)
    table = log_ratio(movers, ground, 1e-3)
    odd, odd_behind = (
        look_up(table, ferns.cells(each)).reshape(changed.shape) for each in (now, behind)
    )
    gain = np.where(
        changed, odd + np.maximum(1 - odd_behind, -0.3), np.minimum(odd, odd_behind) - 1
    )
    return touched_parts(best_region(gain, costs, decisive=4), changed)
