"""Reading a clip, whatever it is stored as."""

import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice, product
from pathlib import Path
from typing import Any

import numpy as np

from mtlab.io.arrays import ARRAY_SUFFIXES, ArrayFile
from mtlab.io.file_names import chosen_files
from mtlab.io.files import PathLike, existing_path, with_progress
from mtlab.io.folders import PictureFiles, picture_files
from mtlab.io.pictures import PICTURE_SUFFIXES, TIFF_SUFFIXES, is_animation, is_tiff
from mtlab.io.source import MAX_CLIP_BYTES, Choice, Pick, Picture, Source
from mtlab.numerics.checks import InputError, check_whole, size_text
from mtlab.numerics.clip import Clip, Frame
from mtlab.numerics.stack import Stack

Channels = Pick | Sequence[int | str]

_SHORT_CLIP_BYTES = 2**23
# FFmpeg would find the JPEG thumbnails in such files, and give those.
_INSTRUMENT_SUFFIXES = {
    *(".nd2", ".czi", ".lif", ".oib", ".oir", ".vsi", ".ims", ".dcm", ".h5", ".mat")
}

# For choosers of files. FFmpeg reads many more kinds of video, whatever their suffix.
CLIP_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".wmv", ".gif"),
    *sorted(TIFF_SUFFIXES | ARRAY_SUFFIXES),
)


