"""The collage generator, with the real encoder on drawn instruments over drawn tissue."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.forecast.case_video import CaseVideo
from inference.forecast.generation.collage.fitting import CASES_OF_A_NAME, enough_of, fit_collage
from inference.forecast.generation.collage.generator import CollageGenerator
from inference.forecast.generation.collage.instruments import Instrument
from inference.forecast.generation.collage.masks import SIZE, spread
from inference.forecast.generation.text_scores import Wording
from inference.forecast.tree import Tree
from tests.inference.forecast.toys import recording

TREE = Tree([("Early", "nothing"), ("Early", "blue"), ("Early", "green"), ("Late", "green"), ("Late", "never filmed")])
NOTHING, BLUE, GREEN, GREEN_LATER, NEVER_FILMED = range(5)
TIPS = {BLUE: (70, 90, 230), GREEN: (70, 200, 110)}


def tissue(patient):
    noise = cv2.resize(np.random.default_rng(patient).random((24, 40)), SIZE[::-1], interpolation=cv2.INTER_CUBIC)
    return (np.array([120, 30, 35]) + noise[..., None] * [90, 45, 25]).astype(np.uint8)


class Drawn(CaseVideo):
    def frames(self, seconds, size):
        assert self.usable[seconds].all()
        return np.stack([self._frame(second) for second in seconds])

    def _frame(self, second):
        frame, label = tissue(self.id), self.recording.labels[second]
        if label in TIPS:
            tip, base = (280 + 3 * second % 40, 170), (700, 60 if label == BLUE else 300)
            cv2.line(frame, tip, base, (165, 165, 165), 64)
            cv2.circle(frame, tip, 40, TIPS[label], -1)
        return frame


def drawn_case(number, labels=(NOTHING, BLUE, GREEN)):
    labels = np.repeat(labels, 12)
    return Drawn(recording(labels), [], np.arange(len(labels)) != 5, number)


def share_like(image, colour):
    return (np.abs(image.astype(int) - colour).max(axis=-1) < 45).mean()


@pytest.fixture(scope="module")
def generator(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collage") / "saved"
    fit_collage([drawn_case(1), drawn_case(2)], TREE).save(folder, {})
    return CollageGenerator.load(folder)


def test_the_new_instrument_takes_the_place_of_the_old_in_this_patient(generator):
    case = drawn_case(1)
    case.usable[14:] = False  # the future may not be read, any more than what is hidden
    scene = generator.scene(case, 13, BLUE)
    swapped, emptied = (scene.draw(scene.frame, 1, state) for state in (GREEN, NOTHING))
    assert swapped.precedent.case == 2
    assert share_like(swapped.image, TIPS[GREEN]) > 0.01
    assert share_like(swapped.image, TIPS[BLUE]) == 0 < share_like(scene.frame, TIPS[BLUE])
    assert (swapped.image == scene.frame).all(axis=-1).mean() > 0.5
    # An earlier frame shows what the instrument hid.
    assert np.abs(emptied.image.astype(int) - tissue(1)).mean() < 1
    assert scene.draw(swapped.image, 5, GREEN_LATER) is swapped
    assert scene.draw(swapped.image, 5, BLUE).image is scene.frame
    assert scene.draw(scene.frame, 1, NEVER_FILMED) is None


def test_nothing_is_borrowed_from_the_same_operation_under_another_name(generator):
    for twin, other in ((1, 2), (2, 1)):
        scene = generator.scene(replace(drawn_case(3), twins=[twin]), 13, BLUE)
        assert scene.draw(scene.frame, 1, GREEN).precedent.case == other


def test_a_black_frame_is_no_trouble(generator, monkeypatch):
    monkeypatch.setattr(Drawn, "_frame", lambda self, second: np.zeros((*SIZE, 3), np.uint8))
    scene = generator.scene(drawn_case(3), 12, BLUE)
    assert not scene.draw(scene.frame, 1, GREEN).image.any()


def test_a_tip_that_has_barely_entered_does_not_cover_the_picture():
    chances = np.zeros((14, 25), np.float32)
    chances[5:8, -1] = 1
    assert 0 < Instrument(chances, np.ones(SIZE, bool)).extent.mean() < 0.05


def test_an_old_case_is_used_only_for_what_the_newer_ones_lack():
    cases = [drawn_case(number, [GREEN if number == 0 else BLUE]) for number in range(CASES_OF_A_NAME + 3)]
    assert [case.id for case in enough_of(cases, TREE)] == [0, *range(3, len(cases))]


@settings(max_examples=20, deadline=None)
@given(st.integers(0, 999), st.integers(1, 40), st.integers(1, 40))
def test_spreading_keeps_what_is_known_and_stays_within_it(seed, height, width):
    random = np.random.default_rng(seed)
    values, known = random.random((height + 2, width + 2, 3), np.float32), random.random((height + 2, width + 2)) < 0.2
    known[0, 0] = True
    filled = spread(np.where(known[..., None], values, np.float32(99)), known)
    assert filled[known] == pytest.approx(values[known])
    assert values[known].min() - 1e-4 <= filled.min() <= filled.max() <= values[known].max() + 1e-4


def test_pictures_score_higher_against_their_own_names():
    wording = Wording(Tree([("A", "a blue circle"), ("A", "a green square"), ("A", "長" * 200)]))
    white = np.full((224, 224, 3), 255, np.uint8)
    pictures = [
        cv2.circle(white.copy(), (112, 112), 70, (30, 60, 255), -1),
        cv2.rectangle(white.copy(), (50, 50), (170, 170), (30, 180, 30), -1),
    ]
    right, wrong = (wording.scores(pictures, np.array(states)) for states in ([0, 1], [1, 0]))
    assert (right["r_precision"], wrong["r_precision"]) == (1, 0)
    assert right["clip_score"] > wrong["clip_score"]
