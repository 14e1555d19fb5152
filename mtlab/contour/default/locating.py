"""Find how far each object has moved as a whole, and give no two objects the same place."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from mtlab.contour.default.window import Resampler, Window, box_centre, box_moved
from mtlab.contour.features import local_mean
from mtlab.contour.masks import scattered_sample
from mtlab.numerics.compiled import kernel

_SIDE = 14  # pixels across the object in a thumbnail
_MISS_CAP = 0.15  # a larger difference counts no more, so that a hidden part does little harm
# Costs are in total misses of the object's colours.
_SURPRISE = 0.05  # times ln(1 + (distance from the expected place / its usual error)²)
_SHARING = 0.35  # for a place that another object has too, unless they were due to meet
_CANDIDATES = 4


class Landmarks(NamedTuple):
    """Points of an object, and the colours that a thumbnail has there."""

    places: np.ndarray  # (N, 2) x and y in the frame
    colours: np.ndarray  # (N, C)

    @classmethod
    def of(cls, window: Window, picture: np.ndarray, mask: np.ndarray, side: float) -> Self:
        """From a mask of a working picture."""
        width = round(side * window.zoom[0] / _SIDE) | 1  # working pixels to one of a thumbnail
        cover = local_mean(mask.astype(np.float32), width)
        core = cover >= 0.7 * cover.max()
        pixels = scattered_sample(core, min(int(np.count_nonzero(core)), 120), 0.5)
        colours = local_mean(picture, width).reshape(mask.size, -1).take(pixels, 0)
        return cls(window.places(pixels), colours)


class Course(NamedTuple):
    """Where an object is and how it moves, in the frame's pixels, and colours to know it by."""

    box: np.ndarray
    area: float  # its usual area, which changes slowly
    landmarks: Landmarks
    velocity: np.ndarray = np.zeros(2)
    error: float = np.inf  # the usual distance from the expected place; unknown at first

    @property
    def side(self) -> float:
        """The side of a square of the object's usual area: the tracker's unit of length."""
        return self.area**0.5

    def advanced(self, box: np.ndarray, shift: np.ndarray, gap: float, doubt: float = 0.0) -> Self:
        """The course once the object has moved by ``shift`` in ``gap`` frames, into ``box``.

        The greater the ``doubt`` of that shift, from 0 to 1, the more it holds its velocity.
        """
        surprise = shift / gap - self.velocity
        miss = float(np.hypot(*surprise))
        if self.error == np.inf:
            return self._replace(box=box, velocity=shift / gap, error=0.3 * miss + 0.1 * self.side)
        velocity = self.velocity + 0.5 * (1 - doubt) ** 2 * surprise
        return self._replace(box=box, velocity=velocity, error=0.7 * self.error + 0.3 * miss)


def candidates(
    frames: tuple[np.ndarray, np.ndarray], resampler: Resampler, course: Course, gap: float
) -> np.ndarray:
    """Rows of x, y and cost: shifts that lay the object of one of ``frames`` on the next."""
    expected, side, (places, colours) = course.velocity * gap, course.side, course.landmarks
    reach, zoom = 1.2 * side + 20, min(_SIDE / side, 1)
    window = Window.around(box_moved(course.box, expected), reach, frames[1].shape, 10_000, zoom)
    steps = max(int(reach * window.zoom[0]), 1)
    cells = np.floor((places + (expected - window.corner)) * window.zoom).astype(np.int64)
    spread = (min(course.error, 0.5 * side) * gap + 0.1 * side + 0.5) * window.zoom[0]

    def misses(picture: np.ndarray) -> np.ndarray:
        total = np.zeros((2 * steps + 1,) * 2, np.float32)
        _add_misses(np.ascontiguousarray(picture.transpose(2, 0, 1)), colours, cells - steps, total)
        return total

    now = misses(resampler.picture(frames[1], window))
    found = _minima(now, spread, 0.6 * side * window.zoom[0])
    if np.hypot(*found[0, :2]) > max(0.4 * side * window.zoom[0], 2 * spread):
        # A place that already looked like the object in the frame before is a twin's.
        before = resampler.picture(frames[0], window)
        columns, rows = np.floor((places - window.corner) * window.zoom).astype(int).T
        within = (
            (rows >= 0) & (rows < window.shape[0]) & (columns >= 0) & (columns < window.shape[1])
        )
        before[rows[within], columns[within]] = 1e6
        now[cv2.erode(misses(before), np.ones((5, 5))) < now + 0.05] = now.max()
        found = _minima(now, spread, 0.6 * side * window.zoom[0])
    found[:, :2] = found[:, :2] / window.zoom + expected
    return found


