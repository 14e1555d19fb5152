"""TIFF pictures, stacks and hyperstacks.

Frames lie along the time axis. Without one, they are the pages or slices, or five or more unnamed
channels. Unnamed axes are time, plane and channel, in that order; two of them are time and channel.
A fourth channel is alpha if it is opaque in the first frame, and always in one plain 8-bit picture.
"""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, PHOTOMETRIC

from mtlab.io.files import reading
from mtlab.io.source import Choice, Picture, Pictures, is_opaque, upright
from mtlab.io.tiff_metadata import Metadata, read_metadata
from mtlab.numerics.checks import InputError, check_frame_size

_GREY = (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK)
_CONVERTED_BY_PILLOW = (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB)
_ALPHA = (tifffile.EXTRASAMPLE.ASSOCALPHA, tifffile.EXTRASAMPLE.UNASSALPHA)
_PLAIN = ("generic", "uniform")  # tifffile's kinds of series for files that name no axes
_MOST_CHANNELS = 8  # a page that is no wider is a row of an array with its channels last
_AXES = {"C": "channel", "E": "channel", "S": "channel", "Z": "plane"}


class _Place(NamedTuple):
    """Where in a file a frame is stored."""

    series: int | None  # None for the file's pages as they come
    page: int
    sample: int | None = None  # None for all of a pixel's samples


