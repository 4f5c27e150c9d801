import numpy as np
import pytest

from inference.progress import silent
from inference.video.probing import index_packets
from inference.video.sampling import sample_frames
from inference.video.thumbnails import SECOND, Sheet, SheetLayout, decode_sheet
from tests.inference.videos import HEIGHT, number_on, write_numbered

RATE, DURATION = 10, 100 * SECOND


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    file = tmp_path_factory.mktemp("thumbnails") / "a.mp4"
    return write_numbered(file, 1000, rate=RATE, options={"x264-params": "keyint=47:scenecut=0"})


def fed(video, interval_us):
    sheet = Sheet(DURATION, interval_us)
    for frame in sample_frames(video, index_packets(video), interval_us, HEIGHT):
        sheet.add(frame)
    return sheet


@pytest.mark.parametrize("interval_us", [None, 200_000, SECOND, 3 * SECOND])
def test_each_thumbnail_is_near_its_middle(video, interval_us):
    sheet, layout = fed(video, interval_us) if interval_us else decode_sheet(video, silent), SheetLayout.of(DURATION)
    assert sheet.is_full
    for index in range(layout.count):
        shown_us = number_on(np.array(sheet.image.crop(layout.box(index)))) * SECOND / RATE
        assert abs(shown_us - layout.middle_us(index)) <= (interval_us or layout.interval_us / 2) + SECOND / RATE


def test_samples_that_are_too_far_apart_make_no_sheet(video):
    assert not fed(video, 10 * SECOND).is_full


def test_a_frame_that_stays_on_screen_through_a_pause_does_not_fill_it(tmp_path):
    video = write_numbered(
        tmp_path / "a.mp4", 200, rate=RATE, ticks=[*range(100), *range(900, 1000)], options={"bf": "0"}
    )
    sheet, layout = decode_sheet(video, silent), SheetLayout.of(DURATION)
    shown = [layout.middle_us(index) for index in range(layout.count) if sheet.image.crop(layout.box(index)).getbbox()]
    assert len(shown) >= 6
    assert not any(14 * SECOND < middle < 86 * SECOND for middle in shown)
