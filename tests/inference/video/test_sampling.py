import subprocess
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import numpy as np
import pytest

from inference.errors import VideoError
from inference.video import decoders
from inference.video.probing import index_packets
from inference.video.sampling import KEYFRAME_LEEWAY, sample_frames
from tests.inference.videos import HEIGHT, WIDTH, number_on, write_numbered

B_FRAMES = "keyint=30:scenecut=0:bframes=3:b-adapt=0"


def sampled(path, interval_us=1_000_000, height=HEIGHT, leeway=0):
    return list(sample_frames(path, index_packets(path), interval_us, height, leeway))


def numbers(path, interval_us=1_000_000, leeway=0):
    frames = sampled(path, interval_us, leeway=leeway)
    return [number_on(frame.image) for frame in frames for _ in range(frame.samples)]


@pytest.mark.parametrize("interval_us", [40_000, 300_000, 1_000_000, 2_360_000])
@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("b-frames.mp4", "libx264", {"x264-params": B_FRAMES}),
        ("open-gop.mp4", "libx264", {"x264-params": B_FRAMES + ":open-gop=1"}),
        ("no-b-frames.mkv", "libx264", {"x264-params": "keyint=30:bframes=0"}),
        ("gradual-refresh.mp4", "libx264", {"x264-params": "keyint=60:intra-refresh=1:bframes=0:scenecut=0"}),
        ("stream.ts", "libx264", {"x264-params": B_FRAMES}),
        ("untimed.avi", "libx264", {"x264-params": B_FRAMES}),
        ("hevc.mp4", "libx265", {"x265-params": B_FRAMES + ":log-level=none"}),
        ("av1.mkv", "libsvtav1", {"preset": "12"}),
        ("mpeg2.ts", "mpeg2video", {"bf": "2"}),
        ("program.mpg", "mpeg2video", {"bf": "2"}),
        ("stills.avi", "mjpeg", {}),
    ],
)
def test_each_sample_shows_the_frame_at_its_middle(tmp_path, name, codec, options, interval_us):
    with ThreadPoolExecutor() as pool:  # run as root, SVT-AV1 leaves its caller's thread at real-time priority
        video = pool.submit(write_numbered, tmp_path / name, 160, codec=codec, options=options).result()
    middles = np.arange(0, 160 * 40_000, interval_us) + interval_us // 2
    assert numbers(video, interval_us) == np.minimum(middles // 40_000, 159).tolist()


@pytest.mark.parametrize("more", ["", ":open-gop=1"])
def test_a_keyframe_near_the_middle_stands_for_the_sample(tmp_path, more):
    video = write_numbered(tmp_path / "a.mp4", 160, options={"x264-params": B_FRAMES + more})
    assert numbers(video, leeway=KEYFRAME_LEEWAY) == [12, 37, 60, 90, 112, 137, 159]


@pytest.mark.parametrize("cores", [1, 3, 16])
@pytest.mark.parametrize("keyframes", [10, 300, "infinite"])
def test_any_number_of_cores_gives_the_same_frames(tmp_path, monkeypatch, cores, keyframes):
    monkeypatch.setattr(decoders, "core_count", lambda: cores)
    video = write_numbered(tmp_path / "a.mp4", 1000, options={"x264-params": f"keyint={keyframes}:scenecut=0"})
    assert numbers(video) == list(range(12, 1000, 25))


def test_a_variable_frame_rate_follows_the_timestamps(tmp_path):
    video = write_numbered(tmp_path / "a.mkv", 6, ticks=[100, 101, 130, 131, 190, 199])
    assert numbers(video) == [1, 3, 3, 3]


def test_time_starts_where_an_edit_list_says(tmp_path):
    whole = write_numbered(tmp_path / "whole.mp4", 100, options={"x264-params": B_FRAMES})
    subprocess.run(["ffmpeg", "-v", "error", "-ss", "1", "-i", whole, "-c", "copy", tmp_path / "cut.mp4"], check=True)
    assert numbers(tmp_path / "cut.mp4") == [37, 62, 87]


def test_a_frame_that_serves_several_samples_comes_once(tmp_path):
    video = write_numbered(tmp_path / "slow.mp4", 3, rate=Fraction(1, 4))
    assert [(number_on(frame.image), frame.samples) for frame in sampled(video)] == [(0, 4), (1, 4), (2, 4)]


def test_frames_are_shrunk_but_never_enlarged(tmp_path):
    video = write_numbered(tmp_path / "a.mp4", 1)
    assert sampled(video, height=HEIGHT // 4)[0].image.shape == (HEIGHT // 4, WIDTH // 4, 3)
    assert sampled(video, height=HEIGHT * 4)[0].image.shape == (HEIGHT, WIDTH, 3)


def test_damage_in_the_middle_does_not_shift_later_samples(tmp_path):
    video = write_numbered(tmp_path / "a.mp4", 250, options={"x264-params": B_FRAMES})
    content = bytearray(video.read_bytes())
    middle = (content.index(b"mdat") + content.index(b"moov")) // 2
    content[middle : middle + 300] = bytes([255]) * 300
    video.write_bytes(content)
    shown = numbers(video)
    assert (len(shown), shown[:2], shown[-2:]) == (10, [12, 37], [212, 237])


def test_damage_does_not_shift_later_samples_where_frames_have_no_times(tmp_path):
    video = write_numbered(tmp_path / "a.avi", 250, codec="mjpeg")
    content = bytearray(video.read_bytes())
    with av.open(video) as container:
        for packet in list(container.demux(video=0))[50:150]:
            content[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    video.write_bytes(content)
    assert numbers(video) == [12, 37, 49, 49, 49, 49, 162, 187, 212, 237]


def test_a_stream_may_begin_long_before_its_first_keyframe(tmp_path):
    video = write_numbered(tmp_path / "a.ts", 500, options={"x264-params": "keyint=250:scenecut=0"})
    video.write_bytes(video.read_bytes()[188 * 20 :])
    assert numbers(video) == list(range(262, 500, 25))


def test_streams_that_were_joined_byte_by_byte_are_refused(tmp_path):
    video = write_numbered(tmp_path / "a.ts", 200)
    video.write_bytes(video.read_bytes() * 2)
    with pytest.raises(VideoError, match="starts again"):
        index_packets(video)


def test_settings_that_change_once_in_the_stream_hold_for_every_later_frame(tmp_path):
    first = write_numbered(tmp_path / "first.mp4", 300, options={"x264-params": "keyint=30:scenecut=0:bframes=0"})
    larger = ["-s", "320x128", "-g", "30", "-bf", "0", "-sc_threshold", "0"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", first, *larger, tmp_path / "second.mp4"], check=True)
    with av.open(tmp_path / "a.mp4", "w") as joined, av.open(first) as one, av.open(tmp_path / "second.mp4") as other:
        stream = joined.add_stream_from_template(one.streams.video[0])
        header = other.streams.video[0].codec_context.extradata
        sequence = header[6 : 8 + int.from_bytes(header[6:8])]
        picture = header[7 + len(sequence) :][: 2 + int.from_bytes(header[7 + len(sequence) :][:2])]
        packets = list(one.demux(video=0))[:90] + list(other.demux(video=0))[90:300]
        for number, old in enumerate(packets):
            new = av.Packet((b"\0\0" + sequence + b"\0\0" + picture) * (number == 90) + bytes(old))
            new.pts, new.dts, new.time_base, new.is_keyframe = old.pts, old.dts, old.time_base, old.is_keyframe
            new.stream, new.duration = stream, old.duration
            joined.mux(new)
    assert numbers(tmp_path / "a.mp4") == list(range(12, 300, 25))
