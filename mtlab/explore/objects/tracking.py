"""The explorer of tracking."""

from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np

from mtlab.contour import Sam2Guide, Track, TrackingSession, mask_from_click
from mtlab.explore.base.explorer import NotDrawnYet
from mtlab.explore.base.run_explorer import RunExplorer
from mtlab.explore.clips.frames import Frames
from mtlab.explore.clips.opening import Given, Loading
from mtlab.explore.clips.source import Source
from mtlab.explore.code import call
from mtlab.explore.drawing.regions import Region, object_in_box
from mtlab.explore.drawing.strokes import MODIFIER_HINT, SHAPES, Drawing, Edits, Stroke
from mtlab.explore.objects.progress import TrackProgress
from mtlab.explore.objects.prompts import Prompts, read_prompts
from mtlab.explore.objects.saved_track import SavedTrack
from mtlab.explore.panels import raster
from mtlab.explore.widgets.controls import Choice, Player, Slider, Switch
from mtlab.explore.widgets.views import Picture, board, column
from mtlab.measure.labels import step_labels
from mtlab.numerics.checks import InputError, check_real
from mtlab.numerics.images import resize
from mtlab.numerics.stack import Stack
from mtlab.plot.chart import GREY
from mtlab.runs.job import CORRECTION
from mtlab.runs.track import TrackJob

_NEW = "new"
_TRACKER_SETTINGS = ("method", "smoothness", "find_new", "guide")


