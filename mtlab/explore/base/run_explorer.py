"""An explorer whose result can be saved as a command's run, or repeated by that command."""

import os
import shlex
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from mtlab.explore.base.clip_explorer import ClipExplorer
from mtlab.explore.clips.opening import Given, Loading
from mtlab.explore.clips.source import Source
from mtlab.explore.drawing.autosave import file_stem
from mtlab.explore.drawing.strokes import Drawing
from mtlab.explore.widgets.controls import Entry
from mtlab.io import read_mask
from mtlab.io.files import PathLike, drafts_in, local_path
from mtlab.numerics.checks import InputError
from mtlab.runs.inputs import FOLDER, is_path, save_input
from mtlab.runs.job import Job
from mtlab.runs.record import pixel_hash, record_path

RESULTS = "results"
_SAVING_STEP = 20  # frames between two reports of progress


class RunExplorer(ClipExplorer):
    """An explorer that does the work of one of the commands.

    Attributes
    ----------
    saver : widget
        The name of the folder, and the Save button.
    """

    JOB: ClassVar[type[Job]]
    _proposed: str | None  # the new folder that the explorer put beside Save

    def __init__(self, source: Given, loading: Loading) -> None:
        super().__init__(source, loading)
        self.saver = Entry("The folder to save in", "Save", self.save)

    def save(self, folder: PathLike | None = None, *, overwrite: bool = False) -> Path:
        """Write what ``mtlab segment`` or ``mtlab track`` would, with the drawings as its inputs.

        `resume` opens the folder again, and ``mtlab repeat`` checks it.

        Parameters
        ----------
        folder : str or Path, optional
            By default the one beside the Save button: a new folder in results/, or the one that
            this explorer last saved in or was resumed from.
        overwrite : bool
            Also replace a run with other drawings, which this explorer has not saved or resumed.

        Returns
        -------
        Path
            The folder.
        """
        with self._lock, self._showing_errors():
            if folder is None or (isinstance(folder, str) and folder == self._proposed):
                if self.saver.value == self._proposed:  # another explorer may have taken it since
                    self.saver.value = self._proposed = self._unused_folder()
                folder = self.saver.value
            target, drawings = local_path(folder), self._drawings()
            if not (overwrite or target.resolve() in self._claimed_folders):
                _check_no_drawings_are_lost(target, drawings)
            self._finish()
            self.footer.status, self.footer.busy = f"Saving in {target}", True
            job, inputs = self._job(), self._inputs()
            _, summary = job.run(inputs, target, solved=self._solved(), progress=self._show_saving)
            self._claim(target)
            self._refresh()
            self._update_still()
            self.footer.status = f"Saved in {target}: {summary}"
        return target

    @property
    def command(self) -> str:
        """One ``mtlab`` command line that writes the same labels into a new folder.

        It works from any folder. The drawings that it names, and frames that are in no file, are
        written into mtlab-drawings.
        """
        with self._lock:
            paths = {role: self._input_file(role, given) for role, given in self._inputs().items()}
            output = Path(self._unused_folder("-command")).absolute()
            return shlex.join(self._job().command_line(paths, output))

    # What an explorer defines.

    @classmethod
    def of_run(cls, folder: Path, job: Any, inputs: dict[str, Path], loading: Any) -> Self:
        """The explorer of a run, for `resume`."""
        raise NotImplementedError

    def _drawings(self) -> dict[str, Drawing]:
        """The drawings by their role among the job's inputs."""
        raise NotImplementedError

    def _parameters(self) -> dict[str, Any]:
        """The job's parameters that the explorer decides."""
        raise NotImplementedError

    def _solved(self) -> Any:
        """The finished result, as the job takes it."""
        return self._result()

    @property
    def _solver_source(self) -> Source:
        """The frames as the solver sees them."""
        return self._source

    def _load(self) -> None:
        super()._load()
        self._claimed_folders: set[Path] = set()
        self._resumed_job = self.JOB()  # it holds the options for which there is no control
        self._other_inputs: dict[str, Any] = {}
        self.saver.value = self._proposed = self._unused_folder()

    def _show_saving(self, done: int, total: int) -> None:
        if done % _SAVING_STEP == 0:
            self.footer.status = f"Saving: {done:,} of {total:,} frames"

    def _resume_from(self, folder: Path, job: Any) -> None:
        """Take over a saved run. Restore is offered only for drawings made after it."""
        self._resumed_job = job
        self._claim(folder)
        if not self._autosave.earlier(since=record_path(folder).stat().st_mtime):
            self._withdraw_offer()

    def _claim(self, folder: Path) -> None:
        """Let Save replace the run in ``folder``."""
        self._claimed_folders.add(folder.resolve())
        self.saver.value, self._proposed = str(folder), None

    def _unused_folder(self, ending: str = "") -> str:
        stem = f"{RESULTS}/{file_stem(self._source.scene.name)}-{self.JOB.command}{ending}"
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        return next(name for name in names if not os.path.lexists(name))

    def _first_frame(self) -> int:
        """The number that the job gives to the explorer's frame 0."""
        return self._solver_source.start if self._solver_source.path else 0

    def _job(self) -> Any:
        source = self._solver_source
        part = {"stop": source.stop, **source.reading} if source.path else {"stop": None}
        return replace(self._resumed_job, start=self._first_frame(), **part, **self._parameters())

    def _inputs(self) -> dict[str, Any]:
        """The job's inputs, each a path or an array."""
        source = self._solver_source
        labels = {role: drawing.labels for role, drawing in self._drawings().items()}
        return {"clip": source.path or source.array(), **self._other_inputs, **labels}

    def _input_file(self, role: str, given: Any) -> Path:
        """An input's file. An array's is named by its content, so older commands still hold."""
        if is_path(given):
            return given
        digest = pixel_hash([given, np.array(getattr(given, "times", None), float)])[:8]
        folder = self._autosave.folder
        if file := next(folder.glob(f"{file_stem(role)}-{digest}.*"), None):
            return file
        with drafts_in(folder) as drafts:
            draft = save_input(drafts, role, given)
            return draft.replace(folder / f"{file_stem(role)}-{digest}{draft.suffix}")


def _check_no_drawings_are_lost(folder: Path, drawings: dict[str, Drawing]) -> None:
    kept = {file_stem(role): drawing.labels for role, drawing in drawings.items()}
    for file in folder.glob(f"{FOLDER}/*.png"):
        if not (file.stem in kept and np.array_equal(read_mask(file), kept[file.stem])):
            raise InputError(
                f"{folder} holds other drawings: choose another folder, open it with "
                "mtlab.explore.resume, or replace it with save(folder, overwrite=True)"
            )
