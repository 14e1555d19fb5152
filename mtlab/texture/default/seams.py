"""Seams: lines across which the picture is discontinuous in frame after frame.

Eq. 30 takes different textures to be independent. So the step between two pixels on either side
of their boundary is larger than the steps just beside it.
"""

import cv2
import numpy as np

from mtlab.texture.field.data import MotionData, once

_FAINT = 0.04  # steps below this share of the picture's contrast are all alike
_USUAL = 0.3  # and so are those below this share of the squared steps around them
_STILL_EDGE = 10.0  # a still edge counts up to this many times the flicker around it
_ACROSS = np.array([[-0.3, 0.6, -0.3]], np.float32)
_ATTRACTION = 1.5


def seam_strengths(
    greys: np.ndarray, still: np.ndarray, power: np.ndarray, trusted: np.ndarray
) -> np.ndarray:
    """How far log step² stands above its flanks, on the edges to the right and down.

    ``greys`` are (B, H, W) frames, ``still`` the clip's mean and ``power`` that of its changes.
    The (B, 2, H, W) result is about 0 inside a texture, and 1 or more on a sharp boundary.
    """
    faint = np.float32((_FAINT * greys[0][trusted].std()) ** 2 or 1.0)
    limit = _STILL_EDGE * np.sqrt(power)
    seams = np.zeros((len(greys), 2, *greys.shape[1:]), np.float32)
    ways = ((1, np.s_[:, :-1], _ACROSS), (0, np.s_[:-1, :], _ACROSS.T))
    for way, (axis, inside, flanks) in enumerate(ways):
        lasting = np.diff(still, axis=axis)
        counted = np.clip(lasting, -limit[inside], limit[inside])
        for grey, seam in zip(greys, seams[:, way], strict=True):
            step = np.diff(grey, axis=axis) - lasting
            surprise = _log_step(step, faint) + _log_step(step + counted, faint)
            seam[inside] = cv2.filter2D(surprise, -1, flanks)
    return seams * trusted


def _log_step(step: np.ndarray, faint: np.float32) -> np.ndarray:
    # Any texture has chance zeros in its gradient, beside which an ordinary step would stand out.
    square = step * step
    return np.log(square + _USUAL * cv2.blur(square, (9, 9)) + faint)


def purity(seams: np.ndarray) -> np.ndarray:
    """From (2, H, W) seams: near 1 where a 3 × 3 patch holds one texture, near 0 on a seam."""
    nearest = cv2.dilate(seams.max(0).clip(0), np.ones((3, 3), np.uint8))
    return 1 / (1 + np.square(np.square(nearest / np.float32(0.8))))


def boundary_seams(seams: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The (2, H, W) ``seams`` on each edge between different labels."""
    right = seams[0, :, :-1][labels[:, 1:] != labels[:, :-1]]
    down = seams[1, :-1][labels[1:] != labels[:-1]]
    return np.concatenate([right, down])


def boundary_weights(seams: np.ndarray) -> np.ndarray:
    """The (4, H, W) cost of a boundary on each edge, low along the (2, H, W) ``seams``."""
    right, down = np.exp(-_ATTRACTION * seams.clip(0))
    below, beside = np.roll(right, -1, 0), np.roll(down, -1, 1)
    # A seam crosses a diagonal edge if it crosses both ways around the corner.
    diagonal = np.maximum(np.minimum(right, beside), np.minimum(down, below))
    anti = np.roll(np.maximum(np.minimum(right, down), np.minimum(beside, below)), 1, 1)
    return np.stack([right, down, diagonal * 0.5**0.5, anti * 0.5**0.5])


@once
def seams_of(data: MotionData) -> np.ndarray:
    """The (B, 2, H, W) `seam_strengths`."""
    few = len(data.greys) < 3
    still = (data.greys - data.changes[:, 0] / 2).mean(0) if few else data.greys.mean(0)
    return seam_strengths(data.greys, still, data.mean_power, data.trusted)


@once
def mean_seams(data: MotionData) -> np.ndarray:
    """The seams over all bursts, (2, H, W)."""
    return seams_of(data).mean(0)


def sharpness(seams: np.ndarray, labels: np.ndarray) -> float:
    """From 0, where the boundaries of ``labels`` are soft, to 1, where they run along seams."""
    crossed = boundary_seams(seams, labels)
    return float(np.interp(crossed.sum() / max(len(crossed), 1), [0.45, 0.75], [0, 1]))
