"""Fast densities in many dimensions: histograms over random partitions, called ferns.

A fern asks each pixel the same few yes-or-no questions about its features, and the answers spell
the number of a cell. A log density is the mean, over the ferns, of a table entry for that cell.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mtlab.contour.masks import GOLDEN
from mtlab.numerics.compiled import kernel

_BLOCK = 1024  # pixels whose features stay in the cache while every fern reads them
_UNIT = 4096  # features are compared as 16-bit integers, which is quicker, so they end at ±8
_SURE = 6  # log odds; a sample that is told apart as well as this teaches nothing


@dataclass(frozen=True, eq=False)
class Ferns:
    """The (ferns, depth) features that are asked about, and the threshold of each question."""

    features: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def between(
        cls,
        inside: np.ndarray,
        outside: np.ndarray,
        shares: np.ndarray,
        size: tuple[int, int],
        rng: np.random.Generator,
    ) -> Self:
        """Put each threshold between two of the (D, N) samples, one from either side."""
        ends = [side[:, :: side.shape[1] // 64 + 1] for side in (inside, outside)]
        odds = np.cumsum(shares * (np.ptp(np.hstack(ends), axis=1) > 1e-4) + 1e-9)
        features = np.searchsorted(odds, odds[-1] * rng.random(size))
        first, second = (
            side[features, (side.shape[1] * rng.random(size)).astype(int)]
            for side in (inside, outside)
        )
        # The jitter keeps a threshold off the very value of a flat region.
        thresholds = first + rng.random(size) * (second - first) + rng.normal(0, 0.004, size)
        return cls(features, (_UNIT * thresholds.clip(-7, 7)).astype(np.int16))

    def cells(self, features: np.ndarray) -> np.ndarray:
        """The (ferns, N) cells of (D, N) features."""
        cells = np.zeros((len(self.features), features.shape[1]), np.uint16)
        _answer(np.ascontiguousarray(features, np.float32), self.features, self.thresholds, cells)
        return cells

    def histogram(self, cells: np.ndarray) -> np.ndarray:
        """The share of the samples in each cell of each fern."""
        counts = np.zeros((len(cells), 1 << self.features.shape[1]), np.float32)
        _count(np.ascontiguousarray(cells), counts)
        counts /= max(cells.shape[1], 1)
        return counts

    def fitted_ratio(
        self, above: np.ndarray, below: np.ndarray, floor: float, rate: float
    ) -> np.ndarray:
        """The calibrated table of the log ratio of two sets of cells' densities."""
        table = log_ratio(self.histogram(above), self.histogram(below), floor)
        calibrate(table, above, below, rate)
        calibrate(table, above, below, rate / 2)
        return table


@kernel
def look_up(table: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """For each of N pixels, the mean of its cells' entries in ``table``."""
    total, share = np.zeros(cells.shape[1], np.float32), np.float32(1 / len(table))
    for fern in range(len(cells)):
        entries, cell = table[fern], cells[fern]
        for n in range(len(total)):
            total[n] += share * entries[cell[n]]
    return total


def log_ratio(above: np.ndarray, below: np.ndarray, floor: float) -> np.ndarray:
    """The table of ln(p / q) for two histograms, with ``floor`` added to each cell."""
    return np.log((above + floor) / (below + floor))


@kernel
def calibrate(table: np.ndarray, above: np.ndarray, below: np.ndarray, rate: float) -> None:
    """Improve a table of log ratios, in place, by logistic regression on two sides' cells.

    With the sides weighted equally, the log odds that tell them apart are the log ratio of their
    densities. One pass corrects what averaging the ferns blurs, and lets telling features count.
    """
    ferns = len(table)
    for turn in range(above.shape[1] + below.shape[1]):
        cells, target = (above, 1) if turn % 2 else (below, 0)
        place = turn // 2 * GOLDEN
        n, total = int((place - int(place)) * cells.shape[1]), np.float32(0)
        for fern in range(ferns):
            total += table[fern, cells[fern, n]]
        if (total if target else -total) < _SURE * ferns:
            change = np.float32(rate * (target - 1 / (1 + np.exp(-total / ferns))))
            for fern in range(ferns):
                table[fern, cells[fern, n]] += change


@kernel
def _answer(
    values: np.ndarray, features: np.ndarray, thresholds: np.ndarray, cells: np.ndarray
) -> None:
    block, unit = np.empty((len(values), _BLOCK), np.int16), np.float32(_UNIT)
    for start in range(0, values.shape[1], _BLOCK):
        for feature in range(len(values)):
            exact, rounded = values[feature, start : start + _BLOCK], block[feature]
            for n in range(len(exact)):
                rounded[n] = min(max(np.int32(unit * exact[n]), np.int32(-32767)), np.int32(32767))
        for fern in range(len(features)):
            cell = cells[fern, start : start + _BLOCK]
            for question in range(features.shape[1]):
                value, threshold = block[features[fern, question]], thresholds[fern, question]
                for n in range(len(cell)):
                    cell[n] = np.uint16(cell[n] + cell[n] + np.uint16(value[n] > threshold))


@kernel
def _count(cells: np.ndarray, counts: np.ndarray) -> None:
    for n in range(cells.shape[1]):
        for fern in range(len(cells)):
            counts[fern, cells[fern, n]] += np.float32(1)
