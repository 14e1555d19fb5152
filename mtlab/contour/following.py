"""The default tracker: predict from motion, weigh the evidence, cut, and learn."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mtlab.contour.appearance import Appearance
from mtlab.contour.evidence import total_gain
from mtlab.contour.features import describe, resized
from mtlab.contour.locating import locate
from mtlab.contour.memory import Memory
from mtlab.contour.outline import best_region, edge_costs, grown
from mtlab.contour.prediction import Prediction
from mtlab.contour.search import Search
from mtlab.contour.sighting import Sighting
from mtlab.contour.snapping import snapped
from mtlab.contour.strays import StrayFilter
from mtlab.contour.window import Lens, Window

WINDOW_PIXELS = 40_000
MARGIN = 0.6  # of the object's side, around its box
# Confidence is the likeness to the model, as a share of what it has lately been.
FOUND = 0.5  # a search ends on a region above this
DOUBTFUL = 0.4  # a search begins below this
LOST = 0.06  # nothing is reported below this


@dataclass(frozen=True, eq=False)
class _Outline:
    """A cut of one frame, kept until other objects have had their say."""

    prediction: Prediction
    cells: np.ndarray
    gain: np.ndarray
    mask: np.ndarray
    likeness: float


class Follower:
    """Follows one object. Call `find`, then `accept`, on each frame."""

    def __init__(self, frame: np.ndarray, mask: np.ndarray, smoothness: float) -> None:
        self._smoothness, self._frame = smoothness, frame
        self._rng = np.random.default_rng(0)
        area = float(np.count_nonzero(mask))
        window = self._window(np.array(cv2.boundingRect(mask.view(np.uint8))), np.sqrt(area))
        self._lens = Lens.fit(frame, mask, window)
        picture = self._lens.picture(frame, window)
        cover = resized(mask[window.slices].astype(np.float32), window.shape)
        inside, features = cover > cover.max() / 2, describe(picture)
        self._looks = Appearance(features, inside, picture.shape[2], self._rng)
        self._memory = Memory.of(window, picture, inside, area)
        self._usual = 0.7 * self._looks.likeness(self._looks.ferns.cells(features), inside, 1)
        self._strays = StrayFilter(self._memory)
        self._last_clear = frame, self._memory
        self._search: Search | None = None
        self._outline: _Outline | None = None

    def find(self, frame: np.ndarray, gap: float) -> Sighting:
        """Look for the object in the next frame, which comes ``gap`` usual intervals later."""
        outline = self._cut(frame, gap) if self._memory.mask.any() else None
        confidence = self._confidence(outline.likeness if outline else 0)
        self._frame, self._outline = frame, None
        if confidence < DOUBTFUL:
            self._search = self._search or Search(
                *self._last_clear, self._lens, self._looks, FOUND * self._usual
            )
            found = self._search.look(frame, gap)
            if found and self._confidence(found.likeness) > 2 * confidence:
                memory = Memory.of(found.window, found.picture, found.mask, self._memory.area)
                self._memory = replace(memory, velocity=self._last_clear[1].velocity)
                confidence = self._confidence(found.likeness)
                return self._sighting(memory, found.mask, found.gain, confidence)
        if outline is None or confidence < LOST:
            self._memory = replace(self._memory, mask=np.zeros_like(self._memory.mask))
            return Sighting(np.s_[:2, :2], np.zeros((2, 2), bool), np.zeros((2, 2)), 0.0)
        self._outline = outline
        return self._sighting(outline.prediction.memory, outline.mask, outline.gain, confidence)

    def accept(self, taken: np.ndarray | None) -> None:
        """Learn from the last sighting, less the pixels that other objects have ``taken``."""
        if self._outline is None:
            return
        outline, mask = self._outline, self._outline.mask
        if taken is not None:
            mask = mask & (resized(taken.astype(np.float32), mask.shape) < 0.5)
        confidence = self._confidence(outline.likeness)
        self._memory = outline.prediction.settled(mask, confidence)
        if mask.any():
            self._usual += 0.05 * confidence * (outline.likeness - self._usual)
            self._looks.learn(outline.cells, mask, ~grown(mask, 1))
            if confidence >= DOUBTFUL:
                self._last_clear, self._search = (self._frame, self._memory), None

    def _cut(self, frame: np.ndarray, gap: float) -> _Outline:
        memory, looks = self._memory, self._looks
        shift = locate((self._frame, frame), self._lens, memory, memory.velocity * gap)
        wanted = self._window(memory.box, memory.side)
        # Keeping the window's size while it fits saves resampling, which blurs the memory.
        if np.abs(np.log(wanted.extent / memory.window.extent)).max() > 0.1:
            memory = memory.seen_from(wanted, self._lens.picture(self._frame, wanted))
        window = memory.window.centred(memory.box_moved(shift), frame.shape)
        picture = self._lens.picture(frame, window)
        with ThreadPoolExecutor(1) as beside:
            described = beside.submit(self._describe, picture)
            prediction = Prediction.make(memory, window, picture, shift, gap, self._rng)
            colours, cells, dissimilarity, costs = described.result()
        similarity = looks.similarity(cells, prediction.inside)
        gain = total_gain(prediction, dissimilarity, similarity, colours, self._rng)
        mask = best_region(gain, costs, decisive=1 + 2 * self._smoothness)

        def likeness(region: np.ndarray) -> float:
            size = np.count_nonzero(region) / (window.zoom.prod() * memory.area)
            return looks.likeness(cells, region, size)

        mask = self._strays.apply(mask, prediction.memory, gap, likeness)
        return _Outline(prediction, cells, gain, mask, likeness(mask))

    def _describe(self, picture: np.ndarray) -> tuple[np.ndarray, ...]:
        """All that needs no optical flow, and so can run beside it."""
        features = describe(picture)
        cells = self._looks.ferns.cells(features)
        costs = edge_costs(picture, self._smoothness)
        return features[: picture.shape[2]], cells, self._looks.dissimilarity(cells), costs

    def _window(self, box: np.ndarray, side: float) -> Window:
        return Window.around(box, MARGIN * side + 20, self._frame.shape, WINDOW_PIXELS)

    def _confidence(self, likeness: float) -> float:
        return min(likeness / self._usual, 1.0)

    def _sighting(
        self,
        memory: Memory,
        mask: np.ndarray,
        gain: np.ndarray,
        confidence: float,
    ) -> Sighting:
        window = memory.window
        if window.zoom.min() < 1:
            mask = snapped(mask, memory.picture, self._frame[window.slices], self._lens.scale)
        return Sighting(window.slices, mask, gain, confidence)
