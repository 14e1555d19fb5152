"""A clip together with what is known about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import check_numbers, check_real, check_whole
from mtlab.numerics.clip import Clip
from mtlab.numerics.metrics import adjusted_rand_index, iou, same_shape


@dataclass(frozen=True, eq=False)
class Scene:
    """A clip or a photograph, as `load` gives it.

    Attributes
    ----------
    name : str
    frames : Clip, (T, H, W[, C])
        A photograph is a clip of one frame.
    truth : ndarray of bool, or None
        Rendered scenes only: (H, W) for two textures, (T, H, W) for a moving object.
    mask : ndarray of bool, (H, W), or None
        The object in the first frame.
    rendered : bool
        True for a rendered stand-in, False for what a camera recorded.
    credit : str
        Where a bundled scene comes from.
    source_shape : (H, W)
        Of the frames before they were shrunk.
    """

    name: str
    frames: Clip = field(repr=False)
    truth: np.ndarray | None = field(default=None, repr=False)
    mask: np.ndarray | None = field(default=None, repr=False)
    rendered: bool = False
    credit: str = ""
    source_shape: tuple[int, ...] = ()

    @property
    def title(self) -> str:
        """The name for a caption, which says whether a bundled scene is rendered or real."""
        if self.rendered:
            return f"{self.name} (rendered stand-in)"
        kind = "footage" if len(self.frames) > 1 else "photograph"
        return f"{self.name} (real {kind})" if self.credit else self.name

    @property
    def follows_object(self) -> bool:
        """Whether the truth is an object's mask in each frame."""
        return self.truth is not None and self.truth.ndim == 3

    def score(self, found: ArrayLike) -> dict[str, float]:
        """Compare a result with the truth. Without truth there are no scores.

        Parameters
        ----------
        found : array_like
            For a texture scene, (H, W) labels. For a moving object, its (H, W) mask in the first
            frame or its (T, H, W) masks.

        Returns
        -------
        dict
            "iou": of the class that best matches the marked texture, or of the object; for a track,
            its mean after the first frame. Textures also get "ari", the adjusted Rand index.
        """
        labels = np.asarray(found)
        if self.truth is None:
            return {}
        if self.truth.ndim == 2:
            best = max(iou(labels == label, self.truth) for label in np.unique(labels))
            return {"iou": best, "ari": adjusted_rand_index(labels, self.truth)}
        if labels.ndim == 2:
            return {"iou": iou(labels, self.truth[0])}
        return {"iou": float(np.mean(_iou_by_frame(labels, self.truth)[1:]))}

    def track_ious(
        self, tracks: Mapping[float, Mapping[str, np.ndarray]]
    ) -> dict[float, dict[str, np.ndarray]]:
        """Each frame's IoU, for (T, H, W) masks given by noise level and method.

        Without truth, a method's track at the lowest level stands in for it. That measures how
        steady the method is under noise, not whether it is right.
        """
        cleanest = tracks[min(tracks)]
        return {
            sigma: {
                method: _iou_by_frame(
                    masks, self.truth if self.follows_object else cleanest[method]
                )
                for method, masks in by_method.items()
            }
            for sigma, by_method in tracks.items()
        }


def _iou_by_frame(masks: np.ndarray, truth: Any) -> np.ndarray:
    return np.array([iou(*pair) for pair in zip(*same_shape(masks, truth), strict=True)])


def add_noise(frames: ArrayLike, sigma: float, *, seed: int = 0) -> np.ndarray:
    """Add independent Gaussian noise to each channel of each pixel.

    Parameters
    ----------
    frames : array_like
        A picture or a clip. Its type, and the times of a `Clip`, are kept.
    sigma : float
        The standard deviation, of 255. For other than 8-bit pictures, 255 stands for the range of
        their values.
    seed : int

    Examples
    --------
    >>> round(float(add_noise(np.full((200, 300), 128, np.uint8), 20).std()))
    20
    """
    clean = check_numbers(frames, "the frames")
    span = 255 if clean.dtype == np.uint8 else float(clean.max()) - float(clean.min())
    noise = np.random.default_rng(check_whole(seed, "seed")).standard_normal(clean.shape, "f4")
    noisy = clean + noise * np.float32(check_real(sigma, "sigma", 0) * span / 255)
    if clean.dtype.kind in "iu":
        noisy = np.clip(np.rint(noisy), np.iinfo(clean.dtype).min, np.iinfo(clean.dtype).max)
    noisy = noisy.astype(clean.dtype)
    return Clip(noisy, frames.times) if isinstance(frames, Clip) else noisy
