"""Let clips, models and results show themselves when they end a notebook's cell.

IPython is told the types by name, so nothing is imported until one of them is shown.
"""

import sys
from functools import partial
from typing import Any

# The function of `mtlab.explore.outputs` that shows each type.
OUTPUTS = {
    "mtlab.numerics.clip.Clip": "clip",
    "mtlab.scenes.scene.Scene": "scene",
    "mtlab.texture.field.model.MixedStateModel": "field",
    "mtlab.texture.recognition.TextureModel": "texture_model",
    "mtlab.texture.recognition.TextureLibrary": "library",
    "mtlab.texture.segment.Segmentation": "segmentation",
    "mtlab.texture.tracking.TextureTrack": "texture_track",
    "mtlab.contour.model.RegionModel": "region_model",
    "mtlab.contour.matching.Match": "match",
    "mtlab.contour.tracking.Track": "track",
}


def register() -> None:
    """Register the types with the running IPython shell, if there is one."""
    get_ipython = getattr(sys.modules.get("IPython"), "get_ipython", None)
    if get_ipython is None or (shell := get_ipython()) is None:
        return
    for path, function in OUTPUTS.items():
        module, _, name = path.rpartition(".")
        formatter = shell.display_formatter.mimebundle_formatter
        formatter.for_type_by_name(module, name, partial(_show, function))


def _show(function: str, value: Any) -> Any:
    from mtlab.explore import outputs

    return getattr(outputs, function)(value)
