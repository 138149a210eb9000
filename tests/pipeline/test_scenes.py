from dataclasses import replace

import cv2
import numpy as np

from edge_agent.domain.events import CalibrationUsed, TubeGrew
from edge_agent.domain.time import MINUTE, SECOND
from edge_agent.media.decoding import VideoFile
from edge_agent.panorama.calibration import side_by_side
from edge_agent.perception.networks import Networks
from edge_agent.perception.settings import DetectorSettings
from edge_agent.pipeline.commands import SetCalibration
from edge_agent.store.records import size_of_record
from tools.rig.scenes import painted_networks, person, room, walk

ARMED = {"armed": True}


def grey(image):
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) // 4 * 3, cv2.COLOR_GRAY2BGR)


def test_an_idle_hour_costs_no_inference_and_almost_no_writes(watching):
    watched = watching().play(lambda _: room(), 5)
    before = watched.networks.gmac
    watched.play(lambda t: cv2.convertScaleAbs(room(), alpha=1 - t / 20_000), 3600, rate=0.5)
    assert watched.networks.gmac == before
    assert sum(map(size_of_record, watched.finish().events)) < 300_000


def test_the_infrared_filter_raises_nothing_and_someone_two_seconds_later_is_caught(watching):
    watched = watching(rules=ARMED).play(lambda _: room(), 3).play(lambda _: grey(room()), 2)
    assert watched.alerts == []
    watched.play(lambda t: grey(walk(0)(t)), 5).finish()
    assert watched.alerts == [("intrusion", "person")]
    assert [tube.label for tube in watched.tubes] == ["person"]


def test_a_lamp_makes_no_intruder_of_a_coat_and_hides_nobody_as_doubtful(watching):
    networks = painted_networks()
    find = networks.people.find
    networks.people.find = lambda *given: [replace(one, score=0.6) for one in find(*given)]
    coat, lamp = person(room(), 100), 1 + 0.6 * np.exp(-(((np.arange(480) - 100) / 70) ** 2))
    lit = (coat * lamp[:, None]).clip(0, 255).astype(np.uint8)
    watched = watching(networks, rules=ARMED).play(lambda _: coat, 6).play(lambda _: lit, 6)
    assert watched.alerts == []
    watched.play(lambda t: person(lit, 480 - 40 * t), 3)
    assert watched.alerts == [("intrusion", "person")]


def test_night_noise_stays_within_the_idle_budget_and_makes_no_tube(watching):
    rng, networks = np.random.default_rng(0), Networks(DetectorSettings())
    grain = [rng.normal(0, 14, (136, 240)).astype(np.float32) for _ in range(13)]
    frames = [
        (room() / 8 + cv2.resize(g, (480, 272))[..., None]).clip(0).astype("u1") for g in grain
    ]
    watched = watching(networks, rules=ARMED).play(lambda _: frames[rng.integers(13)], 60).finish()
    assert (watched.tubes, watched.alerts) == ([], [])
    assert networks.gmac / 60 < 0.1
    assert sum(map(size_of_record, watched.events)) < 200_000


def test_ten_still_minutes_amid_other_motion_are_one_tube_and_one_alert(watching):
    def scene(time):
        image = person(room(), min(200, 120 * time - 60)) if time > 0.4 else room().copy()
        image[10:40, 400:440] = 90 + 150 * (int(time * 2) % 2)
        return image

    watched = (
        watching(rules=ARMED).play(scene, 5).play(lambda t: scene(t + 5), 600, rate=2).finish()
    )
    (tube,) = watched.tubes
    assert tube.end - tube.start > 10 * MINUTE
    assert len(watched.alerts) == 1


def test_an_insect_that_looks_like_a_person_for_an_instant_sends_nothing(watching):
    def scene(time):
        return person(room(), 40 + time * 37 % 400) if time % 1.5 < 0.2 else room()

    watched = watching(rules=ARMED).play(lambda t: scene(t + 1), 30).finish()
    assert watched.alerts == []


def test_someone_who_passes_behind_a_pillar_keeps_their_tube(watching):
    def scene(time):
        image = walk(1, 6)(time).copy()
        image[:, 190:290] = room(1)[:, 190:290]
        return image

    assert len(watching().play(scene, 9).finish().tubes) == 1


def test_an_unnamed_mover_is_an_other_tube_but_a_swaying_branch_is_not(watching):
    def scene(x):
        image = room().copy()
        image[150:190, max(0, int(x)) : max(0, int(x) + 90)] = (250, 60, 60)
        return image

    passing = watching(rules=ARMED).play(lambda t: scene(120 * t - 200), 8).finish()
    assert ([tube.label for tube in passing.tubes], passing.alerts) == (["other"], [])
    assert watching().play(lambda t: scene(200 + 12 * np.sin(4 * t)), 15).finish().tubes == []


def test_tubes_leave_in_rows_of_about_two_seconds(watching):
    rows = [row.samples for row in watching().play(walk(1, 9), 12).finish().of(TubeGrew)]
    assert len(rows) >= 3
    assert all(row[-1].time - row[0].time < 3 * SECOND for row in rows if row)


def test_a_camera_that_changes_size_is_still_watched(watching):
    watched = watching(rules=ARMED).play(walk(), 3)
    watched.play(lambda t: cv2.resize(walk(9)(t), (640, 360)), 14).finish()
    assert len(watched.alerts) == 2
    assert len({tube.calibration for tube in watched.tubes}) == 2


def test_a_calibration_taken_after_the_last_frame_is_stored_with_its_tubes(watching):
    watched = watching().play(walk(), 4)
    wider = replace(side_by_side([(480, 272)]), canvas=(490, 272))
    watched.driver.command(SetCalibration(wider))
    stored = {event.id for event in watched.finish().of(CalibrationUsed)}
    assert watched.tubes[0].calibration in stored
    assert len(stored) == 2


def test_at_one_frame_a_second_a_walker_is_one_tube_and_one_alert(watching):
    watched = watching(rules=ARMED).play(walk(1.5, 7), 12, rate=1).finish()
    assert (len(watched.tubes), watched.alerts) == (1, [("intrusion", "person")])
    assert sum(len(row.samples) for row in watched.of(TubeGrew)) >= 5


def test_someone_who_sits_down_in_mid_stride_and_is_not_recognised_stays_one_tube(watching):
    def scene(time):
        if not 3 <= time < 15:
            return person(room(), 100 * (time if time < 3 else time - 12) - 60)
        image = room().copy()
        image[140:240, 190:280] = 30  # too wide for the painted detector
        return image

    (tube,) = watching().play(scene, 19).finish().tubes
    assert tube.end - tube.start > 14 * SECOND


def test_at_one_frame_a_second_the_verifier_does_not_crowd_out_the_searches(watching, campus):
    with VideoFile(campus[1]) as file:
        images = [picture.bgr for _, picture in file][::10]
    watched = watching(Networks(DetectorSettings())).play(lambda t: images[round(t)], 8, rate=1)
    assert sum(tube.label == "person" for tube in watched.finish().tubes) >= 3
