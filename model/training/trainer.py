"""One optimiser update from the micro-batches of one step."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext

import torch
from torch import Tensor
from torch._dynamo import config as dynamo_config
from torch.nn.parallel import DistributedDataParallel

from tsllm.model.training.objectives import Inputs, MicroBatch, Objective
from tsllm.model.training.optimiser import Optimiser
from tsllm.model.training.preset import OptimiserName, Stage
from tsllm.model.training.ranks import Ranks, unsharded

_CLIP = 1.0
_FINAL_RATE = 0.02


def learning_rate(stage: Stage, before: float, after: float) -> float:
    """Returns the rate of the step that takes the stage from `before` to `after`, as shares of its budget."""
    if after < stage.warmup:
        return stage.learning_rate * after / stage.warmup
    cosine = (1 + math.cos(math.pi * max(before - stage.warmup, 0) / (1 - stage.warmup))) / 2
    return stage.learning_rate * (_FINAL_RATE + (1 - _FINAL_RATE) * cosine)


class Trainer:
    """Runs an objective's module forwards and backwards on all ranks, and updates its weights."""

    def __init__(
        self,
        objective: Objective,
        ranks: Ranks,
        weight_decay: float,
        optimiser: OptimiserName = "adamw",
        shard: bool = False,
    ) -> None:
        self._objective, self._ranks = objective, ranks
        self.module = ranks.parallelize(objective.module, shard).train()
        self.optimiser = Optimiser(objective.module, optimiser, weight_decay)

    def update(self, batches: Sequence[MicroBatch], rate: float, progress: float) -> dict[str, float] | None:
        """The step's losses over all ranks. If one or the gradient is not finite, None, and nothing changes."""
        weights = self._objective.weights(progress)
        # Each loss is a mean over the whole step, however that is cut into ranks and passes.
        counts = self._counts(batches, weights)
        factors = self._tensor(list(weights.values())) * self._ranks.count / counts.clamp(min=1)
        sums = torch.zeros_like(factors)
        for batch in batches:
            defers = isinstance(self.module, DistributedDataParallel) and batch is not batches[-1]
            with self.module.no_sync() if defers else nullcontext():  # type: ignore[operator]
                losses = self._losses(batch, weights)
                torch.autograd.backward((losses * factors).sum())
            sums += losses.detach()
        norm = unsharded(torch.nn.utils.clip_grad_norm_(self.optimiser.weights.values(), _CLIP))
        means = self._means(sums, counts, weights) | {"gradient_norm": float(norm)}
        finite = all(map(math.isfinite, means.values()))
        if finite:
            self.optimiser.step(rate)
        self.optimiser.zero_grad()
        return means if finite else None

    @torch.no_grad()
    def evaluate(self, batches: Sequence[MicroBatch]) -> dict[str, float]:
        """The mean losses over all ranks."""
        weights = self._objective.weights(1.0)
        self.module.eval()
        with torch.compiler.set_stance("force_eager"):  # compiling again would take longer than validating does
            sums = torch.stack([self._losses(batch, weights) for batch in batches]).sum(dim=0)
        self.module.train()
        return self._means(sums, self._counts(batches, weights), weights)

    def forward(self, inputs: Inputs) -> dict[str, Tensor]:
        """Returns each loss of one pass as a scalar sum."""
        # DDP would split each compiled graph at its buckets, though a graph is only one layer.
        with dynamo_config.patch(optimize_ddp=False):
            losses: dict[str, Tensor] = self.module(inputs.to(self._ranks.device))
        return losses

    def _losses(self, batch: MicroBatch, weights: Mapping[str, float]) -> Tensor:
        """Returns the sum of each loss (losses,), in the order of `weights`."""
        losses = self.forward(batch.inputs)
        return torch.stack([losses[name] for name in weights])

    def _counts(self, batches: Sequence[MicroBatch], weights: Mapping[str, float]) -> Tensor:
        """Returns how many terms each loss has on all ranks together (losses,)."""
        return self._ranks.sum(self._tensor([sum(batch.counts[name] for batch in batches) for name in weights]))

    def _means(self, sums: Tensor, counts: Tensor, weights: Mapping[str, float]) -> dict[str, float]:
        """Divides this rank's `sums` (losses,), added to those of the others, by `counts` (losses,)."""
        totals, numbers = torch.stack([self._ranks.sum(sums), counts]).tolist()
        means = {name: total / number for name, total, number in zip(weights, totals, numbers, strict=True) if number}
        return {"loss": sum(weights[name] * mean for name, mean in means.items()), **means}

    def _tensor(self, numbers: Sequence[float]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.float32).to(self._ranks.device, non_blocking=True)
