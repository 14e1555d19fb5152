"""The explorers in real JupyterLab, used with the mouse."""

import time

import pytest

from tests.explore.browser import (
    CHROMIUM,
    PATIENCE,
    draw,
    explorer_in,
    grab,
    in_kernel,
    open_notebook,
    slider_of,
)

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")

CELLS = {
    "setup": "import mtlab, numpy as np",
    "motion": "(motion := mtlab.explore.motion(noise_floor=1.23456))",
    "field": "(field := mtlab.explore.field())",
    "segmentation": "(segmentation := mtlab.explore.segmentation(n_frames=4, max_side=160))",
    "contour": "(contour := mtlab.explore.contour())",
    "tracking": "(tracking := mtlab.explore.tracking(n_frames=5))",
    "cut": "(cut := mtlab.explore.graph_cut())",
    "name": "mtlab.explore.motion(mtlab.scenes.Scene('<i>x', np.eye(9).reshape(3, 3, 9)))",
    "clip": "mtlab.scenes.load('cup', n_frames=5).frames",
}
TWIN = [(0.86, 0.12), (0.94, 0.12), (0.94, 0.24), (0.86, 0.24)]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with open_notebook(tmp_path_factory.mktemp("lab"), CELLS.values()) as page:
        yield page


def find(page, name):
    return explorer_in(page, list(CELLS).index(name))


def pixels(explorer, panel=0):
    return explorer.locator(".mtlab-image").nth(panel).evaluate("(canvas) => canvas.toDataURL()")


def until(condition):
    deadline = time.monotonic() + PATIENCE / 4
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def status(explorer):
    return explorer.locator(".mtlab-status").inner_text()


def test_a_drag_changes_the_picture_and_its_last_value_wins(page):
    explorer = find(page, "motion")
    # Being shown must not round a value to the slider's step, or switch "auto" off.
    expected = {"window": 3, "noise_floor": 1.23456, "dead_zone": None, "frame": 0}
    assert in_kernel(page, "motion.settings") == repr(expected)
    before, place = pixels(explorer, 1), explorer.bounding_box()
    drag = grab(explorer, "Dead zone")
    drag(0.9, steps=25)
    drag(-0.1, steps=25)
    page.mouse.up()
    until(lambda: in_kernel(page, "motion.settings['dead_zone']") == "0.0")
    until(lambda: status(explorer).startswith("0%") and pixels(explorer, 1) != before)
    assert explorer.bounding_box() == place
    explorer.get_by_label("Dead zone: automatic").check()
    until(lambda: pixels(explorer, 1) == before)


def test_an_error_shows_in_the_widget_and_the_picture_stays(page):
    explorer = find(page, "motion")
    box = explorer.get_by_role("spinbutton", name="Window")
    box.fill("4")
    box.press("Enter")
    until(lambda: status(explorer) == "window must be odd, not 4")
    corner = "(canvas) => canvas.getContext('2d').getImageData(0, 0, 1, 1).data[3]"
    assert explorer.locator(".mtlab-image").nth(1).evaluate(corner) == 255
    box.fill("3")
    box.press("Enter")
    until(lambda: "exactly 0" in status(explorer))


def test_the_field_stays_proper_and_fits_a_region(page):
    explorer = find(page, "field")
    before = pixels(explorer)
    grab(explorer, "h ↕")(1.1, steps=8)
    page.mouse.up()
    until(lambda: in_kernel(page, "round(field.result.h[1] / field.result.b, 2)") == "0.99")
    until(lambda: pixels(explorer) != before)
    draw(explorer, [(0.02, 0.1), (0.2, 0.1), (0.2, 0.9), (0.02, 0.9)], panel=1)
    explorer.get_by_role("button", name="Fit to region").click()
    until(lambda: in_kernel(page, "field.result.h[0] > field.result.h[1]") == "True")


def test_a_scribble_is_painted_and_reaches_the_code(page):
    explorer = find(page, "segmentation")
    before = pixels(explorer)
    draw(explorer, [(0.1, 0.2), (0.1, 0.6)])
    until(lambda: pixels(explorer) != before)
    explorer.get_by_text("Repeat this result").click()
    until(lambda: "scribbles=scribbles" in explorer.locator("pre").last.inner_text())


def test_a_drawn_start_moves_the_contour_to_the_twin(page):
    explorer = find(page, "contour")
    before = pixels(explorer)
    draw(explorer, TWIN)
    until(lambda: pixels(explorer) != before)
    assert in_kernel(page, "contour.result.mask[[40, 100], [288, 100]].tolist()") == "[True, False]"


def test_a_track_plays_and_takes_a_correction(page):
    explorer = find(page, "tracking")
    before = pixels(explorer)
    explorer.get_by_label("Play").click()
    until(lambda: status(explorer).startswith("Frame 4: tracked") and pixels(explorer) != before)
    assert slider_of(explorer, "Frame").input_value() == "4"
    page.keyboard.down("Shift")
    draw(explorer, TWIN)
    page.keyboard.up("Shift")
    until(lambda: status(explorer).startswith("Frame 4: given"))
    both = "tracking.result.masks[4, [40, 110], [288, 120]].tolist()"
    assert in_kernel(page, both) == "[True, True]"


def test_a_click_turns_a_cell_round(page):
    draw(find(page, "cut"), [(0.9, 0.1)])
    until(lambda: in_kernel(page, "bool(cut.result[0, 3])") == "True")


def test_a_name_stays_text_and_the_static_picture_waits_unseen(page):
    explorer = find(page, "name")
    assert explorer.locator(".mtlab-title").inner_text() == "Motion · <i>x"
    still = page.locator(".jp-Cell", has_text="Motion · <i>x").locator(".jp-RenderedImage img")
    still.wait_for(state="attached")
    assert not still.is_visible()


def test_a_clip_plays_inline(page):
    page.evaluate(f"jupyterapp.shell.currentWidget.content.scrollToItem({len(CELLS) - 1})")
    video = page.locator("video")
    video.evaluate("(video) => video.play()")
    until(lambda: video.evaluate("(video) => video.currentTime > 0 && video.videoWidth > 0"))
