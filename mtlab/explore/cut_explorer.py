"""A lesson's widget: a graph cut on a grid so small that every labelling can be tried."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.explore import raster
from mtlab.explore.base import Explorer
from mtlab.explore.chart import Chart
from mtlab.explore.controls import Slider
from mtlab.explore.marks import Stroke
from mtlab.explore.views import Picture
from mtlab.numerics.checks import InputError, check_numbers, check_real
from mtlab.numerics.gridcut import binary_cut

_GAIN = ((3, 2, -1, -3), (2, -1, -2, 1), (3, 2, -3, -3))
_MOST_CELLS = 16


class CutExplorer(Explorer):
    """Cut a tiny grid, and compare the answer with all of its labellings.

    A labelling scores the gain of its object cells, less ``smoothness`` for each pair of
    side-by-side cells that it parts. A click turns a cell's gain round. The `result` is the mask of
    the object.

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
        self._gain = check_numbers(_GAIN if gain is None else gain, "gain").astype(float)
        if self._gain.ndim != 2 or self._gain.size > _MOST_CELLS:
            raise InputError(f"gain must be (rows, columns), with at most {_MOST_CELLS} cells")
        bits = np.arange(2**self._gain.size)[:, None] >> np.arange(self._gain.size) & 1
        self._labellings = bits.reshape(-1, *self._gain.shape).astype(bool)
        self._lengths = _parted(self._labellings)
        top = float(np.abs(self._gain).max()) or 1.0
        control = Slider("Smoothness γ: the price of each cut edge", 0, 1.5 * top, top / 60)
        grid = Picture("Orange is object; click a cell to turn its gain round", "point")
        grid.on_stroke(self._action(self._on_click))
        super().__init__(
            "A graph cut · small enough to check",
            {"grid": grid, "chart": Picture("The best score with each number of cut edges")},
            {"smoothness": control},
            [[control]],
        )
        self.set(smoothness=smoothness)

    def _check(self, settings: dict[str, float]) -> None:
        check_real(settings["smoothness"], "smoothness", 0)

    def _result(self) -> np.ndarray:
        weights = np.zeros((4, *self._gain.shape))
        weights[:2] = self.controls["smoothness"].value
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
        shape = np.array(self._gain.shape)
        row, column = np.clip(stroke.points[0, ::-1] * shape, 0, shape - 1).astype(int)
        self._gain[row, column] *= -1

    def _draw(self) -> str:
        mask, price = self._result(), self.controls["smoothness"].value
        scores = (self._labellings * self._gain).sum((1, 2)) - price * self._lengths
        gain, length = self._gain[mask].sum(), int(_parted(mask))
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


def _parted(masks: np.ndarray) -> np.ndarray:
    down, across = (np.diff(masks, axis=axis).sum((-2, -1)) for axis in (-2, -1))
    return down + across


def _grid(gain: np.ndarray, mask: np.ndarray) -> np.ndarray:
    cell = raster.SIDE // max(gain.shape)
    picture = np.full((*np.multiply(gain.shape, cell), 3), 255, np.uint8)
    centres = {at: (np.array(at[::-1]) * cell + cell // 2) for at in np.ndindex(gain.shape)}
    for (row, column), here in centres.items():
        for other in ((row, column + 1), (row + 1, column)):
            if other not in centres:
                continue
            there = centres[other]
            cv2.line(picture, here.tolist(), there.tolist(), raster.GREY, 5)
            if mask[row, column] != mask[other]:
                middle, across = (here + there) // 2, (there - here)[::-1] // 2
                ends = (middle - across).tolist(), (middle + across).tolist()
                cv2.line(picture, *ends, raster.INK, 8)
    for at, centre in centres.items():
        colour = raster.ORANGE if mask[at] else raster.SKY
        cv2.circle(picture, centre.tolist(), cell // 3, colour, cv2.FILLED, cv2.LINE_AA)
        raster.write(picture, f"{gain[at]:+.2g}".replace("-", "−"), tuple(centre), cell // 4)
    return picture


graph_cut = CutExplorer
