import re

import cv2
import numpy as np
import pytest

from edge_agent.media.encoding import video_writer
from edge_agent.media.images import encode_jpeg
from tools.keyframes import ranking, targets, vsumm
from tools.keyframes.matching import match, read_summary
from tools.keyframes.metrics import Score, pareto, ranks, score
from tools.keyframes.synthetic import Stream, stream


def test_the_three_measures_on_a_worked_example():
    sample = Stream(np.array([[0.0], [1], [2], [10]]), np.array([0, 0, 1, 1]))
    assert score(sample, [0, 3]) == Score(0.75, 2, 3.0, 0.75)


def test_accuracy_outranks_size_and_ties_share_a_rank():
    scores = [Score(0.9, 2, 5, 0), Score(1, 4, 9, 0), Score(1, 4, 9, 0), Score(0.9, 3, 6, 0)]
    assert ranks(scores) == [3, 1.5, 1.5, 4]
    assert pareto(scores) == [1, 2, 0]


def test_tuning_discounts_large_summaries():
    front = ranking.tune("scc", stream(1, seed=0))
    assert front[0][1][:2] == (1, 3)
    assert max(result.cardinality for _, result in front) <= 10


def test_the_comparison_prints_every_method_and_plots(tmp_path, capsys, monkeypatch):
    pytest.importorskip("matplotlib")
    from tools.keyframes import compare

    names = list(compare.PAPER)
    monkeypatch.setattr(ranking, "grids", lambda _: {name: [{}] for name in names})
    compare.main(["--samples", "1", "--plot", str(tmp_path / "ranks.png")])
    rows = re.findall(r"^(\w+) +[\d.-]+ +([\d.]+) \|", capsys.readouterr().out, re.MULTILINE)
    assert [name for name, _ in rows] == [*names, "auto"]
    assert sum(float(rank) for _, rank in rows[:-1]) == 2 * 45
    assert (tmp_path / "ranks.png").stat().st_size


def test_a_frame_matches_only_once():
    red, blue = np.eye(16)[:2]
    assert match([red, blue], [red, red]).f_measure == 0.5


def test_matching_reproduces_the_vsumm_example(data):
    folder, checked = data / "vsumm-matching", 0
    for video, text in re.findall(r"VideoName : (\w+)([^#]*)", (folder / "output.txt").read_text()):
        pattern = r"UserSummary(\d)_Approach(\d) -> CUSa = (\S+) CUSe = (\S+)"
        for user, approach, accuracy, error in re.findall(pattern, text):
            ours, theirs = folder / video / f"VSUMM{approach}", folder / video / f"user{user}"
            result = match(read_summary(ours), read_summary(theirs))
            assert round(result.cus_accuracy, 2) == float(accuracy)
            assert round(result.cus_error, 2) == float(error)
            checked += 1
    assert checked == 20


def test_the_vsumm_experiment_tunes_on_one_video_and_scores_all(tmp_path, monkeypatch):
    for name, hues in (("v21", (5, 60, 120)), ("v22", (30, 150))):
        views = [
            cv2.cvtColor(np.full((32, 32, 3), (h, 200, 200), np.uint8), cv2.COLOR_HSV2BGR)
            for h in hues
        ]
        (tmp_path / "people" / name / "user1").mkdir(parents=True)
        with video_writer(tmp_path / f"{name}.mp4", (32, 32), 1) as writer:
            for index, view in enumerate(np.repeat(views, 8, axis=0)):
                writer.write(view)
                path = tmp_path / "people" / name / "user1" / f"Frame{index // 8}.jpeg"
                path.write_bytes(encode_jpeg(view))
    monkeypatch.setattr(vsumm, "grids", lambda _: {"scc": [{"threshold": 1e6}, {"threshold": 50}]})
    result = vsumm.experiment(tmp_path)[0]
    assert result == vsumm.Result("scc", "rgb", {"threshold": 50}, 1.0, 2.5)


@pytest.mark.parametrize(("number", "least", "most"), [(1, 0.95, 6), (2, 0.85, 8)])
@pytest.mark.parametrize("random_lengths", [False, True])
def test_auto_meets_its_floor_on_the_synthetic_sets(number, least, most, random_lengths):
    accuracy, count, ours, even = targets.accuracy(
        number, 8, scale=100, random_lengths=random_lengths
    )
    assert accuracy >= least
    assert count <= most
    assert ours > even or not random_lengths


@pytest.mark.parametrize("clip", ["intel-one-by-one", "cdnet-pedestrians"])
def test_every_visit_has_one_to_three_keyframes(data, clip):
    counts, outside = targets.keyframes_per_visit(data / "clips" / clip)
    assert min(counts) >= 1
    assert max(counts) <= 3
    assert outside <= 2
