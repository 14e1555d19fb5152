"""The paper's stages: Gaussian mixtures, and a level set that moves some pixels a round."""

import cv2
import numpy as np

from mtlab.contour import levelset
from mtlab.contour.features import resized, zoomed_shape
from mtlab.contour.forces import LogDensities, data_cost, force
from mtlab.contour.mixture import GaussianMixture, log_densities
from mtlab.contour.model import RegionModel
from mtlab.contour.outline import grown
from mtlab.numerics.sampling import spread_sample

SAMPLES = 1500  # a side, for each EM fit
FRESH_FIT_EVERY = 4  # rounds; in between, EM goes on from the last mixture
PIXELS_A_DESCENT = 80  # a round has one descent for each of these in the grid's longer side
COARSENESS = 1.5  # the grid's spacing, in pixels of the default method's working size


class LevelSetContour:
    """A contour that descends eq. 6 from ``start``: on a coarse grid, and last at full size."""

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
        self._picture = model.scale.apply(image)
        self._terms, self._smoothness = terms, smoothness
        self._mixtures = [model.mixture] * 3
        self._samples: list[np.ndarray] = []
        self._fits = 0
        self._lay_grid(1 if model.zoom == 1 else round(COARSENESS / model.zoom))
        self._descents = 1 + max(self._phi.shape) // PIXELS_A_DESCENT

    def estimate(self) -> None:
        """Fit p_f and p_b. A side with no pixels takes the whole picture's density."""
        self._samples, inside = [], self._phi > 0
        for index, side in enumerate((inside, ~inside), 1):
            samples = self._pixels.take(spread_sample(side if side.any() else ~side, SAMPLES), 0)
            self._samples.append(samples)
            if self._fits % FRESH_FIT_EVERY:
                self._mixtures[index] = self._mixtures[index].refit(samples, 2)
            else:
                self._mixtures[index] = GaussianMixture.fit(samples, steps=4)
        self._fits += 1

    def move(self, settling: bool) -> None:
        """One round of eq. 7. Once the contour is ``settling``, holes may open inside it."""
        phi, inside = self._phi, self._phi > 0
        band = np.flatnonzero(phi > -levelset.BAND if settling else np.abs(phi) < levelset.BAND)
        pull = np.full(phi.size, np.nan, np.float32)
        for _ in range(self._descents):
            if not len(band):
                break
            new = band[np.isnan(pull[band])]
            pull[new] = force(self._log_densities(self._pixels.take(new, 0)), self._terms)
            levelset.descend(phi, band, pull[band], self._smoothness)
            before, inside = inside, phi > 0
            # Go on only where the contour advances by more than a pixel.
            fast = cv2.erode((inside != before).view(np.uint8), np.ones((2, 2), np.uint8))
            band = np.flatnonzero(grown(fast.view(bool), levelset.BAND))
            band = band[np.abs(phi.take(band)) < levelset.BAND]
        self.mask = resized(phi, self.mask.shape) > 0

    def sharpen(self) -> bool:
        """One more round at full size, if the grid was coarser."""
        if self._spacing == 1 or not self.mask.any():
            return False
        self._lay_grid(1)
        self.move(settling=False)
        return True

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
        maps = self._log_densities(self._picture.reshape(self.mask.size, -1))
        return LogDensities(*(values.reshape(self.mask.shape) for values in maps))

    def _lay_grid(self, spacing: int) -> None:
        """Pixels are picked and not averaged, so that they keep the model's distribution."""
        shape = zoomed_shape(self.mask.shape, 1 / spacing)
        rows, columns = (
            (2 * np.arange(side) + 1) * whole // (2 * side)
            for side, whole in zip(shape, self.mask.shape, strict=True)
        )
        picked = self._picture if spacing == 1 else self._picture[rows].take(columns, 1)
        self._spacing, self._pixels = spacing, picked.reshape(len(rows) * len(columns), -1)
        cover = resized(self.mask.astype(np.float32), shape)
        self._phi = levelset.signed_distance(cover > cover.max() / 2)

    def _log_densities(self, pixels: np.ndarray) -> LogDensities:
        return LogDensities(*log_densities(self._mixtures, pixels))
