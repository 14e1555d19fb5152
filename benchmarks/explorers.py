"""Time from a slider's move to its picture, in JupyterLab under headless Chromium.

Run ``python -m benchmarks.explorers`` in the checkout, with chromium on PATH.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import mtlab
from tests.explore.browser import explorer_in, lab_page, open_notebook, slider_of, status, until
from tests.explore.clips import disc_labels, two_discs, two_textures

REDRAW, REFIT = 50, 100  # the targets, in milliseconds
LARGE, FRAMES = (720, 1280), 100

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
}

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
    await all;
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
    first, settled = np.array([time for time in times if time][1:]).T
    figures = (np.median(first), np.quantile(first, 0.9), np.median(settled))
    cells = [f"`{name}`", slider.rstrip(":"), *(f"{figure:.0f}" for figure in figures), target]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def visits(low: float, high: float, count: int) -> list[float]:
    """Distinct places, far apart in turn, so that no move finds the last one's result cached."""
    places = np.linspace(low, high, count + 1)
    return np.ravel([places[: len(places) // 2], places[-(len(places) // 2) :]], "F").tolist()


def write_clips(folder: Path, count: int) -> None:
    mtlab.write_video(folder / "720p.mp4", two_textures(FRAMES, LARGE))
    mtlab.write_video(folder / "720p-discs.mp4", two_discs(count, LARGE))
    mtlab.write_mask(folder / "one.png", disc_labels(0, LARGE) == 1)
    mtlab.write_mask(folder / "two.png", disc_labels(0, LARGE))


def memory(folder: Path, count: int) -> None:
    """Print the kernel's memory as two objects are tracked, corrected and saved."""
    write_clips(folder, count)
    subprocess.run([sys.executable, "-c", LONG_TRACK], cwd=folder, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the explorers to time (default: all)")
    parser.add_argument("--moves", type=int, default=15, help="moves of each slider")
    parser.add_argument("--memory", type=int, metavar="N", help="instead, track N frames of 720p")
    arguments = parser.parse_args()
    if arguments.memory:
        with tempfile.TemporaryDirectory() as folder:
            memory(Path(folder), arguments.memory)
        return
    calls = [call for call in CASES if call.partition("(")[0] in arguments.names] or list(CASES)
    cells = ["import mtlab", *(f"mtlab.explore.{call}" for call in calls), PEER]
    print("| Explorer | Slider | Median, ms | 90th percentile | Settled | Target |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, lab_page(Path(folder)) as page:
        write_clips(Path(folder), FRAMES)
        open_notebook(page, Path(folder), "latencies", cells)
        for cell, call in enumerate(calls, 1):
            explorer = explorer_in(page, cell)
            until(lambda e=explorer: not status(e).startswith("Tracking"))
            for label, ends, panels, target in CASES[call]:
                slider = slider_of(explorer, label)
                times = [
                    slider.evaluate(MOVE, [at, panels]) for at in visits(*ends, arguments.moves)
                ]
                row(call, label, times, target)
        page.evaluate(f"notebook.content.scrollToItem({len(cells) - 1})")
        peer = page.locator(".widget-interact")
        peer.locator("img").wait_for()
        times = [peer.evaluate(MOVE_PEER, at) for at in visits(0.01, 0.46, arguments.moves)]
        row("interact", "matplotlib draws one ready map", times, "")


if __name__ == "__main__":
    main()
