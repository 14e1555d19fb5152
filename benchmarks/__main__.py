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

import mtlab
from benchmarks import functions, processes
from benchmarks.footage import Footage

SIZES = {"small": (404, 228), "large": (1280, 720)}
FRAMES = 24
PARTS = ["functions", "processes", "scale", "explorers"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    frames = mtlab.read_video(arguments.clip, stop=FRAMES)
    with tempfile.TemporaryDirectory() as folder:
        small, large = (Footage.make(frames, size, Path(folder, n)) for n, size in SIZES.items())
        if "functions" in arguments.only:
            functions.report(small, large, arguments.clip)
        if "processes" in arguments.only:
            processes.report(small, large)
    for part in ("scale", "explorers"):
        if part in arguments.only:
            subprocess.run([sys.executable, "-m", f"benchmarks.{part}"], check=True)


if __name__ == "__main__":
    main()
