import json
import os
import subprocess
import sys
import zipfile

import pytest

from tools.paths import ROOT


def test_a_built_wheel_replays_outside_the_checkout(campus, tmp_path):
    builder = pytest.importorskip("hatchling.builders.wheel").WheelBuilder(str(ROOT))
    (wheel,) = builder.build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        assert {name.split("/")[0].split("-")[0] for name in archive.namelist()} == {"edge_agent"}
        archive.extractall(tmp_path / "site")
    subprocess.run(
        [sys.executable, "-m", "edge_agent", "replay", campus[1], "--out", "out"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        check=True,
    )
    assert json.loads((tmp_path / "out/report.json").read_text())["tubes"] > 0
