"""Contours that find and follow an object by matching a model (Chiverton, Mirmehdi and Xie)."""

from mtlab.contour.forces import TERMS
from mtlab.contour.matching import LogDensities, Match, match_region
from mtlab.contour.model import RegionModel
from mtlab.contour.starts import mask_from_box, mask_from_motion, mask_from_scribbles
from mtlab.contour.tracking import Track, TrackedFrame, iter_tracking, track_object

__all__ = [
    "TERMS",
    "LogDensities",
    "Match",
    "RegionModel",
    "Track",
    "TrackedFrame",
    "iter_tracking",
    "mask_from_box",
    "mask_from_motion",
    "mask_from_scribbles",
    "match_region",
    "track_object",
]
