"""The explorer of texture segmentation."""

from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np

from mtlab.explore import raster
from mtlab.explore.chart import camera_chart, energy_chart
from mtlab.explore.controls import Choice, Player, Slider, Switch
from mtlab.explore.drawings import Drawing, Stroke
from mtlab.explore.editor import Edits
from mtlab.explore.pins import pins_for
from mtlab.explore.run_explorer import RunExplorer
from mtlab.explore.source import Given, Loading, call, score_words
from mtlab.explore.views import Picture, board, row
from mtlab.io import read_mask
from mtlab.io.exchange import LEFT_OUT
from mtlab.io.files import existing_path, reading
from mtlab.numerics.checks import InputError, check_numbers
from mtlab.plot import as_rgb, motion_picture
from mtlab.runs.inputs import is_path
from mtlab.runs.segment import SegmentJob
from mtlab.texture import Segmentation, prepare_clip, segment_textures

_STAGES = {
    "start": "Start: the first guess",
    "fit": "Fit: each pixel's likeliest model",
    "cut": "Cut: neighbours made to agree",
    "features": "Your features, with the classes outlined",
}
_FIXED = ("window", "noise_floor", "dead_zone", "reduction")  # arguments without a control
_BRUSHES = ("orange", "sky", "pink", "yellow", "green", "red", "blue")  # as LABEL_COLOURS


