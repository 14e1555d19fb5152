"""A model that follows a tracked object's looks without forgetting those it was given."""

import numpy as np

from mtlab.contour.default.ferns import Ferns, calibrate, look_up
from mtlab.contour.default.settings import TrackerSettings
from mtlab.contour.features import describe, feature_shares
from mtlab.contour.masks import scattered_sample

_FLOOR = 1e-4  # added to each cell of a histogram
_GIVEN = 6  # samples of the given frame, for each that a later frame gives
_KEPT_FOR = 24  # frames that a sample stays in the reservoir, on average


class Appearance:
    """The densities of one object and its surroundings, over `describe`'s features.

    Each frame is learnt together with samples of the given one, so that the model cannot drift
    away, and with samples of the object in earlier ones, so that it regains parts that it lost.
    """

    def __init__(self, settings: TrackerSettings, picture: np.ndarray, mask: np.ndarray) -> None:
        self._settings, self._rng = settings, np.random.default_rng(settings.seed)
        self._count = min(max(2 * int(np.count_nonzero(mask)), 200), settings.samples)
        features = describe(picture, settings.feature_sides)
        inside, outside = (self._sample(features, side, _GIVEN) for side in (mask, ~mask))
        size = settings.ferns, int(np.log2(self._count)) + 2
        shares = feature_shares(picture.shape[2])
        self._ferns = Ferns.between(inside, outside, shares, size, self._rng)
        self._given = self._ferns.cells(inside), self._ferns.cells(outside)
        self._model = self._given_model = self._ferns.histogram(self._given[0])
        self._recent = self._given[0][:, : self._count].copy()  # a reservoir of later frames
        self._ratio = self._ferns.fitted_ratio(*self._given, _FLOOR, settings.learning_rate)
        self._first = self.likeness(self.histogram(self._ferns.cells(features), mask), 1)
        self.usual = 0.7 * self._first  # the recent likeness of clear views

    def cells(self, picture: np.ndarray) -> np.ndarray:
        """The (ferns, H × W) cells of a picture's pixels."""
        return self._ferns.cells(describe(picture, self._settings.feature_sides))

    def dissimilarity(self, cells: np.ndarray) -> np.ndarray:
        """ln(p_m / p_b) of each pixel."""
        return look_up(self._ratio, cells)

    def afresh(self, cells: np.ndarray, outside: np.ndarray) -> np.ndarray:
        """ln(p_m / p_b) with p_b from ``outside`` alone, for surroundings never seen before."""
        model = np.hstack([self._recent, self._recent, self._recall(0, 2)])
        back = self._sample(cells, outside, 4)
        table = self._ferns.fitted_ratio(model, back, _FLOOR, self._settings.learning_rate)
        return look_up(table, cells).reshape(outside.shape)

    def histogram(self, cells: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The density of the pixels in ``mask``."""
        return self._ferns.histogram(self._sample(cells, mask))

    def likeness(self, histogram: np.ndarray, size: float) -> float:
        """An IoU of histograms: the model's, and that of a region of ``size`` times its area."""
        return _overlap(self._model, histogram, size)

    def likeness_as_given(self, histogram: np.ndarray) -> float:
        """`likeness` to the given frame's object, at any size, as a share of what it was there."""
        return _overlap(self._given_model, histogram, 1) / self._first

    def learn(self, cells: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> None:
        """Take in one frame's pixels of the object and of its surroundings."""
        settings = self._settings
        front, back = self._sample(cells, inside), self._sample(cells, outside)
        above = np.concatenate([front, self._recall(0), self._recent], axis=1)
        below = np.concatenate([back, self._recall(1)], axis=1)
        calibrate(self._ratio, above, below, settings.learning_rate)
        target = (self._ferns.histogram(front) + self._given_model) / 2
        self._model = self._model + settings.adaptation * (target - self._model)
        renewed = self._count // _KEPT_FOR
        self._recent[:, self._rng.integers(self._count, size=renewed)] = front[:, :renewed]

    def _sample(self, values: np.ndarray, mask: np.ndarray, times: int = 1) -> np.ndarray:
        return values.take(scattered_sample(mask, times * self._count, self._rng.random()), axis=1)

    def _recall(self, side: int, times: int = 1) -> np.ndarray:
        first = int(self._rng.random() * (_GIVEN - times) * self._count)
        return self._given[side][:, first : first + times * self._count]


def _overlap(model: np.ndarray, histogram: np.ndarray, size: float) -> float:
    common = float(np.minimum(np.float32(size) * histogram, model).sum()) / len(model)
    return common / (1 + size - common)
