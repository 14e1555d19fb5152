"""Find a scene by its name or path, and cut it to the length and size that is asked for."""

import difflib
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from mtlab.numerics.checks import InputError, check_choice, check_mask, check_whole, size_text
from mtlab.numerics.clip import Clip
from mtlab.scenes import balloons, fountain, ocean, trees
from mtlab.scenes.paint import FRAME_RATE
from mtlab.scenes.regions import box_mask
from mtlab.scenes.scene import Scene

_RENDERERS = {
    "ocean-steam": ocean.render,
    "fountain": fountain.render,
    "trees": trees.render,
    "object": balloons.render,
}
_FILES = {"cup": "cup.mp4", "box": "box.mp4", "tree": "tree.avi", "butterfly": "butterfly.jpg"}
_CREDIT = "OpenCV 4.6 sample data, Apache-2.0 and BSD-3-Clause"

_MIDDLE = 0.65  # of each side: where the subject of a picture usually is

Region = str | PathLike[str] | Sequence[float]

NAMES = (*_RENDERERS, *_FILES)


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
    max_side: int | None = None,
    mask: Region | None = None,
) -> Scene:
    """Load a bundled scene or the user's own clip or photograph.

    Parameters
    ----------
    source : str or path
        One of `NAMES`, or anything that `mtlab.read_video` reads. A bundled name wins over a file
        of that name; write "./trees" for the file.
    seed : int
        Chooses one of the variants of a rendered scene.
    first_frame, n_frames : int, optional
        The part to load. A shorter clip gives the frames that it has.
    max_side : int, optional
        Larger frames are shrunk, as they are read, until their longer side has this many pixels.
    mask : path, (left, top, width, height) or "auto", optional
        The object in the first loaded frame: see `read_object`. Files and boxes are at the
        source's own size.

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
    stop = None if n_frames is None else start + check_whole(n_frames, "n_frames", 1)
    if max_side is not None:
        check_whole(max_side, "max_side", 16)
    if source in _RENDERERS:
        scene = _render(str(source), check_whole(seed, "seed"), start, stop)
        frames = [_shrunk(frame, max_side) for frame in scene.frames]
        scene = replace(scene, frames=Clip(frames, scene.frames.times))
    else:
        scene = _read(source, start, stop, max_side)
    region, truth = (_shrunk_masks(part, max_side) for part in (scene.mask, scene.truth))
    scene = replace(scene, mask=region, truth=truth)
    return scene if mask is None else replace(scene, mask=read_object(scene, mask))


def read_object(scene: Scene, region: Region) -> np.ndarray:
    """The mask of an object in a scene's first frame.

    Parameters
    ----------
    scene : Scene
    region : path, (left, top, width, height) or "auto"
        A mask file is taken as it is. In a box, the object is outlined. "auto" is the scene's own
        mask if it has one, or else what stands out in the middle of the picture.

    Examples
    --------
    >>> scene = load("object")
    >>> scene.score(read_object(scene, (44, 42, 106, 142)))["iou"] > 0.9
    True
    """
    if isinstance(region, str) and region == "auto":
        if scene.mask is not None:
            return scene.mask
        size = np.array(scene.source_shape[::-1])
        region = [*(size * (1 - _MIDDLE) / 2), *(size * _MIDDLE)]
    mask = read_region(scene, region)
    if isinstance(region, str | PathLike):
        return mask
    from mtlab.contour import mask_from_box

    return mask_from_box(scene.frames[0], cv2.boundingRect(mask.view(np.uint8)))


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
        from mtlab.io import read_mask

        mask = check_mask(read_mask(region), scene.source_shape) != 0
    else:
        mask = box_mask(scene.source_shape, region)
    mask = _shrunk(mask, max(scene.frames.shape[1:3])) > 0.5
    if not mask.any():
        raise InputError(f"{region} marks nothing in frames of {size_text(mask.shape)}")
    return mask


def _render(name: str, seed: int, start: int, stop: int | None) -> Scene:
    pixels, truth = _RENDERERS[name](np.random.default_rng(seed))
    if start >= len(pixels):
        raise InputError(f"first_frame is {start}, but {name} has only {len(pixels)} frames")
    frames = Clip(pixels, np.arange(len(pixels)) / FRAME_RATE)[start:stop]
    truth, mask = (truth[start:stop], truth[start]) if truth.ndim == 3 else (truth, None)
    return Scene(name, frames, truth, mask, True, "rendered by mtlab", pixels.shape[1:3])


def _read(source: str | PathLike[str], start: int, stop: int | None, max_side: int | None) -> Scene:
    from mtlab.io import iter_frames, read_mask

    if source in _FILES:
        path = bundled_folder("data") / _FILES[str(source)]
        outline = path.with_name(f"{source}-mask.png")
        mask = read_mask(outline) != 0 if outline.exists() and not start else None
        name, credit = str(source), _CREDIT
    else:
        path = Path(source).expanduser()
        mask, name, credit = None, path.resolve().name, ""
        if not path.exists() and (near := difflib.get_close_matches(str(source), NAMES, n=1)):
            raise InputError(f"{str(source)!r} is no file and no scene: did you mean {near[0]!r}?")
    frames, times = [], []
    for frame in iter_frames(path, start, stop):
        frames.append(_shrunk(frame, max_side))
        times.append(frame.time)
    clip = Clip(frames, None if None in times else np.array(times))
    return Scene(name, clip, mask=mask, credit=credit, source_shape=frame.shape[:2])


def _shrunk(picture: np.ndarray, max_side: int | None) -> np.ndarray:
    height, width = picture.shape[:2]
    if max_side is None or max(height, width) <= max_side:
        return np.asarray(picture)
    size = [max(round(side * max_side / max(height, width)), 2) for side in (width, height)]
    if picture.dtype not in (np.uint8, np.uint16):  # OpenCV averages few other types
        picture = picture.astype(np.float32)
    return cv2.resize(np.asarray(picture), size, interpolation=cv2.INTER_AREA)


def _shrunk_masks(masks: np.ndarray | None, max_side: int | None) -> np.ndarray | None:
    if masks is None:
        return None
    small = np.array(
        [_shrunk(mask, max_side) > 0.5 for mask in masks.reshape(-1, *masks.shape[-2:])]
    )
    return small if masks.ndim == 3 else small[0]
