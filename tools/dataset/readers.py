"""A reader for each layout that the sources come in."""

import csv
import io
import json
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from xml.etree import ElementTree

import av
import cv2
import numpy as np

from tools.dataset.clones import Clone
from tools.dataset.records import Folders, Label, Record, decoded, label

Pin = tuple[str, str]
Reader = Callable[[Folders], Iterator[Record]]

_COCO_PICTURES = (
    ("minto5z/coco_yolo", "4715f5ca05a6"),
    ("Obmutescence/COCO-MINI", "644f29e7c1d2"),
    ("zzowenzz/COCO_Tiny", "e7a689f7d6d1"),
)
_COCO_BOXES = ("insigh1/Interactive_ABCs_with_American_Sign_Language_using_Yolov5", "a10d74895e53")
_COCO_KEYPOINTS = ("Jar-17/yolov7_for_baseball", "3b2e46c436e3")
_COCO_CLASSES = {
    0: "person",
    43: "knife",
    67: "phone",
    **dict.fromkeys((1, 2, 3, 5, 7), "vehicle"),
    **dict.fromkeys(range(14, 24), "animal"),
}
_COCO_CROWD = 12
"""COCO boxes about this many of a class, and leaves the rest to a crowd region, which we lack."""
_KITCHEN = ("cooking", "cutting_vegetables", "washing_dishes")
_TRAP = "vhshen/cameratrap"


def _yolo_boxes(text: bytes, classes: Mapping[int, str], image: np.ndarray) -> list[Label]:
    boxes = []
    for line in text.decode().splitlines():
        kind, *values = map(float, line.split())
        points = np.reshape(values, (-1, 2)) * image.shape[1::-1]
        if len(points) == 2:  # a centre and a size, and not an outline
            points = points[0] + np.outer((-0.5, 0.5), points[1])
        if kind in classes:
            boxes.append(label(classes[int(kind)], [*points.min(0), *points.max(0)]))
    return boxes


def _voc_boxes(text: bytes, name: str) -> list[Label]:
    boxes = ElementTree.fromstring(text).iter("bndbox")
    return [label(name, [float(side.text or 0) for side in box]) for box in boxes]


def read_packed(name: str, folders: Folders) -> Iterator[Record]:
    with zipfile.ZipFile(folders.data / "detection" / f"{name}.zip") as archive:
        for row in map(json.loads, archive.read("labels.jsonl").splitlines()):
            if row["split"] == "train":
                image = decoded(archive.read(row["file"]))
                yield Record(row["file"], row["group"], image, row["boxes"], set(row["complete"]))


def read_listed(name: str, pin: Pin, folders: Folders) -> Iterator[Record]:
    """Only the listed files, since these repositories also hold frames of the test scenes."""
    clone = Clone(folders.clones, *pin)
    for row in map(json.loads, (folders.data / "more" / f"{name}.jsonl").read_text().splitlines()):
        if row["split"] == "train" or name == "stanford40":
            image = decoded(clone.read(row["file"]))
            record = Record(row["file"], row["group"], image, row["boxes"], split=row["split"])
            if row.get("action") not in _KITCHEN:
                record.complete.add("knife")
            if points := row.get("keypoints"):
                unrated = np.column_stack([points, np.full(len(points), np.nan)])
                record.poses.append((row["boxes"][0]["xyxy"], unrated))
            yield record


def _originals(clone: Clone, pattern: str) -> list[str]:
    """Roboflow names each of a picture's copies ORIGINAL.rf.HASH."""
    paths = {_original(path): path for path in clone.files(pattern)}
    return [paths[name] for name in sorted(paths)]


def _original(path: str) -> str:
    return PurePosixPath(path).name.split(".rf.")[0]


def read_roboflow(
    pin: Pin, pattern: str, classes: Mapping[int, str], folders: Folders, every: int = 1
) -> Iterator[Record]:
    """One copy of each picture. The pattern's group, if it has one, names the picture's video."""
    clone = Clone(folders.clones, *pin)
    for path in _originals(clone, pattern)[::every]:
        labels = str(PurePosixPath(path.replace("/images/", "/labels/")).with_suffix(".txt"))
        image = decoded(clone.read(path))
        text = clone.read(labels) if labels in clone.blobs else b""
        video = re.findall(pattern, path)[0] if re.compile(pattern).groups else _original(path)
        if boxes := _yolo_boxes(text, classes, image):
            yield Record(path, video, image, boxes)


def read_scenes(
    pin: Pin,
    folder: str,
    scenes: Mapping[str, tuple[str, int]],
    classes: Mapping[int, str],
    folders: Folders,
) -> Iterator[Record]:
    """For file names that do not tell their video: each scene's names, and every how many."""
    for scene, (names, every) in scenes.items():
        pattern = rf"{folder}/?(?:train|valid|test)/images/(?:{names})_(?i:jpg)\.rf\..*"
        for record in read_roboflow(pin, pattern, classes, folders, every):
            yield replace(record, group=scene)


