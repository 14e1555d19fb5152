"""A track as a run's folder holds it."""

from pathlib import Path
from typing import Any

import numpy as np

from mtlab.contour import TrackedFrame
from mtlab.io import read_mask
from mtlab.io.files import reading


class SavedTrack:
    """The ``rows`` of track.csv by frame, with masks that are read as they are needed.

    Frames are counted from ``start``, the run's first.
    """

    def __init__(self, folder: Path, start: int, count: int, is_lone: bool) -> None:
        import pandas as pd

        self._folder, self._start, self._is_lone = folder.absolute(), start, is_lone
        self.rows: list[list[dict[str, Any]]] = [[] for _ in range(count)]
        with reading(folder / "track.csv", "a track"):
            table: Any = pd.read_csv(folder / "track.csv")
            table["frame"] -= start
            for row in table.to_dict("records"):
                self.rows[row["frame"]].append(row)

    def __contains__(self, index: int) -> bool:
        return 0 <= index < len(self.rows)

    def __getitem__(self, index: int) -> TrackedFrame:
        labels = read_mask(self._folder / "masks" / f"{self._start + index:05d}.png")
        mask: np.ndarray = labels != 0 if self._is_lone else labels
        return TrackedFrame(index, mask, self.rows[index])
