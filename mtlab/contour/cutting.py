"""The default stages: fern densities of colour and texture, and a graph cut each round."""

import cv2
import numpy as np

from mtlab.contour.features import colour_planes, describe, feature_shares, resized
from mtlab.contour.ferns import Ferns, log_ratio, look_up
from mtlab.contour.forces import LogDensities, data_cost, force
from mtlab.contour.model import RegionModel
from mtlab.contour.outline import (
    best_region,
    depth,
    edge_costs,
    grown,
    parts,
    recut,
    rim,
    touched_parts,
)
from mtlab.numerics.gridcut import neighbours
from mtlab.numerics.sampling import spread_sample

FERNS, DEPTH = 32, 12
SAMPLES = 7000
FLOOR = 2e-5  # added to each cell of a histogram
LEARNING_RATE = 0.5
OUTLINE_COST = 3.0  # μ at smoothness 1
MISSING_SHARE = 0.15  # of the model, that a detached part must supply to be let in


class CutContour:
    """A contour that jumps to the minimum of eq. 6, and keeps the parts that the start touches."""

    patience, settled_share, max_rounds = 1, 0.02, 8

    def __init__(
        self,
        image: np.ndarray,
        model: RegionModel,
        start: np.ndarray,
        terms: str,
        smoothness: float,
    ) -> None:
        self.mask, self._start, self._terms = start, start, terms
        self._cost = OUTLINE_COST * smoothness
        self._rng = np.random.default_rng(0)
        self._picture = model.scale.apply(image)
        small = model.working_copy(self._picture)
        self._seeds = self._inside = resized(start.astype(np.float32), small.shape) > 0
        self._estimated_for = ~self._inside
        self._costs = edge_costs(small, self._cost)
        features = describe(small)
        questions = int(np.clip(np.log2(model.features.shape[1]) + 1, 6, DEPTH))
        self._ferns = Ferns.between(
            model.features, features, feature_shares(small.shape[2]), (FERNS, questions), self._rng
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
        ratio = self._ferns.fitted_ratio(reference, outside, FLOOR, LEARNING_RATE, self._rng)
        # A cut moves every pixel at once, and would overshoot if p_f were not half the model.
        log_model = np.log(model + FLOOR)
        self._tables = LogDensities(
            log_model, np.log((model + front) / 2 + FLOOR), log_model - ratio
        )
        self._model = model
        self._gain = self._map(force(self._tables, self._terms))
        outside_cost = look_up(data_cost(self._tables, False, self._terms), self._cells)
        self._empty_energy = float(outside_cost.sum(dtype=float))

    def move(self, settling: bool) -> None:
        """Cut at the working size."""
        cut = best_region(self._gain, self._costs, decisive=1 + self._cost)
        touched = touched_parts(cut, self._seeds)
        # The start may touch only a thin tip, which the cut has dropped for its long outline.
        within_reach = touched_parts(grown(cut | (self._gain > -1), 1), self._seeds)
        self._inside = self._completed(touched, cut & ~touched, within_reach)
        self.mask = resized(self._inside.astype(np.float32), self.mask.shape) > 0.5

    def sharpen(self) -> bool:
        """Cut again near the outline at full size, on each pixel's own colour."""
        mask, zoom = self.mask, len(self._inside) / len(self.mask)
        surroundings = grown(mask, 10 / zoom) & ~mask
        if not surroundings.any():
            return False
        coarse = resized(self._gain.clip(-3, 3), mask.shape)
        gain = (coarse + _colour_ratio(self._picture, mask, surroundings, self._rng)) / 2
        # Parts too thin for the working size may reach far from the outline.
        free = rim(mask, 2 / zoom) | (touched_parts(mask | (gain > 0), mask) & (mask != (gain > 0)))
        left, top, width, height = cv2.boundingRect(grown(free | mask, 1).view(np.uint8))
        box = np.s_[top : top + height, left : left + width]
        costs = edge_costs(self._picture[box], self._cost)
        self.mask = np.zeros_like(mask)
        self.mask[box] = recut(mask[box], free[box], gain[box], costs)
        self.mask = touched_parts(self.mask, mask)
        self._inside = resized(self.mask.astype(np.float32), self._inside.shape) > 0.5
        return True

    def energy(self) -> float:
        """Eq. 6 at the working size, with the outline's length weighted by contrast."""
        sides = self._inside.astype(np.int8) * 2 - 1
        length = self._costs[neighbours(sides) * sides < 0].sum()
        return float(self._empty_energy - self._gain[self._inside].sum(dtype=float) + length)

    def log_densities(self) -> LogDensities:
        """The three densities at every pixel, as log shares of a cell."""
        return LogDensities(*(resized(self._map(t), self.mask.shape) for t in self._tables))

    def _map(self, table: np.ndarray) -> np.ndarray:
        return look_up(table, self._cells).reshape(self._inside.shape)

    def _sample(self, mask: np.ndarray) -> np.ndarray:
        return self._cells.take(spread_sample(mask, SAMPLES), axis=1)

    def _completed(self, kept: np.ndarray, rest: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """Add nearby parts that hold what the model has and ``kept`` lacks. A twin does not."""
        labels, areas = parts(rest)
        for label in np.argsort(-areas, kind="stable")[:3]:
            area = np.count_nonzero(kept)
            if areas[label] <= 0.1 * area:
                break
            part = labels == label
            gap = depth(~(kept | self._seeds))[part].min()
            near = gap < max(1.5 * np.sqrt(area), 0.25 * np.sqrt(areas[label]))
            supplied = self._missing(kept) - self._missing(kept | part)
            if (near or reach[part].any()) and supplied > MISSING_SHARE:
                kept = kept | part
        return kept

    def _missing(self, mask: np.ndarray) -> float:
        """The share of the model that ``mask`` has far too little of."""
        lack = self._model - 4 * self._ferns.histogram(self._sample(mask))
        return float(lack.clip(0).sum() / FERNS)


def _colour_ratio(
    picture: np.ndarray, inside: np.ndarray, outside: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """ln(p_f / p_b) of each pixel's own colour."""
    colours = np.reshape(colour_planes(picture), (-1, inside.size))
    inner, outer = (colours[:, spread_sample(side, SAMPLES)] for side in (inside, outside))
    ferns = Ferns.between(inner, outer, np.ones(len(colours)), (6, 10), rng)
    front, back = (ferns.histogram(ferns.cells(side)) for side in (inner, outer))
    return look_up(log_ratio(front, back, FLOOR), ferns.cells(colours)).reshape(inside.shape)
