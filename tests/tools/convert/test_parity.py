import numpy as np
import pytest

from edge_agent.inference.manifest import Manifest
from tools.convert.parity import compare


def failures(task, wanted, got, exact=False):
    manifest = Manifest(task=task, sha256="", size=(32, 32), resizable=True, gmac=1)
    return [one.name for one in compare(wanted, got, manifest, exact=exact) if not one.passed]


def sighting(kind, logit=2.0):
    logits = np.full((4, 4, 3), -9, np.float32)
    logits[1, 1, kind] = logit
    return [logits, np.ones((4, 4, 4), np.float32)]


def test_a_rare_class_that_fades_fails_among_many_that_do_not():
    people = [sighting(0)] * 300
    wanted = people + [sighting(1)] * 20
    assert not failures("detector", wanted, people + [sighting(1, 1.8)] * 20)
    assert "kept" in failures("detector", wanted, people + [sighting(1, 0)] * 20)[0]


def test_invented_objects_fail():
    people = [sighting(0)] * 10
    found = failures("detector", people + [sighting(1, -9)] * 3, people + [sighting(1)] * 3)
    assert found == ["objects added, for each one found"]


def test_pictures_with_nothing_in_them_prove_nothing():
    empty = [sighting(0, -9)] * 20
    assert failures("detector", empty, empty) == ["objects found in the pictures"]


@pytest.mark.parametrize(
    ("task", "exact", "small", "large"),
    [
        ("detector", True, 5e-4, 2e-3),
        ("stitcher", False, 0.02, 0.5),
        ("enhancer", False, 0.002, 0.02),
        ("activity", False, 0.05, 1),
    ],
)
def test_each_network_may_lose_only_so_much(task, exact, small, large):
    def outputs(error):
        return [[np.array([[[error, 0]]])] * 2]

    assert not failures(task, outputs(0), outputs(small), exact)
    assert failures(task, outputs(0), outputs(large), exact)
    assert failures(task, outputs(0), outputs(np.nan), exact)
