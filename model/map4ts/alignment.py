"""Joins the prompts' embeddings with the window's: by cross-attention, or one of the paper's three convolutions."""

import torch
from torch import Tensor, nn

from tsllm.model.map4ts_config import AlignmentName


class Alignment(nn.Module):
    """Gives what the prompts add to the window's embedding, which is nothing before training.

    The window is a single key, and a softmax over one key is 1 whatever the query, so the paper's formula alone would
    ignore the prompts. Here each head weighs the window against a learnt key, and the query is added to the result.
    """

    def __init__(self, name: AlignmentName, prompts: int, prompt_width: int, width: int, heads: int) -> None:
        super().__init__()
        self._joint = name.startswith("conv_joint")
        self.projections = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(prompt_width), nn.Linear(prompt_width, width)) for _ in range(prompts)
        )
        self.convolution = nn.Conv1d(width, width, 3, padding=1) if name.startswith("conv") else None
        self.attention = None
        if name.endswith("attention"):
            self.attention = nn.MultiheadAttention(width, heads, add_bias_kv=True, batch_first=True)
        self.merge = nn.Linear(width * (1 if self.convolution else prompts), width, bias=False)
        nn.init.zeros_(self.merge.weight)

    def forward(self, prompts: Tensor, window: Tensor) -> Tensor:
        """From (windows, prompts, prompt width) and (windows, width) to (windows, width)."""
        tokens = torch.stack([project(prompts[:, i]) for i, project in enumerate(self.projections)], dim=1)
        window = window[:, None]
        if self.convolution is not None:
            tokens = torch.cat([tokens, window], dim=1) if self._joint else tokens
            tokens = self.convolution(tokens.mT).amax(dim=2)[:, None]
        if self.attention is not None:
            tokens = tokens + self.attention(tokens, window, window, need_weights=False)[0]
        added: Tensor = self.merge(tokens.flatten(1))
        return added
