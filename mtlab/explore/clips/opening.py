"""From an explorer's first argument, a name, a file or frames, to its `Source`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from mtlab import scenes
from mtlab.explore.clips.frames import Frames
from mtlab.explore.clips.source import Source
from mtlab.explore.code import call
from mtlab.io import count_frames, iter_frames
from mtlab.io.files import existing_path
from mtlab.numerics.checks import (
    InputError,
    check_choice,
    check_numbers,
    check_whole,
    checked_frames,
)
from mtlab.numerics.clip import Clip
from mtlab.plot.pictures import levels_of

Given = str | PathLike[str] | scenes.Scene | ArrayLike

READING = ("channel", "plane", "series")
_EXTREME = 0.001  # the share of values beyond each end of the grey scale, such as hot pixels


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


def open_source(given: Given, loading: Loading, frames_needed: int) -> Source:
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
        source = _in_memory(*_scene_of(given, options), seed=options.get("seed", 0))
    elif given in scenes.NAMES or "max_side" in options or fspath(given).endswith(".npz"):
        source = _loaded(given, options)
    else:
        source = _streamed(given, options)
    if len(source.frames) < frames_needed:
        raise InputError(f"{source.scene.name} has only one frame; at least 2 are needed")
    return replace(source, value_range=_value_range(source))


def _in_memory(scene: scenes.Scene, lines: list[str], **fields: Any) -> Source:
    frames = Frames(lambda start, stop: scene.frames[start:stop], len(scene.frames))
    return Source(scene, frames, [*lines, "frames = scene.frames"], **fields)


def _loaded(given: str | PathLike[str], options: dict[str, Any]) -> Source:
    """A clip that `scenes.load` reads whole: bundled, shrunk or compressed."""
    origin = None if given in scenes.NAMES else existing_path(given).absolute()
    name = str(origin or given)
    scene = scenes.load(name, **options)
    fields = {"seed": options.get("seed", 0), "start": options.get("first_frame", 0)}
    if not scene.rendered and scene.frames.shape[1:3] == scene.source_shape:
        files = [origin] if origin else scenes.bundled_folder("data").glob(f"{name}.*")
        if path := next(iter(files), None):
            fields |= _part_of(path, options, len(scene.frames))
    line = "scene = " + call("mtlab.scenes.load", repr(name), **options)
    return _in_memory(scene, [line], origin=origin, **fields)


def _streamed(given: str | PathLike[str], options: dict[str, Any]) -> Source:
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
        return iter_frames(path, start + begin, stop if end >= count else start + end, **reading)

    head = Clip([first], None, first.calibration)
    scene = scenes.Scene(path.name, head, source_shape=first.shape[:2])
    line = call("mtlab.iter_frames", repr(str(path)), start=start or None, stop=stop, **reading)
    frames, seed = Frames(read, count), options.get("seed", 0)
    return Source(scene, frames, [f"frames = {line}"], seed, origin=path, **part)


def _value_range(source: Source) -> np.ndarray | None:
    """From the first frame and the middle one, since the first may be a black leader."""
    if source.first.dtype == np.uint8:
        return None
    frames = source.first, source.frames[len(source.frames) // 2]
    pair = np.array([np.atleast_3d(frame) for frame in frames], float)
    low, high = clipped = levels_of(pair, _EXTREME)
    return np.where(high > low, clipped, levels_of(pair))


def _part_of(path: Path, options: dict[str, Any], count: int | None) -> dict[str, Any]:
    """The fields of a `Source` that say where in a file its frames are."""
    start = options.get("first_frame", 0)
    is_cut_short = count and ("n_frames" in options or "max_frames" in options)
    reading = {key: options[key] for key in READING if key in options}
    stop = start + count if is_cut_short else None
    return {"path": path, "start": start, "stop": stop, "reading": reading}


def _scene_of(given: Any, options: dict[str, Any]) -> tuple[scenes.Scene, list[str]]:
    note = "# source is what you passed to the explorer"
    if unusable := [key for key in ("max_side", *READING) if key in options]:
        raise InputError(f"{unusable[0]} applies to files, not to frames in memory")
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
