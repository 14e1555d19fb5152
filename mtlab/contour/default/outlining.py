"""Outline one object in a new frame, by the cheapest means that leaves no doubt.

That is its template, or else a cut on its looks, or else a cut on its looks and its motion.
"""

import math
from functools import cache, cached_property, partial
from typing import NamedTuple

import cv2
import numpy as np

from mtlab.contour.default.appearance import Appearance
from mtlab.contour.default.confidence import Signs
from mtlab.contour.default.crowd import Footprint, Rivals
from mtlab.contour.default.cut import band_cut, edge_costs
from mtlab.contour.default.evidence import core_gain, model_gain, motion_gain
from mtlab.contour.default.exposure import Exposure
from mtlab.contour.default.locating import Course, Landmarks, candidates
from mtlab.contour.default.prediction import Memory, Prediction
from mtlab.contour.default.rigid import RigidParts
from mtlab.contour.default.search import Candidate, Search, without_distractors
from mtlab.contour.default.settings import TrackerSettings
from mtlab.contour.default.template import Fit
from mtlab.contour.default.window import Resampler, Window, box_centre, box_moved
from mtlab.contour.following import DOUBTFUL, Detection
from mtlab.contour.masks import parts, touched_parts
from mtlab.numerics.images import channel_mean, resize
from mtlab.numerics.threads import together

_THREADED_ABOVE = 20_000  # working pixels; with fewer, the time goes to Python


class View(NamedTuple):
    """A frame, and all that is known of the object's place and shape there."""

    frame: np.ndarray
    course: Course
    detection: Detection  # with the parts that other objects hide
    poses: list[np.ndarray]  # of the templates
    memory: Memory | None = None  # None if the frame needed no optical flow
    signs: Signs | None = None

    def footprint(self, shift: np.ndarray) -> Footprint:
        """The mask after a ``shift``."""
        rows, columns = self.detection.slices
        return round(columns.start + shift[0]), round(rows.start + shift[1]), self.detection.mask


class Looks(NamedTuple):
    """A window of one frame, and the maps of it that need no optical flow."""

    window: Window
    picture: np.ndarray
    cells: np.ndarray  # (ferns, H × W)
    dissimilarity: np.ndarray
    vote: np.ndarray  # of the templates


class Cut(NamedTuple):
    """A ``mask`` at the working size, and what it was chosen by."""

    mask: np.ndarray
    gain: np.ndarray
    shift: np.ndarray  # of the object as a whole
    prediction: Prediction | None = None


class Outline(NamedTuple):
    """A proposal for one frame, kept until the other objects have had their say."""

    view: View
    likeness: float  # to the model, as a share of its recent value
    lesson: tuple[Looks, np.ndarray] | None = None  # the mask of a cut, to learn from


