"""Asking an image-text model to rate given answers, instead of letting it write one."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import torch
from peft import LoraConfig, inject_adapter_in_model
from PIL import Image as Pillow
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForImageTextToText, AutoProcessor

from inference.devices import best_device, frozen_dtype, half_precision
from inference.forecast.loop import Image
from inference.forecast.pretrained import from_pretrained, trainable

ANSWERS_PER_BATCH = 128
LORA_RANK = 16
# The language model's attention. The vision tower stays as it is.
LORA_TARGETS = r"(?!.*vis(ion|ual)).*\.(q_proj|k_proj|v_proj|o_proj|qkv_proj)"
PLACEHOLDER = "<<question>>"

Cache = Any  # the keys and values of everything that the model has read so far


@dataclass(frozen=True)
class Question:
    text: str
    answers: Sequence[str]


class Scorer:
    """The image is encoded once. Whatever follows it continues from a copy of its cache."""

    def __init__(self, model: Any, processor: Any) -> None:
        adapter = LoraConfig(r=LORA_RANK, lora_alpha=2 * LORA_RANK, target_modules=LORA_TARGETS)
        self.model: Any = inject_adapter_in_model(adapter, model).eval()
        for parameter in trainable(self.model).values():
            parameter.data = parameter.data.float()  # small updates vanish in 16 bits
        self._processor = processor
        message = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PLACEHOLDER}]}
        self._opening, self._closing = processor.apply_chat_template([message], add_generation_prompt=True).split(
            PLACEHOLDER
        )
        if hasattr(processor.image_processor, "do_image_splitting"):
            processor.image_processor.do_image_splitting = False  # a small frame needs one tile, not seventeen

    @classmethod
    def load(cls, name: str) -> Self:
        options = {"dtype": frozen_dtype(), "use_safetensors": True}
        model = from_pretrained(AutoModelForImageTextToText.from_pretrained, name, **options)
        return cls(model.to(best_device()), from_pretrained(AutoProcessor.from_pretrained, name))

    def look(self, image: Image) -> Cache:
        inputs = self._processor(
            text=[self._opening], images=[Pillow.fromarray(image)], add_special_tokens=False, return_tensors="pt"
        )
        return self._run(**inputs.to(self.model.device), logits_to_keep=1).cache

    def score(self, seen: Cache, context: str, questions: Sequence[Question]) -> list[Tensor]:
        """The log-likelihood of each question's answers, given the image and the context."""
        context_ids = self._tokens(context)[None].to(self.model.device)
        read = self._run(input_ids=context_ids, cache=_branch(seen, 1), logits_to_keep=1).cache
        # The full stop ends the answer, so that a name is not favoured for being the start of another.
        pairs = [
            (self._tokens(question.text + self._closing), self._tokens(f" {answer}."))
            for question in questions
            for answer in question.answers
        ]
        batches = (pairs[first : first + ANSWERS_PER_BATCH] for first in range(0, len(pairs), ANSWERS_PER_BATCH))
        scores = torch.cat([self._likelihoods(read, batch) for batch in batches])
        return list(scores.split([len(question.answers) for question in questions]))  # type: ignore[no-untyped-call]

    def _likelihoods(self, read: Cache, pairs: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
        # The padding is on the right, where a causal model's earlier tokens cannot see it.
        ids = pad_sequence([torch.cat(pair) for pair in pairs], batch_first=True).to(self.model.device)
        marks = [torch.arange(len(asked) + len(answer)) >= len(asked) for asked, answer in pairs]
        in_answer = pad_sequence(marks, batch_first=True)[:, 1:].to(ids.device)
        logits = self._run(input_ids=ids[:, :-1], cache=_branch(read, len(pairs))).logits
        chosen = logits[in_answer].float().log_softmax(dim=-1).gather(1, ids[:, 1:][in_answer][:, None])
        return chosen.new_zeros(in_answer.shape).masked_scatter(in_answer, chosen).sum(dim=1)  # type: ignore[no-any-return]

    def _tokens(self, text: str) -> Tensor:
        return torch.tensor(self._processor.tokenizer.encode(text, add_special_tokens=False))

    def _run(self, **inputs: Any) -> Any:
        with half_precision(self.model.device):
            return self.model(**inputs, use_cache=True)


def _branch(cache: Cache, rows: int) -> Cache:
    """A copy that can grow without changing the original, and that gradients pass through."""
    branch = copy(cache)
    branch.layers = [copy(layer) for layer in cache.layers]
    branch.batch_repeat_interleave(rows)
    return branch
