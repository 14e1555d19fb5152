"""The space-time shape of change: the covariance of 3 × 3 patches of consecutive differences.

It is a small autoregression of the brightness, which sees direction and grain where normal flow
sees speed. Each patch is scaled to unit size, so uneven contrast within a texture does not count.
"""

import numpy as np

from mtlab.numerics.compiled import kernel

PATCH_PIXELS = 9
_FLOOR = 0.003  # white flicker at this share of the mean power makes all still places alike
_SHRINKAGE = 0.01


class Patches:
    """The (H × W, B, D) patches of (B, 1 or 2, H, W) changes, whitened over the whole picture."""

    def __init__(self, changes: np.ndarray, trusted: np.ndarray) -> None:
        self.size = PATCH_PIXELS * changes.shape[1]
        self.values = np.empty((trusted.size, len(changes), self.size), np.float32)
        _gather(np.pad(changes, [(0, 0), (0, 0), (1, 1), (1, 1)], "reflect"), self.values)
        sample = self.values[thinned(np.flatnonzero(trusted), 20_000 // len(changes))]
        sample = sample.reshape(-1, self.size).astype(float)
        covariance = sample.T @ sample / len(sample)
        floor = _FLOOR * np.trace(covariance) / self.size or 1.0
        powers, axes = np.linalg.eigh(covariance + floor * np.eye(self.size))
        # Symmetric whitening keeps each coordinate at its own place and time.
        self.colouring = axes * np.sqrt(powers) @ axes.T
        self.whitening = axes / np.sqrt(powers) @ axes.T
        self.flicker = floor * self.whitening @ self.whitening
        for block in self._blocks():
            block[:] = block @ self.whitening.astype(np.float32)
        self.lengths = _dot(self.values, self.values) + np.float32(np.trace(self.flicker))

    def whitened_shape(self, sites: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The mean covariance of unit patches at ``sites``, under (sites, B or 1) ``weights``."""
        scales = weights / self.lengths[sites]
        scaled = (self.values[sites] * np.sqrt(scales)[..., None]).reshape(-1, self.size)
        total = scaled.T @ scaled + scales.sum() * self.flicker
        return total * (self.size / np.trace(total)) + _SHRINKAGE * np.eye(self.size)

    def shape(self, sites: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """`whitened_shape` for the differences themselves, so that it holds for other footage."""
        return _unit_volume(self.colouring @ self.whitened_shape(sites, weights) @ self.colouring)

    def log_likelihood(self, shape: np.ndarray) -> np.ndarray:
        """The (B, H × W) log density, a coordinate, of each patch's direction under a `shape`."""
        precision = np.linalg.inv(_unit_volume(self.whitening @ shape @ self.whitening))
        single = precision.astype(np.float32)
        distances = np.concatenate([_dot(block @ single, block) for block in self._blocks()])
        distances += np.float32(np.sum(precision * self.flicker))
        return -0.5 * np.log(distances.reshape(self.lengths.shape) / self.lengths).T

    def _blocks(self) -> list[np.ndarray]:
        """Views of ``values`` that fit the processor's cache."""
        flat = self.values.reshape(-1, self.size)
        return [flat[first : first + 2048] for first in range(0, len(flat), 2048)]


def shape_divergence(one: np.ndarray, other: np.ndarray) -> float:
    """The symmetrised KL divergence, a coordinate, between Gaussians of these shapes."""
    one, other = _unit_volume(one), _unit_volume(other)
    traces = np.trace(np.linalg.solve(one, other)) + np.trace(np.linalg.solve(other, one))
    return max(0.0, float(traces) / (4 * len(one)) - 0.5)


def thinned(sites: np.ndarray, most: int) -> np.ndarray:
    """At most ``most`` of ``sites``, spread by the golden ratio so that no stripes are picked."""
    if len(sites) <= most:
        return sites
    return sites[np.sort((np.arange(most) * 0.6180339887498949 % 1 * len(sites)).astype(int))]


def _unit_volume(covariance: np.ndarray) -> np.ndarray:
    return covariance / np.exp(np.linalg.slogdet(covariance)[1] / len(covariance))


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...d,...d->...", first, second)


@kernel
def _gather(padded: np.ndarray, patches: np.ndarray) -> None:
    bursts, depth, height, width = padded.shape
    for y in range(height - 2):
        for burst in range(bursts):
            for x in range(width - 2):
                site = y * (width - 2) + x
                for t in range(depth):
                    for v in range(3):
                        for u in range(3):
                            patches[site, burst, 9 * t + 3 * v + u] = padded[burst, t, y + v, x + u]
