"""Fast densities in many dimensions: histograms over random partitions, called ferns.

A fern asks each pixel the same few yes-or-no questions about its features, and the answers spell
the number of a cell. A log density is the mean, over the ferns, of a table entry for that cell.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mtlab.numerics.compiled import kernel

_BLOCK = 2048  # pixels whose features stay in the cache while every fern reads them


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
        spread = (
            np.ptp(inside, axis=1) + np.ptp(outside, axis=1) + abs(inside[:, 0] - outside[:, 0])
        )
        odds = shares * (spread > 1e-4) + 1e-9
        features = rng.choice(len(odds), size, p=odds / odds.sum())
        first, second = (
            side[features, rng.integers(side.shape[1], size=size)] for side in (inside, outside)
        )
        # The jitter keeps a threshold off the very value of a flat region.
        thresholds = first + rng.random(size) * (second - first) + rng.normal(0, 0.004, size)
        return cls(features, thresholds.astype(np.float32))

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
        self,
        above: np.ndarray,
        below: np.ndarray,
        floor: float,
        rate: float,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """The `calibrated` table of the log ratio of two sets of cells' densities."""
        table = log_ratio(self.histogram(above), self.histogram(below), floor)
        return calibrated(calibrated(table, above, below, rate, rng), above, below, rate / 2, rng)


def look_up(table: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """For each of N pixels, the mean of its cells' entries in ``table``."""
    total = np.zeros(cells.shape[1], np.float32)
    _add_entries(np.asarray(table / len(table), np.float32), np.ascontiguousarray(cells), total)
    return total


def log_ratio(above: np.ndarray, below: np.ndarray, floor: float) -> np.ndarray:
    """The table of ln(p / q) for two histograms, with ``floor`` added to each cell."""
    return np.log((above + floor) / (below + floor))


def calibrated(
    table: np.ndarray, above: np.ndarray, below: np.ndarray, rate: float, rng: np.random.Generator
) -> np.ndarray:
    """A table of log ratios after one pass of logistic regression on the two sides' cells.

    With the sides weighted equally, the log odds that tell them apart are the log ratio of their
    densities. The pass corrects what averaging the ferns blurs, and lets telling features count.
    """
    table = np.array(table, np.float32)
    counts = above.shape[1], below.shape[1]
    rates = np.array([min(sum(counts) / (2 * count), 10) * rate for count in counts])
    cells = np.ascontiguousarray(np.hstack([above, below]))
    _regress(table, cells, counts[0], rates, rng.permutation(sum(counts)))
    return table


@kernel
def _answer(
    values: np.ndarray, features: np.ndarray, thresholds: np.ndarray, cells: np.ndarray
) -> None:
    for start in range(0, values.shape[1], _BLOCK):
        for fern in range(len(features)):
            cell = cells[fern, start : start + _BLOCK]
            for question in range(features.shape[1]):
                value = values[features[fern, question], start : start + _BLOCK]
                threshold = thresholds[fern, question]
                for n in range(len(cell)):
                    cell[n] = np.uint16(cell[n] + cell[n] + np.uint16(value[n] > threshold))


@kernel
def _count(cells: np.ndarray, counts: np.ndarray) -> None:
    for n in range(cells.shape[1]):
        for fern in range(len(cells)):
            counts[fern, cells[fern, n]] += np.float32(1)


@kernel
def _add_entries(table: np.ndarray, cells: np.ndarray, total: np.ndarray) -> None:
    for fern in range(len(cells)):
        entries, cell = table[fern], cells[fern]
        for n in range(len(total)):
            total[n] += entries[cell[n]]


@kernel
def _regress(
    table: np.ndarray, cells: np.ndarray, above: int, rates: np.ndarray, order: np.ndarray
) -> None:
    ferns = len(cells)
    for n in order:
        total = np.float32(0)
        for fern in range(ferns):
            total += table[fern, cells[fern, n]]
        belief = 1 / (1 + np.exp(-total / ferns))
        change = np.float32(rates[0] * (1 - belief) if n < above else -rates[1] * belief)
        if abs(change) > 1e-3:
            for fern in range(ferns):
                table[fern, cells[fern, n]] += change
