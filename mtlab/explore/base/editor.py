"""An explorer that is drawn on, with Undo and Redo."""

from collections.abc import Callable

from mtlab.explore.base.explorer import Explorer
from mtlab.explore.drawing.strokes import Edits
from mtlab.explore.widgets.controls import Button


class Editor(Explorer):
    """An explorer with a history of what was drawn."""

    def __init__(self) -> None:
        super().__init__()
        self.buttons["Undo"] = Button("Undo", self.undo, "Z")
        self.buttons["Redo"] = Button("Redo", self.redo, "Shift+Z")
        self._heading += [self.buttons["Undo"], self.buttons["Redo"]]
        self._start_from({})

    def undo(self) -> None:
        """Take back the last stroke, as the button does."""
        self._action(self._go_to)(self._position - 1)

    def redo(self) -> None:
        """Bring back what `undo` took."""
        self._action(self._go_to)(self._position + 1)

    @property
    def _edits(self) -> Edits:
        return self._history[self._position]

    def _button(self, label: str, function: Callable[[], object]) -> Button:
        self.buttons[label] = Button(label, self._action(function))
        return self.buttons[label]

    def _start_from(self, edits: Edits) -> None:
        """Begin a new history. Values that are None are left out, here and in `_edit`."""
        self._history, self._position = [_without_none(edits)], 0
        self._update_buttons()

    def _edit(self, edits: Edits) -> None:
        """Make ``edits`` the current ones, as a step that can be undone."""
        if (edits := _without_none(edits)) != self._edits:
            self._history[self._position + 1 :] = [edits]
            self._go_to(self._position + 1)

    def _go_to(self, position: int) -> None:
        if 0 <= position < len(self._history):
            self._position = position
            self._update_buttons()
            self._on_edit()

    def _on_edit(self) -> None:
        """Called when the edits have changed."""

    def _update_buttons(self) -> None:
        self.buttons["Undo"].disabled = self._position == 0
        self.buttons["Redo"].disabled = self._position == len(self._history) - 1


def _without_none(edits: Edits) -> Edits:
    return {name: value for name, value in edits.items() if value is not None}
