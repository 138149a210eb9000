import cv2
import numpy as np
import pytest


@pytest.fixture
def views(tmp_path):
    """The right-hand view, then the left."""
    blots = np.random.default_rng(0).integers(30, 230, (20, 42, 3), np.uint8)
    scene = cv2.resize(blots, (420, 200), interpolation=cv2.INTER_CUBIC)
    paths = [tmp_path / "right.png", tmp_path / "left.png"]
    for path, image in zip(paths, (scene[:, 160:], scene[:, :260]), strict=True):
        cv2.imwrite(str(path), image)
    return paths


def refused(result, *words):
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    assert all(word in result.stderr for word in words), result.stderr


def test_a_pair_gives_a_panorama_and_layers_in_the_order_given(cli, views, tmp_path):
    out, layers = tmp_path / "new/panorama.png", tmp_path / "layers"
    result = cli("stitch", *views, "--out", out, "--layers", layers)
    assert result.returncode == 0, result.stderr
    panorama = cv2.imread(str(out))
    right, left = (cv2.imread(str(layers / f"{n}.png"), cv2.IMREAD_UNCHANGED) for n in (0, 1))
    assert panorama.shape[:2] == pytest.approx((200, 420), abs=3)
    assert right.shape == left.shape == (*panorama.shape[:2], 4)
    assert (left[100, 20, 3], right[100, 20, 3], left[100, 400, 3]) == (255, 0, 0)
    assert cv2.absdiff(left, right)[10:190, 170:250].mean() < 2


def test_a_dark_view_is_refused_and_an_earlier_panorama_is_kept(cli, views, tmp_path):
    cv2.imwrite(str(views[1]), np.zeros((200, 260, 3), np.uint8))
    out = tmp_path / "panorama.png"
    out.write_bytes(b"earlier")
    refused(cli("stitch", *views, "--out", out), "left.png", "too dark", "add light")
    assert out.read_bytes() == b"earlier"


def test_a_file_that_is_no_image_is_named(cli, views, tmp_path):
    views[0].write_text("hello")
    refused(cli("stitch", *views, "--out", tmp_path / "p.png"), "right.png", "not a readable image")


def test_the_panorama_may_not_replace_an_input(cli, views):
    before = views[0].read_bytes()
    refused(cli("stitch", *views, "--out", views[0]), "right.png", "input")
    assert views[0].read_bytes() == before


def test_too_many_images_are_refused_before_any_is_read(cli, tmp_path):
    refused(cli("stitch", *["absent.png"] * 13, "--out", tmp_path / "p.png"), "13", "12")