class TiffStack:
    """The chosen channel, plane and series of a TIFF file as a clip.

    In a folder, the files count time, so a lone axis of planes or channels is not taken for it.
    """

    def __init__(
        self, path: Path, choice: Choice, *, in_folder: bool = False, preload: bool = False
    ) -> None:
        self.path, self._in_folder, self.metadata = path, in_folder, Metadata()
        self._places: list[_Place] = []
        self._times: list[float] | None = None
        self._has_alpha = True  # whether a second or fourth sample is alpha
        with _opened(path) as tiff:
            _check_whole(tiff, path)
            self._find_frames(tiff, choice)
            # Opening a file takes longer than reading a lone frame, so it is not done twice.
            self._lone = self._read(tiff, 0) if preload and len(self._places) == 1 else None

    def count(self, stop: int | None) -> int:
        return len(self._places[:stop])

    def pictures(self, start: int, stop: int | None) -> Pictures:
        if self._lone and start == 0:
            yield self._lone
            return
        with _opened(self.path) as tiff:
            for index in range(start, self.count(stop)):
                yield self._read(tiff, index)

    def _read(self, tiff: Any, index: int) -> Picture:
        picture = _picture(tiff, self._places[index], self.path)
        is_grey = picture.palette is None
        return replace(
            picture,
            pixels=self.metadata.measured(picture.pixels) if is_grey else picture.pixels,
            has_alpha=picture.has_alpha and self._has_alpha,
            time=self._times[index] if self._times else None,
            calibration=self.metadata.calibration,
            is_labels=self.metadata.first_frame is not None,
        )

    def _find_frames(self, tiff: Any, choice: Choice) -> None:
        found = [k for k, each in enumerate(tiff.series) if not each.keyframe.is_reduced] or [0]
        if len(found) > 1 and _is_one_clip(tiff, [tiff.series[k] for k in found]):
            self._places = [_Place(None, p.index) for p in tiff.pages if not p.keyframe.is_reduced]
            return
        if len(found) > 1:
            names = [tiff.series[k].name for k in found]
            found = np.ravel(found[choice.take("series", names, self.path)]).tolist()
        asked = choice.left
        for number in found:
            choice.left = dict(asked)
            self._add(tiff, number, choice)

    def _add(self, tiff: Any, number: int, choice: Choice) -> None:
        """Append the frames of one series."""
        series = tiff.series[number]
        page, self.metadata = series.keyframe, read_metadata(tiff, number, self.path)
        check_frame_size(page.imagelength, page.imagewidth, str(self.path))
        axes = _axes_outside_pages(series, self.path)
        is_unnamed = _has_unnamed_axes(tiff, number)
        # tifffile stores four channels of an array as RGBA, whatever they are.
        if page.samplesperpixel == 4 and series.kind not in _PLAIN:
            is_named_data = "C" in series.axes or series.kind == "ome"
            if is_named_data or page.bitspersample > 8 or (axes and is_unnamed):
                first = _picture(tiff, _Place(number, 0), self.path)
                self._has_alpha = is_opaque(first.pixels[..., -1])
        # It also stores an array of three or four grey frames as the planes of one picture.
        is_colour_frame = self._in_folder and page.photometric not in _GREY
        samples_are_frames = page.axes == "SYX" and is_unnamed and not (axes or is_colour_frame)
        samples = series.shape[-1] if _pages_are_rows(series) else None
        if samples_are_frames or _has_data_samples(page):
            samples = page.samplesperpixel
            axes.append(("Q" if samples_are_frames else "S", samples))
        roles, sizes = self._roles(axes, choice), [size for _, size in axes]
        picks = [
            slice(None) if role == "time" else choice.take(role, self._names(role, size), self.path)
            for role, size in zip(roles, sizes, strict=True)
        ]
        for index in np.ravel(np.arange(math.prod(sizes)).reshape(sizes)[*picks]).tolist():
            place = divmod(index, samples) if samples else (index,)
            self._places.append(_Place(number, *place))
        chosen = {role: k for role, k in zip(roles, picks, strict=True) if isinstance(k, int)}
        self._times = self.metadata.times(len(self._places), chosen)

    def _roles(self, axes: list[tuple[str, int]], choice: Choice) -> list[str]:
        """What each axis counts: time, channel, plane or series."""
        unnamed = iter(["time", "plane", "channel"] if len(axes) > 2 else ["time", "channel"])
        roles = [
            next(unnamed, "series") if code in "TIQ" else _AXES.get(code, "series")
            for code, _ in axes
        ]
        if "time" in roles or self._in_folder:
            return roles
        # ImageJ calls the frames of a plain stack slices, and tifffile calls them channels.
        for place, (code, size) in enumerate(axes):
            many_unnamed = code == "C" and size > 4 and not any(self.metadata.channels)
            if (code == "Z" or many_unnamed) and roles[place] not in choice.left:
                roles[place] = "time"
                break
        return roles

    def _names(self, role: str, count: int) -> list[str]:
        known = self.metadata.channels
        return list(known) if role == "channel" and len(known) == count else [""] * count


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    logger, silence = logging.getLogger("tifffile"), logging.Filter("nothing")
    logger.addFilter(silence)  # damage is reported by an InputError, in one line
    try:
        # OME's metadata can name other files; a stack is what this file holds.
        with reading(path, "a TIFF file"), tifffile.TiffFile(path, _multifile=False) as tiff:
            if not tiff.pages:
                raise InputError(f"{path} is cut short: it holds no picture")
            yield tiff
    finally:
        logger.removeFilter(silence)


def _check_whole(tiff: Any, path: Path) -> None:
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    leads_on = any(tiff.filehandle.read(tiff.tiff.offsetsize))
    promised = (tiff.imagej_metadata or {}).get("images", 0)
    if leads_on or (promised > len(tiff.pages) and tiff.series[0].kind in _PLAIN):
        raise InputError(f"{path} is cut short: pages are missing at its end")


def _is_one_clip(tiff: Any, series: list[Any]) -> bool:
    """Whether several series are only pages of one size that were saved one by one."""
    one_size = len({each.keyframe.shape for each in series}) == 1
    single = all(each.size == each.keyframe.size for each in series)
    return one_size and (series[0].kind in _PLAIN or (single and not tiff.is_ome))


def _axes_outside_pages(series: Any, path: Path) -> list[tuple[str, int]]:
    """The code and length of each axis along which a series has several pictures."""
    axes = [(code, size) for code, size in zip(series.axes, series.shape, strict=True) if size > 1]
    del axes[len(axes) - sum(size > 1 for size in series.keyframe.shape) :]
    if _pages_are_rows(series):
        axes[-1:] = [("S", series.keyframe.imagewidth)]
    elif any(code in "YX" for code, _ in axes):
        raise InputError(f"{path} has the axes {series.axes}; save it with Y and X last")
    return axes


