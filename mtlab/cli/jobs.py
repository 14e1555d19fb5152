"""What ``segment`` and ``track`` share: their options, and running on one clip or many."""

import argparse
import sys
from typing import Any

from mtlab.cli.common import (
    add_worker_arguments,
    compile_notice,
    expanded,
    one_line,
    report_failures,
)


def add_clip_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of a command that works on clips."""
    add = parser.add_argument
    add(
        "clips", nargs="+", metavar="CLIP", help="a video, a folder of frames, a TIFF stack or .npy"
    )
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
    add = parser.add_argument_group(
        "parts of a hyperstack or folder, by number or name"
    ).add_argument
    add("--channel", type=_channels, metavar="C", help="the channel, or several as 0,2")
    add("--plane", metavar="Z", help="the plane of focus")
    add("--series", metavar="S", help="the series, such as a stage position or a camera")
    add = parser.add_argument_group("units of measurements.csv (default: the file's)").add_argument
    add("--pixel-size", type=float, metavar="X", help="the width of a pixel")
    add("--unit", metavar="NAME", help="the unit of that width, such as µm")
    add("--frame-interval", type=float, metavar="SECONDS", help="the time from frame to frame")
    text = "Each gets a folder in DIR. In the name of a FILE, {name} stands for the clip's name."
    add_worker_arguments(parser.add_argument_group("many clips", text))


def run_job(kind: Any, arguments: argparse.Namespace, inputs: dict[str, str | None]) -> int:
    """Run a job with the options that were given and are among its parameters."""
    options = {k: v for k, v in vars(arguments).items() if k in kind.__dataclass_fields__}
    job = kind(**{name: value for name, value in options.items() if value is not None})
    paths = {role: path for role, path in inputs.items() if path is not None}
    where = arguments.workers, arguments.scheduler, arguments.timeout
    arguments.clips = expanded(arguments.clips)
    has_placeholder = any("{name}" in path for path in paths.values())
    if len(arguments.clips) > 1 or has_placeholder or any(each is not None for each in where):
        return _run_batch(job, arguments, paths, where)
    with compile_notice():
        _, summary = job.run({"clip": arguments.clips[0], **paths}, arguments.output)
    print(one_line(f"{summary}; results are in {arguments.output}"))
    return 0


def _channels(text: str) -> str | list[str]:
    return text.split(",") if "," in text else text


def _run_batch(job: Any, arguments: argparse.Namespace, inputs: dict[str, str], where: Any) -> int:
    from mtlab.io.files import local_path
    from mtlab.sweeps.batch import run_batch
    from mtlab.sweeps.dispatch import Dispatcher

    rows = run_batch(job, arguments.clips, inputs, local_path(arguments.output), Dispatcher(*where))
    for row in rows:
        if row["notes"]:
            print(one_line(f"mtlab: note: {row['clip']}: {row['notes']}"), file=sys.stderr)
    failures = [f"{r['clip']} {r['status']}: {r['error']}" for r in rows if r["status"] != "done"]
    reused = sum(row["reused"] for row in rows)
    return report_failures(failures, len(rows), reused, "clips", arguments.output)
