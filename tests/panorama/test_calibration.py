import pickle

import numpy as np
import pytest

from edge_agent.domain.errors import InputError
from edge_agent.domain.geometry import Box
from edge_agent.panorama.calibration import Calibration, side_by_side


def test_a_saved_calibration_comes_back_the_same(calibration):
    for copy in (
        Calibration.from_bytes(calibration.to_bytes()),
        pickle.loads(pickle.dumps(calibration)),
    ):
        assert (copy, copy.id) == (calibration, calibration.id)
    assert calibration.id != side_by_side(calibration.sizes).id


@pytest.mark.parametrize("kept", [0, 10, 200])
def test_a_truncated_calibration_is_refused(calibration, kept):
    with pytest.raises(InputError, match="calibration: "):
        Calibration.from_bytes(calibration.to_bytes()[:kept])


def test_points_and_boxes_return_from_the_panorama_to_where_they_were(calibration):
    points = np.random.default_rng(0).uniform((0, 0), (320, 240), (50, 2))
    back = calibration.to_camera(1, calibration.to_panorama(1, points))
    assert np.abs(back - points).max() < 0.05
    box = Box(30, 40, 70, 200)
    assert calibration.box_to_panorama(1, box) == pytest.approx(box.moved(180, 0), abs=1.5)
    assert calibration.box_to_camera(1, calibration.box_to_panorama(1, box)) == pytest.approx(
        box, abs=0.2
    )


def test_a_cut_out_is_drawn_where_its_box_maps(calibration):
    red = np.full((80, 40, 3), (0, 0, 255), np.uint8)
    patch, left, top = calibration.warp_patch(1, red, Box(100, 60, 140, 140), 0.5)
    assert (left, top) == pytest.approx((140, 30), abs=1.5)
    assert np.count_nonzero(patch[..., 3]) == pytest.approx(20 * 40, rel=0.1)


def test_separate_views_lie_in_a_row_unchanged():
    calibration = side_by_side([(320, 240), (100, 300)])
    assert (calibration.canvas, calibration.joined) == ((420, 300), False)
    assert calibration.box_to_panorama(1, Box(1, 2, 3, 4)) == (321, 2, 323, 4)