def read_video(
    path: PathLike,
    start: int = 0,
    stop: int | None = None,
    *,
    channel: Channels = None,
    plane: Pick = None,
    series: Pick = None,
) -> Clip:
    """Read a clip into memory: each stored frame once, upright and at its full bit depth.

    Parameters
    ----------
    path : str or Path
        A video file or GIF, a folder of numbered pictures, a TIFF stack, or a .npy or .npz file.
    start, stop : int, optional
        The frames to read, counted from 0, ``stop`` not included. The result equals that slice of
        a full read, with a warning if the clip ends before ``stop``.
    channel, plane, series : int or str, optional
        Which one to read where a hyperstack or folder has several: its number from 0, or its name.
        A list of channels gives them side by side. ``"all"`` plays planes or series in turn.

    Returns
    -------
    Clip, (T, H, W) or (T, H, W, C)
        An array of grey values, RGB values or channels. Where the file tells them, ``times`` holds
        each frame's time in seconds, and ``calibration`` the size of a pixel.

    Raises
    ------
    InputError
        If the file cannot be read whole, needs a choice, or takes over 8 GiB; see `iter_frames`.

    Examples
    --------
    >>> from mtlab import write_video
    >>> write_video("ramp.mkv", np.arange(240, dtype=np.uint16).reshape(10, 4, 6), rate=10)
    >>> clip = read_video("ramp.mkv", 7, 10)
    >>> clip.shape, clip.dtype.name, clip.times
    ((3, 4, 6), 'uint16', array([0.7, 0.8, 0.9]))
    """
    reader = ClipReader(path, start, stop, channel, plane, series)
    with closing(reader.frames()) as frames:
        first = next(frames)
        # Counting opens the file again, which a short clip can do without.
        head = [first, *islice(frames, most := _SHORT_CLIP_BYTES // first.nbytes)]
        expected = len(head) if len(head) <= most else reader.count()
        pixels = Stack(_check_room(reader.file, expected, first))
        times: list[Any] = []
        for count, frame in enumerate(chain(head, frames), 1):
            _check_room(reader.file, count, frame)  # a packet can hold more than one frame
            pixels.append(frame)
            times.append(frame.time)
    return Clip(pixels.finish(), None if first.time is None else times, first.calibration)


def iter_frames(
    path: PathLike,
    start: int = 0,
    stop: int | None = None,
    *,
    channel: Channels = None,
    plane: Pick = None,
    series: Pick = None,
    progress: bool = False,
) -> Iterator[Frame]:
    """Stream a clip of any length, decoding a few frames ahead in another thread.

    Parameters
    ----------
    path, start, stop, channel, plane, series
        As for `read_video`.
    progress : bool
        Show a progress bar if the clip takes over two seconds.

    Yields
    ------
    Frame, (H, W) or (H, W, C)
        An array, with its ``time`` in seconds and its ``calibration`` where the file has them.

    Examples
    --------
    >>> np.save("still.npy", np.zeros((5, 4, 6)))
    >>> [frame.shape for frame in iter_frames("still.npy", 3)]
    [(4, 6), (4, 6)]
    """
    reader = ClipReader(path, start, stop, channel, plane, series)
    frames = reader.frames()
    return with_progress(frames, reader.count) if progress else frames


def read_image(
    path: PathLike,
    frame: int = 0,
    *,
    channel: Channels = None,
    plane: Pick = None,
    series: Pick = None,
) -> np.ndarray:
    """Read a picture, or one frame of a clip, upright and at its full bit depth.

    Parameters
    ----------
    path : str or Path
    frame : int
        Counted from 0.
    channel, plane, series
        As for `read_video`.

    Returns
    -------
    ndarray, (H, W) or (H, W, 3)
        Grey or RGB values. An alpha channel is dropped.
    """
    check_whole(frame, "frame")
    return np.asarray(
        read_video(path, frame, frame + 1, channel=channel, plane=plane, series=series)
    )[0]


def count_frames(
    path: PathLike,
    start: int = 0,
    stop: int | None = None,
    *,
    channel: Channels = None,
    plane: Pick = None,
    series: Pick = None,
) -> int:
    """Count a clip's frames without decoding them, and without trusting a video's header.

    Parameters
    ----------
    path, start, stop, channel, plane, series
        As for `read_video`.

    Returns
    -------
    int
        For a video, its packets of picture data; a few codecs store a frame in two.
    """
    return ClipReader(path, start, stop, channel, plane, series).count()


def open_source(file: Path, choice: Choice) -> Source:
    """The reader for a file or folder. It takes from ``choice`` what the file has several of."""
    suffix = file.suffix.lower()
    if file.is_dir():
        return PictureFiles(chosen_files(picture_files(file), choice), choice)
    if suffix in _INSTRUMENT_SUFFIXES:
        raise InputError(f"{file} is of a kind that mtlab does not read; save it as TIFF in Fiji")
    if suffix in ARRAY_SUFFIXES:
        return ArrayFile(file)
    if is_tiff(file):
        from mtlab.io.tiff import TiffStack

        return TiffStack(file, choice)
    if suffix in PICTURE_SUFFIXES and not is_animation(file):
        return PictureFiles([file], choice)
    from mtlab.io.decode import VideoFile

    return VideoFile(file, choice)


class ClipReader:
    """The chosen frames of a stored clip."""

    def __init__(
        self,
        path: PathLike,
        start: int,
        stop: int | None,
        channel: Channels = None,
        plane: Pick = None,
        series: Pick = None,
    ) -> None:
        self._start = check_whole(start, "start")
        self._stop = None if stop is None else check_whole(stop, "stop", start + 1)
        self.file = existing_path(path)
        channels = channel if isinstance(channel, list | tuple) and channel else [channel]
        self._choices = [Choice(each, plane, series) for each in channels]  # type: ignore[arg-type]
        self._sources = [open_source(self.file, choice) for choice in self._choices]
        for choice, axis in product(self._choices, ("plane", "series")):
            choice.take(axis, [""], self.file)  # refuses a choice that no reader had a use for

    def count(self) -> int:
        return max(self._sources[0].count(self._stop) - self._start, 0)

    def frames(self, may_end_early: bool = False) -> Generator[Frame, None, None]:
        """At least one frame, and all of one size and type."""
        file, start, first = self.file, self._start, None
        with ExitStack() as opened:
            streams = [
                opened.enter_context(closing(source.pictures(start, self._stop)))
                for source in self._sources
            ]
            for index, pixels in enumerate(map(self._frame, *streams), start):
                first = first or (pixels.shape, pixels.dtype)
                if (pixels.shape, pixels.dtype) != first:
                    raise InputError(
                        f"{file}: frame {index} is {_kind(pixels.shape, pixels.dtype)} "
                        f"but frame {start} is {_kind(*first)}"
                    )
                yield pixels
        if first is None:
            count = self._sources[0].count(self._stop) if start else 0
            cause = f"has {count} frames, so none from frame {start} on"
            raise InputError(f"{file} {cause if count else 'holds no frames'}")
        if self._stop and index + 1 < self._stop and not may_end_early:
            message = f"{file} has only {index + 1} frames, but stop is {self._stop}"
            warnings.warn(message, stacklevel=1)

    def _frame(self, *pictures: Picture) -> Frame:
        parts = list(map(self._channel, pictures, self._choices))
        pixels = parts[0] if len(parts) == 1 else np.dstack(parts)
        return Frame(pixels, pictures[0].time, pictures[0].calibration)

    def _channel(self, picture: Picture, choice: Choice) -> np.ndarray:
        """The picture's colours, or the chosen one of them if the reader left that choice."""
        pixels = picture.colours()
        if "channel" not in choice.left:
            return pixels
        pixels = np.atleast_3d(pixels)
        names = ["red", "green", "blue"] if pixels.shape[2] == 3 else [""] * pixels.shape[2]
        place = Choice(choice.left["channel"]).take("channel", names, self.file)
        return np.ascontiguousarray(pixels[..., place])


def _kind(shape: tuple[int, ...], dtype: np.dtype) -> str:
    return f"{size_text(shape)} {'colour' if len(shape) == 3 else 'grey'} {dtype}"


def _check_room(file: Path, count: int, frame: np.ndarray) -> int:
    if count * frame.nbytes > MAX_CLIP_BYTES:
        raise InputError(
            f"{file} needs {count * frame.nbytes / 2**30:.1f} GiB, above the limit of "
            f"{MAX_CLIP_BYTES >> 30} GiB in memory; give start and stop, or use mtlab.iter_frames"
        )
    return count
