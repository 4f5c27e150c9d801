"""On a tiny Qwen2.5-VL with random weights, and on the real SmolVLM."""

import numpy as np
import pytest
import torch
from PIL import Image

from benchmarks.forecast import vlm_step_seconds
from inference.errors import InferenceError
from inference.forecast.loop import at_horizons, roll
from inference.forecast.pretrained import trainable
from inference.forecast.schedule import Schedule
from inference.forecast.vlm import lora_fit
from inference.forecast.vlm.agents import VlmForecaster
from inference.forecast.vlm.scorer import Question, Scorer
from tests.inference.forecast.toys import TREE, numbered_case, tiny_qwen

SCHEDULE = Schedule((1, 3), (1, 1))


@pytest.fixture
def qwen():
    return tiny_qwen()


@pytest.fixture
def smolvlm():
    return Scorer.load("HuggingFaceTB/SmolVLM-256M-Instruct")


@pytest.mark.parametrize("model", ["qwen", "smolvlm"])
@torch.inference_mode()
def test_batched_scores_equal_those_of_reading_everything_afresh(request, model):
    scorer, image = request.getfixturevalue(model), numbered_case([0]).frames([0], (252, 448))[0]
    seen = scorer.look(image)
    scorer.score(seen, "Something else.\n", [Question("Which?", ["One"])])  # must leave the image's cache as it was
    questions = [Question("What comes?", ["Same state", "New task"]), Question("Next phase of all?", ["Setup"])]
    scores = scorer.score(seen, "Think ahead.\n", questions)

    inputs = scorer._processor(text=[scorer._opening], images=[Image.fromarray(image)], return_tensors="pt")
    answer = scorer._tokens(" New task.")
    pieces = [scorer._tokens("Think ahead.\n"), scorer._tokens(f"What comes?{scorer._closing}"), answer]
    added = torch.cat(pieces)[None]
    tails = {"input_ids": added, "attention_mask": torch.ones_like(added), "mm_token_type_ids": torch.zeros_like(added)}
    whole = {name: torch.cat([value, tails[name]], 1) if name in tails else value for name, value in inputs.items()}
    logits = scorer._run(**whole).logits[0, -len(answer) - 1 : -1].float()
    assert [len(each) for each in scores] == [2, 1]
    assert float(scores[0][1]) == pytest.approx(
        float(logits.log_softmax(-1).gather(1, answer[:, None]).sum()), rel=0.02
    )


def test_a_decision_step_encodes_the_image_once(qwen):
    calls = []
    qwen.model.model.visual.register_forward_hook(lambda *_: calls.append(1))
    assert vlm_step_seconds(qwen, TREE) > 0
    assert len(calls) == 5  # one for each repetition


def test_lora_learns_what_follows_and_is_saved_alone(monkeypatch, tmp_path):
    monkeypatch.setattr(Scorer, "load", lambda name: tiny_qwen())
    monkeypatch.setattr(lora_fit, "LEARNING_RATE", 5e-3)
    case = numbered_case(np.tile(np.repeat([0, 4], 10), 4))
    model = lora_fit.fit_vlm("tiny", [case], TREE, SCHEDULE, updates=25)
    assert all("lora" in name and "visual" not in name for name in trainable(model.scorer.model))

    def forecast(forecaster):
        return at_horizons(roll(forecaster.agents_at(case, 5), TREE, SCHEDULE, np.array([0])), SCHEDULE)[0]

    after = forecast(model)
    assert after.sum(axis=1) == pytest.approx(1)
    assert 0.7 < after[0, 0] < 0.97  # one second in ten is a change, though half of the examples were
    assert after[0, 4] > 0.6 * (1 - after[0, 0])
    model.save(tmp_path / "vlm", {})
    assert forecast(VlmForecaster.load(tmp_path / "vlm")) == pytest.approx(after)


def test_a_folder_without_a_model_is_refused_by_name(tmp_path):
    with pytest.raises(InferenceError, match=f"{tmp_path.name} could not be loaded"):
        Scorer.load(str(tmp_path))
