"""A rendered stand-in for a microscope's time-lapse, saved as a laboratory would have it."""

from pathlib import Path

import cv2
import numpy as np

from mtlab.io.files import PathLike, local_path, whole_file
from mtlab.io.masks import write_mask

SHAPE, FRAMES = (150, 220), 30
PIXEL_SIZE, INTERVAL = 0.5, 20.0  # µm and s
SPEEDS = (0.02, 0.05, 0.08)  # µm/s, of cells 1, 2 and 3
_STARTS, _HEADINGS = (40 + 35j, 190 + 35j, 30 + 105j), (20, 165, 20)  # pixels and degrees


def write_cells(folder: PathLike) -> Path:
    """Write cells.tif, first-mask.png and truth/ into ``folder``, in place of earlier ones.

    The clip is a 16-bit ImageJ hyperstack of three crawling cells. Channel 0 stains their bodies.
    Channel 1 is a reporter that rises in cell 2, which also spreads. The truth covers every fifth
    frame. Returns the clip's path.
    """
    import tifffile

    place, rng = local_path(folder), np.random.default_rng(0)
    rows, columns = np.indices(SHAPE)
    stack, centres = [], np.array(_STARTS)
    for frame in range(FRAMES):
        labels, light = np.zeros(SHAPE, np.uint8), np.full((2, *SHAPE), 60.0)
        response = 1 / (1 + np.exp((15 - frame) / 2.5))
        turns = np.exp(1j * np.radians(np.add(_HEADINGS, -frame)))
        for label, (centre, turn) in enumerate(zip(centres, turns, strict=True), 1):
            offset = (columns + 1j * rows - centre) / turn
            ruffle = 1 + 0.08 * np.sin(5 * np.angle(offset) + 0.4 * frame + label)
            radius = np.hypot(offset.real / 18, offset.imag / 12) / ruffle
            inside = radius <= 1 + 0.3 * response * (label == 2)
            labels[inside] = label
            light[0][inside] = 150 + 140 * np.exp(-4 * radius[inside] ** 2)
            light[1][inside] = 80 + 200 * response * (label == 2)
        blurred = np.array([cv2.GaussianBlur(channel, (0, 0), 1) for channel in light])
        stack.append(400 + 8 * rng.poisson(blurred))  # the camera's offset and gain
        centres = centres + turns * SPEEDS * INTERVAL / PIXEL_SIZE
        if frame % 5 == 4 or not frame:
            name = f"truth/{frame:05d}.png" if frame else "first-mask.png"
            write_mask(place / name, labels, overwrite=True)
    scale = {"axes": "TCYX", "unit": "um", "finterval": INTERVAL}
    with whole_file(place / "cells.tif", overwrite=True) as draft:
        pixels, density = np.array(stack, np.uint16), (1 / PIXEL_SIZE,) * 2
        tifffile.imwrite(draft, pixels, imagej=True, resolution=density, metadata=scale)
    return place / "cells.tif"
