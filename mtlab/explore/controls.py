"""Sliders, choices and buttons."""

from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets
import traitlets
from traitlets import Bool, Float, Int, Unicode

from mtlab.explore.views import View
from mtlab.numerics.checks import check_choice, check_real, check_whole


class Slider(View):
    """A slider with a box to type in. It holds whole numbers if ``step`` is an int.

    The sliders of ipywidgets round any value from Python to their step and send that back, so
    merely showing one would change a fitted model or a notebook's parameter. This one sends only
    what the user does, and stretches to show a value outside ``low`` to ``high``.

    With ``automatic``, the value may be None, and the handle then stands at ``suggested``. With
    ``logarithmic``, the ``step`` is in powers of ten.
    """

    kind = Unicode("slider").tag(sync=True)
    label = Unicode().tag(sync=True)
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

    def check(self, value: Any, name: str) -> Any:
        """``value`` if it is the kind of number that the slider holds."""
        if value is None and self.automatic:
            return None
        return check_whole(value, name) if self._whole else check_real(value, name)

    @traitlets.validate("value")
    def _plain(self, proposal: Any) -> Any:
        # A number that was typed is held even if it is wrong, so that the solver can say why.
        if proposal.value is None and self.automatic:
            return None
        number = check_real(proposal.value, self.label)
        return int(number) if self._whole and number.is_integer() else number


class Player(Slider):
    """A slider through frames or rounds, with a button that steps every ``interval`` ms."""

    def __init__(self, label: str, low: int, high: int, interval: int) -> None:
        super().__init__(label, low, high, 1, interval=interval)

    def check(self, value: Any, name: str) -> int:
        """``value`` if there is such a frame or round."""
        return check_whole(value, name, int(self.low), int(self.high))

    @traitlets.validate("value")
    def _plain(self, proposal: Any) -> int:
        # The browser may still be playing an earlier result, which had more rounds.
        return int(max(self.low, min(proposal.value, self.high)))


class Choice(ipywidgets.ToggleButtons):
    """A row of buttons of which one is down."""

    def __init__(self, label: str, options: Iterable[str]) -> None:
        super().__init__(options=list(options), description=label)

    def check(self, value: Any, name: str) -> str:
        """``value`` if it is one of the options."""
        return check_choice(value, self.options, name)


class Button(ipywidgets.Button):
    """A button whose action's errors reach the caller; those of ``on_click`` are only printed."""

    def __init__(self, label: str, action: Callable[[], None]) -> None:
        super().__init__(description=label)
        self._act = action

    def click(self) -> None:
        """Run the action."""
        self._act()
