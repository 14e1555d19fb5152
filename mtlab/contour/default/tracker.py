"""The default tracker: predict from motion, weigh the evidence, cut, and learn."""

from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from mtlab.contour.default.appearance import Appearance
from mtlab.contour.default.cut import best_region, edge_costs
from mtlab.contour.default.evidence import TrackerSettings, total_gain
from mtlab.contour.default.locating import locate
from mtlab.contour.default.prediction import Memory, Prediction
from mtlab.contour.default.search import DistractorFilter, Search
from mtlab.contour.default.window import Resampler, Window, box_centre, snapped
from mtlab.contour.features import describe
from mtlab.contour.following import Detection, Follower
from mtlab.contour.masks import grown
from mtlab.numerics.images import resize
from mtlab.numerics.threads import together

WINDOW_PIXELS = 20_000, 40_000  # a quarter of the frame, within these limits
MARGIN = 0.6  # of the object's side, around its box
LONGEST_BRIDGE = 10  # frames over which the last clear view still predicts the object
# Confidence is the likeness to the model, as a share of what it has lately been.
FOUND = 0.4  # a search ends on a region above this
DOUBTFUL = 0.35  # a search begins below this
HOPELESS = 0.06  # nothing is reported below this, nor a doubtful region that appears from nowhere


class _View(NamedTuple):
    """A frame, and all that was known of the object's place once it had been seen."""

    frame: np.ndarray
    memory: Memory
    distractors: DistractorFilter


@dataclass(frozen=True, eq=False)
class _Outline:
    """A cut of one frame, kept until other objects have had their say."""

    prediction: Prediction
    distractors: DistractorFilter
    cells: np.ndarray
    gain: np.ndarray
    mask: np.ndarray
    confidence: float

    def is_credible(self) -> bool:
        """Whether it looks like the object, or is a remnant that the flow carried from it."""
        carried = self.prediction.trust[self.mask] * self.prediction.memory.mask[self.mask]
        return self.confidence >= (HOPELESS if carried.sum() > 0.3 * len(carried) else DOUBTFUL)


@dataclass(frozen=True, kw_only=True)
class DefaultTracker(TrackerSettings):
    """``method="default"`` of `track_object`, with its settings."""

    def follow(self, frame: np.ndarray, mask: np.ndarray, smoothness: float) -> Follower:
        """See `Tracker`."""
        return _FlowFollower(self, frame, mask, smoothness)


