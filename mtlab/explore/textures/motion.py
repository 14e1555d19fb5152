"""The explorer of motion maps."""

from typing import Unpack

import numpy as np

from mtlab.explore.base.clip_explorer import ClipExplorer
from mtlab.explore.clips.frames import FileStore
from mtlab.explore.clips.opening import Given, Loading
from mtlab.explore.code import call
from mtlab.explore.panels import raster
from mtlab.explore.panels.charts import MotionHistogram
from mtlab.explore.textures.motion_clip import MotionClip
from mtlab.explore.widgets.controls import Player, Slider, Switch
from mtlab.explore.widgets.views import Picture, board
from mtlab.plot import motion_limit
from mtlab.texture import motion_maps
from mtlab.texture.field.motion import FramePair

_MEASURING = ("window", "noise_floor", "dead_zone")
_MOST_AWAITED = 12  # frames to steady before drawing; a longer way is left to the background


class MotionExplorer(ClipExplorer):
    """See how the window, the noise floor and the dead zone shape a motion map and its histogram.

    The `result` is what `mtlab.motion_maps` gives. The map on show is one of its maps.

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
    _SOLVER_SETTINGS = (*_MEASURING, "steady")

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
        super().__init__(source, loading)
        self.controls = {
            "window": Slider("Window", 1, 15, 2),
            "noise_floor": Slider("Noise floor η", 0, 1, 0.01, automatic=True),
            "dead_zone": Slider("Dead zone", 0, 1, 0.01, automatic=True),
            "steady": Switch("Steady"),
            "frame": Player("Frame"),
        }
        self.pictures = {
            "frame": Picture("Frame"),
            "map": Picture("Motion map: black is exactly 0"),
            "histogram": Picture("Share of pixels by speed"),
        }
        self._heading = [self.title, self.chooser]  # there is nothing to draw, or to undo
        self._lay_out(board(*self.pictures.values()), self._row(*self.controls))
        self._clips = self._cached(lambda steady: MotionClip(self._source, steady), size=2)
        self._pair = self._cached(lambda clip, index: clip.pair(index), size=1, slow=False)
        self._maps = self._cached(lambda **given: motion_maps(self._source.frames, **given), size=1)
        self._stores = self._cached(lambda **_: FileStore(self._count), size=1, slow=False)
        self._assign(window=window, noise_floor=noise_floor, dead_zone=dead_zone, steady=steady)
        self._load()
        self._begin()

    def _load(self) -> None:
        super()._load()
        self._load_player(shorter_by=1)
        clip, self._count = self._clip, len(self._source.frames) - 1
        automatic = {"window": 3, "noise_floor": None, "dead_zone": None}
        usual = clip.derived(automatic)
        # One scale for all settings, so that a change of colour is a change of speed.
        first = [clip.measure(clip.pair(index), automatic) for index in range(min(self._count, 3))]
        self._limit = motion_limit([raster.subsample(speeds) for speeds in first])
        reach = {
            "noise_floor": 10 * usual.noise_floor,
            "dead_zone": max(self._limit, 2 * usual.dead_zone),
        }
        for name, end in reach.items():
            end = float(f"{end:.1g}")
            self.controls[name].set_range(0, end, end / 200)

    @property
    def _views(self) -> FileStore:
        """Each map's `_view` with the present options, so that a jump need not seek."""
        return self._stores(**self._options())

    @property
    def _clip(self) -> MotionClip:
        return self._clips(self.controls["steady"].value)

    def _result(self) -> np.ndarray:
        return self._maps(**self._options())

    def _code(self) -> list[str]:
        measure = call("mtlab.motion_maps", "frames", **self._options())
        return [*self._source.lines, f"result = {measure}"]

    def _work(self) -> bool:
        if is_behind := len(self._clip) <= self.controls["frame"].value:
            self._clip.advance()
        return is_behind

    def _prefetch(self) -> bool:
        """Draw the next map that is still missing, from the one on show round the clip."""
        clip, views, frame = self._clip, self._views, self.controls["frame"]
        self._pair(clip, frame.value)  # cached now, for the sliders that measure it again
        if (index := views.next_wanted(frame.value)) is not None:
            views.add(index, self._view(clip.pair(index)))
        return index is not None

    def _draw(self) -> str:
        clip, options, index = self._clip, self._options(), self.controls["frame"].value
        derived = clip.derived(self._values(*_MEASURING))
        for name in ("noise_floor", "dead_zone"):
            if options[name] is None:
                self.controls[name].suggested = getattr(derived, name)
        self.pictures["frame"].show(index, lambda: self._source.preview(index))
        if index > len(clip) + _MOST_AWAITED:
            for name in ("map", "histogram"):
                self.pictures[name].clear(self._source.shape)
            return f"Steadying: {len(clip):,} of {index + 1:,} frames"
        views, key = self._views, (index, *options.values())
        speeds, histogram, zeros = views.get(index, lambda: self._view(self._pair(clip, index)))
        self.pictures["map"].show(key, lambda: speeds)
        self.pictures["histogram"].show(key, lambda: histogram)
        return (
            f"{zeros:.0%} of the pixels are exactly 0 · blue moves towards the darker side of an "
            "edge, orange towards the brighter"
        )

    def _view(self, pair: FramePair | None) -> tuple[bytes, bytes, float]:
        """A map's picture and its histogram, encoded, and its share of zeros."""
        speeds = self._clip.measure(pair, self._values(*_MEASURING))
        return (
            raster.encode(raster.motion_map(speeds, self._limit)),
            raster.encode(self._histogram(speeds)),
            np.count_nonzero(speeds == 0) / speeds.size,
        )

    def _histogram(self, speeds: np.ndarray) -> np.ndarray:
        speeds = raster.subsample(speeds)
        chart, moving = MotionHistogram(speeds, self._limit, speeds.shape), speeds[speeds != 0]
        if moving.size and (sd := moving.std()) > 0:
            density = np.exp(-0.5 * ((chart.centres - moving.mean()) / sd) ** 2)
            density *= moving.size / speeds.size / (sd * np.sqrt(2 * np.pi))
            chart.compare(density * np.diff(chart.edges), "Gaussian")
        return chart.pixels


motion = MotionExplorer