def _has_unnamed_axes(tiff: Any, number: int) -> bool:
    return tiff.series[number].kind == "shaped" and "axes" not in tiff.shaped_metadata[number]


def _pages_are_rows(series: Any) -> bool:
    """Whether tifffile saved (..., rows, columns, channels) with a page for each row.

    In OME and ImageJ files it then calls the rows channels, and only the shape gives it away.
    """
    if series.keyframe.axes != "YX" or series.ndim < 3:
        return False
    if series.axes.endswith(("QYX", "CYX", "IYX")):
        return series.shape[-1] <= _MOST_CHANNELS < min(series.shape[-3:-1]) / 2
    return series.axes.endswith(("YXC", "YXS")) and min(series.shape[-3:]) > 1


def _is_display_table(colours: np.ndarray) -> bool:
    """Whether a palette is a ramp that shows intensities, like ImageJ's Green or Fire."""
    return bool(np.abs(np.diff(colours.astype(int), axis=0)).mean() < 8)


def _has_data_samples(page: Any) -> bool:
    """Whether a page's samples are channels of data, and not colours with or without alpha."""
    if page.photometric not in _GREY:
        return page.samplesperpixel > 4
    return page.samplesperpixel - any(kind in _ALPHA for kind in page.extrasamples) > 1


def _picture(tiff: Any, place: _Place, path: Path) -> Picture:
    number, index, sample = place
    series = None if number is None else tiff.series[number]
    if series is not None and _pages_are_rows(series):
        height, width = series.shape[-3:-1]
        check_frame_size(height, width, str(path))
        rows = tiff.asarray(key=slice(index * height, (index + 1) * height), series=number)
        return Picture(rows[..., sample])
    is_raw = series is not None and series.is_truncated  # one page describes all the frames
    page = tiff.pages[index] if series is None else series[0 if is_raw else index]
    if page is None:
        raise InputError(f"{path} is cut short: page {index} of its series is missing")
    key = page.keyframe
    check_frame_size(key.imagelength, key.imagewidth, str(path))
    if key.axes not in ("YX", "YXS", "SYX") or not (key.nbytes and page.dataoffsets):
        raise InputError(f"{path} is damaged: a page holds no flat picture")
    lossy = key.compression == COMPRESSION.JPEG
    is_ycbcr = key.photometric == PHOTOMETRIC.YCBCR and not lossy  # JPEG's decoder gives RGB
    if key.photometric in _CONVERTED_BY_PILLOW or (is_ycbcr and key.is_subsampled):
        with Image.open(path, formats=["TIFF"]) as image:
            image.seek(page.index)
            return Picture(np.asarray(image.convert("RGB")), lossy=lossy)
    if is_raw:
        tiff.filehandle.seek(page.dataoffsets[0] + index * key.nbytes)
        pixels = tiff.filehandle.read_array(tiff.byteorder + key.dtype.char, key.size)
    else:
        pixels = page.asarray()
    pixels, palette = pixels.reshape(key.shape), None
    if key.axes == "SYX":
        pixels = np.moveaxis(pixels, 0, -1)
    if sample is not None:
        pixels = pixels[..., sample]
    if is_ycbcr:
        pixels = cv2.cvtColor(pixels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    elif key.photometric == PHOTOMETRIC.PALETTE:
        colours = key.colormap.T >> (8 if key.colormap.max() > 255 else 0)
        if not (tiff.is_imagej and _is_display_table(colours)):
            palette = np.pad(colours, ((0, 0), (0, 1)), constant_values=255).astype(np.uint8)
    elif key.photometric == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
        # In ImageJ's files it is an inverting lookup table, which leaves the values as they are.
        pixels = pixels if tiff.is_imagej else 2**key.bitspersample - 1 - pixels
    pixels = upright(pixels, key.tags.valueof("Orientation", 1))
    return Picture(pixels, palette, has_alpha=pixels.shape[2:] in ((2,), (4,)), lossy=lossy)