class Outliner:
    """The models of one object, and the step from one `View` of it to the next."""

    def __init__(
        self, settings: TrackerSettings, frame: np.ndarray, mask: np.ndarray, smoothness: float
    ) -> None:
        self.settings, self._smoothness, self._rng = settings, smoothness, np.random.default_rng(0)
        box, area = np.array(cv2.boundingRect(mask.view(np.uint8)), float), np.count_nonzero(mask)
        window = self._window(box, area**0.5, frame.shape)
        self._resampler = Resampler.fit(frame, mask, window)
        picture, inside = self._given = self._resampler.picture(frame, window), window.crop(mask)
        self.exposure = Exposure(self._resampler, frame)
        self._rigid = RigidParts(settings, frame, inside, window, self._resampler)
        course = Course(box, float(area), Landmarks.of(window, picture, inside, area**0.5))
        given = Detection(mask[window.slices].copy(), 1.0, window.slices)
        poses = [each.first_pose for each in self._rigid.templates]
        self.first_view = View(frame, course, given, poses)

    @cached_property
    def appearance(self) -> Appearance:
        """Made on first use, since a small rigid object never needs it."""
        return Appearance(self.settings, *self._given)

    def candidates(self, last: View, frame: np.ndarray, gap: float) -> np.ndarray:
        """Likely shifts of the object since ``last``, with their costs."""
        return candidates((last.frame, frame), self._resampler, last.course, gap)

    def outline(
        self, last: View, frame: np.ndarray, gap: float, shift: np.ndarray, rivals: Rivals | None
    ) -> Outline | None:
        """The object in ``frame``, about ``shift`` from where it was; None if it is not there."""
        fits = self._rigid.fit(frame, last.poses, shift, rivals)
        if self.settings.shortcut and self._rigid.count == 1 and fits[0].is_exact():
            return _stamp(last, frame, gap, fits[0])
        window = self._next_window(last).centred(box_moved(last.course.box, shift), frame.shape)
        picture = self._resampler.picture(frame, window)
        look = partial(self._looks, last, window, picture, fits)
        predict = cache(partial(self._predict, last, window, picture, shift, gap))
        # If the last frame needed optical flow this one will too, and it can run beside the rest.
        is_large = math.prod(window.shape) > _THREADED_ABOVE
        looks = together(predict, look)[1] if last.memory and is_large else look()
        is_alone = rivals is None or not rivals(window).any()
        cut = self._cut_by_looks(last.course, looks, shift) if is_alone else None
        cut = cut or self._cut_with_motion(last.course, looks, gap, *predict())
        return self._judged(last, frame, gap, fits, looks, cut)

    def settle(self, outline: Outline, taken: np.ndarray | None) -> View | None:
        """Learn from ``outline``, less the pixels that other objects have ``taken``."""
        if outline.lesson is None:
            return outline.view
        (looks, mask), course, memory = outline.lesson, outline.view.course, outline.view.memory
        window, hidden = looks.window, np.zeros_like(mask)
        if taken is not None:
            hidden = resize(taken.view(np.uint8), mask.shape, nearest=True).view(bool)
        mask = mask & ~hidden
        if not mask.any():
            return None
        outside, whole, extent = ~mask, mask, mask
        if memory is not None:
            # A part that was missed must not be learnt as background, or it would never return.
            outside &= hidden | (memory.shape < 0.15)
            memory = memory.settled(mask, hidden, self.settings.shape_kept)
            whole = mask | hidden & (memory.shape > 0.5)
            extent = mask | (memory.shape > 0.3 * memory.shape.max())
        weight = min(outline.likeness, 1)
        if memory is not None or self._rng.random() < 0.3:  # a frame without doubt teaches little
            self.appearance.learn(looks.cells, mask, outside)
        self.appearance.usual *= 1 + 0.05 * weight * (outline.likeness - 1)
        course = course._replace(
            box=window.box_of(extent),
            area=course.area + 0.1 * weight * (window.area_of(whole) - course.area),
            landmarks=Landmarks.of(window, looks.picture, mask, course.side),
        )
        return outline.view._replace(course=course, memory=memory)

    def search(self, clear: View) -> Search:
        """Begin to look for the object, which was last seen well in ``clear``."""
        zoom = self._window(clear.course.box, clear.course.side, clear.frame.shape).zoom[0]
        needed = self.settings.found_above * self.appearance.usual
        return Search(clear.frame, clear.course, zoom, self._resampler, self.appearance, needed)

    def adopt(self, found: Candidate, clear: View, frame: np.ndarray) -> Outline:
        """Take what a search has ``found`` for the object."""
        window, box = found.window, found.window.box_of(found.mask)
        landmarks = Landmarks.of(window, found.picture, found.mask, clear.course.side)
        shift = box_centre(box) - box_centre(clear.course.box)
        poses = [pose + np.column_stack([np.zeros((2, 2)), shift]) for pose in clear.poses]
        # It is in doubt, and no clear view, until it has been followed into the next frame.
        confidence = DOUBTFUL * min(found.likeness / self.appearance.usual, 0.9)
        mask = self._resampler.enlarged(found.mask, found.picture, frame, window)
        detection = Detection(mask, confidence, window.slices, found.gain)
        return Outline(View(frame, Course(box, clear.course.area, landmarks), detection, poses), 0)

    def _looks(self, last: View, window: Window, picture: np.ndarray, fits: list[Fit]) -> Looks:
        cells = self.appearance.cells(picture)
        dissimilarity = self.appearance.dissimilarity(cells).reshape(window.shape)
        vote = self._rigid.vote(fits, window, last.course.side, last.frame.shape)
        return Looks(window, picture, cells, dissimilarity, vote)

    def _cut_by_looks(self, course: Course, looks: Looks, shift: np.ndarray) -> Cut | None:
        """None unless model and template are sure of one region, of the right size and place."""
        settings, window = self.settings, looks.window
        gain = model_gain(settings, looks.dissimilarity - settings.even_odds, looks.vote)
        if window.area_of(np.abs(gain) < 1.5) >= settings.undecided * course.area:
            return None
        labels, areas = parts(gain > 0)
        if areas.max() <= 0.97 * areas.sum():
            return None
        region = labels == int(areas.argmax())
        moved = box_centre(window.box_of(region)) - box_centre(course.box)
        has_grown = not 0.8 < window.area_of(region) / course.area < 1.25
        if has_grown or np.hypot(*(moved - shift)) > 0.3 * course.side:
            return None
        mask, gain = self._cut(course, looks, gain, region)
        return Cut(touched_parts(mask, region), gain, moved)

    def _predict(
        self, last: View, window: Window, picture: np.ndarray, shift: np.ndarray, gap: float
    ) -> tuple[Prediction, np.ndarray]:
        """The prediction for ``picture`` in ``window``, and its gain."""
        memory = self._memory(last)
        prediction = Prediction.make(self.settings, memory, window, picture, shift, gap)
        side = float(last.course.side * window.zoom[0])
        return prediction, motion_gain(self.settings, prediction, side, self._rng)

    def _cut_with_motion(
        self, course: Course, looks: Looks, gap: float, prediction: Prediction, gain: np.ndarray
    ) -> Cut:
        """The outline that all the cues favour most, without its distractors."""
        settings, window = self.settings, looks.window
        gain += model_gain(settings, looks.dissimilarity, looks.vote)
        mask, gain = self._cut(course, looks, gain, prediction.inside)

        def likeness(region: np.ndarray) -> float:
            histogram = self.appearance.histogram(looks.cells, region)
            return self.appearance.likeness(histogram, window.area_of(region) / course.area)

        expected, most = box_centre(course.box) + course.velocity * gap, self._rigid.count
        kept = without_distractors(mask, most, prediction.memory, expected, course.side, likeness)
        if len(self._rigid.templates) > 1:
            kept = kept | mask & (looks.vote > 0)
        return Cut(kept, gain, prediction.shift, prediction)

    def _cut(
        self, course: Course, looks: Looks, gain: np.ndarray, expected: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        side = float(course.side * looks.window.zoom[0])
        gain = gain + core_gain(self.settings, expected, side)
        smoothness = self.settings.outline * self._smoothness * min(side / 12, 1)  # spares a dot
        costs = edge_costs(looks.picture, smoothness)
        return band_cut(gain, costs, expected, decisive=1 + 2 * smoothness), gain

    def _judged(
        self, last: View, frame: np.ndarray, gap: float, fits: list[Fit], looks: Looks, cut: Cut
    ) -> Outline | None:
        """The `Outline` of a cut, with its confidence; None if it cannot be the object."""
        settings, appearance = self.settings, self.appearance
        mask, window, prediction = cut.mask, looks.window, cut.prediction
        if not mask.any():
            return None
        histogram, size = appearance.histogram(looks.cells, mask), window.area_of(mask)
        likeness = appearance.likeness(histogram, size / last.course.area) / appearance.usual
        if likeness < settings.search_below and (
            likeness < settings.lost_below or (prediction and not prediction.has_carried(mask))
        ):
            return None
        memory = prediction.memory if prediction else None
        motion = memory.motion if memory else np.ones_like(cut.gain)
        as_given = appearance.likeness_as_given(histogram)
        signs = Signs.of(mask, cut.gain, motion, looks.vote, as_given).after(last.signs)
        full = self._resampler.enlarged(mask, looks.picture, frame, window)
        detection = Detection(full, settings.confidence(signs), window.slices, cut.gain)
        # A mask that has swollen may hold a look-alike too, so it says little of the course.
        doubt = min(max(3 * (size / last.course.area - 1.1), 0), 0.7)
        course = last.course.advanced(window.box_of(mask), cut.shift, gap, doubt)
        poses = [self._rigid.next_pose(fit, mask, window) for fit in fits]
        view = View(frame, course, detection, poses, memory, signs)
        return Outline(view, likeness, (looks, mask))

    def _next_window(self, last: View) -> Window:
        """Keeping the window's size while it fits saves resampling, which blurs the memory."""
        wanted = self._window(last.course.box, last.course.side, last.frame.shape)
        if last.memory and np.abs(np.log(wanted.extent / last.memory.window.extent)).max() <= 0.1:
            return last.memory.window
        return wanted

    def _memory(self, last: View) -> Memory:
        """The memory of ``last``, in a window of the next one's size."""
        window = self._next_window(last)
        if last.memory and last.memory.window is window:
            return last.memory
        picture = self._resampler.picture(last.frame, window)
        if last.memory:
            return last.memory.seen_from(window, picture)
        mask = np.zeros(last.frame.shape[:2], bool)
        mask[last.detection.slices] = last.detection.mask
        return Memory.of(window, picture, window.crop(mask))

    def _window(self, box: np.ndarray, side: float, frame_shape: tuple[int, ...]) -> Window:
        margin, pixels = self.settings.margin * side + 14, self.settings.pixels_for(frame_shape)
        return Window.around(box, margin, frame_shape, pixels)


def _stamp(last: View, frame: np.ndarray, gap: float, fit: Fit) -> Outline | None:
    """The template's own mask. Of two such objects, the deeper and better matched wins."""
    template, window = fit.template, fit.window
    depth = fit.depth(window)
    if depth.max() <= 0:
        return None
    core = template.depths >= min(1, template.depths.max())
    colours = template.values[core, :, 0]
    places = template.points[core] @ fit.pose[:, :2].T + fit.pose[:, 2]
    shift = fit.pose[:, 2] - last.poses[0][:, 2]
    course = last.course.advanced(template.box(fit.pose), shift, gap, fit.hidden)
    course = course._replace(landmarks=Landmarks(places, colours))
    score = depth / template.side + 6 - 20 * channel_mean(np.abs(fit.picture - colours.mean(0)))
    detection = Detection(depth > 0, max(fit.correlation, 0), window.slices, score)
    return Outline(View(frame, course, detection, [fit.pose]), 1.0)
