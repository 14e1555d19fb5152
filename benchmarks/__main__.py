"""Time every feature through every interface, as Markdown tables.

    python -m benchmarks CLIP

CLIP is any colour video with its subject in the middle. Its first frames make a small clip and one
with ten times the pixels.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

import mtlab
from benchmarks import functions, processes

SIZES = {"small": (404, 228), "large": (1280, 720)}
FRAMES = 24
PARTS = ["functions", "processes", "scale", "explorers"]


def middle(frames: np.ndarray) -> np.ndarray:
    """An ellipse over the middle half of the picture, as the object."""
    rows, columns = (np.linspace(-1, 1, side) for side in frames.shape[1:3])
    return np.hypot(rows[:, None], columns) < 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    frames = mtlab.read_video(arguments.clip, stop=FRAMES)
    clips = {
        name: np.array([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames])
        for name, size in SIZES.items()
    }
    if "functions" in arguments.only:
        functions.report(*clips.values(), middle)
    if "processes" in arguments.only:
        with tempfile.TemporaryDirectory() as temporary:
            inputs = [(Path(temporary, f"{n}.mp4"), Path(temporary, f"{n}.png")) for n in clips]
            for (video, mask), clip in zip(inputs, clips.values(), strict=True):
                mtlab.write_video(video, clip)
                mtlab.write_mask(mask, middle(clip))
            processes.report(inputs, Path(temporary))
    for part, options in (("scale", ["--video", arguments.clip]), ("explorers", [])):
        if part in arguments.only:
            subprocess.run([sys.executable, "-m", f"benchmarks.{part}", *options], check=True)


if __name__ == "__main__":
    main()
