"""Follow objects through a clip.

Writes masks/00000.png and so on, overlay.mp4, track.csv, measurements.csv, area.png, paths.png and
run.json.
"""

import argparse

from mtlab.cli.common import add_clip_arguments, run_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_clip_arguments(parser)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--mask", metavar="FILE", help="the objects in the first frame, one label or colour each")
    add(
        "--box",
        nargs=4,
        type=int,
        action="append",
        dest="boxes",
        metavar=("LEFT", "TOP", "WIDTH", "HEIGHT"),
        help="a box around an object in the first frame; repeat it for more objects",
    )
    add("--scribbles", metavar="FILE", help="strokes: label 1 on the background, 2... on objects")
    add(
        "--from-motion",
        nargs="?",
        type=int,
        const=1,
        metavar="N",
        help="for a still camera: start from the N largest things that move (default: 1)",
    )
    parser.add_argument(
        "--correct",
        nargs=2,
        action="append",
        default=[],
        metavar=("FRAME", "FILE"),
        help="the right mask for a later frame; repeat it for more frames",
    )


def run(arguments: argparse.Namespace) -> int:
    from mtlab.runs.job import CORRECTION
    from mtlab.runs.track import TrackJob

    inputs = {"mask": arguments.mask, "scribbles": arguments.scribbles}
    inputs |= {f"{CORRECTION}{frame}": file for frame, file in arguments.correct}
    return run_job(TrackJob, arguments, inputs)
