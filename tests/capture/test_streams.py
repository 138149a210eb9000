import errno
import itertools

import av
import numpy as np
import pytest

from edge_agent.capture.clips import write_clip
from edge_agent.capture.packets import SourceError
from edge_agent.capture.settings import CameraSettings
from edge_agent.capture.streams import read_stream
from edge_agent.domain.time import SECOND
from edge_agent.media.decoding import VideoFile
from tools.rig.scenes import room

H264 = "-c:v libx264 -preset veryfast -g 8"
H265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=8"


def read(source, sink, **settings):
    read_stream(CameraSettings(source=str(source), **settings), sink, 0)
    return sink


def clip(sink, path):
    write_clip(sink.footage, [], path)
    with VideoFile(path) as file:
        return [picture.bgr for _, picture in file]


def test_h264_is_copied_untouched(walker, ffmpeg, collector, tmp_path):
    sink = read(ffmpeg(walker, H264, tmp_path / "in.mp4"), collector(now=lambda: 0))
    copied = clip(sink, tmp_path / "clip.mp4")
    assert len(copied) == 48
    assert all(np.array_equal(a, b.bgr) for a, (_, b) in zip(copied, sink.pictures, strict=True))


def test_h265_decodes_and_its_clip_is_h264(walker, ffmpeg, collector, tmp_path):
    sink = read(ffmpeg(walker, H265, tmp_path / "in.mp4"), collector(now=lambda: 0))
    frames = clip(sink, tmp_path / "clip.mp4")
    assert len(frames) == 48
    assert np.abs(frames[0].astype(int) - room()).mean() < 8
    with av.open(tmp_path / "clip.mp4") as container:
        assert container.streams.video[0].codec_context.name == "h264"


def test_a_feed_too_heavy_drops_frames_but_records_them_all(walker, ffmpeg, collector, tmp_path):
    sink = collector()
    sink.now = lambda: len(sink.pictures) * SECOND // 3  # each picture takes this long to decode
    read(ffmpeg(walker, H265, tmp_path / "in.mp4"), sink)
    assert sink.skips > 10
    assert sink.pictures[-1][0] > 4 * SECOND
    assert len(sink.packets) == 48


@pytest.fixture
def webcam(monkeypatch):
    """Stands in for the V4L2 device with a file of the same packets, or with an error."""
    asked, real = {}, av.open

    def plug(content):
        def fake(name, *arguments, **options):
            if options.get("format") != "v4l2":
                return real(name, *arguments, **options)
            asked.update(options["options"])
            if isinstance(content, Exception):
                raise content
            return real(str(content))

        monkeypatch.setattr(av, "open", fake)
        return asked

    return plug


@pytest.mark.parametrize(
    ("kind", "options"),
    [("mjpeg", "-c:v mjpeg -q 3"), ("yuyv422", "-c:v rawvideo -pix_fmt yuyv422")],
)
def test_a_webcam_is_asked_for_its_format_and_recorded(
    walker, ffmpeg, webcam, collector, tmp_path, kind, options
):
    asked = webcam(ffmpeg(walker, f"-t 2 {options}", tmp_path / "in.avi"))
    ticks = itertools.count(0, SECOND // 24)
    sink = read("/dev/video0", collector(10, ticks.__next__), format=kind, rotate=90)
    assert asked == {"input_format": kind, "video_size": "1280x720", "framerate": "15"}
    upright = np.rot90(room(), -1)
    for image in (sink.pictures[0][1].bgr, clip(sink, tmp_path / "clip.mp4")[0]):
        assert np.abs(image.astype(int) - upright).mean() < 8


def test_a_second_webcam_without_bandwidth_is_explained(webcam, collector):
    webcam(av.error.OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(SourceError, match=r"USB bandwidth.*MJPEG"):
        read("/dev/video2", collector())
