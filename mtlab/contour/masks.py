"""Morphology and connected parts of boolean masks."""

import cv2
import numpy as np


def grown(mask: np.ndarray, radius: float) -> np.ndarray:
    """``mask`` dilated by a square."""
    side = 2 * round(radius) + 1
    return cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)


def rim(mask: np.ndarray, radius: float) -> np.ndarray:
    """The pixels within ``radius`` of the outline, on either side."""
    return grown(mask, radius) & grown(~mask, radius)


def parts(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The connected parts of ``mask`` as labels from 1, and the area of each label (0 for 0)."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    stats[0] = 0
    return labels, stats[:, cv2.CC_STAT_AREA]


def clusters(mask: np.ndarray, gap: float) -> np.ndarray:
    """Labels from 1 for the pixels of ``mask``, alike where parts lie within ``gap``."""
    return cv2.connectedComponents(grown(mask, gap / 2).view(np.uint8))[1] * mask


def touched_parts(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The connected parts of ``mask`` that overlap ``seeds``."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    touched = np.zeros(count, bool)
    touched[labels[seeds & mask]] = True
    return touched.take(np.asarray(labels, np.int32))
