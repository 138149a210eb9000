import json

import numpy as np
import pytest
from typer import Typer
from typer.testing import CliRunner

from edge_agent.cli.commands.keyframes import command
from edge_agent.domain.errors import InputError
from edge_agent.keyframes.methods.catalogue import METHODS
from edge_agent.media.encoding import video_writer


def keyframes(*arguments):
    app = Typer()
    app.command()(command)
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)["frames"]


def write_video(path, images):
    with video_writer(path, (96, 64), 10) as writer:
        for image in images:
            writer.write(image)
    return path


@pytest.fixture(scope="module")
def three_views(tmp_path_factory):
    views = np.random.default_rng(0).integers(0, 255, (3, 4, 6, 3), np.uint8)
    images = views.repeat(40, 0).repeat(16, 1).repeat(16, 2)
    return write_video(tmp_path_factory.mktemp("video") / "views.mp4", images)


def test_features_give_json_and_nothing_else_on_standard_output(cli, tmp_path):
    np.save(tmp_path / "f.npy", np.repeat(np.eye(3), 20, axis=0))
    result = cli("keyframes", tmp_path / "f.npy", "--json")
    assert json.loads(result.stdout) == {"frames": [0, 20, 40]}


def test_nan_features_exit_with_one_line(cli, tmp_path):
    np.save(tmp_path / "f.npy", np.full((9, 2), np.nan))
    result = cli("keyframes", tmp_path / "f.npy", "--json")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "f.npy: frame 0 has a NaN" in result.stderr


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--features", "hsv"],
        ["--method", "SCC"],
        ["--method", "scc", "--features", "hsv", "--set", "threshold=0.5"],
    ],
)
def test_indices_count_the_frames_of_the_video(three_views, options):
    assert [frame // 40 for frame in keyframes(three_views, *options)] == [0, 1, 2]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("length", [1, 30])
def test_a_black_video_has_one_keyframe(tmp_path, method, length):
    video = write_video(tmp_path / "black.mp4", np.zeros((length, 64, 96, 3), np.uint8))
    assert len(keyframes(video, "--method", method)) == 1


def test_unknown_features_are_refused(three_views):
    with pytest.raises(InputError, match="--features sift: choose from rgb"):
        keyframes(three_views, "--features", "sift")
