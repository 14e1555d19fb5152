"""What ``segment`` and ``track`` share: their options, and running on one clip or many."""

import argparse
import sys
from typing import TYPE_CHECKING

from mtlab.cli.common import (
    add_worker_arguments,
    clip_names,
    compile_notice,
    one_line,
    report_failures,
)

if TYPE_CHECKING:
    from mtlab.runs.job import Job


def add_clip_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of a command that works on clips."""
    add = parser.add_argument
    text = "a video, a TIFF stack, a .npy file, or a folder of frames or of videos"
    add("clips", nargs="+", metavar="CLIP", help=text)
    add("-o", "--output", metavar="DIR", required=True, help="the folder for the results")
    add("--start", type=int, metavar="N", help="the first frame to use, counted from 0")
    add("--stop", type=int, metavar="N", help="the frame to stop before (default: the end)")
    add("--method", choices=("default", "paper"), help="'paper' uses the paper's method")
    add("--smoothness", type=float, metavar="X", help="higher gives shorter outlines (default: 1)")
    add(
        "--export",
        nargs="+",
        action="extend",
        choices=("tif", "rois", "coco", "mot"),
        help="also write the labels as a TIFF stack, ImageJ ROIs, COCO JSON or MOT text",
    )
    add = parser.add_argument_group("parts of a hyperstack, by number or name").add_argument
    add("--channel", type=_channels, metavar="C", help="the channel, or several as 0,2")
    add("--plane", metavar="Z", help="the plane of focus")
    add("--series", metavar="S", help="the series, such as a stage position or a camera")
    add = parser.add_argument_group("units of measurements.csv (default: the file's)").add_argument
    add("--pixel-size", type=float, metavar="X", help="the width of a pixel")
    add("--unit", metavar="NAME", help="the unit of that width, such as µm")
    add("--frame-interval", type=float, metavar="SECONDS", help="the time from frame to frame")
    text = "Each gets a folder in DIR. In the name of a FILE, {name} stands for the clip's name."
    add_worker_arguments(parser.add_argument_group("many clips", text))


def run_job(kind: "type[Job]", arguments: argparse.Namespace, inputs: dict[str, str | None]) -> int:
    """Run a job with the options that were given and are among its parameters."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    job = kind(**{name: given[name] for name in given.keys() & kind().parameters()})
    paths = {role: path for role, path in inputs.items() if path is not None}
    clips = clip_names(arguments.clips)
    if (
        len(clips) > 1
        or clips != arguments.clips
        or any("{name}" in path for path in paths.values())
        or given.keys() & {"workers", "scheduler", "timeout"}
    ):
        return _run_batch(job, clips, paths, arguments)
    with compile_notice():
        _, summary = job.run({"clip": clips[0], **paths}, arguments.output)
    print(one_line(f"{summary}; results are in {arguments.output}"))
    return 0


def _channels(text: str) -> str | list[str]:
    return text.split(",") if "," in text else text


def _run_batch(
    job: "Job", clips: list[str], inputs: dict[str, str], arguments: argparse.Namespace
) -> int:
    from mtlab.io.files import local_path
    from mtlab.sweeps.batch import run_batch
    from mtlab.sweeps.dispatch import Dispatcher

    dispatcher = Dispatcher(arguments.workers, arguments.scheduler, arguments.timeout)
    rows = run_batch(job, clips, inputs, local_path(arguments.output), dispatcher)
    for row in rows:
        if row["notes"]:
            print(one_line(f"mtlab: note: {row['clip']}: {row['notes']}"), file=sys.stderr)
    failures = [f"{r['clip']} {r['status']}: {r['error']}" for r in rows if r["status"] != "done"]
    reused = sum(row["reused"] for row in rows)
    return report_failures(failures, len(rows), reused, "clips", arguments.output)
