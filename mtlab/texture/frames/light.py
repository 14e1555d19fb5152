"""Changes of light between two aligned pictures: flicker, exposure and passing shadows."""

from typing import NamedTuple

import cv2
import numpy as np

from mtlab.numerics.compiled import kernel
from mtlab.numerics.sampling import median

_BLOCKS = 600
_SURE = 1.5  # how many times the blocks' disagreement a change of the whole picture must be
_ONE_SIDED = 0.1  # the least share by which brighter blocks outnumber darker ones, or the reverse
_DARK = 0.03  # of the brightest block; a darker one says nothing of gain
_BRIGHT = 0.9  # of the brightest pixel; above it, a pixel may be clipped
_SHADOWED = 0.025  # the least share of the blocks that must show a shadow
_FAINT = 0.02  # a smaller change of a block's gain is no sign of one
_PENUMBRA = 1 / 60  # the finest scale of a shadow, in sides of the picture


class Light(NamedTuple):
    """A picture is ``gain`` times the one before, plus ``offset``, and may have a moving shadow."""

    gain: float = 1.0
    offset: float = 0.0
    shadow: bool = False

    def undo(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """``after`` as it would look in the light of ``before``."""
        if self == Light():
            return after
        relit = (after - np.float32(self.offset)) / np.float32(self.gain)
        # A clipped pixel follows the light part of the way, or not at all.
        bright = after > _BRIGHT * after.max()
        ends = after[bright], relit[bright]
        relit[bright] = np.clip(before[bright], np.minimum(*ends), np.maximum(*ends))
        for _ in range(2 * self.shadow):  # the second pass takes out the penumbra's curvature
            relit = without_shading(relit, before, np.sqrt(after.size) * _PENUMBRA)
        return relit


def without_shading(picture: np.ndarray, reference: np.ndarray, reach: float) -> np.ndarray:
    """``picture`` less what a smooth gain explains of its difference from ``reference``."""
    power = cv2.GaussianBlur(reference * reference, (0, 0), reach)
    gain = cv2.GaussianBlur((picture - reference) * reference, (0, 0), reach)
    return picture - reference * gain / (power + np.float32(1e-3 * power.mean() or 1))


def light_change(before: np.ndarray, after: np.ndarray, usable: np.ndarray) -> Light:
    """The gain and offset between two pictures, or 1 and 0 unless the whole picture shows them.

    Light changes a whole block alike, and motion does not. So each block's mean change counts by
    how little else changes in it.
    """
    blocks = _Blocks.of(before, after, usable)
    if blocks is None or abs(np.sign(blocks.step).mean()) < _ONE_SIDED:
        return Light()
    level, step, detail, shared, varied, *slopes = blocks
    if not 0.1 < np.sum(detail + 2 * shared + varied) / detail.sum() < 10:
        return Light()  # one of the pictures is blank, as in a flash
    rest = (varied - shared**2 / detail).clip(0)
    weights = (rest + 0.3 * np.sort(rest)[len(rest) // 4] + (1e-4 * level.max()) ** 2) ** -0.5
    # A camera changes the gain far more often than the black level, so the offset is held back.
    unit = np.sqrt(np.mean(level**2))
    design, target = np.array([level / unit, 0.3 + 0 * level]) * weights, step * weights
    terms = np.array([median(step / level) * unit, 0])
    for _ in range(2):
        errors = np.abs(target - terms @ design)
        robust = design / (1 + (errors / (2 * median(errors) + 1e-9)) ** 2) ** 2
        normal = robust @ design.T
        terms = np.linalg.solve(normal + 1e-4 * np.trace(normal) * np.eye(2), robust @ target)
    lit, gain = _SURE * median(np.abs(target - terms @ design)) + 1e-3, float(1 + terms[0] / unit)
    if median(np.abs(target)) <= lit or not 0.5 < gain < 2:
        return Light()
    # A ramp that slides also brightens all over.
    ramp = np.array(slopes) * weights
    slide = np.linalg.lstsq(ramp @ ramp.T, ramp @ target)[0] @ ramp
    return Light(gain, float(0.3 * terms[1])) if median(np.abs(target - slide)) > lit else Light()


def shadow_passes(before: np.ndarray, after: np.ndarray, usable: np.ndarray) -> bool:
    """Whether part of the ground has darkened or brightened between two pictures.

    A shadow scales the detail within a block as it scales the block's mean. Steam does not.
    """
    if (blocks := _Blocks.of(before, after, usable)) is None:
        return False
    level, step, detail, shared, varied, *_ = blocks
    ground = (detail + shared) ** 2 > 0.8 * detail * (detail + 2 * shared + varied)
    if not ground.any():
        return False
    darkening, scaling = (g[ground] - median(g[ground]) for g in (step / level, shared / detail))
    changed = np.abs(darkening) > _FAINT
    matched = changed & (np.abs(scaling - darkening) < 0.6 * np.abs(darkening))
    return bool(matched.sum() >= max(_SHADOWED * _BLOCKS, 0.4 * changed.sum()))


class _Blocks(NamedTuple):
    """Moments of the picture before and of its change, in each block that can show a gain."""

    level: np.ndarray
    step: np.ndarray  # the mean change
    detail: np.ndarray  # the picture's variance
    shared: np.ndarray  # its covariance with the change
    varied: np.ndarray  # the change's variance
    slope_down: np.ndarray
    slope_right: np.ndarray

    @classmethod
    def of(cls, before: np.ndarray, after: np.ndarray, usable: np.ndarray) -> "_Blocks | None":
        side = max(round(np.sqrt(before.size / _BLOCKS)), 4)
        shape = before.shape[0] // side, before.shape[1] // side
        if min(shape) < 4:
            return None
        sums = np.zeros((6, *shape))
        _add_blocks(np.ascontiguousarray(before), np.ascontiguousarray(after), usable, side, sums)
        level, step, squares, products, changes, share = sums / side**2
        counted = (share > 0.99) & (level > _DARK * np.abs(level).max())
        detail = np.maximum(squares - level**2, 1e-6 * squares)
        moments = level, step, detail, products - level * step, changes - step**2
        if counted.sum() < 16:
            return None
        return cls(*np.array([*moments, *np.gradient(level)])[:, counted])


@kernel
def _add_blocks(
    before: np.ndarray, after: np.ndarray, usable: np.ndarray, side: int, sums: np.ndarray
) -> None:
    """Each block's sums of the level and the change, their three products, and ``usable``."""
    columns = np.empty((6, sums.shape[2] * side), np.float32)
    for row in range(sums.shape[1]):
        columns.fill(0)
        for y in range(row * side, (row + 1) * side):
            for x in range(columns.shape[1]):
                level, change = before[y, x], after[y, x] - before[y, x]
                columns[0, x] += level
                columns[1, x] += change
                columns[2, x] += level * level
                columns[3, x] += level * change
                columns[4, x] += change * change
                columns[5, x] += usable[y, x]
        for term in range(6):
            for column in range(sums.shape[2]):
                for x in range(column * side, (column + 1) * side):
                    sums[term, row, column] += columns[term, x]
