import os

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw

from annotations.segments import SECOND, Span
from indexer.media import second_look
from indexer.media.cutting import cut
from indexer.media.shots import Shot, still
from inference.screening.covers import Box, Cover
from inference.screening.text_pass import TextPass
from inference.video.probing import index_packets
from inference.video.sampling import sample_frames
from tests.factories import numbered_video
from tests.indexer.library.helpers import frames

FRAME = SECOND // 25
CARD = range(55, 62)  # its frames, none of which is a sample of the whole video
BANNER = Box(0, 0, 1, 0.25)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Four seconds of drifting red, with a white banner throughout and a white name card for a moment."""
    file = tmp_path_factory.mktemp("text") / "recording.ts"
    with av.open(file, "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "ultrafast", "g": "25"})
        stream.width, stream.height, stream.pix_fmt = 320, 180, "yuv420p"
        for index in range(100):
            red = np.full((180, 320, 3), 60, np.uint8)
            red[..., 0] = 150 + 40 * np.sin(np.arange(320) / 30 + index / 5)
            draw = ImageDraw.Draw(picture := Image.fromarray(red))
            draw.text((20, 10), f"MRN 48151623  10:42:0{index // 25}", font_size=13)
            if index in CARD:
                draw.text((120, 110), "Margaret Holloway", font_size=16)
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return file


def shot_of(file, first, last, **more):
    span = Span(1, first * FRAME, last * FRAME)
    return Shot(file, span, [], endoscopic=False, origin_us=index_packets(file).start_us, **more)


def pictures(file):
    with av.open(file) as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


def has_white(pictures):
    return (pictures[..., 1] > 140).any(axis=(-1, -2))


def test_text_is_covered_from_its_first_frame_to_its_last_and_little_else_is(recording, tmp_path):
    assert has_white(pictures(recording)[:, 90:]).nonzero()[0].tolist() == list(CARD)
    text = TextPass(recording)
    for frame in sample_frames(recording, index_packets(recording), SECOND, 180):
        text.add(frame)
    [banner] = text.covers()
    assert (banner.start_us, banner.end_us, banner.box & BANNER) == (0, 4 * SECOND, banner.box)

    [found] = cut([shot_of(recording, 0, 100, covers=[banner])], tmp_path / "a.mp4")
    result = pictures(tmp_path / "a.mp4")
    assert len(result) == 100
    assert not has_white(result).any()
    assert result[0, 45:, :, 0].min() > 90
    [card] = found.covers  # the banner is no news, though its box is a little different this time
    assert SECOND // 2 < card.start_us < CARD.start * FRAME
    assert card.box.area < 0.15


def test_text_in_the_last_frame_of_a_cut_or_in_a_still_is_covered_unless_it_is_exempt(recording, tmp_path):
    exempt = [Cover(BANNER, 0, 4 * SECOND)]
    cut([shot_of(recording, 50, CARD.start + 1, exempt=exempt)], tmp_path / "a.mp4")
    picture = np.asarray(still(shot_of(recording, CARD.start, 100, exempt=exempt), (480, 270)))
    for result in (pictures(tmp_path / "a.mp4"), picture[None]):
        assert has_white(result[:, :45]).all()
        assert not has_white(result[:, 45:]).any()
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_a_faint_word_in_the_row_of_a_menu_is_covered_with_it(sample_data):
    video = sample_data / "cholec80/chole-04/chole-04_VID001.mp4"
    picture = np.asarray(still(shot_of(video, 356 * 25, 357 * 25), (480, 270)))
    assert not picture[Box(0.57, 0.965, 0.72, 0.995).pixels(picture)].any()


def test_a_cover_keeps_its_place_on_a_larger_canvas_and_a_missing_part_keeps_its_length(recording, tmp_path):
    with av.open(wide := tmp_path / "wide.mp4", "w") as container:
        stream = container.add_stream("libx264", 25, width=2000, height=180)
        container.mux([*stream.encode(av.VideoFrame.from_image(Image.new("RGB", (2000, 180)))), *stream.encode()])
    left_half = Cover(Box(0, 0, 0.5, 1), FRAME, 2 * FRAME)
    shots = [shot_of(recording, 0, 3, covers=[left_half]), Shot(None, Span(2, 0, 2 * SECOND), []), shot_of(wide, 0, 1)]
    cut(shots, tmp_path / "a.mp4", limit=None, screen=False)
    lit = [np.flatnonzero(picture[90, :, 0] > 60) for picture in pictures(tmp_path / "a.mp4")]
    assert [(each[0], len(each)) for each in lit[:3]] == [(840, 320), (1000, 160), (840, 320)]
    with av.open(tmp_path / "a.mp4") as container:
        assert container.duration == 2 * SECOND + 4 * FRAME


def test_a_glimpse_is_hidden_with_a_margin_except_where_somebody_watched(tmp_path, monkeypatch):
    monkeypatch.setattr(second_look.GlimpseWatch, "is_outside", lambda _, frame, at_us: at_us in (SECOND, 3 * SECOND))
    shot = Shot(numbered_video(4), Span(1, 0, 4 * SECOND), [], watched=[Span(1, 30 * FRAME, 4 * SECOND)])
    [found] = cut([shot], tmp_path / "a.mp4")
    assert found.out_of_body == [Span(1, SECOND // 2, 30 * FRAME)]
    assert frames(tmp_path / "a.mp4") == [None if 12 <= index < 30 else (0, index) for index in range(100)]
