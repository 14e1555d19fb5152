"""Gaussian mixtures fitted by expectation maximisation: the paper's densities."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

COMPONENTS = 6
MIN_VARIANCE = 1e-4  # of channels scaled to 0-1; a flat region must not have infinite density
OUTLIER_SHARE = 1e-3  # spread evenly over the unit cube, which bounds every log ratio
_BLOCK = 30_000  # statistics at a time: they stay in the cache, and BLAS starts no threads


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
        statistics, groups = _statistics(samples), np.zeros(len(samples), int)
        for count in range(1, components + 1):
            mixture = cls._maximise(statistics, groups == np.arange(count)[:, None], floor)
            spreads, axes = np.linalg.eigh(mixture.covariances)
            widest = np.argmax(spreads[:, -1] * np.sqrt(mixture.weights))
            beyond = (samples - mixture.means[widest]) @ axes[widest, :, -1] > 1e-4
            groups[(groups == widest) & beyond] = count
        return mixture.refit(samples, steps)

    def refit(self, samples: np.ndarray, steps: int) -> Self:
        """Take EM steps from this mixture."""
        mixture, statistics = self, _statistics(samples)
        for _ in range(steps):
            shares = mixture._expect(statistics, -np.inf)[1]
            mixture = self._maximise(statistics, shares / shares.sum(axis=0), self.floor)
        return mixture

    def _expect(self, statistics: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
        """The largest ln(w_k p_k), or ``least`` if larger, and each w_k p_k as a share of that."""
        joint = self._coefficients @ statistics
        peak = joint.max(axis=0, initial=least)
        joint -= peak
        return peak, np.exp(np.maximum(joint, -40, out=joint), out=joint)

    @cached_property
    def _coefficients(self) -> np.ndarray:
        """Each component's ln(w_k p_k) is linear in `_statistics`."""
        precisions, centres = np.linalg.inv(self.covariances), self.means - 0.5
        linear = np.einsum("kij,kj->ki", precisions, centres)
        volumes = np.linalg.slogdet(2 * np.pi * self.covariances)[1]
        constant = np.log(self.weights) - (volumes + np.sum(linear * centres, axis=1)) / 2
        quadratic = -precisions.reshape(len(linear), -1) / 2
        return np.column_stack([constant, linear, quadratic])

    @classmethod
    def _maximise(cls, statistics: np.ndarray, shares: np.ndarray, floor: float) -> Self:
        channels = int(np.sqrt(len(statistics) - 1))
        sums = shares @ statistics.T
        counts = sums[:, :1] + 1e-9
        centres, squares = np.hsplit(sums[:, 1:] / counts, [channels])
        spread = squares.reshape(-1, channels, channels) - centres[:, :, None] * centres[:, None]
        return cls(
            counts[:, 0] / counts.sum(), centres + 0.5, spread + floor * np.eye(channels), floor
        )


def log_densities(mixtures: list[GaussianMixture], samples: np.ndarray) -> np.ndarray:
    """ln p of (N, C) samples under each of M mixtures, as (M, N)."""
    result = np.empty((len(mixtures), len(samples)), np.float32)
    floor = float(np.log(OUTLIER_SHARE))
    for block in _blocks(samples):
        statistics = _statistics(samples[block])
        for row, mixture in zip(result, mixtures, strict=True):
            peak, shares = mixture._expect(statistics, floor)
            row[block] = peak + np.log(shares.sum(axis=0) + np.exp(np.maximum(floor - peak, -40)))
    return result


def _blocks(samples: np.ndarray) -> Iterator[slice]:
    size = max(_BLOCK // (samples.shape[1] + 1) ** 2, 256)
    return (slice(start, start + size) for start in range(0, len(samples), size))


def _statistics(samples: np.ndarray) -> np.ndarray:
    """1, x and the products x_i x_j of each sample, as columns.

    Narrow components make large terms that cancel, so in float32 each processor would give other
    ratios, and in time another outline.
    """
    values = np.ascontiguousarray(samples.T, float) - 0.5
    products = (values[:, None] * values).reshape(-1, len(samples))
    return np.vstack([np.ones_like(values[0]), values, products])
