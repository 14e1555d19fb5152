"""Each function on a small clip and on one with ten times the pixels, beside its peer."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import cv2
import numpy as np
from scipy.optimize import minimize

import mtlab
from benchmarks import contour_peers
from benchmarks.measure import allocated, print_table, seconds
from benchmarks.textures_baselines import flow_kmeans
from mtlab import MixedStateModel

Work = Callable[[], object]
FIELD = MixedStateModel(-1.5, 1.0, 0.1, [0.2] * 4, [0.1] * 4)


def dis_flow(frames: np.ndarray) -> list[np.ndarray]:
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames)
    return [solver.calc(before, after, None) for before, after in pairwise(greys)]


def generic_fit(x: np.ndarray) -> object:
    """Ten steps of SciPy's L-BFGS-B on the same objective, which is far from converged."""

    def loss(p: np.ndarray) -> float:
        return -MixedStateModel(
            p[0], p[1] + p[7:].sum(), p[2], p[3:7], p[7:]
        ).log_pseudo_likelihood(x)

    bounds = [(None, None), (0.01, None), *[(None, None)] * 5, *[(0, None)] * 4]
    return minimize(loss, np.eye(11)[1], method="L-BFGS-B", bounds=bounds, options={"maxiter": 10})


def features(frames: np.ndarray, region: np.ndarray) -> dict[str, tuple[Work, str, Work | None]]:
    """For each feature: the call, its peer's name, and the peer's call."""
    image, shape, x = frames[0], region.shape, mtlab.motion_maps(frames[:2])[0]
    start = np.roll(region, shape[1] // 6, 1)
    kmeans = "Farnebäck flow, k-means", partial(flow_kmeans, frames, 2)

    def match(method: str) -> object:
        return mtlab.match_region(image, mtlab.RegionModel.fit(image, region), start, method=method)

    return {
        "`motion_maps`": (
            partial(mtlab.motion_maps, frames),
            "DIS flow",
            partial(dis_flow, frames),
        ),
        "`MixedStateModel.fit`": (
            partial(MixedStateModel.fit, x),
            "10 steps of L-BFGS-B",
            partial(generic_fit, x),
        ),
        "`sample`, 20 sweeps": (partial(FIELD.sample, shape, sweeps=20), "", None),
        "`log_partition`": (partial(FIELD.log_partition, shape), "", None),
        "`segment_textures`": (partial(mtlab.segment_textures, frames), *kmeans),
        "`segment_textures`, paper": (
            partial(mtlab.segment_textures, frames, method="paper"),
            *kmeans,
        ),
        "`track_textures`": (partial(mtlab.track_textures, frames), "", None),
        "`TextureModel.fit`": (partial(mtlab.TextureModel.fit, frames), "", None),
        "`match_region`, with the fit": (
            partial(match, "default"),
            "GrabCut",
            partial(contour_peers.grabcut, image, region, start),
        ),
        "`match_region`, paper": (
            partial(match, "paper"),
            "`chan_vese`",
            partial(contour_peers.chan_vese, image, region, start),
        ),
        "`track_object`": (
            partial(mtlab.track_object, frames, region),
            "DIS flow, GrabCut",
            partial(contour_peers.flow_and_grabcut, frames, region),
        ),
    }


def rows(small: dict, large: dict) -> Iterator[list[object]]:
    for name, (work, peer, peer_work) in small.items():
        ours = [seconds(work), seconds(large[name][0])]
        theirs = [seconds(peer_work), seconds(large[name][2])] if peer else ["", ""]
        yield [
            name,
            *ours,
            f"{ours[1] / ours[0]:.1f}",
            f"{allocated(large[name][0]):.0f}",
            peer,
            *theirs,
        ]


def report(
    small: np.ndarray, large: np.ndarray, region_of: Callable[[np.ndarray], np.ndarray]
) -> None:
    header = [
        "Function",
        "Small, s",
        "Large, s",
        "Growth",
        "Large, MB",
        "Peer",
        "Small, s",
        "Large, s",
    ]
    print_table("Functions", header, rows(*(features(c, region_of(c)) for c in (small, large))))
