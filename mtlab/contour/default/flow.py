"""Where each pixel was in the frame before, and how much of that is the camera's doing."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import cv2
import numpy as np

from mtlab.contour.features import local_mean
from mtlab.numerics.images import channel_mean

_MIN_SIDE = 48  # DIS cannot build its pyramid on less


def by_planes(function: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """Let a function of a picture take more than the four channels that OpenCV can resample."""

    @wraps(function)
    def on_any_channels(values: np.ndarray, *others: Any) -> np.ndarray:
        if values.ndim == 3 and values.shape[2] > 4:
            return cv2.merge([function(plane, *others) for plane in cv2.split(values)])
        return function(values, *others)

    return on_any_channels


def backward_flow(picture: np.ndarray, previous: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """The (H, W, 2) step in x and y from each pixel to its place in ``previous``, by DIS."""
    height, width = picture.shape[:2]
    padding = (0, max(_MIN_SIDE - height, 0), 0, max(_MIN_SIDE - width, 0))
    greys = (cv2.convertScaleAbs(channel_mean(p), alpha=224, beta=16) for p in (picture, previous))
    now, before, flow = (
        cv2.copyMakeBorder(each, *padding, cv2.BORDER_REPLICATE) for each in (*greys, guess)
    )
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    solver.setFinestScale(0)
    solver.setPatchSize(8)
    solver.setPatchStride(6)
    solver.setGradientDescentIterations(12)
    solver.setVariationalRefinementIterations(0)
    return np.ascontiguousarray(solver.calc(now, before, flow)[:height, :width])


def camera_flow(flow: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The quadratic flow that most of the pixels with flat indices ``background`` follow."""
    height, width = flow.shape[:2]
    down, across = _powers(height)[:, [0, 0, 1, 0, 1, 2]], _powers(width)[:, [0, 1, 0, 2, 1, 0]]
    basis = down.take(background // width, 0) * across.take(background % width, 0)
    seen = flow.reshape(-1, 2).take(background, 0).astype(float)
    fitted = np.median(seen, axis=0)
    for _ in range(4):
        misses = np.hypot(*(seen - fitted).T)
        typical = np.sort(misses)[len(misses) // 2] + 0.05
        weighted = basis.T / (1 + (misses / typical) ** 2) ** 2
        terms = np.linalg.solve(weighted @ basis + 1e-3 * np.eye(6), weighted @ seen)
        fitted = basis @ terms
    rows = (across.T[:, :, None] * terms[:, None]).reshape(6, -1)
    # einsum, unlike a matrix product, wakes no BLAS threads to spin beside ours.
    by_row, by_column = (np.ascontiguousarray(each, np.float32) for each in (down, rows))
    return np.einsum("yk,kx->yx", by_row, by_column).reshape(flow.shape)


def _powers(count: int) -> np.ndarray:
    return np.vander(np.linspace(-1, 1, count), 3, increasing=True)


@by_planes
def carried(values: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """A map of the frame before, moved into this frame along a backward ``flow``."""
    way = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    return cv2.remap(values, flow, None, way, borderMode=cv2.BORDER_REPLICATE)


def slid(values: np.ndarray, step: np.ndarray) -> np.ndarray:
    """`carried` for a backward flow that is one ``step`` everywhere; 0 comes in at the edge."""
    return cv2.warpAffine(values, np.column_stack([np.eye(2), -step]), values.shape[::-1])


def mismatch(picture: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The mean absolute difference of two pictures around each pixel."""
    return local_mean(channel_mean(cv2.absdiff(picture, other)), 3)
