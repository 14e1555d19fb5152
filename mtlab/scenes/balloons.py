"""A many-coloured hot-air balloon that drifts past plain ones and, far off, its twin."""

from collections.abc import Sequence

import numpy as np

from mtlab.scenes.foliage import sky
from mtlab.scenes.paint import COLUMNS, ROWS, expose, fractal_noise, look_up, over, ramp, tint

_GORES = [(0.86, 0.13, 0.12), (0.98, 0.80, 0.12), (0.13, 0.17, 0.58), (0.95, 0.46, 0.10)]
_PURPLE = [(0.62, 0.22, 0.66), (0.70, 0.32, 0.72)]
_TEAL = [(0.05, 0.55, 0.50), (0.90, 0.93, 0.90)]
_RED = [(0.86, 0.13, 0.12), (0.90, 0.93, 0.90)]
_CROSSING = 19  # frames that the large balloon takes to cross the middle of the picture


def render(
    rng: np.random.Generator, times: range, occluded: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Frames, and labels for each: 1 on the large balloon, and 2 to 5 on the others.

    If ``occluded``, the purple balloon flies in front of the large one, and not beside it.
    """
    land = _landscape(rng)
    row, column, turn = rng.uniform(92, 100), rng.uniform(92, 100), rng.uniform(0, 6)
    distant, key = np.zeros(land.shape[:2], np.uint8), int(rng.integers(2**32))
    distant[_paint_balloon(land, (42, 288), 17, _GORES, turn + 1)] = 2
    distant[_paint_balloon(land, (178, 280), 15, _RED, turn)] = 3
    frames = np.empty((len(times), *land.shape), np.uint8)
    objects = np.array([distant] * len(times))
    for frame, labels, time in zip(frames, objects, times, strict=True):
        picture, spin = land.copy(), time / _CROSSING
        way = _way(spin)
        purple = (row - 26 - 18 * way, column - 58 + 6 * way)
        teal = (128 + 10 * way, 205 - 12 * way)
        centre = (row + 12 * np.sin(5 * way) - 6 * way, column + 92 * way)
        if not occluded:
            labels[_paint_balloon(picture, purple, 15, _PURPLE, 0)] = 4
        labels[_paint_balloon(picture, teal, 22, _TEAL, spin)] = 5
        labels[_paint_balloon(picture, centre, 48 + 5 * way, _GORES, turn + 0.7 * spin)] = 1
        if occluded:
            labels[_paint_balloon(picture, (centre[0] - 6, centre[1] + 8), 21, _PURPLE, 0)] = 4
        frame[:] = expose(picture, key, time)
    return frames, objects


def _way(crossings: float) -> float:
    """How far the balloons have drifted: evenly up to 1, then smoothly to and fro, in view."""
    if crossings <= 1:
        return crossings
    middle, reach = 0.6, 0.65
    phase = np.arcsin((1 - middle) / reach)
    return middle + reach * np.sin(phase + (crossings - 1) / (reach * np.cos(phase)))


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
