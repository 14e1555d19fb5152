"""The error for bad input. It stands alone because every other module may raise it."""


class InputError(ValueError):
    """Input that mtlab cannot use. The message is one line and names the cause."""

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback."""
        return [f"InputError: {self}"]
