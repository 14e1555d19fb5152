"""An explorer of a clip: choosing the clip, and keeping what is drawn on it."""

from functools import partial
from typing import Any, ClassVar, Unpack

import numpy as np

from mtlab.explore.base.chooser import find_clips
from mtlab.explore.base.editor import Editor
from mtlab.explore.base.explorer import error_text
from mtlab.explore.clips.opening import Given, Loading, open_source
from mtlab.explore.drawing.autosave import Autosave
from mtlab.explore.drawing.strokes import Edits
from mtlab.explore.widgets.controls import Picker
from mtlab.explore.widgets.views import row
from mtlab.io.files import lab_folder
from mtlab.numerics.checks import InputError
from mtlab.numerics.clip import seconds
from mtlab.scenes import Scene

_FIRST_WAIT = 2.0  # seconds of work before an explorer appears; the rest follows in the background
_PLAYBACK_INTERVALS = (40, 250)  # the least and the most ms a frame


class ClipExplorer(Editor):
    """An explorer whose drawings are written to disk as they are made.

    Attributes
    ----------
    chooser : widget
        The list of the clips in the Lab folder.
    offer : widget
        The list of what was drawn on this clip before.
    """

    _NAME: ClassVar[str]
    _FRAMES_NEEDED: ClassVar[int] = 2
    _SOLVER_SETTINGS: ClassVar[tuple[str, ...]] = ()  # those that are kept with the drawings

    def __init__(self, source: Given, loading: Loading) -> None:
        self._source = open_source(source, loading, self._FRAMES_NEEDED)
        super().__init__()
        clips = partial(find_clips, lab_folder().absolute(), stills=self._FRAMES_NEEDED == 1)
        self.chooser = Picker("Clip", "Open", clips, self.open_clip, prompt="choose another…")
        self.offer = Picker(
            "You drew on this clip before:",
            "Restore",
            lambda: self._autosave.earlier(),
            self._action(self._restore),
        )
        self._heading.append(self.chooser)
        dismiss = self._button("Not now", self._withdraw_offer)
        self._banners.append(row(self.offer, dismiss).add_class("mtlab-offer"))
        self.chooser.update()

    def open_clip(self, source: Given, **loading: Unpack[Loading]) -> None:
        """Go on to another clip, as the list of clips does. The drawings stay with the old one.

        Parameters
        ----------
        source : str, path, array or Scene
        **loading
            As for the explorer itself.
        """
        with self._lock, self._showing_errors():
            self.footer.busy = True
            self._source = open_source(source, loading, self._FRAMES_NEEDED)
            for cache in self._caches:
                cache.cache_clear()
            for picture in self.pictures.values():
                picture.invalidate()
            with self._without_redraw():
                self._load()
            self._begin()

    def restore(self) -> None:
        """Bring back what was last drawn on this clip, with its settings, as the button does."""
        self._action(self._restore)(next(iter(self._autosave.earlier()), None))

    def _load(self) -> None:
        """Reset the explorer for a new ``_source``. Subclasses extend it and call it at first."""
        self.title.text = f"{self._NAME} · {self._source.scene.title}"
        kind = type(self).__name__.removesuffix("Explorer").lower()
        self._autosave = Autosave(self._source, kind)
        self.footer.warning = ""
        self._start_from({})
        self.offer.update()

    def _load_player(self, shorter_by: int = 0) -> None:
        """Fit the control "frame" to the clip's exact length, and to its rate."""
        source = self._source = self._source.with_exact_length()
        player = self.controls["frame"]
        times: Any = [seconds(source.frames[index], index) for index in (0, 1)]
        interval = 100 if None in times else 1000 * np.ptp(times)
        player.interval = int(np.clip(interval, *_PLAYBACK_INTERVALS))
        player.set_range(0, len(source.frames) - 1 - shorter_by)
        player.value = 0

    def _begin(self) -> None:
        """Show a first result, and leave long work to the background."""
        self._finish(_FIRST_WAIT)

    def _options(self) -> dict[str, Any]:
        """The solver's keyword arguments."""
        return self._values(*self._SOLVER_SETTINGS)

    def _check_edits(self, edits: Edits) -> None:
        """Refuse earlier drawings that do not fit the loaded frames."""

    def _restore(self, name: str | None) -> None:
        if name is None:
            raise InputError(f"nothing was drawn on {self._source.scene.name} before")
        edits, settings = self._autosave.read(name)
        self._check_edits(edits)
        self._assign(**settings)
        self._edit(edits)
        self._withdraw_offer()

    def _withdraw_offer(self) -> None:
        self.offer.options = ()

    def _adjust(self, moved: str | None) -> None:
        if self._position and moved in (None, *self._SOLVER_SETTINGS):
            self._on_edit()

    def _on_edit(self) -> None:
        """Keep the drawings on disk, with the settings."""
        try:
            if self._position:
                self._autosave.write(self._edits, self._values(*self._SOLVER_SETTINGS))
            else:
                self._autosave.remove()
            self.footer.warning = ""
        except (OSError, InputError) as error:
            self.footer.warning = f"Your drawings are not kept on disk ({error_text(error)})"


def describe_score(scene: Scene, found: np.ndarray) -> list[str]:
    """A result against the scene's truth, if it has one, for the line of status."""
    scores = scene.score(found)
    return [f"IoU with the truth {scores['iou']:.2f}"] if scores else []
