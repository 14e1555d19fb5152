"""The explorer of texture segmentation."""

from typing import Any, Unpack

import numpy as np

from mtlab.explore.base.clip_explorer import describe_score
from mtlab.explore.clips.opening import Given, Loading
from mtlab.explore.drawing.strokes import Drawing
from mtlab.explore.panels import raster
from mtlab.explore.panels.charts import camera_chart, energy_chart
from mtlab.explore.textures.scribbling import FIXED, ScribbleExplorer, describe_shares
from mtlab.explore.widgets.controls import Choice, Player
from mtlab.explore.widgets.views import Picture, board
from mtlab.plot import as_rgb, motion_picture
from mtlab.texture import Segmentation, prepare_clip, segment_textures

_STAGES = {
    "start": "Start: the first guess",
    "fit": "Fit: each pixel's likeliest model",
    "cut": "Cut: neighbours made to agree",
    "features": "Your features, with the classes outlined",
}


class SegmentationExplorer(ScribbleExplorer):
    """Step through a segmentation's start, fit and cut, and steer it with scribbles.

    The `result` is what `mtlab.segment_textures` gives.

    Parameters
    ----------
    source : str, path, array or Scene
        A bundled name, a file, or frames.
    scribbles, mask : array or path, optional
        As for `mtlab.segment_textures`, or files of them. You draw on from these scribbles.
    features : array or path, optional
        As for `mtlab.segment_textures`, or a file of them.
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
    _FUNCTION = "segment_textures"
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
        super().__init__(source, loading, (window, noise_floor, dead_zone, reduction))
        self.controls |= {
            "method": Choice("Method", ("default", "paper")),
            "stage": Choice("Show", _STAGES),
            "round": Player("Round of the cut", interval=500),
        }
        self.pictures |= {
            "motion": Picture("Motion map"),
            "camera": Picture("Camera path and gain"),
            "confidence": Picture("Confidence (yellow: high)"),
            "energy": Picture("Energy"),
        }
        self._lay_out(
            board(*self.pictures.values()),
            self._row("method", "n_classes", "block_size", "smoothness", "steady"),
            self._row("stage", "round", "brush", self.buttons["Clear"], self.saver),
        )
        self._segment = self._cached(self._run, size=4)
        self._prepared = self._cached(self._prepare, size=2)
        self._likeliest = self._cached(lambda _key: self._result().evidence.argmax(0), size=1)
        self._load(scribbles, mask, features)
        self._assign(n_classes=n_classes, smoothness=smoothness, block_size=block_size)
        self.set(method=method, steady=steady, stage="cut")

    def _load(self, *given: Any) -> None:
        super()._load(*given)
        self._backdrop = self._source.shown(self._source.first)
        self.controls["stage"].set_options(list(_STAGES)[: 3 if self._features is None else 4])

    def _prepare(self, mask: Drawing | None, steady: bool) -> Any:
        options = {"mask": mask and mask.labels, "features": self._features, **self._fixed}
        return prepare_clip(self._source.frames[:], steady=steady, **options)

    def _run(
        self, scribbles: Drawing | None = None, mask: Drawing | None = None, **options: Any
    ) -> Segmentation:
        prepared = self._prepared(mask, options.pop("steady"))
        solving = {name: value for name, value in options.items() if name not in FIXED}
        marked = scribbles.labels if scribbles else None
        return segment_textures(prepared, scribbles=marked, **solving)

    def _result(self) -> Segmentation:
        return self._segment(**self._drawings(), **self._options())

    def _first_labels(self, drawings: dict[str, Drawing]) -> np.ndarray:
        return self._segment(**drawings, **self._options()).labels

    def _adjust(self, moved: str | None) -> None:
        super()._adjust(moved)
        if moved == "round":
            self.controls["stage"].value = "cut"

    def _labels_on_show(self, found: Segmentation, stage: str, number: int) -> np.ndarray:
        if stage == "cut" and number < len(found.grid.rounds):
            return found.rounds[number - 1]
        if stage == "fit":
            return self._likeliest(self._key())
        return found.start if stage == "start" else found.labels

    def _main_picture(self, labels: np.ndarray, stage: str) -> np.ndarray:
        backdrop, features = self._backdrop, self._features
        if stage == "fit":  # the labels are speckled, so outlines would hide them
            specks = raster.painted(raster.resized_labels(labels, backdrop.shape))
            return self._with_scribbles(backdrop // 2 + specks // 2)
        if stage == "features":
            first = features if features.shape[:2] == self._source.shape else features[0]
            backdrop = raster.resized(as_rgb(first))
        return self._with_scribbles(raster.with_classes(backdrop, labels))

    def _draw(self) -> str:
        found, key, shape = self._result(), self._key(), self._source.shape
        rounds, panels, grid = self.controls["round"], self.pictures, found.grid
        rounds.show_rounds(found, 1, max(len(grid.rounds), 1))
        self._offer_brushes(found.n_classes)
        stage, number, steady = self._values("stage", "round", "steady").values()
        labels = self._labels_on_show(found, stage, number)
        panels["labels"].title = _STAGES[stage]
        panels["labels"].show((key, stage, number), lambda: self._main_picture(labels, stage))
        measured_by = (steady, self.controls["method"].value, self._edits.get("mask"))
        motion = raster.resized(grid.motion, raster.SMALL_SIDE, nearest=True)
        panels["motion"].show(measured_by, lambda: motion_picture(motion))
        panels["camera"].show(measured_by, lambda: camera_chart(found.camera, shape))
        panels["confidence"].show(key, lambda: raster.heat_map(grid.confidence, 0, 1))
        at = min(number, len(grid.rounds)) if stage == "cut" else 0
        panels["energy"].show((key, at), lambda: energy_chart(list(found.energies), at, shape))
        shares = describe_shares(labels, found.n_classes)
        scores = describe_score(self._source.scene, labels)
        return " · ".join([shares, *scores, f"stopped: {found.stopped}"])


segmentation = SegmentationExplorer
