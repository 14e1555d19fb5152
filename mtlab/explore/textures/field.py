"""The explorer of the mixed-state field."""

from typing import Any, Unpack

import numpy as np
from traitlets import dlink

from mtlab.explore.base.clip_explorer import ClipExplorer
from mtlab.explore.clips.opening import Given, Loading
from mtlab.explore.code import call
from mtlab.explore.drawing.regions import Region, read_region
from mtlab.explore.drawing.strokes import SHAPES, Drawing, Stroke
from mtlab.explore.panels import raster
from mtlab.explore.panels.charts import MotionHistogram
from mtlab.explore.widgets.controls import Choice, Slider
from mtlab.explore.widgets.views import Picture, board
from mtlab.numerics.checks import InputError
from mtlab.numerics.images import scaled_shape
from mtlab.plot import motion_limit
from mtlab.texture import MixedStateModel, motion_maps

_DIRECTIONS = {"horizontal": "↔", "vertical": "↕", "diagonal": "⤡", "antidiagonal": "⤢"}
_D = [f"d_{name}" for name in _DIRECTIONS]
_H = [f"h_{name}" for name in _DIRECTIONS]
_FRAMES = 12  # read from the clip: enough to calibrate its first motion maps
_MOST_COUPLING = 0.99  # of b: the field is proper while Σ|h| < b
_SAMPLE_SIDE = 160  # few enough sites that each can be seen on a projector
_SWEEPS, _SWEEPS_A_STEP = 200, 20


