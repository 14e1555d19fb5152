"""Two overlapping trees with the same leaves. The near one is caught by a gust."""

import cv2
import numpy as np

from mtlab.scenes.foliage import crown, sky, with_lawn, with_layer
from mtlab.scenes.paint import (
    COLUMNS,
    HEIGHT,
    ROWS,
    film,
    fractal_noise,
    look_up,
    over,
    ramp,
    smooth_noise,
    tint,
)

_BARK = [(0.10, 0.07, 0.05), (0.30, 0.22, 0.15), (0.55, 0.45, 0.33)]
_HAZE = (0.30, 0.38, 0.44)


def render(rng: np.random.Generator, n_frames: int = 12) -> tuple[np.ndarray, np.ndarray]:
    """Frames, and labels that are 1 wherever the near tree's leaves pass."""
    far_column, near_column = rng.uniform(80, 92), rng.uniform(220, 232)
    # A hazy wood fills the gaps, so that nearly all but the near crown is one calm texture.
    wood = crown(rng, (140, 160), (125, 230), leaf=2.0)
    wood[..., :3] = 0.75 * wood[..., :3] + wood[..., 3:] * _HAZE
    park = with_lawn(with_layer(sky(rng), wood), rng, horizon=218)
    park = _with_trunk(_with_trunk(park, rng, far_column, 229), rng, near_column, 237)
    calm = with_layer(park, crown(rng, (88, far_column), (84, 88)))
    far = _swaying(calm, rng, n_frames, speed=0.2 * ramp(ROWS, 230, 205))
    near = _swaying(crown(rng, (100, near_column), (80, 86)), rng, n_frames, speed=1.0)
    pictures = [with_layer(*layers) for layers in zip(far, near, strict=True)]
    cover = np.max([layer[..., 3] for layer in near], axis=0)
    return film(pictures, rng), cv2.GaussianBlur(cover, (0, 0), 2) > 0.5


def _with_trunk(
    picture: np.ndarray, rng: np.random.Generator, column: float, foot: float
) -> np.ndarray:
    across = (COLUMNS - column - 2 * np.sin(ROWS / 19)) / (8 + 6 * np.exp((ROWS - foot) / 9))
    grain = look_up(fractal_noise(rng, 4, 2), 0.2 * ROWS, COLUMNS)
    bark = tint(0.5 * ramp(ROWS, 180, 232) + 0.1 - 0.25 * across + 0.1 * grain, _BARK)
    shadow = np.exp(-(((ROWS - foot + 2) / 7) ** 2) - ((COLUMNS - column - 14) / 62) ** 4)
    cover = ramp(np.abs(across), 1.08, 0.92) * ramp(ROWS, foot + 1, foot - 1) * (ROWS > 120)
    return over(over(picture, (0.04, 0.12, 0.05), 0.6 * shadow), bark, cover)


def _swaying(
    layer: np.ndarray, rng: np.random.Generator, n_frames: int, speed: float | np.ndarray
) -> list[np.ndarray]:
    """The whole crown leans to and fro while each bough swings in its own small circle."""
    phases = 1.6 * look_up(smooth_noise(rng, 22))
    lean = rng.uniform(0, 2 * np.pi)
    layers = []
    for time in range(n_frames):
        swing = phases + 0.6 * time
        sideways = 1.6 * np.cos(swing) + 2.5 * (1 - ROWS / HEIGHT) * np.sin(lean + 0.25 * time)
        rows, columns = ROWS + speed * 1.3 * np.sin(swing), COLUMNS + speed * sideways
        layers.append(look_up(layer, rows, columns, cv2.BORDER_REFLECT))
    return layers
