"""The explorer of contours that match a model."""

from functools import partial
from typing import Any, Unpack

import numpy as np

from mtlab import scenes
from mtlab.contour import TERMS, Match, RegionModel, match_region
from mtlab.explore.base.clip_explorer import ClipExplorer, describe_score
from mtlab.explore.base.explorer import NotDrawnYet
from mtlab.explore.clips.opening import Given, Loading
from mtlab.explore.code import call
from mtlab.explore.drawing.regions import Region, read_object, read_region
from mtlab.explore.drawing.strokes import MODIFIER_HINT, SHAPES, Drawing, Stroke
from mtlab.explore.panels import raster
from mtlab.explore.panels.charts import energy_chart
from mtlab.explore.widgets.controls import Choice, Player, Slider
from mtlab.explore.widgets.views import Picture, board

_INKS = {"model": raster.SKY, "start": raster.WHITE}
_DENSITIES = ("model", "foreground", "background")


class ContourExplorer(ClipExplorer):
    """Draw a model region and a start, choose the force, and watch the contour move.

    The `result` is what `mtlab.match_region` gives.

    Parameters
    ----------
    source : str, path, array or Scene
        A bundled name, a file, or a picture. Of a clip, the first frame is used.
    mask : array, path, (left, top, width, height) or "auto", optional
        The object, whose core is the model region. By default the scene's own, or what you draw.
    start : array, path or (left, top, width, height), optional
        By default a disc that touches the object at ``angle``.
    angle : float
        In degrees, anticlockwise from the right.
    terms, method, smoothness
        As for `mtlab.match_region`. The paper's level set has the most rounds to watch.
    **loading
        ``first_frame``, ``max_side``, ``seed`` and the other arguments of `mtlab.scenes.load`.

    Examples
    --------
    >>> contour(terms="combined").result.stopped
    'converged'
    """

    _NAME = "Contour"
    _FRAMES_NEEDED = 1
    _SOLVER_SETTINGS = ("terms", "method", "smoothness")

    def __init__(
        self,
        source: Given = "object",
        *,
        mask: Region = None,
        start: Region = None,
        angle: float = 0,
        terms: str = "combined",
        method: str = "paper",
        smoothness: float = 1.0,
        **loading: Unpack[Loading],
    ) -> None:
        super().__init__(source, loading)
        self.controls = {
            "draw": Choice("Draw the", _INKS),
            "shape": Choice(f"With ({MODIFIER_HINT})", SHAPES),
            "round": Player("Round", interval=150),
            "terms": Choice("Force", TERMS),
            "method": Choice("Method", ("default", "paper")),
            "smoothness": Slider("Smoothness μ", 0, 10, 0.1),
        }
        title = "Contour orange, start white, model region blue"
        self.pictures = {
            "contour": Picture(title, on_stroke=self._action(self._on_stroke)),
            "model": Picture("Model ln p (yellow: high)"),
            "foreground": Picture("Final foreground ln p"),
            "background": Picture("Final background ln p"),
            "energy": Picture("Energy"),
        }
        viewing, solver = self._row("draw", "shape", "round"), self._row(*self._SOLVER_SETTINGS)
        self._lay_out(board(*self.pictures.values()), viewing, solver)
        self._model = self._cached(lambda region: RegionModel.fit(self._image, region.labels))
        self._match = self._cached(self._run, size=4)
        self._load(mask, start, angle)
        self.set(terms=terms, method=method, smoothness=smoothness)

    def _load(self, mask: Region = None, start: Region = None, angle: float = 0) -> None:
        super()._load()
        self._image = self._source.first
        self._backdrop = self._source.shown(self._image)
        self._scene = self._source.scene
        self._densities_of: object = None
        edits = {"start": read_region(self._source, start, "the start")}
        if (whole := read_object(self._source, mask)) is not None:
            self._scene = self._scene.with_mask(whole.labels)
            core = scenes.core(whole.labels)
            edits["model"] = Drawing.of(core, f"mtlab.scenes.core({whole.code})")
            if start is None:
                disc = scenes.touching_start(whole.labels, angle)
                code = f"mtlab.scenes.touching_start({whole.code}, {float(angle)})"
                edits["start"] = Drawing.of(disc, code)
        self._start_from(edits)
        self._assign(draw="model" if whole is None else "start")

    def _drawn(self) -> tuple[Drawing, Drawing]:
        region, start = map(self._edits.get, _INKS)
        if region is None:
            raise NotDrawnYet("Draw the model: a region with the object's colours.")
        if start is None:
            raise NotDrawnYet("Draw the start: a region that touches the object.")
        return region, start

    def _run(self, region: Drawing, start: Drawing, **options: Any) -> Match:
        return match_region(self._image, self._model(region), start.labels, **options)

    def _result(self) -> Match:
        return self._match(*self._drawn(), **self._options())

    def _code(self) -> list[str]:
        region, start = self._drawn()
        return [
            *self._source.lines,
            "image = next(iter(frames))",
            f"model = mtlab.RegionModel.fit(image, {region.code})",
            f"start = {start.code}",
            "result = " + call("mtlab.match_region", "image", "model", "start", **self._options()),
        ]

    def _on_stroke(self, stroke: Stroke) -> None:
        name = self.controls["draw"].value
        before = self._edits.get(name)
        mask = stroke.applied_to(before.labels if before else np.zeros(self._source.shape, bool))
        self._edit({**self._edits, name: Drawing.of(mask) if mask.any() else None})
        if list(self._edits) == ["model"] and stroke.tool != "brush":
            self.controls["draw"].value = "start"

    def _outlined(self, picture: np.ndarray, name: str) -> np.ndarray:
        if name not in self._edits:
            return picture
        return raster.outlined(picture, self._edits[name].labels, [_INKS[name]], fill=0)

    def _main_picture(self, mask: np.ndarray | None) -> np.ndarray:
        picture = self._backdrop if mask is None else raster.spotlit(self._backdrop, mask)
        picture = self._outlined(picture, "start")
        # The model's outline would hide the contour, which ends up in much the same place.
        is_edited = mask is None or self.controls["draw"].value == "model"
        return self._outlined(picture, "model") if is_edited else picture

    def _work(self) -> bool:
        """Draw the densities, which would double the wait for the contour's picture."""
        if len(self._edits) < len(_INKS) or (found := self._result()) is self._densities_of:
            return False
        for name in _DENSITIES:
            self.pictures[name].show(object(), partial(raster.density, found.log_densities, name))
        self._densities_of = found
        return True

    def _draw(self) -> str:
        main, rounds, shape = self.pictures["contour"], self.controls["round"], self._source.shape
        main.tool = self.controls["shape"].value
        main.ink = raster.css(_INKS[self.controls["draw"].value])
        marks = tuple(map(self._edits.get, _INKS))
        if None in marks:
            rounds.show_rounds(None, 0, 0)
            self._densities_of = None
            main.show(marks, lambda: self._main_picture(None))
            for name in (*_DENSITIES, "energy"):
                self.pictures[name].clear(shape)
        found, key = self._result(), (marks, *self._options().values())
        rounds.show_rounds(found, 0, len(found.history) - 1)
        number = rounds.value
        mask = found.history[number]
        main.show((key, number, main.ink), lambda: self._main_picture(mask))
        self.pictures["energy"].show(
            (key, number), lambda: energy_chart(found.energies, number, shape)
        )
        area = f"{np.count_nonzero(mask):,} pixels inside"
        stopped = f"{found.stopped} after {len(found.history) - 1} rounds"
        return " · ".join([*describe_score(self._scene, mask), area, stopped])


contour = ContourExplorer
