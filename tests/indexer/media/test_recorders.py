"""Files as theatre recorders write them, made from a video whose frames show their own number."""

import shutil
import subprocess

import av
import numpy as np
import pytest
from django.core.management import CommandError

from annotations.models import Case
from annotations.segments import SECOND
from indexer.jobs import runner
from indexer.media import pieces
from indexer.media.playback import Playback
from indexer.media.sources import examine
from indexer.models import Job, Video
from inference.forecast.case_video import CaseVideo, VideoPart
from inference.video.probing import index_packets, probe
from inference.video.sampling import sample_frames
from tests.browsers import OTHER_BROWSERS
from tests.factories import frame_number, make_case, make_member, make_project, numbered_video, run_queued_jobs
from tests.inference.videos import rotate

STEADY = np.arange(50) / 25
SLOWED = STEADY + 2 * (STEADY - 0.8).clip(0)
SOUND = "-f lavfi -i sine=d=3"
# For each: FFmpeg's options, when each frame is shown, and what the browser is given.
RECORDINGS = {
    "plain.mp4": ("-c copy", STEADY, "itself"),
    "Vesícula 1.MOV": (f"{SOUND} -c:v copy -c:a pcm_s24be", STEADY, "remux"),
    "damaged sound.mp4": (f"{SOUND} -c:v copy -c:a aac -bsf:a noise=2", STEADY, "remux"),
    "open groups.mp4": ("-x264-params open-gop=1:keyint=12:b-adapt=0:scenecut=0", STEADY, "proxy"),
    "open stream.ts": ("-c:v libx264 -x264-params open-gop=1:keyint=12:b-adapt=0:scenecut=0", STEADY, "proxy"),
    "gradual refresh.mp4": ("-x264-params intra-refresh=1:keyint=12", STEADY, "proxy"),
    "anamorphic.mp4": ("-vf scale=240:180 -aspect 16:9", STEADY, "itself"),
    "ntsc.mp4": ("-vf settb=1/30000,setpts=N*1001 -r 30000/1001", np.arange(50) * 1001 / 30000, "itself"),
    "variable.mp4": ("-bf 0", SLOWED, "itself"),
    "variable, reordered.mp4": ("-x264-params b-adapt=0:scenecut=0:bframes=6", SLOWED, "proxy"),
    "signed offsets.mp4": ("-c copy -movflags +negative_cts_offsets", STEADY, "itself"),
    "fragments.mp4": ("-c copy -movflags +frag_keyframe+empty_moov", STEADY, "remux"),
    "late start.mp4": ("-c copy -output_ts_offset 5", STEADY, "remux"),
    "no duration.mkv": ("-c copy -live 1", STEADY, "remux"),
    "sound first.MTS": (
        f"{SOUND} -vf setpts=PTS+0.4/TB -fps_mode vfr -enc_time_base 1:25 -c:v libx264 -c:a ac3",
        STEADY,
        "remux",
    ),
    "vp9.webm": ("-c:v libvpx-vp9 -deadline realtime -b:v 1M", STEADY, "remux"),
    "hevc 10-bit.mp4": (
        "-c:v libx265 -preset ultrafast -pix_fmt yuv420p10le -x265-params log-level=0",
        STEADY,
        "proxy",
    ),
    "h264 10-bit.mkv": ("-pix_fmt yuv422p10le -s 642x362", STEADY, "proxy"),
    "interlaced.m2ts": ("-flags +ilme+ildct", STEADY, "proxy"),
    "gap.ts": (
        "-c:v mpeg2video -q:v 2 -vf setpts='PTS+gte(N,25)*12/TB' -fps_mode vfr -enc_time_base 1:25",
        STEADY + 12 * (STEADY >= 1),
        "proxy",
    ),
    "pal.MPG": ("-c:v mpeg2video -q:v 2 -bf 2 -flags +ilme+ildct -s 720x576 -aspect 16:9", STEADY, "proxy"),
    "mpeg4.AVI": ("-c:v mpeg4 -q:v 2 -bf 2", STEADY, "proxy"),
    "h264.avi": ("-c:v libx264", STEADY, "proxy"),
    "trimmed.mp4": ("-vf tpad=start=30 -g 25 -sc_threshold 0", STEADY, "proxy"),
    "trimmed at a keyframe.mp4": ("-vf tpad=start=30 -g 30 -sc_threshold 0", STEADY, "itself"),
    "rotated.mp4": ("-vf transpose=clock", STEADY, "itself"),
    "rotated mpeg4.mov": ("-vf transpose=clock -c:v mpeg4 -q:v 2", STEADY, "proxy"),
}
SHOWN_FRAMES = """async ([url, seeks]) => {
  const video = Object.assign(document.createElement("video"), {src: url, muted: true});
  const next = (type) => new Promise((done, fail) => {
    video[`on${type}`] = done;
    video.onerror = () => fail(video.error.message);
    setTimeout(() => fail(`never ${type}`), 20000);
  });
  await next("loadeddata");
  const canvas = new OffscreenCanvas(16, 6).getContext("2d");
  canvas.imageSmoothingEnabled = false;
  const read = () => {
    canvas.drawImage(video, 0, 0, 16, 6);
    const bits = canvas.getImageData(0, 1, 16, 1).data.filter((_, index) => index % 4 === 1);
    return bits.reduce((number, bit) => 2 * number + (bit > 128), 0);
  };
  const numbers = [];
  for (const [wanted, time] of seeks) {
    video.currentTime = time;
    await next("seeked");
    // The picture can follow a moment later.
    for (let tries = 0; tries < 200 && read() !== wanted; tries++) await new Promise((done) => setTimeout(done, 20));
    numbers.push(read());
  }
  return {numbers, shape: video.videoWidth / video.videoHeight};
}"""


