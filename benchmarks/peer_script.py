"""The commands' jobs as a bare OpenCV script: ``JOB CLIP FOLDER [MASK]``."""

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


if __name__ == "__main__":
    main(*sys.argv[1:])
