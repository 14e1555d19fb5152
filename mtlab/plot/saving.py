"""Writing a figure and its scores to files."""

import io
import json
from collections.abc import Iterator, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

from mtlab.numerics.checks import check_real
from mtlab.plot.sheet import styled

_STEP = 5  # of 255, between the levels of a PNG


@styled()
def save(
    figure: Figure,
    folder: str | PathLike[str],
    name: str,
    scores: Mapping[str, Any] | None = None,
    *,
    parameters: Mapping[str, Any] | None = None,
    dpi: float = 300,
) -> None:
    """Write ``name``.png, ``name``.pdf and, with scores, ``name``.json; print paths and scores.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
    folder : path
        Made if it is missing.
    name : str
    scores : dict, optional
        Anything that JSON can hold, NumPy values and paths.
    parameters : dict, optional
        The settings that gave the scores, to be stored beside them.
    dpi : float
        Of the PNG, which has 52 levels in each colour. The PDF holds pictures exactly.
    """
    dpi, folder = check_real(dpi, "dpi", 30, 1200), Path(folder).expanduser().absolute()
    folder.mkdir(parents=True, exist_ok=True)
    png, pdf, table = (folder / f"{name}.{kind}" for kind in ("png", "pdf", "json"))
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=dpi, pil_kwargs={"compress_level": 0})
    # The eye does not miss the levels in between, and they take a third of the file.
    Image.open(picture).convert("RGB").point(lambda v: round(v / _STEP) * _STEP).save(
        png, dpi=(dpi, dpi)
    )
    figure.savefig(pdf, dpi=300, metadata={"CreationDate": None})
    if scores is None:
        print(f"Saved {png} and {pdf.name}")
        return
    header = {"format": "mtlab.figure-scores", "version": 1, "figure": name}
    text = json.dumps(
        {**header, "parameters": parameters or {}, **scores}, indent=2, default=_plain
    )
    table.write_text(text + "\n", encoding="utf-8")
    print(f"Saved {png}, {pdf.name} and {table.name}", *_lines(scores), sep="\n")


def _plain(value: Any) -> Any:
    if isinstance(value, PathLike):
        return fspath(value)
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _lines(scores: Mapping[Any, Any], place: str = "") -> Iterator[str]:
    """A line for the plain values of each nested table."""
    plain = [
        f"{key} {value:.3f}" if isinstance(value, float) else f"{key} {value}"
        for key, value in scores.items()
        if not isinstance(value, Mapping)
    ]
    if plain:
        yield f"  {place}{', '.join(plain)}"
    for key, value in scores.items():
        if isinstance(value, Mapping):
            yield from _lines(value, f"{place}{key}: ")