def convert(source, options, target):
    command = ["ffmpeg", "-v", "error", "-i", source, *options.split(), "-threads", "1", target]
    subprocess.run(command, check=True)
    return target


def slow_down(source, target):
    """To a third of the rate, from 0.8 s on. FFmpeg's filters for this differ between versions."""
    with av.open(source) as original, av.open(target, "w") as copy:
        stream = copy.add_stream_from_template(original.streams.video[0])
        for packet in original.demux(video=0):
            if packet.size:
                turn = round(0.8 / packet.time_base)
                packet.pts, packet.dts = (tick + 2 * max(tick - turn, 0) for tick in (packet.pts, packet.dts))
                packet.stream = stream
                copy.mux(packet)


def length_of(name):
    """In seconds. Reordered frames take one another's lengths."""
    return pytest.approx(RECORDINGS[name][1][-1] + 0.04, abs=0.081 if "variable" in name else 0.01)


def sampled(file, interval_us):
    frames = sample_frames(file, index_packets(file), interval_us, 180, leeway=0)
    return [frame_number(frame.image[..., 1]) for frame in frames for _ in range(frame.samples)]


def played(video):
    return frames_of(Playback(video).file)


def frames_of(path):
    with av.open(path) as file:
        return [
            (round(frame.time * 25), frame_number(frame.to_ndarray(format="gray"))) for frame in file.decode(video=0)
        ]


def packet_sizes(file):
    with av.open(file) as container:
        return np.array([packet.size for packet in container.demux(video=0)])


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    drafts, folder = tmp_path_factory.mktemp("drafts"), tmp_path_factory.mktemp("op")
    for tag, (name, (options, _, _)) in enumerate(RECORDINGS.items()):
        file = convert(numbered_video(2, tag), options, drafts / name)
        if name.startswith("rotated"):
            rotate(file, 90, folder / name)
        elif name.startswith("variable"):
            slow_down(file, folder / name)
        elif name.startswith("trimmed"):
            subprocess.run(["ffmpeg", "-v", "error", "-ss", "1.2", "-i", file, "-c", "copy", folder / name], check=True)
        else:
            shutil.move(file, folder)
    return folder


@pytest.mark.parametrize("name", RECORDINGS)
def test_each_kind_shows_the_right_frame_to_the_model_and_to_forecasts(recordings, name):
    file, times = recordings / name, RECORDINGS[name][1]
    info = probe(file)
    assert info.duration_us / SECOND == length_of(name)
    moments = np.arange(0.15, times[-1], 0.3)
    assert sampled(file, 300_000)[: len(moments)] == list(np.searchsorted(times, moments) - 1)

    for number in (0, 1, 2, 11, 23, 24, 25, 26, 49):
        start_us = 20 * SECOND - round(times[number] * SECOND)  # puts this frame at a whole second of the case
        part = VideoPart(file, start_us, start_us + info.duration_us, info.start_us)
        [picture] = CaseVideo(None, [part], None).frames([20], (90, 160))
        assert frame_number(picture[..., 1]) == number
        assert picture[-1, [0, -1]].min() > 80  # no bars


@pytest.mark.parametrize("name", [name for name, (_, _, given) in RECORDINGS.items() if given != "itself"])
def test_each_kind_shows_the_right_frame_in_its_pieces(db, recordings, monkeypatch, name):
    monkeypatch.setattr(pieces, "PIECE_SECONDS", 0.72)
    times, video = RECORDINGS[name][1], examine(recordings / name)
    video.part = make_case(make_project(), durations=[video.info["duration_us"] / SECOND]).parts.get()
    made = pieces.Pieces(Playback(video))
    for number in (1, 2):
        start, end = (each * made.length_us / SECOND for each in (number, number + 1))
        wanted = range(np.searchsorted(times, start + 0.001) - 1, np.searchsorted(times, end - 0.001))
        assert frames_of(made.file(number)) == [(max(0, round((times[n] - start) * 25)), n) for n in wanted]


