"""Time and peak memory of the commands on a clip and on ten times its frames.

Run ``python -m benchmarks.scale`` in the checkout, on Linux or macOS.
"""

import argparse
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import mtlab
from benchmarks.measure import print_table, process_cost
from benchmarks.processes import write_bytecode
from mtlab import scenes

SIZE = (640, 480)


def write_clip(scene: scenes.Scene, count: int, path: Path) -> Path:
    """The scene at 640 × 480, played forwards and backwards for ``count`` frames."""
    frames = [cv2.resize(np.asarray(frame), SIZE) for frame in scene.frames]
    mtlab.write_video(path, itertools.islice(itertools.cycle(frames + frames[-2:0:-1]), count))
    return path


def scaling(count: int, folder: Path) -> Iterator[list[object]]:
    """For each command: its cost on a short clip and on a long one, and the ratios."""
    textures, thing = scenes.load("ocean-steam"), scenes.load("cup")
    mtlab.write_mask(folder / "mask.png", cv2.resize(np.uint8(thing.mask), SIZE))
    for name, scene, options in (
        ("segment", textures, []),
        ("segment --moving", textures, []),
        ("track", thing, ["--mask", folder / "mask.png"]),
    ):
        words = ["-m", "mtlab", *name.split(), *options]
        with tempfile.TemporaryDirectory() as place:
            clips = [write_clip(scene, n, Path(place, f"{n}.mp4")) for n in (count, 10 * count)]
            short, long = (process_cost(*words, clip, "-o", f"{clip}-out") for clip in clips)
        cells = [f"{wall:.1f} s, {peak:.0f} MB" for wall, peak in (short, long)]
        yield [f"`mtlab {name}`", *cells, long[0] / short[0], long[1] / short[1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=50, help="in the short clip")
    count = parser.parse_args().frames
    write_bytecode()
    header = ["Command", f"{count} frames", f"{10 * count} frames", "Time ratio", "Memory ratio"]
    with tempfile.TemporaryDirectory() as folder:
        print_table("Ten times the frames", header, scaling(count, Path(folder)), digits=2)


if __name__ == "__main__":
    main()
