"""The explorer of motion maps."""

from functools import lru_cache, partial
from typing import Unpack

import numpy as np

from mtlab.explore import raster
from mtlab.explore.base import Explorer
from mtlab.explore.chart import MotionHistogram
from mtlab.explore.controls import Player, Slider
from mtlab.explore.source import Given, Loading, Source, call
from mtlab.explore.views import Picture
from mtlab.plot import motion_limit
from mtlab.texture import motion_maps, motion_settings

_MEASURED_BY = ("window", "noise_floor", "dead_zone")


class MotionExplorer(Explorer):
    """See how the window, the noise floor and the dead zone shape a motion map and its histogram.

    The `result` is what `mtlab.motion_maps` gives.

    Parameters
    ----------
    source : str, path, array or Scene
        A bundled name, a file, or frames.
    window, noise_floor, dead_zone
        As for `mtlab.motion_maps`.
    **loading
        ``seed``, ``first_frame``, ``n_frames`` (12) and ``max_side`` (480), as for
        `mtlab.scenes.load`.

    Examples
    --------
    >>> motion("fountain", dead_zone=0.1, n_frames=4).result.shape
    (3, 240, 320)
    """

    def __init__(
        self,
        source: Given = "ocean-steam",
        *,
        window: int = 3,
        noise_floor: float | None = None,
        dead_zone: float | None = None,
        **loading: Unpack[Loading],
    ) -> None:
        self._source = Source.open(source, loading, n_frames=12)
        frames = self._source.scene.frames
        usual = motion_settings(frames)
        # One scale for all settings, so that a change of colour is a change of speed.
        self._limit = motion_limit(motion_maps(frames[:4]))
        reach = (10 * usual.noise_floor, max(self._limit, 2 * usual.dead_zone))
        floor, zone = (float(f"{end:.1g}") for end in reach)
        settings = {
            "window": Slider("Window", 1, 15, 2),
            "noise_floor": Slider("Noise floor η", 0, floor, floor / 200, automatic=True),
            "dead_zone": Slider("Dead zone", 0, zone, zone / 200, automatic=True),
            "frame": Player("Frame", 0, len(frames) - 2, interval=100),
        }
        super().__init__(
            f"Motion · {self._source.scene.title}",
            {
                "frame": Picture("Frame"),
                "map": Picture("Motion map: black is exactly 0"),
                "histogram": Picture("Share of pixels by speed"),
            },
            settings,
            [list(settings.values())],
        )
        self._maps = lru_cache(2)(partial(motion_maps, frames))
        self._derived = lru_cache(2)(partial(motion_settings, frames))
        self.set(window=window, noise_floor=noise_floor, dead_zone=dead_zone)

    def _result(self) -> np.ndarray:
        return self._maps(**self._values(*_MEASURED_BY))

    def _code(self) -> list[str]:
        measure = call("mtlab.motion_maps", "scene.frames", **self._values(*_MEASURED_BY))
        return [*self._source.lines, f"result = {measure}"]

    def _draw(self) -> str:
        index, key = self.controls["frame"].value, tuple(self.settings.values())
        speeds, source = self._result()[index], self._source
        self.pictures["map"].show(key, lambda: raster.speeds(speeds, self._limit))
        self.pictures["frame"].show(index, lambda: source.shown(source.scene.frames[index]))
        self.pictures["histogram"].show(key, lambda: self._histogram(speeds))
        derived = self._derived(**self._values(*_MEASURED_BY))
        for name in ("noise_floor", "dead_zone"):
            self.controls[name].suggested = getattr(derived, name)
        return (
            f"{np.mean(speeds == 0):.0%} of the pixels are exactly 0 · blue moves towards the "
            "darker side of an edge, orange towards the brighter"
        )

    def _histogram(self, speeds: np.ndarray) -> np.ndarray:
        chart, moving = MotionHistogram(speeds, self._limit, speeds.shape), speeds[speeds != 0]
        if moving.size and (sd := moving.std()) > 0:
            density = np.exp(-0.5 * ((chart.centres - moving.mean()) / sd) ** 2)
            density *= moving.size / speeds.size / (sd * np.sqrt(2 * np.pi))
            chart.compare(density * np.diff(chart.edges), "Gaussian")
        return chart.pixels


motion = MotionExplorer
