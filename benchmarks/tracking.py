"""Tracking on DAVIS-style sequences: J, boundary F and time beside the peer, as Markdown tables.

    python -m benchmarks.tracking FOLDER [--only peers variations stages paper]
        [--sequences NAME...]

FOLDER holds <name>/frames/ and <name>/masks/, or is DAVIS's own root, with JPEGImages/480p/<name>/
and Annotations/480p/<name>/. Every label of a mask counts as the one object, as in DAVIS 2016.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import mtlab
from benchmarks.contour_peers import flow_and_grabcut
from benchmarks.measure import print_table, timed

Sequence = tuple[np.ndarray, np.ndarray]
Folders = dict[str, tuple[Path, Path]]


def find_sequences(root: Path) -> Folders:
    own = {f.parent.name: (f, f.parent / "masks") for f in sorted(root.glob("*/frames"))}
    davis = sorted(root.glob("JPEGImages/480p/*/"))
    return own or {f.name: (f, root / "Annotations" / "480p" / f.name) for f in davis}


def read_sequences(folders: Folders) -> Iterator[tuple[str, Sequence]]:
    for name, (frames, masks) in folders.items():
        truth = np.array([mtlab.read_mask(path) > 0 for path in sorted(masks.glob("*.png"))])
        yield name, (np.asarray(mtlab.read_video(frames)), truth)


def boundary_f(mask: np.ndarray, truth: np.ndarray) -> float:
    """The F measure of the two outlines, within 0.8% of the diagonal (Perazzi et al., 2016)."""
    found, true = (
        cv2.dilate(m, np.ones((2, 2)), anchor=(0, 0))
        != cv2.erode(m, np.ones((2, 2)), anchor=(0, 0))
        for m in (np.uint8(mask), np.uint8(truth))
    )
    if not (found.any() and true.any()):
        return float(found.any() == true.any())
    tolerance = np.ceil(0.008 * np.hypot(*mask.shape))
    precision, recall = (
        np.mean(cv2.distanceTransform(np.uint8(~other), cv2.DIST_L2, 5)[one] <= tolerance)
        for one, other in ((found, true), (true, found))
    )
    return 2 * precision * recall / max(precision + recall, 1e-9)


def mean_score(measure: Callable, masks: np.ndarray, truth: np.ndarray) -> float:
    """Without the first and last frame, as DAVIS scores."""
    return float(np.mean([measure(*pair) for pair in zip(masks[1:-1], truth[1:-1], strict=True)]))


def track(frames: np.ndarray, mask: np.ndarray, **options: object) -> np.ndarray:
    return mtlab.track_object(frames, mask, **options).masks


def compare(folders: Folders, methods: dict[str, Callable], stop: int | None = None) -> None:
    results = defaultdict(list)
    for index, (_, sequence) in enumerate(read_sequences(folders)):
        frames, truth = (each[:stop] for each in sequence)
        for name, method in methods.items():
            if index == 0:
                method(frames[:3], truth[0])  # imports and compilation
            masks, wall, cpu = timed(method, frames, truth[0])
            scores = (mean_score(measure, masks, truth) for measure in (mtlab.iou, boundary_f))
            results[name].append((*scores, wall, cpu, len(frames)))
    rows = []
    for name, values in results.items():
        j, f, wall, cpu, count = np.mean(values, axis=0)
        rows.append((name, j, f, f"{wall / count:.1f}", f"{cpu / count:.1f}"))
    print_table(f"{len(folders)} sequences", ["Method", "J", "F", "ms a frame", "CPU ms"], rows)
    by_sequence = np.array([np.array(values)[:, 0] for values in results.values()]).T
    rows = [(name, *scores) for name, scores in zip(folders, by_sequence, strict=True)]
    print_table("J by sequence", ["Sequence", *methods], rows)


def with_noise(frames: np.ndarray, truth: np.ndarray) -> Sequence:
    rng = np.random.default_rng(0)
    noisy = (np.round(frame + rng.normal(0, 25, frame.shape)).clip(0, 255) for frame in frames)
    return np.array([frame.astype(np.uint8) for frame in noisy]), truth


def with_cover(frames: np.ndarray, truth: np.ndarray) -> Sequence:
    """Hide the object in frames 8 to 11 behind a patch of frame 0, turned and recoloured."""
    frames, truth = frames.copy(), truth.copy()
    left, top, width, height = cv2.boundingRect(np.uint8(truth[8:12].any(axis=0)))
    rows, columns = slice(top, top + height), slice(left, left + width)
    frames[8:12, rows, columns], truth[8:12] = frames[0, ::-1, ::-1, ::-1][rows, columns], False
    return frames, truth


def with_dimming(frames: np.ndarray, truth: np.ndarray) -> Sequence:
    dimmed = [cv2.convertScaleAbs(frame, alpha=0.65) for frame in frames[8:]]
    return np.concatenate([frames[:8], dimmed]), truth


VARIATIONS: dict[str, Callable[[np.ndarray, np.ndarray], Sequence]] = {
    "Gaussian noise, σ = 25": with_noise,
    "covered for four frames": with_cover,
    "played backwards": lambda frames, truth: (frames[::-1], truth[::-1]),
    "dimmed to 65% from frame 8": with_dimming,
    "every third frame": lambda frames, truth: (frames[::3], truth[::3]),
    "the green channel alone": lambda frames, truth: (frames[..., 1], truth),
    "transposed, from frame 20": lambda *both: tuple(a[20:].swapaxes(1, 2) for a in both),
}


def vary(folders: Folders) -> None:
    scores = defaultdict(list)
    for _, sequence in read_sequences(folders):
        for name, variation in VARIATIONS.items():
            frames, truth = variation(*sequence)
            scores[name].append(mean_score(mtlab.iou, track(frames, truth[0]), truth))
    rows = ((name, np.mean(values), min(values)) for name, values in scores.items())
    print_table("The default on altered sequences", ["Sequences", "J", "Lowest J"], rows)


STAGES = {
    "all stages": {},
    "no template": {"template": 0},
    "no motion cue": {"motion": 0},
    "no change cue": {"change": 0},
    "no local ratio": {"local": 0},
    "optical flow in every frame": {"undecided": 0},
    "15,000 pixels": {"pixels": 15_000},
}


def without_stages(folders: Folders) -> None:
    scores = defaultdict(list)
    for _, (frames, truth) in read_sequences(folders):
        for name, settings in STAGES.items():
            masks = track(frames, truth[0], method=mtlab.contour.DefaultTracker(**settings))
            scores[name].append(mean_score(mtlab.iou, masks, truth))
    print_table("Stages", ["Tracker", "J"], ((k, np.mean(v)) for k, v in scores.items()))


def main() -> None:
    peers = {"mtlab, default": track, "DIS flow, then GrabCut": flow_and_grabcut}
    parts = {
        "peers": partial(compare, methods=peers),
        "variations": vary,
        "stages": without_stages,
        "paper": partial(compare, methods={"mtlab, paper": partial(track, method="paper")}),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--sequences", nargs="+", metavar="NAME")
    arguments = parser.parse_args()
    found = find_sequences(arguments.folder)
    folders = {name: found[name] for name in found if name in (arguments.sequences or found)}
    if not folders:
        parser.error(f"no such sequences in {arguments.folder}")
    for part in arguments.only:
        parts[part](folders)


if __name__ == "__main__":
    main()
