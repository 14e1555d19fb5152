"""What runs in a process of its own: installing, starting, the commands and the notebooks."""

import compileall
import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import mtlab
from benchmarks.footage import Footage
from benchmarks.measure import print_table, process_cost, timed
from mtlab.scenes import bundled_folder

KERNEL = """
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel()
client.execute_interactive("import mtlab")
manager.shutdown_kernel(now=True)
"""
# What every command pays before its work: the libraries, and one function from numba's cache.
FLOOR = """
import gc, os
from mtlab.runs.process import start_numba, tune_process
os.environ["OPENBLAS_NUM_THREADS"] = "1"
tune_process()
start_numba()
import av, cv2
gc.freeze()
"""
# Each command, and the arguments with which `peer_script` does the same.
COMMANDS = {
    "segment CLIP": "segment CLIP OUT",
    "segment CLIP --moving": "moving CLIP OUT",
    "track CLIP --mask MASK": "track CLIP OUT MASK",
    "score RESULT TRUTH": "score RESULT TRUTH",
    "figures fountain -p source CLIP": "",
    "figures poor-initialisation -p source CLIP -p mask MASK": "",
    "figures noisy-tracking -p source CLIP -p mask MASK": "",
}
LESSON = "lesson-4-graph-cuts"
mtlab_cost = partial(process_cost, "-m", "mtlab")


def write_bytecode() -> None:
    """As an installer does. Under PYTHONDONTWRITEBYTECODE, each process would compile anew."""
    for folder in (*mtlab.__path__, Path(__file__).parent):
        compileall.compile_dir(folder, quiet=1)


def newcomer(clip: Path, mask: Path, folder: Path) -> Iterator[list[object]]:
    if uv := shutil.which("uv"):
        place = {"UV_PROJECT_ENVIRONMENT": str(folder / "venv"), "VIRTUAL_ENV": ""}
        sync = [uv, "sync", "--quiet", "--no-cache", "--no-dev"]
        took = timed(partial(subprocess.run, sync, check=True, env=os.environ | place))[1]
        yield ["`uv sync`, with an empty download cache", took / 1000, ""]
    lesson = bundled_folder("notebooks") / f"{LESSON}.ipynb"
    convert = "-m", "nbconvert", "--execute", "--to", "html", "--output-dir", folder, lesson
    costs = {
        "`import numpy`, to compare": partial(process_cost, "-c", "import numpy", runs=9),
        "`import mtlab`": partial(process_cost, "-c", "import mtlab", runs=9),
        "`mtlab --help`": partial(mtlab_cost, "--help", runs=9),
        "Import OpenCV and PyAV, and start numba": partial(process_cost, "-c", FLOOR, runs=9),
        "Start a kernel and import mtlab": partial(process_cost, "-c", KERNEL),
        "`mtlab figures`, all six": partial(mtlab_cost, "figures", "-o", folder / "figures"),
        "`mtlab export`, one lesson": partial(mtlab_cost, "export", LESSON, "-o", folder / "page"),
        "`jupyter nbconvert --execute` on it, to compare": partial(process_cost, *convert),
        "`mtlab export`, every notebook": partial(
            mtlab_cost, "export", "-o", folder / "pages", runs=1
        ),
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
    for footage in (small, large):
        masks = mtlab.track_object(footage.frames, footage.region).masks
        mtlab.write_masks(footage.folder / "result", masks)
        mtlab.write_masks(footage.folder / "truth", np.roll(masks, 3, axis=2))
    for number, (line, job) in enumerate(COMMANDS.items()):
        (short, _, *peer), (long, peak, *long_peer) = (
            side_by_side(line, job, footage, footage.folder / str(number))
            for footage in (small, large)
        )
        theirs = [*peer, *long_peer] or ["", ""]
        yield [f"`mtlab {line}`", short, long, f"{long / short:.1f}", f"{peak:.0f}", *theirs]


def side_by_side(line: str, job: str, footage: Footage, out: Path) -> list[float]:
    """The least seconds and megabytes of a command, and the seconds of the script, in turns."""
    names = {"CLIP": footage.video, "MASK": footage.mask, "OUT": f"{out}-peer"}
    names |= {"RESULT": footage.folder / "result", "TRUTH": footage.folder / "truth"}
    ours, theirs = ([names.get(word, word) for word in text.split()] for text in (line, job))
    turns = []
    for _ in range(3):
        turns.append([*mtlab_cost(*ours, "-o", out, runs=1)])
        if job:
            turns[-1].append(process_cost("-m", "benchmarks.peer_script", *theirs, runs=1)[0])
    return np.min(turns, axis=0).tolist()


def report(small: Footage, large: Footage) -> None:
    write_bytecode()
    sizes = ["Small, s", "Large, s"]
    header = ["Command", *sizes, "Growth", "Large, MB", "Script: small, s", "Large, s"]
    print_table("Commands and notebooks", header, commands(small, large), 2)
    steps = newcomer(small.video, small.mask, small.folder)
    print_table("Getting started", ["Step", "Seconds", "MB"], steps, 2)
