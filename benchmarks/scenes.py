"""Print the IoU of both methods on the rendered scenes, over ten seeds, as a Markdown table."""

from collections.abc import Callable

import numpy as np

import mtlab
from mtlab import scenes

SEEDS = range(10)


def segment(scene: scenes.Scene, seed: int, method: str) -> np.ndarray:
    return mtlab.segment_textures(scene.frames, method=method).labels


def match(scene: scenes.Scene, seed: int, method: str) -> np.ndarray:
    assert scene.mask is not None
    model = mtlab.RegionModel.fit(scene.frames[0], scenes.core(scene.mask))
    start = scenes.touching_start(scene.mask, angle=360 * seed / len(SEEDS))
    return mtlab.match_region(scene.frames[0], model, start, method=method).mask


def track(scene: scenes.Scene, seed: int, method: str) -> np.ndarray:
    noisy = scenes.add_noise(scene.frames, 40, seed=seed)
    return mtlab.track_object(noisy, scene.mask, method=method).masks


def print_row(name: str, task: str, solve: Callable[[scenes.Scene, int, str], np.ndarray]) -> None:
    variants = {seed: scenes.load(name, seed=seed) for seed in SEEDS}
    cells = []
    for method in ("paper", "default"):
        ious = [scene.score(solve(scene, seed, method))["iou"] for seed, scene in variants.items()]
        cells.append(f"{np.mean(ious):.3f} ({min(ious):.3f})")
    print(f"| `{name}`, {task} | {' | '.join(cells)} |")


def main() -> None:
    print("| Mean IoU (lowest) | Paper | Default |\n|---|---|---|")
    for texture in ("ocean-steam", "fountain", "trees"):
        print_row(texture, "two classes", segment)
    print_row("object", "from a touching start, on another side for each seed", match)
    print_row("object", "tracked through 20 frames at σ = 40", track)


if __name__ == "__main__":
    main()
