"""The default tracker's tuned numbers."""

from collections.abc import Callable
from dataclasses import dataclass

from mtlab.contour.default.confidence import Signs, expected_iou


@dataclass(frozen=True, kw_only=True)
class TrackerSettings:
    """Lengths are in sides of a square of the object's area, and rates are for one frame."""

    # The window around the object.
    pixels: int = 18_000  # the most that it is worked on at; time follows this
    feature_sides: tuple[int, int] = (3, 9)  # pixels; wider squares blur the outline
    margin: float = 0.27  # around the object's box

    # The weight of each cue's log ratio; 0 switches it off. The cues overlap, so most are below 1.
    prior: float = -0.86  # reversed for an object that fills the picture
    dissimilarity: float = 0.65
    untrusted: float = 0.35  # more on dissimilarity, where the flow explains nothing
    carried_in: float = 0.5  # for a pixel that the flow carried from inside the object
    carried_out: float = 1.8  # against one from outside
    local: float = 0.23
    motion: float = 0.75
    changed: float = 0.2  # for a pixel that differs from the background last seen there
    unchanged: float = 0.3  # against one that does not
    core: float = 0.63  # deep inside the expected outline
    distance: float = 2.1  # against a pixel a whole side or more from the remembered shape
    template_in: float = 3.5  # inside a template that fits perfectly
    template_out: float = 6.0  # against a pixel outside it
    outline: float = 1.5  # μ at smoothness 1

    # Templates.
    least_fit: float = 0.62  # the correlation at which a template starts to count
    relight: float = 1.0  # the rate at which a change of light that the template shows is undone
    deflation: float = 6.0  # how fast a mask that is larger than such a template is pulled in
    shortcut: bool = True  # take a small object's mask from a template that explains all of it

    # Learning. Cues that know nothing of colour can overrule the mask as the model's teacher.
    teach_motion: float = 0.4  # against the mask's ±1
    teach_template: float = 5.0
    learning_rate: float = 0.55
    forgetting: float = 0.01  # of the table of ln(p_m / p_b)
    adaptation: float = 0.041  # of the model's histogram
    motion_kept: float = 0.6
    shape_kept: float = 0.87
    trusted_mismatch: float = 0.1  # of the range: the flow's error at which trust falls to 1/e

    confidence: Callable[[Signs], float] = expected_iou

    # Losing and finding, by the likeness to the model as a share of its recent value.
    found_above: float = 0.4  # a search ends on such a region
    search_below: float = 0.35
    lost_below: float = 0.06  # even if the flow carried the region from the object
    longest_bridge: int = 10  # frames over which the last clear view still predicts the object
