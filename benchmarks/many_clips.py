"""Many short clips through one command, against an OpenCV script on the same cores.

Run ``python -m benchmarks.many_clips`` in the checkout, on an idle Linux or macOS machine.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import mtlab
from benchmarks.measure import print_table, process_cost
from benchmarks.processes import write_bytecode
from mtlab import scenes

SIZE, FRAMES = (320, 240), 24
JOBS = {"fountain": "segment", "cup": "track", "box": "track"}  # by the scene that they run on


def write_clips(name: str, count: int, folder: Path) -> list[Path]:
    """Clips that differ by their noise and mirroring, each with its first mask if it has one."""
    scene, clips = scenes.load(name, n_frames=FRAMES), []
    frames = np.array([cv2.resize(np.asarray(frame), SIZE) for frame in scene.frames])
    for number in range(count):
        step = -1 if number % 2 else 1
        noise = np.random.default_rng(number).integers(-2, 3, frames.shape, np.int16)
        clips.append(folder / f"{number:03}.mp4")
        mtlab.write_video(clips[-1], (frames + noise).clip(0, 255).astype(np.uint8)[:, :, ::step])
        if scene.mask is not None:
            mask = cv2.resize(np.uint8(scene.mask), SIZE)[:, ::step] > 0
            mtlab.write_mask(clips[-1].with_suffix(".png"), mask)
    return clips


def costs(*words: object) -> tuple[float, float]:
    """The wall and CPU seconds of one run of ``python WORDS``, with its workers."""
    before = os.times()
    wall, _ = process_cost(*words, runs=1)
    return wall, sum(os.times()[2:4]) - sum(before[2:4])


def rows(count: int, names: list[str]) -> Iterator[list[object]]:
    for scene in names:
        job = JOBS[scene]
        with tempfile.TemporaryDirectory() as place:
            folder = Path(place)
            clips = write_clips(scene, count, folder)
            command = ["-m", "mtlab", job, *["--mask", folder / "{name}.png"] * (job == "track")]
            costs(*command, clips[0], "-o", folder / "first")  # fills the compiler's cache
            ours = costs(*command, *clips, "-o", folder / "out")
            again = costs(*command, *clips, "-o", folder / "out")
            theirs = costs("-m", "benchmarks.peer_script", "many", job, folder / "peer", *clips)
        ratios = (peer / own for peer, own in zip(theirs, ours, strict=True))
        yield [f"`mtlab {job}`", f"`{scene}`", ours[0], again[0], theirs[0], *ratios]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=100)
    parser.add_argument("--scenes", nargs="+", choices=JOBS, default=list(JOBS))
    arguments = parser.parse_args()
    count, names = arguments.clips, arguments.scenes
    write_bytecode()
    header = ["Command", "Scene", "mtlab, s", "Resumed, s", "Script, s", "Speed-up", "By CPU time"]
    print_table(f"{count} clips of {FRAMES} frames", header, rows(count, names), digits=2)


if __name__ == "__main__":
    main()
