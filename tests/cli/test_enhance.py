import cv2
import numpy as np


def test_each_image_is_doubled_and_labelled(cli, tmp_path):
    cv2.imwrite(tmp_path / "door.jpg", np.full((21, 30, 3), 80, np.uint8))
    result = cli("enhance", tmp_path / "door.jpg", "--out", tmp_path / "new" / "large", "--video")
    assert result.returncode == 0
    large = tmp_path / "new" / "large" / "door.png"
    assert cv2.imread(large).shape == (42, 60, 3)
    assert b"Enhanced by edge-agent" in large.read_bytes()


def test_a_bad_image_is_named_and_the_others_are_still_done(cli, tmp_path):
    (tmp_path / "notes.png").write_text("not a picture")
    cv2.imwrite(tmp_path / "good.png", np.zeros((8, 8, 3), np.uint8))
    result = cli(
        "enhance", tmp_path / "notes.png", tmp_path / "good.png", "--out", tmp_path / "out"
    )
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    assert "notes.png: not a readable image" in line
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["good.png"]
