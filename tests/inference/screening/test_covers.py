import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from inference.screening.covers import Box, Cover, boxes_during, paint, without

sides = st.lists(st.integers(0, 8), min_size=2, max_size=2, unique=True).map(sorted)
covers = st.lists(
    st.builds(lambda x, y, time: Cover(Box(x[0] / 8, y[0] / 8, x[1] / 8, y[1] / 8), *time), sides, sides, sides),
    max_size=3,
)


def blacked(covers):
    frames = np.ones((8, 8, 8), bool)
    for time, frame in enumerate(frames):
        paint(frame, boxes_during(covers, time, time + 1))
    return ~frames


@given(covers, covers)
def test_an_exemption_uncovers_its_own_place_and_time_and_no_more(found, exempt):
    assert (blacked(without(found, exempt)) == blacked(found) & ~blacked(exempt)).all()


def test_a_pixel_that_a_box_only_touches_is_painted():
    image = np.ones((4, 4), int)
    paint(image, [Box(0.24, 0.49, 0.51, 2)])
    assert image.tolist() == [[1, 1, 1, 1], [0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 1]]
