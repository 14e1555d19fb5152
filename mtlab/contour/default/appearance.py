"""A model that follows a tracked object's looks without forgetting those it was given."""

import numpy as np

from mtlab.contour.default.ferns import Ferns, calibrated, look_up
from mtlab.contour.default.settings import TrackerSettings
from mtlab.contour.features import describe, feature_shares
from mtlab.numerics.compiled import kernel

_FERNS, _DEPTH = 20, 11
_SAMPLES = 1200  # of each side in a frame; fewer for a small object
_FLOOR = 1e-4  # added to each cell of a histogram


def draw(mask: np.ndarray, rng: np.random.Generator, count: int = _SAMPLES) -> np.ndarray:
    """Flat indices of ``count`` pixels spread over ``mask``, or over all if it is empty."""
    return _spread(mask.ravel(), rng.random(count))


@kernel
def _spread(mask: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    pixels, total = np.empty(len(mask) + 1, np.int64), 0
    for index in range(len(mask)):
        pixels[total] = index
        total += mask[index]
    picks, step = np.empty(len(offsets), np.int64), (total or len(mask)) / len(offsets)
    for n in range(len(picks)):
        pick = min(int((n + offsets[n]) * step), (total or len(mask)) - 1)
        picks[n] = pixels[pick] if total else pick
    return picks


def _overlap(model: np.ndarray, front: np.ndarray, size: float) -> float:
    common = float(np.minimum(np.float32(size) * front, model).sum()) / len(model)
    return common / (1 + size - common)


class Appearance:
    """The densities of one object and its surroundings, over `describe`'s features.

    Half of all that it learns comes from the given frame, so that it cannot drift away.
    """

    def __init__(
        self,
        settings: TrackerSettings,
        picture: np.ndarray,
        mask: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._settings, self._rng = settings, rng
        features = self.describe(picture)
        self._count = int(np.clip(2 * np.count_nonzero(mask), 200, _SAMPLES))
        inside, outside = (features[:, draw(side, rng, 5 * self._count)] for side in (mask, ~mask))
        size = _FERNS, min(int(np.log2(self._count)) + 2, _DEPTH)
        self.ferns = Ferns.between(inside, outside, feature_shares(picture.shape[2]), size, rng)
        self._given = self.ferns.cells(inside), self.ferns.cells(outside)
        self._model = self._given_model = self.ferns.histogram(self._given[0])
        self._recent = self._recall(0, 2 * self._count)
        self._ratio = self.ferns.fitted_ratio(*self._given, _FLOOR, settings.learning_rate, rng)
        self._first = self.likeness(self.ferns.cells(features), mask, 1)
        self.usual = 0.7 * self._first  # the recent likeness of clear views

    def describe(self, picture: np.ndarray) -> np.ndarray:
        """The features that the ferns ask about."""
        return describe(picture, self._settings.feature_sides)

    def dissimilarity(self, cells: np.ndarray) -> np.ndarray:
        """ln(p_m / p_b) of each pixel."""
        return look_up(self._ratio, cells)

    def afresh(self, cells: np.ndarray, outside: np.ndarray) -> np.ndarray:
        """ln(p_m / p_b) with p_b from ``outside`` alone, for surroundings never seen before."""
        model = np.hstack([self._recent, self._recall(0, 2 * self._count)])
        back = self._draw(cells, outside, 4)
        table = self.ferns.fitted_ratio(
            model, back, _FLOOR, self._settings.learning_rate, self._rng
        )
        return look_up(table, cells).reshape(outside.shape)

    def likeness(self, cells: np.ndarray, mask: np.ndarray, size: float) -> float:
        """An IoU of histograms: the model's, and that of ``mask`` at ``size`` times its area."""
        return _overlap(self._model, self.ferns.histogram(self._draw(cells, mask)), size)

    def likeness_as_given(self, cells: np.ndarray, mask: np.ndarray) -> float:
        """`likeness` to the given frame's object, at any size, as a share of what it was there."""
        front = self.ferns.histogram(self._draw(cells, mask))
        return _overlap(self._given_model, front, 1) / self._first

    def learn(self, cells: np.ndarray, mask: np.ndarray, lesson: np.ndarray) -> None:
        """Take in one frame. ``lesson`` is positive on the object, negative off it, or near 0."""
        settings = self._settings
        inside = lesson > 0.3
        front, back = (
            self._draw(cells, inside if inside.any() else mask),
            self._draw(cells, lesson < -0.3),
        )
        above, below = (
            np.hstack([new, self._recall(k, self._count)]) for k, new in enumerate((front, back))
        )
        faded = (1 - settings.forgetting) * self._ratio
        self._ratio = calibrated(faded, above, below, settings.learning_rate, self._rng)
        target = (self.ferns.histogram(front) + self._given_model) / 2
        self._model = self._model + settings.adaptation * (target - self._model)
        renewed = front[:, ::6]
        self._recent[:, self._rng.integers(2 * self._count, size=renewed.shape[1])] = renewed

    def _draw(self, cells: np.ndarray, mask: np.ndarray, times: int = 1) -> np.ndarray:
        return cells.take(draw(mask, self._rng, times * self._count), axis=1)

    def _recall(self, side: int, count: int) -> np.ndarray:
        given = self._given[side]
        return given.take(self._rng.integers(given.shape[1], size=count), axis=1)
