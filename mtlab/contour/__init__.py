"""Contours that find and follow an object by matching a model (Chiverton, Mirmehdi and Xie)."""

from mtlab.contour.default.matcher import DefaultMatcher
from mtlab.contour.default.tracker import DefaultTracker
from mtlab.contour.evolution import Contour, Matcher
from mtlab.contour.following import Detection, Follower, Tracker
from mtlab.contour.forces import TERMS, Force, LogDensities
from mtlab.contour.matching import Match, match_region
from mtlab.contour.model import RegionModel
from mtlab.contour.paper.matcher import PaperMatcher
from mtlab.contour.paper.tracker import PaperTracker
from mtlab.contour.starts import mask_from_box, mask_from_motion, mask_from_scribbles
from mtlab.contour.tracking import Track, TrackedFrame, iter_tracking, track_object

__all__ = [
    "TERMS",
    "Contour",
    "DefaultMatcher",
    "DefaultTracker",
    "Detection",
    "Follower",
    "Force",
    "LogDensities",
    "Match",
    "Matcher",
    "PaperMatcher",
    "PaperTracker",
    "RegionModel",
    "Track",
    "TrackedFrame",
    "Tracker",
    "iter_tracking",
    "mask_from_box",
    "mask_from_motion",
    "mask_from_scribbles",
    "match_region",
    "track_object",
]
