"""What surrounds NVDEC. The self-test compares NVDEC itself with software, on a machine that has it."""

import pytest
from av.codec.hwaccel import HWAccel

from inference.video.hardware import Hardware, decoding_on
from inference.video.probing import index_packets
from inference.video.sampling import sample_frames
from tests.inference.videos import HEIGHT, number_on, write_numbered


def no_such_card():
    return HWAccel("cuda", device=999, allow_software_fallback=False)


def software_session():
    """No H.264 or HEVC decoder works with this type of device, so the session decodes in software."""
    return HWAccel("drm", allow_software_fallback=True)


def numbers(video, hardware):
    with decoding_on(hardware):
        return [number_on(each.image) for each in sample_frames(video, index_packets(video), 2_000_000, HEIGHT, 0)]


@pytest.mark.parametrize(
    ("codec", "more"),
    [("libx264", "bframes=0"), ("libx264", "bframes=3:open-gop=1"), ("libx265", "bframes=3:log-level=none")],
)
def test_a_session_gives_the_same_frames_and_so_does_software_when_it_fails(tmp_path, codec, more):
    options = {"preset": "superfast", f"{codec[3:]}-params": f"keyint=30:scenecut=0:{more}"}
    video = write_numbered(tmp_path / "a.mp4", 200, codec=codec, options=options)
    working, failing = Hardware(software_session, sessions=1), Hardware(no_such_card)
    assert numbers(video, working) == numbers(video, failing) == [25, 75, 125, 175]
    assert (working.has_decoded, working.last_failure) == (True, "")
    assert not failing.has_decoded
    assert failing.last_failure


def test_a_kind_of_stream_that_the_self_test_does_not_cover_stays_in_software(tmp_path):
    video = write_numbered(tmp_path / "a.ts", 100, codec="mpeg2video", options={"g": "50"})
    hardware = Hardware(no_such_card)
    assert numbers(video, hardware) == [25, 75]
    assert not hardware.last_failure
