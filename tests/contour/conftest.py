import cv2
import numpy as np
import pytest


class Studio:
    """Paints small pictures whose truth is known, flat or textured, in colour or grey."""

    shape = (96, 160)

    def __init__(self, style):
        self.style, self.rng = style, np.random.default_rng(0)
        self.ground = self.texture((70, 120, 70))
        self.coat = self.texture((220, 150, 60))
        self.wall = self.texture((30, 40, 150))

    def texture(self, colour):
        grain = cv2.GaussianBlur(self.rng.normal(size=(*self.shape, 3)), (0, 0), 2)
        return np.array(colour) + grain * (90 if self.style == "textured" else 0)

    def disc(self, x, y, radius=13):
        rows, columns = np.indices(self.shape)
        return np.hypot(columns - x, rows - y) <= radius

    def paint(self, *objects, wall=None):
        """Each object is a mask, or a mask and how far its coat has moved to the right."""
        picture = self.ground.copy()
        for each in objects:
            mask, moved = each if isinstance(each, tuple) else (each, 0)
            picture[mask] = np.roll(self.coat, moved, axis=1)[mask]
        if wall is not None:
            picture[wall] = self.wall[wall]
        if self.style != "flat":
            picture += self.rng.normal(0, 5, picture.shape)
        picture = picture.mean(axis=2) if self.style == "grey" else picture
        return picture.clip(0, 255).astype(np.uint8)


@pytest.fixture(params=["flat", "textured", "grey"])
def studio(request):
    return Studio(request.param)


@pytest.fixture
def textured():
    return Studio("textured")


@pytest.fixture(params=["default", "paper"])
def method(request):
    return request.param


@pytest.fixture
def other_units():
    """Ways to store a picture with values from 0 to 99 that must not change a result."""

    def with_alpha(values):
        return np.concatenate([values, np.full_like(values[..., :1], 255)], axis=-1)

    return {
        "narrow uint16": lambda values: values.astype(np.uint16) + 1000,
        "full uint16": lambda values: values.astype(np.uint16) * 257,
        "unit float32": lambda values: (values / 255).astype(np.float32),
        "float64": lambda values: values.astype(float),
        "signed": lambda values: values.astype(np.int16) - 50,
        "alpha": with_alpha,
        "Fortran order": np.asfortranarray,
    }
