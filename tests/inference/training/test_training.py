import json
from dataclasses import replace

import numpy as np
import pytest

from inference.decoding.evidence import decode
from inference.errors import InferenceError
from inference.evaluation.metrics import accuracy
from inference.features.spec import FeatureSpec
from inference.folds import split
from inference.model import Model
from inference.recording import UNLABELLED, Recording, runs
from inference.training.cross_validation import cross_validate
from inference.training.recipe import Recipe
from tests.inference.cases import BLEED, CUT, FEATURES, NEVER_SEEN, PATHS, SETUP, SUTURE, generated_case

SPEC = FeatureSpec()
train = Recipe().train
NEW_CASES = [generated_case(number) for number in (10, 11, 12)]


class CancelledError(Exception):
    pass


@pytest.fixture(scope="module")
def model():
    return train([generated_case(number) for number in range(4)], PATHS, SPEC)


def labels_of(model, features):
    return decode(model.predict(features)).predicted


@pytest.mark.parametrize("case", NEW_CASES)
def test_a_new_patient_is_labelled_with_short_actions_and_the_rare_event(model, case):
    labels = labels_of(model, case.features)
    assert accuracy(case.labels, labels) > 0.93
    assert all(label in labels[start:end] for label, start, end in zip(*runs(case.labels), strict=True))
    assert BLEED in labels
    assert NEVER_SEEN not in labels


def test_an_excerpt_from_within_one_phase_keeps_that_phase(model):
    assert (labels_of(model, NEW_CASES[0].features[-25:-5]) == SUTURE).all()


def test_another_kind_of_recording_is_flagged(model):
    assert not any(model.predict(case.features).unfamiliar for case in NEW_CASES)
    assert model.predict(np.random.default_rng(5).normal(size=(100, FEATURES))).unfamiliar


def test_features_of_another_encoder_are_refused(model):
    with pytest.raises(InferenceError, match=SPEC.encoder):
        model.predict(np.zeros((10, FEATURES + 1)))


def test_scores_cover_every_case_and_level(model):
    assert [case["name"] for case in model.scores["cases"]] == [f"case-{number}" for number in range(4)]
    assert len(model.scores["levels"]) == 3
    assert min(model.scores[name] for name in ("accuracy", "macro_f1", "edit")) > 0.8


def test_a_saved_model_predicts_the_same(model, tmp_path):
    model.save(tmp_path / "v1", {"revisions": [3]})
    loaded = Model.load(tmp_path / "v1")
    assert (loaded.paths, loaded.spec, loaded.scores) == (PATHS, SPEC, model.scores)
    expected, actual = (decode(each.predict(NEW_CASES[0].features)).posterior for each in (model, loaded))
    np.testing.assert_array_equal(actual, expected)
    assert json.loads((tmp_path / "v1/model.json").read_text())["provenance"] == {"revisions": [3]}
    with pytest.raises(InferenceError, match="never overwritten"):
        model.save(tmp_path / "v1", {})


def test_a_failed_save_leaves_nothing(model, tmp_path):
    with pytest.raises(TypeError):
        model.save(tmp_path / "v1", {"not JSON": object()})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", "x", "damaged"),
        ("model.json", "[", "damaged"),
        ("model.json", '{"format_version": 9}', "9"),
    ],
)
def test_an_unreadable_model_is_refused(model, tmp_path, file, content, message):
    model.save(tmp_path / "v1", {})
    (tmp_path / "v1" / file).write_text(content)
    with pytest.raises(InferenceError, match=f"v1 .*{message}"):
        Model.load(tmp_path / "v1")


def test_one_tiny_case_with_gaps_is_enough_and_the_seed_decides_the_result():
    case = generated_case(0, noise=0.3)
    tiny = Recording("tiny", case.features[::4], np.where(np.arange(len(case.labels)) % 5, case.labels, -1)[::4])
    first, again, other = (Recipe(seed=seed).train([tiny], PATHS, SPEC) for seed in (1, 1, 2))
    assert first.scores == {}
    assert accuracy(tiny.labels, labels_of(first, tiny.features)) > 0.9
    evidence = [model.predict(tiny.features).levels[0].log_likelihood for model in (first, again, other)]
    np.testing.assert_array_equal(evidence[0], evidence[1])
    assert not np.array_equal(evidence[0], evidence[2])


