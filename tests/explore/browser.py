"""Drive `mtlab lab` in headless Chromium. The browser tests and the benchmark share this."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 240  # seconds: kernels compile on their first run, perhaps on a busy machine
# Without a graphics card, Chromium's own painting is quicker than its emulation of one.
_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def lab_server(folder, config=None):
    """Run `mtlab lab` on `folder` with Jupyter's own files inside it, and give its address."""
    home, log = folder / ".jupyter", folder / ".log"
    home.mkdir(exist_ok=True)
    quiet = {
        "expose_app_in_browser": True,
        "news_url": None,
        "extension_manager": "readonly",
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    }
    (home / "jupyter_server_config.json").write_text(json.dumps({"LabApp": quiet} | (config or {})))
    settings = home / "lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True, exist_ok=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    places = {f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")}
    with log.open("w") as output:
        server = subprocess.Popen(
            [sys.executable, "-m", "mtlab", "lab", "--no-browser"],
            cwd=folder,
            env=os.environ | places,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(r"http://127\S+token=\w+", log.read_text())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield found[0]
    finally:
        server.terminate()  # Jupyter ends its kernels first
        try:
            server.wait(60)
        finally:
            server.kill()


@contextmanager
def open_notebook(folder, cells, size=(1280, 800)):
    """Open a notebook of these code cells in a new Lab, run it, and give the page."""
    from playwright.sync_api import sync_playwright

    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "try.ipynb")
    with lab_server(folder) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(re.sub(r"/lab.*\?", "/lab/tree/try.ipynb?", address))
        page.wait_for_function(
            """() => window.jupyterapp?.shell.currentWidget?.sessionContext
                ?.session?.kernel?.status === "idle" """
        )
        page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")
        run_all(page)
        yield page
        browser.close()


def run_all(page):
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")


def in_kernel(page, expression):
    """The repr of an expression, once the kernel has dealt with everything sent before."""
    reply = page.evaluate(
        """async (value) => {
            const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
            const request = { code: "", silent: true, user_expressions: { value } };
            return (await kernel.requestExecute(request).done).content.user_expressions.value;
        }""",
        expression,
    )
    assert reply["status"] == "ok", reply
    return reply["data"]["text/plain"]


def explorer_in(page, cell):
    """Scroll to the explorer of a cell, and give it once all its pictures are up."""
    page.evaluate(
        "(cell) => jupyterapp.shell.currentWidget.content.scrollToItem(cell, 'start')", cell
    )
    explorer = page.locator(f'.jp-Cell[data-windowed-list-index="{cell}"] .mtlab-explorer')
    explorer.locator(".mtlab-status").wait_for()
    page.wait_for_function(
        """(root) => {
            const panels = root.querySelector(".mtlab-board").children.length;
            return panels && root.querySelectorAll(".mtlab-frame[style]").length === panels;
        }""",
        arg=explorer.element_handle(),
    )
    explorer.evaluate("(root) => root.scrollIntoView({ block: 'center' })")
    return explorer


def slider_of(explorer, label):
    return explorer.locator(f'[type="range"][aria-label^="{label}"]')


def grab(explorer, label):
    """Press the mouse on a slider; give a function that drags it to a share of the way."""
    slider, mouse = slider_of(explorer, label), explorer.page.mouse
    slider.hover()
    track = slider.bounding_box()
    mouse.down()
    middle = track["y"] + track["height"] / 2
    return lambda share, steps=1: mouse.move(
        track["x"] + share * track["width"], middle, steps=steps
    )


def draw(explorer, points, panel=0):
    """Drag through (x, y) points, given as shares of a panel's picture."""
    canvas, mouse = explorer.locator(".mtlab-sketch").nth(panel), explorer.page.mouse
    canvas.hover()
    box = canvas.bounding_box()
    places = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
    mouse.move(*places[0])
    mouse.down()
    for place in places[1:]:
        mouse.move(*place, steps=2)
    mouse.up()
