"""Windows as the network takes them: each standardised on its own, with every distinct prompt named once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from tsllm.schemas.example import Floats
from tsllm.templates.aspects import last_steps, moments

_FARTHEST = 1e6  # of a target from its history, in spreads; its square still fits float32


@dataclass(frozen=True, slots=True)
class Windows:
    """A batch of windows, each z-scored on its own, with the prompts that they need."""

    values: Tensor  # (windows, context), with 0, the mean, in gaps and before a short history
    levels: Floats  # (windows,)
    spreads: Floats  # (windows,)
    prompts: Sequence[str]
    prompt_of: Tensor  # (windows, aspects), into `prompts`
    # For the loss, both in spreads of the training split:
    gains: Tensor | None = None  # (windows,) each window's own spread
    targets: Tensor | None = None  # (windows, horizon), from each window's level; NaN where there is none

    @classmethod
    def of(cls, histories: Sequence[Floats], prompts: Sequence[Sequence[str]], context: int) -> Self:
        values = np.array([last_steps(history, context) for history in histories])
        levels, spreads = np.array([moments(window) for window in values]).T
        values = np.nan_to_num((values - levels[:, None]) / np.where(spreads, spreads, 1)[:, None])
        numbers = {prompt: n for n, prompt in enumerate(dict.fromkeys(one for own in prompts for one in own))}
        prompt_of = torch.tensor([[numbers[prompt] for prompt in own] for own in prompts], dtype=torch.int64)
        return cls(torch.from_numpy(values).float(), levels, spreads, list(numbers), prompt_of)

    def expecting(self, targets: Sequence[Floats], training_spreads: Sequence[float], horizon: int) -> Self:
        unit, wanted = np.array(training_spreads), np.full((len(targets), horizon), np.nan)
        for row, target in zip(wanted, targets, strict=True):
            row[: len(target)] = target[:horizon]
        wanted = (wanted - self.levels[:, None]) / unit[:, None]
        return replace(self, gains=_bounded(self.spreads / unit), targets=_bounded(wanted))

    def to(self, device: torch.device) -> Self:
        tensors = {name: getattr(self, name) for name in ("values", "prompt_of", "gains", "targets")}
        return replace(self, **{name: tensor.to(device) for name, tensor in tensors.items() if tensor is not None})


def _bounded(values: Floats) -> Tensor:
    return torch.from_numpy(values.clip(-_FARTHEST, _FARTHEST)).float()