@pytest.mark.parametrize("samples", [1, 70])
def test_a_single_label_on_a_still_picture_gives_that_label(samples):
    case = Recording("still", np.ones((samples, 4)), np.zeros(samples, dtype=int))
    decoding = decode(train([case], [("Only",)], SPEC).predict(case.features))
    np.testing.assert_array_equal(decoding.posterior, np.ones((samples, 1)))


def test_scores_are_poor_when_only_memorising_could_make_them_good():
    random = np.random.default_rng(0)
    cases = []
    for name in "ab":
        labels = random.permutation(5).repeat(20)
        cases.append(Recording(name, random.normal(size=(5, FEATURES))[labels], labels))
    model = train(cases, PATHS, SPEC)
    assert accuracy(cases[0].labels, labels_of(model, cases[0].features)) > 0.9
    assert model.scores["accuracy"] < 0.5
    assert cross_validate(cases, PATHS, SPEC)["accuracy"] < 0.5


def test_cross_validation_reports_each_case_with_steady_progress():
    fractions = []
    cases = [generated_case(number) for number in range(2)]
    scores = cross_validate(cases, PATHS, SPEC, progress=lambda fraction, _: fractions.append(fraction))
    assert json.loads(json.dumps(scores)) == scores
    assert scores["accuracy"] == pytest.approx(np.mean([case["accuracy"] for case in scores["cases"]]))
    assert scores["accuracy"] > 0.85
    assert fractions == sorted(fractions)
    assert 0 <= fractions[0] < fractions[-1] <= 1


def test_every_case_is_held_out_once_and_never_trains_its_own_fold():
    cases = [generated_case(number) for number in range(7)]
    folds = split(cases, 3)
    assert sorted(case.name for _, held_out in folds for case in held_out) == [case.name for case in cases]
    assert all(set(training) == set(cases) - set(held_out) for training, held_out in folds)


def test_training_can_be_cancelled():
    def cancel(fraction, text):
        raise CancelledError

    with pytest.raises(CancelledError):
        train(NEW_CASES, PATHS, SPEC, progress=cancel)


def test_bad_training_sets_are_refused_with_the_cause():
    case = NEW_CASES[0]
    unlabelled = replace(case, labels=np.full_like(case.labels, UNLABELLED))
    with pytest.raises(InferenceError, match="no labels"):
        train([unlabelled], PATHS, SPEC)
    with pytest.raises(InferenceError, match="at least two cases"):
        cross_validate([case, unlabelled], PATHS, SPEC)
    with pytest.raises(InferenceError, match="case-10 has a label that is not in the taxonomy"):
        train([case], PATHS[:2], SPEC)
    with pytest.raises(InferenceError, match="case-10 do not match"):
        train([replace(case, labels=case.labels[1:])], PATHS, SPEC)
    with pytest.raises(InferenceError, match="not finite for case-10"):
        train([replace(case, features=case.features * np.inf)], PATHS, SPEC)


def test_timelines_without_video_teach_the_order_of_labels():
    look = np.random.default_rng(0).normal(size=(2, FEATURES))
    # The two ends look alike, so only the order tells them apart.
    with_video = Recording("with_video", look[np.repeat([0, 1, 0], 40)], np.repeat([SETUP, CUT, SUTURE], 40))
    backwards = with_video.labels[::-1]
    alone, taught = (Recipe(more_timelines=more).train([with_video], PATHS, SPEC) for more in ([], [backwards] * 30))
    assert accuracy(with_video.labels, labels_of(alone, with_video.features)) > 0.9
    assert accuracy(backwards, labels_of(taught, with_video.features)) > 0.9
