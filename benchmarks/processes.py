"""What runs in a process of its own: installing, starting, the commands and the notebooks."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import print_table, process_cost, timed

KERNEL = """
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel()
client.execute_interactive("import mtlab")
manager.shutdown_kernel(now=True)
"""
mtlab_cost = partial(process_cost, "-m", "mtlab")


def newcomer(clip: Path, mask: Path, folder: Path) -> Iterator[list[object]]:
    if uv := shutil.which("uv"):
        place = {"UV_PROJECT_ENVIRONMENT": str(folder / "venv"), "VIRTUAL_ENV": ""}
        sync = [uv, "sync", "--quiet", "--no-cache", "--no-dev"]
        took = timed(partial(subprocess.run, sync, check=True, env=os.environ | place))[1]
        yield ["`uv sync`, with an empty download cache", took / 1000, ""]
    costs = {
        "`import numpy`, to compare": partial(process_cost, "-c", "import numpy", runs=9),
        "`import mtlab`": partial(process_cost, "-c", "import mtlab", runs=9),
        "`mtlab --help`": partial(mtlab_cost, "--help", runs=9),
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


def commands(inputs: list[tuple[Path, Path]], folder: Path) -> Iterator[list[object]]:
    lines = [
        "segment CLIP",
        "segment CLIP --moving",
        "track CLIP --mask MASK",
        "figures fountain -p source CLIP",
        "figures poor-initialisation -p source CLIP -p mask MASK",
        "figures noisy-tracking -p source CLIP -p mask MASK",
    ]
    for number, line in enumerate(lines):
        small, large = (
            mtlab_cost(
                *({"CLIP": clip, "MASK": mask}.get(w, w) for w in line.split()),
                "-o",
                folder / f"{clip.stem}-{number}",
            )
            for clip, mask in inputs
        )
        yield [
            f"`mtlab {line}`",
            small[0],
            large[0],
            f"{large[0] / small[0]:.1f}",
            f"{large[1]:.0f}",
        ]


def report(inputs: list[tuple[Path, Path]], folder: Path) -> None:
    header = ["Command", "Small, s", "Large, s", "Growth", "Large, MB"]
    print_table("Commands and notebooks", header, commands(inputs, folder), 1)
    print_table("Getting started", ["Step", "Seconds", "MB"], newcomer(*inputs[0], folder), 2)