class SegmentationExplorer(RunExplorer):
    """Step through a segmentation's start, fit and cut, and steer it with scribbles.

    The `result` is what `mtlab.segment_textures` gives.

    Parameters
    ----------
    source : str, path, array or Scene
        A bundled name, a file, or frames.
    scribbles, mask : array or path, optional
        As for `mtlab.segment_textures`, or files of them. You draw on from these scribbles.
    features : array or path, optional
        As for `mtlab.segment_textures`, or a .npy file of them.
    n_classes, method, smoothness, block_size, steady, window, noise_floor, dead_zone, reduction
        As for `mtlab.segment_textures`. The `motion` explorer has sliders for the motion's three.
    **loading
        ``first_frame``, ``n_frames``, ``max_side``, ``seed`` and the other arguments of
        `mtlab.scenes.load`. By default the whole clip is used, at its own size.

    Examples
    --------
    >>> explorer = segmentation("fountain", max_side=160)
    >>> explorer.result.labels.shape
    (120, 160)
    >>> (explorer.save("fountain") / "labels.png").exists()
    True
    """

    _NAME = "Segmentation"
    JOB = SegmentJob
    _SOLVER_SETTINGS = ("n_classes", "method", "smoothness", "block_size", "steady")

    def __init__(
        self,
        source: Given = "ocean-steam",
        *,
        scribbles: Any = None,
        mask: Any = None,
        features: Any = None,
        n_classes: int | str = 2,
        method: str = "default",
        smoothness: float = 1.0,
        block_size: int | None = None,
        steady: bool = True,
        window: int = 3,
        noise_floor: float | None = None,
        dead_zone: float | None = None,
        reduction: int | None = None,
        **loading: Unpack[Loading],
    ) -> None:
        fixed = zip(_FIXED, (window, noise_floor, dead_zone, reduction), strict=True)
        self._fixed = {name: np.asarray(value).tolist() for name, value in fixed}
        settings = {
            "method": Choice("Method", ("default", "paper")),
            "n_classes": Slider("Classes", 1, 6, 1, automatic=True),
            "block_size": Slider("Block size", 4, 8, 1, automatic=True),
            "smoothness": Slider("Smoothness γ", 0, 5, 0.05),
            "steady": Switch("Steady"),
            "stage": Choice("Show", _STAGES),
            "round": Player("Round of the cut", 1, 1, interval=500),
            "brush": Choice("Scribble in (Alt erases)", _BRUSHES[:2]),
        }
        pictures = {
            "labels": Picture("", "brush"),
            "motion": Picture("Motion map"),
            "camera": Picture("Camera path and gain"),
            "confidence": Picture("Confidence (yellow: high)"),
            "energy": Picture("Energy"),
        }
        pictures["labels"].on_stroke(self._action(self._on_stroke))
        super().__init__(source, loading, pictures, settings)
        clear = self._button("Clear", lambda: self._edit({"mask": self._edits.get("mask")}))
        widgets = list(settings.values())
        self._lay_out(
            board(*pictures.values()), row(*widgets[:5]), row(*widgets[5:], clear, self.saver)
        )
        self._segment = self._cached(self._run, size=4)
        self._prepared = self._cached(self._prepare, size=2)
        self._likeliest = self._cached(lambda _key: self._result().evidence.argmax(0), size=1)
        self._load(scribbles, mask, features)
        self.set(
            n_classes=n_classes,
            method=method,
            smoothness=smoothness,
            block_size=block_size,
            steady=steady,
            stage="cut",
        )

    def set(self, **settings: Any) -> None:
        """As `Explorer.set`; ``n_classes`` may be "auto"."""
        if settings.get("n_classes") == "auto":
            settings["n_classes"] = None
        super().set(**settings)

    @classmethod
    def of_run(cls, folder: Path, job: Any, inputs: dict[str, Path], loading: Any) -> Self:
        """The explorer of a run, for `resume`."""
        if job.moving:
            raise InputError(
                f"{folder} is a run with --moving, which has no explorer: watch its overlay.mp4"
            )
        options = {name: getattr(job, name) for name in (*cls._SOLVER_SETTINGS[1:], *_FIXED)}
        options |= {role: inputs.get(role) for role in ("scribbles", "mask", "features")}
        explorer = cls(inputs["clip"], n_classes=job.classes, **options, **loading)
        explorer._resumed_job = job
        explorer._other_inputs["library"] = inputs.get("library")
        explorer._own(folder)
        labels, saved = explorer.result.labels, read_mask(folder / "labels.png")
        if share := np.mean(np.where(labels < 0, LEFT_OUT, labels) != saved):
            explorer.footer.warning = (
                f"This mtlab labels {100 * share:.2g}% of the pixels otherwise than the saved run"
            )
        return explorer

    def _load(self, scribbles: Any = None, mask: Any = None, features: Any = None) -> None:
        super()._load()
        source, side = self._source, max(self._source.shape)
        self._backdrop = source.shown(source.frames[0])
        self._last_shown: object = None
        self.controls["block_size"].set_range(max(side // 60, 4), max(side // 4, 8))
        self._features = None
        if is_path(features):
            features = existing_path(features).absolute()
            self._features = _read_features(features)
        elif features is not None:
            self._features = features = check_numbers(features, "the features").copy()
        self._other_inputs["features"] = features
        self.controls["stage"].set_options(list(_STAGES)[: 3 if features is None else 4])
        edits = {}
        if scribbles is not None:
            marked = source.labels(scribbles, "the scribbles")
            if (marked % 1).any() or marked.min() < 0:
                raise InputError("the scribbles must hold 0 for unmarked and 1, 2... for classes")
            edits["scribbles"] = Drawing.of(marked)
        if mask is not None:
            edits["mask"] = Drawing.of(source.labels(mask, "the mask") != 0)
        self._start_from(edits)

    def _options(self) -> dict[str, Any]:
        options = super()._options()
        if options["n_classes"] is None:
            options["n_classes"] = "auto"
        return {**options, **self._fixed}

    def _drawings(self) -> dict[str, Drawing]:
        edits = self._edits
        scribbles = edits.get("scribbles")
        if "pinned" in edits and edits["pinned classes"] == self._options()["n_classes"]:
            scribbles = edits["pinned"]
        drawings = {"scribbles": scribbles, "mask": edits.get("mask")}
        return {name: drawing for name, drawing in drawings.items() if drawing is not None}

    def _parameters(self) -> dict[str, Any]:
        options = self._options()
        return {"classes": options.pop("n_classes"), **options}

    def _prepare(self, mask: Drawing | None, steady: bool) -> Any:
        options = {"mask": mask and mask.labels, "features": self._features, **self._fixed}
        return prepare_clip(self._source.frames[:], steady=steady, **options)

    def _run(
        self, scribbles: Drawing | None = None, mask: Drawing | None = None, **options: Any
    ) -> Segmentation:
        prepared = self._prepared(mask, options.pop("steady"))
        solving = {name: value for name, value in options.items() if name not in _FIXED}
        return segment_textures(
            prepared, scribbles=scribbles.labels if scribbles else None, **solving
        )

    def _result(self) -> Segmentation:
        return self._segment(**self._drawings(), **self._options())

    def _code(self) -> list[str]:
        drawings = self._drawings()
        lines = [f"{name} = {drawing.code}" for name, drawing in drawings.items()]
        given = [f"{name}={name}" for name in drawings]
        if (features := self._other_inputs["features"]) is not None:
            given.append("features=features")
            lines.append(
                f"import numpy\nfeatures = numpy.load({str(features)!r})"
                if is_path(features)
                else "# features is what you passed to the explorer"
            )
        run = call("mtlab.segment_textures", "frames", *given, **self._options())
        return [*self._source.code(), *lines, f"result = {run}"]

    def _adjust(self, moved: str | None) -> None:
        super()._adjust(moved)
        if moved == "round":
            self.controls["stage"].value = "cut"

    def _on_stroke(self, stroke: Stroke) -> None:
        shape, before = self._source.shape, self._edits.get("scribbles")
        marked = np.zeros(shape, np.uint8) if before is None else before.labels.copy()
        label = self.controls["brush"].index + 1
        covered, erased = stroke.covers(shape), self._edits.get("erased")
        marked[covered] = 0 if stroke.mode == "remove" else label
        if stroke.mode == "remove":  # pins must not come back where they were erased
            erased = Drawing.of(covered if erased is None else covered | (erased.labels != 0))
        edits = {"mask": self._edits.get("mask")}
        if marked.any():
            edits |= self._pinned(marked, erased) | {
                "scribbles": Drawing.of(marked),
                "erased": erased,
            }
        self._edit(edits)

    def _pinned(self, marked: np.ndarray, erased: Drawing | None) -> Edits:
        """The scribbles with their pins. Scribbles that were given have named the classes."""
        if "scribbles" in self._history[0]:
            return {}
        mask, options = {k: v for k, v in self._edits.items() if k == "mask"}, self._options()
        pins = pins_for(self._segment(**mask, **options).labels, marked)
        if erased is not None:
            pins[erased.labels != 0] = 0
        if not pins.any():
            return {}
        pinned = Drawing.of(np.where(marked, marked, pins))
        return {"pinned": pinned, "pinned classes": options["n_classes"]}

    def _follow(self, found: Segmentation) -> None:
        """Fit the controls that depend on the result to it."""
        rounds, brush = self.controls["round"], self.controls["brush"]
        rounds.set_range(1, max(len(found.grid.rounds), 1))
        if self._last_shown is not found:
            self._last_shown, rounds.value = found, rounds.high
        self.controls["n_classes"].suggested = found.n_classes
        labels = range(1, (self.controls["n_classes"].value or found.n_classes + 1) + 1)
        brush.set_options(map(_brush_name, labels), map(raster.label_colour, labels))
        self.pictures["labels"].ink = brush.colours[brush.index]

    def _feature_picture(self) -> np.ndarray:
        features: Any = self._features
        first = features if features.shape[:2] == self._source.shape else features[0]
        return raster.resized(as_rgb(first))

    def _draw(self) -> str:
        found, scribbles = self._result(), self._drawings().get("scribbles")
        self._follow(found)
        key, source = (*self._drawings().items(), *self._options().values()), self._source
        stage, turn = self._values("stage", "round").values()
        if stage == "cut":
            labels = found.rounds[turn - 1] if turn < len(found.grid.rounds) else found.labels
        elif stage == "fit":
            labels = self._likeliest(key)
        else:
            labels = found.start if stage == "start" else found.labels

        def labelled() -> np.ndarray:
            small = raster.resized_labels(labels, self._backdrop.shape)
            if stage == "fit":  # specks have no outline to speak of
                picture = self._backdrop // 2 + raster.painted(small) // 2
            else:
                backdrop = self._feature_picture() if stage == "features" else self._backdrop
                picture = raster.outlined(backdrop, small + (small >= 0), fill=0.25)
            return raster.outlined(picture, scribbles.labels, fill=1) if scribbles else picture

        self.pictures["labels"].title = _STAGES[stage]
        self.pictures["labels"].show((key, stage, turn), labelled)
        small = raster.SMALL_SIDE
        self.pictures["motion"].show(
            key, lambda: motion_picture(raster.resized(found.grid.motion, small, exact=True))
        )
        self.pictures["camera"].show(
            self.controls["steady"].value, lambda: camera_chart(found.camera, source.shape)
        )
        self.pictures["confidence"].show(key, lambda: raster.heat(found.grid.confidence, 0, 1))
        at = min(turn, len(found.grid.rounds)) if stage == "cut" else 0
        self.pictures["energy"].show(
            (key, at), lambda: energy_chart(list(found.energies), at, source.shape)
        )
        sample = raster.sampled(labels)
        shares = np.bincount(sample[sample >= 0], minlength=found.n_classes) / sample.size
        areas = "Classes cover " + ", ".join(f"{share:.0%}" for share in shares)
        return " · ".join([areas, *score_words(source.scene, labels), f"stopped: {found.stopped}"])


def _read_features(file: Path) -> np.ndarray:
    with reading(file, "a .npy file of features"):
        return check_numbers(np.load(file, mmap_mode="r"), str(file))


def _brush_name(label: int) -> str:
    turn, colour = divmod(label - 1, len(_BRUSHES))
    return f"{_BRUSHES[colour]} {turn + 1}" if turn else _BRUSHES[colour]


segmentation = SegmentationExplorer
