"""Drive `mtlab lab` in headless Chromium. The browser tests and the benchmark share this."""

import json
import os
import re
import shutil
import socket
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
        while not (address := _open_address(log.read_text())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield address
    finally:
        server.terminate()  # Jupyter ends its kernels first
        try:
            server.wait(60)
        finally:
            server.kill()


def _open_address(log):
    """The address in Jupyter's log, once it takes connections. It is printed a little earlier."""
    if not (found := re.search(r"http://127\.0\.0\.1:(\d+)\S+token=\w+", log)):
        return None
    with socket.socket() as probe:
        return found[0] if probe.connect_ex(("127.0.0.1", int(found[1]))) == 0 else None


@contextmanager
def lab_page(folder, size=(1280, 720)):
    """Run `mtlab lab` on `folder`, and give a browser's page that shows it."""
    from playwright.sync_api import sync_playwright

    with lab_server(folder) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(re.sub(r"/lab.*\?", "/lab?", address))
        wait_for(page, "window.jupyterapp?.shell.currentWidget")
        page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")
        yield page
        browser.close()


def open_notebook(page, folder, name, cells):
    """Write a notebook of these code cells beside the bundled ones, and open and run it."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / (path := f"mtlab-notebooks/{name}.ipynb"))
    page.evaluate(
        """async (path) => {
            const panel = await jupyterapp.commands.execute("docmanager:open", { path });
            await panel.context.ready;
            await panel.sessionContext.ready;
            window.notebook = panel;
        }""",
        path,
    )
    run_all(page)


def run_all(page):
    wait_for(
        page,
        """() => {
            const kernel = notebook.sessionContext.session?.kernel;
            const isReady = kernel?.connectionStatus === "connected" && kernel.status === "idle";
            return isReady && jupyterapp.shell.currentWidget === notebook;
        }""",
    )
    assert page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')") is not False


def restart_kernel(page):
    page.evaluate("notebook.sessionContext.restartKernel()")


def run_in_terminal(page, line):
    """Type a line into a new terminal of Lab's, as one who pastes it does."""
    page.evaluate(
        """async () => {
            const cwd = "mtlab-notebooks";
            window.terminal = await jupyterapp.commands.execute("terminal:create-new", { cwd });
            await terminal.content.ready;
        }"""
    )
    wait_for(page, "terminal.content.session.connectionStatus === 'connected'")
    page.locator(".jp-Terminal:visible").click()
    page.keyboard.insert_text(line)
    page.keyboard.press("Enter")
    page.evaluate("jupyterapp.shell.activateById(notebook.id)")


def wait_for(page, script, argument=None):
    """By default Playwright polls at every frame, which keeps the browser painting."""
    page.wait_for_function(script, arg=argument, polling=50)


def until(condition):
    """Wait for a condition. How long that takes is no part of any test."""
    deadline = time.monotonic() + PATIENCE / 2
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def status(explorer):
    return explorer.locator(".mtlab-status").inner_text()


def in_kernel(page, expression):
    """The repr of an expression, once the kernel has dealt with everything sent before."""
    reply = page.evaluate(
        """async (value) => {
            const { kernel } = notebook.sessionContext.session;
            const request = { code: "", silent: true, user_expressions: { value } };
            return (await kernel.requestExecute(request).done).content.user_expressions.value;
        }""",
        expression,
    )
    assert reply["status"] == "ok", reply
    return reply["data"]["text/plain"]


def explorer_in(page, cell):
    """Scroll to the explorer of a cell, and give it once all its pictures are up."""
    page.evaluate("(cell) => notebook.content.scrollToItem(cell, 'start')", cell)
    place = f'.jp-Cell[data-windowed-list-index="{cell}"] .mtlab-explorer'
    explorer = page.locator(f"#{page.evaluate('notebook.id')} {place}")
    explorer.locator(".mtlab-status").wait_for()
    wait_for(
        page,
        """(root) => {
            const count = (selector) => root.querySelectorAll(selector).length;
            const waiting = count(".jupyter-widgets:not(.widget-box):empty");
            return !waiting && count(".mtlab-frame") === count(".mtlab-frame[style]");
        }""",
        explorer.element_handle(),
    )
    explorer.evaluate("(root) => root.scrollIntoView({ block: 'center' })")
    return explorer


def assert_fits(explorer):
    """All of an explorer is in view at once, and none of its text is cut off."""
    room = explorer.evaluate("(root) => root.closest('.jp-WindowedPanel-outer').clientHeight")
    assert explorer.bounding_box()["height"] <= room
    cut_off = explorer.evaluate(
        """(root) => [root, ...root.querySelectorAll("div, span, label, button, input")]
            .filter((each) => each.clientWidth && each.scrollWidth > each.clientWidth + 4)
            .map((each) => each.value || each.textContent)"""
    )
    assert cut_off == []


def slider_of(explorer, label):
    return explorer.locator(f'[type="range"][aria-label^="{label}"]')


def type_into(box, text):
    """Replace a box's text with real key presses, and press Enter."""
    box.press("Control+a")
    box.press_sequentially(text)
    box.press("Enter")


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
