"""The architectures that Scopeline downloads, with random weights."""

from typing import Any

import diffusers
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

from inference.devices import best_device, frozen_dtype
from inference.forecast.tree import Tree
from inference.forecast.vlm.scorer import Scorer

TINY_TEXT = {
    **{"vocab_size": 1000, "hidden_size": 32, "intermediate_size": 64, "initializer_range": 0.2},
    **{"num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 1},
    "rope_parameters": {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]},
}
TINY_VISION = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 32}


def random_qwen(tree: Tree, text: dict[str, Any] = TINY_TEXT, vision: dict[str, Any] = TINY_VISION) -> Scorer:
    """Qwen2.5-VL and its processor. The tokenizer has about a token for each word."""
    with torch.device(best_device()):
        return Scorer(*qwen_parts(tree, text, vision))


def qwen_parts(tree: Tree, text: dict[str, Any] = TINY_TEXT, vision: dict[str, Any] = TINY_VISION) -> tuple[Any, Any]:
    library: Any = transformers
    marks = ["<|vision_start|>", "<|image_pad|>", "<|vision_end|>", "<|video_pad|>"]
    words = ByteLevelBPETokenizer()
    prompts = "This operation is at: Think s ahead. What comes? New Same state Next phase task action of user assistant"
    texts = [prompts, *(f" {' '.join(path)}" for path in tree.paths)]
    words.train_from_iterator(texts, vocab_size=1000, min_frequency=1, special_tokens=marks, show_progress=False)
    processor = library.Qwen2_5_VLProcessor(
        library.Qwen2VLImageProcessor(),
        library.PreTrainedTokenizerFast(tokenizer_object=words._tokenizer),
        library.Qwen2VLVideoProcessor(),
        chat_template="user\n" + "".join(marks[:3]) + "{{ messages[0].content[1].text }}\nassistant\n",
    )
    names = ["vision_start_token_id", "image_token_id", "vision_end_token_id", "video_token_id"]
    ids = {name: number for number, name in enumerate(names)}
    config = library.Qwen2_5_VLConfig(text_config=text, vision_config=vision, **ids)
    return library.AutoModelForImageTextToText.from_config(config, dtype=frozen_dtype()), processor


def random_stable_diffusion_3() -> Any:
    library: Any = diffusers
    transformer = library.SD3Transformer2DModel(
        **{"sample_size": 16, "in_channels": 4, "out_channels": 4, "num_layers": 2, "pos_embed_max_size": 16},
        **{"attention_head_dim": 8, "num_attention_heads": 2, "caption_projection_dim": 16},
        **{"joint_attention_dim": 24, "pooled_projection_dim": 12},
        **{"qk_norm": "rms_norm", "dual_attention_layers": (0,)},  # what 3.5 adds
    )
    no_text = {f"{part}{number}": None for part in ("text_encoder", "tokenizer") for number in ("", "_2", "_3")}
    scheduler = library.FlowMatchEulerDiscreteScheduler(shift=3.0)
    return library.StableDiffusion3Pipeline(transformer, scheduler, _autoencoder(shift_factor=0.06), **no_text)


def random_stable_diffusion(prediction_type: str = "epsilon") -> Any:
    """Version 1 predicts "epsilon", and version 2 "v_prediction"."""
    library: Any = diffusers
    unet = library.UNet2DConditionModel(
        **{"sample_size": 16, "block_out_channels": (8, 16), "norm_num_groups": 4, "layers_per_block": 1},
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        cross_attention_dim=12,
        attention_head_dim=2,
    )
    scheduler = library.PNDMScheduler(prediction_type=prediction_type, steps_offset=1)
    return library.StableDiffusionPipeline(_autoencoder(), None, None, unet, scheduler, None, None, None, False)


def _autoencoder(**options: Any) -> Any:
    library: Any = diffusers
    blocks = {"down_block_types": ["DownEncoderBlock2D"] * 2, "up_block_types": ["UpDecoderBlock2D"] * 2}
    return library.AutoencoderKL(block_out_channels=(8, 8), norm_num_groups=4, **blocks, **options)
