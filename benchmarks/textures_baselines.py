"""What people try first on motion textures: k-means on local motion features."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import cv2
import numpy as np


def tensor_kmeans(frames: np.ndarray, count: int) -> np.ndarray:
    """Cluster the contrast-free structure tensor and correlations of change, at two scales."""
    greys, features = np.array(_greys(frames), np.float32), []
    for sigma in (0.01, 1.2):
        clip = np.array([cv2.GaussianBlur(grey, (0, 0), sigma) for grey in greys])
        change, (down, right) = (
            np.diff(clip, axis=0),
            np.gradient(clip[1:] + clip[:-1], axis=(1, 2)),
        )
        slopes = np.array([change, down / 2, right / 2])
        t, y, x = slopes / np.sqrt(_local(np.square(slopes).sum(0)))
        power = _local(change * change)
        unit = change / np.sqrt(power)
        products = [x * x - y * y, 2 * x * y, 2 * x * t, 2 * y * t, 0.12 * np.log(power)]
        products += [unit * np.roll(unit, lag, axis) for axis, lag in enumerate((1, 2, 2))]
        pooled = [cv2.GaussianBlur(each.mean(0), (0, 0), 5) for each in (t * t, *products)]
        features += [np.log(pooled[0] + 0.01) / 4, *pooled[1:]]
    return _cluster(features, count, standardise=False)


def _local(squares: np.ndarray) -> np.ndarray:
    return np.array([cv2.blur(square, (5, 5)) for square in squares]) + 0.3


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
        yield cv2.calcOpticalFlowFarneback(before, after, None, 0.5, 3, 9, 3, 5, 1.1, 0)


def _flow_features(flows: Iterable[np.ndarray]) -> list[np.ndarray]:
    total = squares = count = 0
    for flow in flows:
        total, squares, count = total + flow, squares + flow**2, count + 1
    mean, power = (cv2.GaussianBlur(s / count, (0, 0), 4) for s in (total, squares))
    spread = np.sqrt((power - mean**2).clip(0))
    return [*np.moveaxis(np.arcsinh(mean), 2, 0), *np.moveaxis(np.log(spread + 0.05), 2, 0)]


def _greys(frames: np.ndarray) -> list[np.ndarray]:
    return [cv2.cvtColor(f, cv2.COLOR_RGB2GRAY) if f.ndim == 3 else f for f in np.asarray(frames)]


def _cluster(
    features: list[np.ndarray],
    count: int,
    start: np.ndarray | None = None,
    standardise: bool = True,
) -> np.ndarray:
    """K-means, fitted on every third row and column, from ``start`` if that is given."""
    table = np.stack([f / (f.std() + 1e-9) if standardise else f for f in features], -1)
    table = table.astype(np.float32)
    cv2.setRNGSeed(0)
    stop = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 30, 1e-3)
    first, tries, how = None, 3, cv2.KMEANS_PP_CENTERS
    if start is not None:
        first, tries, how = (
            start[::3, ::3].astype(np.int32).reshape(-1, 1),
            1,
            cv2.KMEANS_USE_INITIAL_LABELS,
        )
    centres = cv2.kmeans(
        table[::3, ::3].reshape(-1, len(features)), count, first, stop, tries, how
    )[2]
    return (table @ centres.T - np.square(centres).sum(1) / 2).argmax(-1)
