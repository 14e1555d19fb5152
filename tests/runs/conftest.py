import json
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import mtlab
from mtlab.cli import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(capsys):
    """Runs a command line; gives its exit code, its output and its lines of errors."""

    def run(line, *words):
        try:
            code = main([*line.split(), *map(str, words)])
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        noise = ("Compiling", "%|")
        lines = [line for line in err.splitlines() if line and not any(n in line for n in noise)]
        return code, out, lines

    return run


@pytest.fixture
def snapshot():
    return lambda: {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(scope="session")
def textures():
    """Fourteen frames of 64 × 96 in which a disc boils and the rest drifts, and the disc."""
    rng = np.random.default_rng(0)
    rows, columns = np.mgrid[:64, :96]
    disc = np.hypot(rows - 30, columns - 40) < 23
    # A ground that slid without renewing itself would be a camera's pan.
    ground = ndimage.gaussian_filter(rng.normal(size=(14, 64, 96)), (2.5, 2, 2), mode="wrap")
    drift = np.stack([ndimage.shift(ground[t], (0, 0.3 * t), mode="grid-wrap") for t in range(14)])
    boil = ndimage.gaussian_filter(rng.normal(size=drift.shape), (0.6, 1.5, 1.5))
    frames = 128 + 30 * np.where(disc, boil / boil.std(), drift / drift.std())
    return np.clip(frames + rng.normal(0, 1, frames.shape), 20, 235).astype(np.uint8), disc


@pytest.fixture(scope="session")
def objects():
    """Eight frames of 63 × 95 in which a red and a blue disc cross a green ground, and labels."""
    rows, columns = np.mgrid[:63, :95]
    labels = np.stack(
        [
            (np.hypot(rows - 17, columns - 20 - 4 * t) < 11)
            + 2 * (np.hypot(rows - 46, columns - 75 + 4 * t) < 9)
            for t in range(8)
        ]
    )
    colours = np.array([(60, 140, 70), (220, 50, 40), (40, 60, 220)])[labels]
    grain = np.random.default_rng(0).normal(0, 5, colours.shape[1:])
    return np.clip(colours + grain, 0, 255).astype(np.uint8), labels


@pytest.fixture
def footage(textures, objects):
    np.save("textures.npy", textures[0])
    mtlab.write_video("objects.mkv", objects[0], rate=10)
    mtlab.write_mask("red.png", objects[1][0] == 1)


@pytest.fixture(scope="session")
def write_notebook():
    """Writes a notebook of cells, each its source or (source, tag)."""

    def write(path, *cells):
        cells = [(cell,) if isinstance(cell, str) else cell for cell in cells]
        blank = {"cell_type": "code", "outputs": [], "execution_count": None}
        content = [
            blank | {"id": f"cell-{k}", "source": source, "metadata": {"tags": tags}}
            for k, (source, *tags) in enumerate(cells)
        ]
        document = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": content}
        Path(path).write_text(json.dumps(document))

    return write
