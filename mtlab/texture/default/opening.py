"""The labels from which moving boundaries are followed.

Several starts are tried. They suppose that boundaries stand still, that they drift, or that one
burst is too short for them to move.
"""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mtlab.numerics.threads import in_threads, serial_blas
from mtlab.texture.default.drift import shifted
from mtlab.texture.default.seams import boundary_seams, mean_seams
from mtlab.texture.default.start import merged_start
from mtlab.texture.default.stretch import Stretch
from mtlab.texture.field.data import MotionData
from mtlab.texture.labels import calm_first, without_gaps

_GLIMPSE = 3  # bursts that scribbles on the first frame are taken to fit
_CLEAR = 1.2  # a start this distinct is not bettered
# How much more distinct a start's classes look, merely for being noisier.
_DRIFT_DOUBT, _BURST_DOUBT = 0.25, 1.6
# What counts in a start's merit, beside the seams along its boundaries.
_DISTINCTNESS, _STILLNESS = 0.3, 0.2


class Opening(NamedTuple):
    """Labels that fit burst ``at``."""

    labels: np.ndarray
    at: int
    distinctness: float


@serial_blas()
def best_opening(stretch: Stretch, n_classes: int | None, marks: np.ndarray, side: int) -> Opening:
    """The start of most merit, with its classes in the order of `calm_first`."""
    data, count = stretch.data, len(stretch.offsets)

    def tried(view: MotionData, at: int, doubt: float = 0.0) -> Opening:
        start = merged_start(view, n_classes, marks, side)
        return Opening(without_gaps(start.labels, marks), at, start.distinctness - doubt)

    if marks.max() >= 0:
        best = tried(data.part(0, _GLIMPSE), min(count, _GLIMPSE) // 2)
    elif (best := tried(data, count // 2)).distinctness < _CLEAR and count > _GLIMPSE:
        drifting = data.rearranged(lambda bursts: shifted(bursts, -stretch.offsets))
        views = [(drifting, count // 2, _DRIFT_DOUBT)] + [
            (data.part(at, at + 1), at, _BURST_DOUBT) for at in (count // 4, 3 * count // 4)
        ]
        best = _chosen(best, in_threads(lambda view: tried(*view), views), data)
    rename = np.argsort(calm_first(best.labels, data, marks)).astype(np.int16)
    return best._replace(labels=rename[best.labels])


def _chosen(still: Opening, moving: list[Opening], data: MotionData) -> Opening:
    """The most distinct start settles the number of classes, since more would have more merit."""
    openings = [still, *moving]
    highest = max(openings, key=attrgetter("distinctness")).labels.max()
    rivals = [each for each in openings if each.labels.max() == highest]
    merits = in_threads(lambda each: _merit(each, data) + _STILLNESS * (each is still), rivals)
    return rivals[np.argmax(merits)]


def _merit(opening: Opening, data: MotionData) -> float:
    """A right start's classes are distinct, and a cut by their models runs along a long seam."""
    trial = Stretch(data.part(opening.at, opening.at + 1), smoothness=1.0)
    (labels,) = trial.follow(trial.fit({0: opening.labels}, []), opening.labels, 0)
    seams = boundary_seams(mean_seams(trial.data), labels)
    support = seams.sum() / np.sqrt(max(len(seams), 1) * np.sqrt(labels.size))
    return float(support + _DISTINCTNESS * opening.distinctness)
