"""Operations on single pictures: resizing, distances and the noise level."""

import cv2
import numpy as np

_MOST_CHANNELS = 4  # OpenCV's limit for several of its interpolations
_NOISE_SAMPLES = 10_000


def resize(picture: np.ndarray, shape: tuple[int, ...], *, nearest: bool = False) -> np.ndarray:
    """An (H, W[, C]) picture with the rows and columns of ``shape``; itself if it has them.

    It is averaged when it shrinks and interpolated when it grows. ``nearest`` keeps labels apart.
    """
    height, width = shape[:2]
    if picture.shape[:2] == (height, width):
        return picture
    if picture.ndim == 3 and picture.shape[2] > _MOST_CHANNELS:
        groups = np.split(picture, range(_MOST_CHANNELS, picture.shape[2], _MOST_CHANNELS), axis=2)
        return np.dstack([resize(group, shape, nearest=nearest) for group in groups])
    shrinks = height * width < picture.shape[0] * picture.shape[1]
    method = cv2.INTER_NEAREST if nearest else cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    resized = cv2.resize(picture, (width, height), interpolation=method)
    return resized.reshape(height, width, *picture.shape[2:])


def scaled_shape(shape: tuple[int, ...], scale: float) -> tuple[int, int]:
    """Rows and columns after scaling by ``scale``; at least two of each."""
    return max(round(shape[0] * scale), 2), max(round(shape[1] * scale), 2)


def distance_inside(mask: np.ndarray, *, border: bool = False, exact: bool = False) -> np.ndarray:
    """The distance from each pixel of a boolean ``mask`` to the nearest pixel outside it.

    With ``border``, what lies beyond the picture counts as outside. Unless ``exact``, distances
    are quicker and up to 5% off.
    """
    if border:
        return distance_inside(np.pad(mask, 1), exact=exact)[1:-1, 1:-1]
    size = cv2.DIST_MASK_PRECISE if exact else 3
    return np.minimum(
        cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, size), sum(mask.shape)
    )


def channel_mean(picture: np.ndarray) -> np.ndarray:
    """The (H, W) mean of an (H, W, C) picture."""
    channels = picture.shape[2]
    return cv2.transform(picture, np.full((1, channels), 1 / channels, np.float32))


def noise_level(picture: np.ndarray) -> float:
    """The standard deviation of white noise in a float32 picture's brightness.

    It comes from the median second difference, to which edges and shading add little.
    """
    second, light = np.array([1, -2, 1], np.float32), channel_mean(np.atleast_3d(picture))
    stride = 1 + int(np.sqrt(light.size / _NOISE_SAMPLES))
    response = cv2.sepFilter2D(light, -1, second, second)[::stride, ::stride]
    return float(np.median(np.abs(response)) / (6 * 0.6745))  # filter gain × a normal's median |x|
