"""The optimiser: one update from one step's work, and its state to and from tensors."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext

import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from tsllm.model.training.objectives import Objective, Work
from tsllm.model.training.preset import Stage
from tsllm.model.training.ranks import Ranks, placed_like, whole

_CLIP = 1.0
_FINAL_RATE = 0.02
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


def learning_rate(stage: Stage, before: float, after: float) -> float:
    """For the step that takes the stage from `before` to `after`, as shares of its budget."""
    if after < stage.warmup:
        return stage.learning_rate * after / stage.warmup
    cosine = (1 + math.cos(math.pi * max(before - stage.warmup, 0) / (1 - stage.warmup))) / 2
    return stage.learning_rate * (_FINAL_RATE + (1 - _FINAL_RATE) * cosine)


class Learner:
    def __init__(self, objective: Objective, ranks: Ranks, weight_decay: float, shard: bool = False) -> None:
        self._objective, self._ranks = objective, ranks
        self._module = ranks.spread(objective.module, shard)
        self._weights = {name: w for name, w in objective.module.named_parameters() if w.requires_grad}
        groups = [
            {"params": [w for w in self._weights.values() if w.ndim > 1], "weight_decay": weight_decay},
            {"params": [w for w in self._weights.values() if w.ndim <= 1], "weight_decay": 0.0},
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.95), fused=True)

    def update(self, works: Sequence[Work], rate: float, progress: float) -> dict[str, float] | None:
        """The step's losses over all ranks. If one or the gradient is not finite, None, and nothing changes."""
        self._module.train()
        weights = self._objective.weights(progress)
        # Each loss is a mean over the whole step, however that is cut into ranks and passes.
        counts = self._counts(works, weights)
        factors = self._tensor(list(weights.values())) * self._ranks.count / counts.clamp(min=1)
        sums = torch.zeros_like(factors)
        for work in works:
            waits = isinstance(self._module, DistributedDataParallel) and work is not works[-1]
            with self._module.no_sync() if waits else nullcontext():  # type: ignore[operator]
                losses = self._losses(work, weights)
                torch.autograd.backward((losses * factors).sum())
            sums += losses.detach()
        norm = float(whole(torch.nn.utils.clip_grad_norm_(self._weights.values(), _CLIP)))
        means = self._means(sums, counts, weights) | {"gradient_norm": norm}
        finite = all(map(math.isfinite, means.values()))
        if finite:
            for group in self._optimiser.param_groups:
                group["lr"] = rate
            self._optimiser.step()
        self._optimiser.zero_grad()
        return means if finite else None

    @torch.no_grad()
    def evaluate(self, works: Sequence[Work]) -> dict[str, float]:
        self._module.eval()
        weights = self._objective.weights(1.0)
        sums = torch.stack([self._losses(work, weights) for work in works]).sum(dim=0)
        return self._means(sums, self._counts(works, weights), weights)

    def moments(self) -> dict[str, Tensor]:
        """Empty before the first update."""
        state = self._optimiser.state
        return {f"{name}.{k}": state[w][k] for name, w in self._weights.items() if w in state for k in _MOMENTS}

    def restore(self, read: Callable[[str], Tensor]) -> None:
        for name, weight in self._weights.items():
            self._optimiser.state[weight] = {key: placed_like(weight, read(f"{name}.{key}")) for key in _MOMENTS}

    def _losses(self, work: Work, weights: Mapping[str, float]) -> Tensor:
        losses = self._module(work.inputs.to(self._ranks.device))
        return torch.stack([losses[name] for name in weights])

    def _counts(self, works: Sequence[Work], weights: Mapping[str, float]) -> Tensor:
        return self._ranks.sum(self._tensor([sum(work.counts[name] for work in works) for name in weights]))

    def _means(self, sums: Tensor, counts: Tensor, weights: Mapping[str, float]) -> dict[str, float]:
        terms = zip(weights, self._ranks.sum(sums).tolist(), counts.tolist(), strict=True)
        means = {name: total / count for name, total, count in terms if count}
        return {"loss": sum(weights[name] * mean for name, mean in means.items()), **means}

    def _tensor(self, numbers: Sequence[float]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.float32, device=self._ranks.device)
