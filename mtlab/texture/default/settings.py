"""The default method's tuned numbers."""

from dataclasses import dataclass, fields

import numpy as np

from mtlab.numerics.checks import check_real, check_whole


@dataclass(frozen=True)
class Settings:
    """Weights, prices and thresholds. A weight of 0 switches its cue off.

    Lengths in the start are in sides of the picture, and its prices in log variance. Prices in the
    cuts are in units of the classes' mean log-likelihood ratio.
    """

    # The cues
    field_weight: float = 1.0  # the mixed-state field's statistics
    shape_weight: float = 1.0  # the shape of the patches of change: direction and grain
    activity_weight: float = 1.0  # change, against what still ground shows
    colour_weight: float = 1.0  # places boundaries and spreads activity; never makes a class
    seam_weight: float = 1.0  # sharp boundaries
    feature_weight: float = 1.0  # the user's own channels

    # What counts as still
    misalignment: float = 0.1  # the most coarse pixels by which still ground may seem to move,
    parallax: float = 0.1  # beside this share of the camera's travel
    faint: float = 0.013  # change below this share of the picture's contrast is not motion
    still_level: float = 0.75  # a cell is half still at this ratio of change to the ground's,
    still_share: float = 0.011  # plus this share of the liveliest cells' ratio
    still_detail: float = 0.5  # how much a still cell's grain counts; it is mostly the codec's
    colour_reach: float = 0.2  # activity spreads over squared colour steps of this many means
    spreading: tuple[float, ...] = (0.46, 0.7)  # lively shares of a colour that enliven the rest

    # A passer-by differs from the usual picture by this many times the place's usual squared
    # difference, and by this share of the picture's contrast.
    passer_surprise: float = 40.0
    passer_contrast: float = 0.3

    # The start
    cells: int = 300  # about how many it describes
    restarts: int = 4  # runs of k-means, beside merging
    variance_scale: float = 0.2  # of the field's log variance, among the features
    correlation_scale: float = 1.8  # of its correlations
    lively_scale: float = 2.5  # of the step from still to lively
    least_variance: float = 0.05  # features that vary less are not worth a border
    border_price: float = 0.1  # raising it makes the start's regions rounder
    colour_discount: float = 0.54  # the share of that price which a colour edge saves
    seam_respect: float = 3.3  # how much seams delay merging
    clear_seam: float = 0.45  # the mean seam strength that chance does not reach along a boundary
    seam_reward: float = 4.0  # what more than that earns a grouping
    shrinkage: float = 0.13  # of the classes' covariance, as a share of its trace
    doubt: float = 0.15  # a rival grouping that costs this much more is e times less likely
    # The log odds that two classes are different textures: weights on `start.pair_traits`.
    distinctness: tuple[float, ...] = (1.54, -0.35, 3.02, 1.68, 1.9, -1.9, 0.75)

    # The cuts
    gamma: float = 1.4  # a pixel of boundary
    anchor: float = 0.5  # changing a label far from any boundary; four times that along seams
    most_evidence: float = 1.5  # the cap on one pixel's evidence
    cell_share: float = 0.5  # of the cells' evidence beside the pixels', at soft boundaries
    power_scale: float = 0.06  # of a pixel's power of change, beside its patch's shape
    colour_scale: float = 0.05  # of its colour

    # Boundaries that move
    drift: float = 8.0  # grid pixels that one may go in a frame without clear evidence
    moving_gamma: float = 1.6
    moving_anchor: float = 0.7
    drift_doubt: float = 0.25  # taken off a drifting start's log odds

    def __post_init__(self) -> None:
        for name in (each.name for each in fields(Settings)):
            for value in np.ravel(getattr(self, name)):
                check_real(value, name, -np.inf if name == "distinctness" else 0)
        check_whole(self.cells, "cells", 1)
        check_whole(self.restarts, "restarts", 0, 64)
