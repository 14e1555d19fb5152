"""The clip that an explorer works on, and the code that loads it again."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self, TypedDict

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab import scenes
from mtlab.contour import mask_from_box
from mtlab.explore import raster
from mtlab.explore.drawings import Drawing
from mtlab.explore.frames import Frames, Previews
from mtlab.io import count_frames, iter_frames, read_mask, read_objects
from mtlab.io.files import existing_path
from mtlab.numerics.checks import (
    InputError,
    check_choice,
    check_mask,
    check_numbers,
    check_whole,
    checked_frames,
)
from mtlab.numerics.clip import Clip
from mtlab.plot import as_rgb

Given = str | PathLike[str] | scenes.Scene | ArrayLike
Region = str | PathLike[str] | Sequence[float] | np.ndarray | None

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


def call(function: str, /, *args: str, **values: Any) -> str:
    """The text of a call with code for ``args`` and plain ``values``; None is left out."""
    named = [f"{name}={value!r}" for name, value in values.items() if value is not None]
    return f"{function}({', '.join([*args, *named])})"


@dataclass(frozen=True)
class Source:
    """A clip's ``frames``, and the ``lines`` of code that call them ``frames`` again.

    A file is streamed, and ``scene`` then holds only its first frame. ``path`` is a file that has
    exactly these frames, from ``start`` on, when it is read with the arguments ``reading``.
    """

    scene: scenes.Scene
    frames: Frames
    lines: list[str]
    seed: int = 0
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
        name = given if given in scenes.NAMES else str(existing_path(given).absolute())
        scene = scenes.load(name, **options)
        fields = {"seed": options.get("seed", 0), "start": options.get("first_frame", 0)}
        if not scene.rendered and scene.frames.shape[1:3] == scene.source_shape:
            bundled = (
                scenes.bundled_folder("data").glob(f"{name}.*") if given in scenes.NAMES else ()
            )
            if path := next(iter(bundled), None if given in scenes.NAMES else Path(name)):
                fields |= _part_of(path, options, len(scene.frames))
        line = "scene = " + call("mtlab.scenes.load", repr(name), **options)
        return cls._of_scene(scene, [line], **fields)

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
        return cls(scene, Frames(read, count), [f"frames = {line}"], options.get("seed", 0), **part)

    @property
    def shape(self) -> tuple[int, ...]:
        """The rows and columns of a frame."""
        return self.scene.frames.shape[1:3]

    @cached_property
    def _previews(self) -> Previews | None:
        is_streamed = len(self.scene.frames) < len(self.frames)
        return Previews(self.frames, self.shown) if is_streamed else None

    def read(self, start: int, stop: int) -> Iterable[np.ndarray]:
        """Stream frames, and make their `picture` quick to get from then on."""
        return (
            self.frames[start:stop] if self._previews is None else self._previews.read(start, stop)
        )

    def picture(self, index: int) -> np.ndarray:
        """A frame as `shown`."""
        return self.shown(self.frames[index]) if self._previews is None else self._previews[index]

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

    def code(self, whole: bool = False) -> list[str]:
        """The ``lines``; with ``whole``, ``frames`` is an array and no stream."""
        streamed, read = "frames = mtlab.iter_frames(", "frames = mtlab.read_video("
        return [line.replace(streamed, read, whole) for line in self.lines]

    @cached_property
    def _value_range(self) -> tuple[float, float] | None:
        frames = self.scene.frames
        return None if frames.dtype == np.uint8 else (float(frames.min()), float(frames.max()))

    def shown(self, frame: np.ndarray, side: int = raster.SIDE) -> np.ndarray:
        """A frame as a panel's picture, on one grey scale for the whole clip."""
        return raster.resized(as_rgb(frame, self._value_range), side)

    def labels(
        self, given: Any, name: str, index: int = 0, read: Callable[..., np.ndarray] = read_mask
    ) -> np.ndarray:
        """An array of labels at the loaded size, or a frame's from a file at the source's size."""
        if not isinstance(given, str | PathLike):
            return check_mask(given, self.shape, name)
        whole = self.scene.source_shape or self.shape
        labels = read(given, self.start + index, shape=whole)
        return raster.resized_labels(check_mask(labels, whole, fspath(given)), self.shape)

    def region(self, given: Region, name: str) -> Drawing | None:
        """A mask as for `labels`, or a box at the source's own size."""
        if given is None:
            return None
        if is_box(given):
            return Drawing.of(scenes.read_region(self.scene, np.asarray(given).tolist()))
        return Drawing.of(self.labels(given, name, read=read_objects) != 0)

    def object_in(self, mask: Region, index: int = 0) -> Drawing | None:
        """As `region`, but a box is narrowed to its object, and the default is the scene's own."""
        if mask is None or (isinstance(mask, str) and mask == "auto"):
            own = None if index else self.scene.mask
            return None if own is None else Drawing.of(own, "scene.mask")
        region: Any = self.region(mask, "the mask")
        return Drawing.of(outline_in(self.frames[index], region.labels)) if is_box(mask) else region


def is_box(given: Any) -> bool:
    """Whether a region is given as a row of numbers."""
    return not isinstance(given, str | PathLike) and check_numbers(given, "the region").ndim == 1


def outline_in(frame: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The object inside the mask of a box."""
    return mask_from_box(frame, cv2.boundingRect(box.view(np.uint8)))


def score_words(scene: scenes.Scene, found: np.ndarray) -> list[str]:
    """A result against the scene's truth, if it has one, for the line of status."""
    scores = scene.score(found)
    return [f"IoU with the truth {scores['iou']:.2f}"] if scores else []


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
