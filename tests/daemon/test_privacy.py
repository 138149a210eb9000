"""A magenta patch is planted behind a mask, and looked for in all that is stored or served."""

import base64
import io
import zipfile

import av
import cv2
import numpy as np
import pytest

from edge_agent.daemon.alerting.entry_delay import DelayedAlerts
from edge_agent.daemon.analysis.tamper_monitor import ReferenceViews
from edge_agent.domain.errors import InputError
from edge_agent.media.images import decode_image
from edge_agent.media.privacy import WHOLE
from edge_agent.store.export import Export
from edge_agent.store.filters import TubeFilter
from edge_agent.store.portraits import portrait
from edge_agent.store.store import Store
from tools.rig.listener import Listener
from tools.rig.scenes import person, room
from tools.rig.servers import wait_for
from tools.rig.webhook import Webhook

TWO = ("/dev/video0", "/dev/video1")
ARMED = "[rules]\narmed = true\n"
PLAIN = "[synopsis]\nenhance = false\n[panorama]\nnetwork = false\n"
WIDE = room(3, (800, 272))
PLANTED = WIDE.copy()
PLANTED[104:136, 364:416] = (255, 0, 255)
MASK = {"kind": "privacy", "points": [[356, 96], [424, 96], [424, 144], [356, 144]]}


def shows_patch(image):
    """A synopsis has purple tags, which are paler."""
    return ((image[..., [0, 2]].min(-1).astype(int) - image[..., 1]) > 130).sum() > 3


def images(content):
    if content[4:8] != b"ftyp":
        return [decode_image(content)]
    with av.open(io.BytesIO(content)) as video:
        return [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)]


def leaks(found):
    return sorted({kind for kind, content in found if any(map(shows_patch, images(content)))})


def live(daemon, camera=None):
    return base64.b64decode(daemon.ask("snapshot", camera=camera)["jpeg"])


def stored(folder):
    with Store(folder) as store:
        for table in ("pictures", "keyframes", "backgrounds"):
            database = store.log if table == "pictures" else store.index
            yield from ((table, row[0]) for row in database.execute(f"SELECT jpeg FROM {table}"))
        for tube in store.tubes.find(TubeFilter()):
            yield from (("cut-out", s.image) for s in store.tubes.samples(tube, 0, 2**62))
            if best := portrait(store, tube):
                yield "portrait", best.image
        for video in store.videos.find(("clip", "incident", "request"), 0, 2**62):
            yield video.kind, store.videos.path(video).read_bytes()


def exported(folder):
    with Store(folder) as store:
        Export(store, 0, 4 * 10**15).write(file := io.BytesIO(), "porch", None)
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if name.endswith((".jpg", ".mp4"))]
        return [("export", archive.read(name)) for name in names]


def synopsis(daemon):
    job = daemon.ask("synopsis")["job"]
    wait_for(lambda: daemon.ask("job", job=job)["state"] in ("done", "failed"), 60)
    return (daemon.app.folder.path / "videos" / f"{job}.mp4").read_bytes()


def pacing(scene, left=0, size=(480, 272)):
    """Someone walks up and down past the patch, for a camera that looks from `left`."""

    def picture(time):
        image = person(scene, 330 + 30 * abs(time % 8 - 4), feet=255)
        return cv2.resize(image[:, left : left + 480], size, interpolation=cv2.INTER_AREA)

    return picture


def wait(daemon, seconds):
    daemon.clock.wait(int(seconds * 1e6))


def has_views(daemon, count=1):
    return len(daemon.app.folder.state.of(ReferenceViews).value.by_camera) == count


