"""Identity and drift of the tracker on made-up clips, as Markdown tables.

    python -m benchmarks.crowds [--davis FOLDER] [--only discs drift crossing]

FOLDER is laid out as for benchmarks.tracking; its objects are pasted so that they cross.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

import mtlab
from benchmarks.measure import print_table, timed
from benchmarks.tracking import Sequence, find_sequences, read_sequences


def identity_scores(found: np.ndarray, truth: np.ndarray) -> tuple[float, int, int]:
    """Mean J over frames and objects, the switches, and the objects that end on another or none.

    A label switches when it fits another object (IoU above 0.7) than the last that it fitted.
    """
    count = int(truth.max()) + 1
    overlaps, owners, switches = [], np.arange(count), 0
    for labels, true in zip(found[1:], truth[1:], strict=True):
        table = np.bincount((labels.astype(int) * count + true).ravel(), minlength=count**2)
        table = table.reshape(count, count)
        union = table.sum(0) + table.sum(1)[:, None] - table
        ious = table / np.maximum(union, 1)
        overlaps.append(np.where(union.diagonal(), ious.diagonal(), 1)[1:])
        best = ious.argmax(1)
        clear = (best > 0) & (ious.max(1) > 0.7)
        switches += np.count_nonzero((clear & (best != owners))[1:])
        owners[clear] = best[clear]
    return float(np.mean(overlaps)), switches, np.count_nonzero(owners != np.arange(count))


def ground(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    return 90 + 100 * cv2.GaussianBlur(rng.normal(size=(*shape, 3)), (0, 0), 3)


def discs(seed: int, wander: float = 0, wobble: float = 0, length: int = 30) -> Sequence:
    """200 equal discs that pass over each other at up to 3 pixels a frame, in 512 × 512."""
    rng = np.random.default_rng(seed)
    grid = np.stack(np.meshgrid(*[np.linspace(30, 482, 15)] * 2), axis=2).reshape(-1, 2)
    places = rng.permutation(grid)[:200] + rng.uniform(-8, 8, (200, 2))
    velocities, back = rng.uniform(-2.1, 2.1, (200, 2)), ground((512, 512), rng)
    frames, truth = [], np.zeros((length, 512, 512), np.int32)
    for time, labels in enumerate(truth):
        for label, place in enumerate(places, 1):
            turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
            radii = 6 * (1 + wobble * np.sin(3 * turn + label) * np.sin(0.3 * time + label))
            corners = place + radii[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])
            cv2.fillPoly(labels, [np.int32(16 * corners)], label, shift=4)
        frame = np.where(labels[..., None] > 0, (220, 200, 90), back) + rng.normal(0, 3, back.shape)
        frames.append(frame.clip(0, 255).astype(np.uint8))
        places += velocities + rng.normal(0, wander, places.shape)
        velocities[(places < 10) & (velocities < 0) | (places > 502) & (velocities > 0)] *= -1
    return np.array(frames), truth


def crossing(sequences: list[Sequence], seed: int, count: int, length: int = 40) -> Sequence:
    """Objects at half size, which set out from a ring and pass near its middle, over a clip."""
    rng = np.random.default_rng(seed)
    (frames, _), *others = (sequences[k] for k in rng.permutation(len(sequences))[: count + 1])
    frames, truth = frames[:length].copy(), np.zeros((length, *frames.shape[1:3]), np.uint8)
    size = np.array(frames.shape[2:0:-1])
    for label, (source, masks) in enumerate(others, 1):
        angle = 2 * np.pi * (label + rng.uniform(0, 0.3)) / count
        way, aside = 0.36 * size * (np.cos(angle), np.sin(angle)), rng.normal(0, 0.07, 2) * size
        zoom = 85 / np.sqrt(masks[:length].sum() / length)
        for time, share in enumerate(np.linspace(1, -1, length)):
            place = size / 2 + share * way + (1 - abs(share)) * aside
            middle = np.argwhere(masks[time, ::4, ::4]).mean(axis=0)[::-1] * 4
            affine = np.column_stack([zoom * np.eye(2), place - zoom * middle])
            mask = cv2.warpAffine(masks[time] * np.uint8(255), affine, size) > 127
            frames[time, mask] = cv2.warpAffine(source[time], affine, size)[mask]
            truth[time, mask] = label
    return frames, truth


def report(title: str, clips: Iterator[tuple[str, Sequence]]) -> None:
    rows = []
    for name, (frames, truth) in clips:
        mtlab.track_object(frames[:3], truth[0] == 1)  # imports and compilation
        track, wall, cpu = timed(mtlab.track_object, frames, truth[0])
        times = (round(each / len(frames)) for each in (wall, cpu))
        rows.append((name, *identity_scores(track.masks, truth), *times))
    header = ["Clip", "J", "Switches", "Wrong at the end", "ms a frame", "CPU ms"]
    print_table(title, header, rows)


def crowd(_: Path | None) -> None:
    kinds = {"straight paths": {}, "jittering, σ = 1": {"wander": 1}, "deforming": {"wobble": 0.25}}
    report("200 discs", ((name, discs(1, **options)) for name, options in kinds.items()))


def cross(folder: Path | None) -> None:
    if folder is not None:
        found = read_sequences(find_sequences(folder))
        sequences = [(frames[:40].copy(), masks[:40].copy()) for _, (frames, masks) in found]
        layouts = [(3, 1), (3, 2), (7, 3), (7, 4)]
        clips = ((f"{n} objects, seed {seed}", crossing(sequences, seed, n)) for n, seed in layouts)
        report("Pasted objects that cross", clips)


def drift(_: Path | None, length: int = 2000) -> None:
    """A plain blue disc circles over still ground, in coarse MPEG-4."""
    back, rows = ground((120, 160), np.random.default_rng(0)).astype(np.uint8), []
    for radius in (12, 30):
        with tempfile.TemporaryDirectory() as folder:
            path, masks = Path(folder, "disc.mp4"), np.zeros((length, 120, 160), np.uint8)
            with av.open(path, "w") as file:
                stream = file.add_stream("mpeg4", 25, width=160, height=120, bit_rate=40_000)
                for time, mask in enumerate(masks):
                    centre = round(80 + 40 * np.cos(time / 30)), round(60 + 22 * np.sin(time / 19))
                    cv2.circle(mask, centre, radius, 1, -1)
                    frame = np.where(mask[..., None], np.uint8([40, 60, 230]), back)
                    file.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
                file.mux(stream.encode())
            steps = mtlab.iter_tracking(mtlab.iter_frames(path), masks[0])
            errors = 100 * (np.array([step.rows[0]["area"] for step in steps]) / masks[0].sum() - 1)
        rows.append((radius, errors[-100:].mean(), errors.min(), errors.max()))
    header = ["Radius", "Last 100 frames", "Lowest", "Highest"]
    print_table(f"Error of a disc's area in {length} frames, %", header, rows, digits=1)


def main() -> None:
    parts = {"discs": crowd, "drift": drift, "crossing": cross}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--davis", type=Path, metavar="FOLDER")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for part in arguments.only:
        parts[part](arguments.davis)


if __name__ == "__main__":
    main()
