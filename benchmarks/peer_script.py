"""The commands' jobs as a bare OpenCV script: ``JOB CLIP FOLDER [MASK]``.

``many JOB FOLDER CLIP...`` loops over clips, with a process for each core.
"""

import multiprocessing
import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks import contour_peers, file_peers, textures_baselines


def outlined(frame: np.ndarray, labels: np.ndarray) -> np.ndarray:
    outlines = cv2.findContours(labels.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(frame.copy(), outlines, -1, (255, 160, 0), 2)


def main(job: str, clip: str, output: str, mask: str = "") -> None:
    frames, folder = file_peers.read_video(Path(clip)), Path(output)
    if job == "segment":
        labels = textures_baselines.flow_kmeans(frames, 2)[None]
    elif job == "moving":
        labels = textures_baselines.flow_kmeans_by_frame(frames, 2)
    else:
        labels = contour_peers.flow_and_grabcut(frames, cv2.imread(mask, cv2.IMREAD_GRAYSCALE) > 0)
    file_peers.write_masks(folder, labels)
    overlays = np.array(list(map(outlined, frames, labels)))
    if len(overlays) == 1:
        cv2.imwrite(folder / "overlay.png", overlays[0])
    else:
        file_peers.write_video(folder / "overlay.mp4", overlays)


def many(job: str, output: str, *clips: str) -> None:
    Path(output).mkdir()
    calls = [(job, c, f"{output}/{Path(c).stem}", str(Path(c).with_suffix(".png"))) for c in clips]
    with multiprocessing.Pool(cv2.getNumberOfCPUs(), cv2.setNumThreads, [1]) as pool:
        pool.starmap(main, calls, 1)


if __name__ == "__main__":
    if sys.argv[1] == "many":
        many(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
