"""The paper's stages: Gaussian mixtures, and a level set that moves some pixels a round."""

from dataclasses import dataclass
from math import gcd

import cv2
import numpy as np

from mtlab.contour.evolution import Contour
from mtlab.contour.forces import Force, LogDensities, data_cost, extra_force, force
from mtlab.contour.masks import GOLDEN, grown
from mtlab.contour.model import RegionModel
from mtlab.contour.paper import levelset
from mtlab.contour.paper.mixture import MIN_VARIANCE, GaussianMixture
from mtlab.numerics.images import noise_level, resize, scaled_shape


@dataclass(frozen=True, kw_only=True)
class PaperMatcher:
    """``method="paper"`` of `match_region`, with the settings that the paper leaves open."""

    force: Force | None = None  # added to the bracket of eq. 7
    components: int = 6  # of each mixture
    noise_floor: float = 0.5  # times the picture's noise: the least width of a component
    samples: int = 3000  # pixels of each side in an EM fit
    pixels_per_descent: int = 60  # a round has one descent for each, along the grid's longer side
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
        # Noise piles pixels up at black and white. A component that shrank onto such a pile in one
        # mixture and not in another would give those pixels wild ratios.
        floor = MIN_VARIANCE + (settings.noise_floor * noise_level(self._picture)) ** 2
        self._mixtures = [GaussianMixture.fit(model.samples, settings.components, 8, floor)] * 3
        self._samples: list[np.ndarray] = []
        self._lay_grid(1 if model.zoom == 1 else round(settings.coarseness / model.zoom))
        # Length and area are both measured on the first grid, also in the last round.
        self._unit = self._spacing
        self._steps = self._most_steps = levelset.STEPS_A_DESCENT * (
            1 + max(self._phi.shape) // settings.pixels_per_descent
        )

    def estimate(self) -> None:
        """Fit p_f and p_b. A side with no pixels takes the whole picture's density."""
        steps = 2 if self._samples else 5
        self._samples, inside = [], self._phi > 0
        for index, side in enumerate((inside, ~inside), 1):
            picks = _first_scattered(side if side.any() else ~side, self._settings.samples)
            samples = self._pixels.take(picks, 0)
            self._samples.append(samples)
            # EM goes on from the last mixture, and so at first from the model's.
            self._mixtures[index] = self._mixtures[index].refit(samples, steps)

    def move(self, settling: bool) -> None:
        """One round of eq. 7. Once the contour is ``settling``, holes may open inside it."""
        phi, inside = self._phi, self._phi > 0
        smoothness = self._smoothness * self._unit / self._spacing
        pull = np.full(phi.size, np.nan, np.float32)
        extra = extra_force(self._settings.force, self._image, self.mask, phi.shape)

        def pull_at(pixels: np.ndarray) -> np.ndarray:
            new = pixels[np.isnan(pull[pixels])]
            densities = self._log_densities(self._pixels.take(new, 0))
            pull[new] = force(densities, self._terms) + extra.take(new)
            return pull[pixels]

        if settling:
            pull_at(np.flatnonzero(inside))
            levelset.open_holes(phi, pull.reshape(phi.shape), smoothness)
        band = np.flatnonzero(np.abs(phi) < levelset.BAND)
        start = inside
        for left in range(self._steps, 0, -levelset.STEPS_A_DESCENT):
            if not len(band):
                break
            levelset.descend(
                phi, band, pull_at(band), smoothness, min(left, levelset.STEPS_A_DESCENT)
            )
            before, inside = inside, phi > 0
            # Go on only where the contour advances by more than a pixel.
            fast = cv2.erode((inside != before).view(np.uint8), np.ones((2, 2), np.uint8))
            band = np.flatnonzero(grown(fast.view(bool), levelset.BAND))
            band = band[np.abs(phi.take(band)) < levelset.BAND]
        self._adapt_steps(inside != start)
        self.mask = resize(phi, self.mask.shape) > 0

    def sharpen(self) -> bool:
        """One more round at full size, if the grid was coarser."""
        if self._spacing == 1 or not self.mask.any():
            return False
        self._lay_grid(1)
        self._steps = self._most_steps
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
        return float(data + self._smoothness * self._unit * levelset.outline_length(self.mask))

    def log_densities(self) -> LogDensities:
        """The three densities at every pixel."""
        maps = self._log_densities(self._picture.reshape(self.mask.size, -1))
        return LogDensities(*(values.reshape(self.mask.shape) for values in maps))

    def _adapt_steps(self, changed: np.ndarray) -> None:
        """Halve the rounds when the contour swings to and fro, which also magnifies rounding."""
        if np.count_nonzero(self._crossings[changed] >= 2) > np.count_nonzero(changed) / 2:
            self._steps = max(self._steps // 2, 1)
        self._crossings += changed

    def _lay_grid(self, spacing: int) -> None:
        """Pixels are picked and not averaged, so that they keep the model's distribution."""
        shape = scaled_shape(self.mask.shape, 1 / spacing)
        rows, columns = (
            (2 * np.arange(side) + 1) * whole // (2 * side)
            for side, whole in zip(shape, self.mask.shape, strict=True)
        )
        picked = self._picture if spacing == 1 else self._picture[rows].take(columns, 1)
        self._spacing, self._pixels = spacing, picked.reshape(len(rows) * len(columns), -1)
        self._crossings = np.zeros(shape, np.uint16)
        cover = resize(self.mask.astype(np.float32), shape)
        self._phi = levelset.signed_distance(cover > cover.max() / 2)

    def _log_densities(self, pixels: np.ndarray) -> LogDensities:
        return LogDensities(*(mixture.log_density(pixels) for mixture in self._mixtures))


def _first_scattered(mask: np.ndarray, most: int) -> np.ndarray:
    """The first flat indices of ``mask`` along golden-ratio steps, which lie evenly.

    The steps do not depend on the mask, so a small move of the contour changes few of the picks.
    """
    size = mask.size
    step = next(n for n in range(round(GOLDEN * size), 2 * size) if gcd(n, size) == 1)
    enough = min(int(1.2 * most * size / np.count_nonzero(mask)) + 100, size)
    order = np.arange(enough, dtype=np.int64) * step % size
    return order[mask.take(order)][:most]
