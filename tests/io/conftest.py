from fractions import Fraction

import av
import numpy as np
import pytest
from scipy import ndimage


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def grey():
    """Twelve frames of 48 × 64, of a smooth pattern that drifts."""
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(48, 90)), 2)
    field = np.clip(128 + 40 * field / field.std(), 0, 255).astype(np.uint8)
    return np.stack([field[:, 2 * t : 2 * t + 64] for t in range(12)])


@pytest.fixture(scope="session")
def colour(grey):
    return np.stack([grey, 255 - grey, grey // 2], axis=-1)


@pytest.fixture(scope="session")
def encode():
    """Writes a video with FFmpeg itself, independently of mtlab's writer."""

    def write(
        path,
        frames,
        codec="ffv1",
        layout="gray",
        *,
        given=None,
        rate=25,
        milliseconds=None,
        options=None,
        muxer_options=None,
        prepare=None,
    ):
        with av.open(str(path), "w", container_options=muxer_options) as container:
            stream = container.add_stream(codec, rate, options=options)
            encoder = stream.codec_context
            encoder.height, encoder.width = frames[0].shape[:2]
            encoder.pix_fmt = layout
            tick = Fraction(1, 1000) if milliseconds else 1 / Fraction(rate)
            encoder.time_base = tick
            if prepare:
                prepare(stream)
            for index, pixels in enumerate(frames):
                names = {2: ("gray", "gray16le"), 3: ("rgb24", "rgb48le")}[pixels.ndim]
                pixels = np.ascontiguousarray(pixels)
                frame = av.VideoFrame.from_ndarray(pixels, given or names[pixels.itemsize - 1])
                frame.pts, frame.time_base = milliseconds[index] if milliseconds else index, tick
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        return path

    return write


@pytest.fixture(scope="session")
def write_y4m():
    """Writes luma with neutral chroma; ``scan`` is p, or t or b for the field that comes first."""

    def write(path, frames, scan="p", layout="mono", neutral=None):
        height, width = frames[0].shape
        with path.open("wb") as file:
            file.write(f"YUV4MPEG2 W{width} H{height} F25:1 I{scan} C{layout}\n".encode())
            for luma in frames:
                chroma = np.full_like(luma, neutral).tobytes() * 2 if neutral else b""
                file.write(b"FRAME\n" + luma.tobytes() + chroma)
        return path

    return write
