"""Sliders, choices, buttons and lists."""

from collections.abc import Callable, Iterable
from typing import Any

import traitlets
from anywidget import AnyWidget
from traitlets import Bool, Float, Int, Tuple, Unicode

from mtlab.explore.panels import raster
from mtlab.explore.widgets.views import script
from mtlab.numerics.checks import check_choice, check_real, check_whole

Action = Callable[[str], object]


class Control(AnyWidget):
    """A widget that controls.js draws, by the function that its ``kind`` names."""

    _esm = script("controls.js")
    label = Unicode().tag(sync=True)


class Slider(Control):
    """A slider with a box to type in. It holds whole numbers if ``step`` is an int.

    The sliders of ipywidgets round any value from Python to their step and send that back, so
    merely showing one would change a fitted model or a notebook's parameter. This one sends only
    what the user does, and stretches to show a value outside ``low`` to ``high``.

    With ``automatic``, the value may be None, and the handle then stands at ``suggested``. With
    ``logarithmic``, the ``step`` is in powers of ten.
    """

    kind = Unicode("slider").tag(sync=True)
    value = traitlets.Any().tag(sync=True)
    suggested = traitlets.Any().tag(sync=True)
    low = Float().tag(sync=True)
    high = Float().tag(sync=True)
    step = Float().tag(sync=True)
    logarithmic = Bool().tag(sync=True)
    automatic = Bool().tag(sync=True)
    interval = Int().tag(sync=True)

    def __init__(self, label: str, low: float, high: float, step: float, **traits: Any) -> None:
        self._whole = isinstance(step, int)
        first = None if traits.get("automatic") else low
        super().__init__(label=label, low=low, high=high, step=step, value=first, **traits)

    def set_range(self, low: float, high: float, step: float | None = None) -> None:
        """Move the ends, in one message to the browser."""
        with self.hold_sync():
            self.low, self.high, self.step = low, high, step or self.step

    def check(self, value: Any, name: str) -> Any:
        """``value`` if it is the kind of number that the slider holds."""
        if value is None and self.automatic:
            return None
        return check_whole(value, name) if self._whole else check_real(value, name)

    @traitlets.validate("value")
    def _validated(self, proposal: Any) -> Any:
        # A number that was typed is held even if it is wrong, so that the solver can say why.
        if proposal.value is None and self.automatic:
            return None
        number = check_real(proposal.value, self.label)
        return int(number) if self._whole and number.is_integer() else number


class Player(Slider):
    """A slider through frames or rounds, with a button that steps every ``interval`` ms."""

    def __init__(self, label: str, interval: int = 100) -> None:
        super().__init__(label, 0, 0, 1, interval=interval)
        self._result: object = None

    def show_rounds(self, result: object, low: int, high: int) -> None:
        """Span the rounds of a solver's ``result``, and go to the last if the result is new."""
        with self.hold_sync():
            self.set_range(low, high)
            if result is not self._result:
                self._result, self.value = result, high

    def set_range(self, low: float, high: float, step: float | None = None) -> None:
        """Move the ends, and the value with them if it would lie outside."""
        with self.hold_sync():
            super().set_range(low, high, step)
            self.value = self.value

    def check(self, value: Any, name: str) -> int:
        """``value`` if there is such a frame or round."""
        return check_whole(value, name, int(self.low), int(self.high))

    @traitlets.validate("value")
    def _validated(self, proposal: Any) -> int:
        # The browser may still be playing an earlier result, which had more rounds.
        return int(max(self.low, min(proposal.value, self.high)))


class Choice(Control):
    """A row of buttons of which one is down. Buttons show the ``colours``, in order."""

    kind = Unicode("choice").tag(sync=True)
    value = traitlets.Any().tag(sync=True)
    options = Tuple().tag(sync=True)
    colours = Tuple().tag(sync=True)

    def __init__(self, label: str, options: Iterable[Any]) -> None:
        super().__init__(label=label)
        self.set_options(options)

    @property
    def index(self) -> int:
        """The place of the value among the options."""
        return self.options.index(self.value)

    def set_options(self, options: Iterable[Any], colours: Iterable[raster.Colour] = ()) -> None:
        """Offer other options, and keep the value if it is among them."""
        with self.hold_sync():
            self.options, self.colours = tuple(options), tuple(map(raster.css, colours))
            if self.value not in self.options:
                self.value = self.options[0]

    def check(self, value: Any, name: str) -> Any:
        """``value`` if it is one of the options."""
        if value not in self.options:
            check_choice(value, [str(option) for option in self.options], name)
        return value

    @traitlets.validate("value")
    def _validated(self, proposal: Any) -> Any:
        # The browser may send an option that has just been withdrawn.
        same = (option for option in self.options if str(option) == str(proposal.value))
        return next(same, self.value)


class Switch(Choice):
    """A box to tick, whose value is a bool."""

    kind = Unicode("switch").tag(sync=True)

    def __init__(self, label: str) -> None:
        super().__init__(label, (False, True))


class Button(Control):
    """A button. With Ctrl or Cmd, the keys of ``shortcut`` press it from within its explorer."""

    kind = Unicode("button").tag(sync=True)
    shortcut = Unicode().tag(sync=True)
    disabled = Bool().tag(sync=True)

    def __init__(self, label: str, action: Callable[[], object], shortcut: str = "") -> None:
        super().__init__(label=label, shortcut=shortcut)
        self.click = action
        self.on_msg(lambda *_: self.click())


class Picker(Control):
    """A list and a button that calls ``action`` with the chosen key.

    ``find`` gives each key's text, and is asked again whenever the user turns to the list.
    """

    kind = Unicode("picker").tag(sync=True)
    verb = Unicode().tag(sync=True)
    prompt = Unicode().tag(sync=True)  # a first line that stands for no choice
    options = Tuple().tag(sync=True)

    def __init__(
        self,
        label: str,
        verb: str,
        find: Callable[[], dict[str, str]],
        action: Action,
        **traits: Any,
    ) -> None:
        super().__init__(label=label, verb=verb, **traits)
        self._find, self._action = find, action
        self.on_msg(self._on_message)

    def update(self) -> None:
        """Bring the list up to date."""
        self.options = tuple(self._find().items())

    def _on_message(self, _widget: object, content: dict[str, str], _buffers: object) -> None:
        if content.get("picked") in dict(self.options):
            self._action(content["picked"])
        else:
            self.update()


class Entry(Control):
    """A line of text, and a button that calls ``action`` with it."""

    kind = Unicode("entry").tag(sync=True)
    verb = Unicode().tag(sync=True)
    value = Unicode().tag(sync=True)

    def __init__(self, label: str, verb: str, action: Action) -> None:
        super().__init__(label=label, verb=verb)
        self.on_msg(lambda _widget, content, _buffers: action(content["text"]))
