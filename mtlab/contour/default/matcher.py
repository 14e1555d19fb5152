"""The default stages: fern densities of colour and texture, and a graph cut each round."""

from dataclasses import dataclass

import numpy as np

from mtlab.contour.default.cut import best_region, edge_costs, recut
from mtlab.contour.default.ferns import Ferns, log_ratio, look_up
from mtlab.contour.evolution import Contour
from mtlab.contour.features import colour_planes, describe, feature_shares
from mtlab.contour.forces import Force, LogDensities, data_cost, extra_force, force
from mtlab.contour.masks import box_around, grown, parts, resized, rim, touched_parts
from mtlab.contour.model import RegionModel
from mtlab.numerics.gridcut import neighbours
from mtlab.numerics.images import distance_inside, resize
from mtlab.numerics.sampling import spread_sample


@dataclass(frozen=True, kw_only=True)
class DefaultMatcher:
    """``method="default"`` of `match_region`, with its settings."""

    force: Force | None = None  # added to the paper's forces
    ferns: int = 32  # more give smoother densities, and take longer
    depth: int = 12  # the most questions in a fern
    samples: int = 4000  # pixels of each side in a density
    floor: float = 2e-5  # added to each cell of a histogram
    learning_rate: float = 0.5  # of the regression that calibrates ln(p_m / p_b)
    outline_cost: float = 3.0  # μ at smoothness 1
    missing_share: float = 0.15  # of the model, that a detached part must supply; 1 admits none
    sharpen: bool = True  # cut once more at full size

    def contour(
        self,
        image: np.ndarray,
        model: RegionModel,
        start: np.ndarray,
        terms: str,
        smoothness: float,
    ) -> Contour:
        """See `Matcher`."""
        return CutContour(self, image, model, start, terms, smoothness)


