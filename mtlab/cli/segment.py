"""Split a clip into regions that move differently.

Writes labels.png, overlay.png, confidence.png, classes.json and models/; with --moving, labels/,
overlay.mp4, area.png and paths.png. Both come with measurements.csv, camera.csv and run.json.
"""

import argparse

from mtlab.cli.jobs import add_clip_arguments, run_job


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
    add("--features", metavar="FILE", help="your own channels as evidence: .npy, picture or stack")
    add(
        "--no-steady",
        dest="steady",
        action="store_false",
        help="leave camera motion and changes of light in the frames",
    )
    add("--block-size", type=int, metavar="N", help="the side of the first blocks, in pixels")
    add("--window", type=int, metavar="N", help="the side of the motion window (default: 3)")
    add("--noise-floor", type=float, metavar="X", help="the weakest gradient that counts")
    add("--dead-zone", type=float, metavar="X", help="the speed below which a pixel is still")
    add("--reduction", type=int, metavar="N", help="the factor by which frames are shrunk")


def run(arguments: argparse.Namespace) -> int:
    from mtlab.runs.segment import SegmentJob

    inputs = {
        role: getattr(arguments, role) for role in ("scribbles", "mask", "features", "library")
    }
    return run_job(SegmentJob, arguments, inputs)


def _classes(text: str) -> int | str:
    if text != "auto" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number or 'auto', not {text!r}")
    return text if text == "auto" else int(text)
