"""The explorer of motion maps."""

import math
from typing import Any, Unpack

import numpy as np

from mtlab.explore import raster
from mtlab.explore.chart import MotionHistogram
from mtlab.explore.clip_explorer import ClipExplorer
from mtlab.explore.controls import Player, Slider, Switch
from mtlab.explore.source import Given, Loading, call
from mtlab.explore.views import Picture, board, row
from mtlab.numerics.checks import check_real
from mtlab.plot import motion_limit
from mtlab.texture import MotionSettings, motion_maps, motion_settings

_SMALL_CLIP = 4_000_000  # pixels in all frames: few enough to measure whenever a slider rests


class MotionExplorer(ClipExplorer):
    """See how the window, the noise floor and the dead zone shape a motion map and its histogram.

    The `result` is what `mtlab.motion_maps` gives. Of a large clip, only the map on show is
    measured until `result` is asked for.

    Parameters
    ----------
    source : str, path, array or Scene
        A bundled name, a file, or frames.
    window, noise_floor, dead_zone, steady
        As for `mtlab.motion_maps`.
    **loading
        ``first_frame``, ``n_frames``, ``max_side``, ``seed`` and the other arguments of
        `mtlab.scenes.load`. By default the whole clip is used, at its own size.

    Examples
    --------
    >>> motion("fountain", dead_zone=0.1, n_frames=4).result.shape
    (3, 240, 320)
    """

    _NAME = "Motion"
    _SOLVER_SETTINGS = ("window", "noise_floor", "dead_zone", "steady")

    def __init__(
        self,
        source: Given = "ocean-steam",
        *,
        window: int = 3,
        noise_floor: float | None = None,
        dead_zone: float | None = None,
        steady: bool = True,
        **loading: Unpack[Loading],
    ) -> None:
        settings = {
            "window": Slider("Window", 1, 15, 2),
            "noise_floor": Slider("Noise floor η", 0, 1, 0.01, automatic=True),
            "dead_zone": Slider("Dead zone", 0, 1, 0.01, automatic=True),
            "steady": Switch("Steady"),
            "frame": Player("Frame", 0, 0, interval=100),
        }
        pictures = {
            "frame": Picture("Frame"),
            "map": Picture("Motion map: black is exactly 0"),
            "histogram": Picture("Share of pixels by speed"),
        }
        super().__init__(source, loading, pictures, settings)
        self._heading = [self.title, self.chooser]  # there is nothing to draw, or to undo
        self._lay_out(board(*pictures.values()), row(*settings.values()))
        self._calibrated = self._cached(self._calibrate)
        self._measured = self._cached(self._measure_one)
        self._load()
        self.set(window=window, noise_floor=noise_floor, dead_zone=dead_zone, steady=steady)

    def _load(self) -> None:
        super()._load()
        self._maps: tuple[dict[str, Any], Any] = {}, None  # of the whole clip, after their options
        usual = self._usual = self._calibrated(3, None, True)
        # One scale for all settings, so that a change of colour is a change of speed.
        self._limit = motion_limit(motion_maps(self._source.frames[:4]))
        reach = {
            "noise_floor": 10 * usual.noise_floor,
            "dead_zone": max(self._limit, 2 * usual.dead_zone),
        }
        for name, end in reach.items():
            end = float(f"{end:.1g}")
            self.controls[name].set_range(0, end, end / 200)
        self.controls["frame"].set_range(0, len(self._source.frames) - 2)

    def _calibrate(self, window: int, noise_floor: float | None, steady: bool) -> MotionSettings:
        frames = self._source.frames
        cached = (frames[index] for index in range(len(frames)))
        return motion_settings(cached, window=window, noise_floor=noise_floor, steady=steady)

    def _work(self) -> bool:
        """Derive the automatic values anew, and measure the whole of a small clip."""
        before = self._usual
        self._usual = self._calibrated(*self._values("window", "noise_floor", "steady").values())
        is_small = len(self._source.frames) * math.prod(self._source.shape) <= _SMALL_CLIP
        return self._usual is not before or (is_small and self._measure_all())

    def _measure_all(self) -> bool:
        if (options := self._options()) == self._maps[0]:
            return False
        self._maps = options, motion_maps(self._source.frames, **options)
        return True

    def _result(self) -> np.ndarray:
        if self._measure_all():
            self._refresh()
        return self._maps[1]

    def _measure_one(self, index: int, **options: Any) -> np.ndarray:
        frames = self._source.frames
        speeds = motion_maps([frames[index], frames[index + 1]], **options)[0]
        if not speeds.any():  # a repeated frame takes the motion of the next change
            speeds = motion_maps(frames[index : index + 8], **options)[0]
        return raster.resized(speeds, min(raster.SIDE, max(speeds.shape)), exact=True)

    def _one_map(self, index: int, derived: dict[str, Any]) -> np.ndarray:
        """A map at the panel's size. The dead zone comes last, so its slider measures nothing."""
        options = {k: derived[k] if v is None else v for k, v in self._options().items()}
        dead_zone = check_real(options["dead_zone"], "dead_zone", 0)
        speeds = self._measured(index, **options | {"dead_zone": 0})
        return speeds * (np.abs(speeds) > dead_zone)

    def _code(self) -> list[str]:
        measure = call("mtlab.motion_maps", "frames", **self._options())
        return [*self._source.lines, f"result = {measure}"]

    def _draw(self) -> str:
        source, index = self._source, self.controls["frame"].value
        derived = {name: getattr(self._usual, name) for name in ("noise_floor", "dead_zone")}
        for name, value in derived.items():
            self.controls[name].suggested = value
        is_whole = self._maps[0] == self._options()
        speeds = self._maps[1][index] if is_whole else self._one_map(index, derived)
        key = (is_whole or self._usual, *self.settings.values())
        self.pictures["map"].show(key, lambda: raster.speeds(speeds, self._limit))
        self.pictures["frame"].show(index, lambda: source.shown(source.frames[index]))
        self.pictures["histogram"].show(key, lambda: self._histogram(speeds))
        return (
            f"{np.mean(speeds == 0):.0%} of the pixels are exactly 0 · blue moves towards the "
            "darker side of an edge, orange towards the brighter"
        )

    def _histogram(self, speeds: np.ndarray) -> np.ndarray:
        speeds = raster.sampled(speeds)
        chart, moving = MotionHistogram(speeds, self._limit, speeds.shape), speeds[speeds != 0]
        if moving.size and (sd := moving.std()) > 0:
            density = np.exp(-0.5 * ((chart.centres - moving.mean()) / sd) ** 2)
            density *= moving.size / speeds.size / (sd * np.sqrt(2 * np.pi))
            chart.compare(density * np.diff(chart.edges), "Gaussian")
        return chart.pixels


motion = MotionExplorer