def test_the_patch_is_nowhere_through_edits_knocks_resizes_restarts_and_recalibration(
    device, painted, mqtt, listener, tmp_path, monkeypatch
):
    def watch(seconds, first=(0,), second=(280,)):
        painted.play(pacing(PLANTED, *first), 0)
        painted.play(pacing(PLANTED, *second), 1)
        for _ in range(seconds):
            wait(daemon, 1)
            found.extend(("live", live(daemon, camera)) for camera in (None, 0, 1))

    found, settings = [], f'{ARMED}{PLAIN}{mqtt}[push]\n[recording]\nwhen = "always"\n'
    painted.show(WIDE[:, :480], 0)
    painted.show(WIDE[:, 280:760], 1)
    with Webhook() as hook:
        monkeypatch.setenv("PUSH_URLS", hook.url)
        with device(settings, sources=TWO) as daemon:
            wait_for(lambda: daemon.ask("status")["joined"] and has_views(daemon, 2))
            daemon.ask("draw", masks=[MASK])
            watch(3)
            daemon.ask("calibrate")
            daemon.ask("draw", masks=[MASK | {"points": [[350, 90], *MASK["points"][1:]]}])
            watch(3)
            watch(2, second=(310,))
            wait_for(lambda: "moved to match" in daemon.problems().get("camera 1 turned", ""))
            watch(2, (0, (360, 204)), (310,))
            wait_for(lambda: any("video/mp4" in one.files for one in hook.messages))
        painted.play(pacing(PLANTED, 30, (360, 204)), 0)  # knocked while it was stopped
        with device(settings, sources=TWO) as daemon:
            wait_for(lambda: "moved to match" in daemon.problems().get("camera 0 turned", ""))
            watch(2, (30, (360, 204)), (310,))
            assert all(np.mean(decode_image(jpeg)) > 100 for _, jpeg in found[-2:])
            synopsis(daemon)
            wait_for(lambda: any(listener.payloads("camera/1")))
    found += [*stored(tmp_path / "data"), *exported(tmp_path / "data")]
    found += [(kind, content) for one in hook.messages for kind, content in one.files.items()]
    for leaf in ("snapshot", "camera/0", "camera/1"):
        found += [(leaf, jpeg) for jpeg in listener.payloads(leaf)]
    assert {kind for kind, _ in found} >= {
        *("live", "pictures", "keyframes", "backgrounds", "cut-out", "portrait", "clip", "request"),
        *("export", "image/jpeg", "video/mp4", "snapshot", "camera/0", "camera/1"),
    }
    assert shows_patch(pacing(PLANTED, 310)(0)) and leaks(found) == []


def test_a_new_mask_hides_its_part_of_a_waiting_alert_and_of_a_synopsis_of_the_past(
    device, painted, tmp_path
):
    painted.play(pacing(PLANTED))
    with device(f"{ARMED}entry_delay = 14\n{PLAIN}") as daemon:
        delayed = daemon.app.folder.state.of(DelayedAlerts)
        wait_for(lambda: delayed.value.waiting and daemon.ask("tubes")["items"])
        assert leaks([("waiting", delayed.value.waiting[0].pictures.crop)])
        daemon.ask("draw", masks=[MASK])
        wait_for(lambda: not leaks([("waiting", delayed.value.waiting[0].pictures.crop)]))
        wait_for(lambda: daemon.alerts(rule="intrusion"))
        assert not leaks([("synopsis", synopsis(daemon))])
    found = list(stored(tmp_path / "data"))
    assert "pictures" in dict(found) and "pictures" not in leaks(found) and "clip" in leaks(found)


def test_a_turned_camera_is_watched_whole_and_withheld_until_it_is_confirmed(device, painted):
    door = {"name": "door", "alert": True, "points": [[0, 0], [40, 0], [40, 272], [0, 272]]}
    elsewhere = room(8, (800, 272)).copy()
    elsewhere[104:136, 100:150] = (255, 0, 255)
    painted.show(PLANTED[:, :480])
    painted.show(room(5), 1)
    settings = f"{ARMED}[panorama]\njoin = false\n"
    with device(settings, sources=TWO) as daemon:
        daemon.ask("draw", zones=[door], masks=[MASK])
        wait_for(lambda: has_views(daemon, 2))
        painted.show(elsewhere[:, :480])
        wait_for(lambda: daemon.health("camera 0 turned"))
        daemon.ask("draw", zones=[door, door | {"camera": 1}], masks=[MASK])
    with device(settings, sources=TWO) as daemon:
        painted.play(pacing(elsewhere))
        (alert,) = wait_for(lambda: daemon.alerts(rule="intrusion"))
        assert "nothing of it is shown" in daemon.problems()["camera 0 turned"]
        assert decode_image(live(daemon, 0)).max() < 9 < decode_image(live(daemon, 1)).min()
        assert not alert["pictures"] and not leaks(stored(daemon.app.folder.path))
        daemon.ask("confirm_areas", camera=0)
        wait_for(lambda: leaks([("live", live(daemon, 0))]))
        assert "camera 0 turned" not in daemon.problems()


