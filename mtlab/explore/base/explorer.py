"""What every explorer shares: settings, redrawing, errors, and the static picture."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np
from IPython.display import DisplayHandle, display
from ipywidgets import VBox, Widget

from mtlab.explore.base.timer import Timer
from mtlab.explore.panels import stills
from mtlab.explore.widgets.controls import Player
from mtlab.explore.widgets.views import Footer, Picture, Title, row
from mtlab.numerics.checks import InputError, check_choice

Value = TypeVar("Value")

# In seconds.
_PAUSE_AFTER_CHANGE = 0.08  # a slider that is still being dragged sends its next value sooner
_PAUSE_BETWEEN_STEPS = 0.002
_PAUSE_BEFORE_PREFETCH = 0.5  # it must not compete with a user who is still moving a control
_REDRAW_INTERVAL = 0.25  # while work goes on in the background


class NotDrawnYet(InputError):
    """The user has still to draw something: a prompt in the widget, an error for `result`."""


class Explorer(VBox):
    """A widget with pictures, controls, and a result that Python can read.

    The browser keeps one value of a slider in flight and drops all but the newest of the rest, so
    the last value wins. Long work is done in steps between those messages.

    Attributes
    ----------
    controls : dict
        The widget of each setting.
    pictures : dict
        The panels, by name.
    buttons : dict
        The buttons, by their labels.

    Examples
    --------
    >>> import mtlab
    >>> explorer = mtlab.explore.motion("fountain", n_frames=3)
    >>> explorer.set(dead_zone=0.5)
    >>> explorer.settings["dead_zone"], explorer.result.shape
    (0.5, (2, 240, 320))
    """

    _used_at = -math.inf  # when any explorer was last used: they share the kernel

    def __init__(self) -> None:
        super().__init__()
        self.add_class("mtlab-explorer")
        self.pictures: dict[str, Picture] = {}
        self.controls: dict[str, Any] = {}
        self.title, self.footer = Title(), Footer()
        self.buttons: dict[str, Any] = {}
        self._heading: list[Widget] = [self.title]
        self._banners: list[Widget] = []
        self._caches: list[Any] = []
        # Some front ends deliver widget messages on a thread of their own.
        self._lock = threading.RLock()
        self._ignores_controls = False
        self._timer, self._is_working = Timer(self._background_step), False
        self._drawn_at = -math.inf
        self._still: DisplayHandle | None = None
        self.footer.observe(self._action(lambda _: None), "unfolded")
        self.title.observe(lambda _: self._timer.start(_PAUSE_AFTER_CHANGE), "removed")

    @property
    def result(self) -> Any:
        """What the current settings give. It raises the error that the widget shows, if any."""
        with self._lock:
            self._finish()
            try:
                return self._result()
            finally:
                self.footer.busy = False

    @property
    def code(self) -> str:
        """Python that computes the same `result` without a widget, under the name ``result``."""
        return "\n".join(["import mtlab", "", *self._code()]) + "\n"

    @property
    def command(self) -> str | None:
        """A command line that gives the same labels, for segmentation and tracking."""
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
        with self._lock:
            self._assign(**settings)
            self._finish()

    def picture(self) -> np.ndarray:
        """The panels as they are now, side by side under their titles, as (H, W, 3) uint8."""
        sheet = stills.with_heading(self._sheet(), self.footer.status)
        return stills.with_heading(sheet, self.title.text, 20)

    # What an explorer defines.

    def _draw(self) -> str:
        """Bring the pictures up to date, and give the line of status."""
        raise NotImplementedError

    def _result(self) -> Any:
        raise NotImplementedError

    def _code(self) -> list[str]:
        raise NotImplementedError

    def _work(self) -> bool:
        """Do one short step of what `_draw` did not wait for. False if nothing was left."""
        return False

    def _prefetch(self) -> bool:
        """As `_work`, for what only makes the controls quicker."""
        return False

    def _check(self, settings: dict[str, Any]) -> None:
        """Refuse settings from Python that the controls must never hold."""

    def _adjust(self, moved: str | None) -> None:
        """React to the control that was ``moved``; None means that Python set some."""

    def _offered_command(self) -> str:
        """The command line in the footer."""
        return self.command or ""

    def _sheet(self) -> np.ndarray:
        return stills.side_by_side([(each.title, each.pixels) for each in self.pictures.values()])

    # What an explorer calls.

    def _lay_out(self, *body: Widget) -> None:
        """Put ``body`` between heading and footer, and start to follow the `controls`."""
        for name, control in self.controls.items():
            control.observe(partial(self._on_control, name), "value")
        self.children = [row(*self._heading), *self._banners, *body, self.footer]

    def _row(self, *parts: str | Widget) -> Widget:
        """A `row` of widgets, in which a name stands for its control."""
        return row(*(self.controls[part] if isinstance(part, str) else part for part in parts))

    def _cached(
        self, function: Callable[..., Value], size: int = 16, slow: bool = True
    ) -> Callable[..., Value]:
        """``function`` with a cache for this clip. A ``slow`` one marks the explorer as busy."""

        @lru_cache(size)
        def stage(*args: Any, **kwargs: Any) -> Value:
            self.footer.busy |= slow
            return function(*args, **kwargs)

        self._caches.append(stage)
        return stage

    def _values(self, *names: str) -> dict[str, Any]:
        return {name: self.controls[name].value for name in names}

    def _assign(self, **settings: Any) -> None:
        """Check settings and move their controls, without redrawing."""
        with self._showing_errors(), self._without_redraw():
            for name, value in settings.items():
                self.controls[check_choice(name, self.controls, "setting")].check(value, name)
            self._check({**self.settings, **settings})
            for name, value in settings.items():
                self.controls[name].value = value
            self._adjust(None)

    def _action(self, function: Callable[..., object]) -> Callable[..., None]:
        """A handler for a button or a stroke: it runs ``function`` and redraws."""

        def handle(*args: Any) -> None:
            with self._lock:
                with self._showing_errors(), self._without_redraw():
                    function(*args)
                self._refresh()
                Explorer._used_at = time.monotonic()
                if not self._timer.start(_PAUSE_AFTER_CHANGE):
                    self._finish()

        return handle

    def _finish(self, seconds: float = math.inf) -> None:
        """Work until nothing is left, or for ``seconds`` and from then on in the background."""
        deadline = time.monotonic() + seconds
        with self._showing_errors():
            while time.monotonic() < deadline and self._work():
                if self.comm and time.monotonic() > self._drawn_at + _REDRAW_INTERVAL:
                    self._refresh()
        self._refresh()
        self._timer.start(_PAUSE_AFTER_CHANGE)

    def _on_control(self, name: str, _change: object) -> None:
        with self._lock:
            if self._ignores_controls:
                return
            # Playback must not hold up the work whose result it plays.
            if not isinstance(self.controls[name], Player):
                self._timer.cancel()
            self._action(self._adjust)(name)

    def _refresh(self) -> None:
        with self._showing_errors(), self._without_redraw():
            try:
                status, code = self._draw(), self.code
                command = self.footer.command if code == self.footer.code else ""
                # Making a command may write files, so it waits until the user looks.
                if self.footer.unfolded and not command:
                    command = self._offered_command()
                self.footer.report(status, code, command)
            except NotDrawnYet as prompt:
                self.footer.report(str(prompt))
        self._drawn_at = time.monotonic()

    def _background_step(self) -> None:
        # Nobody waits for this step: its error stays in the footer, and `result` raises it again.
        with self._lock, suppress(InputError), self._showing_errors():
            if self.comm is None or self.title.removed:
                return
            was_working, self._is_working = self._is_working, self._work()
            is_due = time.monotonic() > self._drawn_at + _REDRAW_INTERVAL
            if self._is_working != was_working or (self._is_working and is_due):
                self._refresh()
            wait = self._used_at + _PAUSE_BEFORE_PREFETCH - time.monotonic()
            if not self._is_working and wait > 0:
                self._timer.start(wait)
            elif self._is_working or self._prefetch():
                self._timer.start(_PAUSE_BETWEEN_STEPS)

    @contextmanager
    def _without_redraw(self) -> Iterator[None]:
        before, self._ignores_controls = self._ignores_controls, True
        try:
            yield
        finally:
            self._ignores_controls = before

    @contextmanager
    def _showing_errors(self) -> Iterator[None]:
        """Show an error in the widget, and let it go on to fail the cell that caused it."""
        try:
            yield
        except Exception as error:
            self.footer.fail(error_text(error))
            raise

    def _ipython_display_(self) -> None:
        display({"text/html": stills.HIDE_MISSING_WIDGET, "text/plain": ""}, raw=True)
        display({**self._repr_mimebundle_(), "text/plain": repr(self)}, raw=True)
        # The style sheet hides this picture for as long as the live widget stands above it.
        self._still = DisplayHandle()
        self._still.display(**self._still_output())

    def _update_still(self) -> None:
        """Make the notebook's static picture show the present state."""
        if self._still is not None:
            self._still.update(**self._still_output())

    def _still_output(self) -> dict[str, Any]:
        about = {"image/png": {"alt": f"{self.title.text}. {self.footer.status}"}}
        return {"obj": stills.bundle(self.picture(), repr(self)), "metadata": about, "raw": True}

    def __repr__(self) -> str:
        return f"<mtlab {type(self).__name__}>"


def error_text(error: Exception) -> str:
    """An error as a line for the user."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "There is not enough memory for this: use fewer frames"
    return f"mtlab failed on this input ({error}); Undo, or try other settings"
