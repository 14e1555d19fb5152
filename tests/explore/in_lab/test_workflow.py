"""From a clip to saved results and back, in real JupyterLab."""

import shlex
from pathlib import Path

import numpy as np
import pytest

import mtlab
from tests.explore.browser import (
    CHROMIUM,
    assert_fits,
    draw,
    explorer_in,
    in_kernel,
    open_notebook,
    restart_kernel,
    run_all,
    run_in_terminal,
    slider_of,
    status,
    type_into,
    until,
)
from tests.explore.clips import disc_labels, disc_outline, labels_in, two_discs, two_textures

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")

SHAPE, COUNT = (372, 660), 64  # wider than a panel's picture

SETUP = """\
import mtlab, numpy as np
def keep(result, name):
    np.save(name, result.masks if hasattr(result, "masks") else result.labels)
def run(code):
    exec(code, names := {})
    return names["result"]"""


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def draw_textures(page, explorer):
    """A scribble with the mouse and one with the keys, which make the slow half class 1."""
    draw(explorer, [(0.85, 0.3), (0.85, 0.7)])
    explorer.get_by_role("button", name="orange").press("ArrowRight")
    explorer.locator(".mtlab-sketch").first.focus()
    press(page, *["ArrowLeft"] * 12, "Enter", *["ArrowUp"] * 6, "Enter")
    slider_of(explorer, "Smoothness").press("ArrowRight")
    until(lambda: in_kernel(page, "explorer.settings['smoothness']") == "1.05")


def check_textures(labels):
    assert labels.shape == SHAPE
    assert np.mean(labels == (np.arange(SHAPE[1]) < SHAPE[1] // 2)) > 0.95


def draw_discs(page, explorer):
    """The first disc with the mouse, and on a later frame a box round the second with the keys."""
    draw(explorer, disc_outline(1, 0, SHAPE))
    until(lambda: status(explorer).startswith("Frame 0: given"))
    slider_of(explorer, "Frame").focus()
    press(page, "End", "ArrowLeft", "ArrowLeft", "ArrowLeft")
    until(lambda: status(explorer).startswith("Frame 60: tracked"))
    explorer.get_by_role("button", name="new").press("Enter")
    explorer.get_by_role("button", name="box").press("Space")
    until(lambda: explorer.locator(".mtlab-sketch").first.get_attribute("data-tool") == "box")
    explorer.locator(".mtlab-sketch").first.focus()
    press(page, *["ArrowLeft"] * 4, "ArrowDown", "Enter")
    press(page, *["ArrowRight"] * 8, *["ArrowDown"] * 11, "Enter")
    until(lambda: "2 is given" in status(explorer))


def check_discs(labels):
    assert labels.shape == (COUNT, *SHAPE)
    for label in (1, 2):
        assert mtlab.iou(labels[-1] == label, disc_labels(COUNT - 1, SHAPE) == label) > 0.85


@pytest.mark.parametrize(
    ("kind", "frames", "draw_on", "check"),
    [
        ("segmentation", two_textures, draw_textures, check_textures),
        ("tracking", two_discs, draw_discs, check_discs),
    ],
    ids=["textures", "tracking"],
)
def test_what_is_drawn_is_saved_repeated_restored_and_resumed(lab, kind, frames, draw_on, check):
    page, folder = lab
    here, name = folder / "mtlab-notebooks", f"my {kind}.mp4"
    mtlab.write_video(folder / name, frames(COUNT, SHAPE))

    def labels_of(expression):
        in_kernel(page, f"keep({expression}, 'kept.npy')")
        return np.load(here / "kept.npy")

    start = "(explorer := mtlab.explore.{}({!r}))".format
    cell = f"{start(kind, name)} if os.path.exists({kind!r}) else {start(kind, 'box')}"
    open_notebook(page, folder, kind, [f"import os\n{SETUP}", cell])
    explorer = explorer_in(page, 1)
    explorer.get_by_role("combobox", name="Clip").select_option(label=name)
    explorer.get_by_role("button", name="Open").press("Enter")
    until(lambda: name in explorer.locator(".mtlab-title").inner_text())
    until(lambda: not status(explorer).startswith(("Tracking", "Frame")))
    draw_on(page, explorer)
    assert_fits(explorer)

    type_into(explorer.get_by_role("textbox"), kind)
    until(lambda: status(explorer).startswith(f"Saved in {kind}"))
    check(saved := labels_in(here / kind))
    assert np.array_equal(labels_of("explorer.result"), saved)

    explorer.get_by_text("Repeat this result").press("Enter")
    command = until(explorer.locator("pre").first.inner_text)
    code = explorer.locator("pre").last.inner_text()
    run_in_terminal(page, command)

    restart_kernel(page)
    explorer.evaluate("(root) => root.classList.add('old')")
    run_all(page)
    page.locator(".mtlab-explorer.old").wait_for(state="detached")
    explorer = explorer_in(page, 1)
    assert in_kernel(page, "'decode_mask' in explorer.footer.code") == "False"
    explorer.get_by_role("button", name="Restore").press("Enter")
    explorer.locator(".mtlab-offer").wait_for(state="hidden")
    assert np.array_equal(labels_of("explorer.result"), saved)
    assert np.array_equal(labels_of(f"run({code!r})"), saved)
    assert np.array_equal(labels_of(f"mtlab.explore.resume({kind!r}).result"), saved)

    output = Path(shlex.split(command)[-1])
    until((output / "run.json").exists)
    assert np.array_equal(labels_in(output), saved)


def test_a_reopened_notebook_shows_the_saved_picture_and_no_error(lab):
    page, folder = lab
    open_notebook(page, folder, "reopened", ["import mtlab", "mtlab.explore.graph_cut()"])
    explorer_in(page, 1)
    page.evaluate(
        """async () => {
            const { path } = notebook.context;
            await notebook.context.save();
            const copy = await jupyterapp.serviceManager.contents.copy(path, "mtlab-notebooks");
            window.notebook = await jupyterapp.commands.execute("docmanager:open", copy);
            await notebook.context.ready;
        }"""
    )
    reopened = page.locator(f"#{page.evaluate('notebook.id')}")
    error = reopened.get_by_text("model not found")
    error.wait_for(state="attached")
    reopened.locator(".jp-RenderedImage img").wait_for()
    assert not error.is_visible()
