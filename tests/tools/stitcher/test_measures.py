import cv2
import numpy as np
import pytest

from tools.stitcher import measures
from tools.stitcher.evaluate import means, table

EVERYWHERE = np.ones((120, 160), bool)


@pytest.fixture
def layer():
    blots = np.random.default_rng(0).integers(0, 256, (15, 20, 3), np.uint8)
    return cv2.cvtColor(cv2.resize(blots, (160, 120)), cv2.COLOR_BGR2BGRA)


def test_known_values_of_psnr_gradient_and_entropy():
    ramp = np.tile(np.arange(160, dtype=np.uint8), (120, 1))
    assert measures.psnr(ramp, ramp + 5) == pytest.approx(20 * np.log10(51))
    assert measures.gradient(ramp, EVERYWHERE) == pytest.approx(0.5**0.5)
    assert measures.entropy(ramp, EVERYWHERE) == pytest.approx(np.log2(160))


def test_only_the_overlap_is_scored(layer):
    half = layer.copy()
    half[:, 80:] = 0
    alignment = measures.Alignment.of(layer, half)
    assert (alignment.ssim, alignment.area) == (pytest.approx(1, abs=1e-3), 80 * 120)


def test_misalignment_lowers_ssim_and_the_matching_rate(layer):
    moved = np.roll(layer, 5, axis=1)
    assert measures.Alignment.of(layer, moved).ssim < 0.5
    assert (measures.matching_rate(layer, layer), measures.matching_rate(layer, moved)) == (1, 0)


def test_a_bend_is_the_distance_from_the_best_straight_line():
    lines = np.array([[[0, 0], [10, 10], [20, 20]], [[-50, 0], [0, 3], [50, 0]]], float)
    assert measures.bends(lines) == pytest.approx([0, 2])


def test_a_method_that_failed_on_a_pair_is_averaged_over_the_others():
    results = [{"a": {"SSIM": 0.5}, "b": {"SSIM": 0.25}}, {"a": {"SSIM": 1.0}}]
    assert table(means(results)).splitlines()[2:] == ["| a | 2 | 0.75 |", "| b | 1 | 0.25 |"]
