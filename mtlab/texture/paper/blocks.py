"""The paper's start (section 6.1): square blocks, clustered by the divergence between them."""

from collections.abc import Callable

import cv2
import numpy as np

from mtlab.numerics.gridcut import expansion_cut
from mtlab.texture.field import energy
from mtlab.texture.field.marginal import Marginal
from mtlab.texture.labels import squares

_STEPS = 15  # of k-means
_PRIOR = 0.02  # of a typical block's variance: keeps the correlations of a still block finite
_OVERLAP = 1.3  # in blocks: the width of the Gaussian with which neighbours' models are averaged
_BLOCK_GAMMA = 0.3  # the price of a boundary between two blocks, in units of their divergence


class Blocks:
    """Each block's sums of the field's 11 statistics, over the ``used`` pixels of (11, H, W)."""

    def __init__(
        self, statistics: np.ndarray, used: np.ndarray, marks: np.ndarray, side: int
    ) -> None:
        self._index = squares(used.shape, side)
        self._shape = (self._index[-1, 0] // (self._index[0, -1] + 1) + 1, self._index[0, -1] + 1)
        self._counts = np.bincount(self._index.ravel(), used.ravel())
        self._sums = np.array(
            [np.bincount(self._index.ravel(), (t * used).ravel()) for t in statistics]
        )
        self._marks = np.full(len(self._counts), -1)
        self._marks[self._index[marks >= 0]] = marks[marks >= 0]

    def by_marginals(self, n_classes: int) -> np.ndarray:
        """(H, W) labels by k-means under eq. 33.

        It starts from the blocks in order of speed and of their zeros; the tighter result is kept.
        """
        moving, squared, total = self._sums[[energy.A, energy.B, energy.C]]
        sums = np.array([self._counts, moving, total, -squared])
        typical = sums[3].sum() / moving.sum() if moving.any() else 1.0
        blocks = Marginal.from_sums(sums, typical)

        def divergences(members: np.ndarray) -> np.ndarray:
            return Marginal.from_sums((sums @ members)[..., None], typical).divergence(blocks)

        runs = [self._k_means(key, n_classes, divergences) for key in (blocks.sd, blocks.p_zero)]
        return min(runs, key=lambda run: run[1].min(0) @ self._counts)[0][self._index]

    def by_spatial_terms(self, n_classes: int) -> np.ndarray:
        """(H, W) labels by k-means under the divergence between the fields' spatial terms.

        To second order, that is half the squared Mahalanobis distance of their statistics.
        """
        points = self._whitened(self._correlations())
        weights = self._counts + 1e-9

        def divergences(members: np.ndarray) -> np.ndarray:
            sizes = weights @ members
            centres = (points * weights) @ members / np.maximum(sizes, 1e-9)
            halves = np.square(points[:, None] - centres[..., None]).sum(0) / 2
            return np.where(sizes[:, None] > 0, halves, 1e6) * (self._counts > 0)

        labels, costs = self._k_means(points[0], n_classes, divergences)
        prices, free = (
            np.full((4, *self._shape), _BLOCK_GAMMA),
            self._marks.reshape(self._shape) < 0,
        )
        for _ in range(3):
            grid = labels.reshape(self._shape)
            cut = expansion_cut(costs.reshape(-1, *self._shape), prices, grid, free=free).ravel()
            if len(np.unique(cut)) < len(np.unique(labels)):
                break
            labels, costs = cut, divergences(np.eye(n_classes)[cut])
        return labels[self._index]

    def _k_means(
        self, key: np.ndarray, n_classes: int, divergences: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Labels and (K, N) divergences, from equal shares of the blocks in order of ``key``."""
        order, labels = np.argsort(key, kind="stable"), np.empty(len(key), int)
        labels[order] = (
            (np.cumsum(self._counts[order]) - 1).clip(0) * n_classes // self._counts.sum()
        )
        labels[np.isin(labels, self._marks)] = n_classes  # scribbled classes start from scribbles
        for _ in range(_STEPS):
            labels = np.where(self._marks < 0, labels, self._marks)
            costs = divergences(np.eye(n_classes + 1)[labels, :n_classes])
            labels = costs.argmin(0)
        return np.where(self._marks < 0, labels, self._marks), costs

    def _correlations(self) -> np.ndarray:
        """The statistics of the four d and four h as correlations between neighbours, (8, N).

        In this form they ignore speed, which drifts within a texture, and their scatter depends
        little on the texture, so one covariance serves all.
        """
        means = self._sums / np.maximum(self._counts, 1)
        moving, power = means[energy.A], -means[energy.B]
        power = power + (_PRIOR * power.mean() or 1.0)
        mobility = (means[energy.D] - moving**2) / (moving * (1 - moving) + _PRIOR)
        values = np.arctanh(np.clip(means[energy.H] / power, -0.95, 0.95))
        return np.vstack([mobility, values])

    def _whitened(self, correlations: np.ndarray) -> np.ndarray:
        """Smoothed correlations in units of their scatter within a texture, the widest axis first.

        Adjacent blocks are mostly of one texture, so their differences show that scatter.
        """
        grid, seen = correlations.reshape(-1, *self._shape), self._counts.reshape(self._shape) > 0
        down, across = np.diff(grid, axis=1), np.diff(grid, axis=2)
        steps = np.hstack([down[:, seen[1:] & seen[:-1]], across[:, seen[:, 1:] & seen[:, :-1]]])
        scatter = steps @ steps.T / max(2 * steps.shape[1], 1)
        scatter += np.diag(1e-3 * np.diag(scatter) + 1e-9)
        cover, *sums = (cv2.GaussianBlur(m * seen, (0, 0), _OVERLAP).ravel() for m in (1.0, *grid))
        points = np.linalg.solve(np.linalg.cholesky(scatter), sums / np.maximum(cover, 1e-9))
        points = (points - points[:, seen.ravel()].mean(1, keepdims=True)) * seen.ravel()
        axes = np.linalg.eigh(points @ points.T)[1][:, ::-1]
        return (axes * np.sign(axes.sum(0) + 1e-12)).T @ points  # eigh's signs are arbitrary
