"""Large cuts, solved on a coarser grid first and then only where that answer is in doubt.

Where weak evidence meets a strong prior, flow travels far and an exact cut is slow.
"""

import cv2
import numpy as np

from mtlab.numerics.gridcut import expansion_cut
from mtlab.numerics.images import resize

EXACT_BELOW = 6000  # free pixels
_SIDE = 3  # of a block
_BLOCK = np.ones((_SIDE, _SIDE), np.uint8)
# The evidence against a coarse label that puts it in doubt, in mean weights of an edge.
_PATCH_DOUBT, _PIXEL_DOUBT = 0.4, 4.0


def coarse_to_fine_cut(
    costs: np.ndarray, weights: np.ndarray, labels: np.ndarray, free: np.ndarray, sweeps: int = 3
) -> np.ndarray:
    """`expansion_cut`, with a result near the minimum when many pixels are ``free``."""
    if np.count_nonzero(free) >= EXACT_BELOW and min(labels.shape) >= 2 * _SIDE:
        costs, weights = np.asarray(costs, np.float32), np.asarray(weights, np.float32)
        # A boundary will find the cheapest edges within a block, and is as long as its side.
        cheapest = [cv2.erode(plane, _BLOCK) for plane in weights.reshape(-1, *labels.shape)]
        coarse = coarse_to_fine_cut(
            _block_means(costs * free) * _SIDE,
            _block_means(np.reshape(cheapest, weights.shape)),
            _block_means(labels == np.arange(len(costs))[:, None, None]).argmax(0),
            _block_means(free) > 0,
            sweeps,
        )
        rows, columns = (np.minimum(np.arange(n) // _SIDE, n // _SIDE - 1) for n in labels.shape)
        labels = np.where(free, coarse[rows].take(columns, 1), labels).astype(np.int16)
        free = free & _in_doubt(costs, labels, weights.mean())
    return expansion_cut(costs, weights, labels, free=free, sweeps=sweeps)


def _in_doubt(costs: np.ndarray, labels: np.ndarray, unit: float) -> np.ndarray:
    """The pixels near a boundary, or near a patch or pixel that clearly prefers another class."""
    against = np.zeros(labels.shape, bool)
    patches = np.array([cv2.blur(cost, _BLOCK.shape) for cost in costs])
    for terms, margin in ((patches, _PATCH_DOUBT), (costs, _PIXEL_DOUBT)):
        enough = terms.min(0) + np.float32(margin * unit)
        for label, cost in enumerate(terms):
            against |= (labels == label) & (cost > enough)
    near = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, _BLOCK, iterations=_SIDE) > 0
    return near | cv2.dilate(against.view(np.uint8), _BLOCK).view(bool)


def _block_means(planes: np.ndarray) -> np.ndarray:
    """The means of (..., H, W) ``planes`` over their whole blocks."""
    height, width = (side // _SIDE for side in planes.shape[-2:])
    whole = np.asarray(planes[..., : height * _SIDE, : width * _SIDE], np.float32)
    small = [resize(whole[index], (height, width)) for index in np.ndindex(planes.shape[:-2])]
    return np.reshape(small, (*planes.shape[:-2], height, width))
