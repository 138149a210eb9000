"""Two cameras share one budget."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from edge_agent.domain.events import AlertRaised
from edge_agent.domain.time import SECOND
from edge_agent.perception.networks import Networks
from edge_agent.perception.settings import DetectorSettings
from tools.rig.scenes import painted_networks, person, room, walk


def pacing(time):
    return person(room(), 100 + 40 * abs(time % 14 - 7))


def flurry(time):
    """Motion all over the picture that is nobody, as of snow."""
    image = room().copy()
    for x, y in np.random.default_rng(round(time * 8)).integers(0, (450, 240), (10, 2)):
        image[y : y + 24, x : x + 24] = 255
    return image


def busy(time):
    return np.where(flurry(time) == 255, np.uint8(255), pacing(time))


def alerts_of(watched, camera):
    alerts = [event.alert for event in watched.of(AlertRaised)]
    return [alert.time / SECOND for alert in alerts if alert.camera == camera]


@pytest.fixture
def verified():
    networks = painted_networks()
    networks.weapons.verifier = Networks(DetectorSettings()).weapons.verifier
    return networks


@pytest.mark.parametrize("camera", [0, 1])
@pytest.mark.parametrize("budget", [5, 2])
@pytest.mark.parametrize("other", [busy, flurry])
def test_a_busy_camera_keeps_nobody_on_the_other_from_being_checked(
    watching, verified, camera, budget, other
):
    scripts = [other, walk(3, 14)][:: 1 if camera else -1]
    watched = watching(verified, rules={"armed": True}, detector={"gmac_per_second": budget})
    watched.play(scripts, 10)
    people = watched.driver.pipeline.snapshot(10 * SECOND).people
    assert [one.weapon != "not checked" for one in people] == [True] * (1 + (other is busy))
    assert len(alerts_of(watched, camera)) == 1
    assert watched.driver.peak_gmac_per_second <= budget


@pytest.mark.parametrize("camera", [0, 1])
def test_a_camera_that_could_use_the_whole_budget_does_not_blind_the_other(watching, camera):
    scripts = [flurry, walk(3, 8)][:: 1 if camera else -1]
    watched = watching(rules={"armed": True}, detector={"gmac_per_second": 0.5}).play(scripts, 11)
    [alerted] = alerts_of(watched, camera)
    assert alerted < 6


def test_a_camera_that_falls_silent_while_it_waits_holds_up_nobody(watching, verified):
    watched = watching(verified, rules={"armed": True}, detector={"gmac_per_second": 2})
    watched.play([flurry, pacing], 4).play([walk(2, 6)], 8)
    assert len(alerts_of(watched, 0)) == 1


@pytest.mark.parametrize("camera", [0, 1])
def test_weapon_checks_on_one_camera_keep_no_second_opinion_from_the_other(
    watching, verified, camera
):
    def crowd(time):
        image = room()
        for x in (60, 200, 340):
            image = person(image, x + 30 * np.sin(2 * time), holding="knife")
        return image

    def dog(time):
        return person(room(), 60 * (time - 4), height=60)

    find = verified.people.find
    verified.people.find = lambda *given: [
        replace(one, score=0.6) if one.box.height < 70 else one for one in find(*given)
    ]
    verified.weapons.verifier.kinds = lambda *_: {"person": -3, "animal": 1}
    watched = watching(verified, rules={"armed": True})
    watched.play([crowd, dog][:: 1 if camera else -1], 9).finish()
    assert alerts_of(watched, camera) == []
    assert "animal" in {tube.label for tube in watched.tubes}


def test_cameras_take_turns_with_a_dear_activity_model(watching):
    networks, looks = painted_networks(), []
    networks.activity = SimpleNamespace(
        cost=0.5, gmac=0, scores=lambda picture: looks.append(picture.size) or {}
    )
    watching(networks).play([pacing, lambda time: pacing(time)[:256]], 12)
    assert min(map(looks.count, [(480, 272), (480, 256)])) >= 3
