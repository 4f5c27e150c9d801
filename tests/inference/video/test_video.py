import subprocess
import wave
from fractions import Fraction

import pytest

from inference.errors import VideoError
from inference.video.probing import probe
from tests.inference.videos import HEIGHT, WIDTH, write_numbered


def test_probe_describes_the_video(tmp_path):
    info = probe(write_numbered(tmp_path / "a.mp4", 110, options={"x264-params": "keyint=50:scenecut=0"}))
    assert (info.duration_us, info.start_us) == (4_400_000, 0)
    assert (info.width, info.height, info.frame_rate) == (WIDTH, HEIGHT, 25)
    assert (info.codec, info.pixel_format, info.interlaced) == ("h264", "yuv420p", False)
    assert "mp4" in info.container


def test_time_counts_from_the_first_frame(tmp_path):
    info = probe(write_numbered(tmp_path / "late.mkv", 50, ticks=range(250, 300)))
    assert (info.start_us, info.duration_us) == (10_000_000, 2_000_000)


def test_the_last_frame_counts_for_its_whole_length(tmp_path):
    assert probe(write_numbered(tmp_path / "slow.mp4", 3, rate=Fraction(1, 4))).duration_us == 12_000_000


def test_frames_that_an_edit_list_cuts_do_not_count(tmp_path):
    whole = write_numbered(tmp_path / "whole.mp4", 100, options={"x264-params": "scenecut=0"})
    subprocess.run(["ffmpeg", "-v", "error", "-ss", "1", "-i", whole, "-c", "copy", tmp_path / "cut.mp4"], check=True)
    assert probe(tmp_path / "cut.mp4").duration_us == 3_000_000


def test_interlacing_is_noticed(tmp_path):
    assert probe(write_numbered(tmp_path / "a.mp4", 5, options={"flags": "+ildct"})).interlaced


@pytest.mark.parametrize("content", [b"", b"not a video", b"\0" * 4096])
def test_other_files_are_refused_by_name(tmp_path, content):
    (tmp_path / "notes.mp4").write_bytes(content)
    with pytest.raises(VideoError, match=r"notes\.mp4 is not a video"):
        probe(tmp_path / "notes.mp4")


def test_a_missing_file_is_refused_by_name(tmp_path):
    with pytest.raises(VideoError, match=r"gone\.mp4 does not exist"):
        probe(tmp_path / "gone.mp4")


def test_sound_alone_is_refused(tmp_path):
    with wave.open(str(tmp_path / "voice.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    subprocess.run(["ffmpeg", "-v", "error", "-i", tmp_path / "voice.wav", tmp_path / "voice.mp4"], check=True)
    with pytest.raises(VideoError, match=r"voice\.mp4 has no video stream"):
        probe(tmp_path / "voice.mp4")


@pytest.mark.parametrize(
    "playlist",
    ["ffconcat version 1.0\nfile real.ts\n", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n"],
)
def test_a_playlist_does_not_open_the_video_that_it_names(tmp_path, playlist):
    write_numbered(tmp_path / "real.ts", 25)
    (tmp_path / "list.mp4").write_text(playlist)
    with pytest.raises(VideoError, match=r"list\.mp4"):
        probe(tmp_path / "list.mp4")


def test_real_clips(sample_data):
    assert probe(sample_data / "clips/full-frame-1080p.mp4").duration_us == 10_000_000
    with pytest.raises(VideoError, match=r"no-stream\.mp4 has no video stream"):
        probe(sample_data / "clips/no-stream.mp4")
