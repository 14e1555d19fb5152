"""Texture segmentation: accuracy and time beside two k-means baselines, as Markdown tables.

    python -m benchmarks.textures DATA

DATA holds composites/<kind>-NN.npz (frames, labels), textures/*.npy, and scenes/ with
fountain.avi, waterfall.mp4, ocean-steam.npy and ocean-steam-truth.png.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

import mtlab
from benchmarks.measure import allocated, print_table, race
from benchmarks.textures_baselines import energy_kmeans, flow_kmeans, flow_kmeans_by_frame
from benchmarks.textures_composites import KINDS, compose
from mtlab.texture import evidence, footage, merging, start, stretch

Clips = dict[str, list[tuple[np.ndarray, np.ndarray]]]
Method = Callable[[np.ndarray, int], np.ndarray]
HELD_OUT = range(100, 120)  # the defaults were chosen on composites numbered below 100


def default(frames: np.ndarray, count: int, **options: str) -> np.ndarray:
    return mtlab.segment_textures(frames, count, **options).labels


def followed(frames: np.ndarray, count: int) -> np.ndarray:
    return mtlab.track_textures(frames, count).labels


METHODS: dict[str, Method] = {
    "mtlab, default": default,
    "mtlab, paper": partial(default, method="paper"),
    "k-means on difference energies": energy_kmeans,
    "k-means on Farnebäck flow": flow_kmeans,
}
FOLLOWERS = {default: followed, flow_kmeans: flow_kmeans_by_frame}


def without_stages() -> dict[str, tuple[AbstractContextManager, Method]]:
    """Each stage switched off through the weights that it enters by."""

    def zero(module: object, name: str, *parts: str) -> AbstractContextManager:
        return patch.object(module, name, getattr(module, name)._replace(**dict.fromkeys(parts, 0)))

    def no_seams(greys: np.ndarray, *_: np.ndarray) -> np.ndarray:
        return np.zeros((len(greys), 2, *greys.shape[1:]), np.float32)

    def no_drift(seams: np.ndarray) -> np.ndarray:
        return np.zeros((len(seams), 2), int)

    return {
        "nothing": (nullcontext(), default),
        "all frames but two": (nullcontext(), lambda f, count: default(f[:2], count)),
        "seams": (patch.object(footage, "seam_strengths", no_seams), default),
        "patch shapes in the start": (zero(start, "WEIGHTS", "shape"), default),
        "field statistics in the start": (zero(start, "WEIGHTS", "field"), default),
        "level of change in the start": (zero(start, "WEIGHTS", "level", "lively"), default),
        "likeness across borders": (zero(merging, "COST", "across"), default),
        "the cuts": (nullcontext(), lambda f, count: mtlab.segment_textures(f, count).start),
        "patch shapes in the cuts": (zero(evidence, "WEIGHTS", "shape"), default),
        "the field in the cuts": (zero(evidence, "WEIGHTS", "field"), default),
        "drift": (patch.object(stretch, "drift_offsets", no_drift), default),
    }


def mean_scores(method: Method, clips: Clips) -> list[float]:
    """Mean ARI by kind. The `FOLLOWERS` follow moving regions; others label them once."""

    def score(frames: np.ndarray, truth: np.ndarray) -> float:
        run = FOLLOWERS.get(method, method) if truth.ndim == 3 else method
        labels = run(frames, len(np.unique(truth)))
        return mtlab.adjusted_rand_index(np.broadcast_to(labels, truth.shape), truth)

    return [float(np.mean([score(*clip) for clip in of_kind])) for of_kind in clips.values()]


def counted_right(clips: Clips) -> list[float]:
    def right(frames: np.ndarray, truth: np.ndarray) -> bool:
        run = mtlab.track_textures if truth.ndim == 3 else mtlab.segment_textures
        return run(frames, "auto").n_classes == len(np.unique(truth))

    return [float(np.mean([right(*clip) for clip in of_kind])) for of_kind in clips.values()]


def table(
    title: str, columns: Iterable[str], rows: dict[str, list[float]], digits: int = 2
) -> None:
    print_table(title, ["", *columns], ([name, *row] for name, row in rows.items()), digits)


def accuracy(title: str, clips: Clips) -> None:
    rows = {name: mean_scores(method, clips) for name, method in METHODS.items()}
    table(title, clips, rows | {'share that `"auto"` counts right': counted_right(clips)})


def scenes(data: Path, textures: dict[str, np.ndarray]) -> None:
    frames = mtlab.read_video(data / "scenes/ocean-steam.npy")
    truth = mtlab.read_mask(data / "scenes/ocean-steam-truth.png")
    pairs = [(frames[t : t + 2], truth) for t in range(len(frames) - 1)]
    clips = {"whole clip": [(frames, truth)], "mean over frame pairs": pairs}
    table("ocean-steam, ARI", clips, {n: mean_scores(m, clips) for n, m in METHODS.items()})
    library = mtlab.TextureLibrary.fit({n: clip[: len(clip) // 2] for n, clip in textures.items()})
    named = sum(library.name(clip[len(clip) // 2 :]) == n for n, clip in textures.items())
    print(f"\nRecognition names {named} of {len(textures)} second halves.")


def speed(data: Path) -> None:
    waterfall = mtlab.read_video(data / "scenes/waterfall.mp4", stop=30)
    clips = {
        "fountain, 12 × 352 × 288": mtlab.read_video(data / "scenes/fountain.avi", stop=12),
        "fountain, 120 × 352 × 288": mtlab.read_video(data / "scenes/fountain.avi", stop=120),
        "waterfall, 30 × 1280 × 720": waterfall,
    }
    by_frame = {
        "mtlab, `track_textures`": followed,
        "the same k-means, by frame": flow_kmeans_by_frame,
    }
    methods = METHODS | by_frame
    times = [race(*(partial(m, clip, 2) for m in methods.values())) for clip in clips.values()]
    rows = dict(zip(methods, np.transpose(times).tolist(), strict=True))
    table("Seconds", clips, rows, 3)
    print(f"\nThe default allocates {allocated(partial(default, waterfall, 2)):.0f} MB at 720p.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["accuracy", "stages", "speed"])
    arguments = parser.parse_args()
    textures = {path.stem: np.load(path) for path in sorted(arguments.data.glob("textures/*.npy"))}
    given: Clips = defaultdict(list)
    for path in sorted(arguments.data.glob("composites/*.npz")):
        with np.load(path) as stored:
            given[path.stem.rpartition("-")[0]].append((stored["frames"], stored["labels"]))
    further = {kind: [compose([*textures.values()], kind, i) for i in HELD_OUT] for kind in KINDS}
    if arguments.only in (None, "accuracy"):
        accuracy("Composites, ARI", {kind: given[kind] for kind in KINDS if kind in given})
        accuracy("Further composites, ARI", further)
        scenes(arguments.data, textures)
    if arguments.only in (None, "stages"):
        del further["one"]
        names = ("ocean-steam", "fountain", "trees")
        rendered = [mtlab.scenes.load(name, seed=seed) for name in names for seed in range(10, 15)]
        further["rendered"] = [(scene.frames, scene.truth) for scene in rendered]
        rows = {}
        for name, (switched_off, method) in without_stages().items():
            with switched_off:
                counted = np.mean(counted_right(further)) if method is default else ""
                rows[name] = [*mean_scores(method, further), counted]
        table("Further composites, with one thing left out", [*further, '`"auto"` right'], rows)
    if arguments.only in (None, "speed"):
        speed(arguments.data)


if __name__ == "__main__":
    main()
