"""Each function on a small clip and on one with ten times the pixels, beside its peer."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import mtlab
from benchmarks import contour_peers, field_baselines, file_peers, textures_baselines
from benchmarks.footage import Footage
from benchmarks.measure import allocated, print_table, race
from benchmarks.stills import scribbles_for

FIELD = mtlab.MixedStateModel(-1.5, 1.0, 0.1, [0.2] * 4, [0.1] * 4)


class Contest(NamedTuple):
    name: str
    work: Callable[[], object]
    peer: str
    peer_work: Callable[[], object]


def on(*arguments: object) -> Callable[..., Contest]:
    """Makes contests of two functions that take the same ``arguments``."""
    return lambda name, ours, peer, theirs: Contest(
        name, partial(ours, *arguments), peer, partial(theirs, *arguments)
    )


def dis_flow(frames: np.ndarray) -> list[np.ndarray]:
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames)
    return [solver.calc(before, after, None) for before, after in pairwise(greys)]


def steadied_flow(frames: np.ndarray) -> list[np.ndarray]:
    """DIS flow, less the homography that RANSAC finds in a sample of it."""
    grid = np.dstack(np.indices(frames.shape[1:3], np.float32)[::-1])
    sample, flows = np.s_[:: len(grid) // 10, :: len(grid) // 10], dis_flow(frames)
    for flow in flows:
        points = (each.reshape(-1, 2) for each in (grid[sample], grid[sample] + flow[sample]))
        flow -= (
            cv2.perspectiveTransform(grid, cv2.findHomography(*points, cv2.USAC_FAST, 1)[0]) - grid
        )
    return flows


def textures(footage: Footage) -> list[Contest]:
    frames, shape = footage.frames, footage.region.shape
    kmeans = "Farnebäck flow, k-means", textures_baselines.flow_kmeans
    return [
        on(frames)(
            "`motion_maps`", mtlab.motion_maps, "DIS flow, less a homography", steadied_flow
        ),
        on(frames)(
            "`motion_maps`, not steadied",
            partial(mtlab.motion_maps, steady=False),
            "DIS flow",
            dis_flow,
        ),
        on(mtlab.motion_maps(frames[:2])[0])(
            "`MixedStateModel.fit`", FIELD.fit, "10 steps of L-BFGS-B", field_baselines.generic_fit
        ),
        Contest(
            "`sample`, 20 sweeps",
            partial(FIELD.sample, shape, sweeps=20),
            "NumPy Gibbs sampler",
            partial(field_baselines.numpy_sample, FIELD, shape, 20),
        ),
        on(FIELD, shape)(
            "`log_partition`",
            mtlab.MixedStateModel.log_partition,
            "The same in NumPy",
            field_baselines.numpy_log_partition,
        ),
        on(frames, 2)("`segment_textures`", mtlab.segment_textures, *kmeans),
        on(frames, 2)(
            "`segment_textures`, paper", partial(mtlab.segment_textures, method="paper"), *kmeans
        ),
        on(frames, 2)(
            "`track_textures`",
            mtlab.track_textures,
            "The same, by frame",
            textures_baselines.flow_kmeans_by_frame,
        ),
        on(frames)(
            "`TextureModel.fit`",
            mtlab.TextureModel.fit,
            "Histogram of Farnebäck flow",
            textures_baselines.flow_histogram,
        ),
    ]


def contours(footage: Footage) -> list[Contest]:
    frames, region = footage.frames, footage.region
    matching = on(frames[0], region, np.roll(region, region.shape[1] // 6, 1))
    # The clip's camera moves, so a still one is staged: its middle slides over the first frame.
    staged = frames[[0] * len(frames)]
    patch = cv2.erode(region.view(np.uint8), None, iterations=len(region) // 6) > 0
    for index, frame in enumerate(staged):
        frame[np.roll(patch, index * region.shape[1] // 45, 1)] = 255 - frames[0][patch]

    def match(image: np.ndarray, model: np.ndarray, start: np.ndarray, **options: str) -> object:
        return mtlab.match_region(image, mtlab.RegionModel.fit(image, model), start, **options)

    return [
        matching("`match_region`, with the fit", match, "GrabCut", contour_peers.grabcut),
        matching(
            "`match_region`, paper",
            partial(match, method="paper"),
            "`chan_vese`",
            contour_peers.chan_vese,
        ),
        matching(
            "The same",
            partial(match, method="paper"),
            "SimpleITK's level set",
            contour_peers.itk_level_set,
        ),
        on(frames, region)(
            "`track_object`",
            mtlab.track_object,
            "DIS flow, GrabCut",
            contour_peers.flow_and_grabcut,
        ),
        on(frames[0], cv2.boundingRect(region.view(np.uint8)))(
            "`mask_from_box`", mtlab.mask_from_box, "GrabCut", contour_peers.grabcut_box
        ),
        on(frames[0], scribbles_for(region.view(np.uint8)))(
            "`mask_from_scribbles`",
            mtlab.mask_from_scribbles,
            "GrabCut",
            contour_peers.grabcut_scribbles,
        ),
        on(staged)(
            "`mask_from_motion`",
            mtlab.mask_from_motion,
            "MOG2",
            contour_peers.subtracted_background,
        ),
    ]


def streaming(name: str, video: Path) -> Contest:
    return Contest(
        name,
        lambda: deque(mtlab.iter_frames(video), 0),
        "OpenCV",
        lambda: deque(file_peers.stream_video(video), 0),
    )


def files(footage: Footage) -> list[Contest]:
    folder, masks = footage.folder, [footage.region] * len(footage.frames)
    return [
        on(footage.video)("`read_video`", mtlab.read_video, "OpenCV", file_peers.read_video),
        on(footage.pictures)(
            "`read_video`, JPEG files", mtlab.read_video, "OpenCV", file_peers.read_pictures
        ),
        streaming("`iter_frames`", footage.video),
        on(folder / "out.mp4", footage.frames)(
            "`write_video`",
            partial(mtlab.write_video, overwrite=True),
            "OpenCV",
            file_peers.write_video,
        ),
        on(folder / "masks", masks)(
            "`write_masks`",
            partial(mtlab.write_masks, overwrite=True),
            "OpenCV",
            file_peers.write_masks,
        ),
    ]


def rows(smalls: list[Contest], larges: list[Contest]) -> Iterator[list[object]]:
    for small, large in zip(smalls, larges, strict=True):
        ours, theirs = 1000 * np.transpose([race(c.work, c.peer_work) for c in (small, large)])
        growth, peak = f"{ours[1] / ours[0]:.1f}", allocated(large.work)
        yield [small.name, *ours, growth, peak, small.peer, *theirs]


def report(small: Footage, large: Footage, source: Path) -> None:
    sizes = ["Small, ms", "Large, ms"]
    header = ["Function", *sizes, "Growth", "Large, MB", "Peer", *sizes]
    for title, group in (("Textures", textures), ("Contours", contours), ("Files", files)):
        print_table(title, header, rows(group(small), group(large)), digits=0)
    ours, theirs = race(*streaming("", source)[1::2])
    print(f"\nStreaming all of {source.name} takes {ours:.2f} s, and {theirs:.2f} s with OpenCV.")
