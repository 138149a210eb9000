import json
import shutil

import numpy as np
import pytest

from edge_agent.domain.errors import InputError
from edge_agent.inference.manifest import Manifest, shipped
from edge_agent.perception.heads import decode, open_detector


def manifest(**details):
    return Manifest(
        task="detector", sha256="", size=(32, 32), resizable=True, gmac=1, details=details
    )


def test_neighbouring_cells_on_one_object_give_one_box():
    logits, sides = np.full((4, 4, 3), -9, np.float32), np.full((4, 4, 4), 3, np.float32)
    logits[1, 1:3, 2] = 2, 1
    boxes, scores, classes = decode([logits, sides], manifest(), 32, 0.5)
    assert (boxes.tolist(), classes.tolist()) == ([[-12, -12, 36, 36]], [2])
    assert scores == pytest.approx([0.881], abs=1e-3)


@pytest.mark.parametrize(("classes", "score"), [(1, 0.5), (2, 0.25)])
def test_an_anchored_score_is_objectness_times_class_unless_there_is_one_class(classes, score):
    logits = np.full((4, 4, 2, 1 + classes), -9, np.float32)
    logits[1, 2, 1, :2] = 0
    outputs = [logits.reshape(4, 4, -1), np.zeros((4, 4, 8), np.float32)]
    boxes, scores, _ = decode(outputs, manifest(anchors=[[[2, 2], [10, 20]]]), 32, 0.2)
    assert (boxes.tolist(), scores.tolist()) == ([[15, 2, 25, 22]], [score])


def test_the_trial_run_is_not_counted_as_work():
    assert open_detector(shipped("detector")).gmac == 0


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"classes": ["person"]}, "its 1 classes"),
        ({"details": {"anchors": [[[10, 13]]] * 3}}, "3 anchors need outputs"),
        ({"details": {"anchors": [10, 13]}}, "anchors must be"),
    ],
)
def test_a_manifest_that_does_not_fit_the_outputs_is_refused(tmp_path, changes, cause):
    path = shutil.copytree(shipped("detector"), tmp_path / "model") / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(InputError, match=cause):
        open_detector(path.parent)
