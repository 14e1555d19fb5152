"""A model that follows a tracked object's looks without forgetting those it was given."""

import numpy as np

from mtlab.contour.default.ferns import Ferns, calibrated, log_ratio, look_up
from mtlab.contour.features import feature_shares

FERNS, DEPTH = 16, 11
SAMPLES = 1000  # a side, a frame
FLOOR = 1e-4  # added to each cell of a histogram
LEARNING_RATE = 0.5
FORGETTING = 0.02  # a frame, of the table of ln(p_m / p_b)
ADAPTATION = 0.05  # a frame, of the model's histogram


def draw(mask: np.ndarray, rng: np.random.Generator, count: int = SAMPLES) -> np.ndarray:
    """Flat indices of ``count`` pixels of ``mask``, with replacement; of any if it is empty."""
    pixels = np.flatnonzero(mask if mask.any() else ~mask)
    return pixels[np.sort(rng.integers(len(pixels), size=count))]


class Appearance:
    """The densities of one object and its surroundings, over `describe`'s features.

    Half of all that it learns comes from the given frame, so that it cannot drift away.
    """

    def __init__(
        self, features: np.ndarray, mask: np.ndarray, channels: int, rng: np.random.Generator
    ) -> None:
        self._rng = rng
        inside, outside = (features[:, draw(side, rng, 4 * SAMPLES)] for side in (mask, ~mask))
        self.ferns = Ferns.between(inside, outside, feature_shares(channels), (FERNS, DEPTH), rng)
        self._given = self.ferns.cells(inside), self.ferns.cells(outside)
        self._model = self._given_model = self.ferns.histogram(self._given[0])
        self._recent = self._recall(0, 2 * SAMPLES)
        self._ratio = self.ferns.fitted_ratio(*self._given, FLOOR, LEARNING_RATE, rng)

    def dissimilarity(self, cells: np.ndarray) -> np.ndarray:
        """ln(p_m / p_b) of each pixel."""
        return look_up(self._ratio, cells)

    def similarity(self, cells: np.ndarray, inside: np.ndarray) -> np.ndarray:
        """ln(p_m / p_f): against what ``inside`` has too much of, and for what it has lost."""
        front = 0.7 * self.ferns.histogram(self._draw(cells, inside)) + 0.3 * self._model
        return look_up(log_ratio(self._model, front, 3 * FLOOR), cells)

    def afresh(self, cells: np.ndarray, outside: np.ndarray) -> np.ndarray:
        """ln(p_m / p_b) with p_b from ``outside`` alone, for surroundings never seen before."""
        model = np.hstack([self._recent, self._recall(0, 2 * SAMPLES)])
        back = self._draw(cells, outside, 4 * SAMPLES)
        table = self.ferns.fitted_ratio(model, back, FLOOR, LEARNING_RATE, self._rng)
        return look_up(table, cells).reshape(outside.shape)

    def likeness(self, cells: np.ndarray, mask: np.ndarray, size: float) -> float:
        """An IoU of histograms: the model's, and that of ``mask`` at ``size`` times its area."""
        front = self.ferns.histogram(self._draw(cells, mask))
        common = float(np.minimum(np.float32(size) * front, self._model).sum()) / FERNS
        return common / (1 + size - common)

    def learn(self, cells: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> None:
        """Take in one frame."""
        front, back = self._draw(cells, inside), self._draw(cells, outside)
        above, below = (np.hstack([new, self._recall(k)]) for k, new in enumerate((front, back)))
        faded = (1 - FORGETTING) * self._ratio
        self._ratio = calibrated(faded, above, below, LEARNING_RATE, self._rng)
        target = (self.ferns.histogram(front) + self._given_model) / 2
        self._model = self._model + ADAPTATION * (target - self._model)
        renewed = front[:, ::6]
        self._recent[:, self._rng.integers(2 * SAMPLES, size=renewed.shape[1])] = renewed

    def _draw(self, cells: np.ndarray, mask: np.ndarray, count: int = SAMPLES) -> np.ndarray:
        return cells.take(draw(mask, self._rng, count), axis=1)

    def _recall(self, side: int, count: int = SAMPLES) -> np.ndarray:
        given = self._given[side]
        return given.take(self._rng.integers(given.shape[1], size=count), axis=1)
