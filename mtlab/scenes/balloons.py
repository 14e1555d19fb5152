"""A many-coloured hot-air balloon that drifts past plain ones and, far off, its twin."""

from collections.abc import Sequence

import numpy as np

from mtlab.scenes.foliage import sky
from mtlab.scenes.paint import COLUMNS, ROWS, film, fractal_noise, look_up, over, ramp, tint

_GORES = [(0.86, 0.13, 0.12), (0.98, 0.80, 0.12), (0.13, 0.17, 0.58), (0.95, 0.46, 0.10)]
_PURPLE = [(0.62, 0.22, 0.66), (0.70, 0.32, 0.72)]
_TEAL = [(0.05, 0.55, 0.50), (0.90, 0.93, 0.90)]
_RED = [(0.86, 0.13, 0.12), (0.90, 0.93, 0.90)]


def render(rng: np.random.Generator, n_frames: int = 20) -> tuple[np.ndarray, np.ndarray]:
    """Frames, and a mask of the large balloon in each."""
    land = _landscape(rng)
    row, column, turn = rng.uniform(92, 100), rng.uniform(92, 100), rng.uniform(0, 6)
    _paint_balloon(land, (42, 288), 17, _GORES, turn + 1)
    _paint_balloon(land, (178, 280), 15, _RED, turn)
    pictures, masks = [], []
    for time in np.linspace(0, 1, n_frames):
        picture = land.copy()
        _paint_balloon(picture, (row - 26 - 18 * time, column - 58 + 6 * time), 15, _PURPLE, 0)
        _paint_balloon(picture, (128 + 10 * time, 205 - 12 * time), 22, _TEAL, time)
        centre = (row + 12 * np.sin(5 * time) - 6 * time, column + 92 * time)
        masks.append(_paint_balloon(picture, centre, 48 + 5 * time, _GORES, turn + 0.7 * time))
        pictures.append(picture)
    return film(pictures, rng), np.array(masks)


def _landscape(rng: np.random.Generator) -> np.ndarray:
    picture, relief = sky(rng), fractal_noise(rng, 40, 5)
    ridges = [
        (158, [(0.47, 0.57, 0.70), (0.60, 0.69, 0.79)]),
        (184, [(0.24, 0.41, 0.38), (0.40, 0.55, 0.45)]),
        (212, [(0.13, 0.30, 0.12), (0.42, 0.56, 0.22)]),
    ]
    for row, colours in ridges:
        skyline = row + 8 * look_up(relief, 0 * ROWS + 3 * row, 0.6 * COLUMNS)
        slopes = tint(0.5 + 0.22 * look_up(relief, 5 * ROWS + row, 2 * COLUMNS), colours)
        picture = over(picture, slopes, ramp(ROWS - skyline, -1, 1))
    return picture


def _paint_balloon(
    picture: np.ndarray,
    centre: tuple[float, float],
    radius: float,
    gores: Sequence[Sequence[float]],
    turn: float,
) -> np.ndarray:
    """Paint a balloon into ``picture`` and return its mask."""
    top, left = (max(int(middle - radius) - 2, 0) for middle in centre)
    box = np.s_[top : top + int(2.8 * radius) + 4, left : left + int(2 * radius) + 5]
    down, right = (ROWS[box] - centre[0]) / radius, (COLUMNS[box] - centre[1]) / radius
    dome = np.sqrt(np.clip(1 - down**2, 0, 1))
    taper = np.interp(down, [0.55, 1.32, 1.46, 1.47, 1.7, 1.72], [0.835, 0.2, 0.12, 0.16, 0.14, 0])
    half_width = np.where(down < 0.55, dome, taper)
    across = np.clip(right / np.maximum(half_width, 1e-3), -1, 1)
    panel = (np.arcsin(across) + turn) * 8 / np.pi
    cloth = np.array(gores, np.float32)[np.floor(panel).astype(int) % len(gores)]
    cloth = over(cloth, 0.75 * np.array(gores[-1]), down > 1.46)
    light = 0.86 - 0.13 * across - 0.07 * down + 0.07 * np.abs(np.sin(np.pi * panel))
    cover = np.clip((half_width - np.abs(right)) * radius + 0.5, 0, 1) * (half_width > 0)
    picture[box] = over(picture[box], cloth * light[..., None], cover)
    mask = np.zeros(picture.shape[:2], bool)
    mask[box] = cover > 0.5
    return mask
