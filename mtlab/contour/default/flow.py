"""Where each pixel was in the frame before, and how much of that is the camera's doing."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import cv2
import numpy as np

from mtlab.contour.features import local_mean
from mtlab.numerics.compiled import kernel
from mtlab.numerics.images import channel_mean
from mtlab.numerics.sampling import median

_MIN_SIDE = 48  # DIS cannot build its pyramid on less
_HALVED_ABOVE = 8000  # pixels; the flow of a larger picture is found at half its size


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
    is_large = height * width > _HALVED_ABOVE
    solver.setFinestScale(1 if is_large else 0)
    solver.setPatchSize(4 if is_large else 8)
    solver.setPatchStride(3 if is_large else 6)
    solver.setGradientDescentIterations(8)
    solver.setUseMeanNormalization(False)
    solver.setVariationalRefinementIterations(0)
    return np.ascontiguousarray(solver.calc(now, before, flow)[:height, :width])


def median_flow(flow: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The median step in x and y of the pixels with these flat indices."""
    return median(flow.reshape(-1, 2).take(pixels, 0), 0)


def camera_flow(flow: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The quadratic flow that most of the pixels with flat indices ``background`` follow."""
    camera = np.empty_like(flow)
    _fit_quadratic(flow, background, median_flow(flow, background), camera)
    return camera


@kernel
def _fit_quadratic(
    flow: np.ndarray, pixels: np.ndarray, start: np.ndarray, camera: np.ndarray
) -> None:
    """Iteratively reweighted least squares, from a uniform flow ``start``."""
    height, width = flow.shape[:2]
    rows, terms, misses = np.empty((len(pixels), 8)), np.zeros((6, 2)), np.empty(len(pixels))
    terms[0, 0], terms[0, 1] = start[0], start[1]
    for n in range(len(pixels)):
        i, j = pixels[n] // width, pixels[n] % width
        x, y = 2 * j / width - 1, 2 * i / height - 1
        for k, value in enumerate((1.0, x, y, x * x, x * y, y * y)):
            rows[n, k] = value
        rows[n, 6], rows[n, 7] = flow[i, j, 0], flow[i, j, 1]
    for _ in range(4):
        for n in range(len(rows)):
            across, down = rows[n, 6], rows[n, 7]
            for k in range(6):
                across, down = across - rows[n, k] * terms[k, 0], down - rows[n, k] * terms[k, 1]
            misses[n] = np.sqrt(across * across + down * down)
        typical, system = np.mean(np.sqrt(misses)) ** 2 * 0.7 + 0.05, np.zeros((6, 8))
        for n in range(len(rows)):
            weight = 1 / (1 + (misses[n] / typical) ** 2) ** 2
            for p in range(6):
                for q in range(8):
                    system[p, q] += weight * rows[n, p] * rows[n, q]
        for p in range(6):
            system[p, p] += 1e-3
        eliminate(system)
        terms = system[:, 6:].copy()
    for i in range(height):
        y = 2 * i / height - 1
        for k in range(2):
            level = terms[0, k] + y * (terms[2, k] + y * terms[5, k])
            slope, bend = terms[1, k] + y * terms[4, k], terms[3, k]
            for j in range(width):
                x = 2 * j / width - 1
                camera[i, j, k] = level + x * (slope + x * bend)


@kernel
def eliminate(system: np.ndarray) -> None:
    """Solve small normal equations [A | b] in place, without waking LAPACK: b becomes x."""
    for p in range(len(system)):
        for q in range(len(system)):
            share = (system[q, p] - (q == p)) / system[p, p]
            for k in range(system.shape[1]):
                system[q, k] -= share * system[p, k]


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
