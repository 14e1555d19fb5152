"""Gaussian mixtures fitted by expectation maximisation: the paper's densities."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mtlab.numerics.compiled import kernel

COMPONENTS = 6
MIN_VARIANCE = 1e-4  # of channels scaled to 0-1; a flat region must not have infinite density
OUTLIER_SHARE = 1e-3  # spread evenly over the unit cube, which bounds every log ratio


@dataclass(frozen=True, eq=False)
class GaussianMixture:
    """Weights (K,), means (K, C) and covariances (K, C, C)."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    @classmethod
    def fit(cls, samples: np.ndarray, components: int = COMPONENTS, steps: int = 15) -> Self:
        """Fit (N, C) samples, starting from repeated splits along the widest axis."""
        groups = np.zeros(len(samples), int)
        for count in range(1, components):
            mixture = cls._maximise(samples, np.eye(count, dtype=np.float32)[groups])
            spreads, axes = np.linalg.eigh(mixture.covariances)
            widest = np.argmax(spreads[:, -1] * np.sqrt(mixture.weights))
            beyond = (samples - mixture.means[widest]) @ axes[widest, :, -1] > 1e-6
            groups[(groups == widest) & beyond] = count
        start = cls._maximise(samples, np.eye(components, dtype=np.float32)[groups])
        return start.refit(samples, steps)

    def refit(self, samples: np.ndarray, steps: int) -> Self:
        """Take EM steps from this mixture."""
        mixture = self
        for _ in range(steps):
            mixture = self._maximise(samples, mixture._expect(samples)[1])
        return mixture

    def log_density(self, samples: np.ndarray) -> np.ndarray:
        """ln p of each of (N, C) samples."""
        return np.logaddexp(self._expect(samples)[0], np.float32(np.log(OUTLIER_SHARE)))

    def _expect(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        whitening = np.linalg.inv(np.linalg.cholesky(self.covariances))
        scales = np.log(np.diagonal(whitening, axis1=1, axis2=2) / np.sqrt(2 * np.pi)).sum(axis=1)
        log_density = np.empty(len(samples), np.float32)
        shares = np.empty((len(samples), len(scales)), np.float32)
        samples = np.ascontiguousarray(samples, np.float32)
        peaks = scales + np.log(self.weights)
        _responsibilities(samples, peaks, self.means, whitening, shares, log_density)
        return log_density, shares

    @classmethod
    def _maximise(cls, samples: np.ndarray, shares: np.ndarray) -> Self:
        points, weighted = samples.astype(float), shares.T.astype(float)
        counts = weighted.sum(axis=1) + 1e-9
        means = weighted @ points / counts[:, None]
        squares = (weighted[:, None] * points.T) @ points / counts[:, None, None]
        spread = squares - means[:, :, None] * means[:, None]
        return cls(counts / counts.sum(), means, spread + MIN_VARIANCE * np.eye(points.shape[1]))


@kernel
def _responsibilities(
    samples: np.ndarray,
    peaks: np.ndarray,
    means: np.ndarray,
    whitening: np.ndarray,
    shares: np.ndarray,
    log_density: np.ndarray,
) -> None:
    components, channels = means.shape
    for n in range(len(samples)):
        best = -np.inf
        for k in range(components):
            value = peaks[k]
            for i in range(channels):
                whitened = 0.0
                for j in range(i + 1):
                    whitened += whitening[k, i, j] * (samples[n, j] - means[k, j])
                value -= 0.5 * whitened * whitened
            shares[n, k] = value
            best = max(best, shares[n, k])
        total = 0.0
        for k in range(components):
            shares[n, k] = np.exp(np.float32(max(shares[n, k] - best, -40.0)))
            total += shares[n, k]
        for k in range(components):
            shares[n, k] /= total
        log_density[n] = best + np.log(total)
