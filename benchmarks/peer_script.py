"""The commands' jobs as a bare OpenCV script: ``JOB CLIP FOLDER [MASK]``.

It writes masks, an overlay, and a table of area and centroid. ``many JOB FOLDER CLIP...`` loops
over clips, with a process for each core. ``score FOLDER TRUTH`` compares two folders of masks.
"""

import multiprocessing
import os
import sys
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in mtlab's commands: spare threads would spin

import cv2
import numpy as np

from benchmarks import contour_peers, file_peers, textures_baselines


def draw_outline(frame: np.ndarray, mask: np.ndarray) -> None:
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(frame, outlines, -1, (255, 160, 0), 2)


def area_and_centroid(mask: np.ndarray) -> list[float]:
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return [0, np.nan, np.nan]
    moments = cv2.moments(mask[top : top + height, left : left + width])
    area = moments["m00"]
    return [area, left + moments["m10"] / area, top + moments["m01"] / area]


def main(job: str, clip: str, output: str, mask: str = "") -> None:
    frames, folder = file_peers.read_video(Path(clip)), Path(output)
    if job == "segment":
        labels = textures_baselines.flow_kmeans(frames, 2)[None]
    elif job == "moving":
        labels = textures_baselines.flow_kmeans_by_frame(frames, 2)
    else:
        labels = contour_peers.flow_and_grabcut(frames, cv2.imread(mask, cv2.IMREAD_GRAYSCALE) > 0)
    masks = labels.astype(np.uint8)
    file_peers.write_masks(folder, masks)
    np.savetxt(folder / "table.csv", list(map(area_and_centroid, masks)), "%.10g", ",")
    for frame, each in zip(frames, masks, strict=False):
        draw_outline(frame, each)
    if len(masks) == 1:
        cv2.imwrite(folder / "overlay.png", cv2.cvtColor(frames[0], cv2.COLOR_RGB2BGR))
    else:
        file_peers.write_video(folder / "overlay.mp4", frames)


def many(job: str, output: str, *clips: str) -> None:
    Path(output).mkdir()
    calls = [(job, c, f"{output}/{Path(c).stem}", str(Path(c).with_suffix(".png"))) for c in clips]
    with multiprocessing.Pool(cv2.getNumberOfCPUs(), cv2.setNumThreads, [1]) as pool:
        pool.starmap(main, calls, 1)


def score(result: str, truth: str) -> None:
    """Print the mean IoU and boundary F-measure of one object."""
    scores = []
    for file in sorted(Path(truth).glob("*.png")):
        masks = [cv2.imread(f, cv2.IMREAD_GRAYSCALE) > 0 for f in (Path(result, file.name), file)]
        left, top, width, height = cv2.boundingRect((masks[0] | masks[1]).view(np.uint8))
        box = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
        found, true = (mask[box].view(np.uint8) for mask in masks)
        side = 2 * int(np.ceil(0.008 * np.hypot(*masks[0].shape))) + 1
        reach = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
        edges = [cv2.morphologyEx(m, cv2.MORPH_GRADIENT, np.ones((2, 2))) for m in (found, true)]
        precision, recall = (_share(a & cv2.dilate(b, reach), a) for a, b in (edges, edges[::-1]))
        boundary_f = 2 * precision * recall / (precision + recall or 1)
        scores.append([_share(found & true, found | true), boundary_f])
    print(np.mean(scores, axis=0))


def _share(part: np.ndarray, whole: np.ndarray) -> float:
    return cv2.countNonZero(part) / max(cv2.countNonZero(whole), 1)


if __name__ == "__main__":
    if special := {"many": many, "score": score}.get(sys.argv[1]):
        special(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
