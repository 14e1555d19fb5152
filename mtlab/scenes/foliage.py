"""Tree crowns, drawn leaf by leaf, and the park behind them."""

import cv2
import numpy as np

from mtlab.numerics.images import resize
from mtlab.scenes.paint import (
    COLUMNS,
    HEIGHT,
    ROWS,
    WIDTH,
    fractal_noise,
    look_up,
    over,
    ramp,
    tint,
)

_LEAVES = [(0.03, 0.09, 0.04), (0.13, 0.29, 0.08), (0.36, 0.54, 0.15), (0.74, 0.83, 0.38)]
_OVERSAMPLE = 2


def sky(rng: np.random.Generator) -> np.ndarray:
    """Blue sky that pales towards the horizon, with thin cloud."""
    blue = tint(ROWS / HEIGHT, [(0.36, 0.58, 0.88), (0.62, 0.78, 0.94), (0.86, 0.91, 0.95)])
    cloud = look_up(fractal_noise(rng, 30, 5), 1.5 * ROWS, 0.55 * COLUMNS)
    return over(blue, (0.97, 0.97, 0.98), 0.85 * ramp(cloud, 0.2, 1.9))


def with_lawn(picture: np.ndarray, rng: np.random.Generator, horizon: float) -> np.ndarray:
    """``picture`` with grass below the row ``horizon``."""
    patches = look_up(fractal_noise(rng, 10), 3 * ROWS, 0.8 * COLUMNS)
    grass = tint(0.55 + 0.06 * patches + 0.002 * (ROWS - horizon), _LEAVES)
    return over(picture, grass, ramp(ROWS, horizon - 1, horizon + 1))


def crown(
    rng: np.random.Generator,
    centre: tuple[float, float],
    radii: tuple[float, float],
    leaf: float = 2.2,
) -> np.ndarray:
    """A crown of sunlit clumps as (H, W, 4): RGB times opacity, and opacity."""
    n_clumps, n_leaves = int(radii[0] * radii[1] / (15 * leaf**2)), 70
    angle = 2.4 * np.arange(n_clumps) + rng.normal(0, 0.1, n_clumps)  # golden angle: no bare side
    reach = np.sqrt(np.linspace(1, 0, n_clumps))
    clumps = reach[:, None] * np.stack([np.sin(angle), np.cos(angle)], -1)
    angle, reach = rng.uniform(0, 1, (2, n_clumps, n_leaves))
    leaves = np.sqrt(reach)[..., None] * np.stack(
        [np.sin(2 * np.pi * angle), np.cos(2 * np.pi * angle)], -1
    )
    sun = np.array([-0.85, -0.5])
    light = 0.47 + 0.17 * (clumps @ sun)[:, None] + 0.25 * (leaves @ sun)
    light += rng.normal(0, 0.11, light.shape) + rng.normal(0, 0.05, (n_clumps, 1))
    places = centre + clumps[:, None] * radii + leaves * leaf * np.array([4.6, 6.4])
    tips = rng.normal(0, 0.5 * leaf, places.shape)
    ends = _OVERSAMPLE * np.concatenate([places - tips, places + tips], -1).reshape(-1, 4)

    canvas = np.zeros((_OVERSAMPLE * HEIGHT, _OVERSAMPLE * WIDTH, 4), np.uint8)
    middle, core = (
        [int(_OVERSAMPLE * a) for a in pair[::-1]] for pair in (centre, 0.88 * np.array(radii))
    )
    cv2.ellipse(canvas, middle, core, 0, 0, 360, (12, 30, 12, 255), -1)
    in_view = (np.abs(places - (HEIGHT / 2, WIDTH / 2)) < (HEIGHT / 2 + 9, WIDTH / 2 + 9)).all(-1)
    colours, ends = (255 * tint(light[in_view], _LEAVES)).tolist(), ends[in_view.ravel()]
    for (y0, x0, y1, x1), colour in zip(ends.astype(int).tolist(), colours, strict=True):
        cv2.line(canvas, (x0, y0), (x1, y1), (*colour, 255), round(_OVERSAMPLE * leaf))
    small = resize(canvas, (HEIGHT, WIDTH))
    return cv2.GaussianBlur(small.astype(np.float32) / 255, (3, 3), 0.6)


def with_layer(picture: np.ndarray, layer: np.ndarray) -> np.ndarray:
    """``picture`` behind a layer such as `crown` gives."""
    return picture * (1 - layer[..., 3:]) + layer[..., :3]
