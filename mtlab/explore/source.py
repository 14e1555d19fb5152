"""The clip that an explorer works on, and the code that loads it again."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from mtlab import scenes
from mtlab.explore import raster
from mtlab.explore.code import call
from mtlab.explore.frames import AlteredFrames, Frames, Previews
from mtlab.io import count_frames, iter_frames
from mtlab.io.files import existing_path
from mtlab.numerics.checks import (
    InputError,
    check_choice,
    check_numbers,
    check_whole,
    checked_frames,
)
from mtlab.numerics.clip import Clip, Frame
from mtlab.plot import as_rgb

Given = str | PathLike[str] | scenes.Scene | ArrayLike

READING = ("channel", "plane", "series")


class Loading(TypedDict, total=False):
    """The arguments that choose a part of a clip, as for `mtlab.scenes.load`."""

    seed: int
    first_frame: int
    n_frames: int | None
    max_frames: int | None
    max_side: int | None
    channel: Any
    plane: int | str | None
    series: int | str | None


@dataclass(frozen=True)
class Source:
    """A clip's ``frames``, and the ``lines`` of code that call them ``frames`` again.

    A file is streamed, and ``scene`` then holds only its first frame. ``path`` is a file that has
    exactly these frames, from ``start`` on, when it is read with the arguments ``reading``.
    ``origin`` is the user's file, even if its frames have been shrunk.
    """

    scene: scenes.Scene
    frames: Frames
    lines: list[str]
    seed: int = 0
    origin: Path | None = None
    path: Path | None = None
    start: int = 0
    stop: int | None = None
    reading: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def open(cls, given: Given, loading: Loading, frames_needed: int) -> Self:
        """The part that ``loading`` asks for; only its first frame if only one is needed."""
        options: dict[str, Any] = {}
        for key, value in loading.items():
            check_choice(key, Loading.__annotations__, "argument")
            if value is not None:
                least = int(key in ("n_frames", "max_frames"))
                options[key] = value if key in READING else check_whole(value, key, least)
        if frames_needed == 1:
            options["n_frames"] = 1
        if not isinstance(given, str | PathLike):
            source = cls._of_scene(*_from_memory(given, options), seed=options.get("seed", 0))
        elif given in scenes.NAMES or "max_side" in options or fspath(given).endswith(".npz"):
            source = cls._loaded(given, options)
        else:
            source = cls._streamed(given, options)
        if len(source.frames) < frames_needed:
            raise InputError(f"{source.scene.name} has only one frame; at least 2 are needed")
        return source

    @classmethod
    def _of_scene(cls, scene: scenes.Scene, lines: list[str], **fields: Any) -> Self:
        frames = Frames(lambda start, stop: scene.frames[start:stop], len(scene.frames))
        return cls(scene, frames, [*lines, "frames = scene.frames"], **fields)

    @classmethod
    def _loaded(cls, given: str | PathLike[str], options: dict[str, Any]) -> Self:
        origin = None if given in scenes.NAMES else existing_path(given).absolute()
        name = str(origin or given)
        scene = scenes.load(name, **options)
        fields = {"seed": options.get("seed", 0), "start": options.get("first_frame", 0)}
        if not scene.rendered and scene.frames.shape[1:3] == scene.source_shape:
            files = [origin] if origin else scenes.bundled_folder("data").glob(f"{name}.*")
            if path := next(iter(files), None):
                fields |= _part_of(path, options, len(scene.frames))
        line = "scene = " + call("mtlab.scenes.load", repr(name), **options)
        return cls._of_scene(scene, [line], origin=origin, **fields)

    @classmethod
    def _streamed(cls, given: str | PathLike[str], options: dict[str, Any]) -> Self:
        try:
            path = existing_path(given).absolute()
        except InputError:
            scenes.load(given, max_frames=1)  # its error suggests the name of a bundled scene
            raise
        part = _part_of(path, options, options.get("n_frames") or options.get("max_frames"))
        start, reading = part["start"], part["reading"]
        first = next(iter_frames(path, start, start + 1, **reading))
        count = count_frames(path, start, part["stop"], **reading)
        if count < options.get("n_frames", 0):
            raise InputError(f"n_frames is {options['n_frames']}, but {given} has only {count}")
        stop = part["stop"] = part["stop"] and start + count

        def read(begin: int, end: int) -> Iterable[np.ndarray]:
            # Some files hold a frame or two more or less than they count, so read to their end.
            return iter_frames(
                path, start + begin, stop if end >= count else start + end, **reading
            )

        scene = scenes.Scene(
            path.name, Clip([first], None, first.calibration), source_shape=first.shape[:2]
        )
        line = call("mtlab.iter_frames", repr(str(path)), start=start or None, stop=stop, **reading)
        frames, seed = Frames(read, count), options.get("seed", 0)
        return cls(scene, frames, [f"frames = {line}"], seed, origin=path, **part)

    @property
    def first(self) -> np.ndarray:
        """The first frame."""
        return self.scene.frames[0]

    @property
    def shape(self) -> tuple[int, ...]:
        """The rows and columns of a frame."""
        return self.scene.frames.shape[1:3]

    @cached_property
    def _previews(self) -> Previews | None:
        is_streamed = len(self.scene.frames) < len(self.frames)
        return Previews(self.frames, self._shrunk) if is_streamed else None

    def read(self, start: int, stop: int) -> Iterable[np.ndarray]:
        """Stream frames, and make their `picture` quick to get from then on."""
        return (
            self.frames[start:stop] if self._previews is None else self._previews.read(start, stop)
        )

    def picture(self, index: int) -> np.ndarray:
        """A frame as `shown`, but never enlarged."""
        return self._shrunk(self.frames[index]) if self._previews is None else self._previews[index]

    def prefetch(self) -> bool:
        """Make one more `picture` quick to get. False once all are."""
        return self._previews is not None and self._previews.fill()

    def counted(self) -> Self:
        """This source with its exact length. A few codecs store a frame in two packets."""
        if self._previews is None:
            return self
        last = len(self.frames) - 1
        try:
            count = last + sum(1 for _ in self.frames[last:])
        except InputError:
            count = sum(1 for _ in self.frames)
        return replace(self, frames=self.frames.with_length(count))

    def with_noise(self, sigma: float) -> Self:
        """This source with noise. Each frame has its own seed, so any can be read alone."""

        def noisy(index: int, frame: np.ndarray) -> np.ndarray:
            pixels = scenes.add_noise(frame, sigma, seed=self.seed + index)
            return Frame(pixels, getattr(frame, "time", None), self.scene.frames.calibration)

        each = call("mtlab.scenes.add_noise", "f", repr(sigma), f"seed={self.seed} + t")
        line = f"frames = mtlab.Clip([{each} for t, f in enumerate(frames)], frames.times)"
        lines = [*self.array_lines(), line]
        return replace(self, frames=AlteredFrames(self.frames, noisy), lines=lines, path=None)

    def array(self) -> Clip:
        """The frames of a source that has no ``path``."""
        if not isinstance(self.frames, AlteredFrames):
            return self.scene.frames
        frames = list(self.frames)
        times: Any = [getattr(frame, "time", None) for frame in frames]
        return Clip(frames, None if None in times else times, self.scene.frames.calibration)

    def array_lines(self) -> list[str]:
        """The ``lines``, such that ``frames`` is an array and no stream."""
        return [
            re.sub(r"^frames = mtlab.iter_frames", "frames = mtlab.read_video", line)
            for line in self.lines
        ]

    @cached_property
    def _value_range(self) -> tuple[float, float] | None:
        frames = self.scene.frames
        return None if frames.dtype == np.uint8 else (float(frames.min()), float(frames.max()))

    def shown(self, frame: np.ndarray, side: int = raster.SIDE) -> np.ndarray:
        """A frame as a panel's picture, on one grey scale for the whole clip."""
        return raster.resized(as_rgb(frame, self._value_range), side)

    def _shrunk(self, frame: np.ndarray) -> np.ndarray:
        return self.shown(frame, min(raster.SIDE, max(self.shape)))


