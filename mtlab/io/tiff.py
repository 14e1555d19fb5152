"""TIFF pictures and stacks."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from mtlab.io.files import reading
from mtlab.io.source import Frames, Picture, upright
from mtlab.numerics.checks import InputError, check_frame_size
from mtlab.numerics.clip import Frame


class TiffStack:
    """The pages of a TIFF file as a clip."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def count(self, stop: int | None) -> int:
        with _opened(self.path) as tiff:
            return len(self._frame_keys(tiff)[:stop])

    def frames(self, start: int, stop: int | None) -> Frames:
        with _opened(self.path) as tiff:
            for page, plane in islice(self._frame_keys(tiff), start, stop):
                if plane is None:
                    yield Frame(_picture(tiff.pages.get(page), self.path).colours())
                elif tiff.series[0].is_truncated:
                    yield Frame(np.array(tifffile.memmap(self.path, mode="r")[plane]))
                else:
                    yield Frame(_picture(tiff.pages.first, self.path).pixels[..., plane])

    def _frame_keys(self, tiff: Any) -> list[tuple[int, int | None]]:
        """Each frame's page, and its place in the page if one page stands for all frames."""
        tiff.filehandle.seek(tiff.pages.next_page_offset)
        leads_on = any(tiff.filehandle.read(tiff.tiff.offsetsize))
        series, promised = tiff.series[0], (tiff.imagej_metadata or {}).get("images", 0)
        if leads_on or (promised > len(tiff.pages) == 1 and series.axes in ("YX", "YXS")):
            raise InputError(f"{self.path} is cut short: pages are missing at its end")
        if sum(axis not in "YXS" for axis in series.axes) > 1:
            raise InputError(
                f"{self.path} has axes {series.axes} of sizes {series.shape}; "
                "save the time series of one channel and plane as a stack of its own"
            )
        # ImageJ describes a large stack by one page, and tifffile stores 3 or 4 frames as planes.
        if series.is_truncated or (len(tiff.pages) == 1 and series.axes == "SYX"):
            check_frame_size(
                tiff.pages.first.imagelength, tiff.pages.first.imagewidth, str(self.path)
            )
            return [(0, plane) for plane in range(series.shape[0])]
        pages = range(len(tiff.pages))
        return [(page, None) for page in pages if not tiff.pages.get(page).is_reduced]


def first_page(path: Path) -> Picture:
    """The first picture of a TIFF file."""
    with _opened(path) as tiff:
        return _picture(tiff.pages.first, path)


def is_colour_tiff(path: Path) -> bool:
    """Whether the first picture of a TIFF file is in colour."""
    with _opened(path) as tiff:
        return tiff.pages.first.photometric > PHOTOMETRIC.MINISBLACK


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


def _picture(page: Any, path: Path) -> Picture:
    check_frame_size(page.imagelength, page.imagewidth, str(path))
    if page.imagedepth > 1 or page.samplesperpixel > 4 or page.photometric == PHOTOMETRIC.SEPARATED:
        raise InputError(f"{path} holds pages that are neither grey nor RGB pictures")
    if page.axes not in ("YX", "YXS", "SYX") or not (page.nbytes and page.dataoffsets):
        raise InputError(f"{path} is damaged: a page holds no picture")
    pixels, palette = page.asarray(), None
    if page.axes == "SYX":
        pixels = np.moveaxis(pixels, 0, -1)
    if page.photometric == PHOTOMETRIC.PALETTE:
        colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        palette = np.pad(colours, ((0, 0), (0, 1)), constant_values=255).astype(np.uint8)
    elif page.photometric == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
        pixels = 2**page.bitspersample - 1 - pixels
    orientation = page.tags.valueof("Orientation", 1)
    return Picture(upright(pixels, orientation), palette, page.compression == COMPRESSION.JPEG)