@pytest.mark.parametrize("viewer", ["chromium", *OTHER_BROWSERS])
def test_each_kind_shows_the_right_frame_in_the_browser(scopeline, recordings, sign_in, sign_in_with, viewer, subtests):
    assert "stops at" not in scopeline("ingest", recordings)
    run_queued_jobs()
    user = make_member(Case.objects.get().project)
    page = sign_in_with(viewer, user) if viewer in OTHER_BROWSERS else sign_in(user)
    page.goto("/")

    for name, (_, times, given) in RECORDINGS.items():
        with subtests.test(name):
            video = Video.objects.get(part__name=name)
            numbers = [24, 0, 1, 25, 49, 13, 35, 11]
            seeks = [[number, times[number] + 0.002] for number in numbers]
            shown = page.evaluate(SHOWN_FRAMES, [f"/api/parts/{video.pk}/video/", seeks])
            assert shown == {"numbers": numbers, "shape": pytest.approx(16 / 9, abs=0.01)}
            file = Playback(video).file
            assert probe(file).duration_us / SECOND == length_of(name)
            is_copy = np.corrcoef(packet_sizes(file)[1:20], packet_sizes(video.path)[1:20])[0, 1] > 0.9999
            assert ("itself" if file == video.path else "remux" if is_copy else "proxy") == given


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", "-c copy -movflags +faststart"), ("a.mkv", "-c copy"), ("a.avi", "-c:v mpeg4 -q:v 2")],
)
def test_a_truncated_part_gives_what_it_has_and_says_where_it_stops(scopeline, tmp_path, name, options):
    file = convert(numbered_video(12), options, tmp_path / name)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    report = scopeline("ingest", file)
    run_queued_jobs()
    video = Video.objects.get()
    seconds = video.part.duration_us // SECOND
    assert 5 <= seconds <= 8
    assert f"stops at 0:0{seconds}, though the file says that it lasts 0:12" in report
    assert played(video)[: 25 * seconds - 5] == [(number, number) for number in range(25 * seconds - 5)]
    assert sampled(file, SECOND)[:seconds] == list(range(12, 25 * seconds, 25))


def test_frames_after_a_damaged_stretch_keep_their_times(scopeline, tmp_path):
    file = convert(numbered_video(8), "-c:v mpeg2video -q:v 1 -g 25 -s 640x360", tmp_path / "a.ts")
    content, packet = file.read_bytes(), 188
    middle = len(content) // packet // 2 * packet
    file.write_bytes(content[: middle - 41 * packet] + content[middle:])
    assert "damaged at 0:03" in scopeline("ingest", file)
    run_queued_jobs()
    assert played(Video.objects.get())[-50:] == [(number, number) for number in range(150, 200)]


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video -bf 2 -q:v 2"])
def test_a_part_that_begins_between_keyframes_starts_at_its_first_picture(scopeline, tmp_path, codec):
    file = convert(numbered_video(4), f"-c:v {codec} -g 25", tmp_path / "a.ts")
    content = file.read_bytes()
    file.write_bytes(content[len(content) // 188 // 8 * 188 :])
    scopeline("ingest", file)
    run_queued_jobs()
    frames = played(Video.objects.get())
    first = frames[0][1]
    assert first > 0
    assert frames == [(number - first, number) for number in range(first, 100)]
    assert sampled(file, SECOND)[:2] == [first + 12, first + 37]


def test_an_mp4_without_its_index_is_explained(scopeline, tmp_path):
    (tmp_path / "a.mp4").write_bytes(numbered_video(12).read_bytes()[:9000])
    with pytest.raises(CommandError, match="cut off before its index"):
        scopeline("ingest", tmp_path / "a.mp4")


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_cannot_pose_as_a_video(scopeline, tmp_path, text):
    convert(numbered_video(2), "-c copy", tmp_path / "other.ts")
    (tmp_path / "a.mp4").write_text(text)
    with pytest.raises(CommandError, match=r"a\.mp4 is not a video"):
        scopeline("ingest", tmp_path / "a.mp4")


def test_a_second_conversion_makes_way_for_a_new_case(scopeline, tmp_path):
    scopeline("ingest", convert(numbered_video(2), "-c:v mpeg4", tmp_path / "a.avi"))
    conversion = Job.objects.get(kind="playback")
    jobs = conversion.project.jobs
    jobs.create(kind="playback", state=Job.State.RUNNING, started_at=conversion.created_at)
    waiting = jobs.create(kind="ingest", options={"paths": [str(numbered_video(1))]})
    runner.run(conversion.pk)
    assert jobs.filter(state=Job.State.QUEUED).last() == waiting
    assert not Playback(Video.objects.get()).file.exists()
    run_queued_jobs()
    assert all(each.playable and each.has_thumbnails for each in map(Playback, Video.objects.all()))


def test_a_piece_that_is_made_after_its_case_was_deleted_does_not_stay(transactional_db, scopeline, tmp_path):
    scopeline("ingest", convert(numbered_video(1), "-c:v mpeg4", tmp_path / "a.avi"))
    playback = Playback(Video.objects.select_related("part").get())  # as by a request that waits for its turn
    Case.objects.all().delete()
    pieces.Pieces(playback).file(0)
    assert not playback.pieces_folder.exists()
