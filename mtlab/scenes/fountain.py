"""A stone fountain in a park: drops on ballistic arcs above a rippling pool."""

from collections.abc import Callable

import cv2
import numpy as np

from mtlab.numerics.images import resize
from mtlab.scenes.foliage import crown, sky, with_lawn, with_layer
from mtlab.scenes.paint import (
    COLUMNS,
    HEIGHT,
    ROWS,
    WIDTH,
    ellipse,
    film,
    fractal_noise,
    look_up,
    over,
    ramp,
    smooth_noise,
    tint,
)

_STONE = [(0.22, 0.20, 0.18), (0.58, 0.54, 0.47), (0.88, 0.85, 0.77)]
_POOL = [(0.08, 0.24, 0.30), (0.30, 0.54, 0.62), (0.88, 0.95, 0.98)]
_POOL_ROW, _NOZZLE_ROW = 192, 112
_GRAVITY = 0.075  # pixels per frame squared


def render(rng: np.random.Generator, times: range) -> tuple[np.ndarray, np.ndarray]:
    """Frames, and labels that are 1 on the spray and the pool."""
    axis = rng.uniform(150, 170)
    grain = 0.04 * look_up(fractal_noise(rng, 6, 3))
    park = _with_basin(_park(rng), axis, grain)
    pool = ellipse(_POOL_ROW, axis, 21, 112)
    pedestal, pedestal_cover = _pedestal(axis, grain)
    chop = smooth_noise(rng, 4)
    rings = np.hypot(COLUMNS - axis, 4.5 * (ROWS - _POOL_ROW))
    spray_at = _spray(rng, axis)

    def draw(time: int) -> tuple[np.ndarray, np.ndarray]:
        spray = spray_at(time)
        wobble = look_up(chop, 1.5 * (ROWS - 0.6 * time), 0.7 * COLUMNS + 0.6 * time)
        ripples = 0.45 + 0.06 * np.sin(0.3 * rings - 0.9 * time + wobble) + 0.13 * wobble
        picture = over(over(park, tint(ripples, _POOL), pool), pedestal, pedestal_cover)
        return over(picture, (0.94, 0.97, 1.0), 1 - np.exp(-spray)), spray

    frames, spray = film(draw, times, rng)
    wet = (cv2.GaussianBlur(spray, (0, 0), 1.5) > 0.08) | (pool > 0.5)
    # The gaps between jets belong to the curtain of water.
    curtain = np.maximum.accumulate(wet, 1) & np.maximum.accumulate(wet[:, ::-1], 1)[:, ::-1]
    return frames, curtain


def _park(rng: np.random.Generator) -> np.ndarray:
    picture = sky(rng)
    for row, column in [(100, 20), (100, 300), (78, 110), (74, 205), (140, 160)]:
        radii = (66, 62) if row < 140 else (24, 170)  # four trees and a hedge
        leaves = crown(rng, (row + rng.uniform(-6, 6), column), radii, 2.4)
        picture = with_layer(picture, leaves * [0.6, 0.64, 0.7, 1])
    return with_lawn(picture.astype(np.float32), rng, horizon=150)


def _with_basin(picture: np.ndarray, axis: float, grain: np.ndarray) -> np.ndarray:
    across = (COLUMNS - axis) / 126
    joints = ramp(np.abs(np.sin(9 * np.arcsin(np.clip(across, -1, 1)))), 0.12, 0)
    picture = over(picture, (0.05, 0.12, 0.05), 0.5 * ellipse(_POOL_ROW + 17, axis + 7, 29, 132))
    wall = np.max([ellipse(_POOL_ROW + drop, axis, 28, 124) for drop in range(0, 16, 3)], axis=0)
    picture = over(picture, tint(0.42 - 0.2 * across - 0.2 * joints + grain, _STONE), wall)
    picture = over(picture, tint(0.85 + grain, _STONE), ellipse(_POOL_ROW - 1, axis, 28, 127))
    return over(picture, tint(0.3 + grain, _STONE), ellipse(_POOL_ROW - 2, axis, 22, 114))


def _pedestal(axis: float, grain: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Colour and opacity of a turned stem that carries a bowl."""
    rows = np.array([0, 2, 14, 15, 19, 27, 33, 42, 56, 70, 76, 83, 84]) + _NOZZLE_ROW
    half_width = np.interp(ROWS, rows, [0, 3, 5, 40, 39, 27, 8, 6, 11, 7, 17, 19, 0])
    across = (COLUMNS - axis) / np.maximum(half_width, 1)
    stone = tint(0.45 - 0.35 * across + grain, _STONE)
    return stone, np.clip(half_width - np.abs(COLUMNS - axis), 0, 1)


def _spray(rng: np.random.Generator, axis: float) -> Callable[[int], np.ndarray]:
    """The optical depth of the drops at any time, smeared along their paths by the shutter."""
    n_drops, n_jets = 11000, 30
    turn = 2 * np.pi * (rng.integers(n_jets, size=n_drops) + rng.normal(0, 0.27, n_drops)) / n_jets
    upright = rng.random(n_drops) < 0.22
    outward = np.where(upright, rng.uniform(0, 0.5, n_drops), rng.normal(0.92, 0.04, n_drops))
    upward = np.where(upright, 3.7, 3.15) + rng.normal(0, 0.08, n_drops)
    fall = _POOL_ROW - _NOZZLE_ROW + 13 * outward * np.sin(turn)
    flight = (upward + np.sqrt(upward**2 + 2 * _GRAVITY * fall)) / _GRAVITY
    born, size = rng.uniform(0, flight), rng.exponential(0.36, n_drops)
    shutter = np.linspace(0, 2.2, 6)[:, None]

    def at(time: int) -> np.ndarray:
        age = (born + 0.7 * time + shutter) % flight
        rows = _NOZZLE_ROW - upward * age + _GRAVITY * age**2 / 2
        columns = axis + outward * np.cos(turn) * age
        cells = (2 * rows).astype(int) * 2 * WIDTH + (2 * columns).astype(int)
        drops = np.bincount(cells.ravel(), np.tile(size, len(shutter)), 4 * HEIGHT * WIDTH)
        fine = cv2.GaussianBlur(drops.reshape(2 * HEIGHT, -1).astype(np.float32), (0, 0), 1.2)
        return 2.6 * resize(fine, (HEIGHT, WIDTH))

    return at
