"""What people try first on motion textures: k-means on local motion features."""

from collections.abc import Iterable, Iterator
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
    return _cluster(_flow_features(_flows(frames)), count)


def flow_kmeans_by_frame(frames: np.ndarray, count: int) -> np.ndarray:
    """The same on the flows around each frame, each clustering started from the one before."""
    flows, labels = list(_flows(frames)), [None]
    for t in range(len(frames)):
        labels.append(_cluster(_flow_features(flows[max(t - 2, 0) : t + 2]), count, labels[-1]))
    return np.array(labels[1:])


def flow_histogram(frames: np.ndarray) -> np.ndarray:
    """A texture's signature for recognition: the histogram of its flow, in at most 320 × 320."""
    flows = np.reshape(list(_flows(frames[:, :320, :320])), (-1, 1, 2))
    return cv2.calcHist([flows], [0, 1], None, [32, 32], [-4, 4, -4, 4]) / len(flows)


def _flows(frames: np.ndarray) -> Iterator[np.ndarray]:
    for before, after in pairwise(_greys(frames)):
        yield cv2.calcOpticalFlowFarneback(before, after, None, 0.5, 3, 15, 3, 5, 1.2, 0)


def _flow_features(flows: Iterable[np.ndarray]) -> list[np.ndarray]:
    total = squares = count = 0
    for flow in flows:
        total, squares, count = total + flow, squares + flow**2, count + 1
    mean, power = (cv2.GaussianBlur(s / count, (0, 0), 4) for s in (total, squares))
    spread = np.sqrt((power - mean**2).clip(0))
    return [*np.moveaxis(mean, 2, 0), *np.moveaxis(spread, 2, 0)]


def _greys(frames: np.ndarray) -> list[np.ndarray]:
    return [cv2.cvtColor(f, cv2.COLOR_RGB2GRAY) if f.ndim == 3 else f for f in np.asarray(frames)]


def _cluster(features: list[np.ndarray], count: int, start: np.ndarray | None = None) -> np.ndarray:
    points = np.stack([(f - f.mean()).ravel() / (f.std() + 1e-9) for f in features], 1)
    cv2.setRNGSeed(0)
    stop = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 30, 1e-3)
    first, how = None, cv2.KMEANS_PP_CENTERS
    if start is not None:
        first, how = start.reshape(-1, 1).copy(), cv2.KMEANS_USE_INITIAL_LABELS
    labels = cv2.kmeans(points.astype(np.float32), count, first, stop, 1, how)[1]
    return labels.reshape(features[0].shape)
