"""The clip that an explorer works on, and the code that loads it again."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from mtlab import scenes
from mtlab.explore import raster
from mtlab.explore.marks import Marks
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
MAX_SIDE = 480  # files are shrunk to this by default, so that sliders stay quick


class Loading(TypedDict, total=False):
    """The arguments that every explorer passes on to `mtlab.scenes.load`."""

    seed: int
    first_frame: int
    n_frames: int | None
    max_side: int | None


def call(function: str, /, *args: str, **values: Any) -> str:
    """The text of a call with code for ``args`` and plain ``values``; None is left out."""
    named = [f"{name}={value!r}" for name, value in values.items() if value is not None]
    return f"{function}({', '.join([*args, *named])})"


@dataclass(frozen=True)
class Source:
    """A loaded ``scene``, and the ``lines`` of code after which it is called ``scene`` again.

    ``name`` and ``options`` are the arguments of `mtlab.scenes.load`; ``name`` is None for what was
    already in memory, which the code calls ``source``.
    """

    scene: scenes.Scene
    lines: list[str]
    name: str | None
    options: dict[str, Any]
    value_range: tuple[float, float] | None = None

    @classmethod
    def open(cls, given: Given, loading: Loading, n_frames: int) -> Self:
        """Load at most ``n_frames``, unless ``loading`` asks for another number."""
        options: dict[str, Any] = {"seed": 0, "first_frame": 0, "n_frames": n_frames}
        for key, value in loading.items():
            check_choice(key, Loading.__annotations__, "argument")
            options[key] = None if value is None else check_whole(value, key)
        if isinstance(given, str | PathLike):
            # Only text names a bundled scene, so a path must not turn into such a name.
            name = given if isinstance(given, str) else _path_text(given)
            options = {**options, "max_side": options.get("max_side", MAX_SIDE)}
            line = "scene = " + call("mtlab.scenes.load", repr(name), **options)
            source = cls(scenes.load(name, **options), [line], name, options)
        else:
            source = cls(*_from_memory(given, options), None, options)
        frames = source.scene.frames
        if frames.dtype == np.uint8:
            return source
        return replace(source, value_range=(float(frames.min()), float(frames.max())))

    @property
    def shape(self) -> tuple[int, ...]:
        """The rows and columns of a frame."""
        return self.scene.frames.shape[1:3]

    @property
    def seed(self) -> int:
        """The seed of the scene, which added noise and samples use too."""
        return self.options["seed"]

    def shown(self, frame: np.ndarray, side: int = raster.SIDE) -> np.ndarray:
        """A frame as a panel's picture, on one grey scale for the whole clip."""
        return raster.resized(as_rgb(frame, self.value_range), side)

    def region(
        self, given: Region, name: str, read: Callable[..., np.ndarray] = scenes.read_region
    ) -> Marks | None:
        """An array at the loaded size, or a mask file or a box at the source's own size."""
        if given is None:
            return None
        value: Any
        if isinstance(given, str | PathLike):
            value = fspath(given)
        elif (numbers := check_numbers(given, name)).ndim == 1:
            value = numbers.tolist()
        else:
            return Marks.of(check_mask(numbers, self.shape, name) != 0)
        code = f"mtlab.scenes.{read.__name__}(scene, {value!r})"
        return Marks(read(self.scene, value), code)

    def object_in(self, mask: Region) -> Marks | None:
        """The object that ``mask`` gives, or else the one that comes with the scene."""
        if mask is not None:
            return self.region(mask, "the mask", scenes.read_object)
        return None if self.scene.mask is None else Marks(self.scene.mask, "scene.mask")

    def scores(self, found: np.ndarray) -> list[str]:
        """The result against the scene's truth, as words for the line of status."""
        scores = self.scene.score(found)
        return [f"IoU with the truth {scores['iou']:.2f}"] if scores else []


def _path_text(path: PathLike[str]) -> str:
    return f"./{fspath(path)}" if fspath(path) in scenes.NAMES else fspath(path)


def _from_memory(given: Any, options: dict[str, Any]) -> tuple[scenes.Scene, list[str]]:
    note = "# source is what you passed to the explorer"
    if isinstance(given, scenes.Scene):
        # A scene is already cut to size, and its mask and truth belong to those frames.
        if options["first_frame"] or options.get("max_side"):
            raise InputError("a Scene is used whole: give first_frame and max_side to scenes.load")
        return given, [f"scene = source  {note}"]
    if options.get("max_side"):
        raise InputError("max_side shrinks files as they are read: shrink the array before")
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
    start, count = options["first_frame"], options["n_frames"]
    if start >= len(clip):
        raise InputError(f"first_frame is {start}, but the source has only {len(clip)} frames")
    stop = len(clip) if count is None else start + count
    for _ in checked_frames(clip[start:stop], at_least=1):
        pass
    name, shape = "your frames", clip.shape[1:3]
    line = call("mtlab.scenes.Scene", repr(name), f"{text}[{start}:{stop}]", source_shape=shape)
    return scenes.Scene(name, clip[start:stop], source_shape=shape), [note, f"scene = {line}"]
