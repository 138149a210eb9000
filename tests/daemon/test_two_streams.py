"""People here are 80 pixels tall in the source, which is too small for a weapon check."""

import base64
import threading
from types import SimpleNamespace

import cv2
import pytest

from edge_agent.capture.matching import Matcher
from edge_agent.domain.errors import InputError
from edge_agent.domain.geometry import size_of
from edge_agent.domain.time import SECOND
from edge_agent.media.images import decode_image
from edge_agent.store.store import Store
from tests.daemon.test_privacy import ARMED, exported, images, leaks, stored
from tools.rig.feeds import PAINTED
from tools.rig.scenes import SIZE, person, room
from tools.rig.servers import wait_for

MASK = '[[masks]]\nkind = "privacy"\npoints = [[216, 96], [284, 96], [284, 144], [216, 144]]\n'
ALWAYS = '[recording]\nwhen = "always"\nbefore = 0\n'


@pytest.fixture(autouse=True)
def unhurried(clock, monkeypatch):
    """The clock keeps to real time while a frame is sought, which has a deadline."""
    find, seeking = Matcher.find, []

    def slowly(*arguments):
        seeking.append(None)
        clock.speed = 1
        try:
            return find(*arguments)
        finally:
            seeking.pop()
            clock.speed = 1 if seeking else 5

    monkeypatch.setattr(Matcher, "find", slowly)


@pytest.fixture
def paired(device):
    def make(more=""):
        more += "" if "[recording]" in more else "\n[recording]\nbefore = 1\nafter = 0.5"
        return device(f'main_stream = "{PAINTED}main/0"\n{more}', sources=[f"{PAINTED}0"])

    return make


def pacing(holding="", scene=None):
    def picture(time):
        x = 190 + 15 * abs(time % 16 - 8)
        return person(room() if scene is None else scene, x, feet=230, height=80, holding=holding)

    return picture


def main(daemon):
    return daemon.ask("status")["cameras"][0]["main_stream"]


def pictures(folder, alert):
    with Store(folder) as store:
        rows = store.log.execute("SELECT kind, jpeg FROM pictures WHERE alert = ?", [alert["id"]])
        return {kind: decode_image(jpeg) for kind, jpeg in rows}


def clips(folder):
    """Each one's width, start and end."""
    with Store(folder) as store:
        found = sorted(store.videos.find(("clip",), 0, 2**62), key=lambda video: video.start)
        return [
            (images(store.videos.path(video).read_bytes())[0].shape[1], video.start, video.end)
            for video in found
        ]


def test_a_distant_gun_is_seen_in_a_late_main_stream_of_another_shape(paired, painted, tmp_path):
    painted.main_delay, painted.main_size = 5 * SECOND // 8, (800, 600)
    with paired(ARMED) as daemon:
        wait_for(lambda: main(daemon)["recorded"])
        painted.play(pacing("gun"))
        alert = wait_for(lambda: daemon.alerts(rule="weapon"))[0]
        wait_for(lambda: daemon.ask("alert", alert=alert["id"])["clips"])
        assert daemon.ask("aiming")["cameras"][0]["shortest_checked"] == 54
        wait_for(lambda: main(daemon)["delay_seconds"] == pytest.approx(0.625, abs=0.15))
    assert size_of(pictures(tmp_path / "data", alert)["snapshot"]) == (800, 600)
    assert clips(tmp_path / "data")[0][0] == 800


def test_an_intruders_close_up_is_cut_from_the_main_stream(paired, painted, tmp_path, monkeypatch):
    async def unenhanced(queue, job, given):
        return given.crop

    painted.main_size = (1440, 816)
    with paired(f"{ARMED}[recording]\nenabled = false") as daemon:
        monkeypatch.setattr(daemon.app.worker, "call", unenhanced)
        wait_for(lambda: main(daemon)["paired"])
        painted.play(pacing())
        alert = wait_for(lambda: daemon.alerts(rule="intrusion"))[0]
        wait_for(lambda: "close-up" in pictures(tmp_path / "data", alert))
    assert len(pictures(tmp_path / "data", alert)["close-up"]) > 240


def test_either_stream_may_stall_or_change_size(paired, painted, tmp_path):
    with paired(ARMED + ALWAYS) as daemon:
        wait_for(lambda: main(daemon)["recorded"])
        painted.silent = {"main"}
        wait_for(lambda: daemon.health("camera 0 main stream"))
        painted.silent, painted.main_size = set(), (720, 408)
        wait_for(lambda: main(daemon)["recorded"] and not daemon.problems())
        painted.silent = {"source"}
        wait_for(lambda: daemon.health("camera 0 substream"))
        painted.play(pacing())
        wait_for(lambda: daemon.alerts(rule="intrusion"))
        assert size_of(decode_image(base64.b64decode(daemon.ask("snapshot")["jpeg"]))) == SIZE
        painted.silent = {"source", "main"}
        wait_for(lambda: daemon.health("camera 0 offline"))
    found = clips(tmp_path / "data")
    assert {width for width, *_ in found} == {480, 960, 720}
    for number, (_, start, _) in enumerate(found[1:], 1):
        assert start < max(end for *_, end in found[:number]) + SECOND // 2


