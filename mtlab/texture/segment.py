"""Segmentation: start, then fit and cut in turn."""

from dataclasses import dataclass

import cv2
import numpy as np

from mtlab.numerics.checks import check_choice, check_mask, check_whole
from mtlab.numerics.gridcut import expansion_cut, labelling_cost
from mtlab.texture.motion import CALIBRATION_SHOTS, calibrate
from mtlab.texture.paper import PaperStages
from mtlab.texture.shots import distinct_shots, peek


@dataclass(frozen=True)
class Segmentation:
    labels: np.ndarray
    confidence: np.ndarray
    n_classes: int
    models: tuple
    start: np.ndarray
    evidence: np.ndarray
    rounds: tuple
    energies: tuple
    stopped: str
    frame: np.ndarray
    motion: np.ndarray
    zero_shares: tuple


def segment_textures(
    frames,
    n_classes=2,
    *,
    method="default",
    smoothness=1.0,
    block_size=None,
    window=3,
    noise_floor=None,
    dead_zone=None,
    scribbles=None,
    mask=None,
    rng=0,
):
    check_choice(method, ("default", "paper"), "method")
    n_classes = check_whole(2 if n_classes == "auto" else n_classes, "n_classes", 1, 16)
    shots, _ = peek(distinct_shots(frames), CALIBRATION_SHOTS)
    motion = calibrate(shots, window, noise_floor, dead_zone).measure(
        shots[0].grey, shots[:2][-1].grey
    )
    used = np.ones(motion.shape, bool) if mask is None else check_mask(mask, motion.shape) == 0
    stages = PaperStages(motion, used, block_size, smoothness)
    labels = start = stages.start(n_classes)
    rounds, energies, stopped = [], [], "round limit"
    for _ in range(8):
        labels = np.unique(labels, return_inverse=True)[1].reshape(labels.shape)
        models, evidence, weights = stages.terms(labels)
        for _ in range(4):
            cut = cv2.medianBlur(expansion_cut(-evidence, weights, labels), 5)
            if (
                np.bincount(cut.ravel(), minlength=len(models)) > 0.25 * np.bincount(labels.ravel())
            ).all():
                break
            weights = weights / 2
        rounds.append(cut)
        energies.append(labelling_cost(-evidence, weights, cut))
        changed, labels = np.mean(cut != labels), cut
        if changed < 0.002:
            stopped = "settled"
            break
    soft = np.stack([cv2.GaussianBlur(e, (0, 0), 3) for e in evidence]) * 10
    confidence = np.exp(np.take_along_axis(soft, labels[None], 0)[0] - np.logaddexp.reduce(soft))
    shares = tuple(float(np.mean(motion[labels == k] == 0)) for k in np.unique(labels))
    return Segmentation(
        np.where(used, labels, -1).astype(np.int16),
        confidence,
        len(models),
        tuple(models),
        start,
        evidence,
        tuple(rounds),
        tuple(energies),
        stopped,
        shots[0].grey,
        motion,
        shares,
    )
