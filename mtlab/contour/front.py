"""The paper's stages: Gaussian mixtures, and a level set that moves some pixels a round."""

import cv2
import numpy as np

from mtlab.contour import levelset
from mtlab.contour.channels import spread_sample
from mtlab.contour.forces import LogDensities, data_cost, force
from mtlab.contour.mixture import GaussianMixture, log_densities
from mtlab.contour.model import RegionModel
from mtlab.contour.outline import grown

SAMPLES = 1500  # a side, for each EM fit
FRESH_FIT_EVERY = 4  # rounds; in between, EM goes on from the last mixture
PIXELS_A_DESCENT = 80  # a round has one descent for each of these in the picture's longer side


class LevelSetContour:
    """A contour that descends eq. 6 from ``start``."""

    patience, settled_share = 2, 0.004

    def __init__(
        self,
        image: np.ndarray,
        model: RegionModel,
        start: np.ndarray,
        terms: str,
        smoothness: float,
    ) -> None:
        self.mask, self.max_rounds = start, 100
        self._pixels = model.scale.apply(image).reshape(start.size, -1)
        self._terms, self._smoothness = terms, smoothness
        self._phi = levelset.signed_distance(start)
        self._mixtures = [model.mixture] * 3
        self._samples: list[np.ndarray] = []
        self._fits = 0

    def estimate(self) -> None:
        """Fit p_f and p_b. A side with no pixels takes the whole picture's density."""
        self._samples = []
        for index, side in enumerate((self.mask, ~self.mask), 1):
            samples = self._pixels.take(spread_sample(side if side.any() else ~side, SAMPLES), 0)
            self._samples.append(samples)
            if self._fits % FRESH_FIT_EVERY:
                self._mixtures[index] = self._mixtures[index].refit(samples, 2)
            else:
                self._mixtures[index] = GaussianMixture.fit(samples, steps=4)
        self._fits += 1

    def move(self, settling: bool) -> None:
        """One round of eq. 7. Once the contour is ``settling``, holes may open inside it."""
        phi = self._phi
        band = np.flatnonzero(phi > -levelset.BAND if settling else np.abs(phi) < levelset.BAND)
        pull = np.full(phi.size, np.nan, np.float32)
        for _ in range(1 + max(phi.shape) // PIXELS_A_DESCENT):
            if not len(band):
                break
            new = band[np.isnan(pull[band])]
            pull[new] = force(self._log_densities(self._pixels.take(new, 0)), self._terms)
            levelset.descend(phi, band, pull[band], self._smoothness)
            before, self.mask = self.mask, phi > 0
            # Go on only where the contour advances by more than a pixel.
            fast = cv2.erode((self.mask != before).view(np.uint8), np.ones((2, 2), np.uint8))
            band = np.flatnonzero(grown(fast.view(bool), levelset.BAND))
            band = band[np.abs(phi.take(band)) < levelset.BAND]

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
        return LogDensities(*log_densities(self._mixtures, pixels))
