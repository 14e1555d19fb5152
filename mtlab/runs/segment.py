"""The work of ``mtlab segment``."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

import mtlab
from mtlab.io import load_model, save_model
from mtlab.io.files import PathLike, existing_path, reading, write_json
from mtlab.io.masks import save_labels
from mtlab.numerics.checks import InputError
from mtlab.numerics.clip import Frame
from mtlab.plot import overlay
from mtlab.runs.job import Job, Outcome, Progress, read_marks
from mtlab.runs.record import pixel_hash
from mtlab.runs.sequence import write_sequence
from mtlab.runs.tables import MEASUREMENTS, MeasurementTable, csv_writer, save_picture

_PASSED_ON = (
    *("smoothness", "block_size", "window", "noise_floor"),
    *("dead_zone", "reduction", "steady"),
)


@dataclass(frozen=True, kw_only=True)
class SegmentJob(Job):
    """Segment the input "clip", with any of "scribbles", "mask", "features" and "library"."""

    command = "segment"
    textures = True
    writes = (
        r"(labels|confidence|overlay|area|paths)\.png|(classes|library)\.json|models/class-\d+\.json"
        r"|labels/\d+\.png|overlay\.mp4|(measurements|camera)\.csv"
    )

    classes: int | str = 2
    moving: bool = False
    learn: list[str] | None = None
    block_size: int | None = None
    window: int = 3
    noise_floor: float | None = None
    dead_zone: float | None = None
    reduction: int | None = None
    steady: bool = True

    def work(
        self, inputs: dict[str, Path], drafts: Path, solved: Any, progress: Progress
    ) -> Outcome:
        stream = self.frames(clip := inputs["clip"], progress)
        frames = chain([first := next(stream)], stream)
        marks = read_marks(inputs, first.shape, self.start)
        options: dict[str, Any] = {role: marks.get(role) for role in ("scribbles", "mask")}
        options |= {name: getattr(self, name) for name in _PASSED_ON}
        if "features" in inputs:
            options["features"] = read_features(
                inputs["features"], first.shape, self.start, self.count(clip)
            )
        library = _read_library(inputs["library"]) if "library" in inputs else None
        if self.moving:
            if self.method != "default" or self.learn or library:
                raise InputError("--moving cannot go with --method paper, --learn or --library")
            return self._follow(frames, options, drafts, solved)
        found = solved or mtlab.segment_textures(
            frames, self.classes, method=self.method, **options
        )
        save_labels(drafts / "labels.png", found.labels)
        save_picture(drafts / "overlay.png", overlay(first, found.labels))
        save_picture(drafts / "confidence.png", np.rint(found.confidence * 255).astype(np.uint8))
        with csv_writer(drafts / MEASUREMENTS) as writer, self.exporter(drafts) as export:
            MeasurementTable(writer, self.measurer()).add(self.start, found.labels, first)
            export(self.start, found.labels, first)
        self._save_camera(drafts, [found.camera])
        regions = [found.labels == label for label in range(found.n_classes)]
        classes: list[dict[str, Any]] = []
        for label, region in enumerate(regions):
            save_model(drafts / "models" / f"class-{label}.json", found.models[label])
            classes.append(
                {"label": label, "share": region.mean(), "zero_share": found.zero_shares[label]}
            )
            if library and region.any():
                again = self.frames(clip, False)
                divergences = library.divergences(again, region, steady=self.steady)
                classes[-1] |= {"name": next(iter(divergences)), "divergences": divergences}
        if self.learn:
            save_model(drafts / "library.json", self._learnt(clip, self.learn, regions))
        write_json(
            drafts / "classes.json", {"format": "mtlab.classes", "version": 1, "classes": classes}
        )
        shares = ", ".join(f"{c['share']:.0%} {c.get('name', '')}".strip() for c in classes)
        count = "1 class" if found.n_classes == 1 else f"{found.n_classes} classes"
        return Outcome(pixel_hash([found.labels]), f"{count} ({shares})")

    def _learnt(self, clip: Path, names: list[str], regions: list[np.ndarray]) -> Any:
        if not len(names) == len(set(names)) == len(regions):
            raise InputError(
                f"--learn needs a name of its own for each of the {len(regions)} classes"
            )
        models = (
            mtlab.TextureModel.fit(self.frames(clip, False), region, steady=self.steady)
            for region in regions
        )
        return mtlab.TextureLibrary(dict(zip(names, models, strict=True)))

    def _follow(
        self, frames: Iterator[Frame], options: dict[str, Any], drafts: Path, solved: Any
    ) -> Outcome:
        """``solved``, unless None, holds each frame's labels and camera."""
        cameras = []

        def solve(stream: Iterator[Frame]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            steps = solved or (
                (step.labels, step.camera)
                for step in mtlab.iter_textures(stream, self.classes, **options)
            )
            for labels, camera in steps:
                cameras.append(camera)
                yield labels, labels

        result, count = write_sequence(self, frames, solve, drafts)
        self._save_camera(drafts, cameras)
        return Outcome(result, f"{count} frames labelled")

    def _save_camera(self, drafts: Path, parts: list[Any]) -> None:
        rows = np.vstack([np.column_stack([p.path, p.roll, p.zoom, p.gain]) for p in parts])
        with csv_writer(drafts / "camera.csv") as table:
            table.writerow(["frame", "x", "y", "roll", "zoom", "gain"])
            for number, row in enumerate(rows.astype(float).round(6).tolist(), self.start):
                table.writerow([number, *row])


def read_features(path: PathLike, shape: tuple[int, ...], start: int, count: int) -> np.ndarray:
    """The features of ``count`` frames from ``start``. The file may also cover the whole clip."""
    file = existing_path(path)
    if file.suffix.lower() == ".npy":
        with reading(file, "an array"):
            features = np.load(file, mmap_mode="r")
    else:
        features = np.asarray(mtlab.read_video(file))
        features = features[0] if len(features) == 1 else features
    has_more_frames = features.shape[1:3] == shape[:2] and len(features) != count
    return features[start : start + count] if has_more_frames else features


def _read_library(path: Path) -> Any:
    library = load_model(path)
    if not isinstance(library, mtlab.TextureLibrary):
        raise InputError(f"{path} holds a {type(library).__name__}; make a library with --learn")
    return library
