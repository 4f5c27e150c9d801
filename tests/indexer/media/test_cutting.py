import subprocess

import av
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotations.segments import SECOND, Span
from indexer.media.cutting import cut
from indexer.media.shots import Shot, still
from tests.factories import frame_number, numbered_video
from tests.indexer.library.helpers import frames
from tests.inference.videos import rotate

FRAME = SECOND // 25
spans = st.lists(st.integers(0, 400), min_size=2, max_size=2, unique=True).map(
    lambda edges: Span(1, min(edges) * 10_000, max(edges) * 10_000)
)


def converted(tmp_path, *options):
    file = tmp_path / "source.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-i", numbered_video(4), *options, file], check=True)
    return file


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(spans, spans), min_size=1, max_size=2))
def test_a_cut_holds_exactly_the_frames_on_screen_with_the_hidden_ones_black(tmp_path, pairs):
    def on_screen(span):
        return range(span.start_us // FRAME, -(-span.end_us // FRAME))

    cut(
        [Shot(numbered_video(4, tag), span, [hidden]) for tag, (span, hidden) in enumerate(pairs)],
        tmp_path / "a.mp4",
        screen=False,
    )
    assert frames(tmp_path / "a.mp4") == [
        None if index in on_screen(hidden) else (tag, index)
        for tag, (span, hidden) in enumerate(pairs)
        for index in on_screen(span)
    ]
    with av.open(tmp_path / "a.mp4") as container:
        assert container.duration == pytest.approx(sum(span.duration_us for span, _ in pairs), abs=1000)


def test_interlaced_video_loses_its_combs_and_none_of_its_frames(tmp_path):
    # Two fields of a moving edge, in the grey band at the bottom.
    combs = "geq='if(gt(Y,0.7*H),255*lt(X,W/8*(1+mod(2*N+mod(Y,2),7))),lum(X,Y))':'cb(X,Y)':'cr(X,Y)'"
    source = converted(tmp_path, "-t", "0.4", "-vf", f"{combs},setfield=tff", "-flags", "+ildct", "-crf", "10")

    def roughness(interlaced):
        shot = Shot(source, Span(1, 0, 10 * FRAME), [Span(1, 4 * FRAME, 5 * FRAME)], interlaced=interlaced)
        cut([shot], tmp_path / "a.mp4", screen=False)
        assert frames(tmp_path / "a.mp4") == [None if index == 4 else (0, index) for index in range(10)]
        with av.open(tmp_path / "a.mp4") as container:
            pictures = np.array([frame.to_ndarray(format="gray") for frame in container.decode(video=0)], int)
        return np.abs(np.diff(pictures[:, -12:], axis=1)).mean()

    assert roughness(True) < roughness(False) / 3


def test_a_hidden_frame_stays_hidden_however_long_it_is_on_screen(tmp_path):
    sparse = converted(tmp_path, "-vf", "select='not(mod(n,25))'", "-fps_mode", "vfr")
    shot = Shot(sparse, Span(1, 1_500_000, 3_020_000), [Span(1, 900_000, 1_100_000)])
    cut([shot], tmp_path / "a.mp4", screen=False)
    assert frames(tmp_path / "a.mp4") == [None, (0, 50), (0, 75)]
    assert still(shot, (320, 180)) is None


@pytest.mark.parametrize(
    ("degrees", "filters", "size"),
    [
        (90, "null", (180, 320)),
        (180, "null", (320, 180)),
        (0, "scale=160:180,setsar=2", (320, 180)),
        (270, "scale=160:180,setsar=2", (180, 320)),
    ],
)
def test_a_cut_and_a_still_look_as_their_source_does_in_a_player(tmp_path, degrees, filters, size):
    def shown(file):
        command = ["ffmpeg", "-v", "error", "-ss", "0.4", "-i", file, "-frames:v", "1", "-s", "{}x{}".format(*size)]
        raw = subprocess.check_output([*command, "-f", "rawvideo", "-pix_fmt", "gray", "-"])
        return np.frombuffer(raw, np.uint8).astype(int)

    source = rotate(converted(tmp_path, "-vf", filters), degrees, tmp_path / "turned.mp4")
    cut([Shot(source, Span(1, 0, SECOND), [])], tmp_path / "a.mp4", screen=False)
    with av.open(tmp_path / "a.mp4") as container:
        assert (container.streams.video[0].width, container.streams.video[0].height) == size
    assert np.abs(shown(tmp_path / "a.mp4") - shown(source)).mean() < 3
    picture = still(Shot(source, Span(1, 10 * FRAME, SECOND), []), (999, 999)).convert("L")
    assert picture.size == size
    assert np.abs(np.ravel(picture) - shown(source)).mean() < 3


@pytest.mark.parametrize("order", [1, -1])
def test_a_cut_has_the_size_of_its_largest_shot_and_the_others_fill_it(tmp_path, order):
    larger, span = converted(tmp_path, "-vf", "scale=640:360"), Span(1, SECOND, SECOND + FRAME)
    cut([Shot(numbered_video(4, 1), span, []), Shot(larger, span, [])][::order], tmp_path / "a.mp4", screen=False)
    assert frames(tmp_path / "a.mp4") == [(1, 25), (0, 25)][::order]
    with av.open(tmp_path / "a.mp4") as container:
        assert (container.streams.video[0].width, container.streams.video[0].height) == (640, 360)


def test_a_still_is_the_frame_at_its_time_even_before_the_keyframe_of_an_open_group(tmp_path):
    source = converted(tmp_path, "-x264-params", "open-gop=1:keyint=24:bframes=3:b-adapt=0:scenecut=0")
    indexes = [0, 20, 21, 23, 24, 25, 47, 99]
    images = [still(Shot(source, Span(1, index * FRAME, index * FRAME + 1), []), (160, 160)) for index in indexes]
    assert [frame_number(np.array(image.convert("L"))) for image in images] == indexes
    assert images[0].size == (160, 90)
