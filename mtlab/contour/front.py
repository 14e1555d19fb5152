"""The paper's stages: Gaussian mixtures, and a level set that moves a few pixels a round."""

import numpy as np

from mtlab.contour import levelset
from mtlab.contour.channels import spread_sample
from mtlab.contour.forces import LogDensities, data_cost, force
from mtlab.contour.mixture import GaussianMixture
from mtlab.contour.model import RegionModel

SAMPLES = 1500  # a side, for each EM fit
FRESH_FIT_EVERY = 10  # rounds; in between, EM goes on from the last mixture


class LevelSetContour:
    """A contour that descends eq. 6 from ``start``."""

    patience, settled_share = 3, 0.002

    def __init__(
        self,
        image: np.ndarray,
        model: RegionModel,
        start: np.ndarray,
        terms: str,
        smoothness: float,
    ) -> None:
        self._pixels = model.scale.apply(image).reshape(start.size, -1)
        self._terms, self._smoothness = terms, smoothness
        self.mask = start
        self.max_rounds = 50 + sum(start.shape) // 2
        self._phi = np.clip(levelset.signed_distance(start), -levelset.BAND, levelset.BAND)
        self._mixtures = [model.mixture] * 3
        self._samples: list[np.ndarray] = []
        self._fits = 0

    def estimate(self) -> None:
        """Fit p_f and p_b. A side with no pixels takes the whole picture's density."""
        self._samples = []
        for index, side in enumerate((self.mask, ~self.mask), 1):
            samples = self._pixels[spread_sample(side if side.any() else ~side, SAMPLES)]
            self._samples.append(samples)
            if self._fits % FRESH_FIT_EVERY:
                self._mixtures[index] = self._mixtures[index].refit(samples, 1)
            else:
                self._mixtures[index] = GaussianMixture.fit(samples, steps=5)
        self._fits += 1

    def move(self, settling: bool) -> None:
        """One round of eq. 7. Once the contour is ``settling``, holes may open inside it."""
        near = self._phi > -levelset.BAND
        band = np.flatnonzero(near if settling else near & (self._phi < levelset.BAND))
        pull = force(self._log_densities(self._pixels[band]), self._terms)
        levelset.descend(self._phi, band, pull, self._smoothness)
        levelset.reinitialise(self._phi)
        self.mask = self._phi > 0

    def sharpen(self) -> bool:
        """Nothing is left to do: the level set works at full size."""
        return False

    def energy(self) -> float:
        """Eq. 6, with its integrals estimated from the pixels that EM saw."""
        area = np.count_nonzero(self.mask)
        sides = zip(self._samples, (True, False), (area, self.mask.size - area), strict=True)
        data = sum(
            size * float(data_cost(self._log_densities(samples), inside, self._terms).mean())
            for samples, inside, size in sides
        )
        return float(data + self._smoothness * levelset.outline_length(self.mask))

    def log_densities(self) -> LogDensities:
        """The three densities at every pixel."""
        maps = self._log_densities(self._pixels)
        return LogDensities(*(values.reshape(self.mask.shape) for values in maps))

    def _log_densities(self, pixels: np.ndarray) -> LogDensities:
        return LogDensities(*(mixture.log_density(pixels) for mixture in self._mixtures))
