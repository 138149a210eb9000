import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from edge_agent.domain.errors import InputError
from edge_agent.keyframes.methods.auto import Auto
from edge_agent.keyframes.methods.catalogue import FOR_VIDEO, METHODS, build
from edge_agent.keyframes.methods.mixtures import Gaussian, clusters, equivalent
from tools.keyframes.metrics import score
from tools.keyframes.synthetic import stream

each_method = pytest.mark.parametrize("name", METHODS)


def choose(name, features, **parameters):
    return build(name, parameters).summarise(features)


def shots(*rows, length=10):
    return np.repeat(np.array(rows, float), length, axis=0)


@each_method
@pytest.mark.parametrize("value", [0.0, 0.1, 255.0])
@pytest.mark.parametrize("shape", [(1, 4), (35, 54), (20, 1)])
def test_a_constant_stream_has_one_keyframe(name, value, shape):
    assert len(choose(name, np.full(shape, value))) == 1


@each_method
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=9),
        elements=st.floats(-1e6, 1e6, width=32),
    )
)
def test_any_finite_stream_gives_some_of_its_own_frames(name, features):
    frames = choose(name, features)
    assert frames
    assert set(frames) <= set(range(len(features)))


@each_method
def test_the_defaults_summarise_the_first_synthetic_set(name):
    sample = stream(1, seed=0)
    result = score(sample, choose(name, sample.features))
    assert result.accuracy >= 0.95
    assert result.cardinality <= 10


@each_method
def test_the_video_parameters_find_each_of_three_views(name):
    random = np.random.default_rng(0)
    features = shots(*random.uniform(0, 255, (3, 54)), length=30) + random.normal(0, 1, (90, 54))
    assert {frame // 30 for frame in choose(name, features, **FOR_VIDEO.get(name, {}))} == {0, 1, 2}


@pytest.mark.parametrize(
    ("metric", "threshold", "frames"),
    [("euclidean", 5.5, [0, 2]), ("minkowski", 5.5, [0, 1, 2]), ("cosine", 0.1, [0, 1])],
)
def test_scc_measures_from_its_last_keyframe(metric, threshold, frames):
    assert choose("scc", [[1, 0], [4, 4], [8, 8]], metric=metric, threshold=threshold) == frames


def test_msr_passes_over_combinations_of_its_keyframes():
    features = [[1, 0, 0, 0], [0, 1, 0, 0], [3, -2, 0, 0], [0, 0, 1, 0]]
    assert choose("msr", features) == [0, 1, 3]


def test_msr_goes_on_choosing_after_its_keyframes_span_the_space():
    assert choose("msr", [[1, 0], [0, 1], [1, 1]], threshold=0.9) == [0, 1, 2]


def test_sbd_takes_the_first_frame_of_each_shot():
    assert choose("sbd", shots(*np.eye(3)), window=4) == [0, 10, 20]


def test_zncc_spreads_keyframes_and_skips_a_short_shot():
    features = np.repeat(np.eye(3), [20, 2, 10], axis=0)
    assert choose("zncc", features, threshold=0.5, shortest=3, interval=10) == [5, 15, 27]


def test_div_swaps_a_centre_only_for_a_wider_hull():
    assert choose("div", [[0, 0], [4, 0], [0, 4], [1, 1], [0, 9]], count=3) == [0, 1, 4]


def test_scx_reuses_keyframes_from_earlier_batches():
    frames = choose("scx", shots([0, 0], [9, 0], [0, 0]), batch=10, penalty=5)
    assert [frame // 10 for frame in frames] == [0, 1]


def test_gmm_takes_new_content_until_it_is_familiar():
    frames = choose(
        "gmm", shots([0, 0], [20, 0], length=30), rate=0.1, familiar=0.7, weight=0.05, variance=1
    )
    assert frames[:3] == [0, 30, 31]
    assert frames[-1] < 45


def test_hist_takes_the_middle_of_a_shot_and_what_drifts_from_it():
    fade = np.linspace([1, 0], [0, 1], 21)
    assert choose("hist", fade, threshold=0.5, similar=0.3) == [10]
    assert choose("hist", fade, threshold=0.5, similar=0.52) == [0, 10, 20]


def test_mgmm_merges_a_cluster_that_returns():
    features = shots([0, 0], [9, 9], [0, 0], length=30) + np.random.default_rng(0).normal(
        size=(90, 2)
    )
    assert len(choose("mgmm", features, batch=30, components=3, significance=0.001)) == 2


def test_a_mixture_splits_two_clusters_and_no_more():
    points = shots([0, 0], [9, 9], length=15) + np.random.default_rng(0).normal(size=(30, 2))
    assert clusters(points, 4).tolist() == [0] * 15 + [1] * 15


def test_gaussians_merge_as_their_points_would_and_differ_by_shape_alone():
    alike = []
    for points in np.random.default_rng(0).normal(size=(200, 80, 3)):
        a, b, both, wide = (
            Gaussian.of(p, np.ones(len(p))) for p in (points[:50], points[50:], points, 4 * points)
        )
        np.testing.assert_allclose(a.merged(b).covariance, both.covariance)
        assert not equivalent(a, wide, 0.01)
        alike.append(equivalent(a, b, 0.01))
    assert np.mean(alike) > 0.85


def test_auto_ignores_scale_and_offset():
    features = stream(2, seed=3).features
    assert (
        choose("auto", features)
        == choose("auto", 1e-4 * features)
        == choose("auto", 100 * features + 1e4)
    )


def test_auto_shows_a_cluster_between_two_others_and_skips_one_that_returns():
    features = shots([0, 0], [20, 0], [10, 0], [0, 0], length=40)
    features += np.random.default_rng(0).normal(size=features.shape)
    assert [frame // 40 for frame in choose("auto", features)] == [0, 1, 2]


def test_auto_is_not_misled_by_repeated_frames():
    assert len(choose("auto", np.repeat(stream(1, seed=0).features, 2, axis=0))) <= 8


def test_auto_holds_no_more_after_many_frames_than_after_few():
    auto, random, sizes = Auto(capacity=8), np.random.default_rng(0), []
    for shot in range(120):
        for offset, features in enumerate(random.normal(0, 9, 16) + random.normal(size=(20, 16))):
            auto.offer(20 * shot + offset, features)
        sizes.append(len(pickle.dumps(auto)))
    assert len(auto.frames) == 8
    assert sizes[-1] < 1.1 * sizes[20]


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("best", {}, "--method best: choose from auto, scc"),
        ("scc", {"speed": "1"}, "--set speed: scc takes threshold"),
        ("scx", {"batch": "0"}, "--set batch: "),
        ("scc", {"threshold": "nan"}, "--set threshold: "),
        ("scx", {"penalty": "inf"}, "--set penalty: "),
    ],
)
def test_a_bad_choice_is_named(name, parameters, message):
    with pytest.raises(InputError, match=message):
        build(name, parameters)
