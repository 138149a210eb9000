import json

import av
import numpy as np
import pytest

from tools.benchmarks.clips import videos_in
from tools.benchmarks.identity import idf1, read_tracks
from tools.rig.servers import wait_for


def test_two_real_feeds_give_a_panoramic_synopsis_and_alerts(
    cli, campus, listener, broker, tmp_path
):
    config, out = tmp_path / "config.toml", tmp_path / "out"
    config.write_text(f'device = "porch"\nrules.armed = true\nmqtt.port = {broker.port}')
    done = cli("replay", *campus, "--out", out, "--config", config, "--notify")
    assert done.returncode == 0, done.stderr
    assert str(out / "synopsis.mp4") in done.stdout
    report = json.loads((out / "report.json").read_text())
    assert report["panorama"]["joined"]
    assert report["tubes"] >= 3
    assert min(report["gmac"]["detector"], report["gmac"]["stitcher"]) > 0
    assert report["peak_gmac_per_second"] <= 5
    with av.open(out / "synopsis.mp4") as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        assert abs(codec.width - 768) <= 4
    tracks, placed = (read_tracks(out / name) for name in ("tracks.txt", "placements.txt"))
    assert set(tracks[:, 1]) <= set(placed[:, 1])
    alerts = [json.loads(line) for line in (out / "alerts.jsonl").read_text().splitlines()]
    assert {alert["rule"] for alert in alerts} == {"intrusion"}
    wait_for(lambda: len(listener.on("alert")) == len(alerts))
    assert all(alert in alerts for alert in listener.json("alert"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "empty"), (b"just some notes\n" * 99, "not a video")],
    ids=["missing", "empty", "text"],
)
def test_a_bad_video_exits_2_with_one_line(cli, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    done = cli("replay", tmp_path / "a.mp4", "--out", tmp_path / "out")
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "a.mp4" in line, cause in line) == (2, True, True)
    assert not (tmp_path / "out").exists()


def test_a_bad_configuration_exits_2_with_one_line(cli, walker, tmp_path):
    (tmp_path / "c.toml").write_text('rules.gun.zones = ["till"]')
    done = cli("replay", walker, "--out", tmp_path / "out", "--config", tmp_path / "c.toml")
    assert (done.returncode, done.stderr) == (2, "edge-agent: rules.gun: no zone is named 'till'\n")


def test_tracking_keeps_its_floor_across_the_seam(cli, data, tmp_path):
    assert cli("replay", *videos_in(data / "pairs/pets09-split"), "--out", tmp_path).returncode == 0
    found, report = (
        read_tracks(tmp_path / "tracks.txt"),
        json.loads((tmp_path / "report.json").read_text()),
    )
    assert idf1(read_tracks(data / "clips/pets09-s2l1/gt.txt"), found) >= 0.65
    assert report["synopsis_seconds"] <= report["source_seconds"] / 2
    assert max(np.ptp(found[found[:, 1] == tube, 2]) for tube in set(found[:, 1])) > 500
