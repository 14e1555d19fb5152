"""What a sweep can run: a function or a notebook."""

import functools
import importlib
import inspect
import json
import runpy
import sys
import tempfile
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from mtlab.io.files import PathLike, existing_path, read_json, reading
from mtlab.measure.scores import COLUMNS as SCORE_COLUMNS
from mtlab.measure.scores import summarise
from mtlab.numerics.checks import InputError, check_choice
from mtlab.runs.figures import FIGURES, figure_notebook
from mtlab.runs.notebook import NotebookRunner, declared_parameters
from mtlab.runs.output import file_names
from mtlab.runs.record import plain
from mtlab.sweeps.reads import files_read

Scores = dict[str, Any]
Results = dict[str, Any]  # fields of a report


class FunctionTarget:
    """A function that takes a clip, if the sweep has clips, and the parameters as keywords."""

    def __init__(self, function: Callable[..., Any], *import_path: str) -> None:
        self.function = self.identity = function
        self.import_path = import_path

    def check(self, names: Collection[str], has_clips: bool) -> None:
        """Refuse parameters that the function does not take."""
        signature = inspect.signature(self.function)
        if all(p.kind != p.VAR_KEYWORD for p in signature.parameters.values()):
            for name in names:
                check_choice(name, signature.parameters, "parameter")
        try:
            signature.bind(*["clip"] * has_clips, **dict.fromkeys(names))
        except TypeError as error:
            raise InputError(f"the function does not fit the sweep: {error}") from error

    def bind(self, clip: str | None, parameters: Mapping[str, Any]) -> Callable[[], Results]:
        """One run, to be called in another process."""
        clips = [] if clip is None else [clip]
        return functools.partial(_call_function, self.function, clips, dict(parameters))


class NotebookTarget:
    """A notebook that takes a clip as ``source`` and writes scores as JSON to ``output_dir``."""

    import_path: tuple[str, ...] = ()

    def __init__(self, path: Path) -> None:
        self._declared = declared_parameters(path)
        self._name, self._content = path.name, path.read_bytes()
        cells = read_json(path)["cells"]
        self.identity = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]

    def check(self, names: Collection[str], has_clips: bool) -> None:
        """Refuse parameters that the notebook does not declare."""
        for needed in ["output_dir", *["source"] * has_clips]:
            if needed not in self._declared:
                raise InputError(f"{self._name} must set {needed} in its cell tagged 'parameters'")
        for name in names:
            if name == "output_dir" or (name == "source" and has_clips):
                raise InputError(f"the sweep sets {name} itself; leave it out of the grid")
            check_choice(name, self._declared, "parameter")

    def bind(self, clip: str | None, parameters: Mapping[str, Any]) -> Callable[[], Results]:
        """One run, to be called in another process, perhaps on another machine."""
        values = {**parameters, **({} if clip is None else {"source": clip})}
        return functools.partial(_call_notebook, self._name, self._content, values)


def find_target(target: Callable[..., Any] | PathLike) -> FunctionTarget | NotebookTarget:
    """The target for a function, a figure's name, a notebook, "file.py:name" or "module:name"."""
    if callable(target):
        return FunctionTarget(target)
    text = str(target)
    if text.lower().endswith(".ipynb"):
        return NotebookTarget(existing_path(target))
    place, _, name = text.rpartition(":")
    if not place:
        hint = "figure (or give a .ipynb file, or file.py:function)"
        return NotebookTarget(figure_notebook(check_choice(text, FIGURES, hint)))
    import_path = []
    with reading(Path(place), "Python"):
        if place.endswith(".py"):
            file = existing_path(place).resolve()
            import_path.append(str(file.parent))  # for the file's own imports
            sys.path += import_path
            try:
                names = runpy.run_path(str(file), run_name="swept")
            finally:
                del sys.path[-1 - sys.path[::-1].index(import_path[0])]
        else:
            module = importlib.import_module(place)
            names = {key: getattr(module, key) if key == name else repr for key in dir(module)}
    functions = [key for key, value in names.items() if callable(value)]
    function = names[check_choice(name, functions, f"function in {place}")]
    return FunctionTarget(function, *import_path)


def _call_function(function: Callable[..., Any], clips: list[str], values: Scores) -> Results:
    read: list[str] = []
    with files_read(read):
        scores = function(*clips, **values)
    if set(SCORE_COLUMNS) <= set(getattr(scores, "columns", ())):  # the table of `mtlab.score`
        scores = summarise(scores)
    elif hasattr(scores, "to_dict") and getattr(scores, "ndim", 0) == 1:  # a pandas series
        scores = scores.to_dict()
    elif not isinstance(scores, Mapping):
        scores = {} if scores is None else {"score": scores}
    return {"scores": _columns(scores), "read": read}


def _call_notebook(name: str, content: bytes, values: Mapping[str, Any]) -> Results:
    read: list[str] = []
    with tempfile.TemporaryDirectory(prefix="mtlab-") as temporary:
        notebook, output = Path(temporary, name), Path(temporary, "output")
        notebook.write_bytes(content)
        output.mkdir()
        with files_read(read) as log:
            setup = f"from mtlab.sweeps.reads import log_reads; log_reads({log!r})"
            NotebookRunner(setup).run(notebook, {**values, "output_dir": output}, output / name)
        scores = {
            k: v for file in sorted(output.glob("*.json")) for k, v in read_json(file).items()
        }
        scores.pop("version", None)  # of the file's format
        files = {name: (output / name).read_bytes() for name in file_names(output)}
    return {"scores": _columns(scores), "files": files, "read": read}


def _columns(scores: Mapping[Any, Any], prefix: str = "") -> Scores:
    """Scores as JSON keeps them, with nested names joined by dots."""
    columns: Scores = {}
    for name, value in scores.items():
        if isinstance(value, Mapping):
            columns |= _columns(value, f"{prefix}{name}.")
            continue
        try:
            columns[f"{prefix}{name}"] = json.loads(json.dumps(plain(value)))
        except TypeError as error:
            raise InputError(f"scores are numbers or text, not {type(value).__name__}") from error
    return columns