def _part_of(path: Path, options: dict[str, Any], count: int | None) -> dict[str, Any]:
    start = options.get("first_frame", 0)
    is_cut_short = count and ("n_frames" in options or "max_frames" in options)
    reading = {key: options[key] for key in READING if key in options}
    stop = start + count if is_cut_short else None
    return {"path": path, "start": start, "stop": stop, "reading": reading}


def _from_memory(given: Any, options: dict[str, Any]) -> tuple[scenes.Scene, list[str]]:
    note = "# source is what you passed to the explorer"
    if unusable := [key for key in ("max_side", *READING) if key in options]:
        raise InputError(
            f"{unusable[0]} applies to files as they are read, not to frames in memory"
        )
    if isinstance(given, scenes.Scene):
        # A scene is already cut to size, and its mask and truth belong to those frames.
        if options.get("first_frame"):
            raise InputError("a Scene is used whole: give first_frame to scenes.load")
        return given, [f"scene = source  {note}"]
    if not isinstance(given, np.ndarray | Sequence) and isinstance(given, Iterable):
        raise InputError("an explorer goes over its frames again and again: pass no stream")
    pixels, text = check_numbers(given, "the source"), "source"
    if pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (3, 4)):
        clip, text = Clip(pixels[None]), "mtlab.Clip([source])"
    elif isinstance(given, Clip):
        clip = given
    elif pixels.ndim in (3, 4):
        clip, text = Clip(pixels), "mtlab.Clip(source)"
    else:
        raise InputError(f"the source must be a picture or a clip, not of shape {pixels.shape}")
    start = options.get("first_frame", 0)
    if start >= len(clip):
        raise InputError(f"first_frame is {start}, but the source has only {len(clip)} frames")
    if (left := len(clip) - start) < options.get("n_frames", 0):
        raise InputError(f"n_frames is {options['n_frames']}, but the source has only {left}")
    stop = start + min(options.get("n_frames") or options.get("max_frames", left), left)
    for _ in checked_frames(clip[start:stop], at_least=1):
        pass
    name, shape = "your frames", clip.shape[1:3]
    line = call("mtlab.scenes.Scene", repr(name), f"{text}[{start}:{stop}]", source_shape=shape)
    return scenes.Scene(name, clip[start:stop], source_shape=shape), [note, f"scene = {line}"]
