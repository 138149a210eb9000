"""Every source of the training set, and the files taken from it. The model card credits them."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from edge_agent.domain.geometry import Box
from tools.dataset import readers
from tools.dataset.readers import Reader
from tools.dataset.records import Folders, Record, Source

_KNIVES = ("vkt-1271/WeaponDetection-YOLOv5", "c06800b00171")


def _falls(pattern: str, every: int) -> Reader:
    pin = ("laifiilhem/fall-detection-yolov5-tensorrt-jetson", "979f82641c3c")
    path = rf"datasets/.*/images/{pattern}\.jpg"
    return partial(readers.read_roboflow, pin, path, dict.fromkeys(range(3), "person"), every=every)


def _web_pictures(*, people: bool) -> Reader:
    pin = ("Mouso00/Human-Detection-Dataset-", "56be9d6ec70f")
    return partial(readers.read_unboxed, pin, rf"human detection dataset/({people:d}/\d+)\.png")


def _from_pack(
    name: str, complete: str, model_labelled: str = "", *, hands: bool = False, widen: float = 1
) -> tuple[str, Source]:
    return name, Source(partial(readers.read_packed, name), complete, model_labelled, hands, widen)


def _from_list(name: str, repository: str, commit: str) -> Reader:
    return partial(readers.read_listed, name, (repository, commit))


def _granada_videos(folders: Folders) -> Iterator[Record]:
    """The frames that granada-knives lacks. Numbers below 610 are photographs from the web."""
    scenes = {
        "granada-youtube-a": (r"knife_(?:6[1-9]\d|[7-9]\d\d)", 4),
        "granada-youtube-b": (r"knife_1(?:0[2-9]|1[0-5])\d", 1),
        "granada-youtube-c": (r"knife_1(?:1[7-9]|2[0-5])\d", 1),
        "granada-youtube-d": (r"knife_1(?:2[7-9]|3\d)\d", 1),
        "granada-sharpening": (r"sharpenKnife\d+", 1),
    }
    packed = {PurePosixPath(r.name).stem for r in readers.read_packed("granada-knives", folders)}
    for record in readers.read_scenes(_KNIVES, "Dataset", scenes, {0: "knife"}, folders):
        if PurePosixPath(record.name).name.split("_jpg")[0] not in packed:
            yield record


def _office_webcam(folders: Folders) -> Iterator[Record]:
    """Without the close-ups, among which are photographs from the web."""
    scenes = {"standing": (r"(?!(?:8|11|13|47)_)[12]?\d?\d", 1), "seated": (r"7\d\d|\d{4}", 3)}
    for record in readers.read_scenes(_KNIVES, "Dataset", scenes, {0: "knife"}, folders):
        if all(
            max(Box(*box["xyxy"]).width, Box(*box["xyxy"]).height) < 110 for box in record.boxes
        ):
            yield record


def _sohas(folders: Folders) -> Iterator[Record]:
    """The same people with pistols and with other things. Some other files show test scenes."""
    scenes = {
        "room": (r"(?:pistol_5[01]|smartphone_1[01]|monedero_15[7-9]|tarjeta_25)\d+", 1),
        "hall": (r"billete_01[24]\d", 1),
        "street": (r"(?:pistol_90(?:4[2-9]|5)|smartphone_08|billete_01[5-7]|monedero_119)\d*", 1),
    }
    classes = dict(enumerate(("banknote", "knife", "wallet", "gun", "phone", "card")))
    return readers.read_scenes(_KNIVES, "", scenes, classes, folders)


def _calm_cctv(folders: Folders) -> Iterator[Record]:
    benchmarks, filmed_screens = range(62, 92), (14, 15)
    perhaps_armed = (
        10,
        11,
        19,
        20,
        21,
        94,
        95,
        99,
        100,
        101,
        109,
        110,
        114,
        117,
        118,
        125,
        142,
        149,
    )
    clips = set(range(1, 151)).difference(benchmarks, filmed_screens, perhaps_armed)
    return readers.read_calm_cctv(clips, folders)


_INDOORS = "vehicle animal"
_UNARMED = "gun knife"
_EVERYTHING = "person vehicle animal"

SOURCES: dict[str, Source] = {
    "coco": Source(readers.read_coco, "gun", longest=560),
    "monash-guns": Source(
        _from_list("monash-guns", "liamliban/SPoTem-Handgun-Detection", "2c632b5e0b59"),
        f"gun {_EVERYTHING}",
        hands=True,
        widen=910 / 512,
        longest=910,
    ),
    "stanford40": Source(
        _from_list("stanford40", "Mehranai/stanford40_pose", "7346ba4d10a7"),
        "gun",
        _EVERYTHING,
        hands=True,
        longest=480,
    ),
    "film-guns": Source(
        _from_list("film-guns", "LaneSBarnes/FirearmDetection", "7c679f1b8f17"),
        "gun animal",
        "person vehicle",
        hands=True,
        widen=1.7,
        longest=512,
    ),
    "robberies": Source(
        _from_list("robberies", "SanyamSharma26/Weapon-Theft-Masked-Detector", "0ec2a3ae6067"),
        "gun animal",
        "person vehicle",
        hands=True,
        widen=1.4,
    ),
    "held-guns": Source(readers.read_held_guns, f"{_UNARMED} animal", "person vehicle", hands=True),
    "sofwerx-rifles": Source(readers.read_rifles, f"{_UNARMED} {_INDOORS}", "person", longest=448),
    "office-knives": Source(
        partial(
            readers.read_roboflow,
            _KNIVES,
            r"Dataset/\w+/images/(2022-\d\d-\d\d).*\.jpg",
            {0: "knife"},
        ),
        f"{_UNARMED} {_INDOORS}",
        "person",
        hands=True,
        widen=1.6,
    ),
    "office-webcam": Source(
        _office_webcam, f"{_UNARMED} {_INDOORS}", "person", hands=True, widen=1.6
    ),
    "granada-videos": Source(
        _granada_videos, f"{_UNARMED} {_INDOORS}", "person", hands=True, widen=16 / 9
    ),
    "sohas": Source(_sohas, f"{_UNARMED} animal", "person vehicle", hands=True, widen=1.5),
    "everyday-actions": Source(
        partial(readers.read_actions, {"texting": 300, "calling": 200, "drinking": 150}),
        _UNARMED,
        _EVERYTHING,
        hands=True,
    ),
    "calm-cctv": Source(_calm_cctv, _UNARMED, _EVERYTHING, hands=True),
    "web-cctv": Source(_web_pictures(people=True), "", _EVERYTHING, longest=448),
    "empty-places": Source(_web_pictures(people=False), _UNARMED, _EVERYTHING, longest=448),
    "penn-fudan": Source(readers.read_pedestrians, _UNARMED, _EVERYTHING),
    "raccoons": Source(readers.read_raccoons, f"{_UNARMED} {_INDOORS}", longest=320),
    "shoppers": Source(
        partial(
            readers.read_videos,
            ("PareshK08/Shoplifting-detection-Model", "8f0ecfaefbf3"),
            r"Videos/(?:Video|vid2)\.mp4",
            30,
        ),
        f"{_UNARMED} {_INDOORS}",
        "person",
        hands=True,
    ),
    "desks": Source(
        partial(
            readers.read_unboxed,
            ("Aniket21628/AI-Based-Posture-Analysis", "d2985630a40a"),
            r"dataset/(?:valid|test)/\D+(\d{8})_.*\.jpg",  # the others are augmented
        ),
        f"{_UNARMED} {_INDOORS}",
        "person",
        hands=True,
        widen=4 / 3,
    ),
    "phones": Source(
        partial(
            readers.read_roboflow,
            ("AnTaewoo/puretimer-ai", "da4dbcf07095"),
            r"dataset/\w+/images/.*\.jpg",
            dict.fromkeys(range(8), "phone"),
        ),
        f"{_UNARMED} {_INDOORS}",
        longest=256,
    ),
    "falls": Source(_falls(r"(?:not-)?fall.*", 1), _UNARMED, "person", widen=1.3, longest=384),
    "indoor-poses": Source(
        _falls(r"(frame|rgb)_.*", 3), f"person {_UNARMED} {_INDOORS}", widen=1.4, longest=384
    ),
    "seated-people": Source(partial(readers.read_actions, {"sitting": 500}), "", _EVERYTHING),
    "empty-rooms": Source(
        partial(
            readers.read_unboxed,
            ("emanhamed/Houses-dataset", "5e1482195005"),
            r"Houses Dataset/(\d+)_(?:bedroom|kitchen)\.jpg",
        ),
        f"gun {_EVERYTHING}",
        longest=448,
    ),
    "cats-and-dogs": Source(
        partial(
            readers.read_roboflow,
            ("134DAY/DogCatScannerAI-Project", "9da84edf34cb"),
            r"dataset/\w+/images/.*\.jpg",
            {0: "animal", 1: "animal"},
        ),
        f"{_UNARMED} {_INDOORS}",
        widen=1.15,
        longest=224,
    ),
    "oxford-pets": Source(readers.read_pets, f"{_UNARMED} {_INDOORS}", longest=320),
    "deer": Source(readers.read_deer, f"{_UNARMED} vehicle", longest=352),
    "gardens": Source(readers.read_gardens, _UNARMED, _EVERYTHING, longest=416),
    "traffic": Source(
        partial(
            readers.read_roboflow,
            ("KoalaaDev/TrafficWatch", "3994986ed9c4"),
            r"datasets/\w+/images/(.*?)[-_\d]*_(?:jpg|png|jpeg)\.rf.*\.jpg",
            {0: "person", 5: "vehicle"},
        ),
        f"person {_UNARMED} animal",
        "vehicle",
        widen=1.4,
        longest=704,
    ),
    "imagenet-animals": Source(readers.read_animals, longest=500),
    **dict(
        [
            _from_pack("ccp-street", "animal", hands=True),
            _from_pack("granada-knives", _INDOORS, hands=True, widen=1.4),
            _from_pack("granada-pistols", _INDOORS, hands=True, widen=1.3),
            _from_pack("hazy", "animal", "vehicle"),
            _from_pack("inria", "animal", "vehicle", hands=True),
            _from_pack("openimages-guns", "animal", hands=True),
            _from_pack("rf-factory-cctv", "animal", widen=1.5),
            _from_pack("rf-highway", "animal", "vehicle"),
            _from_pack("rf-mixed-people", "", hands=True, widen=1.3),
            _from_pack("rf-office", _INDOORS),
            _from_pack("rf-staged-guns", _INDOORS, hands=True, widen=1.4),
            _from_pack("rf-wildlife", "vehicle"),
            _from_pack("rf100-construction", "animal", hands=True),
            _from_pack("voc100", _INDOORS),
            _from_pack("web-knives", _INDOORS, hands=True, widen=1.2),
        ]
    ),
}