def read_unboxed(pin: Pin, pattern: str, folders: Folders) -> Iterator[Record]:
    """One copy of each picture. The pattern's group names the picture's scene."""
    clone = Clone(folders.clones, *pin)
    for path in _originals(clone, pattern):
        yield Record(path, re.findall(pattern, path)[0], decoded(clone.read(path)), [])


def read_videos(pin: Pin, pattern: str, count: int, folders: Folders) -> Iterator[Record]:
    """About `count` frames of each video, evenly spaced and unboxed."""
    clone = Clone(folders.clones, *pin)
    for path in clone.files(pattern):
        with av.open(io.BytesIO(clone.read(path)), "r") as video:
            step, due = (video.duration or 0) / av.time_base / count, 0.0
            for number, frame in enumerate(video.decode(video=0)):
                if frame.time is not None and frame.time >= due:
                    due += step
                    yield Record(f"{path}#{number}", path, frame.to_ndarray(format="bgr24"), [])


def read_calm_cctv(clips: Iterable[int], folders: Folders) -> Iterator[Record]:
    """Clips from before and after fights, grouped by the YouTube video that each was cut from."""
    pin = ("seymanurakti/fight-detection-surv-dataset", "ff83b7c521e5")
    listing = Clone(folders.clones, *pin).read("videos.txt").decode()
    videos = {
        clip: part.split()[0]
        for part in listing.split("watch?v=")[1:]
        for clip in re.findall(r"(nofi\d+):", part)
    }
    pattern = "|".join(rf"noFight/nofi{clip:03}\.mp4" for clip in clips)
    for record in read_videos(pin, pattern, 3, folders):
        yield replace(record, group=videos[PurePosixPath(record.group).stem])


def read_actions(counts: Mapping[str, int], folders: Folders) -> Iterator[Record]:
    """The first pictures of each action, unboxed."""
    clone = Clone(folders.clones, "umareddy123/Human_activity_recognition", "520a01587444")
    rows = list(csv.reader(clone.read("Training_set.csv").decode().splitlines()))
    for action, count in counts.items():
        paths = [f"train/{PurePosixPath(file).name}" for file, kind in rows if kind == action]
        for path in paths[:count]:
            yield Record(path, path, decoded(clone.read(path)), [])


def read_coco(folders: Folders) -> Iterator[Record]:
    boxes, keypoints = (Clone(folders.clones, *pin) for pin in (_COCO_BOXES, _COCO_KEYPOINTS))
    box_files, pose_files = (
        {PurePosixPath(path).stem: path for path in clone.files(r".*labels/\w+2017/\d+\.txt")}
        for clone in (boxes, keypoints)
    )
    clones = [Clone(folders.clones, *pin) for pin in _COCO_PICTURES]
    masks = json.loads(clones[0].read("annotations/instances_val2017.json"))["annotations"]
    outlines = {f"{one['image_id']:012}": one["segmentation"] for one in masks}
    pictures = {PurePosixPath(r.name).stem: r.image.copy for r in read_packed("coco", folders)} | {
        PurePosixPath(path).stem: partial(lambda c, p: decoded(c.read(p)), clone, path)
        for clone in clones
        for path in clone.files(r".*2017/\d{12}\.jpg")
    }
    for name in sorted(pictures.keys() & box_files.keys()):
        image = pictures[name]()
        found = _yolo_boxes(boxes.read(box_files[name]), _COCO_CLASSES, image)
        labels = [box["label"] for box in found]
        record = Record(name, name, image, found)
        record.complete = {n for n in _COCO_CLASSES.values() if labels.count(n) < _COCO_CROWD}
        for line in keypoints.read(pose_files[name]).splitlines() if name in pose_files else ():
            values = line.split()
            points = np.array(values[5:], float).reshape(17, 3) * (*image.shape[1::-1], 0.5)
            box = _yolo_boxes(b" ".join(values[:5]), _COCO_CLASSES, image)[0]["xyxy"]
            record.poses.append((box, points))
        if name in outlines and labels.count("person") == 1:
            record.boxes.sort(key=lambda box: box["label"] != "person")
            record.mask = np.zeros(image.shape[:2], np.uint8)
            for outline in outlines[name]:
                cv2.fillPoly(record.mask, [np.rint(outline).astype(np.int32).reshape(-1, 2)], 255)
        yield record


