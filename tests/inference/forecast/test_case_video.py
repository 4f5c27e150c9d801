import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.forecast.case_video import SECOND, CaseVideo, VideoPart
from inference.forecast.examples import all_examples, rebalanced, true_log_odds
from inference.forecast.sampled_scoring import sample_moments
from inference.video.probing import probe
from tests.factories import frame_number, numbered_video
from tests.inference.forecast.toys import numbered_case, recording, routine


@pytest.fixture(scope="module")
def two_reels(tmp_path_factory):
    """An MP4 of 20.5 s, then a transport stream, which has no index and does not start at zero."""
    source, stream_file = numbered_video(20.5, rate=10), tmp_path_factory.mktemp("numbered_case") / "second.ts"
    with av.open(source) as original, av.open(stream_file, "w") as copy:
        stream = copy.add_stream_from_template(original.streams.video[0])
        for packet in original.demux():
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    join = round(20.5 * SECOND)
    parts = [VideoPart(source, 0, join), VideoPart(stream_file, join, 2 * join, probe(stream_file).start_us)]
    return CaseVideo(recording(np.zeros(41, int)), parts, np.ones(41, bool))


@settings(max_examples=20)
@given(st.lists(st.integers(0, 40), min_size=1, max_size=5))
def test_each_second_gets_the_frame_that_is_on_screen(two_reels, seconds):
    frames = two_reels.frames(seconds, (90, 160))
    assert [frame_number(frame[..., 0]) for frame in frames] == [10 * second % 205 for second in seconds]


def test_rebalanced_examples_are_half_changes_and_avoid_what_is_not_usable():
    case = numbered_case(routine(0, 80))
    case.usable[30:40] = False
    examples = all_examples([case], [1, 5])
    assert not np.isin([examples.second, examples.second + examples.size], range(30, 40)).any()
    drawn = rebalanced(examples, 4000, np.random.default_rng(0))
    for size in (1, 5):
        assert (drawn.before != drawn.after)[drawn.size == size].mean() == pytest.approx(0.5, abs=0.04)
    assert np.exp(true_log_odds(examples, 1)) == pytest.approx(0.11, abs=0.04)


def test_balanced_moments_are_half_changes():
    case = numbered_case(routine(0, 80))
    ((_, moments),) = sample_moments([case], [1, 5], 20, 0, balanced=True)
    assert (len(moments), (case.recording.labels[moments] != case.recording.labels[moments + 5]).sum()) == (20, 10)