def test_someone_who_cannot_be_found_in_the_main_stream_is_not_checked(
    paired, painted, monkeypatch
):
    monkeypatch.setattr("edge_agent.daemon.analysis.stream_pair._MISSES", 2)
    painted.main_view = lambda _: room()
    with paired() as daemon:
        wait_for(lambda: main(daemon)["paired"])
        painted.play(pacing())
        wait_for(lambda: "out of step" in daemon.problems().get("camera 0 main stream", ""))
        assert wait_for(lambda: daemon.app.pipeline.scene.people)[0].weapon == "not checked"


@pytest.fixture
def planted():
    scene = room().copy()
    scene[104:136, 224:276] = (255, 0, 255)
    return scene


def test_a_mask_hides_its_place_in_the_main_stream_even_when_knocked(
    paired, painted, planted, tmp_path
):
    painted.main_delay, painted.main_size = -SECOND // 2, (720, 540)
    painted.show(planted)
    with paired(f"{MASK}{ARMED}{ALWAYS}[synopsis]\nenhance = false") as daemon:
        wait_for(lambda: main(daemon)["recorded"])
        painted.play(pacing("gun", planted))
        wait_for(lambda: daemon.alerts(rule="weapon"))
        knocked = cv2.copyMakeBorder(planted[:, 40:], 0, 0, 0, 40, cv2.BORDER_REFLECT)
        painted.play(lambda time: planted if time < 2 else knocked)
        wait_for(lambda: daemon.app.areas.privacy.is_jolted)
        wait_for(lambda: daemon.app.pipeline.scene.frames[0].zoom == 1)
        daemon.clock.wait(3 * SECOND)
        assert not daemon.health("camera 0 main stream")
    assert 720 in {width for width, *_ in clips(tmp_path / "data")}
    assert leaks([*stored(tmp_path / "data"), *exported(tmp_path / "data")]) == []


def test_a_cropped_main_stream_is_never_kept_whichever_stream_comes_first(
    paired, painted, planted, tmp_path, monkeypatch
):
    monkeypatch.setattr("edge_agent.capture.connection._FIRST_PICTURE_WITHIN", 6 * SECOND)
    monkeypatch.setattr("edge_agent.daemon.analysis.stream_pair._SOURCE_STARTS_WITHIN", 2 * SECOND)
    monkeypatch.setattr("edge_agent.daemon.analysis.stream_pair._DOUBTED_EVERY", 0)
    painted.show(planted)
    painted.main_view, painted.silent = lambda image: image[:, 100:], {"source"}
    with paired(f"{MASK}size = [480, 272]\n{ALWAYS}") as daemon:
        assert "not shown or kept" in wait_for(lambda: daemon.problems().get("camera 0 substream"))
        daemon.clock.wait(3 * SECOND)  # long enough to be taken for the camera's usual view
        painted.silent = set()
        wait_for(lambda: "same view" in daemon.problems().get("camera 0 main stream", ""))
        daemon.clock.wait(12 * SECOND)
        assert not main(daemon)["recorded"]
        assert not daemon.health("camera 0 turned")
    assert leaks(stored(tmp_path / "data")) == []


def test_a_main_stream_of_unknown_view_is_never_calibrated_on(device, painted, monkeypatch):
    monkeypatch.setattr("edge_agent.capture.connection._FIRST_PICTURE_WITHIN", 6 * SECOND)
    monkeypatch.setattr("edge_agent.daemon.analysis.stream_pair._SOURCE_STARTS_WITHIN", 2 * SECOND)
    painted.silent = {"source"}
    first, second = (f'main_stream = "{PAINTED}main/{camera}"\n' for camera in range(2))
    more = f'{first}[[cameras]]\nsource = "{PAINTED}1"\n{second}{ALWAYS}'
    with device(more, sources=[f"{PAINTED}0"]) as daemon:
        wait_for(lambda: all(daemon.app.pipeline.scene.recent_frames()))
        with pytest.raises(InputError, match="must be online"):
            daemon.ask("calibrate")


def test_a_ribbon_camera_checks_weapons_in_the_stream_that_it_encodes(
    device, painted, tmp_path, monkeypatch
):
    def read_csi(settings, sink):
        main = settings.model_copy(update={"source": f"{PAINTED}0"})
        threading.Thread(target=painted.copy, args=(main, sink), daemon=True).start()
        watching = SimpleNamespace(
            **{name: getattr(sink, name) for name in ("now", "pause", "wants", "picture")},
            packet=lambda *_: None,
        )
        painted.read(main, watching, 0)

    monkeypatch.setattr("edge_agent.capture.camera.read_csi", read_csi)
    painted.play(pacing("gun"))
    sizes = f"size = [480, 272]\nmain_size = [960, 544]\n{ALWAYS}"
    with device(sizes, sources=["csi:0"]) as daemon:
        alert = wait_for(lambda: daemon.alerts(rule="weapon"))[0]
        wait_for(lambda: daemon.ask("alert", alert=alert["id"])["clips"])
    assert size_of(pictures(tmp_path / "data", alert)["snapshot"]) == (960, 544)
    assert {width for width, *_ in clips(tmp_path / "data")} == {960}
