"""How well the tracker's confidence flags bad masks, on the clips that calibrate it and on others.

    python -m benchmarks.confidence FOLDER... [--fit]

Each FOLDER is laid out as for benchmarks.tracking. Bad masks are rare, so each clip is also tracked
in harder forms. --fit prints the weights for `confidence.expected_iou`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import mtlab
from benchmarks.measure import print_table
from benchmarks.tracking import Sequence, find_sequences, read_sequences
from mtlab.contour import DOUBTFUL, DefaultTracker

CALIBRATION = (
    *("blackswan", "breakdance", "car-shadow", "dog", "drift-chicane", "parkour"),
    *("birds", "chopper", "hockey"),
)


def forms(frames: np.ndarray, truth: np.ndarray) -> Iterator[tuple[str, Sequence]]:
    yield "as filmed", (frames, truth)
    yield "harder", (frames[::-3], truth[::-3])
    green = frames[..., 1] if frames.ndim == 4 else frames
    yield "harder", (green[::4], truth[::4])
    yield "harder", (green[::-2, ::2, ::2], truth[::-2, ::2, ::2])


def frame_scores(frames: np.ndarray, truth: np.ndarray) -> Iterator[dict]:
    seen = []

    def recording(signs: tuple) -> float:
        seen.append(signs)
        return DefaultTracker().confidence(signs)

    for step in mtlab.iter_tracking(frames, truth[0], method=DefaultTracker(confidence=recording)):
        if step.index:
            overlap, signs = mtlab.iou(step.mask, truth[step.index]), seen[-1] if seen else None
            yield {"iou": overlap, "confidence": step.rows[0]["confidence"], "signs": signs}
        seen.clear()


def fit(table: pd.DataFrame) -> None:
    """Bad frames weigh as much as the rest together, or their rarity would hide them."""
    from sklearn.linear_model import LogisticRegression

    table = table.dropna()
    signs, overlap = np.array(table["signs"].tolist()), table["iou"].to_numpy()
    bad = overlap < DOUBTFUL
    weights = np.where(bad, 0.5 / bad.mean(), 0.5 / (1 - bad.mean()))
    outcomes, weights = (
        np.repeat([1, 0], len(bad)),
        np.r_[weights * overlap, weights * (1 - overlap)],
    )
    model = LogisticRegression(C=10).fit(np.vstack([signs, signs]), outcomes, weights)
    print(table["signs"].iloc[0]._make(model.coef_[0].round(2).tolist()), model.intercept_.round(2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    table = pd.DataFrame(
        {"clips": "calibration" if name in CALIBRATION else "others", "form": form, **row}
        for folder in arguments.folders
        for name, sequence in read_sequences(find_sequences(folder))
        if name in CALIBRATION or not arguments.fit
        for form, altered in forms(*sequence)
        for row in frame_scores(*altered)
    )
    if arguments.fit:
        fit(table)
    rows = []
    for names, part in table.groupby(["clips", "form"]):
        flagged = part["confidence"] < DOUBTFUL
        counts = (
            f"{flagged[k].sum()} of {k.sum()}" for k in (part["iou"] < 0.5, part["iou"] > 0.7)
        )
        rows.append((*names, *counts, (part["confidence"] - part["iou"]).abs().mean()))
    header = ["Clips", "Form", "Flagged, IoU < 0.5", "Flagged, IoU > 0.7", "Mean error"]
    print_table(f"Confidence below {DOUBTFUL}", header, rows)


if __name__ == "__main__":
    main()
