import json
import subprocess
import sys
import zipfile

import pytest

from edge_agent.media.images import encode_jpeg
from tools.rig.scenes import person, room

torch = pytest.importorskip("torch")

from tools.detector.network import TinyYolo, load_detector  # noqa: E402
from tools.detector.train import speed_up_pooling  # noqa: E402

TRAIN = (
    "import typer; from tools.detector import train;"
    "train._VALIDATION_MOSAICS, train._BATCH = 2, 1; typer.run(train.main)"
)


def test_faster_pooling_gives_the_same_outputs():
    network, images = TinyYolo(0.125).double(), torch.rand(2, 3, 64, 96).double()
    before = network(images)
    speed_up_pooling(network)
    torch.testing.assert_close(network(images), before)


def test_two_workers_learn_what_one_does(tmp_path):
    with zipfile.ZipFile(tmp_path / "rig.zip", "w") as archive:
        archive.writestr("a.jpg", encode_jpeg(person(room(), 200)))
        boxes = [{"label": "person", "xyxy": [180, 100, 220, 240]}]
        row = {"file": "a.jpg", "split": "train", "complete": ["person"], "boxes": boxes}
        rows = (json.dumps(row | {"group": str(group)}) for group in range(60))
        archive.writestr("labels.jsonl", "\n".join(rows))
    moments = []
    for workers in "12":
        run = tmp_path / workers
        options = ["--steps", "1", "--width", "0.125", "--no-compiled", "--workers", workers]
        command = [sys.executable, "-c", TRAIN, "--data", tmp_path, "--run", run, *options]
        subprocess.run(command, check=True, timeout=120)
        state = torch.load(run / "state.pt")["muon"]["state"].values()
        moments.append(torch.cat([one["momentum_buffer"].flatten() for one in state]))
        assert load_detector(run / "weights.pt").classes[0] == "person"
    assert moments[0].abs().max() > 0
    torch.testing.assert_close(*moments)
