"""Work in the background of a kernel, without a thread."""

import asyncio
from collections.abc import Callable

_OVERDUE = 1.0  # seconds; a call that is this late belongs to a loop that has ended or is blocked


class Timer:
    """Calls ``function`` once, later, between the kernel's messages."""

    def __init__(self, function: Callable[[], object]) -> None:
        self._function = function
        self._pending: asyncio.TimerHandle | None = None

    def start(self, pause: float) -> bool:
        """Have the call come within ``pause`` seconds. False outside a kernel's event loop."""
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            return False
        if self._pending is None or not -_OVERDUE < self._pending.when() - loop.time() <= pause:
            self.cancel()
            self._pending = loop.call_later(pause, self._call)
        return True

    def cancel(self) -> None:
        """Drop the call that is pending."""
        if self._pending is not None:
            self._pending.cancel()
        self._pending = None

    def _call(self) -> None:
        self._pending = None
        self._function()
