"""Tracking with SAM 2 as a guide, beside SAM 2 on every frame. It needs the extra `sam`.

    python -m benchmarks.guide FOLDER [--frames 29] [--sequences NAME...]

FOLDER is laid out as for benchmarks.tracking. Ten sequences take about ten CPU-minutes.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.tracking import compare, find_sequences, track
from mtlab.contour import Sam2Guide


def sam_alone(frames: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """As it is published: on the whole of every frame."""
    look = Sam2Guide(zoom=False).watch(frames[0], mask.astype(int))
    return np.array([mask, *(look(frame)[1].mask for frame in frames[1:])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--frames", type=int, default=29)
    parser.add_argument("--sequences", nargs="+", metavar="NAME")
    arguments = parser.parse_args()
    found = find_sequences(arguments.folder)
    folders = {name: found[name] for name in arguments.sequences or found}
    methods = {
        "mtlab, default": track,
        'mtlab, `guide="sam2"`': partial(track, guide="sam2"),
        "SAM 2.1 on every frame": sam_alone,
    }
    compare(folders, methods, arguments.frames)


if __name__ == "__main__":
    main()