class TrackingExplorer(RunExplorer):
    """Draw objects on any frame, play their track, and correct it where it is wrong.

    Frames are tracked in the background while the controls stay live, and a correction repeats
    only what it can change. The `result` is what `mtlab.track_object` gives.

    Parameters
    ----------
    source : str, path, array or Scene
        A bundled name, a file, or frames.
    mask : array, path, (left, top, width, height) or "auto", optional
        The objects in frame ``at``, one label each. By default the scene's own, or what you draw.
    corrections : dict, optional
        Arrays or files of labels, by frame number.
    at, absent, method, smoothness, find_new, guide
        As for `mtlab.track_object`. Frames are counted from the first that is loaded.
    weights : str or path, optional
        Other weights for ``guide="sam2"`` and for clicks, as for `mtlab.contour.Sam2Guide`.
    noise : float
        The standard deviation of noise to add, of 255.
    **loading
        ``first_frame``, ``n_frames``, ``max_side``, ``seed`` and the other arguments of
        `mtlab.scenes.load`. By default the whole clip is used, at its own size.

    Examples
    --------
    >>> tracking(noise=20, n_frames=3).result.masks.shape
    (3, 240, 320)
    """

    _NAME = "Tracking"
    JOB = TrackJob
    _SOLVER_SETTINGS = (*_TRACKER_SETTINGS, "noise")

    def __init__(
        self,
        source: Given = "object",
        *,
        mask: Region = None,
        corrections: Mapping[int, Any] | None = None,
        at: int = 0,
        absent: Mapping[int, Iterable[int]] | None = None,
        method: str = "default",
        smoothness: float = 1.0,
        find_new: bool = False,
        guide: str | None = None,
        weights: str | Path | None = None,
        noise: float = 0,
        **loading: Unpack[Loading],
    ) -> None:
        super().__init__(source, loading)
        self.controls = {
            "frame": Player("Frame"),
            "object": Choice("Object", [_NEW]),
            "shape": Choice(f"Draw with ({MODIFIER_HINT})", [*SHAPES, "click"]),
            "method": Choice("Method", ("default", "paper")),
            "guide": Choice("Guide", (None, "sam2")),
            "find_new": Switch("Find new objects that look alike"),
            "smoothness": Slider("Smoothness μ", 0, 10, 0.1),
            "noise": Slider("Noise σ, of 255", 0, 120, 1.0),
        }
        main = Picture("", on_stroke=self._action(self._on_stroke))
        strip = Picture("", "point", self._action(self._on_strip_click), steps=(100, 1))
        self.pictures = {"frame": main, "chart": strip}
        side = column(
            self.controls["object"],
            self._row("shape", self._button("It is gone", self._remove_object)),
            self._row("method", "guide"),
            self._row("find_new"),
            self._row("smoothness", "noise"),
            self.saver,
        )
        doubt = self._button("Next doubtful frame", self._go_to_doubt)
        self._lay_out(board(main, side), strip, self._row("frame", doubt))
        self._noisy = self._cached(lambda sigma: self._source.with_noise(sigma), size=1, slow=False)
        self._weights = weights and str(weights)
        self._sam = cache(lambda: Sam2Guide(weights=weights) if weights else Sam2Guide())
        with self._without_redraw():  # or tracking would start before the settings are in place
            self._load(mask, at, corrections, absent)
        self._assign(method=method, smoothness=smoothness, find_new=find_new, guide=guide)
        self._assign(noise=noise, frame=at)
        self._begin()

    def _load(self, *given: Any) -> None:
        super()._load()
        self._load_player()
        source = self._source
        self._progress = TrackProgress(len(source.frames), self._new_session, source.scene)
        edits = read_prompts(source, *given).edits
        self._check_edits(edits)
        self._start_from(edits)
        self._offer_objects(min(self._prompts.objects, default=None))

    @property
    def _prompts(self) -> Prompts:
        return Prompts.from_edits(self._edits)

    def _required_prompts(self) -> Prompts:
        if not (prompts := self._prompts).drawings:
            raise NotDrawnYet("Draw the object, on any frame.")
        return prompts

    def _check_edits(self, edits: Edits) -> None:
        last, drawn = len(self._source.frames) - 1, Prompts.from_edits(edits)
        if (frame := max([*drawn.drawings, *drawn.absent], default=0)) > last:
            raise InputError(f"frame {frame} has a drawing, but the last loaded frame is {last}")

    # The track.

    @property
    def _solver_source(self) -> Source:
        sigma = check_real(self.controls["noise"].value, "noise", 0)
        return self._noisy(sigma) if sigma else self._source

    def _new_session(self, prompts: Prompts) -> TrackingSession:
        options = self._values(*_TRACKER_SETTINGS)
        options["guide"] = options["guide"] and self._sam()
        frames = Frames(self._solver_source.read, len(self._source.frames))
        mask = prompts.drawings[prompts.at].labels
        return TrackingSession(frames, mask, at=prompts.at, **prompts.later_arguments(), **options)

    def _track(self) -> TrackProgress:
        """The track so far, with the present prompts and settings."""
        self._progress.update(self._prompts, tuple(self._options().values()))
        return self._progress

    def _work(self) -> bool:
        return self._track().advance()

    def _prefetch(self) -> bool:
        return self._track().warm_up() or self._solver_source.prefetch()

    def _result(self) -> Track:
        self._required_prompts()
        masks, rows = Stack(len(self._source.frames)), []
        for step in self._track():
            masks.append(step.mask)
            rows += step.rows
        return Track(masks.finish(), rows)

    def _code(self) -> list[str]:
        prompts, options = self._required_prompts(), self._values(*_TRACKER_SETTINGS)
        looks_back = prompts.at or prompts.corrections or options["guide"]  # a stream cannot
        loading = self._solver_source.array_lines() if looks_back else self._solver_source.lines
        drawings, given = prompts.code()
        if options["guide"] and self._weights:
            given.append(f"guide=mtlab.contour.Sam2Guide(weights={self._weights!r})")
            del options["guide"]
        options["find_new"] = options["find_new"] or None
        run = call("mtlab.track_object", "frames", *given, **options)
        return [*loading, *drawings, f"result = {run}"]

    # The command's run.

    @classmethod
    def of_run(cls, folder: Path, job: Any, inputs: dict[str, Path], loading: Any) -> Self:
        """The explorer of a run, for `resume`."""
        options = {name: getattr(job, name) for name in (*_TRACKER_SETTINGS, "weights")}
        explorer = cls(inputs["clip"], **options, **loading)
        source, mask = explorer._source, job.first_mask(inputs)
        given = job.tracker_options(inputs, mask)
        prompts = read_prompts(source, mask, given["at"], given["corrections"], given["absent"])
        explorer._start_from(prompts.edits)
        explorer._resume_from(folder, job)
        is_lone = len(prompts.objects) == 1 and not job.find_new
        explorer._track().show_saved(SavedTrack(folder, job.start, len(source.frames), is_lone))
        explorer._offer_objects(min(prompts.objects))
        explorer.set(frame=prompts.at)
        return explorer

    def _solved(self) -> TrackProgress:
        return self._track()

    def _claim(self, folder: Path) -> None:
        super()._claim(folder)
        self._track().forget_outdated_saved()

    def _offered_command(self) -> str:
        if self._solver_source is self._source:
            return self.command
        return "# print(explorer.command) gives the command, after it has written the noisy frames"

    def _drawings(self) -> dict[str, Drawing]:
        prompts, first = self._required_prompts(), self._first_frame()
        corrections = {f"{CORRECTION}{first + k}": each for k, each in prompts.corrections.items()}
        return {"mask": prompts.drawings[prompts.at], **corrections}

    def _parameters(self) -> dict[str, Any]:
        prompts, first = self._required_prompts(), self._first_frame()
        options = self._values(*_TRACKER_SETTINGS)
        return options | {
            "at": first + prompts.at if prompts.at else None,
            "absent": [[first + frame, label] for frame, label in sorted(prompts.gone)] or None,
            "weights": self._weights if options["guide"] else None,
            **dict.fromkeys(("boxes", "clicks", "from_motion")),  # a resumed run's are in the mask
        }

    # Drawing.

    def _labels_in(self, index: int) -> np.ndarray:
        """What is known of a frame: its track, or else its drawing."""
        if (step := self._track().get(index)) is not None:
            return step_labels(step)
        drawing = self._prompts.drawings.get(index)
        return np.zeros(self._source.shape, np.uint8) if drawing is None else drawing.labels

    def _objects(self) -> list[int]:
        return sorted(self._prompts.objects | self._track().strip.confidences.keys())

    def _offer_objects(self, chosen: int | None = None) -> None:
        objects, control = self._objects(), self.controls["object"]
        control.set_options([*objects, _NEW], map(raster.label_colour, objects))
        if chosen in objects:
            control.value = chosen

    def _chosen_object(self) -> int:
        chosen = self.controls["object"].value
        return max(self._objects(), default=0) + 1 if chosen == _NEW else chosen

    def _on_stroke(self, stroke: Stroke) -> None:
        index, label = self.controls["frame"].value, self._chosen_object()
        labels, frames = self._labels_in(index), self._source.frames
        covered, before = stroke.mask(labels.shape), labels == label
        if stroke.tool == "point":
            self.footer.busy = True
            place = np.clip(stroke.points[-1], 0, 1 - 1e-9) * labels.shape[::-1]
            covered = mask_from_click(frames[index], place.astype(int), guide=self._sam())
        elif stroke.tool == "box" and stroke.mode == "plain" and covered.any():
            covered = object_in_box(frames[index], covered)
        if not np.array_equal(region := stroke.applied_to(before, covered), before):
            self._edit(self._prompts.with_object(index, label, region, labels).edits)
            self._offer_objects(label)

    def _remove_object(self) -> None:
        index, label = self._values("frame", "object").values()
        if label == _NEW:
            raise InputError("choose the object that is gone")
        labels, nowhere = self._labels_in(index), np.zeros(self._source.shape, bool)
        self._edit(self._prompts.with_object(index, label, nowhere, labels).edits)

    def _on_strip_click(self, stroke: Stroke) -> None:
        self.controls["frame"].value = self._track().strip.frame_at(stroke.points[-1, 0])

    def _go_to_doubt(self) -> None:
        frame = self.controls["frame"]
        if (index := self._track().strip.next_doubt(frame.value)) is not None:
            frame.value = index

    # The pictures.

    def _draw(self) -> str:
        index, shape, noise = self._values("frame", "shape", "noise").values()
        progress, main, drawn = self._track(), self.pictures["frame"], self._prompts.drawings
        self._offer_objects()
        main.tool = "point" if shape == "click" else shape
        main.ink = raster.css(raster.label_colour(self._chosen_object()))
        main.show((index, noise, progress.version_of(index)), partial(self._main_picture, index))
        strip = progress.strip
        self.pictures["chart"].show((index, strip.version), lambda: strip.picture(drawn, index))
        self.buttons["Next doubtful frame"].disabled = not strip.doubtful().any()
        self._required_prompts()
        return progress.describe(index)

    def _main_picture(self, index: int) -> np.ndarray:
        picture = raster.resized(self._solver_source.preview(index))
        if index not in self._prompts.drawings and (stale := self._track().stale(index)):
            return raster.spotlit(picture, stale.mask, [GREY])
        return raster.spotlit(picture, self._labels_in(index), numbers=True)

    def _sheet(self) -> np.ndarray:
        main, strip = (each.pixels for each in self.pictures.values())
        return np.vstack([main, resize(strip, (len(strip), main.shape[1]))])


tracking = TrackingExplorer
