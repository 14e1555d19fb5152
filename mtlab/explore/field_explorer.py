"""The explorer of the mixed-state field."""

from typing import Any, Unpack

import numpy as np

from mtlab.explore import raster
from mtlab.explore.base import Explorer
from mtlab.explore.chart import MotionHistogram
from mtlab.explore.controls import Button, Choice, Slider
from mtlab.explore.marks import SHAPES, Stroke
from mtlab.explore.source import Given, Loading, Region, Source, call
from mtlab.explore.views import Picture
from mtlab.numerics.checks import InputError
from mtlab.plot import motion_limit, motion_picture
from mtlab.texture import MixedStateModel, motion_maps

_DIRECTIONS = {"horizontal": "↔", "vertical": "↕", "diagonal": "⤡", "antidiagonal": "⤢"}
_D, _H = ([f"{letter}_{name}" for name in _DIRECTIONS] for letter in "dh")
_NAMES = ["a", "b", "c", *_D, *_H]
_MOST_COUPLING = 0.99  # of b: the field is proper while Σ|h| < b
_SAMPLE_SIDE = 160  # few enough sites that each can be seen on a projector
_SWEEPS, _SWEEPS_A_SLICE = 200, 20


class FieldExplorer(Explorer):
    """Move the field's 11 parameters and watch a sample settle, or fit them to part of a clip.

    The field stays proper: when a slider would make Σ|h| reach b, the other ``h`` give way. The
    `result` is the `mtlab.MixedStateModel`.

    Parameters
    ----------
    source : str, path, array or Scene
        A bundled name, a file, or frames. Its first motion map is what `fit` learns from.
    model : MixedStateModel, optional
        Where the sliders start. By default, a field with patches and streaks, at the clip's speeds.
    region : array, path or (left, top, width, height), optional
        The part to fit, until another is drawn; by default the whole map.
    **loading
        ``seed``, ``first_frame`` and ``max_side`` (480), as for `mtlab.scenes.load`.

    Examples
    --------
    >>> explorer = field(region=[0, 0, 70, 240])
    >>> explorer.fit()
    >>> horizontal, vertical, *_ = explorer.result.h
    >>> horizontal > vertical
    True
    """

    def __init__(
        self,
        source: Given = "ocean-steam",
        *,
        model: MixedStateModel | None = None,
        region: Region = None,
        **loading: Unpack[Loading],
    ) -> None:
        self._source = Source.open(source, loading, n_frames=12)
        self._motion = motion_maps(self._source.scene.frames)[0]
        self._limit = motion_limit(self._motion)
        marks = self._source.region(region, "the region")
        self._region = np.ones(self._motion.shape, bool) if marks is None else marks.mask
        self._strokes = 0
        self._sampled: MixedStateModel | None = None
        if model is None:
            b = float(f"{6 / self._limit**2:.1g}")
            a = round(np.log(b / np.pi) / 2 - 1.55, 2)
            model = MixedStateModel(a, b, 0, (0.9, 0.9, 0, 0), (0.7 * b, 0.25 * b, 0, 0))
        if not isinstance(model, MixedStateModel):
            raise InputError(f"model must be a MixedStateModel, not a {type(model).__name__}")
        b, reach = 10.0 ** round(np.log10(model.b)), float(f"{model.b**0.5:.1g}")
        settings = {
            "a": Slider("a: more sites move", -8, 4, 0.05),
            "b": Slider("b: smaller motion", b / 100, b * 100, 0.02, logarithmic=True),
            "c": Slider("c: mean motion", -reach, reach, reach / 100),
        }
        for d, h, (name, arrow) in zip(_D, _H, _DIRECTIONS.items(), strict=True):
            settings[d] = Slider(f"d {arrow} {name}", -2, 2, 0.02)
            settings[h] = Slider(f"h {arrow} {name}", -b, b, b / 100)
        clip, shapes = Picture("The clip: draw a region to fit", "outline"), Choice("", SHAPES)
        shapes.observe(lambda change: setattr(clip, "tool", change.new), "value")
        clip.on_stroke(self._action(self._on_stroke))
        super().__init__(
            f"The mixed-state field · {self._source.scene.title}",
            {
                "sample": Picture("A sample of the field, magnified"),
                "clip": clip,
                "histogram": Picture("Share of the sample by speed"),
            },
            {name: settings[name] for name in _NAMES},
            [
                [*(settings[name] for name in "abc"), shapes, Button("Fit to region", self.fit)],
                [settings[name] for name in _D],
                [settings[name] for name in _H],
            ],
        )
        self._take(model)

    def fit(self) -> None:
        """Set the sliders to the field that fits the drawn region, as the button does."""
        with self._reporting():
            self._take(MixedStateModel.fit(self._motion, self._region))

    def _take(self, model: MixedStateModel) -> None:
        self.set(**dict(zip(_NAMES, model.parameters.tolist(), strict=False)))

    def _result(self) -> MixedStateModel:
        return _model(self.settings)

    def _code(self) -> list[str]:
        model = self._result()
        values = {name: getattr(model, name) for name in "abcdh"}
        return ["result = " + call("mtlab.MixedStateModel", **values)]

    def _check(self, settings: dict[str, Any]) -> None:
        _model(settings)

    def _adjust(self, moved: str | None) -> None:
        b = self.controls["b"].value
        room = _MOST_COUPLING * b
        if moved in ("b", *_H) and sum(map(abs, self._values(*_H).values())) > room > 0:
            if moved in _H:
                dragged = self.controls[moved]
                dragged.value = float(np.clip(dragged.value, -room, room))
                room -= abs(dragged.value)
            others = [self.controls[name] for name in _H if name != moved]
            taken = sum(abs(other.value) for other in others)
            for other in others if taken > room else []:
                other.value *= room / taken
        if moved in ("b", None):
            for control in (self.controls[name] for name in _H):
                with control.hold_sync():
                    control.low, control.high, control.step = -b, b, b / 100

    def _on_stroke(self, stroke: Stroke) -> None:
        self._region, self._strokes = stroke.applied_to(self._region), self._strokes + 1

    def _work(self) -> bool:
        model = self._result()
        if model != self._sampled:
            self._sampled, self._sweeps, self._sample = model, 0, None
            self._rng = np.random.default_rng(self._source.seed)
        if self._sweeps >= _SWEEPS:
            return False
        shape = raster.resized(self._motion, _SAMPLE_SIDE, exact=True).shape
        self._sample = model.sample(shape, self._rng, sweeps=_SWEEPS_A_SLICE, start=self._sample)
        self._sweeps += _SWEEPS_A_SLICE
        return True

    def _draw(self) -> str:
        model = self._result()
        if model != self._sampled:
            self._work()
        sample: Any = self._sample
        key, inside = (model, self._sweeps), self._motion[self._region]
        self.pictures["sample"].show(key, lambda: raster.speeds(sample, self._limit))
        self.pictures["clip"].show(self._strokes, self._clip)
        self.pictures["histogram"].show((key, self._strokes), lambda: self._chart(sample, inside))
        zeros = f"exactly 0: {np.mean(sample == 0):.0%} of the sample"
        zeros += f", {np.mean(inside == 0):.0%} of the region" if inside.size else ""
        coupling = np.abs(model.h).sum() / model.b
        return f"Σ|h| is {coupling:.0%} of b · {zeros} · {self._sweeps} sweeps"

    def _clip(self) -> np.ndarray:
        picture = raster.resized(motion_picture(self._motion, self._limit), exact=True)
        return raster.outlined(picture, np.where(self._region, 1, -1), [raster.GREEN], 0, 4)

    def _chart(self, sample: np.ndarray, inside: np.ndarray) -> np.ndarray:
        chart = MotionHistogram(sample, self._limit, self._motion.shape)
        if inside.size:
            chart.compare(chart.shares(inside), "region")
        return chart.pixels


def _model(settings: dict[str, Any]) -> MixedStateModel:
    a, b, c, *links = (settings[name] for name in _NAMES)
    return MixedStateModel(a, b, c, tuple(links[:4]), tuple(links[4:]))


field = FieldExplorer
