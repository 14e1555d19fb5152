"""Morphology, sizes, connected parts and samples of boolean masks."""

import cv2
import numpy as np

from mtlab.numerics.compiled import kernel
from mtlab.numerics.images import resize

GOLDEN = (5**0.5 - 1) / 2  # any run of its multiples, modulo 1, is spread evenly


def grown(mask: np.ndarray, radius: float) -> np.ndarray:
    """``mask`` dilated by a square."""
    side = 2 * round(radius) + 1
    return cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)


def rim(mask: np.ndarray, radius: float) -> np.ndarray:
    """The pixels within ``radius`` of the outline, on either side."""
    return grown(mask, radius) & grown(~mask, radius)


def resized(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """``mask`` at another size: the pixels that it more than half covers."""
    return resize(mask.astype(np.float32), shape) > 0.5


def box_around(mask: np.ndarray, margin: int = 0) -> tuple[slice, slice]:
    """The rows and columns that hold ``mask`` and a margin."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    rows = slice(max(top - margin, 0), min(top + height + margin, mask.shape[0]))
    return rows, slice(max(left - margin, 0), min(left + width + margin, mask.shape[1]))


def parts(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The connected parts of ``mask`` as labels from 1, and the area of each label (0 for 0)."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    if count <= 2:
        return labels, np.array([0, np.count_nonzero(mask)])[:count]
    return labels, np.bincount(labels[mask], minlength=count)


def clusters(mask: np.ndarray, gap: float) -> np.ndarray:
    """Labels from 1 for the pixels of ``mask``, alike where parts lie within ``gap``."""
    return cv2.connectedComponents(grown(mask, gap / 2).view(np.uint8))[1] * mask


def touched_parts(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The connected parts of ``mask`` that overlap ``seeds``."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    touched = np.zeros(count, bool)
    touched[labels[seeds & mask]] = True
    return touched.take(np.asarray(labels, np.int32))


@kernel
def scattered_sample(mask: np.ndarray, count: int, start: float) -> np.ndarray:
    """Flat indices of ``count`` pixels of ``mask``, or of the whole picture if that is empty.

    Any run of them is spread evenly. Another ``start``, from 0 to 1, gives other pixels.
    """
    flat, pixels, total = mask.ravel(), np.empty(mask.size + 1, np.uint32), np.uint32(0)
    for index in range(len(flat)):
        pixels[total] = index
        total += np.uint32(flat[index])
    picks = np.empty(count, np.int64)
    for n in range(count):
        place = start + n * GOLDEN
        pick = int((place - int(place)) * (total or len(flat)))
        picks[n] = pixels[pick] if total else pick
    return picks
