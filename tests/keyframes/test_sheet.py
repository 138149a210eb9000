import numpy as np

from edge_agent.keyframes.sheet import contact_sheet


def plain(width, height, colour):
    return np.full((height, width, 3), colour, np.uint8)


def where(sheet, colour):
    return np.argwhere((sheet == colour).all(axis=2))


def test_pictures_of_any_shape_appear_in_order_and_unstretched():
    shapes = {(200, 0, 0): (640, 360), (0, 200, 0): (90, 160), (0, 200, 200): (640, 360)}
    sheet = contact_sheet((plain(*size, c), "0:01", False) for c, size in shapes.items())
    first, tall, last = (where(sheet, colour) for colour in shapes)
    assert tuple(first[0]) < tuple(tall[0]) < tuple(last[0])
    height, width = np.ptp(tall, axis=0)
    assert abs(width / height - 90 / 160) < 0.02


def test_an_alert_is_framed_in_red():
    quiet, alert = (contact_sheet([(plain(320, 180, 99), "0:01", a)]) for a in (False, True))
    assert not len(where(quiet, (40, 40, 220)))
    assert (np.ptp(where(alert, (40, 40, 220)), axis=0) > 0.9 * np.array(alert.shape[:2])).all()


def test_no_pictures_and_hundreds_both_give_a_sheet_of_a_usable_size():
    assert contact_sheet([]).shape[2] == 3
    height, width, _ = contact_sheet([(plain(64, 18, 99), "0:01", False)] * 200).shape
    assert width <= 1926
    assert height * width < 14_000_000
