"""What people try first on motion textures: k-means on local motion features."""

from itertools import pairwise

import cv2
import numpy as np


def energy_kmeans(frames: np.ndarray, count: int) -> np.ndarray:
    """Cluster the smoothed log energies of the x, y and t differences."""
    greys = np.array(_greys(frames), np.float32)
    energies = (np.square(np.gradient(greys, axis=axis)).mean(0) for axis in range(3))
    return _cluster([np.log1p(cv2.GaussianBlur(e, (0, 0), 4)) for e in energies], count)


def flow_kmeans(frames: np.ndarray, count: int) -> np.ndarray:
    """Cluster the smoothed mean and spread of OpenCV's Farnebäck flow."""
    total = squares = np.zeros((*frames.shape[1:3], 2), np.float32)
    for before, after in pairwise(_greys(frames)):
        flow = cv2.calcOpticalFlowFarneback(before, after, None, 0.5, 3, 15, 3, 5, 1.2, 0)
        total, squares = total + flow, squares + flow**2
    mean, power = (cv2.GaussianBlur(s / (len(frames) - 1), (0, 0), 4) for s in (total, squares))
    spread = np.sqrt((power - mean**2).clip(0))
    return _cluster([*np.moveaxis(mean, 2, 0), *np.moveaxis(spread, 2, 0)], count)


def _greys(frames: np.ndarray) -> list[np.ndarray]:
    return [cv2.cvtColor(f, cv2.COLOR_RGB2GRAY) if f.ndim == 3 else f for f in np.asarray(frames)]


def _cluster(features: list[np.ndarray], count: int) -> np.ndarray:
    points = np.stack([(f - f.mean()).ravel() / (f.std() + 1e-9) for f in features], 1)
    cv2.setRNGSeed(0)
    stop = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 30, 1e-3)
    labels = cv2.kmeans(points.astype(np.float32), count, None, stop, 1, cv2.KMEANS_PP_CENTERS)[1]
    return labels.reshape(features[0].shape)
