import cv2
import numpy as np
import pytest

from edge_agent.domain.frame import Frame
from edge_agent.domain.geometry import Box
from edge_agent.domain.time import SECOND
from edge_agent.media.images import decode_image
from edge_agent.media.pictures import ArrayPicture
from edge_agent.panorama.calibration import side_by_side
from edge_agent.pipeline.cutouts import Cutter
from edge_agent.pipeline.view import View
from edge_agent.rules.settings import Areas

SIZE = 960, 720
BODY = Box(200, 100, 240, 200)


def frame(time, *boxes):
    image = np.full((*SIZE[::-1], 3), 150, np.uint8)
    for box in boxes:
        image[box.slices] = 20
    return Frame(0, time, ArrayPicture(image))


def samples(cutter):
    view = View(0, SIZE, Areas())
    view.background.restart(frame(0).picture, 0)
    return cutter.cut(side_by_side([SIZE]), {0: view})


def cut(box, *more, alone):
    cutter = Cutter()
    cutter.keep(frame(SECOND, box, *more), box, alone=alone)
    cutter.anchor(SECOND, box)
    (sample,) = samples(cutter)
    return sample


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("box", [BODY, Box(0, 0, 40, 100), Box(500, 120, 700, 720)])
def test_mask_and_picture_agree_at_any_size_and_at_the_edge(box, alone):
    sample = cut(box, alone=alone)
    image = decode_image(sample.image, cv2.IMREAD_GRAYSCALE)
    mask = cv2.resize(decode_image(sample.mask, cv2.IMREAD_GRAYSCALE), image.shape[::-1])
    assert ((mask > 127) == (image < 85)).mean() > 0.96
    assert (mask > 127).mean() * sample.patch.area == pytest.approx(box.area, rel=0.06)
    assert max(image.shape) <= 256


def test_an_arm_out_of_the_box_is_kept_unless_it_may_be_a_neighbour():
    arm = Box(240, 125, 257, 133)
    assert cut(BODY, arm, alone=True).patch[::2] == pytest.approx((193, 259), abs=1)
    assert cut(BODY, arm, alone=False).patch.right < 250


def test_a_frame_between_two_looks_is_cut_where_the_track_was():
    cutter, middle = Cutter(), BODY.moved(10, 0)
    cutter.anchor(SECOND, BODY)
    cutter.keep(frame(1_100_000, middle), BODY)
    cutter.anchor(1_200_000, BODY.moved(20, 0))
    assert [sample.box for sample in samples(cutter)] == [pytest.approx(middle)]


def test_frames_from_while_the_track_was_lost_give_no_samples():
    cutter = Cutter()
    cutter.anchor(SECOND, BODY)
    cutter.keep(frame(2 * SECOND), BODY)
    cutter.anchor(5 * SECOND, BODY)
    assert samples(cutter) == []
