import csv
import json
import shutil

import numpy as np
import pytest

from edge_agent.domain.errors import InputError
from edge_agent.media.encoding import video_writer
from edge_agent.media.images import encode_png, read_image
from edge_agent.media.pictures import ArrayPicture
from edge_agent.perception.activity import ActivityModel
from tools.activity.examples import read_examples

SIZE = (16, 16)


def person(lying, seed):
    random = np.random.default_rng(seed)
    image = random.integers(150, 200, (64, 64, 3), np.uint8)
    place = random.integers(16, 32)
    (image if lying else image.transpose(1, 0, 2))[place : place + 16, 8:56] = 20
    return image


def write_video(path, images):
    with video_writer(path, (64, 64), 5) as writer:
        for image in images:
            writer.write(image)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One activity as a clip, the other as images."""
    root = tmp_path_factory.mktemp("site")
    for name in ("lying", "upright", ".cache"):
        (root / name).mkdir()
    write_video(root / "lying" / "clip.mp4", (person(True, seed) for seed in range(20)))
    (root / "lying" / "notes.txt").write_text("not a picture")
    for seed in range(8):
        (root / "upright" / f"{seed}.png").write_bytes(encode_png(person(False, seed)))
    return root


@pytest.fixture(scope="module")
def trained(folder, tmp_path_factory):
    pytest.importorskip("torch")
    from tools.activity.train import main

    out = tmp_path_factory.mktemp("model")
    main([*map(str, [folder, "--out", out, "--test", folder, "--steps", 50, "--size", *SIZE])])
    return out


def test_clips_and_images_are_both_read(folder):
    examples = read_examples(folder, SIZE)
    assert examples.classes == ("lying", "upright")
    assert np.bincount(examples.labels).tolist() == [20, 8]


def test_one_activity_or_an_empty_one_is_refused(folder, tmp_path):
    shutil.copytree(folder / "lying", tmp_path / "lying")
    with pytest.raises(InputError, match="two or more activities; found only lying"):
        read_examples(tmp_path, SIZE)
    (tmp_path / "waving").mkdir()
    with pytest.raises(InputError, match="waving: no clips or images"):
        read_examples(tmp_path, SIZE)
    with pytest.raises(InputError, match="waving: not one of the trained"):
        read_examples(tmp_path, SIZE, ("lying", "upright"))


def test_the_int8_model_labels_new_frames_and_counts_its_work(trained):
    model = ActivityModel(trained)
    for seed in range(100, 110):
        scores = model.scores(ArrayPicture(person(seed % 2, seed)))
        assert scores["lying" if seed % 2 else "upright"] > 0.8
        assert sum(scores.values()) == pytest.approx(1)
    assert model.gmac == pytest.approx(10 * model.cost)


def test_a_manifest_with_too_few_classes_is_refused(trained, tmp_path):
    shutil.copy(trained / "model.tflite", tmp_path)
    manifest = json.loads((trained / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps({**manifest, "classes": ["lying"]}))
    with pytest.raises(InputError, match="classes must name 2 activities"):
        ActivityModel(tmp_path)


def test_a_file_that_is_no_checkpoint_is_refused(trained, tmp_path):
    from tools.activity.export import export_checkpoint

    with pytest.raises(InputError, match="not a checkpoint"):
        export_checkpoint(trained / "manifest.json", tmp_path)


def test_a_video_is_summarised_by_activity_beside_the_users_files(cli, trained, tmp_path):
    video = tmp_path / "fall.mp4"
    write_video(video, [person(False, 200)] * 5 + [person(True, 201)] * 10)
    result = cli("activity", video, "--model", trained, "--out", tmp_path, "--json")
    report = json.loads(result.stdout)
    assert report["significant_frames"] == {"lying": 10, "upright": 5}
    assert report["keyframes"] == {"lying": [5], "upright": [0]}
    rows = list(csv.DictReader((tmp_path / "attention.csv").read_text().splitlines()))
    assert [row["significant"] for row in rows] == ["upright"] * 5 + ["lying"] * 10
    assert all(
        read_image(tmp_path / name).std() > 10 for name in ("attention.png", "activities.jpg")
    )
    assert video.exists()
