"""Brushes that the rendered scenes share. Pictures are float32 RGB from 0 to 1 until filmed."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

HEIGHT, WIDTH = 240, 320
FRAME_RATE = 25.0
SENSOR_NOISE = 1.5  # of 255, in each colour
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)

_TILE = 256


def smooth_noise(rng: np.random.Generator, size: float) -> np.ndarray:
    """A seamless tile of unit-variance noise with blobs about ``size`` pixels across."""
    frequency = np.hypot(np.fft.fftfreq(_TILE)[:, None], np.fft.rfftfreq(_TILE))
    spectrum = np.fft.rfft2(rng.standard_normal((_TILE, _TILE)))
    tile = np.fft.irfft2(spectrum * frequency * np.exp(-((2 * size * frequency) ** 2)))
    return (tile / tile.std()).astype(np.float32)


def fractal_noise(rng: np.random.Generator, size: float, octaves: int = 4) -> np.ndarray:
    """A tile like `smooth_noise`, with ever finer and fainter detail on top."""
    tile = np.sum([smooth_noise(rng, size / 2**k) * 0.55**k for k in range(octaves)], axis=0)
    return tile / tile.std()


def look_up(
    tile: np.ndarray,
    rows: np.ndarray = ROWS,
    columns: np.ndarray = COLUMNS,
    border: int = cv2.BORDER_WRAP,
) -> np.ndarray:
    """``tile`` at fractional positions."""
    x, y = (np.asarray(a, np.float32) for a in np.broadcast_arrays(columns, rows))
    return cv2.remap(tile, x, y, cv2.INTER_LINEAR, borderMode=border)


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """A smooth step from 0 at ``low`` to 1 at ``high``."""
    t = np.clip((values - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def tint(values: np.ndarray, colours: Sequence[Sequence[float]]) -> np.ndarray:
    """Values from 0 to 1 as a gradient through evenly spaced ``colours``."""
    stops, levels = np.linspace(0, 1, len(colours)), np.linspace(0, 1, 1024)
    table = np.stack([np.interp(levels, stops, part) for part in zip(*colours, strict=True)], -1)
    return table.astype(np.float32).take((np.clip(values, 0, 1) * 1023).astype(int), axis=0)


def over(picture: np.ndarray, paint: ArrayLike, cover: np.ndarray) -> np.ndarray:
    """``paint`` laid over ``picture`` with the opacity ``cover``."""
    return picture + (np.asarray(paint, np.float32) - picture) * cover[..., None].astype(np.float32)


def ellipse(row: float, column: float, half_height: float, half_width: float) -> np.ndarray:
    """The opacity of a filled ellipse with a soft edge."""
    radius = np.hypot((ROWS - row) / half_height, (COLUMNS - column) / half_width)
    return np.clip((1 - radius) * min(half_height, half_width) + 0.5, 0, 1)


def expose(picture: np.ndarray, key: int, time: int) -> np.ndarray:
    """A picture as a camera records it: a little lens blur, sensor noise and 8 bits.

    The noise depends on ``key`` and ``time`` alone, so a frame is the same in any part of a clip.
    """
    noise = np.random.default_rng([key, time]).standard_normal(picture.shape, np.float32)
    levels = 255 * cv2.GaussianBlur(picture, (3, 3), 0.5) + SENSOR_NOISE * noise
    return np.clip(levels + 0.5, 0, 255).astype(np.uint8)


def film(
    draw: Callable[[int], tuple[np.ndarray, np.ndarray]], times: range, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Record the picture that ``draw`` gives at each time, and average the map that it gives."""
    frames, key = np.empty((len(times), HEIGHT, WIDTH, 3), np.uint8), int(rng.integers(2**32))
    mean = np.zeros((HEIGHT, WIDTH), np.float32)
    for frame, time in zip(frames, times, strict=True):
        picture, cover = draw(time)
        frame[:] = expose(picture, key, time)
        mean += cover / len(times)
    return frames, mean
