"""A clip that has been read and steadied."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from numpy.typing import ArrayLike

from mtlab.texture.field.calibration import MotionSettings, calibrate
from mtlab.texture.field.data import MotionData
from mtlab.texture.frames.bursts import spread_bursts
from mtlab.texture.frames.reader import Burst, FrameReader
from mtlab.texture.frames.steadying import CameraMotion
from mtlab.texture.method import TextureMethod


@dataclass(frozen=True)
class PreparedClip:
    """What `prepare_clip` gives. It keeps whatever a method derives from it, for the next call."""

    reader: FrameReader
    bursts: list[Burst]
    camera: CameraMotion
    settings: Callable[..., MotionSettings]
    _measured: dict[object, MotionData] = field(default_factory=dict, init=False, repr=False)

    def data(self, method: TextureMethod) -> MotionData:
        """The clip's motion, measured as ``method`` asks."""
        if (key := (method.first_pair_only, method.measurement)) not in self._measured:
            bursts = [self.bursts[0][:2]] if method.first_pair_only else self.bursts
            settings = partial(self.settings, measurement=method.measurement)
            self._measured[key] = MotionData.measure(self.reader, bursts, settings)
        return method.cleaned(self._measured[key])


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
    return PreparedClip(reader, spread_bursts(reader), reader.camera(), settings)
