"""The paper's stages (section 6): one motion map, a start from blocks, and the terms of eq. 36."""

import cv2
import numpy as np

from mtlab.texture import field
from mtlab.texture.blocks import cluster_blocks
from mtlab.texture.estimate import fit_sites
from mtlab.texture.model import MixedStateModel

_FITTED_SITES = 6000
_PATCH = 13  # the side of the patches that stand as samples of a field in eq. 25
_GAMMA = 0.7


class PaperStages:
    def __init__(self, motion, used, block_size, smoothness):
        self.motion, self.used, self.smoothness = motion, used, smoothness
        self.block_size = block_size or max(4, min(motion.shape) // 8)
        unit = np.median(np.abs(motion[motion != 0])) if motion.any() else 1.0
        self.x = np.arcsinh(motion * used / unit).astype(np.float32)
        self.around = field.surroundings(self.x)
        self.statistics = field.site_statistics(self.x, self.around)

    def start(self, n_classes):
        return cluster_blocks(self.motion.astype(float), self.used, n_classes, self.block_size)

    def terms(self, labels):
        regions = [(labels == k) & self.used for k in range(labels.max() + 1)]
        phis = []
        for region in regions:
            sites = np.flatnonzero(region)
            sites = sites[:: max(1, len(sites) // _FITTED_SITES)]
            around = self.around.reshape(2, 6, -1)[..., sites]
            phis.append(fit_sites(self.x.ravel()[sites], around, 1e-4))
        energies = np.tensordot(np.array(phis, np.float32), self.statistics, 1)
        evidence = energies - relative_log_partitions(energies, regions)[:, None, None]
        means = np.array([evidence[:, region].mean(1) for region in regions])
        margins = np.diag(means)[:, None] - means
        separation = max(margins.sum(), 0) / max(margins.size - len(margins), 1)
        gamma = _GAMMA * self.smoothness * np.sqrt(separation)
        weights = np.maximum([gamma + field.pair_energies(phi, self.x) for phi in phis], 0)
        return [MixedStateModel.from_parameters(phi) for phi in phis], evidence * self.used, weights


def relative_log_partitions(energies: np.ndarray, regions: list[np.ndarray]) -> np.ndarray:
    """Each class's log Z a site, up to one constant, from the classes' own pixels.

    Eq. 25 gives Z′/Z as a mean over samples of one field. Bennett's acceptance ratio uses samples
    of both: the right ratio is the one at which each class wins as many patches as it has.
    """
    patches = np.stack([cv2.blur(energy, (_PATCH, _PATCH)) for energy in energies]).astype(float)
    samples = [patches[:, region] for region in regions]
    samples = [sample[:, :: max(1, sample.shape[1] // 500)] for sample in samples]
    shares = np.concatenate([np.full(s.shape[1], 1 / s.shape[1]) for s in samples])
    pooled = np.concatenate(samples, 1) * _PATCH**2
    log_z = np.array([pooled[k] @ shares for k in range(len(regions))]) / len(regions)
    for k in [*range(1, len(regions))] * (1 if len(regions) == 2 else 4):
        lead = pooled[k] - np.logaddexp.reduce(np.delete(pooled - log_z[:, None], k, 0))
        low, high = lead.min(), lead.max()
        for _ in range(30):
            log_z[k] = (low + high) / 2
            wins = (0.5 + 0.5 * np.tanh((lead - log_z[k]) / 2)) @ shares
            low, high = (log_z[k], high) if wins > 1 else (low, log_z[k])
    return (log_z / _PATCH**2).astype(np.float32)
