"""Split a clip into regions that move differently.

Writes labels.png, overlay.png, confidence.png, classes.json, models/, measurements.csv and
run.json; with --moving, labels/, overlay.mp4, measurements.csv, area.png, paths.png and run.json.
"""

import argparse

from mtlab.cli.common import add_clip_arguments, run_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_clip_arguments(parser)
    add = parser.add_argument
    add("--classes", type=_classes, metavar="N", help="how many textures, or 'auto' (default: 2)")
    add("--moving", action="store_true", help="follow boundaries that move: labels for each frame")
    add("--scribbles", metavar="FILE", help="a picture with strokes of one colour for each class")
    add("--mask", metavar="FILE", help="a mask of the pixels to leave out")
    add(
        "--learn", nargs="+", metavar="NAME", help="name the classes, and save them as library.json"
    )
    add("--library", metavar="FILE", help="name each class by the nearest texture of a library")
    add("--block-size", type=int, metavar="N", help="the side of the first blocks, in pixels")
    add("--window", type=int, metavar="N", help="the side of the motion window (default: 3)")
    add("--noise-floor", type=float, metavar="X", help="the weakest gradient that counts")
    add("--dead-zone", type=float, metavar="X", help="the speed below which a pixel is still")
    add("--reduction", type=int, metavar="N", help="the factor by which frames are shrunk")


def run(arguments: argparse.Namespace) -> int:
    from mtlab.runs.segment import SegmentJob

    inputs = {role: getattr(arguments, role) for role in ("scribbles", "mask", "library")}
    return run_job(SegmentJob, arguments, inputs)


def _classes(text: str) -> int | str:
    if text != "auto" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number or 'auto', not {text!r}")
    return text if text == "auto" else int(text)
