"""The labels from which moving boundaries are followed.

Several starts are tried. They suppose that boundaries stand still, that they drift, or that one
burst is too short for them to move.
"""

from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np

from mtlab.numerics.threads import in_threads, serial_blas
from mtlab.texture.drift import shifted
from mtlab.texture.footage import Footage
from mtlab.texture.labels import calm_first, without_gaps
from mtlab.texture.seams import boundary_seams
from mtlab.texture.start import merged_start
from mtlab.texture.stretch import Stretch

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
    footage, count = stretch.footage, len(stretch.offsets)

    def tried(view: Footage, at: int, doubt: float = 0.0) -> Opening:
        start = merged_start(view, n_classes, marks, side)
        return Opening(without_gaps(start.labels, marks), at, start.distinctness - doubt)

    if marks.max() >= 0:
        best = tried(_bursts(footage, 0, _GLIMPSE), min(count, _GLIMPSE) // 2)
    elif (best := tried(footage, count // 2)).distinctness < _CLEAR and count > _GLIMPSE:
        drifting = footage.view(lambda bursts: shifted(bursts, -stretch.offsets))
        views = [(drifting, count // 2, _DRIFT_DOUBT)] + [
            (_bursts(footage, at, at + 1), at, _BURST_DOUBT) for at in (count // 4, 3 * count // 4)
        ]
        best = _chosen(best, in_threads(lambda view: tried(*view), views), footage)
    rename = np.argsort(calm_first(best.labels, footage, marks)).astype(np.int16)
    return best._replace(labels=rename[best.labels])


def _chosen(still: Opening, moving: list[Opening], footage: Footage) -> Opening:
    """The most distinct start settles the number of classes, since more would have more merit."""
    openings = [still, *moving]
    highest = max(openings, key=attrgetter("distinctness")).labels.max()
    rivals = [each for each in openings if each.labels.max() == highest]
    merits = in_threads(lambda each: _merit(each, footage) + _STILLNESS * (each is still), rivals)
    return rivals[np.argmax(merits)]


def _merit(opening: Opening, footage: Footage) -> float:
    """A right start's classes are distinct, and a cut by their models runs along a long seam."""
    trial = Stretch(_bursts(footage, opening.at, opening.at + 1), smoothness=1.0)
    (labels,) = trial.follow(trial.fit({0: opening.labels}, []), opening.labels, 0)
    seams = boundary_seams(trial.footage.mean_seams, labels)
    support = seams.sum() / np.sqrt(max(len(seams), 1) * np.sqrt(labels.size))
    return float(support + _DISTINCTNESS * opening.distinctness)


def _bursts(footage: Footage, first: int, stop: int) -> Footage:
    return footage.view(itemgetter(slice(first, stop)))
