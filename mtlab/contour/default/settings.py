"""The default tracker's tuned numbers."""

from collections.abc import Callable
from dataclasses import dataclass

from mtlab.contour.default.confidence import Signs, expected_iou


@dataclass(frozen=True, kw_only=True)
class TrackerSettings:
    """Lengths are in sides of a square of the object's area, and rates are for one frame."""

    # The window around the object.
    pixels: int | None = None  # the most that it is worked on at; see `pixels_for`
    feature_sides: tuple[int, int] = (3, 9)  # pixels; wider squares blur the outline
    margin: float = 0.28  # around the object's box
    relight: bool = True  # undo changes of light over the whole picture

    # The model.
    ferns: int = 20
    samples: int = 900  # of each side in a frame; fewer for a small object
    learning_rate: float = 0.6
    adaptation: float = 0.04  # of the model's histogram
    seed: int = 0  # of the ferns' questions

    # When the model and the template alone outline the object, without optical flow.
    even_odds: float = 1.5  # the ln(p_m / p_b) at which a pixel is as likely in as out
    undecided: float = 0.3  # of the object's area: the most pixels near those odds; 0 for never

    # The weight of each cue's log ratio; 0 switches it off. The cues overlap, so most are below 1.
    prior: float = -1.03  # reversed for an object that fills the picture
    dissimilarity: float = 0.78
    carried_in: float = 0.45  # for a pixel that the flow carried from inside the object
    carried_out: float = 1.85  # against one from outside
    local: float = 0.3
    motion: float = 0.85
    change: float = 0.27  # from the background last seen there
    core: float = 0.6  # deep inside the expected outline
    distance: float = 2.0  # against a pixel a whole side or more from the remembered shape
    template: float = 7.0  # for one that fits perfectly
    outline: float = 2.1  # μ at smoothness 1

    # Templates. The correlation at which one starts to count, for a small and a large object.
    least_fit: tuple[float, float] = (0.45, 0.62)
    shortcut: bool = True  # take a small object's mask from a template that explains all of it

    # Memory.
    motion_kept: float = 0.6
    shape_kept: float = 0.87
    trusted_mismatch: float = 0.095  # of the range: the flow's error at which trust falls to 1/e

    confidence: Callable[[Signs], float] = expected_iou

    # Losing and finding, by the likeness to the model as a share of its recent value.
    found_above: float = 0.4  # a search ends on such a region
    search_below: float = 0.35
    lost_below: float = 0.06  # even if the flow carried the region from the object
    longest_bridge: int = 10  # frames over which the last clear view still predicts the object

    def pixels_for(self, frame_shape: tuple[int, ...]) -> int:
        """`pixels`, or else a twelfth of the frame's, within limits. Time follows this."""
        return self.pixels or min(max(frame_shape[0] * frame_shape[1] // 12, 15_000), 40_000)
