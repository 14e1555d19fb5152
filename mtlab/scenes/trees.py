"""Two overlapping crowns that fill the frame, with the same leaves and the same speed.

The near tree's boughs swing sideways, and the far tree's up and down. A single pixel of a motion
map cannot show that, since leaves face every way. Only its likeness to its neighbours can.
"""

from collections.abc import Callable

import cv2
import numpy as np

from mtlab.scenes.foliage import crown, with_layer
from mtlab.scenes.paint import COLUMNS, ROWS, film, look_up, smooth_noise

_SWING, _WOBBLE = 1.4, 0.35  # pixels, along a bough's swing and across it
_FREQUENCY = 0.6  # radians a frame
_BOUGH = 10  # pixels that move in step


def render(rng: np.random.Generator, times: range) -> tuple[np.ndarray, np.ndarray]:
    """Frames, and labels that are 1 on the near tree."""
    far = crown(rng, (150, 90), (250, 290))
    near = crown(rng, (rng.uniform(150, 190), rng.uniform(300, 325)), (165, 160))
    far_at, near_at = _swaying(far, rng, _SWING, _WOBBLE), _swaying(near, rng, _WOBBLE, _SWING)

    def draw(time: int) -> tuple[np.ndarray, np.ndarray]:
        front = near_at(time)
        return with_layer(far_at(time)[..., :3], front), front[..., 3]

    frames, cover = film(draw, times, rng)
    return frames, cv2.GaussianBlur(cover, (0, 0), 2) > 0.5


def _swaying(
    layer: np.ndarray, rng: np.random.Generator, upward: float, sideways: float
) -> Callable[[int], np.ndarray]:
    """The layer at any time, as each bough goes round its own ellipse with these half-axes."""
    phases = 1.6 * look_up(smooth_noise(rng, _BOUGH))

    def at(time: int) -> np.ndarray:
        swing = phases + _FREQUENCY * time
        rows, columns = ROWS + upward * np.sin(swing), COLUMNS + sideways * np.cos(swing)
        return look_up(layer, rows, columns, cv2.BORDER_REFLECT)

    return at
