"""The explorers in real JupyterLab, used with the mouse and the keyboard.

The tests are in one file so that they share one server and one browser.
"""

import base64
import shlex
from pathlib import Path

import numpy as np
import pytest

import mtlab
from mtlab.explore.panels import raster
from tests.explore.browser import (
    CHROMIUM,
    assert_fits,
    draw,
    explorer_in,
    grab,
    in_kernel,
    lab_page,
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

CELLS = {
    "setup": "import mtlab, numpy as np; sea = mtlab.scenes.load('ocean-steam', n_frames=5)",
    "motion": "(motion := mtlab.explore.motion(sea, noise_floor=1.23456))",
    "field": "(field := mtlab.explore.field(sea))",
    "contour": "(contour := mtlab.explore.contour())",
    "tracking": "(tracking := mtlab.explore.tracking(n_frames=20, max_side=160))",
    "cut": "(cut := mtlab.explore.graph_cut())",
    "name": "mtlab.explore.motion(mtlab.scenes.Scene('<i>x', np.eye(9).reshape(3, 3, 9)))",
    "clip": "mtlab.scenes.load('cup', n_frames=5).frames",
}
TWIN = [(0.86, 0.12), (0.94, 0.12), (0.94, 0.24), (0.86, 0.24)]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """JupyterLab's page, and the folder that it shows."""
    folder = tmp_path_factory.mktemp("a lab")
    with lab_page(folder) as page:
        yield page, folder


@pytest.fixture(scope="module")
def page(lab):
    page, folder = lab
    open_notebook(page, folder, "explorers", CELLS.values())
    return page


def find(page, name):
    return explorer_in(page, list(CELLS).index(name))


def pixels(explorer, panel=0):
    return explorer.locator(".mtlab-image").nth(panel).evaluate("(canvas) => canvas.toDataURL()")


def test_a_drag_changes_the_picture_and_its_last_value_wins(page):
    explorer = find(page, "motion")
    # Being shown must not round a value to the slider's step, or switch "auto" off.
    expected = {"window": 3, "noise_floor": 1.23456, "dead_zone": None, "steady": True, "frame": 0}
    assert in_kernel(page, f"motion.settings == {expected}") == "True"
    before, place = pixels(explorer, 1), explorer.bounding_box()
    drag = grab(explorer, "Dead zone")
    drag(0.9, steps=8)
    drag(-0.1, steps=8)
    page.mouse.up()
    until(lambda: in_kernel(page, "motion.settings['dead_zone']") == "0.0")
    zeros = in_kernel(page, "round(100 * float(np.mean(motion.result[0] == 0)))")
    until(lambda: status(explorer).startswith(f"{zeros}%") and pixels(explorer, 1) != before)
    assert explorer.bounding_box() == place
    explorer.get_by_label("Dead zone: automatic").check()
    until(lambda: pixels(explorer, 1) == before)


@pytest.mark.parametrize("decoder", ["undefined", "decoderOfBrowser"])
def test_the_browser_shows_the_pixels_that_the_kernel_drew(page, decoder):
    page.evaluate(f"window.decoderOfBrowser ??= ImageDecoder; void (ImageDecoder = {decoder})")
    explorer, drawn = find(page, "motion"), "motion.pictures['frame']"
    before = pixels(explorer)
    in_kernel(page, "motion.set(frame=2 - motion.settings['frame'])")
    until(lambda: pixels(explorer) != before)
    shown = raster.decode(base64.b64decode(pixels(explorer).partition(",")[2]))
    sent = raster.decode(bytes.fromhex(in_kernel(page, f"{drawn}.image.hex()").strip("'")))
    assert np.abs(shown.astype(int) - sent).mean() < 2


def test_an_error_shows_in_the_widget_and_the_picture_stays(page):
    explorer = find(page, "motion")
    before, box = pixels(explorer, 1), explorer.get_by_role("spinbutton", name="Window")
    type_into(box, "4")
    until(lambda: status(explorer) == "window must be odd, not 4")
    assert pixels(explorer, 1) == before
    type_into(box, "3")
    until(lambda: "exactly 0" in status(explorer))


def test_a_typed_number_is_kept_whole_and_arrow_keys_move_a_slider(page):
    explorer = find(page, "motion")
    box = explorer.get_by_role("spinbutton", name="Dead zone")
    type_into(box, "0.123456789")
    until(lambda: in_kernel(page, "motion.settings['dead_zone']") == "0.123456789")
    cell = page.evaluate("notebook.content.activeCellIndex")
    box.press("Enter")
    slider_of(explorer, "Frame").focus()
    for key in ("ArrowRight", "ArrowUp", "ArrowUp", "ArrowDown"):
        page.keyboard.press(key)
    until(lambda: in_kernel(page, "motion.settings['frame']") == "2")
    assert in_kernel(page, "motion.settings['dead_zone']") == box.input_value() == "0.123456789"
    assert page.evaluate("notebook.content.activeCellIndex") == cell


@pytest.mark.parametrize("name", ["motion", "field", "contour", "tracking", "cut"])
def test_it_fits_a_projector_and_no_label_is_cut_off(page, name):
    assert_fits(find(page, name))


def test_the_field_stays_proper_and_fits_a_region(page):
    explorer = find(page, "field")
    before = pixels(explorer, 2)
    grab(explorer, "h ↕")(1.1, steps=8)
    page.mouse.up()
    until(lambda: in_kernel(page, "round(field.result.h[1] / field.result.b, 2)") == "0.99")
    until(lambda: pixels(explorer, 2) != before)
    draw(explorer, [(0.02, 0.1), (0.2, 0.1), (0.2, 0.9), (0.02, 0.9)])
    explorer.get_by_role("button", name="Fit to region").click()
    until(lambda: in_kernel(page, "field.result.h[0] > field.result.h[1]") == "True")


def test_a_drawn_start_moves_the_contour_to_the_twin(page):
    explorer = find(page, "contour")
    before = pixels(explorer)
    draw(explorer, TWIN)
    until(lambda: pixels(explorer) != before)
    assert in_kernel(page, "contour.result.mask[[40, 100], [288, 100]].tolist()") == "[True, False]"
    rounds = in_kernel(page, "len(contour.result.history) - 1")
    until(lambda: slider_of(explorer, "Round").get_attribute("max") == rounds)
    page.keyboard.press("Control+z")
    until(lambda: pixels(explorer) == before)


def test_drawing_pauses_playback_and_the_strip_jumps(page):
    explorer = find(page, "tracking")
    frame = slider_of(explorer, "Frame")
    # So slow that playback cannot reach the end, and stop by itself.
    in_kernel(page, "setattr(tracking.controls['frame'], 'interval', 10**6)")
    explorer.get_by_label("Play").click()
    explorer.get_by_label("Pause").wait_for()
    draw(explorer, TWIN)
    explorer.get_by_label("Play").wait_for()
    explorer.get_by_role("button", name="Undo").press("Enter")
    draw(explorer, [(0.995, 0.5)], panel=1)
    until(lambda: status(explorer).startswith(f"Frame {frame.input_value()}:"))
    until(lambda: int(frame.input_value()) > 17)
    in_kernel(page, "setattr(tracking.controls['frame'], 'interval', 40), tracking.set(frame=15)")
    until(lambda: frame.input_value() == "15")
    explorer.get_by_label("Play").press("Space")
    until(lambda: status(explorer).startswith("Frame 19:"))


def test_tab_reaches_every_control(page):
    explorer = find(page, "tracking")
    controls = explorer.locator(":is(button, input, select, summary, .mtlab-sketch):visible")
    controls.first.focus()
    for _ in range(controls.count() - 1):
        page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.textContent") == "Repeat this result"


def test_the_grid_of_the_cut_takes_clicks_and_keys(page):
    explorer = find(page, "cut")
    slider_of(explorer, "Smoothness").focus()
    for key in ("Shift+Tab", "Shift+Tab", "ArrowDown", "ArrowLeft", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    until(lambda: in_kernel(page, "bool(cut.result[2, 0])") == "False")
    draw(explorer, [(0.9, 0.1)])
    until(lambda: in_kernel(page, "bool(cut.result[0, 3])") == "True")


def test_a_name_stays_text_and_the_static_picture_waits_unseen(page):
    explorer = find(page, "name")
    assert explorer.locator(".mtlab-title").inner_text() == "Motion · <i>x"
    still = page.locator(".jp-Cell", has_text="Motion · <i>x").locator(".jp-RenderedImage img")
    still.wait_for(state="attached")
    assert not still.is_visible()


def test_a_clip_plays_inline(page):
    page.evaluate(f"notebook.content.scrollToItem({len(CELLS) - 1})")
    video = page.locator("video")
    video.evaluate("(video) => video.play()")
    until(lambda: video.evaluate("(video) => video.currentTime > 0 && video.videoWidth > 0"))


# From a clip to saved results and back.

SHAPE, COUNT = (160, 660), 64  # wider than a panel's picture

SETUP = """\
import os, mtlab, numpy as np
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
    until(lambda: in_kernel(page, "segmentation.settings['smoothness']") == "1.05")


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


KINDS = {
    "segmentation": (two_textures, draw_textures, check_textures),
    "tracking": (two_discs, draw_discs, check_discs),
}


def cell_of(kind):
    """An explorer of blank frames at first, and of the user's clip once a result is saved."""
    clip = f"'my {kind}.mp4' if os.path.exists({kind!r}) else np.zeros((2, 9, 12))"
    return f"({kind} := mtlab.explore.{kind}({clip}))"


def labels_of(page, here, expression):
    in_kernel(page, f"keep({expression}, 'kept.npy')")
    return np.load(here / "kept.npy")


def open_draw_and_save(page, explorer, kind):
    """Gives the command and the code that the explorer then offers."""
    explorer.get_by_role("combobox", name="Clip").select_option(label=f"my {kind}.mp4")
    explorer.get_by_role("button", name="Open").press("Enter")
    until(lambda: f"my {kind}.mp4" in explorer.locator(".mtlab-title").inner_text())
    in_kernel(page, "None")  # the clip is open once the kernel answers
    KINDS[kind][1](page, explorer)
    assert_fits(explorer)
    type_into(explorer.get_by_role("textbox"), kind)
    until(lambda: status(explorer).startswith(f"Saved in {kind}"))
    explorer.get_by_text("Repeat this result").press("Enter")
    texts = explorer.locator("pre")
    return until(texts.first.inner_text), texts.last.inner_text()


@pytest.fixture(scope="module")
def offered(lab):
    """Draws and saves in both explorers, pastes their commands, and restarts the kernel."""
    page, folder = lab
    here, offers = folder / "mtlab-notebooks", {}
    for kind, (frames, *_) in KINDS.items():
        mtlab.write_video(folder / f"my {kind}.mp4", frames(COUNT, SHAPE))
    open_notebook(page, folder, "workflow", [SETUP, *map(cell_of, KINDS)])
    for cell, kind in enumerate(KINDS, 1):
        offers[kind] = open_draw_and_save(page, explorer := explorer_in(page, cell), kind)
        assert np.array_equal(labels_of(page, here, f"{kind}.result"), labels_in(here / kind))
    run_in_terminal(page, "; ".join(command for command, _ in offers.values()))
    restart_kernel(page)
    explorer.evaluate("(root) => root.classList.add('old')")
    run_all(page)
    page.locator(".mtlab-explorer.old").wait_for(state="detached")
    return offers


@pytest.mark.parametrize("kind", KINDS)
def test_what_is_drawn_is_saved_repeated_restored_and_resumed(lab, offered, kind):
    page, here = lab[0], lab[1] / "mtlab-notebooks"
    command, code = offered[kind]
    KINDS[kind][2](saved := labels_in(here / kind))

    explorer = explorer_in(page, 1 + list(KINDS).index(kind))
    assert in_kernel(page, f"'decode_mask' in {kind}.footer.code") == "False"
    explorer.get_by_role("button", name="Restore").press("Enter")
    explorer.locator(".mtlab-offer").wait_for(state="hidden")
    for result in (f"{kind}.result", f"run({code!r})", f"mtlab.explore.resume({kind!r}).result"):
        assert np.array_equal(labels_of(page, here, result), saved)

    output = Path(shlex.split(command)[-1])
    until((output / "run.json").exists)
    assert np.array_equal(labels_in(output), saved)


def test_a_reopened_notebook_shows_the_saved_picture_and_no_error(lab, offered):
    page, _ = lab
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
    error = reopened.get_by_text("model not found").first
    error.wait_for(state="attached")
    reopened.locator(".jp-RenderedImage img").first.wait_for()
    assert not error.is_visible()
