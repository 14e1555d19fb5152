"""Gaussian mixtures fitted by expectation maximisation: the paper's densities."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mtlab.numerics.compiled import kernel

COMPONENTS = 6
MIN_VARIANCE = 1e-4  # of channels scaled to 0-1; a flat region must not have infinite density
OUTLIER_SHARE = 1e-3  # spread evenly over the unit cube, which bounds every log ratio
_BLOCK = 3000  # samples at a time, which stay in the cache


@dataclass(frozen=True, eq=False)
class GaussianMixture:
    """Weights (K,), means (K, C) and covariances (K, C, C). EM adds ``floor`` to each variance."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    floor: float = MIN_VARIANCE

    @classmethod
    def fit(
        cls,
        samples: np.ndarray,
        components: int = COMPONENTS,
        steps: int = 15,
        floor: float = MIN_VARIANCE,
    ) -> Self:
        """Fit (N, C) samples, starting from repeated splits along the widest axis."""
        values, groups = _columns(samples), np.zeros(len(samples), int)
        for count in range(1, components + 1):
            shares = (groups == np.arange(count)[:, None]).astype(float)
            mixture = cls._maximise(values, shares, floor)
            spreads, axes = np.linalg.eigh(mixture.covariances)
            widest = np.argmax(spreads[:, -1] * np.sqrt(mixture.weights))
            beyond = (samples - mixture.means[widest]) @ axes[widest, :, -1] > 1e-4
            groups[(groups == widest) & beyond] = count
        return mixture.refit(samples, steps)

    def refit(self, samples: np.ndarray, steps: int) -> Self:
        """Take EM steps from this mixture."""
        mixture, values = self, _columns(samples)
        for _ in range(steps):
            shares = mixture._expect(values)[1]
            shares *= 1 / shares.sum(axis=0)
            mixture = self._maximise(values, shares, self.floor)
        return mixture

    def log_density(self, samples: np.ndarray) -> np.ndarray:
        """ln p of (N, C) samples, with `OUTLIER_SHARE` added to p."""
        result, least = np.empty(len(samples), np.float32), math.log(OUTLIER_SHARE)
        for start in range(0, len(samples), _BLOCK):
            peak, shares = self._expect(_columns(samples[start : start + _BLOCK]), least)
            result[start : start + _BLOCK] = peak + np.log(shares.sum(0) + np.exp(least - peak))
        return result

    def _expect(self, values: np.ndarray, least: float = -np.inf) -> tuple[np.ndarray, np.ndarray]:
        """The largest ln(w_k p_k), or ``least`` if larger, and each w_k p_k as a share of that."""
        peak, joint = _log_joint(values, self.means, *self._whitening, least)
        return peak, np.exp(joint, out=joint)

    @cached_property
    def _whitening(self) -> tuple[np.ndarray, np.ndarray]:
        """Each component's inverse Cholesky factor, and its ln(w_k p_k) at its mean."""
        inverses = np.linalg.inv(np.linalg.cholesky(self.covariances))
        heights = np.log(inverses.diagonal(0, 1, 2) / math.sqrt(2 * math.pi)).sum(axis=1)
        return inverses, np.log(self.weights) + heights

    @classmethod
    def _maximise(cls, values: np.ndarray, shares: np.ndarray, floor: float) -> Self:
        counts = shares.sum(axis=1) + 1e-9
        means = shares @ values.T / counts[:, None]
        spreads = _scatter(values, shares, means) / counts[:, None, None]
        return cls(counts / counts.sum(), means, spreads + floor * np.eye(len(values)), floor)


def _columns(samples: np.ndarray) -> np.ndarray:
    """(C, N) in float64: in float32 each processor would give other ratios, and other outlines."""
    return np.ascontiguousarray(samples.T, float)


@kernel
def _log_joint(
    values: np.ndarray, means: np.ndarray, inverses: np.ndarray, heights: np.ndarray, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's largest ln(w_k p_k), and the (K, N) amounts by which the others fall short."""
    channels, count = values.shape
    joint, peak, white = np.empty((len(means), count)), np.full(count, least), np.empty(count)
    for k in range(len(means)):
        row, height = joint[k], heights[k]
        for i in range(channels):
            for j in range(i + 1):
                value, factor, mean = values[j], inverses[k, i, j], means[k, j]
                for n in range(count):
                    white[n] = (white[n] if j else 0.0) + factor * (value[n] - mean)
            for n in range(count):
                row[n] = (row[n] if i else height) - 0.5 * white[n] * white[n]
        for n in range(count):
            peak[n] = max(peak[n], row[n])
    for k in range(len(means)):
        row = joint[k]
        for n in range(count):
            row[n] = max(row[n] - peak[n], -40.0)
    return peak, joint


@kernel
def _scatter(values: np.ndarray, shares: np.ndarray, means: np.ndarray) -> np.ndarray:
    """For each component, the sum of the samples' (x − mean)(x − mean)ᵀ times their shares."""
    sums = np.empty((len(means), len(values), len(values)))
    for k in range(len(means)):
        for i in range(len(values)):
            for j in range(i + 1):
                total, first, second = 0.0, means[k, i], means[k, j]
                for n in range(values.shape[1]):
                    total += shares[k, n] * (values[i, n] - first) * (values[j, n] - second)
                sums[k, i, j] = sums[k, j, i] = total
    return sums
