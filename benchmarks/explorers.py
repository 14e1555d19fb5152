"""Time the explorers: from a slider's move to its picture in JupyterLab, Save, and a long track.

Run ``python -m benchmarks.explorers`` in the checkout, with chromium on PATH.
"""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np

import mtlab
from tests.explore.browser import explorer_in, in_kernel, lab_page, open_notebook, slider_of
from tests.explore.clips import disc_labels, two_discs, two_textures

REDRAW, REFIT = 50, 100  # the targets, in milliseconds
LARGE, FRAMES = (720, 1280), 100
SMALL, FEW_FRAMES = (240, 320), 24

# For each explorer: a slider, the shares of its length to visit, the panels to wait for, a target.
CASES = {
    "motion()": [
        ("Window", (0, 1), [1, 2], REDRAW),
        ("Dead zone", (0.05, 0.6), [1, 2], REDRAW),
        ("Frame", (0, 1), [0, 1, 2], REDRAW),
    ],
    "field()": [("a:", (0.3, 0.7), [2, 3], REDRAW), ("b:", (0.4, 0.7), [2, 3], REDRAW)],
    "segmentation()": [("Smoothness", (0.1, 0.4), [0], REFIT)],
    "segmentation(method='paper')": [("Smoothness", (0.1, 0.4), [0], REFIT)],
    "contour()": [("Round", (0, 1), [0, 4], REDRAW), ("Smoothness", (0.05, 0.4), [0], REFIT)],
    "contour(method='default')": [("Smoothness", (0.05, 0.4), [0], REFIT)],
    "tracking()": [("Frame", (0, 1), [0, 1], REDRAW), ("Noise", (0.05, 0.5), [0], REDRAW)],
    "partition()": [("Coupling", (0, 1), [0, 1], REDRAW), ("a:", (0.2, 0.8), [0, 1], REFIT)],
    "graph_cut()": [("Smoothness", (0, 1), [1], REDRAW)],
    "motion('720p.mp4')": [
        ("Noise floor", (0.2, 1), [1, 2], REDRAW),
        ("Window", (0, 1), [1, 2], REDRAW),
        ("Dead zone", (0.05, 0.6), [1, 2], REDRAW),
        ("Frame", (0, 1), [0, 1, 2], REDRAW),
    ],
    "field('720p.mp4')": [("a:", (0.3, 0.7), [2, 3], REDRAW)],
    "segmentation('720p.mp4')": [("Smoothness", (0.1, 0.4), [0], REFIT)],
    "contour('720p-discs.mp4', mask='one.png')": [
        ("Round", (0, 1), [0, 4], REDRAW),
        ("Smoothness", (0.05, 0.4), [0], REFIT),
    ],
    "tracking('720p-discs.mp4', mask='two.png')": [("Frame", (0, 1), [0, 1], REDRAW)],
    "tracking('720p-discs.mp4', mask='two.png', n_frames=4)": [("Noise", (0.02, 0.2), [0], REDRAW)],
    "moving_textures('720p.mp4')": [("Frame", (0, 1), [0], REDRAW)],
}

SAVED = [
    "segmentation('small.mp4')",
    "moving_textures('small.mp4')",
    "tracking('small-discs.mp4', mask='small-two.png')",
    "segmentation('720p.mp4')",
    "moving_textures('720p.mp4')",
    "tracking('720p-discs.mp4', mask='two.png')",
]

PEER = """\
import ipywidgets, matplotlib.pyplot as plt, numpy as np
speeds = mtlab.motion_maps(mtlab.scenes.load("ocean-steam").frames)[0]
@ipywidgets.interact(dead_zone=(0, 1, 0.01))
def draw(dead_zone):
    plt.imshow(np.where(abs(speeds) > dead_zone, speeds, 0))
    plt.show()
"""

LONG_TRACK = """\
import time, mtlab, psutil
process, last = psutil.Process(), time.process_time()
def report(step):
    global last
    seconds, last = time.process_time() - last, time.process_time()
    print(f"| {step} | {process.memory_info().rss / 2**20:.0f} | {seconds:.1f} |", flush=True)
print("| After | Memory, MiB | CPU seconds |\\n|---|--:|--:|")
explorer = mtlab.explore.tracking("720p-discs.mp4", mask="two.png")
count = int(explorer.controls["frame"].high) + 1
marks = [count // 10, count // 2, count]
def on_status(change):
    words = change.new.replace(",", "").split()
    if marks and (done := int(words[1]) if words[0] == "Tracking:" else count) >= marks[0]:
        del marks[0]
        report(f"{done} frames")
explorer.footer.observe(on_status, "status")
explorer.set(frame=count - 50, shape="box")
explorer.pictures["frame"].stroke([(0, 0), (1, 0.17)], "remove")
report("a correction 50 frames from the end")
explorer.save()
report("saving")
"""

# Gives the time until the panels are painted, and until the explorer has painted for the last time.
MOVE = """async (slider, [share, panels]) => {
    const root = slider.closest(".mtlab-explorer");
    const canvases = root.querySelectorAll(".mtlab-image");
    const painted = (canvas) =>
        new Promise((done) => canvas.addEventListener("mtlab-painted", done, { once: true }));
    const before = slider.value;
    slider.value = +slider.min + share * (slider.max - slider.min);
    if (slider.value === before) return null;
    let last;
    root.addEventListener("mtlab-painted", () => (last = performance.now()));
    const start = performance.now();
    const all = Promise.all(panels.map((panel) => painted(canvases[panel])));
    slider.dispatchEvent(new Event("input"));
    const limit = new Promise((_, fail) => setTimeout(fail, 20000, "a panel did not change"));
    await Promise.race([all, limit]);
    await new Promise(requestAnimationFrame);
    const first = performance.now();
    const status = root.querySelector(".mtlab-status");
    while (performance.now() - last < 250 || status.textContent.startsWith("Tracking:")) {
        await new Promise((done) => setTimeout(done, 50));
    }
    return [first - start, Math.max(last, first) - start];
}"""

