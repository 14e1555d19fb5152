"""What runs in a process of its own: installing, starting, the commands and the notebooks."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.footage import Footage
from benchmarks.measure import print_table, process_cost, timed

KERNEL = """
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel()
client.execute_interactive("import mtlab")
manager.shutdown_kernel(now=True)
"""
# What every command pays before its work: the libraries, and one function from numba's cache.
FLOOR = """
import gc
gc.set_threshold(100_000)
import av, cv2, numba
numba.njit(cache=True)(lambda x: x + 1)(1)
gc.freeze()
"""
# Each command, and the job of `peer_script` that does the same.
COMMANDS = {
    "segment CLIP": "segment",
    "segment CLIP --moving": "moving",
    "track CLIP --mask MASK": "track",
    "figures fountain -p source CLIP": "",
    "figures poor-initialisation -p source CLIP -p mask MASK": "",
    "figures noisy-tracking -p source CLIP -p mask MASK": "",
}
mtlab_cost = partial(process_cost, "-m", "mtlab")


def newcomer(clip: Path, mask: Path, folder: Path) -> Iterator[list[object]]:
    if uv := shutil.which("uv"):
        place = {"UV_PROJECT_ENVIRONMENT": str(folder / "venv"), "VIRTUAL_ENV": ""}
        sync = [uv, "sync", "--quiet", "--no-cache", "--no-dev"]
        took = timed(partial(subprocess.run, sync, check=True, env=os.environ | place))[1]
        yield ["`uv sync`, with an empty download cache", took / 1000, ""]
    (floor := folder / "floor.py").write_text(FLOOR)
    costs = {
        "`import numpy`, to compare": partial(process_cost, "-c", "import numpy", runs=9),
        "`import mtlab`": partial(process_cost, "-c", "import mtlab", runs=9),
        "`mtlab --help`": partial(mtlab_cost, "--help", runs=9),
        "Import OpenCV and PyAV, and start numba": partial(process_cost, floor, runs=9),
        "Start a kernel and import mtlab": partial(process_cost, "-c", KERNEL),
        "`mtlab figures`, all six": partial(mtlab_cost, "figures", "-o", folder / "figures"),
    }
    for command, *options in (["segment"], ["track", "--mask", mask]):
        cold = os.environ | {"NUMBA_CACHE_DIR": str(folder / f"{command}-cache")}
        words = command, clip, *options, "-o", folder / f"first-{command}"
        costs[f"First `mtlab {command}`, with an empty compiler cache"] = partial(
            mtlab_cost, *words, runs=1, env=cold
        )
    for name, cost in costs.items():
        wall, peak = cost()
        yield [name, wall, f"{peak:.0f}"]


def commands(small: Footage, large: Footage) -> Iterator[list[object]]:
    for number, (line, job) in enumerate(COMMANDS.items()):
        ours, theirs = [], []
        for footage in (small, large):
            names, out = {"CLIP": footage.video, "MASK": footage.mask}, footage.folder / str(number)
            ours.append(mtlab_cost(*(names.get(w, w) for w in line.split()), "-o", out, runs=3))
            script = "benchmarks.peer_script", job, footage.video, f"{out}-peer", footage.mask
            theirs.append(process_cost("-m", *script, runs=3)[0] if job else "")
        (short, _), (long, peak) = ours
        yield [f"`mtlab {line}`", short, long, f"{long / short:.1f}", f"{peak:.0f}", *theirs]


def report(small: Footage, large: Footage) -> None:
    sizes = ["Small, s", "Large, s"]
    header = ["Command", *sizes, "Growth", "Large, MB", "Script: small, s", "Large, s"]
    print_table("Commands and notebooks", header, commands(small, large), 2)
    steps = newcomer(small.video, small.mask, small.folder)
    print_table("Getting started", ["Step", "Seconds", "MB"], steps, 2)
