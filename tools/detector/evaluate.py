"""Measure how people, vehicles and animals are told apart, through the product's own code."""

from pathlib import Path

import numpy as np
import typer

from edge_agent.domain.time import SECOND
from edge_agent.perception.networks import Networks
from edge_agent.perception.settings import DetectorSettings
from edge_agent.perception.stills import find_things
from tools.detector import decoys
from tools.detector.footage import played, watch
from tools.detector.photos import PERSON, read_photos
from tools.detector.scoring import match
from tools.paths import DATA, DATASET

THRESHOLD = 0.5
_PEOPLE = ("monash-test", "rf-cctv-persons", "usrt-cctv")
_ANIMALS = ("oxford-pets", "imagenet-animals")
_NOBODY = ("motorway", "intel-cars", "dvrscan-brightness")
_EMPTY = ("empty-rooms", "empty-places", "gardens")
_VISITED = ("intel-one-by-one", "night-walker", "wallflower-waving-trees")


def print_stills(networks: Networks) -> None:
    for source in _PEOPLE:
        photos = read_photos(DATA / "detection", "test", source)
        found = match([(p, find_things(networks, p.image, 0.02)) for p in photos], PERSON)
        print(
            f"{source}: AP50 {found.average_precision:.3f}; {found.false(THRESHOLD)} false;"
            f" {found.found(THRESHOLD) / len(found.truths):.0%} of {len(found.truths)} people found"
        )
    for source in _ANIMALS:
        labels = [
            {
                one.label
                for one in find_things(networks, p.image, THRESHOLD)
                if one.score >= THRESHOLD
            }
            for p in read_photos(DATASET, "test", source)
        ]
        person, animal = (np.mean([kind in one for one in labels]) for kind in ("person", "animal"))
        print(f"{source}: of {len(labels)}, {person:.1%} have a person, {animal:.0%} an animal")


def _video(clip: str) -> Path:
    return next((DATA / "clips" / clip).glob("video.*"))


def print_footage(networks: Networks) -> None:
    changed = [(clip, "as it is") for clip in _NOBODY + _VISITED] + [(_VISITED[0], "dimmed")]
    for clip, change in changed:
        outcome = watch(played(_video(clip), change), networks)
        times = [round(alert.time / SECOND) for alert in outcome.of("intrusion")]
        print(f"{clip}, {change}: intrusions at {times} s; {len(outcome.tubes)} tubes")
    videos = sorted((DATA / "activity/clips").iterdir())
    missed = [one.stem for one in videos if not watch(played(one), networks).of("intrusion")]
    print(f"Activity videos: {len(missed)} of {len(videos)} missed", *missed)
    room, yard = (next(iter(played(_video(clip))))[1] for clip in _VISITED[:2])
    for name, scene in ("room", room), ("dark yard", yard):
        print(f"Rain in the {name}: {len(watch(decoys.rain(scene), networks).alerts)} alerts")
    places = [p for name in _EMPTY for p in read_photos(DATASET, "validation", name)]
    changes = decoys.relit([photo for photo in places if PERSON not in photo.classes])
    alerted = [bool(watch(footage, networks).alerts) for footage in changes]
    print(f"Of {len(alerted)} changes of light in validation places, {sum(alerted)} alerted")
    pets = list(read_photos(DATASET, "test", _ANIMALS[0]))
    outcomes = [watch(footage, networks) for footage in decoys.pets(room, pets)]
    named = sum(any(t.label == "animal" for t in one.tubes.values()) for one in outcomes)
    wrong = sum(bool(one.alerts) for one in outcomes)
    print(f"Of {len(outcomes)} pets in the room, {wrong} raised an alert and {named} were named")


def main(
    model: Path | None = typer.Option(None, help="A model folder, instead of the shipped one."),
    verify: bool = True,
    stills: bool = True,
    footage: bool = True,
) -> None:
    """Nearly all of this is test data. Tune on the training run's validation curve instead."""
    networks = Networks(DetectorSettings(model=model, verify=verify))
    if stills:
        print_stills(networks)
    if footage:
        print_footage(networks)


if __name__ == "__main__":
    typer.run(main)