def assign(courses: list[Course], options: list[np.ndarray], gap: float) -> list[np.ndarray]:
    """A shift from each object's `candidates`, for the least total cost with few shared places."""
    if len(courses) < 2:
        return [each[0, :2] for each in options]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching
    from scipy.spatial import KDTree

    counts = [len(each) for each in options]
    owners, table = np.repeat(np.arange(len(courses)), counts), np.vstack(options)
    places = np.array([box_centre(course.box) for course in courses])[owners] + table[:, :2]
    sides = np.array([course.side for course in courses])[owners]
    # Candidates that nearly coincide are one site, which is named after the cheapest of them.
    sites = np.full(len(table), -1)
    neighbours = KDTree(places).query_ball_point(places, 0.3 * sides)
    for index in np.argsort(table[:, 2], kind="stable").tolist():
        if sites[index] < 0:
            sites[
                [k for k in neighbours[index] if sites[k] < 0 and sides[k] > sides[index] / 2]
            ] = index
    # Each object may also take its best place though it is taken: objects do pass over each other.
    firsts = np.cumsum(counts) - counts
    expected = np.array([box_centre(course.box) + course.velocity * gap for course in courses])
    are_meeting = KDTree(expected).query(expected, 2)[0][:, 1] < 0.6 * sides[firsts]
    rows = np.concatenate([owners, owners[firsts]])
    columns = np.concatenate([sites, len(table) + owners[firsts]])
    costs = 2 + np.concatenate([table[:, 2], table[firsts, 2] + _SHARING * ~are_meeting])
    graph = coo_array((costs, (rows.astype(np.int32), columns.astype(np.int32)))).tocsr()
    chosen = min_weight_full_bipartite_matching(graph)[1]
    return [
        each[np.argmax(sites[first : first + len(each)] == site), :2]
        for each, first, site in zip(options, firsts, chosen, strict=True)
    ]


@kernel
def _add_misses(
    planes: np.ndarray, colours: np.ndarray, cells: np.ndarray, total: np.ndarray
) -> None:
    """Add each colour's difference from the square of pixels that starts at its cell."""
    channels, height, width = planes.shape
    cap, weight = np.float32(_MISS_CAP), np.float32(1 / (len(cells) * channels * _MISS_CAP))
    unseen = np.float32(0.85 * _MISS_CAP)  # what a pixel beyond the picture's edge counts as
    for n in range(len(cells)):
        column, row = cells[n, 0], cells[n, 1]
        first, last = max(-column, 0), min(width - column, len(total))
        for down in range(max(-row, 0), min(height - row, len(total))):
            for channel in range(channels):
                seen = planes[channel, row + down, column + first :]
                line, colour = total[down, first:], colours[n, channel]
                for across in range(last - first):
                    line[across] += weight * (min(abs(seen[across] - colour), cap) - unseen)


@kernel
def _minima(misses: np.ndarray, spread: float, apart: float) -> np.ndarray:
    """The cheapest few offsets from the middle that lie ``apart``, as rows of x, y and cost."""
    steps, found = len(misses) // 2, np.empty((_CANDIDATES, 3))
    for count in range(_CANDIDATES):
        limit = found[0, 2] + _SHARING if count else misses[steps, steps] + 1e-6
        best = limit
        for i in range(len(misses)):
            for j in range(len(misses)):
                if misses[i, j] >= best:
                    continue
                x, y = j - steps, i - steps
                cost = misses[i, j] + _SURPRISE * np.log1p((x * x + y * y) / spread**2)
                for k in range(count):
                    if (x - found[k, 0]) ** 2 + (y - found[k, 1]) ** 2 < apart**2:
                        cost = np.inf
                if cost < best:
                    best, found[count, 0], found[count, 1], found[count, 2] = cost, x, y, cost
        if best == limit:
            return found[:count]
    return found
