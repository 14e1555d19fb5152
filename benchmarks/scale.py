"""Time and peak memory of the commands on a clip and on ten times its frames; reading and writing.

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
from benchmarks.measure import print_table, process_cost, seconds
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


def opencv_frames(path: Path):
    """A video's frames as RGB, as OpenCV's users read them."""
    capture = cv2.VideoCapture(str(path))
    while (read := capture.read())[0]:
        yield cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB)


def opencv_write(path: Path, frames: np.ndarray) -> None:
    """OpenCV's wheels have no H.264 encoder, so this is MPEG-4 part 2."""
    size = frames.shape[2], frames.shape[1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 25, size)
    for frame in frames:
        writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    writer.release()


def reading_and_writing(video: Path, folder: Path) -> None:
    """Print frames a second beside OpenCV's."""
    frames, pictures, out = np.asarray(mtlab.read_video(video)), folder / "frames", folder / "o.mp4"
    pictures.mkdir()
    files = [str(pictures / f"{index}.jpg") for index in range(len(frames))]
    for file, frame in zip(files, frames, strict=True):
        cv2.imwrite(file, frame)
    jobs = {
        "Read a video into an array": (
            lambda: mtlab.read_video(video),
            lambda: np.stack(list(opencv_frames(video))),
        ),
        "Stream a video": (
            lambda: sum(1 for _ in mtlab.iter_frames(video)),
            lambda: sum(1 for _ in opencv_frames(video)),
        ),
        "Read JPEG files into an array": (
            lambda: mtlab.read_video(pictures),
            lambda: np.stack([cv2.imread(file, cv2.IMREAD_COLOR_RGB) for file in files]),
        ),
        "Write an MP4 file": (
            lambda: mtlab.write_video(out, frames, overwrite=True),
            lambda: opencv_write(out, frames),
        ),
    }
    rows = ([name, *(len(frames) / seconds(job) for job in pair)] for name, pair in jobs.items())
    title = f"Frames a second at {frames.shape[2]} × {frames.shape[1]}"
    print_table(title, ["Job", "mtlab", "OpenCV"], rows, digits=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=50, help="in the short clip; 0 skips scaling")
    parser.add_argument("--video", type=Path, help="to read and write (default: the bundled cup)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if count := arguments.frames:
            lengths = [f"{count} frames", f"{10 * count} frames"]
            header = ["Command", *lengths, "Time ratio", "Memory ratio"]
            print_table("Ten times the frames", header, scaling(count, folder), digits=2)
        video = arguments.video or write_clip(scenes.load("cup"), 200, folder / "cup.mp4")
        reading_and_writing(video, folder)


if __name__ == "__main__":
    main()
