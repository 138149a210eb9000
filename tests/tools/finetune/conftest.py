import numpy as np
import pytest

from edge_agent.media.images import encode_png


@pytest.fixture
def site(tmp_path):
    """A YOLO folder of five pictures, each with a dark pistol-coloured block."""
    folder = tmp_path / "site"
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    (folder / "data.yaml").write_text("names:\n  0: broom\n  1: Pistol\n")
    for index in range(5):
        image = np.full((40, 80, 3), 160 + 10 * index, np.uint8)
        image[10:30, 20:40] = 10
        (folder / "images" / f"{index}.png").write_bytes(encode_png(image))
        (folder / "labels" / f"{index}.txt").write_text("1 0.375 0.5 0.25 0.5\n")
    return folder
