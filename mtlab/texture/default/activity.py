"""Activity: how much a place changes, against what still ground would.

Still ground changes too, by noise, and by its gradient times the error in steadying. So a flat sky
and a rocky bank both have an activity near 0, and calm water does not. It is measured on a grid of
half the size, where noise is low, and over the whole clip, where slow waves show.
"""

from typing import NamedTuple

import cv2
import numpy as np

from mtlab.numerics.images import noise_level, resize
from mtlab.texture.default.settings import Settings
from mtlab.texture.field.data import MotionData, once
from mtlab.texture.frames.light import without_shading

_SIDE = (5, 5)
_SHORT_SHARE = 1 / 6  # of the change within bursts, beside that between them
_COARSE_NOISE = 0.07  # the share of white noise's variance that is left on the coarse grid
_SHADING = 1.8  # coarse pixels; smoother change may be light
_MOVING = (0.02, 0.15)  # shares of moving pixels, from "still" to "moving"
_RIM = 4  # coarse pixels


class _Ground(NamedTuple):
    detail: np.ndarray  # (B, h, w): the pictures less their mean, and less any shading
    change: np.ndarray  # (B, h, w): half the mean square of each burst's changes
    gradient: np.ndarray  # (h, w): the mean picture's, squared
    noise: float
    contrast: float
    allowed: np.ndarray | float  # 0 where the user's own dead zone leaves no motion
    travel: float  # of the camera, in coarse pixels


def clip_activity(data: MotionData, settings: Settings) -> np.ndarray:
    """The log of 1 plus the ratio of change to that of still ground, (h, w), over all bursts."""
    ground = _ground(data)
    share = max(_SHORT_SHARE, 1 / len(ground.change))
    return _log_ratio(
        np.square(ground.detail).mean(0) + share * ground.change.mean(0), ground, settings
    )


def noise_share(data: MotionData) -> float:
    """The share of white noise in the change of the picture's livelier parts."""
    return 2 * _ground(data).noise / (float(np.quantile(data.mean_power[::4, ::4], 0.9)) or 1.0)


def _log_ratio(power: np.ndarray, ground: _Ground, settings: Settings) -> np.ndarray:
    noise = np.float32(_COARSE_NOISE * ground.noise)
    least = noise + settings.faint**2 * ground.contrast or 1.0
    # Blurring spreads strong change over the ground beside it, and erosion takes that back.
    excess = (cv2.erode(cv2.blur(power, _SIDE), np.ones((3, 3), np.uint8)) - noise).clip(0)
    # The calmer of the sharp places show how well this clip is aligned.
    sharp = ground.gradient > ground.gradient.mean()
    slip = 4 * np.quantile(excess[sharp] / ground.gradient[sharp], 0.25) if sharp.any() else 0
    parallax = settings.parallax * ground.travel
    slip = np.clip(slip, settings.misalignment**2 / 6, settings.misalignment**2 + parallax**2)
    return np.log1p(
        ground.allowed * excess / (np.float32(least) + np.float32(slip) * ground.gradient)
    )


@once
def _ground(data: MotionData) -> _Ground:
    coarse = data.coarse
    mean = coarse.greys.mean(0)
    detail = np.array([without_shading(grey, mean, _SHADING) for grey in coarse.greys])
    if data.shadowed:  # a deep shadow's penumbra is too curved for one pass
        detail = np.array([without_shading(grey, mean, _SHADING) for grey in detail])
        # At the picture's edge a penumbra is seen from one side only, and cannot be undone.
        inner = (detail - mean)[:, _RIM:-_RIM, _RIM:-_RIM]
        if min(inner.shape[1:]) > _RIM:
            detail = mean + np.pad(inner, ((0, 0), (_RIM, _RIM), (_RIM, _RIM)), "reflect")
    down, right = (cv2.Sobel(mean, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (0, 1))
    gradient = np.abs(cv2.blur(down * down + right * right, _SIDE))
    noise = np.median([noise_level(burst[0]) for burst in data.changes[::3]]) ** 2 / 2
    change = np.square(coarse.changes).mean(1) / 2
    allowed: np.ndarray | float = 1.0
    if data.settings.given:
        moving = resize((data.motion != 0).astype(np.float32).mean((0, 1)), mean.shape)
        allowed = np.interp(cv2.blur(moving, _SIDE), _MOVING, [0, 1]).astype(np.float32)
    contrast = float(mean[coarse.trusted].var())
    return _Ground(
        detail - mean, change, gradient, float(noise), contrast, allowed, data.travel / 2
    )
