import json

from edge_agent.config import load_config
from edge_agent.setup.bench import Measured, describe


def test_an_owner_hears_the_rate_and_what_the_device_cannot_give(command, configure):
    path = configure("csi:0", more="size = [256, 144]\n[detector]\ngmac_per_second = 10000")
    result = json.loads(command("bench", "--config", path, "--seconds", 0.1, "--json").stdout)
    assert result["size"] == [256, 144] and result["cameras"] == 1
    assert 0 < result["sustained_gmac_per_second"] < result["inference_gmac_per_second"]
    assert result["sustained_frames_per_second"] > 0
    words = describe(Measured(**result), load_config(path))
    assert "of the 10000 GMAC/s asked for" in words and "keeps up" not in words


def test_a_file_that_is_no_video_is_refused(refused, configure):
    path = configure("csi:0")
    assert str(path) in refused("bench", path, "--config", path)