def read_pets(folders: Folders) -> Iterator[Record]:
    clone = Clone(folders.clones, "Naveen-Dodda/Sample_Pets_dataset", "9281626a6206")
    for path in clone.files(r"images/.*\.jpg"):
        name = PurePosixPath(path).stem
        if (trimap := f"annotations/trimaps/{name}.png") not in clone.blobs:
            continue
        body = (decoded(clone.read(trimap), cv2.IMREAD_GRAYSCALE) != 2).astype(np.uint8) * 255
        x, y, width, height = cv2.boundingRect(body)
        boxes = [label("animal", [x, y, x + width, y + height])]
        split = "train" if zlib.crc32(name.encode()) % 7 else "test"
        if width and (image := decoded(clone.read(path))).shape[:2] == body.shape:
            mask = cv2.erode(body, np.ones((9, 9), np.uint8))  # without the trimap's unsure band
            yield Record(path, name, image, boxes, split=split, mask=mask)


def read_deer(folders: Folders) -> Iterator[Record]:
    pictures = Clone(folders.clones, _TRAP, "7b4eee07992b")
    table = Clone(folders.clones, _TRAP, "4bfaae80d5fe").read(
        "automl_training/deer_cxl/labels_deer_cxl.csv"
    )
    shares = defaultdict(list)
    for row in csv.reader(table.decode().splitlines()):
        shares[PurePosixPath(row[1]).name].append([float(row[i]) for i in (3, 4, 7, 8)])
    for path in pictures.files(r"data/deer_train/.*\.jpg")[::2]:
        if found := shares[PurePosixPath(path).name]:
            image = decoded(pictures.read(path))
            sides = np.multiply(found, image.shape[1::-1] * 2)
            yield Record(
                path, path, image, [label("animal", s, model_labelled=True) for s in sides]
            )


def read_gardens(folders: Folders) -> Iterator[Record]:
    clone = Clone(folders.clones, _TRAP, "7b4eee07992b")
    for path in clone.files(r"data/notDeer_train/.*\.jpg")[::2]:
        yield Record(path, path, decoded(clone.read(path)), [])


def read_held_guns(folders: Folders) -> Iterator[Record]:
    clone = Clone(folders.clones, "AtharvaRai07/Custom-Gun-Detection", "aac2175657bc")
    for path in clone.files(r"artifacts/raw/Images/.*\.jpeg"):
        text = clone.read(f"artifacts/raw/Labels/{PurePosixPath(path).stem}.txt")
        sides = np.array(text.split()[1:], float).reshape(-1, 4)
        yield Record(path, path, decoded(clone.read(path)), [label("gun", s) for s in sides])


def read_rifles(folders: Folders) -> Iterator[Record]:
    clone = Clone(folders.clones, "sofwerx/tensorflow-gun-detection", "d6c85cca0e6a")
    for path in clone.files(r"data/images/processed/train/.*\.jpg"):
        boxes = _voc_boxes(clone.read(path.replace(".jpg", ".xml")), "gun")
        yield Record(path, path, decoded(clone.read(path)), boxes)


def read_pedestrians(folders: Folders) -> Iterator[Record]:
    """Penn-Fudan, whose masks number the people. A lone one's serves as a silhouette."""
    clone = Clone(folders.clones, "gmguarino/PennFudan", "4d34ade81762")
    for path in clone.files(r"data/PennFudanPed/PNGImages/.*\.png"):
        masks = path.replace("PNGImages", "PedMasks").replace(".png", "_mask.png")
        numbers = decoded(clone.read(masks), cv2.IMREAD_GRAYSCALE)
        people = [(numbers == n).astype(np.uint8) * 255 for n in np.unique(numbers)[1:]]
        boxes = [
            label("person", [x, y, x + width, y + height])
            for x, y, width, height in map(cv2.boundingRect, people)
        ]
        mask = people[0] if len(people) == 1 else None
        yield Record(path, path, decoded(clone.read(path)), boxes, mask=mask)


def read_raccoons(folders: Folders) -> Iterator[Record]:
    clone = Clone(folders.clones, "daiyinger/raccoon_dataset", "95ca6673fbbb")
    for path in clone.files(r"images/raccoon-\d+\.jpg"):
        boxes = _voc_boxes(clone.read(f"annotations/{PurePosixPath(path).stem}.xml"), "animal")
        yield Record(path, path, decoded(clone.read(path)), boxes)


def read_animals(folders: Folders) -> Iterator[Record]:
    """For testing only: a photograph of each of ImageNet's birds and land mammals."""
    clone = Clone(folders.clones, "EliSchwartz/imagenet-sample-images", "bc69043e2862")
    paths = clone.files(r"n\d+_.*\.JPEG")
    for path in paths[7:25] + paths[80:107] + paths[127:147] + paths[151:300] + paths[330:389]:
        yield Record(path, path, decoded(clone.read(path)), [], split="test")


def validation_videos(folders: Folders) -> Iterator[tuple[str, bytes]]:
    """Unarmed people who sign, shop, work and walk, to set the weapon rule's threshold on."""
    clone = Clone(folders.clones, "intel-iot-devkit/sample-videos", "579788908228")
    for path in clone.files(r"asl_gestures/.*|preview/(classroom|face-demo|store|worker).*"):
        yield PurePosixPath(path).name, clone.read(path)
