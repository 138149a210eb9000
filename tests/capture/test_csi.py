"""Against a stand-in that keeps to the behaviour of picamera2 0.3.38's source."""

import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from edge_agent.capture.csi import read_csi
from edge_agent.capture.packets import SourceError
from edge_agent.capture.settings import CameraSettings
from tools.rig.scenes import SIZE, room

STRIDE = 512


def padded_yuv420(image):
    width, height = SIZE
    planar = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
    luma = np.pad(planar[:height], ((0, 0), (0, STRIDE - width)))
    chroma = np.pad(planar[height:].reshape(height, -1), ((0, 0), (0, (STRIDE - width) // 2)))
    return np.vstack([luma, chroma.reshape(-1, STRIDE)])


@pytest.fixture
def calls(monkeypatch):
    log = []

    class Picamera2:
        def __init__(self, camera_num):
            self.frames = 0

        @staticmethod
        def global_camera_info():
            return [{"Id": "/base/soc/i2c0mux/i2c@1/imx708@1a"}, {"Id": "/base/scb/pci@0/usb@0-1"}]

        def create_video_configuration(self, main, controls):
            return {"main": main, "controls": controls}

        def configure(self, configuration):
            self.camera_configuration = lambda: configuration

        def start_recording(self, encoder, output):
            self.output, encoder.firsttimestamp = output, 7_000_000

        def capture_request(self, wait):
            if self.frames == 5:
                raise TimeoutError
            elapsed, self.frames = self.frames * 66_666, self.frames + 1
            self.output.outputframe(b"packet", not elapsed, elapsed, None, False)
            return SimpleNamespace(
                get_metadata=lambda: {"SensorTimestamp": (7_000_000 + elapsed) * 1000},
                make_array=lambda name: padded_yuv420(room()),
                release=lambda: log.append("release"),
            )

        def __getattr__(self, name):
            assert name in ("cancel_all_and_flush", "stop_recording", "close")
            return lambda: log.append(name)

    for name, contents in {
        "picamera2": {"Picamera2": Picamera2},
        "picamera2.encoders": {"H264Encoder": SimpleNamespace},
        "picamera2.outputs": {"Output": SimpleNamespace},
    }.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**contents))
    return log


def test_pictures_lose_their_padding_and_share_a_clock_with_the_packets(calls, collector):
    read_csi(CameraSettings(source="csi:0", size=SIZE), sink := collector(3))
    assert np.abs(sink.pictures[0][1].bgr.astype(int) - room()).mean() < 3
    assert [time for time, _ in sink.pictures] == [packet.time for packet in sink.packets]
    assert calls == ["release"] * 3 + ["stop_recording", "close"]


def test_a_camera_that_stops_is_flushed_and_closed(calls, collector):
    with pytest.raises(SourceError, match="ribbon"):
        read_csi(CameraSettings(source="csi:0", size=SIZE), collector())
    assert calls[-3:] == ["cancel_all_and_flush", "stop_recording", "close"]


def test_a_usb_camera_is_never_taken_for_a_second_csi_one(calls, collector):
    with pytest.raises(SourceError, match="no such CSI camera"):
        read_csi(CameraSettings(source="csi:1"), collector())
