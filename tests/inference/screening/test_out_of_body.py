from itertools import islice

import av
import cv2
import numpy as np
import pytest

from inference import hub
from inference.errors import InferenceError
from inference.features.cache import CacheEntry
from inference.features.extraction import load_features
from inference.progress import silent
from inference.screening import scene
from inference.screening.asking import odds_of_frames, outside_runs
from inference.screening.glimpses import GlimpseWatch
from inference.screening.looks import first_looks
from inference.screening.out_of_body import SPEC, Findings, find_out_of_body, findings_file
from inference.screening.seen_frames import SeenFrames
from inference.video.probing import SECOND, index_packets
from inference.video.sampling import SampledFrame, moments_shown

INSIDE, DOUBTFUL, OUTSIDE = -8.0, -4.2, 3.0


def pictures(video, count, step=1):
    with av.open(video) as container:
        frames = islice(container.decode(video=0), 0, count * step, step)
        return [frame.reformat(320, 180, "rgb24").to_ndarray() for frame in frames]


def write(path, images, rate, options=None):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=rate, options={"preset": "ultrafast", **(options or {})})
        stream.height, stream.width, _ = images[0].shape
        for image in [*map(av.VideoFrame.from_ndarray, images), None]:
            container.mux(stream.encode(image))
    return path


@pytest.mark.parametrize("seed", range(8))
def test_every_scene_is_judged_however_rare_or_common_with_few_questions(seed):
    random = np.random.default_rng(seed)
    answers = random.choice([INSIDE, OUTSIDE], 12, p=[(seed + 0.5) / 8, 1 - (seed + 0.5) / 8])
    scenes = np.repeat(random.integers(12, size=20), random.choice([1, 2, 60, 400], 20))
    features = np.eye(12)[scenes] + random.normal(0, 0.02, (len(scenes), 12))
    asked = []

    def ask(frames):
        asked.extend(frames)
        return answers[scenes[frames]]

    np.testing.assert_array_equal(odds_of_frames(features, ask) > 0, answers[scenes] > 0)
    assert len(set(asked)) == len(asked) < 70


def test_the_frames_beside_a_stretch_answer_for_themselves_even_if_they_look_inside():
    answers = np.array([INSIDE, DOUBTFUL, INSIDE, INSIDE, DOUBTFUL, OUTSIDE, DOUBTFUL, DOUBTFUL, INSIDE, INSIDE])
    features = np.eye(3)[[0, 1, 0, 0, 0, 2, 0, 0, 0, 0]]
    features[[4, 6, 7], 1] = 0.45  # near enough to the first frame to take its answer
    assert outside_runs(odds_of_frames(features, answers.take)) == [(4, 8)]


def test_a_frame_like_no_other_is_hidden_only_beside_a_stretch():
    answers = np.array([INSIDE, INSIDE, INSIDE, INSIDE, OUTSIDE, INSIDE])
    assert outside_runs(odds_of_frames(np.eye(4)[[0, 1, 0, 2, 3, 0]], answers.take)) == [(3, 5)]


@pytest.fixture
def asked(monkeypatch):
    """The questions to a scene model for which blue is outside."""
    asked = []

    def blue_is_outside(views):
        asked.append(views)
        return np.where(views[..., 2].mean(axis=(1, 2)) > 100, OUTSIDE, INSIDE)

    monkeypatch.setattr(scene, "odds_outside", blue_is_outside)
    return asked


