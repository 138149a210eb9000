import numpy as np

from edge_agent.keyframes.features import centrist, hsv_histogram, rgb_moments


def test_moments_are_by_block_with_red_first():
    image = np.zeros((6, 6, 3), np.uint8)
    image[0, 2:4, 2] = 200
    expected = np.zeros((9, 2, 3))
    expected[1, :, 0] = 100
    np.testing.assert_allclose(rgb_moments(image), expected.ravel())


def test_each_block_has_its_own_hsv_histogram():
    image = np.zeros((4, 4, 3), np.uint8)
    image[2:, 2:] = (255, 0, 0)
    assert np.flatnonzero(hsv_histogram(image) == 1).tolist() == [0, 32, 64, 96 + 5 * 4 + 3]


def test_centrist_sees_structure_and_not_brightness():
    ramp = np.tile(np.arange(0, 100, 10, np.uint8)[None, :, None], (8, 1, 3))
    assert centrist(ramp)[0b11010110] == 1
    np.testing.assert_array_equal(centrist(ramp), centrist(2 * ramp + 20))
