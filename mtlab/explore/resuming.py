"""Opening a saved run, or a command's folder, in an explorer."""

from typing import Any

from mtlab.explore.base.run_explorer import RunExplorer
from mtlab.explore.clips.opening import READING
from mtlab.explore.objects.tracking import TrackingExplorer
from mtlab.explore.textures.moving import MovingTexturesExplorer
from mtlab.explore.textures.segmentation import SegmentationExplorer
from mtlab.io.files import PathLike
from mtlab.numerics.checks import check_choice
from mtlab.runs.record import locate_inputs, read_record, record_path

_EXPLORERS: dict[str, type[RunExplorer]] = {
    "segment": SegmentationExplorer,
    "track": TrackingExplorer,
}


def resume(folder: PathLike) -> RunExplorer:
    """The explorer of a run, with its clip, drawings and settings, to review it or to go on.

    A track is shown as it was saved until you change something. A segmentation is computed again,
    and the explorer warns if that differs from the saved one. Save then replaces the run.

    Parameters
    ----------
    folder : str or Path
        What an explorer's `save`, ``mtlab segment`` or ``mtlab track`` wrote.

    Examples
    --------
    >>> from mtlab import explore
    >>> folder = explore.tracking(n_frames=3, smoothness=2).save("balloon")
    >>> resume(folder).settings["smoothness"]
    2.0
    """
    record, place = read_record(folder), record_path(folder).parent
    kind = _EXPLORERS[check_choice(record["command"], _EXPLORERS, f"kind of run in {folder}")]
    job = kind.JOB.from_parameters(record["parameters"])
    if getattr(job, "moving", False):
        kind = MovingTexturesExplorer
    loading: dict[str, Any] = {name: getattr(job, name) for name in READING}
    loading |= {"first_frame": job.start, "max_frames": job.stop and job.stop - job.start}
    return kind.of_run(place, job, locate_inputs(record, place), loading)
