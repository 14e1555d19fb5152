"""Print the IoU of each method on the rendered scenes, over ten seeds, as Markdown tables."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

import mtlab
from benchmarks.measure import print_table
from mtlab import scenes
from mtlab.contour import TERMS
from mtlab.texture import PaperMethod

SEEDS = range(10)
BOTH = {"Paper": {"method": "paper"}, "Default": {"method": "default"}}
TEXTURE_METHODS = {
    "Single pixels only": {"method": PaperMethod(spatial=False)},
    "Paper, start by eq. 33 only": {"method": PaperMethod(spatial_blocks=0)},
    **BOTH,
}
FORCES = {terms: {"method": "paper", "terms": terms} for terms in TERMS}


def segment(scene: scenes.Scene, seed: int, **options: Any) -> np.ndarray:
    return mtlab.segment_textures(scene.frames, **options).labels


def match(scene: scenes.Scene, seed: int, **options: Any) -> np.ndarray:
    """From a disc on another side for each seed, or from the figure's box around the occluder."""
    model = mtlab.RegionModel.fit(scene.frames[0], scenes.core(scene.mask))
    start = scenes.touching_start(scene.mask, angle=360 * seed / len(SEEDS))
    if scene.name == "occluded":
        start = scenes.read_region(scene, [72, 58, 100, 76])
    return mtlab.match_region(scene.frames[0], model, start, **options).mask


def track(scene: scenes.Scene, seed: int, sigma: float, **options: Any) -> np.ndarray:
    noisy = scenes.add_noise(scene.frames, sigma, seed=seed)
    return mtlab.track_object(noisy, scene.mask, **options).masks


def row(name: str, solve: Callable[..., np.ndarray], columns: Mapping[str, Any]) -> list[str]:
    variants = [scenes.load(name, seed=s, n_frames=1 if solve is match else None) for s in SEEDS]
    cells = []
    for options in columns.values():
        ious = [v.score(solve(v, seed, **options))["iou"] for seed, v in enumerate(variants)]
        cells.append(f"{np.mean(ious):.2f} ({min(ious):.2f})")
    return cells


def main() -> None:
    textures = ("ocean-steam", "fountain", "trees")
    tables = {
        "Textures": (TEXTURE_METHODS, {f"`{name}`": (name, segment) for name in textures}),
        "Tracking": (BOTH, {f"σ = {s}": ("object", partial(track, sigma=s)) for s in (0, 70, 90)}),
        "A touching start": (BOTH, {"`object`": ("object", match)}),
        "Forces": (FORCES, {f"`{name}`": (name, match) for name in ("object", "occluded")}),
    }
    for title, (columns, tasks) in tables.items():
        rows = ([name, *row(*task, columns)] for name, task in tasks.items())
        print_table(title, ["Mean IoU (lowest)", *columns], rows)


if __name__ == "__main__":
    main()
