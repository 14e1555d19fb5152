"""What a clip, a model or a result looks like as the output of a cell."""

import base64
import html
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from mtlab.explore.panels import raster, stills
from mtlab.numerics.checks import InputError, size_text
from mtlab.numerics.clip import Clip
from mtlab.plot import as_rgb, motion_picture
from mtlab.plot.pictures import levels_of

Bundle = dict[str, Any]

_MOST_FRAMES = 250  # a player is stored in the notebook, so it is kept small
_PLAYER_SIDE = 480
_DIRECTIONS = ("horizontal", "vertical", "diagonal", "antidiagonal")


def clip(frames: Clip, title: str = "Clip") -> Bundle | None:
    """A player, or a picture for one frame. None leaves an array that is no clip to NumPy."""
    if frames.ndim not in (3, 4) or frames.size == 0:
        return None
    shown = np.asarray(frames[:_MOST_FRAMES])
    shown = shown[..., None] if shown.ndim == 3 else shown
    size = size_text(frames.shape[1:])
    text = f"{title}: {_count(len(frames), 'frame')} of {size}, {frames.dtype}"
    try:
        limits = None if shown.dtype == np.uint8 else levels_of(shown)
        return _player(text, len(frames), lambda k: as_rgb(shown[k], limits), frames.frame_interval)
    except (InputError, TypeError):
        return None


def scene(shown: Any) -> Bundle | None:
    """Its frames, under its title."""
    return clip(shown.frames if isinstance(shown.frames, Clip) else Clip(shown.frames), shown.title)


def field(model: Any, title: str = "MixedStateModel") -> Bundle:
    """The parameters as a table, beside a sample."""
    columns, d, h = list(_DIRECTIONS), list(model.d), list(model.h)
    if any(model.temporal):
        columns, d, h = [*columns, "temporal"], [*d, model.temporal[0]], [*h, model.temporal[1]]
    rows = ["<th></th>" + "".join(f"<th>{name}</th>" for name in columns)]
    for name, values in (("d", d), ("h", h)):
        rows.append(f"<th>{name}</th>" + "".join(f"<td>{value:.3g}</td>" for value in values))
    table = "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"
    sample = raster.resized(motion_picture(model.sample((72, 96), sweeps=100)), 192, nearest=True)
    image = f'<img alt="A sample" src="{_data_url("image/png", raster.encode(sample))}">'
    head = f"<b>{html.escape(title)}</b>: a = {model.a:.3g}, b = {model.b:.3g}, c = {model.c:.3g}"
    layout = "display:flex;gap:16px;align-items:center;flex-wrap:wrap"
    page = f'<div style="{layout}">{image}<div>{head}{table}</div></div>'
    return {"text/html": page, "text/plain": repr(model)}


def texture_model(model: Any) -> Bundle:
    """Its field."""
    return field(model.field, "The field of a TextureModel")


def library(known: Any) -> Bundle:
    """Each texture's field, under its name."""
    page = "".join(field(model.field, name)["text/html"] for name, model in known.models.items())
    return {"text/html": page, "text/plain": f"TextureLibrary: {', '.join(known.models)}"}


def segmentation(found: Any) -> Bundle:
    """The classes over a frame, the motion map and the confidence."""
    text = f"{found.n_classes} {'class' if found.n_classes == 1 else 'classes'}, {found.stopped}"
    motion = raster.resized(motion_picture(found.motion), nearest=True)
    panels = [
        (text, raster.with_classes(raster.resized(as_rgb(found.frame)), found.labels)),
        ("Motion map: black is exactly 0", motion),
        ("Confidence (yellow: high)", raster.heat_map(found.confidence, 0, 1, raster.SIDE)),
    ]
    return stills.bundle(stills.side_by_side(panels), f"Segmentation: {text}")


def texture_track(found: Any) -> Bundle:
    """The labels as a player."""
    text = f"TextureTrack: {_count(len(found.labels), 'frame')}"
    return _player(text, len(found.labels), lambda k: raster.painted(found.labels[k]))


def region_model(model: Any) -> Bundle:
    """A strip of the region's colours, each as wide as it is common."""
    samples = np.asarray(model.samples)
    coarse = np.rint(4 * (samples - samples.min()) / (np.ptp(samples) or 1))
    ordered = samples[np.lexsort([samples.sum(1), *coarse.T])]
    picked = ordered[np.linspace(0, len(ordered) - 1, 480).astype(int)]
    text = f"RegionModel: {len(samples):,} pixels of {_count(samples.shape[1], 'channel')}"
    return stills.bundle(stills.with_heading(as_rgb(np.stack([picked] * 48)), text), text)


def match(found: Any) -> Bundle:
    """The start and the contour, over how well each pixel fits the model."""
    text = f"{np.count_nonzero(found.mask):,} pixels, {found.stopped}"
    picture = raster.density(found.log_densities, "model", raster.SIDE)
    picture = raster.outlined(picture, found.history[0], [raster.WHITE], 0)
    picture = raster.outlined(picture, found.mask, [raster.RED], 0)
    mask = raster.resized(as_rgb(found.mask, (0, 1)))
    panels = [(text, mask), ("Model ln p, start (white) and contour", picture)]
    return stills.bundle(stills.side_by_side(panels), f"Match: {text}")


def track(found: Any) -> Bundle:
    """The masks as a player, beside the ends of the table."""
    masks, text = found.masks, f"Track: {_count(len(found.masks), 'frame')}"
    bundle = _player(text, len(masks), lambda k: raster.painted(masks[k].astype(int) - 1))
    table = found.table.to_html(max_rows=6, index=False, float_format="{:.2f}".format)
    return {**bundle, "text/html": bundle["text/html"] + table}


def _player(
    text: str, count: int, picture: Callable[[int], np.ndarray], interval: float | None = None
) -> Bundle:
    from mtlab.io import write_video

    first = raster.resized(picture(0), _PLAYER_SIDE)
    if count == 1:
        return stills.bundle(first, text)
    shown = min(count, _MOST_FRAMES)
    rate = float(np.clip(1 / interval, 1, 60)) if interval else 25
    with tempfile.TemporaryDirectory(prefix="mtlab-") as folder:
        path = Path(folder, "clip.mp4")
        frames = (raster.resized(picture(k), _PLAYER_SIDE) for k in range(shown))
        write_video(path, frames, rate=rate)
        video = _data_url("video/mp4", path.read_bytes())
    caption = html.escape(text + (f" (the first {shown} are shown)" if shown < count else ""))
    poster = _data_url("image/jpeg", raster.encode(first))
    player = f'<video controls loop muted playsinline poster="{poster}" src="{video}"></video>'
    return {"text/html": f"<div>{player}<div>{caption}</div></div>", "text/plain": text}


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
