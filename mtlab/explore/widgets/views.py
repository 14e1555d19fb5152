"""An explorer's heading, panels and footer. The browser shows all their text as text."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

import numpy as np
from anywidget import AnyWidget
from ipywidgets import Box, VBox, Widget
from traitlets import Bool, Bytes, Tuple, Unicode

from mtlab.explore.drawing.strokes import Stroke
from mtlab.explore.panels import raster
from mtlab.numerics.images import scaled_shape

StrokeHandler = Callable[[Stroke], None]

_BROWSER = Path(__file__).parent / "browser"
_BLANK = 235  # the grey of a panel that has nothing to show


def script(name: str) -> str:
    """A script of the folder browser/, after the helpers that they all share."""
    return "".join((_BROWSER / file).read_text("utf-8") for file in ("common.js", name))


def row(*widgets: Widget) -> Widget:
    """Controls side by side, on as many lines as they need."""
    return Box(widgets).add_class("mtlab-row")


def column(*widgets: Widget) -> Widget:
    """Controls above each other, to stand beside a panel."""
    return VBox(widgets).add_class("mtlab-column")


def board(*widgets: Widget) -> Widget:
    """Panels side by side; of five, the first is large."""
    return Box(widgets).add_class("mtlab-board").add_class(f"mtlab-board-{len(widgets)}")


class Title(AnyWidget):
    """An explorer's heading, which also brings the style sheet and counts the views on screen."""

    _esm = script("text.js")
    _css = (_BROWSER / "style.css").read_text("utf-8")
    kind = Unicode("title").tag(sync=True)
    text = Unicode().tag(sync=True)
    removed = Bool()  # it was on screen and is no longer, as when its cell has run again

    def __init__(self) -> None:
        super().__init__()
        self._views = 0
        self.on_msg(self._on_message)

    def _on_message(self, _widget: object, content: dict[str, Any], _buffers: object) -> None:
        self._views += content["views"]
        self.removed = self._views <= 0


class Picture(AnyWidget):
    """A panel that keeps its picture until the next is ready, and that can be drawn on.

    ``tool`` is "outline", "box", "brush", "point", or "" for none; ``ink`` is a CSS colour.
    ``steps`` is how many presses of an arrow key cross the picture, across and down.
    """

    _esm = script("picture.js")
    title = Unicode().tag(sync=True)
    image = Bytes().tag(sync=True)
    tool = Unicode().tag(sync=True)
    ink = Unicode("white").tag(sync=True)
    steps = Tuple((40, 30)).tag(sync=True)

    def __init__(
        self, title: str, tool: str = "", on_stroke: StrokeHandler | None = None, **traits: Any
    ) -> None:
        super().__init__(title=title, tool=tool, **traits)
        self._shown: np.ndarray | bytes = np.full((3, 4, 3), _BLANK, np.uint8)
        self._on_stroke = on_stroke
        self.invalidate()
        self.on_msg(self._on_message)

    @property
    def pixels(self) -> np.ndarray:
        """The picture, as (H, W, 3) uint8."""
        return raster.decode(self._shown) if isinstance(self._shown, bytes) else self._shown

    def show(self, key: Hashable, render: Callable[[], np.ndarray | bytes]) -> None:
        """Show what ``render`` gives, unless ``key``, which is all it depends on, is unchanged.

        It gives an RGB array, or one that `raster.encode` has encoded.
        """
        if key != self._key:
            self._shown = shown = render()
            self.image = shown if isinstance(shown, bytes) else raster.encode(shown)
            self._key: Hashable = key

    def clear(self, shape: tuple[int, ...]) -> None:
        """Show plain grey, in the proportions of ``shape``."""
        small = scaled_shape(shape, raster.SMALL_SIDE / max(shape))
        self.show(None, lambda: np.full((*small, 3), _BLANK, np.uint8))

    def invalidate(self) -> None:
        """Make the next `show` render, whatever its key."""
        self._key = object()

    def stroke(self, points: Any, mode: str = "plain") -> None:
        """Draw with the current tool, as the mouse does: (x, y) ``points`` run from 0 to 1."""
        if self._on_stroke is not None:
            self._on_stroke(Stroke(self.tool, np.array(points, float), mode))

    def _on_message(self, _widget: object, content: dict[str, Any], _buffers: object) -> None:
        try:
            self.stroke(content["points"], content["mode"])
        finally:
            self.send("handled")


class Footer(AnyWidget):
    """The line of status or error, and the folded code that repeats the result."""

    _esm = script("text.js")
    kind = Unicode("footer").tag(sync=True)
    status = Unicode().tag(sync=True)
    error = Unicode().tag(sync=True)
    warning = Unicode().tag(sync=True)  # stays, whatever the status
    busy = Bool().tag(sync=True)
    code = Unicode().tag(sync=True)
    command = Unicode().tag(sync=True)
    unfolded = Bool().tag(sync=True)

    def report(self, status: str, code: str = "", command: str = "") -> None:
        """Show a result's line, and clear any error."""
        with self.hold_sync():
            self.status, self.code, self.command = status, code, command
            self.error, self.busy = "", False

    def fail(self, message: str) -> None:
        """Show an error in place of the status."""
        with self.hold_sync():
            self.error, self.busy = message, False
