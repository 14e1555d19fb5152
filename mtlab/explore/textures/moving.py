"""The explorer of textures whose boundaries move."""

from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np

from mtlab.explore.clips.opening import Given, Loading
from mtlab.explore.drawing.strokes import Drawing
from mtlab.explore.panels import raster
from mtlab.explore.textures.scribbling import ScribbleExplorer, describe_shares
from mtlab.explore.widgets.controls import Player
from mtlab.explore.widgets.views import board, column
from mtlab.texture import CameraMotion, TextureFrame, TextureTrack, iter_textures, track_textures


class MovingTexturesExplorer(ScribbleExplorer):
    """Play the textures' labels through a clip, and steer them with scribbles on its first frame.

    The `result` is what `mtlab.track_textures` gives, and Save writes what ``mtlab segment
    --moving`` does.

    Parameters
    ----------
    source, scribbles, mask, features, n_classes, smoothness, block_size, steady
    window, noise_floor, dead_zone, reduction, **loading
        As for `segmentation`.

    Examples
    --------
    >>> moving_textures("fountain", max_side=120, n_frames=4).result.labels.shape
    (4, 90, 120)
    """

    _NAME = "Moving textures"
    _FUNCTION = "track_textures"
    _SOLVER_SETTINGS = ("n_classes", "smoothness", "block_size", "steady")

    def __init__(
        self,
        source: Given = "ocean-steam",
        *,
        scribbles: Any = None,
        mask: Any = None,
        features: Any = None,
        n_classes: int | str = 2,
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
        self.controls["frame"] = Player("Frame")
        solver = map(self._row, self._SOLVER_SETTINGS)
        side = column(*solver, self._row("brush", self.buttons["Clear"]), self.saver)
        self._lay_out(board(self.pictures["labels"], side), self._row("frame"))
        self._track = self._cached(self._run, size=1)
        self._load(scribbles, mask, features)
        self._assign(n_classes=n_classes, smoothness=smoothness)
        self._assign(block_size=block_size, steady=steady)
        self._begin()

    def _load(self, *given: Any) -> None:
        super()._load(*given)
        self._load_player()
        self._started_for: tuple[Any, ...] | None = None
        self._stream: Iterator[TextureFrame] | None = None
        self._labels: list[Drawing] = []  # raised by 1, as a drawing holds no −1
        self._cameras: list[CameraMotion] = []

    def _arguments(self, drawings: dict[str, Drawing]) -> dict[str, Any]:
        arrays = {name: drawing.labels for name, drawing in drawings.items()}
        return {**self._options(), **arrays, "features": self._features}

    def _first_labels(self, drawings: dict[str, Drawing]) -> np.ndarray:
        return next(iter_textures(self._source.frames[:], **self._arguments(drawings))).labels

    def _run(self, _key: tuple[Any, ...]) -> TextureTrack:
        return track_textures(self._source.frames, **self._arguments(self._drawings()))

    def _result(self) -> TextureTrack:
        return self._track(self._key())

    def _solved(self) -> Iterator[tuple[np.ndarray, CameraMotion]]:
        return zip(map(self._labels_in, range(len(self._labels))), self._cameras, strict=True)

    def _labels_in(self, index: int) -> np.ndarray:
        return self._labels[index].labels.astype(np.int16) - 1

    def _parameters(self) -> dict[str, Any]:
        return super()._parameters() | {"moving": True}

    def _restart_if_changed(self) -> None:
        if (key := self._key()) != self._started_for:
            self._started_for, self._stream, self._labels, self._cameras = key, None, [], []

    def _work(self) -> bool:
        self._restart_if_changed()
        if self._stream is None:
            frames = self._source.read(0, len(self._source.frames))
            self._stream = iter_textures(frames, **self._arguments(self._drawings()))
        try:
            step = next(self._stream, None)
        except BaseException:  # an error or an interrupt ends the stream, so start again next time
            self._started_for = None
            raise
        if step is not None:
            self._labels.append(Drawing.of(step.labels + 1))
            self._cameras.append(step.camera)
        return step is not None

    def _draw(self) -> str:
        self._restart_if_changed()
        index, main, done = self.controls["frame"].value, self.pictures["labels"], len(self._labels)
        labels = self._labels_in(index) if index < done else None
        count = max(self._labels[0].present) if done else self.controls["n_classes"].suggested or 2
        self._offer_brushes(count)

        def labelled() -> np.ndarray:
            picture = raster.resized(self._source.preview(index))
            picture = picture if labels is None else raster.with_classes(picture, labels)
            return picture if index else self._with_scribbles(picture)

        main.tool = "" if index else "brush"
        main.title = "Go to frame 0 to scribble" if index else "Scribble where a class is wrong"
        main.show((self._started_for, index, index < done), labelled)
        if done < len(self._source.frames) or labels is None:
            return f"Tracking: {done:,} of {len(self._source.frames):,} frames"
        return f"Frame {index} · {describe_shares(labels, count)}"


moving_textures = MovingTexturesExplorer