class FieldExplorer(ClipExplorer):
    """Move the field's parameters and watch a sample settle, or fit them to part of a clip.

    The field stays proper: when a slider would make Σ|h| reach b, the other ``h`` give way, and
    they come back when b is raised again. The `result` is the `mtlab.MixedStateModel`.

    Parameters
    ----------
    source : str, path, array or Scene
        A bundled name, a file, or frames. `fit` learns from its first motion map, or, while a
        temporal term is not 0, from its first two.
    model : MixedStateModel, optional
        Where the sliders start. By default, a field with patches and streaks, at the clip's speeds.
    region : array, path or (left, top, width, height), optional
        The part to fit, until another is drawn; by default the whole map.
    **loading
        ``first_frame``, ``max_side``, ``seed`` and the other arguments of `mtlab.scenes.load`.

    Examples
    --------
    >>> explorer = field(region=[0, 0, 70, 240])
    >>> explorer.fit()
    >>> horizontal, vertical, *_ = explorer.result.h
    >>> horizontal > vertical
    True
    """

    _NAME = "The mixed-state field"

    def __init__(
        self,
        source: Given = "ocean-steam",
        *,
        model: MixedStateModel | None = None,
        region: Region = None,
        **loading: Unpack[Loading],
    ) -> None:
        if not isinstance(model, MixedStateModel | None):
            raise InputError(f"model must be a MixedStateModel, not a {type(model).__name__}")
        super().__init__(source, loading)
        self.controls = {  # in the order of `MixedStateModel.parameters`
            "a": Slider("a: more sites move", -8, 4, 0.05),
            "b": Slider("b: smaller motion", 0.01, 100, 0.02, logarithmic=True),
            "c": Slider("c: mean motion", -1, 1, 0.01),
            **{f"d_{k}": Slider(f"d {arrow} {k}", -2, 2, 0.02) for k, arrow in _DIRECTIONS.items()},
            **{f"h_{k}": Slider(f"h {arrow} {k}", -1, 1, 0.01) for k, arrow in _DIRECTIONS.items()},
            "d_temporal": Slider("d temporal", -2, 2, 0.02),
            "h_temporal": Slider("h temporal", -1, 1, 0.01),
        }
        self.pictures = {
            "clip": Picture("Draw a region to fit", on_stroke=self._action(self._on_stroke)),
            "motion": Picture("Its motion map", on_stroke=self._action(self._on_stroke)),
            "sample": Picture("A sample, magnified"),
            "histogram": Picture("The sample's speeds"),
        }
        shapes = Choice("Draw with", SHAPES)
        for name in ("clip", "motion"):
            dlink((shapes, "value"), (self.pictures[name], "tool"))
        self._lay_out(
            board(*self.pictures.values()),
            self._row("a", "b", "c", shapes, self._button("Fit to region", self._fit)),
            self._row(*_D, "d_temporal"),
            self._row(*_H, "h_temporal"),
        )
        self._speeds_in = self._cached(self._speeds_inside, 1)
        self._load(model)
        self._start_from({"region": read_region(self._source, region, "the region")})
        self._finish()

    def fit(self) -> None:
        """Set the sliders to the field that fits the drawn region, as the button does."""
        self.buttons["Fit to region"].click()
        self.set()

    def _load(self, model: MixedStateModel | None = None) -> None:
        super()._load()
        self._maps = motion_maps(self._source.frames[:_FRAMES])[:2].copy()
        self._limit = motion_limit(self._maps[0])
        self._sampled: MixedStateModel | None = None
        if model is None:
            b = float(f"{6 / self._limit**2:.1g}")
            a = round(np.log(b / np.pi) / 2 - 1.55, 2)
            model = MixedStateModel(a, b, 0, (0.9, 0.9, 0, 0), (0.7 * b, 0.25 * b, 0, 0))
        b, reach = 10.0 ** round(np.log10(model.b)), float(f"{model.b**0.5:.1g}")
        self.controls["b"].set_range(b / 100, b * 100)
        self.controls["c"].set_range(-reach, reach, reach / 100)
        self._show_model(model)

    def _region(self) -> np.ndarray:
        drawn = self._edits.get("region")
        return np.ones(self._source.shape, bool) if drawn is None else drawn.labels != 0

    def _fit(self) -> None:
        temporal = any(self._values("d_temporal", "h_temporal").values())
        maps = self._maps[: 1 + temporal]
        self._show_model(MixedStateModel.fit(maps, self._region(), temporal=temporal))

    def _show_model(self, model: MixedStateModel) -> None:
        self._assign(**dict(zip(self.controls, model.parameters.tolist(), strict=True)))

    def _result(self) -> MixedStateModel:
        return _model(self.settings)

    def _code(self) -> list[str]:
        model = self._result()
        values = {name: getattr(model, name) for name in "abcdh"}
        temporal = model.temporal if any(model.temporal) else None
        return ["result = " + call("mtlab.MixedStateModel", **values, temporal=temporal)]

    def _check(self, settings: dict[str, Any]) -> None:
        _model(settings)

    def _adjust(self, moved: str | None) -> None:
        """Keep Σ|h| below b. ``_chosen_h`` are the values to return to when b rises again."""
        b = self.controls["b"].value
        if b <= 0:  # a typed value, which the model will refuse
            return
        h = self._chosen_h.copy() if moved == "b" else self._values(*_H)
        if moved == "b" or moved in _H:
            room = _MOST_COUPLING * b
            if moved in _H:
                self.controls[moved].value = float(np.clip(h.pop(moved), -room, room))
                room -= abs(self.controls[moved].value)
            taken = sum(map(abs, h.values()))
            for name, value in h.items():
                self.controls[name].value = value * room / taken if taken > room else value
        if moved is None or moved in _H:
            self._chosen_h: dict[str, float] = self._values(*_H)
        if moved in ("b", None):
            for name in (*_H, "h_temporal"):
                self.controls[name].set_range(-b, b, b / 100)

    def _on_stroke(self, stroke: Stroke) -> None:
        # A first brush stroke starts a region; it cannot add to the whole map.
        is_first = stroke.mode != "remove" and "region" not in self._edits
        before = np.zeros(self._source.shape, bool) if is_first else self._region()
        if (region := stroke.applied_to(before)).any() or not is_first:
            self._edit({"region": Drawing.of(region)})

    def _work(self) -> bool:
        model = self._result()
        if model != self._sampled:
            self._sampled, self._sweeps, self._sample = model, 0, None
            self._rng = np.random.default_rng(self._source.seed)
        if self._sweeps >= _SWEEPS:
            return False
        shape = scaled_shape(self._source.shape, _SAMPLE_SIDE / max(self._source.shape))
        count = 1 + any(model.temporal)  # temporal terms act on a map that follows another
        maps = model.sample((count, *shape), self._rng, sweeps=_SWEEPS_A_STEP, start=self._sample)
        self._sample = maps[-1]
        self._sweeps += _SWEEPS_A_STEP
        return True

    def _draw(self) -> str:
        model = self._result()
        if model != self._sampled:
            self._work()
        sample: Any = self._sample
        key, drawn, source = (model, self._sweeps), self._edits.get("region"), self._source
        inside = self._speeds_in(drawn)
        self.pictures["sample"].show(key, lambda: raster.motion_map(sample, self._limit))
        self.pictures["clip"].show(drawn, lambda: self._outlined(source.shown(source.first)))
        self.pictures["motion"].show(
            drawn, lambda: self._outlined(raster.motion_map(self._maps[0], self._limit))
        )
        self.pictures["histogram"].show((key, drawn), lambda: self._chart(sample, inside))
        zeros = f"exactly 0: {np.mean(sample == 0):.0%} of the sample"
        zeros += f", {np.mean(inside == 0):.0%} of the region" if inside.size else ""
        coupling = np.abs(model.h).sum() / model.b
        return f"Σ|h| is {coupling:.0%} of b · {zeros} · {self._sweeps} sweeps"

    def _speeds_inside(self, _drawn: Drawing | None) -> np.ndarray:
        return raster.subsample(self._maps[0])[raster.subsample(self._region())]

    def _outlined(self, picture: np.ndarray) -> np.ndarray:
        labels = np.where(self._region(), 1, -1)  # −1 darkens the rest
        return raster.outlined(picture, labels, [raster.GREEN], fill=0, width=4)

    def _chart(self, sample: np.ndarray, inside: np.ndarray) -> np.ndarray:
        chart = MotionHistogram(sample, self._limit, self._source.shape)
        if inside.size:
            chart.compare(chart.shares(inside), "region")
        return chart.pixels


def _model(settings: dict[str, Any]) -> MixedStateModel:
    return MixedStateModel.from_parameters(np.array(list(settings.values()), float))


field = FieldExplorer
