import hashlib

import numpy as np
import pytest

from edge_agent.domain.errors import InputError
from edge_agent.inference.manifest import Manifest
from edge_agent.perception.activity import ActivityModel, attention


def test_attention_survives_large_logits():
    scores = attention(np.float32([1000, 1000 + np.log(3), -1000]))
    np.testing.assert_allclose(scores, [0.25, 0.75, 0], atol=1e-4)


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match=r"manifest\.json: No such file"):
        ActivityModel(tmp_path)


def test_a_model_for_another_task_is_refused(tmp_path):
    digest = hashlib.sha256(b"").hexdigest()
    manifest = Manifest(task="detector", sha256=digest, size=(8, 8), resizable=False, gmac=1)
    (tmp_path / "manifest.json").write_text(manifest.model_dump_json())
    with pytest.raises(InputError, match="activity is needed"):
        ActivityModel(tmp_path)