MOVE_PEER = """async (root, value) => {
    const loaded = new Promise((done) =>
        root.addEventListener("load", done, { capture: true, once: true }));
    const start = performance.now();
    root.querySelector(".noUi-target").noUiSlider.set(value);
    await loaded;
    await new Promise(requestAnimationFrame);
    const time = performance.now() - start;
    await new Promise((done) => setTimeout(done, 250));
    return [time, time];
}"""


def row(name: str, slider: str, times: list, target: object) -> None:
    first, settled = np.array([each for each in times if each][1:]).T
    figures = (np.median(first), np.quantile(first, 0.9), np.median(settled))
    cells = [f"`{name}`", slider.rstrip(":"), *(f"{figure:.0f}" for figure in figures), target]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def visits(low: float, high: float, count: int) -> list[float]:
    """Distinct places, far apart in turn, so that no move finds the last one's result cached."""
    places = np.linspace(low, high, count + 1)
    return np.ravel([places[: len(places) // 2], places[-(len(places) // 2) :]], "F").tolist()


def write_clips(folder: Path, count: int = FRAMES) -> None:
    """The generated clips and masks, unless the folder has them already."""
    if (folder / "two.png").exists():
        return
    mtlab.write_video(folder / "small.mp4", two_textures(FEW_FRAMES, SMALL))
    mtlab.write_video(folder / "small-discs.mp4", two_discs(FEW_FRAMES, SMALL))
    mtlab.write_mask(folder / "small-two.png", disc_labels(0, SMALL))
    mtlab.write_video(folder / "720p.mp4", two_textures(FRAMES, LARGE))
    mtlab.write_video(folder / "720p-discs.mp4", two_discs(count, LARGE))
    mtlab.write_mask(folder / "one.png", disc_labels(0, LARGE) == 1)
    mtlab.write_mask(folder / "two.png", disc_labels(0, LARGE))


def wait_for_rest(page) -> None:
    """Until the kernel has no work left in the background."""
    while True:
        before = float(in_kernel(page, "time.process_time()"))
        time.sleep(0.7)  # an explorer starts to read ahead after half a second
        if float(in_kernel(page, "time.process_time()")) - before < 0.03:
            return


def sliders(folder: Path, rows: str, moves: int, rest: bool) -> None:
    """Print each slider's times, and those of ``interact`` with matplotlib."""
    chosen = {
        call: wanted
        for call, cases in CASES.items()
        if (wanted := [case for case in cases if re.search(rows, f"{call} {case[0]}")])
    }
    peer = [PEER] if re.search(rows, "interact") else []
    cells = ["import time, mtlab", *(f"mtlab.explore.{call}" for call in chosen), *peer]
    print("| Explorer | Slider | Median, ms | 90th percentile | Settled | Target |")
    print("|---|---|--:|--:|--:|--:|")
    with lab_page(folder) as page:
        open_notebook(page, folder, f"latencies-{time.time_ns()}", cells)
        for cell, (call, cases) in enumerate(chosen.items(), 1):
            explorer = explorer_in(page, cell)
            wait_for_rest(page)
            for number, (label, ends, panels, target) in enumerate(cases):
                if rest and number:
                    wait_for_rest(page)
                slider = slider_of(explorer, label)
                times = [slider.evaluate(MOVE, [at, panels]) for at in visits(*ends, moves)]
                row(call, label, times, target)
        if peer:
            page.evaluate(f"notebook.content.scrollToItem({len(cells) - 1})")
            widget = page.locator(".widget-interact")
            widget.locator("img").wait_for()
            wait_for_rest(page)
            times = [widget.evaluate(MOVE_PEER, at) for at in visits(0.01, 0.46, moves)]
            row("interact", "matplotlib draws one ready map", times, "")


def saving(folder: Path, rows: str) -> None:
    """Print the time of Save, and that of the command which writes the same folder."""
    print("| Explorer | Save, s | Command, s |\n|---|--:|--:|")
    with chdir(folder):
        for call in (call for call in SAVED if re.search(rows, call)):
            explorer = eval(f"mtlab.explore.{call}")
            explorer.set()  # the result is on show before anyone saves it
            command = [sys.executable, "-m", *shlex.split(explorer.command)]
            start = time.perf_counter()
            explorer.save()
            saved = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            print(f"| `{call}` | {saved - start:.2f} | {time.perf_counter() - saved:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="?", default="", help="a regular expression, such as '720p.* Frame'")
    add("--moves", type=int, default=15, help="moves of each slider")
    add("--no-rest", action="store_true", help="go from one slider to the next without a pause")
    add("--save", action="store_true", help="instead, time Save")
    add("--memory", type=int, metavar="N", help="instead, track N frames of 720p")
    add("--folder", type=Path, help="keep the generated clips here, for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.memory:
            write_clips(Path(scratch), arguments.memory)
            subprocess.run([sys.executable, "-c", LONG_TRACK], cwd=scratch, check=True)
            return
        write_clips(folder := (arguments.folder or Path(scratch)).absolute())
        if arguments.save:
            saving(folder, arguments.rows)
        else:
            sliders(folder, arguments.rows, arguments.moves, not arguments.no_rest)


if __name__ == "__main__":
    main()
