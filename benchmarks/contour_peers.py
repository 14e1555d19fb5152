"""Other libraries' methods for the jobs of match_region and track_object, untuned."""

import cv2
import numpy as np


def colour_log_ratio(image: np.ndarray, region: np.ndarray) -> np.ndarray:
    """How much the region's colour histogram beats the whole image's, at each pixel."""
    bins = (image // 16).astype(np.int32) @ np.array([256, 16, 1], np.int32)
    own, whole = (np.bincount(b.ravel(), minlength=4096) / b.size for b in (bins[region], bins))
    return np.log((own + 1e-6) / (whole + 1e-6)).astype(np.float32)[bins]


def refined_by_grabcut(image: np.ndarray, labels: np.ndarray, iterations: int) -> np.ndarray:
    if 0 < np.count_nonzero(labels % 2) < labels.size:
        cv2.setRNGSeed(0)
        cv2.grabCut(image, labels, None, None, None, iterations, cv2.GC_INIT_WITH_MASK)
    return labels % 2 == 1


def grabcut(image: np.ndarray, region: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Two iterations from the colour ratio, keeping the parts that the start touches."""
    seeds = np.where(colour_log_ratio(image, region) > 0, cv2.GC_PR_FGD, cv2.GC_PR_BGD)
    found = refined_by_grabcut(image, seeds.astype(np.uint8), 2)
    parts = cv2.connectedComponents(found.view(np.uint8))[1]
    return np.isin(parts, parts[start & found])


def grabcut_box(image: np.ndarray, box: tuple[int, ...]) -> np.ndarray:
    labels = np.zeros(image.shape[:2], np.uint8)
    cv2.setRNGSeed(0)
    cv2.grabCut(image, labels, box, None, None, 3, cv2.GC_INIT_WITH_RECT)
    return labels % 2 == 1


def grabcut_scribbles(image: np.ndarray, scribbles: np.ndarray) -> np.ndarray:
    """Two iterations, from the side whose stroke is nearer."""
    to_ground, to_object = (
        cv2.distanceTransform(np.uint8(scribbles != kind), cv2.DIST_L2, 3) for kind in (1, 2)
    )
    labels = np.where(scribbles > 0, scribbles - 1, cv2.GC_PR_BGD + (to_object < to_ground))
    return refined_by_grabcut(image, labels.astype(np.uint8), 2)


def subtracted_background(frames: np.ndarray) -> np.ndarray:
    """OpenCV's MOG2, run backwards so that it ends on the first frame."""
    subtractor = cv2.createBackgroundSubtractorMOG2()
    return [subtractor.apply(frame) for frame in frames[::-1]][-1] == 255


def itk_level_set(image: np.ndarray, region: np.ndarray, start: np.ndarray) -> np.ndarray:
    """SimpleITK's threshold level set on the colour ratio."""
    import SimpleITK as sitk

    outer, inner = (cv2.distanceTransform(np.uint8(s), cv2.DIST_L2, 0) for s in (~start, start))
    distance = sitk.GetImageFromArray(outer - inner)
    speed = sitk.GetImageFromArray(colour_log_ratio(image, region).clip(-1, 1))
    phi = sitk.ThresholdSegmentationLevelSet(
        distance, speed, lowerThreshold=0, upperThreshold=100, numberOfIterations=1000
    )
    return sitk.GetArrayFromImage(phi) < 0


def chan_vese(
    image: np.ndarray, region: np.ndarray, start: np.ndarray, from_start: bool = True
) -> np.ndarray:
    """scikit-image's, which takes no model."""
    from skimage import color, segmentation

    first = 2.0 * start - 1 if from_start else "checkerboard"
    return segmentation.chan_vese(color.rgb2gray(image), init_level_set=first)


def flow_and_grabcut(frames: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """At half size, carry the mask along DIS flow, then run GrabCut once on its rim, in a crop."""
    full, half = mask.shape[::-1], (mask.shape[1] // 2, mask.shape[0] // 2)
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    grid = np.dstack(np.indices(half[::-1], np.float32)[::-1])
    rim = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
    masks, last, before = [mask], cv2.resize(mask.astype(np.uint8), half), None
    for frame in frames:
        image = cv2.resize(frame, half, interpolation=cv2.INTER_AREA)
        image = image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        if before is not None:
            last = cv2.remap(last, grid + solver.calc(grey, before, None), None, cv2.INTER_LINEAR)
            if np.count_nonzero(last) > 20:
                left, top, width, height = cv2.boundingRect(last)
                crop = np.s_[
                    max(top - 20, 0) : top + height + 20, max(left - 20, 0) : left + width + 20
                ]
                unsure = cv2.morphologyEx(last[crop], cv2.MORPH_GRADIENT, rim)
                last[crop] = refined_by_grabcut(image[crop].copy(), last[crop] + 2 * unsure, 1)
            masks.append(cv2.resize(last, full) > 0)
        before = grey
    return np.array(masks)
