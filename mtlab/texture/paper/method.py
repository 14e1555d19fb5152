"""The paper's method (section 6): one motion map, a start from blocks, and the cut of eq. 36."""

from dataclasses import dataclass

import cv2
import numpy as np

from mtlab.numerics.checks import InputError
from mtlab.numerics.coarsecut import coarse_to_fine_cut
from mtlab.numerics.gridcut import expansion_cut, labelling_cost
from mtlab.texture.field import energy
from mtlab.texture.field.calibration import Measurement
from mtlab.texture.field.data import MotionData, once
from mtlab.texture.field.marginal import Marginal
from mtlab.texture.field.model import MixedStateModel
from mtlab.texture.labels import separation
from mtlab.texture.method import Problem, Terms, TextureMethod
from mtlab.texture.paper.blocks import Blocks

_PAPERS_STATISTICS = 11  # the others tie a site to the map before
_LOST, _KEPT = 0.3, 0.5  # a class that would shrink below the first share keeps the second
_MEASUREMENT = Measurement(floor_share=0.08, floor_noise=0, noise_share=0.6, knee=3.0)


@dataclass(frozen=True)
class PaperMethod(TextureMethod):
    """The paper's method. Its settings are our own choices: see docs/texture-paper.md.

    Attributes
    ----------
    gamma : float
        γ of eq. 31, in square roots of the classes' mean log-likelihood ratio.
    blocks, spatial_blocks : int
        How many blocks lie along the picture's shorter side, in the start by marginals (eq. 33)
        and in that by spatial terms. With ``spatial_blocks=0`` only the first is tried.
    start_gamma : float
        γ in nats, where the energies of the two starts are compared.
    patch : int
        The side, in pixels, of the patches that stand as samples of a field in eq. 25.
    spatial : bool
        False sets every d and h to 0, which leaves a model of single pixels to compare with.
    max_rounds, tolerance, exact, first_pair_only, measurement
        As in `TextureMethod`.
    """

    gamma: float = 1.2
    blocks: int = 12
    spatial_blocks: int = 20
    start_gamma: float = 0.5
    patch: int = 13
    spatial: bool = True
    max_rounds: int = 1
    tolerance: float = 0.02
    exact: bool = True
    first_pair_only: bool = True
    measurement: Measurement = _MEASUREMENT

    def start(self, problem: Problem) -> np.ndarray:
        """Blocks, clustered by their marginals or by their spatial terms: the higher E wins."""
        if problem.n_classes is None:
            raise InputError("the paper's method cannot count classes: give n_classes as a number")
        data, marks = problem.data, problem.marks

        def blocks(count: int) -> Blocks:
            side = problem.block_size or max(min(marks.shape) // count, min(4, *marks.shape))
            return Blocks(_statistics(data), data.trusted, marks, side)

        starts = [blocks(self.blocks).by_marginals(problem.n_classes)]
        if self.spatial and self.spatial_blocks:
            starts.append(blocks(self.spatial_blocks).by_spatial_terms(problem.n_classes))
        return max(
            starts, key=lambda start: (len(np.unique(start)), self._start_energy(data, start))
        )

    def terms(self, problem: Problem, labels: np.ndarray) -> Terms:
        """D_i and E^ij of eq. 36, with the true ratio of the Zs in place of P(x = 0)."""
        data = problem.data
        regions = [(labels == k) & data.trusted for k in range(labels.max() + 1)]
        regions = [region if region.any() else labels == k for k, region in enumerate(regions)]
        models = [self._fit(data, region, 6000) for region in regions]
        phis = np.array([model.parameters for model in models], np.float32)
        energies = np.tensordot(phis[:, :_PAPERS_STATISTICS], _statistics(data), 1)
        evidence = energies - relative_log_partitions(energies, regions, self.patch)[:, None, None]
        evidence *= data.trusted
        # A fixed γ lets one of two similar classes swallow the picture.
        gamma = self.gamma * problem.smoothness * separation(evidence, labels, data.trusted) ** 0.5
        pairs = [[energy.pair_energies(phi, x) for x in data.x * data.trusted] for phi in phis]
        weights = np.maximum(gamma + np.mean(pairs, 1), 0)
        free = ~_anchors(evidence, weights, labels, self.patch)
        return Terms(evidence, weights, free=free, models=models)

    def tidy(self, labels: np.ndarray) -> np.ndarray:
        """Remove the specks that come of clipping negative weights to 0."""
        return cv2.medianBlur(labels, 5)

    def _fit(self, data: MotionData, region: np.ndarray, most: int) -> MixedStateModel:
        if self.spatial:
            return data.fit_field(region, most, 1e-3, temporal=False)
        single = Marginal.fit(data.x[:, region])  # eq. 16, for a site without neighbours
        b, c = 1 / (2 * single.sd**2), single.mean / single.sd**2
        a = np.log(1 / single.p_zero - 1) - energy.moving_log_odds(np.zeros(()), b, c)
        return MixedStateModel(a, b, c, (0,) * 4, (0,) * 4)

    def _start_energy(self, data: MotionData, labels: np.ndarray) -> float:
        """Eq. 32, with the pseudo-likelihood for each class's Q − log Z."""
        evidence = np.zeros((labels.max() + 1, *labels.shape))
        for k in np.unique(labels[data.trusted]):
            phi = self._fit(data, (labels == k) & data.trusted, 2000).parameters
            evidence[k] = energy.log_conditionals(phi, data.x, data.around).mean(0) * data.trusted
        return -labelling_cost(-evidence, np.full((4, *labels.shape), self.start_gamma), labels)


def _anchors(
    evidence: np.ndarray, weights: np.ndarray, labels: np.ndarray, patch: int
) -> np.ndarray:
    """The most typical pixels of each class that a free cut would all but remove.

    The loop's own remedy is to scale the weights down. But they hold the fields' V_ij, and
    without those a calm class wins wherever the motion is strong.
    """
    sizes, anchors = np.bincount(labels.ravel()), np.zeros(labels.shape, bool)
    pooled = np.array([cv2.blur(each, (patch, patch)) for each in evidence])
    solve = coarse_to_fine_cut if len(sizes) == 2 else expansion_cut
    for _ in range(len(sizes) - 1):
        cut = solve(-evidence, weights, labels, free=~anchors, sweeps=2)
        lost = np.flatnonzero(np.bincount(cut.ravel(), minlength=len(sizes)) < _LOST * sizes)
        for k in lost:
            lead = pooled[k] - np.delete(pooled, k, 0).max(0)
            anchors |= (labels == k) & (lead >= np.quantile(lead[labels == k], 1 - _KEPT))
        if not len(lost):
            break
    return anchors


@once
def _statistics(data: MotionData) -> np.ndarray:
    return energy.site_statistics(data.x, data.around)[:_PAPERS_STATISTICS].mean(1)


def relative_log_partitions(
    energies: np.ndarray, regions: list[np.ndarray], patch: int = PaperMethod.patch
) -> np.ndarray:
    """Each class's log Z a site, up to one constant, from the classes' own pixels.

    Eq. 25 gives Z′/Z as a mean over samples of one field. Bennett's acceptance ratio uses samples
    of both: the right ratio is the one at which each class wins as many patches as it has.
    """
    patches = np.stack([cv2.blur(each, (patch, patch)) for each in energies]).astype(float)
    samples = [patches[:, region] for region in regions]
    samples = [sample[:, :: max(1, sample.shape[1] // 500)] for sample in samples]
    shares = np.concatenate([np.full(s.shape[1], 1 / s.shape[1]) for s in samples])
    pooled = np.concatenate(samples, 1) * patch**2
    log_z = np.array([pooled[k] @ shares for k in range(len(regions))]) / len(regions)
    for k in [*range(1, len(regions))] * (1 if len(regions) == 2 else 4):
        lead = pooled[k] - np.logaddexp.reduce(np.delete(pooled - log_z[:, None], k, 0))
        low, high = lead.min(), lead.max()
        for _ in range(30):
            log_z[k] = (low + high) / 2
            wins = (0.5 + 0.5 * np.tanh((lead - log_z[k]) / 2)) @ shares
            low, high = (log_z[k], high) if wins > 1 else (low, log_z[k])
    return (log_z / patch**2).astype(np.float32)
