import json

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from edge_agent.domain.errors import InputError
from edge_agent.media.encoding import video_writer
from edge_agent.perception.heads import decode, open_detector
from edge_agent.perception.networks import Networks
from edge_agent.perception.settings import DetectorSettings
from tools.convert.__main__ import main
from tools.convert.pickles import read_checkpoint
from tools.convert.recipes import recipe_for

IMAGE = np.random.default_rng(1).integers(0, 255, (8, 12, 3), np.uint8).repeat(8, 0).repeat(8, 1)


def their_outputs(model):
    """Decoded rows, and logits laid out as ours."""
    rows, levels = model(torch.from_numpy(IMAGE[..., ::-1] / 255).permute(2, 0, 1)[None].float())
    levels = [level[0].permute(1, 2, 0, 3) for level in levels]
    return rows[0].numpy(), [p.flatten(2) for x in levels for p in (x[..., 4:], x[..., :4])]


def assert_same_logits(ours, model):
    for one, theirs in zip(ours.run(IMAGE), their_outputs(model)[1], strict=True):
        np.testing.assert_allclose(one, theirs, atol=1e-3)


@pytest.mark.parametrize(
    "options", [{}, {"head": "Detect"}, {"act": True}, {"names": ["gun"]}], ids=str
)
def test_the_rebuilt_network_matches_upstream(upstream, save, tmp_path, options):
    model = upstream(**options)
    path = save(tmp_path / "best.pt", upstream(names=["stale", "weights"]), ema=model)
    ours = recipe_for(path, [IMAGE] * 2, (64, 64)).reference
    assert list(ours.manifest.classes) == model.names
    assert_same_logits(ours, model)


def test_a_fused_model_saved_bare_matches_too(upstream, tmp_path):
    model = upstream().fuse()
    torch.save(model, tmp_path / "fused.pt")
    assert_same_logits(recipe_for(tmp_path / "fused.pt", [IMAGE] * 2, (64, 64)).reference, model)


def test_a_larger_yolo_is_refused_by_its_layer(upstream, save, tmp_path):
    with pytest.raises(InputError, match="has a RepConv layer"):
        recipe_for(save(tmp_path / "big.pt", upstream(last="RepConv")), [IMAGE] * 2)


def test_a_function_named_by_the_file_is_never_called(tmp_path):
    class Writer:
        def __reduce__(self):
            return open, (str(tmp_path / "written"), "w")

    torch.save({"model": Writer()}, tmp_path / "odd.pt")
    assert read_checkpoint(tmp_path / "odd.pt")["model"].kind == "open"
    with pytest.raises(InputError, match=r"odd\.pt: not a whole YOLOv7-tiny"):
        recipe_for(tmp_path / "odd.pt", [IMAGE] * 2)
    assert not (tmp_path / "written").exists()


def test_a_float_conversion_gives_upstreams_boxes_at_another_size(tool, upstream, save, tmp_path):
    model = upstream()
    options = "--precision", "float", "--size", 64, 64, "--json"
    status, out, _ = tool(main, save(tmp_path / "best.pt", model), "--out", tmp_path, *options)
    assert (status, json.loads(out)["passed"]) == (0, True)
    ours, rows = open_detector(tmp_path), their_outputs(model)[0]
    assert_same_logits(ours, model)
    boxes, scores, classes = decode(ours.run(IMAGE), ours.manifest, 96, 0.2)
    assert len(boxes) > 10
    theirs = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])
    nearest = np.abs(boxes[:, None] - theirs).max(2).argmin(1)
    np.testing.assert_allclose(boxes, theirs[nearest], atol=1e-3)
    np.testing.assert_allclose(scores, rows[nearest, 4] * rows[nearest, 5 + classes], atol=1e-3)


def test_an_int8_conversion_has_no_float_and_runs_through_replay(
    tool, cli, upstream, save, pictures, tmp_path
):
    from ai_edge_litert.interpreter import Interpreter

    weights, folder = save(tmp_path / "best.pt", upstream()), tmp_path / "coco"
    status, out, _ = tool(main, weights, "--out", folder, "--pictures", pictures, "--size", 64, 64)
    assert status == 0, out
    tensors = Interpreter(str(folder / "model.tflite")).get_tensor_details()
    assert {tensor["dtype"] for tensor in tensors} == {np.int8, np.int32}
    alone = Networks(DetectorSettings(model=folder))
    assert (alone.people.labels, alone.weapons.labels) == (["person", "vehicle", ""], [])
    (tmp_path / "own.toml").write_text('[detector]\nmodel = "coco"\nweapon_model = "shipped"\n')
    with video_writer(tmp_path / "walk.mp4", (160, 96), 8) as writer:
        for left in range(0, 96, 6):
            frame = np.full((96, 160, 3), 150, np.uint8)
            frame[16:80, left : left + 24] = IMAGE[:, :24]
            writer.write(frame)
    options = "--out", tmp_path / "out", "--config", tmp_path / "own.toml", "--json"
    result = cli("replay", tmp_path / "walk.mp4", *options)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["gmac"]["detector"] > 0
