"""Texture segmentation: accuracy and time beside k-means peers, as Markdown tables.

    python -m benchmarks.textures DATA

DATA holds blended/*.npz and composites/<kind>-NN.npz (frames, labels), textures/*.npy, and scenes/
with its clips and regions.json (for each clip, a first frame and each class's polygons in percent).
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np

import mtlab
from benchmarks.measure import allocated, print_table, race
from benchmarks.textures_baselines import flow_kmeans, flow_kmeans_by_frame, tensor_kmeans
from benchmarks.textures_composites import KINDS, compose
from benchmarks.textures_scenes import FAULTS, hand_held, natural_scenes
from mtlab.texture import DefaultMethod, prepare_clip

Clips = dict[str, list[tuple[np.ndarray, np.ndarray]]]
Method = Callable[[np.ndarray, int], np.ndarray]
HELD_OUT = range(100, 112)  # the defaults were chosen on composites numbered below 100
CUES = ["field", "shape", "activity", "colour", "seam"]


def segment(frames: np.ndarray, count: int, **options: object) -> np.ndarray:
    return mtlab.segment_textures(frames, count, **options).labels


def follow(frames: np.ndarray, count: int) -> np.ndarray:
    return mtlab.track_textures(frames, count).labels


METHODS: dict[str, Method] = {
    "mtlab, default": segment,
    "mtlab, paper": partial(segment, method="paper"),
    "k-means on space-time statistics": tensor_kmeans,
    "k-means on Farnebäck flow": flow_kmeans,
}
FOLLOWERS = {segment: follow, flow_kmeans: flow_kmeans_by_frame}


def ari(labels: np.ndarray, truth: np.ndarray) -> float:
    """Over the pixels whose truth is known; a pan's frames are narrower than the truth."""
    truth = truth[..., : labels.shape[-1]]
    return mtlab.adjusted_rand_index(
        np.broadcast_to(labels, truth.shape)[truth >= 0], truth[truth >= 0]
    )


def table(
    title: str, columns: Iterable[str], rows: dict[str, Iterable[float]], digits: int = 2
) -> None:
    print_table(title, ["", *columns], ([name, *row] for name, row in rows.items()), digits)


def natural(data: Path) -> None:
    """Every fault for the default and its variants, and the scenes as filmed for the others."""
    scores, confidence = defaultdict(list), []
    names = []
    for index, (name, frames, truth) in enumerate(natural_scenes(data / "scenes")):
        names.append(name)
        for number, fault in enumerate(FAULTS.values()):
            spoilt = fault(frames, np.random.default_rng([7, index, number]))
            clip = prepare_clip(spoilt)
            result = mtlab.segment_textures(clip)
            confidence.append(result.confidence.mean())
            scores["mtlab, default"].append(ari(result.labels, truth))
            scores["the same, not steadied"].append(ari(segment(spoilt, 2, steady=False), truth))
            scores["mtlab, paper"].append(ari(segment(clip, 2, method="paper"), truth))
            # The peer sees twelve frames, after any stall: all of them take it three times as long.
            last = spoilt[-len(frames) :][:12]
            scores["k-means on space-time statistics"].append(ari(tensor_kmeans(last, 2), truth))
    grids = {name: np.reshape(values, (len(names), -1)) for name, values in scores.items()}
    rows = {name: [*grid.mean(0), grid.mean()] for name, grid in grids.items()}
    table("Natural scenes by fault, ARI", [*FAULTS, "all"], rows)
    ours = grids["mtlab, default"]
    table("The default by scene", names, {"mean": ours.mean(1), "worst": ours.min(1)})
    wrong, sure = ours.ravel() < 0.5, np.array(confidence)
    print(f"\n{wrong.sum()} of {wrong.size} are below 0.5, with confidence {sure[wrong].round(2)}.")
    print(f"The others' mean confidence is {sure[~wrong].mean():.2f}.")


def accuracy(title: str, clips: Clips) -> None:
    """Mean ARI by kind. The `FOLLOWERS` follow moving regions; others label them once."""

    def score(method: Method, frames: np.ndarray, truth: np.ndarray) -> float:
        run = FOLLOWERS.get(method, method) if truth.ndim == 3 else method
        return ari(run(frames, len(np.unique(truth))), truth)

    def counted(frames: np.ndarray, truth: np.ndarray) -> float:
        run = mtlab.track_textures if truth.ndim == 3 else mtlab.segment_textures
        return run(frames, "auto").n_classes == len(np.unique(truth))

    measures = {name: partial(score, method) for name, method in METHODS.items()}
    measures['share that `"auto"` counts right'] = counted
    rows = {
        name: [np.mean([measure(*clip) for clip in of_kind]) for of_kind in clips.values()]
        for name, measure in measures.items()
    }
    table(title, clips, rows)