class CutContour(Contour):
    """A contour that jumps to the minimum of eq. 6, and keeps the parts that the start touches."""

    patience, settled_share, max_rounds = 1, 0.02, 8

    def __init__(
        self,
        settings: DefaultMatcher,
        image: np.ndarray,
        model: RegionModel,
        start: np.ndarray,
        terms: str,
        smoothness: float,
    ) -> None:
        self.mask, self._start, self._terms = start, start, terms
        self._image, self._settings = image, settings
        self._cost = settings.outline_cost * smoothness
        self._rng = np.random.default_rng(0)
        self._picture = model.scale.apply(image)
        small = model.working_copy(self._picture)
        self._seeds = self._inside = resize(start.astype(np.float32), small.shape) > 0
        self._estimated_for = ~self._inside
        self._costs = edge_costs(small, self._cost)
        features = describe(small)
        questions = int(np.clip(np.log2(model.features.shape[1]) + 1, 6, settings.depth))
        size = settings.ferns, questions
        self._ferns = Ferns.between(
            model.features, features, feature_shares(small.shape[2]), size, self._rng
        )
        self._cells = self._ferns.cells(features)
        self._model_cells = self._ferns.cells(model.features)

    def estimate(self) -> None:
        """Tabulate the densities. A side with no pixels takes the whole picture's."""
        changed = np.count_nonzero(self._inside != self._estimated_for)
        if self._inside.any() and changed < self.settled_share * np.count_nonzero(self._inside):
            return
        self._estimated_for = self._inside
        inside, outside = (
            self._sample(side if side.any() else ~side) for side in (self._inside, ~self._inside)
        )
        reference = inside if self._terms == "competition" else self._model_cells
        model, front = map(self._ferns.histogram, (reference, inside))
        floor, rate = self._settings.floor, self._settings.learning_rate
        ratio = self._ferns.fitted_ratio(reference, outside, floor, rate)
        # A cut moves every pixel at once, and would overshoot if p_f were not half the model.
        log_model = np.log(model + floor)
        self._tables = LogDensities(
            log_model, np.log((model + front) / 2 + floor), log_model - ratio
        )
        self._model = model
        self._gain = self._map(force(self._tables, self._terms))
        self._gain += extra_force(self._settings.force, self._image, self.mask, self._gain.shape)
        outside_cost = look_up(data_cost(self._tables, False, self._terms), self._cells)
        self._empty_energy = float(outside_cost.sum(dtype=float))

    def move(self, settling: bool) -> None:
        """Cut at the working size."""
        cut = best_region(self._gain, self._costs, decisive=1 + self._cost)
        touched = touched_parts(cut, self._seeds)
        # The start may touch only a thin tip, which the cut has dropped for its long outline.
        within_reach = touched_parts(grown(cut | (self._gain > -1), 1), self._seeds)
        self._inside = self._completed(touched, cut & ~touched, within_reach)
        self.mask = resized(self._inside, self.mask.shape)

    def sharpen(self) -> bool:
        """Cut again near the outline at full size, on each pixel's own colour."""
        mask, zoom = self.mask, len(self._inside) / len(self.mask)
        surroundings = grown(mask, 10 / zoom) & ~mask
        if not (self._settings.sharpen and surroundings.any()):
            return False
        coarse = resize(self._gain.clip(-3, 3), mask.shape)
        gain = (coarse + self._colour_ratio(mask, surroundings)) / 2
        # Parts too thin for the working size may reach far from the outline.
        free = rim(mask, 2 / zoom) | (touched_parts(mask | (gain > 0), mask) & (mask != (gain > 0)))
        box = box_around(free | mask, 1)
        costs = edge_costs(self._picture[box], self._cost)
        self.mask = np.zeros_like(mask)
        self.mask[box] = recut(mask[box], free[box], gain[box], costs)
        self.mask = touched_parts(self.mask, mask)
        self._inside = resized(self.mask, self._inside.shape)
        return True

    def energy(self) -> float:
        """Eq. 6 at the working size, with the outline's length weighted by contrast."""
        sides = self._inside.astype(np.int8) * 2 - 1
        length = self._costs[neighbours(sides) * sides < 0].sum()
        return float(self._empty_energy - self._gain[self._inside].sum(dtype=float) + length)

    def log_densities(self) -> LogDensities:
        """The three densities at every pixel, as log shares of a cell."""
        return LogDensities(*(resize(self._map(t), self.mask.shape) for t in self._tables))

    def _map(self, table: np.ndarray) -> np.ndarray:
        return look_up(table, self._cells).reshape(self._inside.shape)

    def _sample(self, mask: np.ndarray) -> np.ndarray:
        return self._cells.take(spread_sample(mask, self._settings.samples), axis=1)

    def _completed(self, kept: np.ndarray, rest: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """Add nearby parts that hold what the model has and ``kept`` lacks. A twin does not."""
        labels, areas = parts(rest)
        for label in np.argsort(-areas, kind="stable")[:3]:
            area = np.count_nonzero(kept)
            if areas[label] <= 0.1 * area:
                break
            part = labels == label
            gap = distance_inside(~(kept | self._seeds))[part].min()
            near = gap < max(1.5 * np.sqrt(area), 0.25 * np.sqrt(areas[label]))
            supplied = self._missing(kept) - self._missing(kept | part)
            if (near or reach[part].any()) and supplied > self._settings.missing_share:
                kept = kept | part
        return kept

    def _missing(self, mask: np.ndarray) -> float:
        """The share of the model that ``mask`` has far too little of."""
        lack = self._model - 4 * self._ferns.histogram(self._sample(mask))
        return float(lack.clip(0).sum() / len(lack))

    def _colour_ratio(self, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
        """ln(p_f / p_b) of each pixel's own colour."""
        colours = np.reshape(colour_planes(self._picture), (-1, inside.size))
        sides = [colours[:, spread_sample(s, self._settings.samples)] for s in (inside, outside)]
        ferns = Ferns.between(sides[0], sides[1], np.ones(len(colours)), (6, 10), self._rng)
        front, back = (ferns.histogram(ferns.cells(side)) for side in sides)
        table = log_ratio(front, back, self._settings.floor)
        return look_up(table, ferns.cells(colours)).reshape(inside.shape)
