"""What a poor camera does to a clip: noise, and the shake of a hand."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_numbers, check_real, check_whole
from mtlab.numerics.clip import Clip

_STEADINESS = 0.9  # how much of its offset the camera keeps from one frame to the next


def add_noise(frames: ArrayLike, sigma: float, *, seed: int = 0) -> np.ndarray:
    """Add independent Gaussian noise to each channel of each pixel.

    Parameters
    ----------
    frames : array_like
        A picture or a clip. Its type, and the times of a `Clip`, are kept.
    sigma : float
        The standard deviation, of 255. For other than 8-bit pictures, 255 stands for the range of
        their values.
    seed : int

    Examples
    --------
    >>> round(float(add_noise(np.full((200, 300), 128, np.uint8), 20).std()))
    20
    """
    shape = check_numbers(frames, "the frames").shape
    return add_scaled_noise(frames, unit_noise(shape, seed), sigma)


def unit_noise(shape: tuple[int, ...], seed: int) -> np.ndarray:
    """The standard normal values that `add_noise` scales."""
    return np.random.default_rng(check_whole(seed, "seed")).standard_normal(shape, "f4")


def add_scaled_noise(frames: ArrayLike, unit: np.ndarray, sigma: float) -> np.ndarray:
    """`add_noise` with its `unit_noise` given, which stays as it is."""
    clean = check_numbers(frames, "the frames")
    span = 255 if clean.dtype == np.uint8 else float(clean.max()) - float(clean.min())
    noise = unit * np.float32(check_real(sigma, "sigma", 0) * span / 255)
    noisy = noise.astype(np.result_type(clean, noise), copy=False)
    noisy += clean
    return _timed_like(frames, _as_type(noisy, clean.dtype))


def add_shake(frames: ArrayLike, pixels: float = 1.0, *, seed: int = 0) -> np.ndarray:
    """Shift and turn each frame, as if the camera were held by hand.

    The first frame stays as it is, so a scene's mask and the truth of its textures still fit it.

    Parameters
    ----------
    frames : array_like, (T, H, W[, C])
        Its type, and the times of a `Clip`, are kept. What comes into view is mirrored.
    pixels : float
        The standard deviation of the step between frames, along each axis. The turn moves the
        corners by half as much.
    seed : int

    Examples
    --------
    >>> still = np.tile(np.eye(20, 30), (3, 1, 1))
    >>> [np.allclose(frame, still[0]) for frame in add_shake(still)]
    [True, False, False]
    """
    steady = check_numbers(frames, "the frames")
    if steady.ndim not in (3, 4):
        raise InputError(f"the frames must be (T, H, W) or (T, H, W, C), not {steady.shape}")
    height, width = steady.shape[1:3]
    spread = check_real(pixels, "pixels", 0) * np.array([1, 1, 1 / np.hypot(height, width)])
    rng, pose = np.random.default_rng(check_whole(seed, "seed")), np.zeros(3)
    shaken = np.array(steady)
    for frame in shaken[1:]:
        pose = _STEADINESS * pose + rng.normal(0, spread)  # right, down, and radians
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), np.degrees(pose[2]), 1)
        matrix[:, 2] += pose[:2]
        for plane in np.moveaxis(np.atleast_3d(frame), -1, 0):
            moved = cv2.warpAffine(
                plane.astype(np.float32),
                matrix,
                (width, height),
                flags=cv2.INTER_CUBIC,
                borderMode=cv2.BORDER_REFLECT,
            )
            plane[:] = _as_type(moved, plane.dtype)
    return _timed_like(frames, shaken)


def _as_type(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """``values`` rounded to fit ``dtype``. They are overwritten."""
    if dtype.kind in "iu":
        np.clip(np.rint(values, out=values), np.iinfo(dtype).min, np.iinfo(dtype).max, out=values)
    return values.astype(dtype)


def _timed_like(given: ArrayLike, frames: np.ndarray) -> np.ndarray:
    return Clip(frames, given.times, given.calibration) if isinstance(given, Clip) else frames