def stages(clips: Clips) -> None:
    rows = defaultdict(list)
    pairs = []
    for of_kind in clips.values():
        scores = defaultdict(list)
        for frames, truth in of_kind:
            clip, count = prepare_clip(frames), int(truth.max()) + 1
            result = mtlab.segment_textures(clip, count)
            scores["nothing"].append(ari(result.labels, truth))
            scores["the cuts"].append(ari(result.start, truth))
            pairs.append((scores["nothing"][-1], result.confidence.mean()))
            for cue in CUES:
                without = DefaultMethod(**{f"{cue}_weight": 0})
                scores[f"`{cue}_weight`"].append(ari(segment(clip, count, method=without), truth))
        for name, values in scores.items():
            rows[name].append(np.mean(values))
    table("With one thing left out, ARI", clips, rows)
    score, sure = np.transpose(pairs)
    print(f"\nMean confidence: {sure[score < 0.5].mean():.2f} on the {np.sum(score < 0.5)} results")
    print(f"below ARI 0.5, and {sure[score > 0.75].mean():.2f} on those above 0.75.")


def noise() -> None:
    rows = {}
    for name in ("fountain", "ocean-steam", "trees"):
        scores = []
        for seed in range(10):
            scene = mtlab.scenes.load(name, seed=seed)
            noisy = (mtlab.scenes.add_noise(scene.frames, sigma, seed=seed) for sigma in range(13))
            scores.append([ari(segment(frames, 2), scene.truth) for frames in noisy])
        rows[name] = [np.mean(scores, 0)[0], *np.max(np.array(scores)[:, :1] - scores, 0)[1:]]
    table("Rendered scenes: clean ARI, then the largest fall at each σ", map(str, range(13)), rows)


def speed(data: Path) -> None:
    fountain = np.asarray(mtlab.read_video(data / "scenes/fountain.avi", stop=120))
    waterfall = mtlab.read_video(data / "scenes/waterfall.mp4", stop=30)
    clips = {
        "fountain, 12 × 352 × 288": fountain[:12],
        "the same, hand-held": hand_held(fountain[:12], np.random.default_rng(0)),
        "fountain, 120 frames": fountain,
        "waterfall, 30 × 1280 × 720": waterfall,
    }
    by_frame = {"mtlab, `track_textures`": follow, "flow k-means by frame": flow_kmeans_by_frame}
    methods = METHODS | by_frame
    times = [race(*(partial(m, clip, 2) for m in methods.values())) for clip in clips.values()]
    table("Seconds", clips, dict(zip(methods, np.transpose(times), strict=True)), 3)
    print(f"\nThe default allocates {allocated(partial(segment, waterfall, 2)):.0f} MB at 720p.")


def main() -> None:
    parts = ["natural", "composites", "stages", "noise", "speed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    data, only = vars(parser.parse_args()).values()
    textures = {path.stem: np.load(path) for path in sorted(data.glob("textures/*.npy"))}
    given: Clips = defaultdict(list)
    for path in [*sorted(data.glob("blended/*.npz")), *sorted(data.glob("composites/*.npz"))]:
        with np.load(path) as stored:
            given[path.stem.rpartition("-")[0]].append((stored["frames"], stored["labels"]))
    if "natural" in only:
        natural(data)
    if "composites" in only:
        accuracy("Composites, ARI", {k: given[k] for k in ["blended", *KINDS] if k in given})
        further = {k: [compose([*textures.values()], k, i) for i in HELD_OUT] for k in KINDS}
        accuracy("Further composites, ARI", further)
        library = mtlab.TextureLibrary.fit({n: c[: len(c) // 2] for n, c in textures.items()})
        named = sum(library.name(c[len(c) // 2 :]) == n for n, c in textures.items())
        print(f"\nRecognition names {named} of {len(textures)} second halves.")
    if "stages" in only:
        scenes = [(frames, truth) for _, frames, truth in natural_scenes(data / "scenes")]
        stages({"natural": scenes} | {k: given[k] for k in ("blended", "two", "four", "twin")})
    if "noise" in only:
        noise()
    if "speed" in only:
        speed(data)


if __name__ == "__main__":
    main()
