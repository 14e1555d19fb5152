"""The order of labels, and the confidence in each pixel's."""

import cv2
import numpy as np

from mtlab.numerics.checks import InputError
from mtlab.texture.field.data import MotionData

_CONFIDENCE_REACH = 2.5  # in pixels
_CONFIDENCE_SLOPE = 4.0  # the log odds of a pixel whose evidence is typical of its class


def squares(shape: tuple[int, ...], side: int) -> np.ndarray:
    """Number the pixels by the square, of about this ``side``, that they lie in."""
    rows, columns = (np.arange(length) * max(length // side, 1) // length for length in shape)
    return rows[:, None] * (columns[-1] + 1) + columns


def without_gaps(labels: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """The same regions, numbered from 0 with none empty. Scribbled classes keep their numbers."""
    present = np.bincount(labels.ravel()) > 0
    if not present[: marks.max() + 1].all():
        raise InputError(f"no region is left for class {present.argmin() + 1}: scribble it too")
    return (np.cumsum(present) - 1).astype(np.int16)[labels]


def calm_first(labels: np.ndarray, data: MotionData, marks: np.ndarray) -> np.ndarray:
    """The classes in the order of their mean speed; a scribbled class stays at its own place."""
    weights = data.trusted.ravel() + 1e-6
    speeds = np.abs(data.few_bursts.x).mean(0).ravel() * weights
    order = np.argsort(np.bincount(labels.ravel(), speeds) / np.bincount(labels.ravel(), weights))
    placed = np.arange(len(order))
    scribbled = np.unique(labels[marks >= 0])
    placed[~np.isin(placed, scribbled)] = order[~np.isin(order, scribbled)]
    return placed


def separation(evidence: np.ndarray, labels: np.ndarray, used: np.ndarray) -> float:
    """By how much the ``used`` pixels prefer their own class to another, on average."""
    margins = len(evidence) * _own(evidence, labels) - evidence.sum(0)
    return max(float(margins[used].mean()) / max(len(evidence) - 1, 1), 1e-3)


def confidence(evidence: np.ndarray, labels: np.ndarray, used: np.ndarray) -> np.ndarray:
    """The softmax of the (K, H, W) ``evidence`` around each pixel, for the label that it has."""
    odds = np.array([cv2.GaussianBlur(e, (0, 0), _CONFIDENCE_REACH) for e in evidence])
    odds = np.exp(
        (odds - odds.max(0)) * np.float32(_CONFIDENCE_SLOPE / separation(odds, labels, used))
    )
    return _own(odds, labels) / odds.sum(0)


def _own(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Of (K, H, W) ``values``, each pixel's for its own label."""
    return np.take_along_axis(values, labels[None], 0)[0]
