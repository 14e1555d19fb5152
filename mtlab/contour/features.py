"""What the default methods know of a pixel: its colour at three scales, and its texture."""

import cv2
import numpy as np

from mtlab.numerics.images import channel_mean

NOISE_TARGET = 0.03  # of the range; noisier pictures are blurred down to about this
_OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [0.5, 0, -0.5], [-0.25, 0.5, -0.25]], np.float32)


def local_mean(values: np.ndarray, side: int, out: np.ndarray | None = None) -> np.ndarray:
    """The mean over a square around each pixel."""
    return cv2.blur(values, (side, side), out)


def denoised(picture: np.ndarray, noise: float) -> np.ndarray:
    """``picture`` with the ``noise`` in its brightness blurred down to about `NOISE_TARGET`."""
    excess = float(noise / NOISE_TARGET)
    if picture.shape[2] != 3 or excess < 0.5:
        return _blurred(picture, excess)
    # Hue carries less of the outline than brightness does, so it can take a wider blur.
    light = cv2.merge([channel_mean(picture)] * 3)
    return _blurred(light, excess) + cv2.GaussianBlur(
        picture - light, (0, 0), min(0.5 + excess, 2.5)
    )


def _blurred(picture: np.ndarray, excess: float) -> np.ndarray:
    width = min(np.hypot(excess, 1) / (2 * np.sqrt(np.pi)), 1.5)
    return cv2.GaussianBlur(picture, (0, 0), width) if excess > 1 else picture


def colour_planes(picture: np.ndarray) -> list[np.ndarray]:
    """Brightness, two hues that change little in shade, and any further channels."""
    if picture.shape[2] < 3:
        return list(cv2.split(picture))
    light, *hues = cv2.split(cv2.transform(np.ascontiguousarray(picture[..., :3]), _OPPONENT))
    shade = np.abs(light) + np.float32(0.2)
    others = [np.ascontiguousarray(picture[..., c]) for c in range(3, picture.shape[2])]
    return [light, *(hue / shade for hue in hues), *others]


def describe(picture: np.ndarray, sides: tuple[int, int] = (5, 13)) -> np.ndarray:
    """The (D, H × W) features of an (H, W, C) picture. The first C are `colour_planes`.

    ``sides`` are those of the squares over which colours are averaged.
    """
    planes, (side, wide_side) = colour_planes(picture), sides
    features = np.empty((3 * len(planes) + 4, *picture.shape[:2]), np.float32)
    own, near, wide = features[:-4].reshape(3, len(planes), *picture.shape[:2])
    for c, plane in enumerate(planes):
        own[c] = plane
        local_mean(local_mean(plane, side, near[c]), wide_side, wide[c])
    rough, edges, wide_edges, direction = features[-4:]
    local_mean(cv2.absdiff(own[0], near[0]), side + 2, rough)
    across, down = (np.abs(cv2.Sobel(own[0], -1, dx, 1 - dx, ksize=1)) for dx in (1, 0))
    local_mean(local_mean(across + down, side, edges), side + 4, wide_edges)
    local_mean(across - down, side + 6, direction)
    direction /= wide_edges + np.float32(0.01)
    return features.reshape(len(features), -1)


def feature_shares(channels: int) -> np.ndarray:
    """How often each feature of `describe` is asked about. A pixel's own colour counts most."""
    return np.append(np.repeat([2, 1, 0.4], channels), np.ones(4))
