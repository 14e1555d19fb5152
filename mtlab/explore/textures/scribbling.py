"""What the two explorers of textures share: their arguments, and scribbles on the first frame."""

from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from mtlab.explore.base.run_explorer import RunExplorer
from mtlab.explore.clips.opening import Given, Loading
from mtlab.explore.code import call
from mtlab.explore.drawing.regions import read_labels
from mtlab.explore.drawing.strokes import Drawing, Edits, Stroke
from mtlab.explore.panels import raster
from mtlab.explore.textures.pins import pins_for
from mtlab.explore.widgets.controls import Choice, Slider, Switch
from mtlab.explore.widgets.views import Picture
from mtlab.io import read_mask
from mtlab.io.exchange import LEFT_OUT
from mtlab.io.files import existing_path
from mtlab.numerics.checks import InputError, check_numbers
from mtlab.runs.inputs import is_path
from mtlab.runs.segment import SegmentJob, read_features
from mtlab.texture.canvas import MAX_CLASSES, check_n_classes

FIXED = ("window", "noise_floor", "dead_zone", "reduction")  # arguments without a control
_BRUSHES = ("orange", "sky", "pink", "yellow", "green", "red", "blue")  # as LABEL_COLOURS


class ScribbleExplorer(RunExplorer):
    """An explorer of ``mtlab segment``, whose picture "labels" takes scribbles.

    Its edits are the user's "scribbles" and "mask", the pixels that were "erased", and "pinned":
    the scribbles with their pins, which hold for "pinned classes" classes. Scribbles that were
    "given" as an argument have named the classes already, and get no pins.
    """

    JOB = SegmentJob
    _FUNCTION: ClassVar[str]

    def __init__(self, source: Given, loading: Loading, fixed: tuple[Any, ...]) -> None:
        super().__init__(source, loading)
        self._fixed = {k: np.asarray(v).tolist() for k, v in zip(FIXED, fixed, strict=True)}
        self.controls = {
            "n_classes": Slider("Classes", 1, 6, 1, automatic=True),
            "block_size": Slider("Block size", 4, 8, 1, automatic=True),
            "smoothness": Slider("Smoothness γ", 0, 5, 0.05),
            "steady": Switch("Steady"),
            "brush": Choice("Scribble in (Alt erases)", _BRUSHES[:2]),
        }
        self.pictures = {"labels": Picture("", "brush", self._action(self._on_stroke))}
        self._button("Clear", lambda: self._edit({"mask": self._edits.get("mask")}))

    @classmethod
    def of_run(cls, folder: Path, job: Any, inputs: dict[str, Path], loading: Any) -> Self:
        """The explorer of a run, for `resume`."""
        options = {name: getattr(job, name) for name in (*cls._SOLVER_SETTINGS[1:], *FIXED)}
        options |= {role: inputs.get(role) for role in ("scribbles", "mask", "features")}
        options["n_classes"] = job.classes
        explorer = cls(inputs["clip"], **options, **loading)
        if "library" in inputs:
            explorer._other_inputs["library"] = inputs["library"]
        explorer._resume_from(folder, job)
        saved = read_mask(folder / (f"labels/{job.start:05d}.png" if job.moving else "labels.png"))
        labels = explorer._first_labels(explorer._drawings())
        if share := np.mean(np.where(labels < 0, LEFT_OUT, labels) != saved):
            explorer.footer.warning = (
                f"This mtlab labels {100 * share:.2g}% of the pixels otherwise than the saved run"
            )
        return explorer

    def _first_labels(self, drawings: dict[str, Drawing]) -> np.ndarray:
        """The first frame's labels with these drawings."""
        raise NotImplementedError

    def _assign(self, **settings: Any) -> None:
        if settings.get("n_classes") == "auto":
            settings["n_classes"] = None
        super()._assign(**settings)

    def _load(self, scribbles: Any = None, mask: Any = None, features: Any = None) -> None:
        super()._load()
        source, side = self._source, max(self._source.shape)
        self.controls["block_size"].set_range(max(side // 60, 4), max(side // 4, 8))
        self._features: Any = None
        if features is not None:
            self._load_features(features)
        edits: Edits = {}
        if scribbles is not None:
            marked = read_labels(source, scribbles, "the scribbles")
            if (marked % 1).any() or marked.min() < 0:
                raise InputError("the scribbles must hold 0 for unmarked and 1, 2... for classes")
            edits |= {"scribbles": Drawing.of(marked), "given": bool(marked.any())}
        if mask is not None:
            edits["mask"] = Drawing.of(read_labels(source, mask, "the mask") != 0)
        self._start_from(edits)

    def _load_features(self, given: Any) -> None:
        source = self._source
        if is_path(given):
            given = existing_path(given).absolute()
            arguments = str(given), source.shape, source.start, len(source.frames)
            self._features = read_features(*arguments)
            self._features_code = (
                f"from mtlab.runs.segment import read_features\nfeatures = read_features{arguments}"
            )
        else:
            self._features = check_numbers(given, "the features").copy()
            self._features_code = "# features is what you passed to the explorer"
        self._other_inputs["features"] = given if source.path and is_path(given) else self._features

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

    def _key(self) -> tuple[Any, ...]:
        """All that the result depends on."""
        return (*self._drawings().items(), *self._options().values())

    def _parameters(self) -> dict[str, Any]:
        options = self._options()
        return {"classes": options.pop("n_classes"), **options}

    def _code(self) -> list[str]:
        drawings = self._drawings()
        lines = [f"{name} = {drawing.code}" for name, drawing in drawings.items()]
        given = [f"{name}={name}" for name in drawings]
        if self._features is not None:
            given.append("features=features")
            lines.append(self._features_code)
        run = call(f"mtlab.{self._FUNCTION}", "frames", *given, **self._options())
        return [*self._source.lines, *lines, f"result = {run}"]

    def _on_stroke(self, stroke: Stroke) -> None:
        shape, before = self._source.shape, self._edits.get("scribbles")
        marked = np.zeros(shape, np.uint8) if before is None else before.labels.copy()
        covered, erased = stroke.mask(shape), self._edits.get("erased")
        marked[covered] = 0 if stroke.mode == "remove" else self.controls["brush"].index + 1
        if stroke.mode == "remove":  # pins must not come back where they were erased
            erased = Drawing.of(covered if erased is None else covered | (erased.labels != 0))
        edits = {"mask": self._edits.get("mask")}
        if marked.any():
            edits |= {"scribbles": Drawing.of(marked), "erased": erased}
            edits |= {"given": True} if self._edits.get("given") else self._pinned(marked, erased)
        self._edit(edits)

    def _pinned(self, marked: np.ndarray, erased: Drawing | None) -> Edits:
        unscribbled = {name: each for name, each in self._edits.items() if name == "mask"}
        pins = pins_for(self._first_labels(unscribbled), marked)
        if erased is not None:
            pins[erased.labels != 0] = 0
        pinned = Drawing.of(np.where(marked, marked, pins))
        return {"pinned": pinned, "pinned classes": self._options()["n_classes"]}

    def _offer_brushes(self, n_classes: int) -> None:
        """One for each class, and while their number is automatic, one more."""
        brush, classes = self.controls["brush"], self.controls["n_classes"]
        classes.suggested = n_classes
        count = check_n_classes(self._options()["n_classes"]) or min(n_classes + 1, MAX_CLASSES)
        labels = range(1, count + 1)
        brush.set_options(map(_brush_name, labels), map(raster.label_colour, labels))
        self.pictures["labels"].ink = brush.colours[brush.index]

    def _with_scribbles(self, picture: np.ndarray) -> np.ndarray:
        scribbles = self._drawings().get("scribbles")
        return raster.outlined(picture, scribbles.labels, fill=1) if scribbles else picture


def describe_shares(labels: np.ndarray, n_classes: int) -> str:
    """How much of the picture each class covers."""
    sample = raster.subsample(labels)
    shares = np.bincount(sample[sample >= 0], minlength=n_classes) / sample.size
    return "Classes cover " + ", ".join(f"{share:.0%}" for share in shares)


def _brush_name(label: int) -> str:
    turn, colour = divmod(label - 1, len(_BRUSHES))
    return f"{_BRUSHES[colour]} {turn + 1}" if turn else _BRUSHES[colour]
