"""Checks on what users pass in. Each failure is one line that names the cause."""

import difflib
import math
from collections.abc import Collection, Iterable, Iterator
from numbers import Integral, Real
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.clip import UNCALIBRATED, Frame
from mtlab.numerics.errors import InputError as InputError

MAX_FRAME_PIXELS = 2**26  # 8192 × 8192: twice an 8K frame


def size_text(shape: tuple[int, ...]) -> str:
    """A picture's size as people write it: width × height."""
    return f"{shape[1]} × {shape[0]}"


def check_frame_size(height: int, width: int, name: str) -> None:
    """Refuse a picture above the size limit; call it before allocating for the picture."""
    if height * width > MAX_FRAME_PIXELS:
        raise InputError(
            f"{name} is {width} × {height}, above the limit of {MAX_FRAME_PIXELS:,} pixels a frame"
        )


def check_numbers(values: ArrayLike, name: str) -> np.ndarray:
    """``values`` as an array of finite real numbers, copied only to change their byte order."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"the parts of {name} differ in size") from error
    if array.dtype.kind not in "buif":
        raise InputError(f"{name} must be an array of real numbers, not {array.dtype.name}")
    if array.size == 0:
        raise InputError(f"{name} is empty: its shape is {array.shape}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinite values")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def check_image(image: ArrayLike, name: str = "the image") -> np.ndarray:
    """``image`` as a finite (H, W) or (H, W, C) array of at least 2 × 2 pixels."""
    shape: tuple[int, ...] = getattr(image, "shape", ())
    if len(shape) in (2, 3):
        check_frame_size(shape[0], shape[1], name)
    array = check_numbers(image, name)
    if array.ndim not in (2, 3) or min(array.shape[:2]) < 2:
        raise InputError(
            f"{name} must be (rows, columns[, channels]) and at least 2 × 2, not {array.shape}"
        )
    return array


def check_mask(mask: ArrayLike, shape: tuple[int, ...], name: str = "the mask") -> np.ndarray:
    """``mask`` as an (H, W) array of the size of pictures of ``shape``; values are kept."""
    array = check_numbers(mask, name)
    if array.ndim != 2:
        raise InputError(f"{name} must be (rows, columns), not {array.shape}")
    if array.shape != tuple(shape[:2]):
        raise InputError(
            f"{name} is {size_text(array.shape)} but the picture is {size_text(shape)}"
        )
    return array


def checked_frames(frames: Iterable[ArrayLike], at_least: int = 2) -> Iterator[Frame]:
    """Check the frames of an array, list or stream one by one, holding none of them.

    Times must keep rising or, in a reversed clip, keep falling.
    """
    if isinstance(frames, str | PathLike) or not isinstance(frames, Iterable):
        raise InputError("frames must be an array or a stream of frames; see mtlab.read_video")
    if isinstance(frames, np.ndarray) and frames.ndim not in (3, 4):
        raise InputError(f"frames must be (time, rows, columns[, colour]), not {frames.shape}")
    if isinstance(frames, np.ndarray) and frames.ndim == 3 and frames.shape[2] == 3:
        raise InputError(f"shape {frames.shape} is one colour frame, not a clip")
    count, shape, last_time, direction = 0, None, None, 0.0
    for count, given in enumerate(frames, 1):
        name = f"frame {count - 1}"
        pixels, time = check_image(given, name), getattr(given, "time", None)
        shape = shape or pixels.shape
        if pixels.shape != shape:
            raise InputError(f"{name} has shape {pixels.shape} but frame 0 has {shape}")
        if time is not None:
            check_real(time, f"the time of {name}")
            if last_time is not None:
                direction = direction or time - last_time
                if (time - last_time) * direction <= 0:
                    side = "before" if direction < 0 else "after"
                    raise InputError(f"{name} has time {time}, which is not {side} {last_time}")
            last_time = time
        yield Frame(pixels, time, getattr(given, "calibration", UNCALIBRATED))
    if count < at_least:
        found = "only one frame" if count == 1 else f"{count} frames"
        raise InputError(f"the clip has {found}; at least {at_least} are needed")


def check_choice(value: object, choices: Collection[str], name: str) -> str:
    """``value`` if it is one of ``choices``; the error suggests the near one."""
    if isinstance(value, str) and value in choices:
        return value
    near = difflib.get_close_matches(str(value), list(choices), n=1)
    hint = f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(choices)}"
    raise InputError(f"unknown {name} {value!r}: {hint}")


def check_real(value: object, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """``value`` as a finite number from ``low`` to ``high``."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not (math.isfinite(number) and low <= number <= high):
        raise InputError(f"{name} must be a finite number{_range_text(low, high)}, not {value!r}")
    return number


def check_whole(value: object, name: str, low: int = 0, high: float = math.inf) -> int:
    """``value`` as a whole number from ``low`` to ``high``."""
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise InputError(f"{name} must be a whole number{_range_text(low, high)}, not {value!r}")
    return int(value)


def _range_text(low: float, high: float) -> str:
    if math.isfinite(high):
        return f" from {low} to {high}"
    return f" of at least {low}" if math.isfinite(low) else ""
