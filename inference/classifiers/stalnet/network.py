"""STALNet for whole recordings: from a sequence of frame features to logits over label paths."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

WIDTH = 96
ATTENTION_STEPS = 9


def embedding(features: int) -> nn.Module:
    return nn.Sequential(nn.Linear(features, WIDTH), nn.Mish(), nn.Dropout(0.3))


class LocalAttention(nn.Module):
    """The paper's attention pooling, softmax over one linear layer, in a window that slides along the sequence."""

    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1)
        self.steps = steps

    def forward(self, states: Tensor) -> Tensor:
        weights = self.score(states).clamp(-10, 10).exp()
        weighted = torch.cat([weights, weights * states], dim=-1)
        sums = F.avg_pool1d(weighted.mT, self.steps, 1, self.steps // 2).mT
        return sums[..., 1:] / sums[..., :1]


class LevelHeads(nn.Module):
    """One head per level, so that rare paths borrow from common ones. A path's logit is the sum of its levels'."""

    membership: Tensor

    def __init__(self, width: int, level_classes: Tensor) -> None:
        super().__init__()
        membership = torch.cat([F.one_hot(classes) for classes in level_classes], dim=1).float()
        self.register_buffer("membership", membership, persistent=False)  # [K, classes of all levels]
        self.levels = nn.Linear(width, membership.shape[1])

    def forward(self, states: Tensor) -> Tensor:
        return F.linear(self.levels(states), self.membership)


class STALNet(nn.Module):
    def __init__(self, features: int, level_classes: Tensor) -> None:
        super().__init__()
        self.embed = embedding(features)
        self.lstm = nn.LSTM(WIDTH, WIDTH // 2, batch_first=True, bidirectional=True)
        self.attention = LocalAttention(WIDTH, ATTENTION_STEPS)
        self.frame_heads = LevelHeads(WIDTH, level_classes)
        self.context_heads = LevelHeads(WIDTH, level_classes)

    def forward(self, features: Tensor) -> Tensor:
        """[B, T, D] to logits [2, B, T, K]: from each frame alone, and from the frame in its context."""
        frames = self.embed(features)
        states, _ = self.lstm(frames)
        return torch.stack([self.frame_heads(frames), self.context_heads(frames + states + self.attention(states))])
