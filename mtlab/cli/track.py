"""Follow objects through a clip.

Writes masks/00000.png and so on, overlay.mp4, track.csv, measurements.csv, area.png, paths.png and
run.json.
"""

import argparse
from pathlib import Path

from mtlab.cli.jobs import add_clip_arguments, run_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_clip_arguments(parser)
    starts = parser.add_argument_group("what to track, in the frame --at (give one)")
    add = starts.add_mutually_exclusive_group(required=True).add_argument
    add("--mask", metavar="FILE", help="the objects, one label or colour each")
    add(
        "--box",
        nargs=4,
        type=int,
        action="append",
        dest="boxes",
        metavar=("LEFT", "TOP", "WIDTH", "HEIGHT"),
        help="a box around an object; repeat it for more objects",
    )
    add(
        "--click",
        nargs=2,
        type=int,
        action="append",
        dest="clicks",
        metavar=("X", "Y"),
        help="a point on an object, which SAM 2 outlines; repeat it for more objects",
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
    add = parser.add_argument_group("tracking").add_argument
    add("--at", type=int, metavar="FRAME", help="track both ways from here (default: --start)")
    add(
        "--correct",
        nargs=2,
        action="append",
        default=[],
        metavar=("FRAME", "FILE"),
        help="the right mask for another frame; repeat it for more frames",
    )
    add(
        "--absent",
        nargs=2,
        type=int,
        action="append",
        metavar=("FRAME", "OBJECT"),
        help="stop looking for an object from this frame on; repeat it for more",
    )
    add("--find-new", action="store_true", help="make new objects of look-alikes that appear")
    add("--guide", choices=["sam2"], help="let a network check the outlines (the extra 'sam')")
    add(
        "--weights",
        type=_weights,
        metavar="DIR",
        help="the network's folder, or its name on the model hub",
    )


def run(arguments: argparse.Namespace) -> int:
    from mtlab.runs.job import CORRECTION
    from mtlab.runs.track import TrackJob

    inputs = {"mask": arguments.mask, "scribbles": arguments.scribbles}
    inputs |= {f"{CORRECTION}{frame}": file for frame, file in arguments.correct}
    return run_job(TrackJob, arguments, inputs)


def _weights(text: str) -> str:
    """A folder is recorded by its full path, so that the run repeats from anywhere."""
    return str(Path(text).resolve()) if Path(text).is_dir() else text
