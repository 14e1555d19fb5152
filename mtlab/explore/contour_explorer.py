"""The explorer of contours that match a model."""

from functools import partial
from typing import Any, Unpack

import numpy as np

from mtlab import scenes
from mtlab.contour import TERMS, Match, RegionModel, match_region
from mtlab.explore import raster
from mtlab.explore.base import Explorer, NotDrawnYet
from mtlab.explore.chart import energy_chart
from mtlab.explore.controls import Choice, Player, Slider
from mtlab.explore.marks import HELP, SHAPES, Marks, Stroke
from mtlab.explore.source import Given, Loading, Region, Source, call
from mtlab.explore.views import Picture

_INKS = {"model": raster.SKY, "start": raster.WHITE}
_DENSITIES = ("model", "foreground", "background")


class ContourExplorer(Explorer):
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
        ``seed``, ``first_frame`` and ``max_side`` (480), as for `mtlab.scenes.load`.

    Examples
    --------
    >>> contour(terms="combined").result.stopped
    'converged'
    """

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
        self._source = Source.open(source, loading, n_frames=1)
        self._image = self._source.scene.frames[0]
        self._backdrop = self._source.shown(self._image)
        whole = self._source.object_in(mask)
        self._marks = {"model": None, "start": self._source.region(start, "the start")}
        if whole is not None:
            self._marks["model"] = Marks(
                scenes.core(whole.mask), f"mtlab.scenes.core({whole.code})"
            )
            if start is None:
                disc = scenes.touching_start(whole.mask, angle)
                code = f"mtlab.scenes.touching_start({whole.code}, {float(angle)})"
                self._marks["start"] = Marks(disc, code)
        self._last_shown: object = None
        settings = {
            "draw": Choice("Draw the", _INKS),
            "shape": Choice(f"With ({HELP})", SHAPES),
            "round": Player("Round", 0, 0, interval=150),
            "terms": Choice("Force", TERMS),
            "method": Choice("Method", ("default", "paper")),
            "smoothness": Slider("Smoothness μ", 0, 10, 0.1),
        }
        draw, shape, rounds, *solver = settings.values()
        main = Picture("Contour orange, start white, model region blue")
        main.on_stroke(self._action(self._on_stroke))
        super().__init__(
            f"Contour · {self._source.scene.title}",
            {
                "contour": main,
                "model": Picture("Model ln p (yellow: high)"),
                "foreground": Picture("Final foreground ln p"),
                "background": Picture("Final background ln p"),
                "energy": Picture("Energy"),
            },
            settings,
            [[draw, shape, rounds], solver],
        )
        self._model = self._cached(lambda region: RegionModel.fit(self._image, region.mask))
        self._match = self._cached(self._run, size=8)
        first = "model" if whole is None else "start"
        self.set(terms=terms, method=method, smoothness=smoothness, draw=first)

    def _options(self) -> dict[str, Any]:
        return self._values("terms", "method", "smoothness")

    def _drawn(self) -> tuple[Marks, Marks]:
        region, start = self._marks.values()
        if region is None:
            raise NotDrawnYet("Draw the model: a region with the object's colours.")
        if start is None:
            raise NotDrawnYet("Draw the start: a region that touches the object.")
        return region, start

    def _run(self, region: Marks, start: Marks, **options: Any) -> Match:
        return match_region(self._image, self._model(region), start.mask, **options)

    def _result(self) -> Match:
        return self._match(*self._drawn(), **self._options())

    def _code(self) -> list[str]:
        region, start = self._drawn()
        return [
            *self._source.lines,
            "image = scene.frames[0]",
            f"model = mtlab.RegionModel.fit(image, {region.code})",
            f"start = {start.code}",
            "result = " + call("mtlab.match_region", "image", "model", "start", **self._options()),
        ]

    def _on_stroke(self, stroke: Stroke) -> None:
        name = self.controls["draw"].value
        before = self._marks[name]
        mask = stroke.applied_to(before.mask if before else np.zeros(self._source.shape, bool))
        self._marks[name] = Marks.of(mask) if mask.any() else None
        if self._marks["model"] and not self._marks["start"] and stroke.tool != "brush":
            self.controls["draw"].value = "start"

    def _outlined(self, picture: np.ndarray, name: str) -> np.ndarray:
        marks = self._marks[name]
        return picture if marks is None else raster.outlined(picture, marks.mask, [_INKS[name]], 0)

    def _main_picture(self, mask: np.ndarray | None) -> np.ndarray:
        picture = self._backdrop if mask is None else raster.spotlit(self._backdrop, mask)
        picture = self._outlined(picture, "start")
        # The model's outline would hide the contour, which ends up in much the same place.
        in_hand = mask is None or self.controls["draw"].value == "model"
        return self._outlined(picture, "model") if in_hand else picture

    def _draw(self) -> str:
        main, rounds, shape = self.pictures["contour"], self.controls["round"], self._source.shape
        main.tool = self.controls["shape"].value
        main.ink = raster.css(_INKS[self.controls["draw"].value])
        marks = tuple(self._marks.values())
        if None in marks:
            main.show(marks, lambda: self._main_picture(None))
            for name in (*_DENSITIES, "energy"):
                self.pictures[name].show(None, lambda: raster.heat(np.zeros(shape), 0, 1))
        found, key = self._result(), (marks, *self._options().values())
        rounds.high = len(found.history) - 1
        if self._last_shown is not found:
            self._last_shown, rounds.value = found, rounds.high
        turn = rounds.value
        mask = found.history[turn]
        main.show((key, turn, main.ink), lambda: self._main_picture(mask))
        for name in _DENSITIES:
            self.pictures[name].show(key, partial(raster.density, found.log_densities, name))
        self.pictures["energy"].show((key, turn), lambda: energy_chart(found.energies, turn, shape))
        area = f"{np.count_nonzero(mask):,} pixels inside"
        stopped = f"{found.stopped} after {len(found.history) - 1} rounds"
        return " · ".join([*self._source.scores(mask), area, stopped])


contour = ContourExplorer
