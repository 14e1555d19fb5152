"""Find a scene by its name or path, and cut it to the length and size that is asked for."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mtlab import io
from mtlab.numerics.checks import InputError, check_choice, check_mask, check_whole, size_text
from mtlab.numerics.clip import Clip
from mtlab.numerics.images import resize, scaled_shape
from mtlab.numerics.stack import Stack
from mtlab.scenes import balloons, downloads, fountain, ocean, trees
from mtlab.scenes.paint import FRAME_RATE
from mtlab.scenes.regions import box_mask
from mtlab.scenes.scene import Scene

_Render = Callable[..., tuple[np.ndarray, np.ndarray]]

# Each with its usual number of frames.
_RENDERERS: dict[str, tuple[_Render, int]] = {
    "ocean-steam": (ocean.render, 12),
    "fountain": (fountain.render, 12),
    "trees": (trees.render, 12),
    "object": (balloons.render, 20),
    "occluded": (partial(balloons.render, occluded=True), 20),
}
_FILES = {"cup": "cup.mp4", "box": "box.mp4", "tree": "tree.avi", "butterfly": "butterfly.jpg"}
_CREDIT = "OpenCV 4.6 sample data, Apache-2.0 and BSD-3-Clause"
_CHOICES = ("channel", "plane", "series")
MAX_RENDERED = 5000  # frames, which take over a gigabyte

Region = str | PathLike[str] | Sequence[float]

NAMES = (*_RENDERERS, *_FILES, *downloads.CLIPS)


def bundled_folder(name: str) -> Path:
    """The folder "notebooks" or "data": inside the package in a wheel, beside it in a checkout.

    Parameters
    ----------
    name : {"notebooks", "data"}

    Examples
    --------
    >>> (bundled_folder("data") / "cup.mp4").is_file()
    True
    """
    package = Path(__file__).resolve().parents[1]
    inside = package / check_choice(name, ("notebooks", "data"), "bundled folder")
    return inside if inside.is_dir() else package.parent / name


def load(
    source: str | PathLike[str],
    *,
    seed: int = 0,
    first_frame: int = 0,
    n_frames: int | None = None,
    max_frames: int | None = None,
    max_side: int | None = None,
    mask: Region | None = None,
    **choice: Any,
) -> Scene:
    """Load a bundled scene or the user's own clip or photograph.

    Parameters
    ----------
    source : str or path
        One of `NAMES`, or anything that `mtlab.read_video` reads. A bundled name wins over a file
        of that name; write "./trees" for the file. "rapids" and "palms" are downloaded once.
    seed : int
        Chooses one of the variants of a rendered scene.
    first_frame, n_frames : int, optional
        The part to load. A rendered scene has as many frames as are asked for, up to 5000, and a
        clip that is too short is refused.
    max_frames : int, optional
        Without ``n_frames``, load the whole clip but no more than this.
    max_side : int, optional
        Larger frames are shrunk, as they are read, until their longer side has this many pixels.
    mask : path, (left, top, width, height) or "auto", optional
        The object in the first loaded frame: see `read_object`. Files and boxes are at the
        source's own size. The truth is then of that object: see `Scene.with_mask`.
    **choice : optional
        ``channel``, ``plane`` or ``series``, of a file that has several, as for `mtlab.read_video`.

    Returns
    -------
    Scene

    Examples
    --------
    >>> scene = load("fountain", n_frames=2, max_side=160)
    >>> scene.title, scene.frames.shape, scene.truth.shape
    ('fountain (rendered stand-in)', (2, 120, 160, 3), (120, 160))
    """
    if not isinstance(source, str | PathLike):
        raise InputError(f"source must be a path or one of {', '.join(NAMES)}, not {source!r}")
    start = check_whole(first_frame, "first_frame")
    for name, value, least in (
        ("n_frames", n_frames, 1),
        ("max_frames", max_frames, 1),
        ("max_side", max_side, 16),
    ):
        if value is not None:
            check_whole(value, name, least)
    choice = {check_choice(k, _CHOICES, "argument"): v for k, v in choice.items() if v is not None}
    if source in _RENDERERS:
        if choice:
            raise InputError(f"{source} is rendered, and has no {min(choice)} to choose")
        usual = min(_RENDERERS[str(source)][1], max_frames or MAX_RENDERED)
        count = check_whole(n_frames or usual, "n_frames of a rendered scene", 1, MAX_RENDERED)
        times = range(start, check_whole(start, "first_frame", 0, 1e6) + count)
        scene = _render(str(source), check_whole(seed, "seed"), times, max_side)
    else:
        most = n_frames or max_frames
        scene = _read(source, start, start + int(most) if most else None, max_side, choice)
        if n_frames and len(scene.frames) < n_frames:
            after = f" from frame {start} on" if start else ""
            raise InputError(
                f"n_frames is {n_frames}, but {scene.name} has only {len(scene.frames)}{after}"
            )
    return scene if mask is None else scene.with_mask(read_object(scene, mask))


def read_object(scene: Scene, region: Region) -> np.ndarray:
    """The mask of an object in a scene's first frame.

    Parameters
    ----------
    scene : Scene
    region : path, (left, top, width, height) or "auto"
        A mask file is taken as it is. In a box, the object is outlined. "auto" is the scene's own
        mask, which only some bundled scenes have.

    Examples
    --------
    >>> scene = load("object")
    >>> scene.score(read_object(scene, (44, 42, 106, 142)))["iou"] > 0.9
    True
    """
    if isinstance(region, str) and region == "auto":
        if scene.mask is None:
            raise InputError(
                f"which object in {scene.name}? Set mask to a mask file, or to a box around it, "
                f'"[left, top, width, height]", in its {size_text(scene.source_shape)} pixels'
            )
        return scene.mask
    if isinstance(region, str | PathLike):
        return _fitted(scene, io.read_objects(region, shape=scene.source_shape), region)
    from mtlab.contour import mask_from_box

    box = cv2.boundingRect(read_region(scene, region).view(np.uint8))
    return mask_from_box(scene.frames[0], box)


def read_region(scene: Scene, region: Region) -> np.ndarray:
    """A mask for a scene's frames, from a mask file or a box at the source's own size.

    Parameters
    ----------
    scene : Scene
    region : path or (left, top, width, height)

    Examples
    --------
    >>> int(read_region(load("object", max_side=160), (0, 0, 40, 20)).sum())
    200
    """
    if isinstance(region, str | PathLike):
        return _fitted(scene, io.read_mask(region, shape=scene.source_shape), region)
    return _fitted(scene, box_mask(scene.source_shape, region), region)


def _fitted(scene: Scene, labels: np.ndarray, region: Region) -> np.ndarray:
    """What ``labels`` mark at the source's own size, at the size of the scene's frames."""
    mask = _shrunk_mask(check_mask(labels, scene.source_shape) != 0, scene.frames.shape[1:3])
    if not mask.any():
        raise InputError(f"{region} marks nothing in frames of {size_text(mask.shape)}")
    return mask


def _render(name: str, seed: int, times: range, max_side: int | None) -> Scene:
    pixels, labels = _RENDERERS[name][0](np.random.default_rng(seed), times)
    frames = Clip([_shrunk(frame, max_side) for frame in pixels], np.array(times) / FRAME_RATE)
    shape = frames.shape[1:3]
    scene = Scene(name, frames, None, None, True, "rendered by mtlab", pixels.shape[1:3])
    if labels.ndim == 2:
        return replace(scene, truth=_shrunk_mask(labels, shape))
    objects = np.zeros(frames.shape[:3], np.uint8)
    for label in range(1, labels.max() + 1):
        objects[np.array([_shrunk_mask(each == label, shape) for each in labels])] = label
    return replace(scene, objects=objects).with_mask(objects[0] == 1)


def _read(
    source: str | PathLike[str],
    start: int,
    stop: int | None,
    max_side: int | None,
    choice: dict[str, Any],
) -> Scene:
    from mtlab.io.clips import ClipReader

    if source in _FILES:
        path = bundled_folder("data") / _FILES[str(source)]
        outline = path.with_name(f"{source}-mask.png")
        mask = io.read_mask(outline) != 0 if outline.exists() and not start else None
        name, credit = str(source), _CREDIT
    elif source in downloads.CLIPS:
        path, mask, name, credit = downloads.fetch(str(source)), None, str(source), downloads.CREDIT
    else:
        path = Path(source).expanduser()
        mask, name, credit = None, path.resolve().name, ""
        if not path.exists() and (near := difflib.get_close_matches(str(source), NAMES, n=1)):
            raise InputError(f"{str(source)!r} is no file and no scene: did you mean {near[0]!r}?")
    frames, times = Stack(1), []
    for frame in ClipReader(path, start, stop, **choice).frames(may_end_early=True):
        frames.append(_shrunk(frame, max_side))
        times.append(frame.time)
    pixels = frames.finish()
    calibration = frame.calibration.scaled(*np.divide(frame.shape[:2], pixels.shape[1:3]).tolist())
    clip = Clip(pixels, None if None in times else np.array(times), calibration)
    mask = None if mask is None else _shrunk_mask(mask, clip.shape[1:3])
    return Scene(name, clip, mask=mask, credit=credit, source_shape=frame.shape[:2])


def _shrunk(picture: np.ndarray, max_side: int | None) -> np.ndarray:
    longer = max(picture.shape[:2])
    if max_side is None or longer <= max_side:
        return np.asarray(picture)
    if picture.dtype not in (np.uint8, np.uint16):  # OpenCV averages few other types
        picture = picture.astype(np.float32)
    return resize(np.asarray(picture), scaled_shape(picture.shape, max_side / longer))


def _shrunk_mask(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return mask if mask.shape == shape else resize(mask.astype(np.float32), shape) > 0.5
