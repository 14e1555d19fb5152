"""The widgets that views.js draws in the browser. All their text is shown as text."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

import numpy as np
from anywidget import AnyWidget
from traitlets import Bool, Bytes, Unicode

from mtlab.explore import raster
from mtlab.explore.marks import Stroke

_HERE = Path(__file__).parent


class View(AnyWidget):
    """A widget that views.js draws, by the function that its ``kind`` names."""

    _esm = _HERE / "views.js"


class Title(View):
    """An explorer's heading, which also brings the style sheet."""

    _css = _HERE / "views.css"
    kind = Unicode("title").tag(sync=True)
    text = Unicode().tag(sync=True)

    def __init__(self, text: str) -> None:
        super().__init__(text=text)


class Picture(View):
    """A panel that keeps its picture until the next is ready, and that can be drawn on.

    ``tool`` is "outline", "box", "brush", "point", or "" for none; ``ink`` is a CSS colour.
    """

    kind = Unicode("picture").tag(sync=True)
    title = Unicode().tag(sync=True)
    image = Bytes().tag(sync=True)
    tool = Unicode().tag(sync=True)
    ink = Unicode("white").tag(sync=True)

    def __init__(self, title: str, tool: str = "") -> None:
        super().__init__(title=title, tool=tool)
        self.pixels = np.full((3, 4, 3), 240, np.uint8)
        self._key: Hashable = object()
        self._stroke_handler: Callable[[Stroke], None] | None = None
        self.on_msg(self._on_message)

    def show(self, key: Hashable, render: Callable[[], np.ndarray]) -> None:
        """Show what ``render`` gives, unless ``key``, which is all it depends on, is unchanged."""
        if key != self._key:
            self.pixels = render()
            magnified = max(self.pixels.shape) < raster.SMALL_SIDE  # JPEG's errors would show
            self.image = raster.encode(self.pixels, ".png" if magnified else ".jpg")
            self._key = key

    def on_stroke(self, handler: Callable[[Stroke], None]) -> None:
        """Call ``handler`` with each finished stroke."""
        self._stroke_handler = handler

    def stroke(self, points: Any, mode: str = "plain") -> None:
        """Draw with the current tool, as the mouse does: (x, y) ``points`` run from 0 to 1."""
        if self._stroke_handler is not None:
            self._stroke_handler(Stroke(self.tool, np.array(points, float), mode))

    def _on_message(self, _widget: object, content: dict[str, Any], _buffers: object) -> None:
        try:
            self.stroke(content["points"], content["mode"])
        finally:
            self.send("handled")


class Footer(View):
    """The line of status or error, and the folded code that repeats the result."""

    kind = Unicode("footer").tag(sync=True)
    status = Unicode().tag(sync=True)
    error = Unicode().tag(sync=True)
    busy = Bool().tag(sync=True)
    code = Unicode().tag(sync=True)
    command = Unicode().tag(sync=True)

    def report(self, status: str, code: str, command: str | None) -> None:
        """Show a result's line, and clear any error."""
        with self.hold_sync():
            self.status, self.code, self.command = status, code, command or ""
            self.error, self.busy = "", False

    def fail(self, message: str) -> None:
        """Show an error in place of the status."""
        with self.hold_sync():
            self.error, self.busy = message, False