def test_ordinary_frames_raise_no_question_and_one_odd_frame_does(asked):
    colours = [(30, 30, 150) if number == 20 else (150 + number // 4, 30, 30) for number in range(50)]
    frames = [av.VideoFrame.from_ndarray(np.full((36, 64, 3), colour, np.uint8)) for colour in colours]
    watch = GlimpseWatch()
    assert [number for number, frame in enumerate(frames) if watch.is_outside(frame, number * 40_000)] == [20]
    assert [stretch.start_us for stretch in watch.stretches] == [800_000]
    assert len(asked) == 2


def test_a_model_that_cannot_be_had_is_an_error_that_says_what_to_do(monkeypatch, tmp_path):
    def refuse(*_):
        raise ConnectionError

    monkeypatch.setattr(hub, "hf_hub_download", refuse)
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(scene, "_loaded", scene._loaded.__wrapped__)
    monkeypatch.setenv(hub.ENCODERS_VARIABLE, str(tmp_path))
    views = np.zeros((1, 160, 224, 3), np.uint8)
    with pytest.raises(InferenceError, match=r"tokenizer.json from https://.*SCOPELINE_ENCODERS"):
        scene.odds_outside(views)
    (folder := tmp_path / scene.MODEL.name).mkdir()
    with pytest.raises(InferenceError, match="has no open_clip_model"):
        scene.odds_outside(views)
    for file in scene.MODEL.files:
        (folder / file).write_text("cut short")
    with pytest.raises(InferenceError, match="could not be loaded"):
        scene.odds_outside(views)


def test_real_video_is_screened_whole_and_again_for_a_glimpse(sample_data, tmp_path):
    inside = pictures(sample_data / "clips/full-frame-1080p.mp4", 3, step=5)
    outside = pictures(sample_data / "handwash/wash-02/wash-02.mp4", 2, step=30)
    green = [image[..., [1, 0, 2]].copy() for image in inside]
    video, seen = write(tmp_path / "part.mp4", [*inside, *outside, *green], rate=1), []

    for _ in ("encoding", "with cached features"):
        findings = find_out_of_body(video, "hash", tmp_path, on_frame=seen.append)
        assert [(each.start_us, each.end_us) for each in findings.stretches] == [(3 * SECOND, 5 * SECOND)]
    assert len(seen) == 16
    video.unlink()
    assert len(load_features(video, "hash", SPEC, tmp_path)) == 8

    saved = Findings.load(findings_file(tmp_path, "hash"))
    assert saved.stretches == findings.stretches
    watch, frames = GlimpseWatch(saved), map(av.VideoFrame.from_ndarray, [inside[0], outside[0], inside[1]])
    assert [watch.is_outside(frame, number * 40_000) for number, frame in enumerate(frames)] == [False, True, False]


def recording(path, outside, options, frames=400):
    """Moving red tissue, but blue during the `outside` frames, with a keyframe every two."""
    random = np.random.default_rng(0)
    tissue = cv2.resize(random.integers(90, size=(18, 120, 3), dtype=np.uint8), (600, 90))
    room = random.integers(90, size=(3, 20, 3), dtype=np.uint8).repeat(30, axis=0).repeat(30, axis=1)
    scenes = tissue + np.uint8([150, 0, 0]), room + np.uint8([0, 0, 150])
    images = [scenes[number in outside][:, number : number + 160].copy() for number in range(frames)]
    return write(path, images, 25, {"x264-params": f"keyint=50:scenecut=0:{options}"})


@pytest.mark.parametrize(
    ("outside", "stretches"),
    [(range(108, 135), [(4, 5)]), (range(140, 320), [(6, 13)]), (range(198, 204), [(8, 9)])],
    ids=["between keyframes", "across them", "at one alone"],
)
def test_keyframes_stand_in_only_where_nothing_happens(tmp_path, asked, outside, stretches):
    video, seen = recording(tmp_path / "part.mp4", outside, "bitrate=200"), []
    findings = find_out_of_body(video, "hash", tmp_path, on_frame=seen.append)
    assert [(each.start_us / SECOND, each.end_us / SECOND) for each in findings.stretches] == stretches
    assert len(seen) < sum(frame.samples for frame in seen) == 16
    assert CacheEntry(SPEC, tmp_path, "hash").is_rough
    assert find_out_of_body(video, "hash", tmp_path).stretches == findings.stretches


def test_every_sample_is_looked_at_in_a_stream_whose_frames_are_padded_to_one_size(tmp_path):
    padded = "bitrate=500:vbv-maxrate=500:vbv-bufsize=20:nal-hrd=cbr"
    index = index_packets(recording(tmp_path / "part.mkv", range(108, 135), padded))
    np.testing.assert_array_equal(first_looks(index, SECOND), moments_shown(index, SECOND))


def test_the_last_second_has_its_own_frame_since_no_keyframe_follows_it(tmp_path):
    index = index_packets(recording(tmp_path / "part.mp4", [], "bitrate=200", frames=374))
    assert (first_looks(index, SECOND)[-2:] / SECOND).tolist() == [14, 14.5]


def test_a_frame_that_was_found_outside_stays_so_when_more_have_been_seen(asked):
    frames, red, blue = SeenFrames(), np.full((36, 64, 3), (150, 0, 0), np.uint8), np.full((36, 64, 3), 150, np.uint8)
    frames.add(SampledFrame(blue, 2 * SECOND, 1))
    assert frames.odds(np.ones((1, 4)), silent).tolist() == [OUTSIDE]
    for second in (0, 1):
        frames.add(SampledFrame(red, second * SECOND, 1))
    assert frames.odds(np.ones((3, 4)), silent).tolist() == [INSIDE, INSIDE, OUTSIDE]
