"""Natural scenes with labelled regions, and the faults of ordinary cameras."""

import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np

import mtlab

FRAMES, WIDEST = 36, 400
Fault = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def natural_scenes(folder: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each clip of regions.json, with labels that are −1 outside its polygons."""
    for name, entry in json.loads((folder / "regions.json").read_text()).items():
        clip = np.asarray(
            mtlab.read_video(folder / name, start=entry["start"], stop=entry["start"] + FRAMES)
        )
        step = -(-clip.shape[2] // WIDEST)
        size = [side // step // 2 * 2 for side in clip.shape[2:0:-1]]
        frames = np.array([cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in clip])
        truth = np.full(size[::-1], -1, np.int32)
        for label, polygons in enumerate(entry["regions"]):
            for percent in polygons:
                cv2.fillPoly(truth, [np.int32(np.multiply(percent, size) / 100)], label)
        yield Path(name).stem, frames if frames.ndim == 4 else np.stack([frames] * 3, -1), truth


def _bytes(values: np.ndarray) -> np.ndarray:
    return np.rint(values).clip(0, 255).astype(np.uint8)


def _lit(frames: np.ndarray, gains: np.ndarray) -> np.ndarray:
    return _bytes(frames * np.float32(gains).reshape(*gains.shape, *[1] * (4 - gains.ndim)))


def _moved(frames: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Add up (x, y, degrees, zoom) ``steps`` from each frame to the next."""
    size, moved = frames.shape[2:0:-1], []
    for frame, (*shift, turn, zoom) in zip(frames, np.cumsum(steps, 0) - steps[0], strict=True):
        pose = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), turn, 1 + zoom)
        pose[:, 2] += shift
        moved.append(cv2.warpAffine(frame, pose, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT))
    return np.array(moved)


def compressed(frames: np.ndarray, _: object = None) -> np.ndarray:
    """Through H.264 at its usual quality."""
    with av.open(file := io.BytesIO(), "w", "matroska") as video:
        stream = video.add_stream("libx264", 25, {"crf": "23", "threads": "1", "preset": "faster"})
        stream.height, stream.width = frames.shape[1:3]
        for frame in [*map(av.VideoFrame.from_ndarray, frames), None]:
            video.mux(stream.encode(frame))
    with av.open(io.BytesIO(file.getvalue())) as video:
        return np.array([frame.to_ndarray(format="rgb24") for frame in video.decode()])


def hand_held(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return _moved(frames, rng.normal(0, [0.5, 0.5, 0.04, 0], (len(frames), 4)))


def flicker(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return _lit(frames, rng.uniform(0.97, 1.03, len(frames)))


def noise(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return _bytes(frames + 4 * rng.standard_normal(frames.shape, np.float32))


def shadow(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A round shadow, 40% deep, crosses the picture."""
    rows, columns = np.indices(frames.shape[1:3]) / np.reshape(frames.shape[1:3], (2, 1, 1)) - 0.5
    centres = np.linspace(-0.45, 0.45, len(frames)) * np.exp(2j * np.pi * rng.random())
    outside = np.abs(columns + 1j * rows - centres[:, None, None]) - 0.3
    return _lit(frames, 1 - 0.4 / (1 + np.exp(outside / 0.04)))


def turn(frames: np.ndarray, _: object) -> np.ndarray:
    """A true pan: the camera turns by a pixel a frame, with a view 53 degrees wide."""
    height, width = frames.shape[1:3]
    lens = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
    turns = (cv2.Rodrigues(np.array([0, -t / width, 0]))[0] for t in range(len(frames)))
    poses, size = (lens @ each @ np.linalg.inv(lens) for each in turns), (width - 46, height)
    return np.array(
        [
            cv2.warpPerspective(frame, pose, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
            for frame, pose in zip(frames, poses, strict=True)
        ]
    )


def passer_by(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A blotched ellipse, two fifths of the picture high, walks most of the way across."""
    height, width = frames.shape[1:3]
    rows, columns = np.indices((height, width)) / np.reshape((height, width), (2, 1, 1))
    coat = cv2.resize(rng.integers(0, 256, (20, 30, 3), np.uint8), (width, height))
    frames, level = frames.copy(), rng.uniform(0.35, 0.7)
    for frame, place in zip(frames, np.linspace(0, 0.8, len(frames)), strict=True):
        body = np.hypot((columns - place) / 0.05, (rows - level) / 0.2) < 1
        frame[body] = np.roll(coat, round(place * width), 1)[body]
    return frames


def hot_pixel(frames: np.ndarray, _: object) -> np.ndarray:
    dim = 100 + 2 * frames.astype(np.uint16)
    dim[:, 11, 6] = 65535
    return dim


FAULTS: dict[str, Fault] = {
    "as filmed": lambda frames, _: frames,
    "H.264": compressed,
    "flicker": flicker,
    "exposure": lambda frames, _: _lit(frames, np.linspace(1, 0.7, len(frames))),
    "noise": noise,
    "shake": hand_held,
    "slide": lambda frames, _: np.array([f[:, t : t - len(frames)] for t, f in enumerate(frames)]),
    "turn": turn,
    "zoom, roll": lambda frames, _: _moved(frames, np.tile([0, 0, 0.1, 0.003], (len(frames), 1))),
    "shadow": shadow,
    "passer-by": passer_by,
    "fade in": lambda frames, _: _lit(frames, np.minimum(np.arange(len(frames)) / 10, 1)),
    "stall": lambda frames, _: compressed(frames[[0] * 60 + list(range(len(frames)))]),
    "hot pixel": hot_pixel,
    "four at once": lambda f, rng: compressed(noise(flicker(hand_held(f, rng), rng), rng)),
}
