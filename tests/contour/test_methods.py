"""Users' own methods, and variants of the built-in ones, through public names."""

import numpy as np
import pytest

from mtlab import InputError, RegionModel, contour, iou, match_region, track_object


@pytest.mark.parametrize("matcher", [contour.DefaultMatcher, contour.PaperMatcher])
def test_a_further_force_moves_the_contour(textured, matcher):
    truth, start = textured.disc(80, 48, 30), textured.disc(55, 48, 9)
    image, left = textured.paint(truth), np.indices(textured.shape)[1] < 80
    model = RegionModel.fit(image, truth)
    method = matcher(force=lambda image, mask: np.where(left, 0, -50))
    assert iou(match_region(image, model, start, method=method).mask, truth & left) > 0.95
    with pytest.raises(InputError, match="the force"):
        match_region(image, model, start, method=matcher(force=lambda image, mask: mask.T))


def test_a_users_matcher_runs_in_the_loop_and_in_the_papers_tracker(textured):
    class Threshold(contour.Contour):
        def contour(self, image, model, start, terms, smoothness):
            self.mask, self.red = start, image[..., 0]
            return self

        def move(self, settling):
            self.mask = self.red > 145

    truth = [textured.disc(x, 48) for x in (40, 60)]
    frames = [textured.paint(each) for each in truth]
    model = RegionModel.fit(frames[0], truth[0])
    found = match_region(frames[1], model, truth[0], method=Threshold())
    assert (found.stopped, len(found.history)) == ("converged", 3)
    track = track_object(frames, truth[0], method=contour.PaperTracker(matcher=Threshold()))
    assert iou(track.masks[1], truth[1]) == iou(found.mask, truth[1]) > 0.98


def test_a_users_tracker_fills_the_table(textured):
    class Drifter(contour.Follower):
        def follow(self, frame, mask, smoothness):
            self.mask = mask
            return self

        def find(self, frame, gap):
            self.mask = np.roll(self.mask, 5, axis=1)
            return contour.Detection(self.mask, 0.7)

    frames = [textured.paint() for _ in range(3)]
    table = track_object(frames, textured.disc(40, 48), method=Drifter()).table
    assert table["x"].tolist() == [40, 45, 50]
    assert table["confidence"].tolist() == [1, 0.7, 0.7]
