"""The work of ``mtlab figures``."""

import re
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mtlab import scenes
from mtlab.io import read_image
from mtlab.io.files import drafts_in, local_path
from mtlab.numerics.checks import InputError, check_choice
from mtlab.numerics.threads import as_finished
from mtlab.runs.notebook import NotebookError, NotebookRunner, declared_parameters
from mtlab.runs.output import OutputFolder, file_hashes
from mtlab.runs.record import Record, describe_inputs, describe_run, new_record, pixel_hash

# The slowest come first, so that the cores finish together.
FIGURES = (
    *("noisy-tracking", "trees", "term-comparison"),
    *("poor-initialisation", "fountain", "ocean-steam"),
)
_PATH_PARAMETERS = ("source", "mask", "start")

Plan = dict[str, dict[str, Any]]  # the parameters of each figure


@dataclass(frozen=True)
class Finished:
    """A notebook that has run; ``error`` says why it gave no figure."""

    name: str
    seconds: float
    error: str = ""


def figure_notebook(name: str) -> Path:
    """The notebook that makes a figure."""
    return scenes.bundled_folder("notebooks") / f"{check_choice(name, FIGURES, 'figure')}.ipynb"


def settable_parameters(names: Sequence[str]) -> Plan:
    """The parameters of each figure, or of all six, with their defaults."""
    defaults = {name: declared_parameters(figure_notebook(name)) for name in names or FIGURES}
    return {n: {k: v for k, v in own.items() if k != "output_dir"} for n, own in defaults.items()}


def plan_figures(names: Sequence[str], given: Mapping[str, Any]) -> Plan:
    """Give each figure the parameters that it has. One that none of them has is refused."""
    defaults = settable_parameters(names)
    for parameter in given:
        if parameter == "output_dir":
            raise InputError("give the output folder with -o, not as a parameter")
        check_choice(parameter, sorted(set().union(*defaults.values())), "parameter")
    return {n: {k: given.get(k, v) for k, v in own.items()} for n, own in defaults.items()}


def make_figures(
    plan: Plan, folder: Path, keep_notebooks: bool = False
) -> Generator[Finished, None, None]:
    """Run the notebooks side by side. Each figure appears in ``folder`` as it is finished."""
    outputs = {
        name: OutputFolder(
            folder, "figures", rf"{re.escape(name)}\.(png|pdf|json{'|ipynb' * keep_notebooks})"
        )
        for name in plan
    }
    inputs = {name: describe_inputs(_input_paths(plan[name]), folder) for name in plan}
    for name, output in outputs.items():
        output.replaceable(_input_paths(plan[name]).values())
    runner = NotebookRunner()

    def run(name: str, drafts: Path) -> Finished:
        began, error = time.perf_counter(), ""
        drafts.mkdir()
        executed = drafts / f"{name}.ipynb" if keep_notebooks else None
        try:
            runner.run(figure_notebook(name), plan[name] | {"output_dir": drafts}, executed)
        except NotebookError as failure:
            error = str(failure)
        if not error and not (drafts / f"{name}.png").exists():
            error = f"the notebook did not write {name}.png"
        return Finished(name, time.perf_counter() - began, error)

    with (
        drafts_in(folder.absolute()) as drafts,
        closing(as_finished(lambda name: run(name, drafts / name), plan, runner.stop)) as figures,
    ):
        for figure in figures:
            name = figure.name
            if not figure.error:
                _publish(outputs[name], name, drafts / name, plan[name], inputs[name])
            yield figure


def _input_paths(parameters: Mapping[str, Any]) -> dict[str, Path]:
    """The user's own files among the parameters."""
    texts = {k: v for k in _PATH_PARAMETERS if (v := parameters.get(k)) and isinstance(v, str)}
    paths = {k: local_path(v) for k, v in texts.items() if k != "source" or v not in scenes.NAMES}
    return {role: path for role, path in paths.items() if path.exists()}


def _publish(
    output: OutputFolder, name: str, drafts: Path, parameters: Record, inputs: Record
) -> None:
    result = pixel_hash([read_image(drafts / f"{name}.png")])
    run = describe_run(parameters, inputs, result, file_hashes(drafts))
    defaults = settable_parameters([name])[name]
    run["chosen"] = [key for key, value in parameters.items() if value != defaults[key]]
    figures = (output.earlier_record() or {}).get("figures", {}) | {name: run}
    output.publish(drafts, new_record("figures", {"figures": dict(sorted(figures.items()))}))
