"""What each lesson says holds: in its text, at its explorer and in its answers."""

import re

import nbformat
import pytest

from mtlab import scenes

FOLDER = scenes.bundled_folder("notebooks")
LESSONS = sorted(path.stem for path in FOLDER.glob("lesson-*.ipynb"))

CLAIMS = {
    "lesson-1-normal-flow": [
        "np.mean(raw[~scene.truth] == 0) < 0.01 and np.mean(motion[~scene.truth] == 0) > 0.8",
        "explorer.set(dead_zone=0.4)\n"
        "still = explorer.result[0] == 0\n"
        "still[~scene.truth].mean() > 0.985 and still[scene.truth].mean() > 0.5",
        "not upwards.any()",
        "abs(largest[2] - 2) < 0.3 and largest[20] > 100",
        "np.abs(full - half).mean() < 1e-4 < np.abs(full).mean()",
    ],
    "lesson-2-the-field": [
        "np.allclose(fitted.parameters, known.parameters, atol=0.05)",
        "np.argmax(sea.h) == 0 and sum(sea.h) > 0.9 * sea.b",
        "np.mean(sea.sample(waves.shape) == 0) > 2 * np.mean(waves == 0)",
        "def sample(**settings):\n"
        "    explorer.set(**settings)\n"
        "    return explorer.result.sample((120, 160))\n"
        "def likeness(x, rows):\n"
        "    return np.corrcoef(x[rows:].ravel(), x[:-rows].ravel())[0, 1]\n"
        "x = sample(h_vertical=0.99)\n"
        "0.4 < np.mean(x == 0) < 0.5 and likeness(x, 3) < 0.15",
        "x = sample(a=3)\nlikeness(x, 3) > 0.4 and abs(likeness(x.T, 1)) < 0.1",
        "d = {name: 0.66 for name in explorer.settings if name.startswith('d_')}\n"
        "likeness(sample(h_vertical=0, a=-3.2, **d) == 0, 1) > 0.3",
        "np.mean(sample(a=-3.6) == 0) > 0.75 and np.mean(sample(a=-2.8) == 0) < 0.25",
        "abs(share - 0.51) < 0.01",
        "np.allclose(turned.parameters[[0, 1, 2, 4, 3, 6, 5, 8, 7, 10, 9]], fitted.parameters[:11],"
        " atol=1e-3)",
        "abs(np.mean(together.sample((60, 80)) == 0) - share) < 0.15",
        "np.mean(eager.sample((60, 80)) != 0) > 0.985",
    ],
    "lesson-3-partition-function": [
        "loose.energy(x) > sticky.energy(x) and log_p['sticky'] > log_p['loose']",
        "(sticky.energy(x) - sticky.log_partition(shape, method='printed')) / x.size"
        " < log_p['loose']",
        "np.all(np.diff(np.subtract(per_pixel['printed'], per_pixel['exact'])) > 0)",
        "explorer.set(coupling=1)\nabs(np.ptp(list(explorer.result.values())) - 1.4) < 0.05",
        "explorer.set(a=-4)\nnp.ptp(list(explorer.result.values())) < 0.015",
        "abs(loose.log_partition((3, 4)) - 8.76) < 0.005",
    ],
    "lesson-4-graph-cuts": [
        "cut(gain, 1)[1].tolist() == [True, True, False, False]",
        "mtlab.iou(cuts[2], scene.truth) > max(0.85, mtlab.iou(moves, scene.truth) + 0.2)",
        "0 < cuts[12].sum() < cuts[2].sum() and not cuts[40].any()",
        "cut(gain, 4.3).sum() == 6 and cut(gain, 4.4).all()",
        "clicked = gain.copy()\nclicked[0, 2] = 2\ncut(clicked, 1).sum(1).tolist() == [3, 2, 2]",
        "cut(gain, 0.33)[1, 3] and not cut(gain, 0.34)[1, 3]",
        "cut(square, 1.9).sum() == 64 and not cut(square, 2.1).any()",
        "import pytest\npytest.raises(ValueError, cut, gain, -1)",
    ],
    "lesson-5-level-sets": [
        "shown = [mtlab.iou(found.history[n], scene.mask) for n in rounds]\n"
        "np.diff(shown).min() > 0.05 and shown[-1] > 0.9",
        "ious['similarity'] + 0.05 < min(ious['dissimilarity'], ious['combined'])",
        "missed.stopped == 'vanished' and ratio[42, 288] > 0 and not found.mask[42, 288]",
        "twin = mtlab.explore.contour('object', start=[260, 35, 25, 15]).result.mask\n"
        "twin[42, 288] and not twin[scene.mask].any()",
        "yellow = scene.mask & (image[..., 1] > 150) & (image[..., 2] < 70)\n"
        "stripe = yellow & scenes.box_mask(image.shape, [90, 60, 60, 70])\n"
        "part = mtlab.explore.contour('object', mask=stripe, start=[45, 85, 110, 20]).result.mask\n"
        "part.sum() > 500 and yellow[part].mean() > 0.8",
        "both[[96, 55, 45], [96, 210, 288]].tolist() == [True, False, True]",
        "np.mean(image[rival][:, 2] > 180) > 0.8 and rival.sum() > start.sum()",
    ],
    "lesson-6-tracking": [
        "mtlab.iou(masks[-1], scene.truth[-1]) > 0.95",
        "min(ious['paper'][:2]) > 0.9 and ious['paper'][-1] < 0.85",
        "ious['default'][-1] > ious['paper'][-1] + 0.05",
        "def tracked(smoothness):\n"
        "    explorer.set(noise=120, smoothness=smoothness)\n"
        "    return explorer.result.masks\n"
        "scene.score(tracked(1))['iou'] > 0.9 and scene.score(tracked(0))['iou'] < 0.8",
        "tracked(10)[-1].sum() < 0.8 * scene.truth[-1].sum()",
        "min(jumps[6], jumps[12], jumps[18]) > 0.9 and jumps[24] < 0.05",
    ],
    "lesson-7-moving-camera": [
        "park = {n: mtlab.motion_maps(clips[n], steady=False)[0][~scene.truth] for n in clips}\n"
        "[np.mean(values != 0) > 0.25 for values in park.values()] == [False, True, True, True]",
        "np.mean(park['flicker'] < 0) > 10 * np.mean(park['flicker'] > 0)",
        "0.4 < np.hypot(*path[1]) < 0.6",
        "fit = np.linalg.lstsq(equations[~scene.truth], change[~scene.truth])[0]\n"
        "np.allclose(fit, [*path[1], gain[1] - 1], rtol=0.2)",
        "np.linalg.lstsq(equations.reshape(-1, 3), change.ravel())[0][1] < 0 < path[1, 1]",
        "ious['as filmed'] < 0.7 and ious['steadied'] > 0.85",
        "np.abs(found - path).max() < 0.1 and np.abs(steadied.camera.gain - gain).max() < 0.015",
        "grass = ~scene.truth[200:]\n"
        "np.mean(travelling[200:][grass] != 0) > 0.3 > 0.15 > np.mean(turning[200:][grass] != 0)",
        "np.mean(travelling[:200][~scene.truth[:200]] != 0) < 0.15",
        "scene.score(explorer.result.labels)['iou'] > 0.85",
        "explorer.set(steady=False)\nscene.score(explorer.result.labels)['iou'] < 0.7",
        "untouched",
        "speed[True] < 0.05 and speed[False] > 0.3",
    ],
    "lesson-8-testing-a-claim": [
        "np.ptp(once) > 0.25 and max(once) > 0.5",
        "len(runs.table) == 72 and len(runs.failures) == 0",
        "gains['similarity'][60].mean() - reach(gains['similarity'][60]) > 0.05",
        "(gains['similarity'].mean() > 0.05).all()",
        "(gains['dissimilarity'].mean() + reach(gains['dissimilarity']) < 0.05).all()",
        "mtlab.read_image('results/forces.png').size",
        "explorer.result.mask.sum() < 0.5 * balloon.sum()",
        "explorer.set(terms='dissimilarity')\nmtlab.iou(explorer.result.mask, balloon) > 0.9",
        "explorer.set(terms='combined')\nmtlab.iou(explorer.result.mask, balloon) > 0.9",
        "abs(stats.t.ppf(0.975, 24) / 25**0.5 / (stats.t.ppf(0.975, 7) / 8**0.5) - 0.5) < 0.01",
        "scores.max() > scores.mean() + 0.05",
        "abs(reach(repeated) / reach(scores) - 0.25) < 0.02",
    ],
}


@pytest.mark.parametrize("name", LESSONS)
def test_the_lesson_and_its_answers_run_and_what_they_say_holds(name, run_notebook):
    run_notebook(name, CLAIMS[name])


@pytest.mark.parametrize("number", range(len(LESSONS)))
def test_the_lesson_keeps_its_answers_apart_and_links_to_its_neighbours(number):
    cells = nbformat.read(FOLDER / f"{LESSONS[number]}.ipynb", as_version=4).cells
    exercises = [cell.source for cell in cells if "### Exercise" in cell.source]
    assert [(text.count("### "), text.count("<details>")) for text in exercises] == [(1, 1)] * 3
    for neighbour in LESSONS[max(number - 1, 0) : number + 2]:
        assert neighbour == LESSONS[number] or f"({neighbour}.ipynb)" in cells[-1].source
    for cell in cells:
        if cell.cell_type == "code" and re.search(r"plot\.(?!save)|explore\.", cell.source):
            assert cell.metadata.alt
