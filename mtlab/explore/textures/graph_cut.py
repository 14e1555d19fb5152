"""A lesson's widget: a graph cut on a grid so small that every labelling can be tried."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.explore.base.editor import Editor
from mtlab.explore.drawing.strokes import Stroke
from mtlab.explore.panels import raster
from mtlab.explore.widgets.controls import Slider
from mtlab.explore.widgets.views import Picture, board, row
from mtlab.numerics.checks import InputError, check_numbers, check_real
from mtlab.numerics.gridcut import binary_cut
from mtlab.plot.chart import GREY, INK, Chart, write

_GAIN = ((3, 2, -1, -3), (2, -1, -2, 1), (3, 2, -3, -3))
_MOST_CELLS = 16


class CutExplorer(Editor):
    """Cut a tiny grid, and compare the answer with all of its labellings.

    A labelling scores the gain of its object cells, less ``smoothness`` for each pair of
    side-by-side cells that it parts. A click, or Enter, flips the sign of a cell's gain. The
    `result` is the mask of the object.

    Parameters
    ----------
    gain : array_like, (H, W), optional
        Of at most 16 cells. Above 0, a cell would rather be object.
    smoothness : float

    Examples
    --------
    >>> graph_cut([[2, -1, 2]], smoothness=1).result.tolist()
    [[True, True, True]]
    """

    def __init__(self, gain: ArrayLike | None = None, smoothness: float = 0.0) -> None:
        given = check_numbers(_GAIN if gain is None else gain, "gain").astype(float)
        if given.ndim != 2 or given.size > _MOST_CELLS:
            raise InputError(f"gain must be (rows, columns), with at most {_MOST_CELLS} cells")
        bits = np.arange(2**given.size)[:, None] >> np.arange(given.size) & 1
        self._labellings = bits.reshape(-1, *given.shape).astype(bool)
        self._lengths = _cut_edges(self._labellings)
        top = float(np.abs(given).max()) or 1.0
        super().__init__()
        control = Slider("Smoothness γ: the price of each cut edge", 0, 1.5 * top, top / 60)
        title = "Orange is object; click a cell to flip its gain"
        self.controls = {"smoothness": control}
        self.pictures = {
            "grid": Picture(title, "point", self._action(self._on_click), steps=given.shape[::-1]),
            "chart": Picture("The best score with each number of cut edges"),
        }
        self.title.text = "A graph cut · small enough to check"
        self._lay_out(board(*self.pictures.values()), row(control))
        self._start_from({"gain": given.tolist()})
        self.set(smoothness=smoothness)

    @property
    def _gain(self) -> np.ndarray:
        return np.array(self._edits["gain"])

    def _result(self) -> np.ndarray:
        weights = np.zeros((4, *self._gain.shape))
        weights[:2] = check_real(self.controls["smoothness"].value, "smoothness", 0)
        return binary_cut(self._gain, weights)

    def _code(self) -> list[str]:
        return [
            "import numpy as np",
            "from mtlab.numerics.gridcut import binary_cut",
            f"gain = np.array({self._gain.tolist()})",
            "weights = np.zeros((4, *gain.shape))",
            f"weights[:2] = {self.controls['smoothness'].value!r}  # horizontal and vertical edges",
            "result = binary_cut(gain, weights)",
        ]

    def _on_click(self, stroke: Stroke) -> None:
        gain = self._gain
        place = np.clip(stroke.points[0, ::-1] * gain.shape, 0, np.subtract(gain.shape, 1))
        gain[tuple(place.astype(int))] *= -1
        self._edit({"gain": gain.tolist()})

    def _draw(self) -> str:
        mask, price = self._result(), self.controls["smoothness"].value
        scores = (self._labellings * self._gain).sum((1, 2)) - price * self._lengths
        gain, length = self._gain[mask].sum(), int(_cut_edges(mask))
        score, key = gain - price * length, self._gain.tobytes()
        self.pictures["grid"].show((key, mask.tobytes()), lambda: _grid(self._gain, mask))
        self.pictures["chart"].show((key, price), lambda: self._chart(scores, length, score))
        return (
            f"The cut scores {gain:g} − {price:.2f} × {length} edges = {score:.2f} · "
            f"the best of all {len(scores):,} labellings scores {scores.max():.2f}"
        )

    def _chart(self, scores: np.ndarray, length: int, score: float) -> np.ndarray:
        lengths = np.unique(self._lengths)
        best = np.array([scores[self._lengths == each].max() for each in lengths])
        top = 1.1 * np.abs(self._gain).sum() / 2 + max(self._gain.sum() / 2, 0) or 1.0
        chart = Chart((0, lengths[-1]), (-top / 2, top), "cut edges", whole_x=True)
        seen = best >= -top / 2
        chart.dots(lengths[seen], best[seen], raster.BLUE, 0.3)
        chart.dots(length, score, raster.RED, 0.55)
        chart.key("the cut", raster.RED, foot=True, length=0)
        return chart.pixels


def _cut_edges(masks: np.ndarray) -> np.ndarray:
    down, across = (np.diff(masks, axis=axis).sum((-2, -1)) for axis in (-2, -1))
    return down + across


def _grid(gain: np.ndarray, mask: np.ndarray) -> np.ndarray:
    cell = raster.SIDE // max(gain.shape)
    picture = np.full((*np.multiply(gain.shape, cell), 3), 255, np.uint8)
    centres = {at: (np.array(at[::-1]) * cell + cell // 2) for at in np.ndindex(gain.shape)}
    for (y, x), here in centres.items():
        for other in ((y, x + 1), (y + 1, x)):
            if other not in centres:
                continue
            there = centres[other]
            cv2.line(picture, here.tolist(), there.tolist(), GREY, 5)
            if mask[y, x] != mask[other]:
                middle, across = (here + there) // 2, (there - here)[::-1] // 2
                ends = (middle - across).tolist(), (middle + across).tolist()
                cv2.line(picture, *ends, INK, 8)
    for at, centre in centres.items():
        colour = raster.ORANGE if mask[at] else raster.SKY
        cv2.circle(picture, centre.tolist(), cell // 3, colour, cv2.FILLED, cv2.LINE_AA)
        write(picture, f"{gain[at]:+.2g}".replace("-", "−"), tuple(centre), cell // 4)
    return picture


graph_cut = CutExplorer
