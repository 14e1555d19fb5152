import json
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image

import mtlab
from mtlab import InputError, MixedStateModel, plot, scenes

MOTION = np.eye(90, 120)


def texts(figure):
    return {text.get_text() for text in figure.findobj(matplotlib.text.Text)}


def saved(figure, folder):
    plot.save(figure, folder, "figure")
    return np.asarray(Image.open(folder / "figure.png")), (folder / "figure.pdf").read_bytes()


@pytest.fixture(scope="module")
def fountain():
    scene = scenes.load("fountain", n_frames=3, max_side=120)
    return scene, mtlab.segment_textures(scene.frames, method="paper")


def test_a_texture_figure_says_that_its_scene_is_rendered_and_gives_the_score(fountain):
    scene, result = fountain
    perfect = replace(result, labels=(~scene.truth).astype(np.int16))
    assert {"fountain (rendered stand-in)", "IoU 1.00"} <= texts(
        plot.texture_figure({scene: {"paper": perfect}}, {scene: MOTION})
    )


def test_files_do_not_depend_on_the_users_matplotlib_settings(fountain, tmp_path):
    scene, result = fountain
    png, pdf = saved(plot.texture_figure({scene: {"paper": result}}, {scene: MOTION}), tmp_path)
    with matplotlib.rc_context({"font.size": 30, "savefig.bbox": "tight", "image.origin": "lower"}):
        other_png, other_pdf = saved(
            plot.texture_figure({scene: {"paper": result}}, {scene: MOTION}), tmp_path
        )
    assert np.array_equal(png, other_png)
    assert pdf == other_pdf
    assert png.shape[1] == 2160


def test_a_file_name_with_dollar_signs_stays_text(fountain, tmp_path):
    scene, result = fountain
    own = scenes.Scene(r"$\cost^$.avi", scene.frames)
    figure = plot.texture_figure({own: {"paper": result}}, {own: MOTION})
    saved(figure, tmp_path)  # as mathematics, it would not parse
    assert own.name in texts(figure)


def test_diagnostics_show_each_class_its_zeros_and_each_round_its_energy(fountain):
    _, result = fountain
    zeros, _, energy, *_ = plot.diagnostics(result).axes
    shares = [
        np.mean(result.fitted_maps[-1][result.fitted_labels == label] == 0) for label in (0, 1)
    ]
    assert [bar.get_height() for bar in zeros.patches] == pytest.approx(shares)
    assert energy.lines[0].get_ydata() * result.fitted_labels.size == pytest.approx(result.energies)


def test_the_histogram_of_independent_sites_has_their_gaussian_as_its_curve():
    model = MixedStateModel(a=0, b=2, c=1, d=[0] * 4, h=[0] * 4)
    _, values = plot.motion_histogram(model.sample((100, 150), sweeps=2), model).axes
    x, curve = values.lines[0].get_data()
    assert curve == pytest.approx(np.sqrt(2 / np.pi) * np.exp(-2 * (x - 0.25) ** 2))
    heights, edges, _ = values.patches[0].get_data()
    assert heights == pytest.approx(np.interp((edges[1:] + edges[:-1]) / 2, x, curve), abs=0.12)


def test_a_still_map_has_a_histogram_and_an_empty_region_has_none():
    assert "100%" in texts(plot.motion_histogram(np.zeros((4, 6))))
    with pytest.raises(InputError, match="not empty"):
        plot.motion_histogram(np.zeros((4, 6)), mask=np.zeros((4, 6)))


def test_the_tracking_chart_leaves_out_the_given_frame_and_marks_a_lost_object():
    scene = scenes.load("object", n_frames=3, max_side=80)
    lost = scene.truth.copy()
    lost[2] = False
    figure = plot.tracking_figure({scene: {30: {"paper": lost}, 0: {"paper": scene.truth}}})
    (chart,) = (axes for axes in figure.axes if axes.get_title().startswith("mean IoU"))
    assert chart.lines[0].get_xydata().tolist() == [[0, 1], [30, 0.5]]
    assert "lost" in texts(figure)


def test_saving_stores_and_prints_the_scores(tmp_path, capsys):
    scores, parameters = {"paper": {"area": np.int64(3), "iou": 2 / 3}}, {"source": Path("a.mp4")}
    plot.save(plot.row({"": np.eye(3)}), tmp_path / "new", "eye", scores, parameters=parameters)
    assert json.loads((tmp_path / "new/eye.json").read_text()) == {
        "format": "mtlab.figure-scores",
        "version": 1,
        "figure": "eye",
        "parameters": {"source": "a.mp4"},
        **scores,
    }
    saved_as, line = capsys.readouterr().out.splitlines()
    assert str(tmp_path / "new/eye.png") in saved_as
    assert line == "  paper: area 3, iou 0.667"


def test_diagnostics_chart_the_path_of_a_shaken_camera():
    result = mtlab.segment_textures(scenes.add_shake(scenes.load("fountain", n_frames=4).frames))
    (chart,) = (axes for axes in plot.diagnostics(result).axes if axes.get_title() == "camera path")
    assert np.array_equal(chart.lines[1].get_ydata(), result.camera.path[:, 1])


def test_claims_stay_text():
    html = plot.claim_table({"<b>bold</b>": ("1 < 2", True)})._repr_html_()
    assert "&lt;b&gt;bold" in html
    assert ">yes<" in html


def test_a_sheet_describes_itself():
    _, metadata = plot.curves([0, 1], {"a": [1, 2]}, "round", "area")._repr_png_()
    assert metadata["alt"] == "area against round"


@pytest.mark.parametrize("draw", [plot.tracking_figure, plot.evolution_figure, plot.forces_figure])
def test_a_figure_without_rows_is_refused(draw, fountain):
    with pytest.raises(InputError, match="at least one"):
        draw({fountain[0]: {}})


def test_your_own_methods_are_drawn_beside_the_built_in_ones():
    scene = scenes.load("object", n_frames=3, max_side=80)
    names = ["paper", "$mine$", "default"]
    figure = plot.tracking_figure({scene: {0: dict.fromkeys(names, scene.truth)}})
    (chart,) = (axes for axes in figure.axes if axes.get_title().startswith("mean IoU"))
    assert len({line.get_color() for line in chart.lines}) == 3
    model = mtlab.RegionModel.fit(scene.frames[0], scene.mask)
    matches = {scene: [{"$mine$": mtlab.match_region(scene.frames[0], model, scene.mask)}]}
    for draw in (plot.evolution_figure, plot.forces_figure):
        (title,) = (axes.title for axes in draw(matches).axes if axes.get_title() == "$mine$")
        assert not title.get_parse_math()
