"""Model matching on photographs: IoU and time beside the peers, as Markdown tables.

    python -m benchmarks.stills FOLDER [--only peers forces starts]

FOLDER holds a folder for each photograph, with image.*, truth.png (255 is the object, 128 is not
scored), model.png (the region that the model is fitted on) and start.png.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

import mtlab
from benchmarks import contour_peers as peers
from benchmarks.measure import print_table, timed
from mtlab.contour import TERMS

Method = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Still(NamedTuple):
    image: np.ndarray
    region: np.ndarray
    start: np.ndarray
    truth: np.ndarray

    def score(self, mask: np.ndarray) -> float:
        return mtlab.iou(mask[self.truth != 128], self.truth[self.truth != 128])


def read_still(folder: Path) -> Still:
    image = np.array(Image.open(next(folder.glob("image.*"))).convert("RGB"))
    region, start, truth = (
        np.array(Image.open(folder / f"{name}.png").convert("L"))
        for name in ("model", "start", "truth")
    )
    return Still(image, region > 0, start > 0, truth)


def match(image: np.ndarray, region: np.ndarray, start: np.ndarray, **options: str) -> np.ndarray:
    return mtlab.match_region(image, mtlab.RegionModel.fit(image, region), start, **options).mask


def match_copy(image: np.ndarray, region: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Fit on a mirrored, shrunk and recompressed copy, so that no pixel can be known by heart."""
    copy, marked = (
        cv2.resize(np.uint8(each[:, ::-1]), None, fx=0.85, fy=0.85) for each in (image, region)
    )
    copy = cv2.imdecode(cv2.imencode(".jpg", copy, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], -1)
    return mtlab.match_region(image, mtlab.RegionModel.fit(copy, marked), start).mask


METHODS: dict[str, Method] = {
    "mtlab, default": match,
    "mtlab, default, model from an altered copy": match_copy,
    "mtlab, paper": partial(match, method="paper"),
    "OpenCV GrabCut": peers.grabcut,
    "SimpleITK threshold level set": peers.itk_level_set,
    "scikit-image `chan_vese`": peers.chan_vese,
    "`chan_vese` from its own checkerboard": partial(peers.chan_vese, from_start=False),
}


def compare_peers(stills: list[Still]) -> None:
    results: dict[str, list] = {name: [] for name in METHODS}
    for method in METHODS.values():
        method(*(each[::4, ::4].copy() for each in stills[0][:3]))  # imports and compilation
    for still in stills:
        for name, method in METHODS.items():
            mask, wall, cpu = timed(method, *still[:3])
            results[name].append((still.score(mask), wall, cpu))
    rows = []
    for name, values in results.items():
        scores, wall, cpu = np.transpose(values)
        rows.append((name, scores.mean(), scores.min(), round(wall.mean()), round(cpu.mean())))
    header = ["Method", "Mean IoU", "Lowest IoU", "ms an image", "CPU ms"]
    print_table(f"{len(stills)} photographs", header, rows)


def compare_forces(stills: list[Still]) -> None:
    def mean(**options: str) -> float:
        return float(np.mean([still.score(match(*still[:3], **options)) for still in stills]))

    rows = ((t, mean(terms=t, method="paper"), mean(terms=t)) for t in TERMS)
    print_table("The four forces", ["Force", "IoU, paper", "IoU, default"], rows)


def compare_starts(stills: list[Still]) -> None:
    scores = []
    for still in stills:
        inside = np.uint8(still.truth == 255)
        left, top, width, height = cv2.boundingRect(inside)
        pad = int(0.04 * np.sqrt(width * height)) + 2
        box = (max(left - pad, 1), max(top - pad, 1), width + 2 * pad, height + 2 * pad)
        scribbles = scribbles_for(inside)
        masks = (
            *(method(still.image, box) for method in (mtlab.mask_from_box, peers.grabcut_box)),
            mtlab.mask_from_scribbles(still.image, scribbles),
            peers.grabcut_scribbles(still.image, scribbles),
        )
        scores.append([still.score(mask) for mask in masks])
    names = (
        *("`mask_from_box`", "OpenCV GrabCut from the same box"),
        *("`mask_from_scribbles`", "OpenCV GrabCut from the same scribbles"),
    )
    print_table("First masks", ["From", "IoU"], zip(names, np.mean(scores, axis=0), strict=True))


def scribbles_for(inside: np.ndarray) -> np.ndarray:
    """A cross through the object's deepest point, and a loose loop around it."""
    depth, distance = (cv2.distanceTransform(s, cv2.DIST_L2, 3) for s in (inside, 1 - inside))
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    marks = np.zeros_like(inside)
    marks[row - 1 : row + 2] = marks[:, column - 1 : column + 2] = 2
    marks *= depth > depth.max() / 4
    marks[np.abs(distance - 0.35 * np.sqrt(inside.sum())) < 1.5] = 1
    return marks


def main() -> None:
    parts = {"peers": compare_peers, "forces": compare_forces, "starts": compare_starts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    stills = [read_still(truth.parent) for truth in sorted(arguments.folder.glob("*/truth.png"))]
    if not stills:
        parser.error(f"no */truth.png in {arguments.folder}")
    for part in arguments.only:
        parts[part](stills)


if __name__ == "__main__":
    main()
