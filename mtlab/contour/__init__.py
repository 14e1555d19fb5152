"""Contours that find and follow an object by matching a model (Chiverton, Mirmehdi and Xie)."""

from mtlab.contour.default.matcher import DefaultMatcher
from mtlab.contour.default.tracker import DefaultTracker
from mtlab.contour.evolution import Contour, Matcher
from mtlab.contour.following import DOUBTFUL, Detection, Follower, Guide, Tracker
from mtlab.contour.forces import TERMS, Force, LogDensities
from mtlab.contour.matching import Match, match_region
from mtlab.contour.model import RegionModel
from mtlab.contour.paper.matcher import PaperMatcher
from mtlab.contour.paper.tracker import PaperTracker
from mtlab.contour.regions import TrackedFrame
from mtlab.contour.sam import Sam2Guide
from mtlab.contour.session import TrackingSession
from mtlab.contour.starts import (
    mask_from_box,
    mask_from_click,
    mask_from_motion,
    mask_from_scribbles,
)
from mtlab.contour.tracking import Track, iter_tracking, track_object

__all__ = [
    "DOUBTFUL",
    "TERMS",
    "Contour",
    "DefaultMatcher",
    "DefaultTracker",
    "Detection",
    "Follower",
    "Force",
    "Guide",
    "LogDensities",
    "Match",
    "Matcher",
    "PaperMatcher",
    "PaperTracker",
    "RegionModel",
    "Sam2Guide",
    "Track",
    "TrackedFrame",
    "Tracker",
    "TrackingSession",
    "iter_tracking",
    "mask_from_box",
    "mask_from_click",
    "mask_from_motion",
    "mask_from_scribbles",
    "match_region",
    "track_object",
]
