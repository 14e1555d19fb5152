"""Follow objects through a clip.

Writes masks/00000.png and so on, overlay.mp4, track.csv and run.json.
"""

import argparse

from mtlab.cli.common import add_clip_arguments, run_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_clip_arguments(parser)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--mask", metavar="FILE", help="the objects in the first frame, one label or colour each")


def run(arguments: argparse.Namespace) -> int:
    from mtlab.runs.track import TrackJob

    return run_job(TrackJob, arguments, {"mask": arguments.mask})
