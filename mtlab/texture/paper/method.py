"""The paper's method (section 6): one motion map, a start from blocks, and the cut of eq. 36."""

from dataclasses import dataclass

import cv2
import numpy as np

from mtlab.numerics.checks import InputError
from mtlab.texture.field import energy
from mtlab.texture.field.data import MotionData, once
from mtlab.texture.labels import separation
from mtlab.texture.method import Problem, Terms, TextureMethod
from mtlab.texture.paper.blocks import cluster_blocks


@dataclass(frozen=True)
class PaperMethod(TextureMethod):
    """The method as published. Its settings are the choices that the paper leaves open.

    Attributes
    ----------
    gamma : float
        γ of eq. 31, in square roots of the classes' mean log-likelihood ratio.
    blocks : int
        How many of the start's blocks lie along the picture's shorter side.
    patch : int
        The side, in pixels, of the patches that stand as samples of a field in eq. 25.
    max_rounds, tolerance, exact, first_pair_only
        As in `TextureMethod`.
    """

    gamma: float = 0.7
    blocks: int = 8
    patch: int = 13
    max_rounds: int = 8
    tolerance: float = 0.005
    exact: bool = True
    first_pair_only: bool = True

    def start(self, problem: Problem) -> np.ndarray:
        """Blocks, clustered by the divergence of eq. 33."""
        if problem.n_classes is None:
            raise InputError("the paper's method cannot count classes: give n_classes as a number")
        data, marks = problem.data, problem.marks
        side = problem.block_size or max(1, min(marks.shape) // self.blocks)
        return cluster_blocks(data.motion[0, 0], data.trusted, marks, problem.n_classes, side)

    def terms(self, problem: Problem, labels: np.ndarray) -> Terms:
        """D_i and E^ij of eq. 36, with the true ratio of the Zs in place of P(x = 0)."""
        data = problem.data
        regions = [(labels == k) & data.trusted for k in range(labels.max() + 1)]
        regions = [region if region.any() else labels == k for k, region in enumerate(regions)]
        models = [data.fit_field(region, 6000, 1e-4) for region in regions]
        phis = np.array([model.parameters for model in models], np.float32)
        energies = np.tensordot(phis, _statistics(data), 1)
        evidence = energies - relative_log_partitions(energies, regions, self.patch)[:, None, None]
        evidence *= data.trusted
        # A fixed γ lets one of two similar classes swallow the picture.
        gamma = self.gamma * problem.smoothness * separation(evidence, labels, data.trusted) ** 0.5
        x = data.x[0] * data.trusted
        weights = np.maximum([gamma + energy.pair_energies(phi, x) for phi in phis], 0)
        return Terms(evidence, weights, models=models)

    def tidy(self, labels: np.ndarray) -> np.ndarray:
        """Remove the specks that come of clipping negative weights to 0."""
        return cv2.medianBlur(labels, 5)


@once
def _statistics(data: MotionData) -> np.ndarray:
    return energy.site_statistics(data.x, data.around)[:, 0]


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
