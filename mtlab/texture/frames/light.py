"""Changes of light between two aligned pictures: flicker, exposure and passing shadows."""

from typing import NamedTuple

import cv2
import numpy as np

from mtlab.numerics.images import resize

_BLOCKS = 600
_SURE = 1.5  # how many times the blocks' disagreement a change of the whole picture must be
_SHADOWED = 0.025  # the least share of the blocks that must show a shadow
_FAINT = 0.003  # a smaller change of gain in a block is no sign of one
_GROUND = 0.1  # in a block of ground, less than this share of the detail changes
_BRIGHT = 0.9  # of the brightest pixel; above it, a pixel may be clipped


class Light(NamedTuple):
    """A picture is ``gain`` times the one before, plus ``offset``; a ``shadow`` is a local gain."""

    gain: float
    offset: float
    shadow: np.ndarray | None

    def undo(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """``after`` as it would look in the light of ``before``."""
        relit = (after - np.float32(self.offset)) / np.float32(self.gain)
        if self.shadow is not None:
            relit /= resize(self.shadow, after.shape)
        # A clipped pixel follows the light part of the way, or not at all.
        bright = after > _BRIGHT * after.max()
        ends = after[bright], relit[bright]
        relit[bright] = np.clip(before[bright], np.minimum(*ends), np.maximum(*ends))
        return relit


def light_change(before: np.ndarray, after: np.ndarray, usable: np.ndarray) -> Light | None:
    """What light explains of the change between two pictures, or None if that is next to nothing.

    Light changes a whole block alike, and motion does not. So each block's mean change counts by
    how little else changes in it.
    """
    side = max(round(np.sqrt(before.size / _BLOCKS)), 4)
    shape = before.shape[0] // side, before.shape[1] // side
    if min(shape) < 4:
        return None

    def means(picture: np.ndarray) -> np.ndarray:
        return resize(picture[: shape[0] * side, : shape[1] * side], shape).astype(float)

    change = after - before
    level, step = means(before), means(change)
    squares, products = means(before * before), means(before * change)
    brightest = np.abs(level).max()
    counted = (means(usable.astype(np.float32)) > 0.99) & (np.abs(level) > 0.03 * brightest)
    if counted.sum() < 16:
        return None
    rest = (means(change * change) - products**2 / np.maximum(squares, 1e-30)).clip(0)
    rest += 0.3 * np.quantile(rest[counted], 0.25) + (1e-4 * brightest) ** 2
    slopes = np.array(np.gradient(level))[:, counted]
    gain, offset = _whole_picture(level[counted], step[counted], slopes, 1 / np.sqrt(rest[counted]))
    left = step - (gain - 1) * level - offset
    # A shadow scales the detail within a block as it scales the block's mean. Steam does not.
    detail = (squares - level**2).clip(1e-30)
    scaling = (products - level * step) / detail - (gain - 1)
    darkening = np.divide(left, level, out=np.zeros(shape), where=counted)
    shadow = None
    if _agree(darkening, scaling, counted & (rest < _GROUND * detail)):
        shadow = _smooth_gain(darkening, counted * level**2 / rest)
        left = means(after / resize(shadow, after.shape) - before) - (gain - 1) * level - offset
        darkening = np.divide(left, level, out=np.zeros(shape), where=counted)
        shadow *= _smooth_gain(darkening, counted * level**2 / rest)
    return None if (gain, offset) == (1, 0) and shadow is None else Light(gain, offset, shadow)


def _whole_picture(
    level: np.ndarray, step: np.ndarray, slopes: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
    """The gain and offset that the blocks agree on, or 1 and 0."""
    # A camera changes the gain far more often than the black level, so the offset is held back.
    unit = np.sqrt(np.mean(level**2))
    design, target = np.array([level / unit, 0.3 + 0 * level]) * weights, step * weights
    terms = np.array([np.median(step / level) * unit, 0])
    for _ in range(2):
        errors = np.abs(target - terms @ design)
        robust = design / (1 + (errors / (2 * np.median(errors) + 1e-9)) ** 2) ** 2
        normal = robust @ design.T
        terms = np.linalg.solve(normal + 1e-4 * np.trace(normal) * np.eye(2), robust @ target)
    gain = float(1 + terms[0] / unit)
    # A ramp that slides also brightens all over.
    slopes = slopes * weights
    slide = np.linalg.lstsq(slopes @ slopes.T, slopes @ target)[0] @ slopes
    lit, *unlit = np.median(np.abs([target - terms @ design, target, target - slide]), 1)
    sure = min(unlit) > _SURE * lit + 1e-3
    return (gain, float(0.3 * terms[1])) if sure and 0.5 < gain < 2 else (1.0, 0.0)


def _agree(darkening: np.ndarray, scaling: np.ndarray, ground: np.ndarray) -> bool:
    """Whether enough blocks of ground darken or brighten, with their detail scaled to match."""
    changed = ground & (np.abs(darkening) > _FAINT)
    matched = changed & (np.abs(scaling - darkening) < 0.6 * np.abs(darkening))
    return bool(matched.sum() >= max(_SHADOWED * ground.size, 0.4 * changed.sum()))


def _smooth_gain(darkening: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each block's gain. Where things move, weights are low and nearby ground decides."""

    def smooth(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values, (0, 0), 0.6) + 0.02 * cv2.GaussianBlur(values, (0, 0), 2)

    weights = weights / (weights + np.median(weights[weights > 0]) / 4)
    return (
        (1 + smooth(darkening * weights) / (smooth(weights) + 1e-4)).clip(0.5, 2).astype(np.float32)
    )
