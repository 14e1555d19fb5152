"""Find look-alikes of the marked objects that no follower has."""

import cv2
import numpy as np

from mtlab.contour.channels import ChannelScale
from mtlab.contour.default.cut import best_region, edge_costs
from mtlab.contour.default.ferns import Ferns, log_ratio, look_up
from mtlab.contour.features import colour_planes, denoised
from mtlab.contour.following import Detection
from mtlab.contour.masks import resized, touched_parts
from mtlab.numerics.images import noise_level, resize, scaled_shape
from mtlab.numerics.sampling import spread_sample

WORKING_AREA = 150  # pixels that the smallest marked object keeps, within the next limit
MAX_PIXELS = 300_000
SIZES = 0.4, 1.7  # a newcomer's area, as a share of the least and greatest marked area
LIKENESS = 0.35  # the least share of its histogram that the marked objects' has too


class Newcomers:
    """A detector for things of the looks and size of the objects in ``labels``."""

    def __init__(self, frame: np.ndarray, labels: np.ndarray) -> None:
        marked, rng = labels != 0, np.random.default_rng(0)
        areas = np.unique(labels[marked], return_counts=True)[1]
        self._areas = SIZES[0] * areas.min(), SIZES[1] * areas.max(), np.median(areas)
        zoom = np.sqrt(min(max(WORKING_AREA / areas.min(), 0.02), MAX_PIXELS / marked.size, 1))
        self._shape, self._scale = scaled_shape(marked.shape, zoom), ChannelScale.fit(frame, marked)
        self._noise = noise_level(resize(self._scale.apply(frame), self._shape))
        colours = self._describe(frame)[1]
        cover = resize(marked.astype(np.float32), self._shape)
        inside = cover > cover.max() / 2
        sides = [colours[:, spread_sample(side, 5000)] for side in (inside, ~inside | inside.all())]
        self._ferns = Ferns.between(sides[0], sides[1], np.ones(len(colours)), (8, 8), rng)
        self._model, back = (self._ferns.histogram(self._ferns.cells(side)) for side in sides)
        # Unmarked look-alikes are in the background's sample, so take it again without them.
        cells = self._ferns.cells(colours)
        ground = (look_up(log_ratio(self._model, back, 1e-3), cells) < 0.5) | inside.all()
        back = self._ferns.histogram(cells.take(spread_sample(ground, 20_000), axis=1))
        self._ratio = log_ratio(self._model, back, 1e-3)

    def find(self, frame: np.ndarray, occupied: np.ndarray) -> list[Detection]:
        """The look-alikes in ``frame`` that stand clear of the ``occupied`` pixels."""
        picture, colours = self._describe(frame)
        cells = self._ferns.cells(colours)
        gain = look_up(self._ratio, cells).reshape(self._shape) - 1
        cut = best_region(gain, edge_costs(picture, 0.5), decisive=2)
        cut &= ~touched_parts(cut, resize(occupied.astype(np.float32), self._shape) > 0)
        full = resized(cut, occupied.shape)
        _, labels, stats, _ = cv2.connectedComponentsWithStats((full & ~occupied).view(np.uint8))
        small = resize(labels, self._shape, nearest=True)
        least, most, usual = self._areas
        found = []
        for label, (left, top, width, height, area) in enumerate(stats[1:], 1):
            clear = 0 < left < full.shape[1] - width and 0 < top < full.shape[0] - height
            # At the picture's edge, wait until most of the object is in view.
            if not (least if clear else 0.9 * usual) <= area <= most:
                continue
            own = self._ferns.histogram(cells.take(np.flatnonzero(small == label), axis=1))
            likeness = float(np.minimum(own, 2 * self._model).sum() / len(own))
            if likeness > LIKENESS:
                slices = np.s_[top : top + height, left : left + width]
                found.append(Detection(labels[slices] == label, likeness, slices))
        return found

    def _describe(self, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        picture = denoised(resize(self._scale.apply(frame), self._shape), self._noise)
        planes = colour_planes(picture)
        return picture, np.reshape(planes, (len(planes), -1))
