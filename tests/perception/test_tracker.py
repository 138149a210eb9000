from itertools import count

import numpy as np

from edge_agent.domain.geometry import Box
from edge_agent.domain.time import SECOND
from edge_agent.perception.track import Sighting
from edge_agent.perception.tracker import Tracker


def seen(x, coat=50, score=0.9, moving=True):
    return Sighting("person", score, Box(x, 100, x + 40, 200), np.full((8, 3), coat, "f4"), moving)


def follow(looks, rate=4):
    """The id given to each sighting of each look, from left to right."""
    tracker, ids = Tracker(count(1)), []
    for number, sightings in enumerate(looks):
        time = number * SECOND // rate
        sighted = tracker.update(time, sightings, lambda _: True).sighted
        tracker.expire(time, (1000, 400))
        ids.append([track.id for track in sorted(sighted, key=lambda track: track.box)])
    return ids


def test_two_who_cross_keep_their_identities():
    ids = follow([seen(100 + 20 * n), seen(500 - 20 * n, coat=200)] for n in range(21))
    assert (ids[5], ids[-1]) == ([1, 2], [2, 1])


def test_someone_hidden_for_three_seconds_is_found_again():
    ids = follow([] if 8 <= n < 20 else [seen(100 + 10 * n)] for n in range(26))
    assert ids[7] == ids[-1] == [1]


def test_a_stranger_elsewhere_does_not_take_over_a_lost_track():
    assert follow([[seen(100)]] * 6 + [[]] * 4 + [[seen(800, coat=200)]] * 5)[-1] == [2]


def test_a_coat_on_a_hook_never_becomes_a_person():
    assert {i for ids in follow([[seen(100, score=0.55, moving=False)]] * 30) for i in ids} == {0}
