"""What measuring and scoring a long 720p clip cost, beside tracking it and beside peers.

Run ``python -m benchmarks.measuring`` in the checkout.
"""

import argparse
import itertools
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator

import cv2
import numpy as np
from skimage.measure import regionprops_table
from skimage.morphology import disk

import mtlab
from benchmarks.measure import allocated, print_table, timed
from mtlab import scenes

SIZE = (1280, 720)
PROPERTIES = (
    *("area", "centroid", "perimeter_crofton", "axis_major_length", "axis_minor_length"),
    *("orientation", "eccentricity", "intensity_mean"),
)


def played(pictures: list[np.ndarray], count: int) -> Iterator[np.ndarray]:
    """Forwards and backwards, for ``count`` frames."""
    return itertools.islice(itertools.cycle(pictures + pictures[-2:0:-1]), count)


def by_regionprops(masks: Iterable[np.ndarray], frames: Iterable[np.ndarray]) -> list[object]:
    pairs = zip(masks, frames, strict=True)
    return [regionprops_table(mask.view(np.uint8), frame, PROPERTIES) for mask, frame in pairs]


def by_dilation(masks: Iterable[np.ndarray], truths: Iterable[np.ndarray]) -> list[object]:
    """IoU, and the precision and recall of the outlines by OpenCV's dilation around the object."""
    reach, scores = disk(math.ceil(0.008 * math.hypot(*SIZE))), []
    for mask, truth in zip(masks, truths, strict=True):
        left, top, width, height = cv2.boundingRect((mask | truth).view(np.uint8))
        box = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
        parts = [each[box].view(np.uint8) for each in (mask, truth)]
        edges = [cv2.morphologyEx(p, cv2.MORPH_GRADIENT, np.ones((2, 2))) for p in parts]
        near = [cv2.dilate(edge, reach) for edge in edges]
        shares = [
            np.count_nonzero(edges[k] & near[1 - k]) / np.count_nonzero(edges[k]) for k in (0, 1)
        ]
        scores.append(
            [np.count_nonzero(parts[0] & parts[1]) / np.count_nonzero(parts[0] | parts[1]), *shares]
        )
    return scores


def rows(count: int) -> Iterator[list[object]]:
    scene = scenes.load("cup", n_frames=20)
    frames = [cv2.resize(np.asarray(frame), SIZE) for frame in scene.frames]
    first = cv2.resize(np.uint8(scene.mask), SIZE) > 0
    masks = list(mtlab.track_object(frames, first).masks)
    truths = [np.roll(mask, (4, 15), (0, 1)) for mask in masks]
    works: dict[str, Callable[[int], object]] = {
        "`iter_tracking`": lambda n: deque(mtlab.iter_tracking(played(frames, n), first), 0),
        "`measure`": lambda n: mtlab.measure(played(masks, n), played(frames, n)),
        "Peer: `regionprops_table`": lambda n: by_regionprops(played(masks, n), played(frames, n)),
        "`score`": lambda n: mtlab.score(played(masks, n), played(truths, n)),
        "Peer: OpenCV's dilation": lambda n: by_dilation(played(masks, n), played(truths, n)),
    }
    for name, work in works.items():
        work(3)
        _, wall, cpu = timed(work, count)
        peaks: list[object] = ["", ""]
        if name in ("`measure`", "`score`"):
            peaks = [allocated(lambda n=n, work=work: work(n)) for n in (count // 10, count)]
        yield [name, wall / 1000, cpu / 1000, *peaks]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=1000)
    count = parser.parse_args().frames
    header = ["Work", "Seconds", "CPU seconds", f"MB for {count // 10} frames", f"MB for {count}"]
    print_table(f"{count} frames of 720p", header, rows(count), digits=2)


if __name__ == "__main__":
    main()
