"""The space-time shape of change: the covariance of 3 × 3 patches of consecutive differences.

It is a small autoregression of the brightness, which sees direction and grain where normal flow
sees speed. Each patch is scaled to unit size, so uneven contrast within a texture does not count.
"""

import numpy as np

from mtlab.numerics.compiled import kernel
from mtlab.numerics.sampling import spread_sample
from mtlab.texture.field.data import MotionData, once

PATCH_PIXELS = 9
_FLOOR = 0.003  # white flicker at this share of the mean power makes all still places alike
_BATCH = 2**14  # patches that fit the processor's cache
_SHRINKAGE = 0.03


class Patches:
    """The patches of (B, 1 or 2, H, W) changes, each a vector of ``size`` 9 or 18."""

    def __init__(self, changes: np.ndarray, trusted: np.ndarray) -> None:
        self.bursts, self.size = len(changes), PATCH_PIXELS * changes.shape[1]
        self._padded = np.pad(changes, [(0, 0), (0, 0), (1, 1), (1, 1)], "reflect")
        sites = spread_sample(trusted, 8000 // len(changes))
        weights = np.full((len(changes), 1, len(sites)), 1 / (len(changes) * len(sites)))
        covariance = self._scatter(sites[None], weights)[0]
        self._flicker = _FLOOR * np.trace(covariance) / self.size or 1.0
        powers, axes = np.linalg.eigh(covariance + self._flicker * np.eye(self.size))
        # Symmetric whitening keeps each coordinate at its own place and time.
        self._colouring = axes * np.sqrt(powers) @ axes.T
        self._whitening = axes / np.sqrt(powers) @ axes.T
        self._lengths = self._squared_lengths(self._whitening @ self._whitening)

    def whitened_shapes(self, sites: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The mean covariance of unit patches in each row of (N, S) ``sites``, as (N, D, D).

        It is relative to the whole picture's. ``weights`` broadcast to (B, N, S).
        """
        scales = weights / self._lengths.reshape(len(self._lengths), -1)[:, sites]
        flicker = scales.sum((0, 2))[:, None, None] * self._flicker * np.eye(self.size)
        totals = self._whitening @ (self._scatter(sites, scales) + flicker) @ self._whitening
        totals *= self.size / np.trace(totals, axis1=1, axis2=2)[:, None, None]
        return totals + _SHRINKAGE * np.eye(self.size)

    def shape(self, sites: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The shape at S ``sites`` under (B or 1, S) ``weights``; it holds for other data."""
        whitened = self.whitened_shapes(sites[None], weights[:, None])[0]
        return _unit_volume(self._colouring @ whitened @ self._colouring)

    def log_likelihood(self, shape: np.ndarray) -> np.ndarray:
        """The (B, H, W) log density, a coordinate, of each patch's direction under a `shape`."""
        whitened = _unit_volume(self._whitening @ shape @ self._whitening)
        precision = self._whitening @ np.linalg.solve(whitened, self._whitening)
        return -0.5 * np.log(self._squared_lengths(precision) / self._lengths)

    def _scatter(self, sites: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of outer products over each row of ``sites`` and all bursts."""
        scales, sums = np.sqrt(weights).astype(np.float32), []
        batch = max(_BATCH // (sites.shape[1] * len(self._padded)), 1)
        scaled = np.empty((batch, len(self._padded), self.size, sites.shape[1]), np.float32)
        rows, columns = np.divmod(sites, self._padded.shape[-1] - 2)
        corners = (rows * self._padded.shape[-1] + columns).astype(np.uint32)
        for first in range(0, len(sites), batch):
            part = slice(first, first + batch)
            patches = scaled[: len(corners[part])]
            _gather(self._padded, corners[part], np.ascontiguousarray(scales[:, part]), patches)
            sums.append((patches @ patches.swapaxes(2, 3)).sum(1, dtype=float))
        return np.concatenate(sums)

    def _squared_lengths(self, precision: np.ndarray) -> np.ndarray:
        bursts, _, height, width = self._padded.shape
        lengths = np.full(
            (bursts, height - 2, width - 2), self._flicker * np.trace(precision), np.float32
        )
        _add_squares(self._padded, np.linalg.cholesky(precision).astype(np.float32), lengths)
        return lengths


@once
def single_patches(data: MotionData) -> Patches:
    """The patches of each burst's last change alone, which cost a quarter as much."""
    return Patches(data.changes[:, -1:], data.trusted)


def shape_divergence(one: np.ndarray, other: np.ndarray) -> float:
    """The symmetrised KL divergence, a coordinate, between Gaussians of these shapes."""
    one, other = _unit_volume(one), _unit_volume(other)
    traces = np.trace(np.linalg.solve(one, other)) + np.trace(np.linalg.solve(other, one))
    return max(0.0, float(traces) / (4 * len(one)) - 0.5)


def _unit_volume(covariance: np.ndarray) -> np.ndarray:
    return covariance / np.exp(np.linalg.slogdet(covariance)[1] / len(covariance))


@kernel
def _gather(
    padded: np.ndarray, corners: np.ndarray, scales: np.ndarray, patches: np.ndarray
) -> None:
    bursts, depth, _, width = padded.shape
    for burst in range(bursts):
        for entry in range(PATCH_PIXELS * depth):
            shifted = padded[burst, entry // 9].ravel()[entry % 9 // 3 * width + entry % 3 :]
            for group in range(len(corners)):
                line, places, scale = (
                    patches[group, burst, entry],
                    corners[group],
                    scales[burst, group],
                )
                for site in range(len(line)):
                    line[site] = scale[site] * shifted[places[site]]


@kernel
def _add_squares(padded: np.ndarray, factor: np.ndarray, lengths: np.ndarray) -> None:
    """Add |factorᵀ patch|² at every pixel; ``factor`` is lower triangular."""
    bursts, height, width = lengths.shape
    line = np.empty(width, np.float32)
    for burst in range(bursts):
        for y in range(height):
            for i in range(len(factor)):
                for x in range(width):
                    line[x] = 0
                for j in range(i - i % 3, len(factor), 3):
                    row = padded[burst, j // 9, y + j % 9 // 3]
                    left, middle, right = factor[j, i], factor[j + 1, i], factor[j + 2, i]
                    for x in range(width):
                        line[x] += left * row[x] + middle * row[x + 1] + right * row[x + 2]
                for x in range(width):
                    lengths[burst, y, x] += line[x] * line[x]
