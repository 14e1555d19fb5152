"""The explorer of tracking under noise."""

from collections.abc import Iterator
from typing import Any, Unpack

import cv2
import numpy as np

from mtlab import scenes
from mtlab.contour import Track, TrackedFrame, iter_tracking, mask_from_box
from mtlab.explore import raster
from mtlab.explore.base import Explorer, NotDrawnYet
from mtlab.explore.chart import Chart
from mtlab.explore.controls import Button, Choice, Player, Slider
from mtlab.explore.marks import HELP, SHAPES, Marks, Stroke
from mtlab.explore.source import Given, Loading, Region, Source, call
from mtlab.explore.views import Picture
from mtlab.numerics.checks import InputError
from mtlab.numerics.metrics import iou


class TrackingExplorer(Explorer):
    """Draw an object, add noise, play the track, and correct it on any frame.

    Frames are tracked one by one while the controls stay live; until the tracker reaches the frame
    on show, its last outline there is grey. The `result` is what `mtlab.track_object` gives.

    Parameters
    ----------
    source : str, path, array or Scene
        A bundled name, a file, or frames.
    mask : array, path, (left, top, width, height) or "auto", optional
        The object in the first frame. By default the scene's own, or what you draw.
    noise : float
        The standard deviation of the added noise, of 255.
    method, smoothness
        As for `mtlab.track_object`.
    **loading
        ``seed``, ``first_frame``, ``n_frames`` (60) and ``max_side`` (480), as for
        `mtlab.scenes.load`.

    Examples
    --------
    >>> tracking(noise=20, n_frames=3).result.masks.shape
    (3, 240, 320)
    """

    def __init__(
        self,
        source: Given = "object",
        *,
        mask: Region = None,
        noise: float = 0,
        method: str = "default",
        smoothness: float = 1.0,
        **loading: Unpack[Loading],
    ) -> None:
        self._source = Source.open(source, loading, n_frames=60)
        self._frames = self._source.scene.frames
        if len(self._frames) < 2:
            raise InputError("the clip has only one frame; at least 2 are needed")
        first = self._source.object_in(mask)
        # What was given on each frame, after each stroke; frame 0 holds the object.
        self._edits: list[dict[int, Marks]] = [{} if first is None else {0: first}]
        self._started_for: tuple[Any, ...] | None = None
        self._stream: Iterator[TrackedFrame] | None = None
        self._steps: list[TrackedFrame] = []
        self._overlaps: list[float] = []
        self._outlines: dict[int, np.ndarray] = {}
        settings = {
            "frame": Player("Frame", 0, len(self._frames) - 1, interval=100),
            "shape": Choice(f"Draw with ({HELP})", SHAPES),
            "noise": Slider("Noise σ, of 255", 0, 120, 1.0),
            "smoothness": Slider("Smoothness μ", 0, 10, 0.1),
            "method": Choice("Method", ("default", "paper")),
        }
        frame, shape, *solver = settings.values()
        main = Picture("")
        main.on_stroke(self._action(self._on_stroke))
        super().__init__(
            f"Tracking · {self._source.scene.title}",
            {"frame": main, "chart": Picture("The track, frame by frame")},
            settings,
            [[frame, shape, Button("Undo", self._action(self._undo))], solver],
        )
        self._noisy = self._cached(self._add_noise, size=1)
        self.set(noise=noise, method=method, smoothness=smoothness)

    def _options(self) -> dict[str, Any]:
        return self._values("method", "smoothness")

    def _given(self) -> tuple[Marks, dict[int, Marks]]:
        corrections = dict(sorted(self._edits[-1].items()))
        if 0 not in corrections:
            raise NotDrawnYet("Draw the object on frame 0.")
        return corrections.pop(0), corrections

    def _add_noise(self, sigma: float) -> np.ndarray:
        return (
            scenes.add_noise(self._frames, sigma, seed=self._source.seed) if sigma else self._frames
        )

    def _result(self) -> Track:
        self._given()
        rows = [row for step in self._steps for row in step.rows]
        return Track(np.stack([step.mask for step in self._steps]), rows)

    def _code(self) -> list[str]:
        first, corrections = self._given()
        frames, sigma = "scene.frames", self.controls["noise"].value
        if sigma:
            frames = call("mtlab.scenes.add_noise", frames, repr(sigma), seed=self._source.seed)
        lines = [*self._source.lines, f"frames = {frames}", f"mask = {first.code}"]
        given = ["frames", "mask"]
        if corrections:
            entries = [f"    {index}: {marks.code}," for index, marks in corrections.items()]
            lines += ["corrections = {", *entries, "}"]
            given.append("corrections=corrections")
        return [*lines, "result = " + call("mtlab.track_object", *given, **self._options())]

    def _on_stroke(self, stroke: Stroke) -> None:
        index, before = self.controls["frame"].value, self._outline()
        mask = stroke.applied_to(before)
        if np.array_equal(mask, before):
            return
        if stroke.tool == "box" and stroke.mode == "plain":
            mask = mask_from_box(self._frames[index], cv2.boundingRect(mask.view(np.uint8)))
        given = {**self._edits[-1], index: Marks.of(mask)}
        if index == 0 and not mask.any():
            del given[0]
        self._edits.append(given)

    def _undo(self) -> None:
        self._edits = self._edits[:-1] or self._edits

    def _outline(self) -> np.ndarray:
        """The newest mask of the frame on show."""
        index = self.controls["frame"].value
        if marks := self._edits[-1].get(index):
            return marks.mask
        return self._outlines.get(index, np.zeros(self._source.shape, bool))

    def _forget_if_changed(self) -> None:
        wanted = (*self._edits[-1].items(), *self._values("noise", "method", "smoothness").items())
        if wanted != self._started_for:
            self._started_for, self._stream, self._steps, self._overlaps = wanted, None, [], []
        if 0 not in self._edits[-1]:
            self._outlines.clear()

    def _work(self) -> bool:
        self._forget_if_changed()
        if 0 not in self._edits[-1] or len(self._steps) == len(self._frames):
            return False
        if self._stream is None:
            first, corrections = self._given()
            masks = {index: marks.mask for index, marks in corrections.items()}
            frames = self._noisy(self.controls["noise"].value)
            self._stream = iter_tracking(frames, first.mask, corrections=masks, **self._options())
        try:
            step = next(self._stream)
        except BaseException:  # an error or an interrupt ends the stream, so start again next time
            self._started_for = None
            raise
        self._steps.append(step)
        self._outlines[step.index] = step.mask
        if (truth := self._source.scene.truth) is not None and truth.ndim == 3:
            self._overlaps.append(iou(step.mask, truth[step.index]))
        return True

    def _draw(self) -> str:
        self._forget_if_changed()
        index, main, done = self.controls["frame"].value, self.pictures["frame"], len(self._steps)
        given = index in self._edits[-1]
        main.tool, main.ink = self.controls["shape"].value, raster.css(raster.SKY)
        main.title = f"Frame {index}: draw " + ("to correct it" if index else "the object")
        colour = raster.SKY if given else raster.ORANGE if index < done else raster.GREY
        main.show(
            (self._started_for, index, colour, self._stream is None),
            lambda: raster.spotlit(self._source.shown(self._seen(index)), self._outline(), colour),
        )
        self.pictures["chart"].show((self._started_for, index, done), lambda: self._chart(index))
        self._given()
        if done < len(self._frames):
            return f"Tracking: {done} of {len(self._frames)} frames"
        row = self._steps[index].rows[0]
        words = [f"Frame {index}: {row['status']}", f"{row['area']:,} pixels"]
        if self._overlaps:
            words.append(f"mean IoU with the truth {np.mean(self._overlaps[1:]):.2f}")
        return " · ".join(words)

    def _seen(self, index: int) -> np.ndarray:
        """The frame as the tracker sees it, or with noise as strong while the slider moves."""
        sigma = self.controls["noise"].value
        if self._stream is None:
            return scenes.add_noise(self._frames[index], sigma, seed=self._source.seed)
        return self._noisy(sigma)[index]

    def _chart(self, index: int) -> np.ndarray:
        last = len(self._frames) - 1
        chart = Chart((0, last), (0, 1), "frame", shape=self._source.shape, whole_x=True)
        chart.cursor(index)
        rows = [step.rows[0] for step in self._steps]
        curves = [("confidence", raster.BLUE, [row["confidence"] for row in rows])]
        if self._source.scene.truth is not None:
            curves.append(("IoU with the truth", raster.ORANGE, self._overlaps))
        for name, colour, values in curves:
            if values:
                chart.line(range(len(values)), values, colour)
            chart.key(name, colour, foot=True)
        if drawn := list(self._edits[-1]):
            chart.dots(drawn, np.ones(len(drawn)), raster.SKY)
        return chart.pixels


tracking = TrackingExplorer