def test_editing_its_mask_in_the_file_confirms_a_turned_camera(device, painted):
    mask = '[[masks]]\nkind = "privacy"\npoints = [[{}, 20], [260, 20], [260, 80]]\n'
    with device(mask.format(200)) as daemon:
        wait_for(lambda: has_views(daemon))
        painted.show(room(8))
        wait_for(lambda: daemon.ask("status")["unconfirmed_cameras"])
    with device(mask.format(190)) as daemon:
        assert decode_image(live(daemon)).mean() > 100 and not daemon.problems()


def test_a_mask_on_a_stretched_file_must_name_its_size(device, ffmpeg, walker, tmp_path):
    squashed = ffmpeg(walker, "-t 1 -vf scale=240:272,setsar=2", tmp_path / "in.mp4")
    mask = '[[masks]]\nkind = "privacy"\npoints = [[120, 0], [240, 0], [240, 272], [120, 272]]\n'
    with pytest.raises(InputError, match=r"\[240, 272\] or \[480, 272\]"):
        device(mask, sources=[squashed]).__enter__()
    with device(f"{mask}size = [240, 272]", sources=[squashed]) as daemon:
        assert decode_image(live(daemon, 0))[:, 245:].max() < 9


def test_a_push_that_waits_is_hidden_by_a_mask_drawn_meanwhile(device, painted, monkeypatch):
    painted.play(pacing(PLANTED))
    with Webhook() as hook:
        monkeypatch.setenv("PUSH_URLS", hook.url)
        hook.failures.extend([503] * 99)
        with device(f"{ARMED}{PLAIN}[push]\nclips = false") as daemon:
            wait_for(lambda: len(hook.failures) < 99)
            daemon.ask("draw", masks=[MASK])
            hook.failures.clear()
            pushed = wait_for(lambda: [one.files for one in hook.messages if one.files])[0]
            assert not leaks(pushed.items()) and "pictures" in leaks(stored(daemon.app.folder.path))


def test_a_zone_for_alerts_limits_them_whatever_size_the_picture_becomes(device, painted):
    zone = {"name": "door", "alert": True, "points": [[320, 0], [480, 0], [480, 272], [320, 272]]}

    def walking(start):
        return lambda t: cv2.resize(person(room(), start + 20 * min(t, 4)), (300, 170))

    with device(ARMED) as daemon:
        live(daemon)
        daemon.ask("draw", zones=[zone])
        wait(daemon, 2)
        painted.play(walking(60))
        wait_for(lambda: daemon.ask("tubes")["items"])
        assert not daemon.alerts()
        painted.play(walking(350))
        assert wait_for(daemon.alerts)[0]["zones"] == ["door"]


def test_erase_reaches_the_reference_view_and_the_broker(device, painted, mqtt, broker, listener):
    painted.show(person(room(), 200))
    with device(mqtt) as daemon:
        views = daemon.app.folder.state.of(ReferenceViews)
        wait_for(lambda: has_views(daemon) and listener.payloads("camera/0"))
        old, alert = views.value.by_camera[0].jpeg, daemon.raise_alert("weapon")
        wait_for(lambda: listener.payloads(f"snapshot/{alert}"))
        painted.show(room())
        wait(daemon, 1)
        daemon.ask("erase", since="2000-01-01T00:00:00Z", until="2100-01-01T00:00:00Z")
        files = b"".join(path.read_bytes() for path in daemon.app.folder.path.glob("alerts.db*"))
        assert base64.urlsafe_b64encode(old)[2000:2100] not in files
        wait_for(lambda: b"" in listener.payloads("camera/0")[:-1])
        with Listener(broker.port) as late:
            assert decode_image(wait_for(lambda: late.payloads("camera/0"))[0]).min() > 50
            assert not late.payloads("snapshot") and not late.payloads(f"snapshot/{alert}")


def test_a_camera_that_is_withheld_for_two_reasons_stores_no_reference_view(device):
    with device() as daemon:
        wait_for(lambda: has_views(daemon))
        for reason in ("jolted", "unpaired"):
            daemon.app.areas.privacy.cover(reason, 0, [WHOLE])
        daemon.ask("erase", since="2000-01-01T00:00:00Z", until="2100-01-01T00:00:00Z")
        wait(daemon, 8)
        assert has_views(daemon, 0)
