"""The paper's image metrics that look through pretrained networks: LPIPS, FID and KID."""

from importlib.resources import files

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional as F
from torchvision.models.vgg import cfgs, make_layers

from inference.features.encoder import load_encoder
from inference.features.encoder_files import WEIGHTS_FILE, encoder_folder
from inference.forecast.generation.image_scores import at_scoring_size
from inference.recording import Floats

VGG, INCEPTION = "timm/vgg16.tv_in1k", "timm/inception_v3.tv_in1k"
INCEPTION_SIZE = (299, 299)
VGG_TAPS = (3, 8, 15, 22, 29)  # the last ReLU of each block
VGG_MEAN, VGG_STD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).view(2, 3, 1, 1)
BATCH = 16


class Perception:
    """Making one downloads both networks, unless they are at hand."""

    def __init__(self) -> None:
        self._inception, self._vgg = load_encoder(INCEPTION, *INCEPTION_SIZE), make_layers(cfgs["D"])
        with safe_open(encoder_folder(VGG) / WEIGHTS_FILE, "pt") as saved:
            self._vgg.load_state_dict({name: saved.get_tensor(f"features.{name}") for name in self._vgg.state_dict()})
        # torchmetrics ships the calibration of LPIPS, but would fetch its VGG from elsewhere.
        with (files("torchmetrics.functional.image") / "lpips_models" / "vgg.pth").open("rb") as file:
            heads = torch.load(file, map_location="cpu", weights_only=True)
        self._heads = {tap: heads[f"lin{number}.model.1.weight"] for number, tap in enumerate(VGG_TAPS)}

    @torch.inference_mode()
    def scores(self, pictures: NDArray[np.uint8], real: NDArray[np.uint8]) -> dict[str, float]:
        """Of [N, height, width, 3]. FID and KID compare two sets, so one picture has neither."""
        ours, theirs = (torch.split(at_scoring_size(images), BATCH) for images in (pictures, real))
        scores = {"lpips": float(torch.cat(list(map(self._lpips, ours, theirs))).mean())}
        if len(real) < 2:
            return scores
        one, other = (np.vstack(list(map(self._features, batches))).astype(float) for batches in (ours, theirs))
        return scores | {"fid": frechet_distance(one, other), "kid": kernel_distance(one, other)}

    def _lpips(self, pictures: Tensor, real: Tensor) -> Tensor:
        maps, distances = (torch.cat([pictures, real]) - VGG_MEAN) / VGG_STD, torch.zeros(len(real))
        for number, layer in enumerate(self._vgg):
            maps = layer(maps)
            if number in self._heads:
                one, other = F.normalize(maps, dim=1).chunk(2)
                distances += F.conv2d((one - other) ** 2, self._heads[number]).mean(dim=(1, 2, 3))
        return distances

    def _features(self, pictures: Tensor) -> Floats:
        enlarged = F.interpolate(pictures, INCEPTION_SIZE, mode="bilinear")
        return np.asarray(self._inception.encode((255 * enlarged).round().byte().permute(0, 2, 3, 1).numpy()))


def frechet_distance(one: Floats, other: Floats) -> float:
    """Between two sets [N, D]. The cross term comes from an N by N matrix, as N is far below D."""
    a, b = ((each - each.mean(axis=0)) / np.sqrt(len(each) - 1) for each in (one, other))
    shift = one.mean(axis=0) - other.mean(axis=0)
    return float(shift @ shift + (a**2).sum() + (b**2).sum() - 2 * np.linalg.norm(a @ b.T, "nuc"))


def kernel_distance(one: Floats, other: Floats) -> float:
    """The unbiased MMD between two sets [N, D]. Rows of one number are of one moment, so they are not compared."""

    def likeness(a: Floats, b: Floats) -> float:
        return float(((a @ b.T / a.shape[1] + 1) ** 3)[~np.eye(len(a), dtype=bool)].mean())

    return likeness(one, one) + likeness(other, other) - 2 * likeness(one, other)
