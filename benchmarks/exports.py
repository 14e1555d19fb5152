"""What each export costs, beside a script that uses the format's own library.

Run ``python -m benchmarks.exports`` in the checkout.
"""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import roifile
import tifffile
from pycocotools import mask as rle
from scipy.ndimage import find_objects

import mtlab
from benchmarks.measure import print_table, race
from mtlab import scenes

LARGE = (1012, 759)  # ten times the pixels of a scene


def boxes(stack: np.ndarray) -> Iterator[tuple[int, int, tuple[slice, slice]]]:
    for frame, labels in enumerate(stack):
        yield from ((frame, k, box) for k, box in enumerate(find_objects(labels), 1) if box)


def by_tifffile(path: Path, stack: np.ndarray) -> None:
    options = {"compression": "zlib", "compressionargs": {"level": 1}}
    tifffile.imwrite(path, stack, imagej=True, metadata={"axes": "TYX"}, **options)


def by_roifile(path: Path, stack: np.ndarray) -> None:
    """Outer contours through the pixels' centres, so holes and half the rim are lost."""
    rois = []
    for frame, label, box in boxes(stack):
        mask, corner = (stack[frame][box] == label).view(np.uint8), (box[1].start, box[0].start)
        rings = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner)[0]
        for part, ring in enumerate(rings):
            name = f"{frame}-{label}-{part}"
            rois.append(roifile.ImagejRoi.frompoints(ring[:, 0], name=name, t=frame))
    roifile.roiwrite(path, rois, mode="w")


def by_pycocotools(path: Path, stack: np.ndarray) -> None:
    annotations, numbers = [], range(1, stack.max() + 1)
    for frame, labels in enumerate(map(np.asfortranarray, stack)):
        for label in numbers:
            code = rle.encode((labels == label).view(np.uint8))
            if area := int(rle.area(code)):
                facts = {"id": len(annotations), "image_id": frame, "track_id": label, "area": area}
                outline = code | {"counts": code["counts"].decode()}
                annotations.append(
                    facts | {"bbox": rle.toBbox(code).tolist(), "segmentation": outline}
                )
    path.write_text(json.dumps({"annotations": annotations}))


def by_scipy(path: Path, stack: np.ndarray) -> None:
    lines = (
        f"{frame + 1},{k},{x.start + 1},{y.start + 1},{x.stop - x.start},{y.stop - y.start},1\n"
        for frame, k, (y, x) in boxes(stack)
    )
    path.write_text("".join(lines))


PEERS = {
    "Label stack": (".tif", "tifffile", by_tifffile),
    "ROIs": (".zip", "OpenCV, roifile", by_roifile),
    "COCO": (".json", "pycocotools", by_pycocotools),
    "MOT": (".txt", "SciPy", by_scipy),
}


def rows(folder: Path) -> Iterator[list[object]]:
    small = scenes.load("object", n_frames=24).objects
    large = np.array([cv2.resize(each, LARGE, interpolation=cv2.INTER_NEAREST) for each in small])
    for name, (suffix, library, peer) in PEERS.items():
        write = partial(mtlab.write_masks, folder / f"ours{suffix}", overwrite=True)
        works = write, partial(peer, folder / f"theirs{suffix}")
        times = [race(*(partial(work, stack) for work in works)) for stack in (small, large)]
        ours, theirs = 1000 * np.transpose(times)
        yield [name, *ours, library, *theirs]


def main() -> None:
    sizes = ["Small, ms", "Large, ms"]
    with tempfile.TemporaryDirectory() as folder:
        print_table("Exports", ["Format", *sizes, "Peer", *sizes], rows(Path(folder)), digits=1)


if __name__ == "__main__":
    main()
