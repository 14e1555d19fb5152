"""The paper's stages (section 6): one motion map, a start from blocks, and the terms of eq. 36."""

import cv2
import numpy as np

from mtlab.texture import field
from mtlab.texture.blocks import cluster_blocks
from mtlab.texture.evidence import separation
from mtlab.texture.footage import Footage
from mtlab.texture.labels import without_gaps
from mtlab.texture.stages import Terms

_PATCH = 13  # the side of the patches that stand as samples of a field in eq. 25
_GAMMA = 0.7


class PaperStages:
    """The first pair of frames is all that this method sees."""

    max_rounds = 8
    settled = 0.005
    ends_exactly = True

    def __init__(
        self,
        footage: Footage,
        n_classes: int,
        marks: np.ndarray,
        block_size: int | None,
        smoothness: float,
    ) -> None:
        side = block_size or max(1, min(marks.shape) // 8)
        blocks = cluster_blocks(footage.motion[0, 0], footage.trusted, marks, n_classes, side)
        self.start = without_gaps(blocks, marks)
        self._footage, self._smoothness = footage, smoothness
        self._statistics = field.site_statistics(footage.x, footage.around)[:, 0]

    def terms(self, labels: np.ndarray) -> Terms:
        """D_i and E^ij of eq. 36, with the true ratio of the Zs in place of P(x = 0)."""
        footage = self._footage
        regions = [(labels == k) & footage.trusted for k in range(labels.max() + 1)]
        regions = [region if region.any() else labels == k for k, region in enumerate(regions)]
        models = [footage.fit_field(region, 6000, 1e-4) for region in regions]
        phis = np.array([model.parameters for model in models], np.float32)
        energies = np.tensordot(phis, self._statistics, 1)
        evidence = energies - relative_log_partitions(energies, regions)[:, None, None]
        evidence *= footage.trusted
        # A fixed γ lets one of two similar classes swallow the picture.
        gamma = _GAMMA * self._smoothness * separation(evidence, labels, footage.trusted) ** 0.5
        x = footage.x[0] * footage.trusted
        weights = np.maximum([gamma + field.pair_energies(phi, x) for phi in phis], 0)
        return Terms(models, evidence, -evidence, weights, np.ones(labels.shape, bool))

    def tidy(self, labels: np.ndarray) -> np.ndarray:
        """Remove the specks that come of clipping negative weights to 0."""
        return cv2.medianBlur(labels, 5)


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
