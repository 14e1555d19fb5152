"""The explorer of texture segmentation."""

import shlex
from typing import Any, Unpack

import numpy as np

from mtlab.explore import raster
from mtlab.explore.base import Explorer
from mtlab.explore.chart import energy_chart
from mtlab.explore.controls import Button, Choice, Player, Slider
from mtlab.explore.marks import Marks, Stroke
from mtlab.explore.source import Given, Loading, Source, call
from mtlab.explore.views import Picture
from mtlab.plot import LABEL_COLOURS, motion_picture
from mtlab.texture import Segmentation, segment_textures

_STAGES = {
    "start": "Start: the first guess",
    "fit": "Fit: each pixel's likeliest model",
    "cut": "Cut: neighbours made to agree",
}
_BRUSHES = ("orange", "sky", "pink", "yellow", "green", "red", "blue")  # as LABEL_COLOURS
_FIGURES = ("ocean-steam", "fountain", "trees")


class SegmentationExplorer(Explorer):
    """Step through a segmentation's start, fit and cut, and steer it with scribbles.

    The `result` is what `mtlab.segment_textures` gives.

    Parameters
    ----------
    source : str, path, array or Scene
        A bundled name, a file, or frames.
    n_classes, method, smoothness, block_size, window, noise_floor, dead_zone
        As for `mtlab.segment_textures`. The last three have their sliders in `motion`.
    **loading
        ``seed``, ``first_frame``, ``n_frames`` (12) and ``max_side`` (480), as for
        `mtlab.scenes.load`.

    Examples
    --------
    >>> explorer = segmentation("fountain", max_side=160)
    >>> explorer.result.labels.shape
    (120, 160)
    >>> explorer.command[:22]
    'mtlab figures fountain'
    """

    def __init__(
        self,
        source: Given = "ocean-steam",
        *,
        n_classes: int | str = 2,
        method: str = "default",
        smoothness: float = 1.0,
        block_size: int | None = None,
        window: int = 3,
        noise_floor: float | None = None,
        dead_zone: float | None = None,
        **loading: Unpack[Loading],
    ) -> None:
        self._source = Source.open(source, loading, n_frames=12)
        measured_by = {"window": window, "noise_floor": noise_floor, "dead_zone": dead_zone}
        self._fixed = {name: np.asarray(value).tolist() for name, value in measured_by.items()}
        self._scribbles: list[Marks | None] = [None]
        self._last_shown: object = None
        side = max(self._source.shape)
        settings = {
            "method": Choice("Method", ("default", "paper")),
            "n_classes": Slider("Classes", 1, 6, 1, automatic=True),
            "block_size": Slider(
                "Block size", max(side // 60, 4), max(side // 4, 8), 1, automatic=True
            ),
            "smoothness": Slider("Smoothness γ", 0, 5, 0.05),
            "stage": Choice("Show", _STAGES),
            "round": Player("Round of the cut", 1, 1, interval=500),
            "brush": Choice("Scribble on the picture in", _BRUSHES[:2]),
        }
        main = Picture("", "brush")
        main.on_stroke(self._action(self._on_stroke))
        undo = Button("Undo", self._action(self._undo))
        clear = Button("Clear", self._action(lambda: self._scribbles.append(None)))
        widgets = list(settings.values())
        super().__init__(
            f"Segmentation · {self._source.scene.title}",
            {
                "labels": main,
                "motion": Picture("Motion map"),
                "evidence": Picture("Likeliest model"),
                "confidence": Picture("Confidence (yellow: high)"),
                "energy": Picture("Energy"),
            },
            settings,
            [widgets[:4], [*widgets[4:], undo, clear]],
        )
        self._segment = self._cached(self._run, size=8)
        self.set(
            n_classes=n_classes,
            method=method,
            smoothness=smoothness,
            block_size=block_size,
            stage="cut",
        )

    def set(self, **settings: Any) -> None:
        """As `Explorer.set`; ``n_classes`` may be "auto"."""
        if settings.get("n_classes") == "auto":
            settings["n_classes"] = None
        super().set(**settings)

    @property
    def command(self) -> str | None:
        """The ``mtlab figures`` command, unless there are scribbles or the source is no file."""
        name = self._source.name
        if name is None or self._scribbles[-1] is not None:
            return None
        words = ["mtlab", "figures", name if name in _FIGURES else "fountain"]
        given = {"source": name, **self._source.options, **self._options()}
        del given["method"]  # the figure shows both
        for key, value in given.items():
            if value is not None or key in self._source.options:
                words += ["-p", key, str(value)]
        return shlex.join(words)

    def _options(self) -> dict[str, Any]:
        options = self._values("n_classes", "method", "smoothness", "block_size")
        if options["n_classes"] is None:
            options["n_classes"] = "auto"
        return {**options, **self._fixed}

    def _run(self, scribbles: Marks | None, **options: Any) -> Segmentation:
        marked = None if scribbles is None else scribbles.mask
        return segment_textures(self._source.scene.frames, **options, scribbles=marked)

    def _result(self) -> Segmentation:
        return self._segment(self._scribbles[-1], **self._options())

    def _code(self) -> list[str]:
        lines, given = list(self._source.lines), ["scene.frames"]
        if scribbles := self._scribbles[-1]:
            lines.append(f"scribbles = {scribbles.code}")
            given.append("scribbles=scribbles")
        run = call("mtlab.segment_textures", *given, **self._options())
        return [*lines, f"result = {run}"]

    def _adjust(self, moved: str | None) -> None:
        if moved == "round":
            self.controls["stage"].value = "cut"

    def _on_stroke(self, stroke: Stroke) -> None:
        shape, before = self._source.shape, self._scribbles[-1]
        marked = np.zeros(shape, np.uint8) if before is None else before.mask.copy()
        marked[stroke.covers(shape)] = 0 if stroke.mode == "remove" else self._brush()
        self._scribbles.append(Marks.of(marked) if marked.any() else None)

    def _undo(self) -> None:
        self._scribbles = self._scribbles[:-1] or [None]

    def _brush(self) -> int:
        return self.controls["brush"].index + 1

    def _follow(self, found: Segmentation) -> None:
        """Fit the controls that depend on the result to it."""
        rounds, brush = self.controls["round"], self.controls["brush"]
        rounds.high = max(len(found.rounds), 1)
        if self._last_shown is not found:
            self._last_shown, rounds.value = found, rounds.high
        self.controls["n_classes"].suggested = found.n_classes
        options = _BRUSHES[: self.controls["n_classes"].value or found.n_classes + 1]
        if brush.options != options:
            chosen = min(brush.index, len(options) - 1)
            brush.options = options
            brush.index = chosen
        self.pictures["labels"].ink = raster.css(LABEL_COLOURS[brush.index])

    def _draw(self) -> str:
        found, scribbles = self._result(), self._scribbles[-1]
        self._follow(found)
        key, source = (scribbles, *self._options().values()), self._source
        stage, turn = self._values("stage", "round").values()
        if stage == "cut":
            labels = found.rounds[turn - 1] if turn < len(found.rounds) else found.labels
        else:
            labels = found.start if stage == "start" else found.evidence.argmax(0)

        def labelled() -> np.ndarray:
            picture = source.shown(source.scene.frames[0])
            if stage == "fit":  # specks have no outline to speak of
                picture = picture // 2 + raster.painted(labels) // 2
            else:
                picture = raster.outlined(picture, labels + 1, fill=0.25)
            return raster.outlined(picture, scribbles.mask, fill=1) if scribbles else picture

        self.pictures["labels"].title = _STAGES[stage]
        self.pictures["labels"].show((key, stage, turn), labelled)
        small = raster.SMALL_SIDE
        self.pictures["motion"].show(
            key, lambda: raster.resized(motion_picture(found.motion), small, exact=True)
        )
        self.pictures["evidence"].show(key, lambda: raster.painted(found.evidence.argmax(0), small))
        self.pictures["confidence"].show(key, lambda: raster.heat(found.confidence, 0, 1))
        at = min(turn, len(found.rounds)) if stage == "cut" else 0
        self.pictures["energy"].show(
            (key, at), lambda: energy_chart(list(found.energies), at, source.shape)
        )
        shares = np.bincount(labels[labels >= 0], minlength=found.n_classes) / labels.size
        areas = "Classes cover " + ", ".join(f"{share:.0%}" for share in shares)
        return " · ".join([areas, *source.scores(labels), f"stopped: {found.stopped}"])


segmentation = SegmentationExplorer
