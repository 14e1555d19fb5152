"""The paper's stages: Gaussian mixtures, and a level set that moves some pixels a round."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from mtlab.contour.evolution import Contour
from mtlab.contour.forces import Force, LogDensities, data_cost, extra_force, force
from mtlab.contour.masks import grown
from mtlab.contour.model import RegionModel
from mtlab.contour.paper import levelset
from mtlab.contour.paper.mixture import GaussianMixture, log_densities
from mtlab.numerics.images import resize, scaled_shape
from mtlab.numerics.sampling import spread_sample

_MODEL_MIXTURES: WeakKeyDictionary[RegionModel, GaussianMixture] = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True)
class PaperMatcher:
    """``method="paper"`` of `match_region`, with the settings that the paper leaves open."""

    force: Force | None = None  # added to the bracket of eq. 7
    samples: int = 1500  # pixels of each side in an EM fit
    fresh_fit_every: int = 4  # rounds; in between, EM goes on from the last mixture
    pixels_per_descent: int = 80  # a round has one descent for each, along the grid's longer side
    coarseness: float = 1.5  # the grid's spacing, in pixels of the model's working size

    def contour(
        self,
        image: np.ndarray,
        model: RegionModel,
        start: np.ndarray,
        terms: str,
        smoothness: float,
    ) -> Contour:
        """See `Matcher`."""
        return LevelSetContour(self, image, model, start, terms, smoothness)


class LevelSetContour(Contour):
    """A contour that descends eq. 6 from ``start``: on a coarse grid, and last at full size."""

    patience, settled_share = 2, 0.004

    def __init__(
        self,
        settings: PaperMatcher,
        image: np.ndarray,
        model: RegionModel,
        start: np.ndarray,
        terms: str,
        smoothness: float,
    ) -> None:
        self.mask, self._image, self._settings = start, image, settings
        self._picture = model.scale.apply(image)
        self._terms, self._smoothness = terms, smoothness
        if model not in _MODEL_MIXTURES:
            _MODEL_MIXTURES[model] = GaussianMixture.fit(model.samples)
        self._mixtures = [_MODEL_MIXTURES[model]] * 3
        self._samples: list[np.ndarray] = []
        self._fits = 0
        self._lay_grid(1 if model.zoom == 1 else round(settings.coarseness / model.zoom))
        self._descents = 1 + max(self._phi.shape) // settings.pixels_per_descent

    def estimate(self) -> None:
        """Fit p_f and p_b. A side with no pixels takes the whole picture's density."""
        self._samples, inside = [], self._phi > 0
        for index, side in enumerate((inside, ~inside), 1):
            picks = spread_sample(side if side.any() else ~side, self._settings.samples)
            samples = self._pixels.take(picks, 0)
            self._samples.append(samples)
            if self._fits % self._settings.fresh_fit_every:
                self._mixtures[index] = self._mixtures[index].refit(samples, 2)
            else:
                self._mixtures[index] = GaussianMixture.fit(samples, steps=4)
        self._fits += 1

    def move(self, settling: bool) -> None:
        """One round of eq. 7. Once the contour is ``settling``, holes may open inside it."""
        phi, inside = self._phi, self._phi > 0
        band = np.flatnonzero(phi > -levelset.BAND if settling else np.abs(phi) < levelset.BAND)
        pull = np.full(phi.size, np.nan, np.float32)
        extra = extra_force(self._settings.force, self._image, self.mask, phi.shape)
        for _ in range(self._descents):
            if not len(band):
                break
            new = band[np.isnan(pull[band])]
            pull[new] = force(self._log_densities(self._pixels.take(new, 0)), self._terms)
            levelset.descend(phi, band, pull[band] + extra.take(band), self._smoothness)
            before, inside = inside, phi > 0
            # Go on only where the contour advances by more than a pixel.
            fast = cv2.erode((inside != before).view(np.uint8), np.ones((2, 2), np.uint8))
            band = np.flatnonzero(grown(fast.view(bool), levelset.BAND))
            band = band[np.abs(phi.take(band)) < levelset.BAND]
        self.mask = resize(phi, self.mask.shape) > 0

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
        shape = scaled_shape(self.mask.shape, 1 / spacing)
        rows, columns = (
            (2 * np.arange(side) + 1) * whole // (2 * side)
            for side, whole in zip(shape, self.mask.shape, strict=True)
        )
        picked = self._picture if spacing == 1 else self._picture[rows].take(columns, 1)
        self._spacing, self._pixels = spacing, picked.reshape(len(rows) * len(columns), -1)
        cover = resize(self.mask.astype(np.float32), shape)
        self._phi = levelset.signed_distance(cover > cover.max() / 2)

    def _log_densities(self, pixels: np.ndarray) -> LogDensities:
        return LogDensities(*log_densities(self._mixtures, pixels))