class _FlowFollower(Follower):
    def __init__(
        self, settings: TrackerSettings, frame: np.ndarray, mask: np.ndarray, smoothness: float
    ) -> None:
        self._settings, self._smoothness, self._rng = settings, smoothness, np.random.default_rng(0)
        area = float(np.count_nonzero(mask))
        window = _window(np.array(cv2.boundingRect(mask.view(np.uint8))), area, frame.shape)
        self._resampler = Resampler.fit(frame, mask, window)
        picture = self._resampler.picture(frame, window)
        cover = resize(mask[window.slices].astype(np.float32), window.shape)
        inside, features = cover > cover.max() / 2, describe(picture)
        self._appearance = Appearance(features, inside, picture.shape[2], self._rng)
        self._usual = 0.7 * self._appearance.likeness(
            self._appearance.ferns.cells(features), inside, 1
        )
        memory = Memory.of(window, picture, inside, area)
        self._last_clear = _View(frame, memory, DistractorFilter(memory))
        self._last: _View | None = self._last_clear
        self._search: Search | None = None
        self._pending: tuple[np.ndarray, _Outline] | None = None

    def find(self, frame: np.ndarray, gap: float) -> Detection | None:
        """Look for the object in the next frame, which comes ``gap`` usual intervals later."""
        outline = self._cut(self._last, frame, gap) if self._last else None
        self._last = self._pending = None
        confidence = outline.confidence if outline and outline.is_credible() else 0.0
        if confidence < DOUBTFUL:
            clear = self._last_clear
            self._search = self._search or Search(
                clear.frame, clear.memory, self._resampler, self._appearance, FOUND * self._usual
            )
            found = self._search.look(frame, gap)
            bridged = self._bridge(self._search, frame, gap)
            found_confidence = found.likeness / self._usual if found else 0.0
            if bridged and bridged.confidence > 0.7 * found_confidence:
                outline, confidence = bridged, bridged.confidence
            elif found and found_confidence > 2 * confidence:
                memory = Memory.of(found.window, found.picture, found.mask, clear.memory.area)
                self._last = _View(frame, memory, clear.distractors)
                return self._detection(frame, memory, found.mask, found.gain, found_confidence)
        if outline is None or not confidence:
            return None
        self._pending, memory = (frame, outline), outline.prediction.memory
        return self._detection(frame, memory, outline.mask, outline.gain, confidence)

    def accept(self, taken: np.ndarray | None) -> None:
        """Learn from the last detection, less the pixels that other objects have ``taken``."""
        if self._pending is None:
            return
        frame, outline = self._pending
        mask, weight = outline.mask, min(outline.confidence, 1)
        if taken is not None:
            mask = mask & (resize(taken.astype(np.float32), mask.shape) < 0.5)
        if mask.any():
            self._last = _View(frame, outline.prediction.settled(mask, weight), outline.distractors)
            self._usual *= 1 + 0.05 * weight * (outline.confidence - 1)
            self._appearance.learn(outline.cells, mask, ~grown(mask, 1))
            if outline.confidence >= DOUBTFUL:
                self._last_clear, self._search = self._last, None

    def _cut(self, last: _View, frame: np.ndarray, gap: float) -> _Outline:
        memory, looks, distractors = last.memory, self._appearance, copy(last.distractors)
        shift = locate((last.frame, frame), self._resampler, memory, memory.velocity * gap)
        wanted = _window(memory.box, memory.area, frame.shape)
        # Keeping the window's size while it fits saves resampling, which blurs the memory.
        if np.abs(np.log(wanted.extent / memory.window.extent)).max() > 0.1:
            memory = memory.seen_from(wanted, self._resampler.picture(last.frame, wanted))
        window = memory.window.centred(memory.box_moved(shift), frame.shape)
        picture = self._resampler.picture(frame, window)
        prediction, (colours, cells, dissimilarity, costs) = together(
            lambda: Prediction.make(memory, window, picture, shift, gap, self._rng),
            lambda: self._describe(picture),
        )
        similarity = looks.similarity(cells, prediction.inside).reshape(window.shape)
        gain = total_gain(self._settings, prediction, dissimilarity, similarity, colours, self._rng)
        mask = best_region(gain, costs, decisive=1 + 2 * self._smoothness)

        def likeness(region: np.ndarray) -> float:
            size = np.count_nonzero(region) / (window.zoom.prod() * memory.area)
            return looks.likeness(cells, region, size)

        mask = distractors.apply(mask, prediction.memory, gap, likeness)
        return _Outline(prediction, distractors, cells, gain, mask, likeness(mask) / self._usual)

    def _describe(self, picture: np.ndarray) -> tuple[np.ndarray, ...]:
        """All that needs no optical flow, and so can run beside it."""
        features = describe(picture)
        cells = self._appearance.ferns.cells(features)
        costs = edge_costs(picture, self._smoothness)
        dissimilarity = self._appearance.dissimilarity(cells).reshape(picture.shape[:2])
        return features[: picture.shape[2]], cells, dissimilarity, costs

    def _bridge(self, search: Search, frame: np.ndarray, gap: float) -> _Outline | None:
        """Track straight from the last clear view, as if the frames since had been dropped."""
        if not gap < search.elapsed <= LONGEST_BRIDGE:
            return None
        outline = self._cut(self._last_clear, frame, search.elapsed)
        centre = box_centre(outline.prediction.memory.window.box_of(outline.mask))
        return outline if outline.confidence > FOUND and not search.is_twin(centre) else None

    def _detection(
        self,
        frame: np.ndarray,
        memory: Memory,
        mask: np.ndarray,
        gain: np.ndarray,
        confidence: float,
    ) -> Detection:
        window = memory.window
        if window.zoom.min() < 1:
            mask = snapped(mask, memory.picture, frame[window.slices], self._resampler.scale)
        return Detection(mask, min(confidence, 1.0), window.slices, gain)


def _window(box: np.ndarray, area: float, frame_shape: tuple[int, ...]) -> Window:
    pixels = int(np.clip(frame_shape[0] * frame_shape[1] / 4, *WINDOW_PIXELS))
    return Window.around(box, MARGIN * np.sqrt(area) + 20, frame_shape, pixels)
