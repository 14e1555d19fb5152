"""What every explorer shares: settings, redrawing, errors, and the static picture."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np
from IPython.display import display
from ipywidgets import Box, VBox, Widget

from mtlab.explore import raster
from mtlab.explore.views import Footer, Picture, Title
from mtlab.numerics.checks import InputError, check_choice

Value = TypeVar("Value")

# Seconds. A hand that is still dragging sends its next value sooner, and so meets an idle kernel.
_PAUSE_AFTER_CHANGE = 0.08
_PAUSE_BETWEEN_SLICES = 0.002


class NotDrawnYet(InputError):
    """The user has still to draw something: a prompt in the widget, an error for `result`."""


class Explorer(VBox):
    """A widget with pictures, controls, and a result that Python can read.

    The browser keeps one value of a slider in flight and drops all but the newest of the rest, so
    the last value wins. Long work is done in slices between those messages.

    Attributes
    ----------
    controls : dict
        The widget of each setting.
    pictures : dict
        The panels, by name.

    Examples
    --------
    >>> import mtlab
    >>> explorer = mtlab.explore.motion("fountain", n_frames=3)
    >>> explorer.set(dead_zone=0.5)
    >>> explorer.settings["dead_zone"], explorer.result.shape
    (0.5, (2, 240, 320))
    """

    def __init__(
        self,
        title: str,
        pictures: Mapping[str, Picture],
        settings: Mapping[str, Widget],
        rows: Sequence[Sequence[Widget]],
    ) -> None:
        self.pictures, self.controls, self.footer = dict(pictures), dict(settings), Footer()
        board = Box(list(pictures.values())).add_class("mtlab-board")
        board.add_class(f"mtlab-board-{len(pictures)}")
        bars = [Box(list(row)).add_class("mtlab-row") for row in rows]
        super().__init__([Title(title), board, *bars, self.footer])
        self.add_class("mtlab-explorer")
        # Some front ends deliver widget messages on a thread of their own.
        self._lock = threading.RLock()
        self._silent = False
        self._next_slice: asyncio.TimerHandle | None = None
        for name, control in self.controls.items():
            control.observe(partial(self._on_control, name), "value")

    @property
    def result(self) -> Any:
        """What the current settings give. It raises the error that the widget shows, if any."""
        with self._lock:
            while self._work():
                pass
            self._refresh()
            return self._result()

    @property
    def code(self) -> str:
        """Python that computes the same `result` without a widget, under the name ``result``."""
        return "\n".join(["import mtlab", "", *self._code()]) + "\n"

    @property
    def command(self) -> str | None:
        """The ``mtlab figures`` command with these settings, where a figure takes them all."""
        return None

    @property
    def settings(self) -> dict[str, Any]:
        """The value of each control; None stands for automatic."""
        return {name: control.value for name, control in self.controls.items()}

    def set(self, **settings: Any) -> None:
        """Move controls from Python, and wait for the result.

        Parameters
        ----------
        **settings
            Any of `settings`. A value may lie beyond the ends of its slider.
        """
        with self._lock, self._reporting():
            for name, value in settings.items():
                control = self.controls[check_choice(name, self.controls, "setting")]
                control.check(value, name)
            self._check({**self.settings, **settings})
            with self._silently():
                for name, value in settings.items():
                    self.controls[name].value = value
                self._adjust(None)
            while self._work():
                pass
            self._refresh()

    def picture(self) -> np.ndarray:
        """The panels as they are now, side by side under their titles, as (H, W, 3) uint8."""
        sheet = raster.side_by_side([(each.title, each.pixels) for each in self.pictures.values()])
        return raster.headed(raster.headed(sheet, self.footer.status), self.children[0].text, 20)

    def _draw(self) -> str:
        """Bring the pictures up to date, and give the line of status."""
        raise NotImplementedError

    def _result(self) -> Any:
        raise NotImplementedError

    def _code(self) -> list[str]:
        raise NotImplementedError

    def _work(self) -> bool:
        """Do one short slice of what `_draw` did not wait for. False if nothing was left."""
        return False

    def _check(self, settings: dict[str, Any]) -> None:
        """Refuse settings from Python that the controls must never hold."""

    def _adjust(self, moved: str | None) -> None:
        """Make the other controls follow the one that was ``moved``, or those that Python set."""

    def _cached(self, function: Callable[..., Value], size: int = 16) -> Callable[..., Value]:
        """A slow stage that runs once for given arguments, and shows that it is running."""

        @lru_cache(size)
        def stage(*args: Any, **kwargs: Any) -> Value:
            self.footer.busy = True
            return function(*args, **kwargs)

        return stage

    def _values(self, *names: str) -> dict[str, Any]:
        return {name: self.controls[name].value for name in names}

    def _action(self, function: Callable[..., object]) -> Callable[..., None]:
        """A handler for a button or a stroke, which changes state that no control holds."""

        def handle(*args: Any) -> None:
            with self._lock, self._reporting():
                with self._silently():
                    function(*args)
                self._refresh()
                self._continue(_PAUSE_AFTER_CHANGE)

        return handle

    def _on_control(self, name: str, _change: object) -> None:
        with self._lock:
            if not self._silent:
                self._action(self._adjust)(name)

    def _refresh(self) -> None:
        with self._reporting(), self._silently():
            try:
                self.footer.report(self._draw(), self.code, self.command)
            except NotDrawnYet as prompt:
                self.footer.report(str(prompt), "", None)

    def _continue(self, pause: float) -> None:
        if self._next_slice is not None:
            self._next_slice.cancel()
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            loop = None
        if loop is None:  # outside a kernel there are no messages to make way for
            self.set()
        else:
            self._next_slice = loop.call_later(pause, self._slice)

    def _slice(self) -> None:
        with self._lock, self._reporting():
            if self.comm is not None and self._work():
                self._refresh()
                self._continue(_PAUSE_BETWEEN_SLICES)

    @contextmanager
    def _silently(self) -> Iterator[None]:
        before, self._silent = self._silent, True
        try:
            yield
        finally:
            self._silent = before

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Show an error in the widget, and let it go on to fail the cell that caused it."""
        try:
            yield
        except Exception as error:
            self.footer.fail(str(error) if isinstance(error, InputError) else repr(error))
            raise

    def _ipython_display_(self) -> None:
        name = f"<mtlab {type(self).__name__}>"
        display({**self._repr_mimebundle_(), "text/plain": name}, raw=True)
        # The style sheet hides this second output for as long as the live widget stands above it.
        display(raster.bundle(self.picture(), name), raw=True)

    def __repr__(self) -> str:
        return f"<mtlab {type(self).__name__}>"
