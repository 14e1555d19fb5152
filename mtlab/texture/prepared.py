"""A clip that has been read, steadied and measured."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

from numpy.typing import ArrayLike

from mtlab.texture.field.data import MotionData
from mtlab.texture.field.motion import calibrate
from mtlab.texture.frames.reader import FrameReader
from mtlab.texture.frames.steadying import CameraMotion


@dataclass(frozen=True)
class PreparedClip:
    """What `prepare_clip` gives. It keeps whatever a method derives from it, for the next call."""

    reader: FrameReader
    data: MotionData
    camera: CameraMotion

    @cached_property
    def first_pair(self) -> MotionData:
        """The first two frames that were measured."""
        return self.data.first_pair()


def prepare_clip(
    frames: Iterable[ArrayLike],
    *,
    mask: ArrayLike | None = None,
    features: ArrayLike | None = None,
    steady: bool = True,
    window: int = 3,
    noise_floor: float | None = None,
    dead_zone: float | None = None,
    reduction: int | None = None,
) -> PreparedClip:
    """Read a clip once, to give to `segment_textures` in place of the frames as often as you like.

    Parameters
    ----------
    frames, mask, features, steady, window, noise_floor, dead_zone, reduction
        As for `segment_textures`.
    """
    reader = FrameReader(frames, mask, reduction, steady, features)
    settings = partial(
        calibrate, reader, window=window, noise_floor=noise_floor, dead_zone=dead_zone
    )
    data = MotionData.measure(reader, reader.spread_bursts(), settings)
    return PreparedClip(reader, data, reader.camera())
