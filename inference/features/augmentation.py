"""Changes that a different patient, scope or light source might make to a frame."""

import torch
from torch import Tensor
from torch.nn import functional as F

MAX_TURN = 0.25  # radians; a scope is turned freely, but left and right mean something, so there is no flip
MAX_ZOOM = 0.3
MAX_GAIN = 0.25
MAX_TINT = 0.1


def augment(pixels: Tensor) -> Tensor:
    """[N, 3, H, W] from 0 to 255. Each frame gets its own change, all at once on the frames' device."""
    count, _, height, width = pixels.shape

    def spread(limit: float, *shape: int) -> Tensor:
        return limit * (2 * torch.rand(count, *shape, device=pixels.device) - 1)

    turn, scale = spread(MAX_TURN), 1 - spread(MAX_ZOOM).abs()
    cos, sin, shift = scale * turn.cos(), scale * turn.sin(), spread(1, 2) * (1 - scale[:, None])
    rows = [cos, -sin * height / width, shift[:, 0], sin * width / height, cos, shift[:, 1]]
    grid = F.affine_grid(torch.stack(rows, dim=1).view(count, 2, 3), list(pixels.shape), align_corners=False)
    moved = F.grid_sample(pixels, grid, padding_mode="reflection", align_corners=False)
    return (moved * (1 + spread(MAX_GAIN, 1, 1, 1)) * (1 + spread(MAX_TINT, 3, 1, 1))).clamp(0, 255)
