"""The explorers in real JupyterLab, used with the mouse and the keyboard."""

import pytest

from tests.explore.browser import (
    CHROMIUM,
    assert_fits,
    draw,
    explorer_in,
    grab,
    in_kernel,
    open_notebook,
    slider_of,
    status,
    type_into,
    until,
)

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")

CELLS = {
    "setup": "import mtlab, numpy as np",
    "motion": "(motion := mtlab.explore.motion(noise_floor=1.23456))",
    "field": "(field := mtlab.explore.field())",
    "contour": "(contour := mtlab.explore.contour())",
    "tracking": "(tracking := mtlab.explore.tracking(n_frames=60, max_side=160))",
    "cut": "(cut := mtlab.explore.graph_cut())",
    "name": "mtlab.explore.motion(mtlab.scenes.Scene('<i>x', np.eye(9).reshape(3, 3, 9)))",
    "clip": "mtlab.scenes.load('cup', n_frames=5).frames",
}
TWIN = [(0.86, 0.12), (0.94, 0.12), (0.94, 0.24), (0.86, 0.24)]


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
    until(lambda: status(explorer).startswith("0%") and pixels(explorer, 1) != before)
    assert explorer.bounding_box() == place
    explorer.get_by_label("Dead zone: automatic").check()
    until(lambda: pixels(explorer, 1) == before)


def test_an_error_shows_in_the_widget_and_the_picture_stays(page):
    explorer = find(page, "motion")
    box = explorer.get_by_role("spinbutton", name="Window")
    type_into(box, "4")
    until(lambda: status(explorer) == "window must be odd, not 4")
    corner = "(canvas) => canvas.getContext('2d').getImageData(0, 0, 1, 1).data[3]"
    assert explorer.locator(".mtlab-image").nth(1).evaluate(corner) == 255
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
    until(lambda: int(frame.input_value()) > 55)
    in_kernel(page, "setattr(tracking.controls['frame'], 'interval', 40), tracking.set(frame=50)")
    until(lambda: frame.input_value() == "50")
    explorer.get_by_label("Play").press("Space")
    until(lambda: status(explorer).startswith("Frame 59:"))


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
