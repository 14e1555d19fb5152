"""Outline one object in a new frame: by its template if that explains it, or else by a cut."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import cv2
import numpy as np

from mtlab.contour.default.appearance import Appearance
from mtlab.contour.default.confidence import Signs
from mtlab.contour.default.crowd import Footprint, Rivals
from mtlab.contour.default.cut import best_region, edge_costs
from mtlab.contour.default.evidence import Looks, model_gain, motion_gain, template_vote
from mtlab.contour.default.locating import Course, candidates, landmarks
from mtlab.contour.default.prediction import Memory, Prediction
from mtlab.contour.default.search import Candidate, Search, without_distractors
from mtlab.contour.default.settings import TrackerSettings
from mtlab.contour.default.template import Fit, Template
from mtlab.contour.default.window import Resampler, Window, box_centre
from mtlab.contour.following import DOUBTFUL, Detection
from mtlab.contour.masks import clusters
from mtlab.numerics.images import channel_mean, resize
from mtlab.numerics.threads import together

_RIM = 2.5  # working pixels that blur can move an outline
_MOST_PARTS = 3  # with a template each


@dataclass(frozen=True, eq=False)
class View:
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


@dataclass(frozen=True, eq=False)
class Outline:
    """A proposal for one frame, kept until the other objects have had their say."""

    view: View
    likeness: float  # to the model, as a share of its recent value
    mask: np.ndarray | None = None  # at the working size, if it came from a cut
    cells: np.ndarray | None = None
    hints: np.ndarray | float = 0.0  # evidence that knows nothing of colour, to teach the model

    @property
    def detection(self) -> Detection:
        """What is reported."""
        return self.view.detection


class Outliner:
    """The models of one object, and the step from one `View` of it to the next."""

    def __init__(
        self, settings: TrackerSettings, frame: np.ndarray, mask: np.ndarray, smoothness: float
    ) -> None:
        self.settings, self._smoothness, self._rng = settings, smoothness, np.random.default_rng(0)
        box, area = np.array(cv2.boundingRect(mask.view(np.uint8)), float), np.count_nonzero(mask)
        window = self._window(box, area**0.5, frame.shape)
        self._resampler = Resampler.fit(frame, mask, window)
        picture, cover = self._resampler.picture(frame, window), window.crop(mask)
        self._given = picture, (inside := cover > cover.max() / 2)
        labels = clusters(inside, 0.25 * area**0.5 * window.zoom[0])
        sizes = np.bincount(labels[inside])
        self._parts = len(sizes) - 1
        self._templates = [
            Template(frame, labels == label, window, self._resampler)
            for label in np.argsort(-sizes, kind="stable")[:_MOST_PARTS]
            if sizes[label] > 0.03 * sizes.max()
        ]
        course = Course(box, float(area), **landmarks(window, picture, inside, area**0.5))
        given = Detection(mask[window.slices].copy(), 1.0, window.slices)
        self.first_view = View(frame, course, given, [each.first_pose for each in self._templates])
        self._lighting = np.append(1.0, np.zeros(picture.shape[2]))
        self._swelling = 0.0
        self._lesson: Callable[[], None] | None = None

    @cached_property
    def appearance(self) -> Appearance:
        """Made on first use, since a small rigid object never needs it."""
        return Appearance(self.settings, *self._given, self._rng)

    def candidates(self, last: View, frame: np.ndarray, gap: float) -> np.ndarray:
        """Likely shifts of the object since ``last``, with their costs."""
        return candidates((last.frame, frame), self._resampler, last.course, gap)

    def outline(
        self, last: View, frame: np.ndarray, gap: float, shift: np.ndarray, rivals: Rivals | None
    ) -> Outline | None:
        """The object in ``frame``, about ``shift`` from where it was; None if it is not there."""
        fits = cache(partial(self._fit_templates, last, frame, shift, rivals))
        is_small = self._parts == 1 and self._templates[0].window.is_full_size
        if self.settings.shortcut and is_small and fits()[0].is_exact():
            return self._stamp(last, frame, gap, fits()[0])
        return self._cut(last, frame, gap, shift, fits)

    def settle(self, outline: Outline, taken: np.ndarray | None) -> View | None:
        """Learn from ``outline``, less the pixels that other objects have ``taken``."""
        view, mask, cells, settings = outline.view, outline.mask, outline.cells, self.settings
        if view.memory is None or mask is None or cells is None:
            return view
        memory, course, weight = view.memory, view.course, min(outline.likeness, 1)
        hidden = (
            None if taken is None else resize(taken.view(np.uint8), mask.shape, nearest=True) > 0
        )
        mask = mask if hidden is None else mask & ~hidden
        if not mask.any():
            return None
        lesson = 2 * mask.astype(np.float32) - 1 + outline.hints
        if hidden is not None:
            lesson[hidden] = np.minimum(lesson[hidden], 0)
        # Learning waits for the next frame, where it can run beside the optical flow.
        self._learn()
        self._lesson = partial(self.appearance.learn, cells, mask, lesson)
        self.appearance.usual *= 1 + 0.05 * weight * (outline.likeness - 1)
        memory = memory.settled(mask, hidden, settings.shape_kept)
        whole = mask if hidden is None else mask | hidden & (memory.shape > 0.5)
        course = replace(
            course,
            box=memory.window.box_of(mask | (memory.shape > 0.3 * memory.shape.max())),
            area=course.area + 0.1 * weight * (memory.window.area_of(whole) - course.area),
            **landmarks(memory.window, memory.picture, mask, course.side),
        )
        return replace(view, course=course, memory=memory)

    def search(self, clear: View) -> Search:
        """Begin to look for the object, which was last seen well in ``clear``."""
        self._learn()
        zoom = self._window(clear.course.box, clear.course.side, clear.frame.shape).zoom[0]
        needed = self.settings.found_above * self.appearance.usual
        return Search(clear.frame, clear.course, zoom, self._resampler, self.appearance, needed)

    def adopt(self, found: Candidate, clear: View, frame: np.ndarray) -> Outline:
        """Take what a search has ``found`` for the object."""
        window, box = found.window, found.window.box_of(found.mask)
        course = Course(
            box,
            clear.course.area,
            **landmarks(window, found.picture, found.mask, clear.course.side),
        )
        shift = box_centre(box) - box_centre(clear.course.box)
        poses = [pose + np.column_stack([np.zeros((2, 2)), shift]) for pose in clear.poses]
        # It is in doubt, and no clear view, until it has been followed into the next frame.
        likeness = found.likeness / self.appearance.usual
        mask = self._resampler.enlarged(found.mask, found.picture, frame, window)
        detection = Detection(mask, DOUBTFUL * min(likeness, 0.9), window.slices, found.gain)
        return Outline(View(frame, course, detection, poses), 0.0)

    def _fit_templates(
        self, last: View, frame: np.ndarray, shift: np.ndarray, rivals: Rivals | None
    ) -> list[Fit]:
        """The largest part moves by ``shift``. Another may do so too, or stay where it was."""
        moved, fits = np.array([[0, 0, shift[0]], [0, 0, shift[1]]]), []
        for part, (template, pose) in enumerate(zip(self._templates, last.poses, strict=True)):
            starts = [pose + moved, pose] if part else [pose + moved]
            tries = [template.align(frame, start, rivals) for start in starts]
            fits.append(max(tries, key=lambda fit: fit.correlation))
        return fits

    def _stamp(self, last: View, frame: np.ndarray, gap: float, fit: Fit) -> Outline | None:
        """The template's own mask. Of two such objects, the deeper and better matched wins."""
        template, window = fit.template, fit.window
        depth = fit.depth(window)
        if depth.max() <= 0:
            return None
        core = template.depths >= min(1, template.depths.max())
        colours = template.values[core, :, 0]
        course = replace(
            last.course,
            box=template.box(fit.pose),
            places=template.points[core] @ fit.pose[:, :2].T + fit.pose[:, 2],
            colours=colours,
            **last.course.pace(fit.pose[:, 2] - last.poses[0][:, 2], gap, fit.hidden),
        )
        score = depth / template.side + 6 - 20 * channel_mean(np.abs(fit.picture - colours.mean(0)))
        detection = Detection(depth > 0, max(fit.correlation, 0), window.slices, score)
        return Outline(View(frame, course, detection, [fit.pose]), 1.0)

    def _cut(
        self,
        last: View,
        frame: np.ndarray,
        gap: float,
        shift: np.ndarray,
        fits: Callable[[], list[Fit]],
    ) -> Outline | None:
        """The outline that the cues, summed, favour most."""
        settings, course, memory = self.settings, last.course, self._memory(last)
        window = memory.window.centred(course.box_moved(shift), frame.shape)
        picture, side = self._resampler.picture(frame, window), float(course.side * window.zoom[0])
        smoothness = settings.outline * self._smoothness * min(side / 12, 1)  # spares a dot
        rng = self._rng.spawn(1)[0]  # the two threads must not share one

        def predict() -> tuple[Prediction, np.ndarray]:
            prediction = Prediction.make(settings, memory, window, picture, shift, gap, rng)
            return prediction, motion_gain(settings, prediction, side, self._swelling, rng)

        def look() -> tuple[Looks, np.ndarray]:
            vote = template_vote(settings, fits(), window, course.side, frame.shape)
            return self._looks(self._relit(picture, fits()[0]), vote), edge_costs(
                picture, smoothness
            )

        is_large = picture.size > 20_000
        (prediction, gain), (looks, costs) = (
            together(predict, look) if is_large else (predict(), look())
        )
        gain += model_gain(settings, prediction, looks)
        mask = best_region(gain, costs, decisive=1 + 2 * smoothness)
        mask, likeness = self._vetted(mask, course, gap, prediction, looks)
        if not likeness:
            return None

        self._watch_swelling(mask, window, fits()[0])
        memory, as_given = prediction.memory, self.appearance.likeness_as_given(looks.cells, mask)
        signs = Signs.of(mask, gain, memory.motion, looks.template, as_given).after(last.signs)
        full = self._resampler.enlarged(mask, picture, frame, window)
        detection = Detection(full, settings.confidence(signs), window.slices, gain)
        course = replace(course, box=window.box_of(mask), **course.pace(prediction.shift, gap))
        poses = [self._next_pose(fit, mask, window) for fit in fits()]
        view = View(frame, course, detection, poses, memory, signs)
        hints = settings.teach_motion * memory.motion + settings.teach_template * looks.template
        return Outline(view, likeness, mask, looks.cells, hints)

    def _looks(self, picture: np.ndarray, vote: np.ndarray) -> Looks:
        self._learn()
        appearance = self.appearance
        cells = appearance.ferns.cells(appearance.describe(picture))
        return Looks(cells, appearance.dissimilarity(cells).reshape(vote.shape), vote)

    def _vetted(
        self, mask: np.ndarray, course: Course, gap: float, prediction: Prediction, looks: Looks
    ) -> tuple[np.ndarray, float]:
        """A cut without its distractors, and its likeness: 0 if it cannot be the object."""
        memory, settings = prediction.memory, self.settings

        def likeness(region: np.ndarray) -> float:
            size = memory.window.area_of(region) / course.area
            return self.appearance.likeness(looks.cells, region, size) / self.appearance.usual

        expected = box_centre(course.box) + course.velocity * gap
        kept = without_distractors(mask, self._parts, memory, expected, course.side, likeness)
        mask = kept if len(self._templates) == 1 else kept | mask & (looks.template > 0)
        if not mask.any():
            return mask, 0.0
        is_carried = np.mean((prediction.trust * memory.mask)[mask]) > 0.3
        alike = likeness(mask)
        return mask, alike * (
            alike >= (settings.lost_below if is_carried else settings.search_below)
        )

    def _watch_swelling(self, mask: np.ndarray, window: Window, fit: Fit) -> None:
        """Blur and compression bias an outline. A template that differs only there has the area."""
        if fit.correlation > self.settings.least_fit:
            depth = fit.depth(window) * window.zoom[0]
            stamp = depth > 0
            area, differences = np.count_nonzero(stamp), np.abs(depth[mask != stamp])
            if np.count_nonzero(differences > _RIM) < 0.01 * area:
                excess = math.log(np.count_nonzero(mask) / area)
                self._swelling = min(max(self._swelling + self.settings.deflation * excess, -2), 6)
                return
        self._swelling *= 0.7

    def _relit(self, picture: np.ndarray, fit: Fit) -> np.ndarray:
        """``picture`` in the light of the given frame, as far as the template has told it."""
        trust = self.settings.relight * np.clip((fit.correlation - 0.6) / 0.3, 0, 1)
        if trust:
            self._lighting += trust * (fit.lighting(self._resampler.scale) - self._lighting)
        gain, offsets = self._lighting[0], self._lighting[1:]
        return cv2.transform(
            picture, np.column_stack([gain * np.eye(len(offsets)), offsets])
        ).reshape(picture.shape)

    def _next_pose(self, fit: Fit, mask: np.ndarray, window: Window) -> np.ndarray:
        """A lone template that has slipped off the object starts again from the mask."""
        if fit.correlation > self.settings.least_fit or (self._parts > 1 and fit.correlation):
            return fit.pose
        moments = cv2.moments(mask.view(np.uint8))
        centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
        scale = window.area_of(mask) ** 0.5 / fit.template.side if self._parts == 1 else 1
        return np.column_stack([scale * np.eye(2), centre / window.zoom + window.corner])

    def _memory(self, last: View) -> Memory:
        """The memory of ``last``, in a window that suits the object's size."""
        wanted = self._window(last.course.box, last.course.side, last.frame.shape)
        # Keeping the window's size while it fits saves resampling, which blurs the memory.
        if last.memory and np.abs(np.log(wanted.extent / last.memory.window.extent)).max() <= 0.1:
            return last.memory
        picture = self._resampler.picture(last.frame, wanted)
        if last.memory:
            return last.memory.seen_from(wanted, picture)
        mask = np.zeros(last.frame.shape[:2], bool)
        mask[last.detection.slices] = last.detection.mask
        cover = wanted.crop(mask)
        return Memory.of(wanted, picture, cover > cover.max() / 2)

    def _window(self, box: np.ndarray, side: float, frame_shape: tuple[int, ...]) -> Window:
        return Window.around(
            box, self.settings.margin * side + 14, frame_shape, self.settings.pixels
        )

    def _learn(self) -> None:
        lesson, self._lesson = self._lesson, None
        if lesson:
            lesson()
