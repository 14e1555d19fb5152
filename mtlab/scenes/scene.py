"""A clip together with what is known about it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_mask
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
    objects : ndarray of uint8, (T, H, W), or None
        Rendered scenes only: a label for each object, from which `with_mask` takes the truth.
    """

    name: str
    frames: Clip = field(repr=False)
    truth: np.ndarray | None = field(default=None, repr=False)
    mask: np.ndarray | None = field(default=None, repr=False)
    rendered: bool = False
    credit: str = ""
    source_shape: tuple[int, ...] = ()
    objects: np.ndarray | None = field(default=None, repr=False)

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

    def with_mask(self, mask: ArrayLike) -> Self:
        """This scene, about the object that ``mask`` marks in its first frame.

        The truth becomes that of the rendered object which holds most of the mask. If none does,
        or the scene is of textures, there is no truth.

        Parameters
        ----------
        mask : array_like, (H, W)
        """
        marked = check_mask(mask, self.frames.shape[1:3]) != 0
        truth = None
        if self.objects is not None:
            counts = np.bincount(self.objects[0][marked], minlength=1)
            if (label := counts.argmax()) and counts[label] > counts.sum() / 2:
                truth = self.objects == label
        return replace(self, mask=marked, truth=truth)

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

    def positives(self, masks: Iterable[np.ndarray]) -> np.ndarray:
        """The true and the false positives of masks for the first frame, as (2, N).

        Both are shares of the object's area.
        """
        if self.truth is None or not self.follows_object:
            raise InputError(f"{self.name} has no true object to count positives against")
        truth = self.truth[0]
        counts = [(np.sum(mask & truth), np.sum(mask & ~truth)) for mask in masks]
        return np.transpose(counts) / truth.sum()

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
