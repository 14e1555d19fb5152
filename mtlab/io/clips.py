"""Reading a clip, whatever it is stored as."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np

from mtlab.io.arrays import ARRAY_SUFFIXES, ArrayFile
from mtlab.io.files import PathLike, existing_path, progress_bar
from mtlab.io.folders import PictureFiles, frame_files
from mtlab.io.pictures import PICTURE_SUFFIXES, TIFF_SUFFIXES, is_animation
from mtlab.io.source import MAX_CLIP_BYTES, Frames, Source
from mtlab.numerics.checks import InputError, check_whole, size_text
from mtlab.numerics.clip import Clip, Frame
from mtlab.numerics.stack import Stack


def read_video(path: PathLike, start: int = 0, stop: int | None = None) -> Clip:
    """Read a clip into memory: each stored frame once, upright and at its full bit depth.

    Parameters
    ----------
    path : str or Path
        A video file or GIF, a folder of numbered pictures, a TIFF stack, or a .npy or .npz file.
    start, stop : int, optional
        The frames to read, counted from 0, ``stop`` not included. The result equals that slice of
        a full read.

    Returns
    -------
    Clip, (T, H, W) or (T, H, W, 3)
        An array of grey or RGB values. For a video, ``times`` holds each frame's time in seconds.

    Raises
    ------
    InputError
        If the file cannot be read whole, or the frames need over 8 GiB; see `iter_frames`.

    Examples
    --------
    >>> from mtlab import write_video
    >>> write_video("ramp.mkv", np.arange(240, dtype=np.uint16).reshape(10, 4, 6), rate=10)
    >>> clip = read_video("ramp.mkv", 7, 10)
    >>> clip.shape, clip.dtype.name, clip.times
    ((3, 4, 6), 'uint16', array([0.7, 0.8, 0.9]))
    """
    file, source = _open(path, start, stop)
    with closing(_uniform_frames(file, source, start, stop)) as frames:
        first = next(frames)
        pixels, times = Stack(_check_room(file, source.count(stop) - start, first)), []
        for count, frame in enumerate(chain([first], frames), 1):
            _check_room(file, count, frame)  # a packet can hold more than one frame
            pixels.append(frame)
            times.append(frame.time)
    return Clip(pixels.finish(), None if first.time is None else np.array(times))


def iter_frames(
    path: PathLike, start: int = 0, stop: int | None = None, *, progress: bool = False
) -> Iterator[Frame]:
    """Stream a clip of any length, decoding a few frames ahead in another thread.

    Parameters
    ----------
    path, start, stop
        As for `read_video`.
    progress : bool
        Show a progress bar if the clip takes over two seconds.

    Yields
    ------
    Frame, (H, W) or (H, W, 3)
        An array, with its ``time`` in seconds where the file has one.

    Examples
    --------
    >>> np.save("still.npy", np.zeros((5, 4, 6)))
    >>> [frame.shape for frame in iter_frames("still.npy", 3)]
    [(4, 6), (4, 6)]
    """
    file, source = _open(path, start, stop)
    frames = _uniform_frames(file, source, start, stop)
    if not progress:
        return frames
    return iter(progress_bar(frames, max(source.count(stop) - start, 0), "frame"))


def read_image(path: PathLike, frame: int = 0) -> np.ndarray:
    """Read a picture, or one frame of a clip, upright and at its full bit depth.

    Parameters
    ----------
    path : str or Path
    frame : int
        Counted from 0.

    Returns
    -------
    ndarray, (H, W) or (H, W, 3)
        Grey or RGB values. An alpha channel is dropped.
    """
    return np.asarray(read_video(path, check_whole(frame, "frame"), frame + 1))[0]


def count_frames(path: PathLike, start: int = 0, stop: int | None = None) -> int:
    """Count a clip's frames without decoding them, and without trusting a video's header.

    Parameters
    ----------
    path, start, stop
        As for `read_video`.

    Returns
    -------
    int
        For a video, its packets of picture data; a few codecs store a frame in two.
    """
    return max(_open(path, start, stop)[1].count(stop) - start, 0)


def _open(path: PathLike, start: int, stop: int | None) -> tuple[Path, Source]:
    check_whole(start, "start")
    if stop is not None:
        check_whole(stop, "stop", start + 1)
    file = existing_path(path)
    suffix = file.suffix.lower()
    if file.is_dir():
        return file, PictureFiles(frame_files(file))
    if suffix in ARRAY_SUFFIXES:
        return file, ArrayFile(file)
    if suffix in TIFF_SUFFIXES:
        from mtlab.io.tiff import TiffStack

        return file, TiffStack(file)
    if suffix in PICTURE_SUFFIXES and not is_animation(file):
        return file, PictureFiles([file])
    from mtlab.io.decode import VideoFile

    return file, VideoFile(file)


def _uniform_frames(file: Path, source: Source, start: int, stop: int | None) -> Frames:
    """At least one frame, and all of one size and type."""
    first = None
    with closing(source.frames(start, stop)) as frames:
        for index, frame in enumerate(frames, start):
            kind = (
                f"{size_text(frame.shape)} {'colour' if frame.ndim == 3 else 'grey'} {frame.dtype}"
            )
            first = first or kind
            if kind != first:
                raise InputError(f"{file}: frame {index} is {kind} but frame {start} is {first}")
            yield frame
    if first is None:
        count = source.count(stop) if start else 0
        cause = f"has {count} frames, so none from frame {start} on" if count else "holds no frames"
        raise InputError(f"{file} {cause}")


def _check_room(file: Path, count: int, frame: np.ndarray) -> int:
    if count * frame.nbytes > MAX_CLIP_BYTES:
        raise InputError(
            f"{file} needs {count * frame.nbytes / 2**30:.1f} GiB, above the limit of "
            f"{MAX_CLIP_BYTES >> 30} GiB in memory; give start and stop, or use mtlab.iter_frames"
        )
    return count
