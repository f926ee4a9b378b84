"""A dataset, a collator and a loss for a user's own training loop, made of the trainer's own parts."""

import logging
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.utils.data import IterableDataset, get_worker_info

from tsllm.model.layout import Batch, lay_out
from tsllm.model.network import Network
from tsllm.model.training.corpus import Corpora, Corpus, require_known, require_no_leak, weighted
from tsllm.model.training.objectives import batch_of
from tsllm.model.training.preset import LossWeights
from tsllm.model.training.stream import EXAMPLE_COLUMNS, Stream, decode_lazily, find_pools
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.example import SPLITS, Example, Split
from tsllm.schemas.storage import locate

log = logging.getLogger(__name__)
_STAGES = ("align", "pretrain", "finetune")


class CorpusDataset(IterableDataset[Example]):
    """Streams a split's shuffled examples, as a PyTorch dataset.

    Its memory does not grow with the corpus.

    `corpus` and `mixture` are as in training: weights by corpus, and by part or task. An epoch has as many examples
    as the split, and with equal weights each comes once. DataLoader workers and ranks get disjoint shares of it.
    All ranks get equally many, so that none waits for another, which leaves out fewer examples than there are ranks.
    `rank` and `world_size` default to those of `torch.distributed`.
    """

    def __init__(
        self,
        corpus: Corpora,
        split: Split = "train",
        *,
        mixture: Mapping[str, float] | None = None,
        seed: int = 0,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        if split not in SPLITS:
            raise UserError(f"There is no split {split!r}. {suggest(split, SPLITS)}")
        is_distributed = distributed.is_available() and distributed.is_initialized()
        self._rank = rank if rank is not None else distributed.get_rank() if is_distributed else 0
        self._ranks = world_size if world_size is not None else distributed.get_world_size() if is_distributed else 1
        if not 0 <= self._rank < self._ranks:
            raise UserError(f"rank should be at least 0 and below world_size ({self._ranks}), not {self._rank}.")
        weights, shares = weighted(corpus), dict(mixture or {})
        if not all(0 <= weight < np.inf for weight in shares.values()):
            raise UserError("mixture: a weight is a number of at least 0.")
        members = [Corpus.open(location) for location in weights]
        data = Corpus.mix(members, list(weights.values()))
        require_known(shares, data.manifest, "mixture")
        self._pools = find_pools(data.manifest.parts, split, lambda part, task, _: data.weight(part, task, shares))
        if not self._pools:
            raise UserError(f"The {split} split has no example{' that the mixture leaves' if shares else ''}.")
        if split == "train":
            require_no_leak(members)
        self._folder, self._seed = str(data.folder), seed
        # Shared, so that persistent workers see it change.
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()  # type: ignore[no-untyped-call]

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order of the next pass. Call it with the same number on every rank."""
        self._epoch.fill_(epoch)

    def __len__(self) -> int:
        """The examples that this rank gets in an epoch."""
        return sum(pool.total.examples for pool in self._pools) // self._ranks

    def __iter__(self) -> Iterator[Example]:
        seed = [self._seed, int(self._epoch)]
        stream = Stream(locate(self._folder), self._pools, seed, columns=[*EXAMPLE_COLUMNS, "meta"])
        own = islice(stream, self._rank, len(self) * self._ranks, self._ranks)
        worker = get_worker_info()
        return decode_lazily(islice(own, worker.id, None, worker.num_workers) if worker else own)


class Collator:
    """Packs examples into the batch that a TsLLM takes.

    The batch is one row without padding, in which no example attends to another.

    `stage` says what bears a loss: `finetune` the responses, `align` also the prompts' series, and `pretrain` every
    token. Turn `training` off for validation. An example beyond the model's context is left out, with a warning.
    """

    def __init__(
        self, model: Network, stage: Literal["align", "pretrain", "finetune"] = "finetune", *, training: bool = True
    ) -> None:
        if stage not in _STAGES:
            raise UserError(f"There is no stage {stage!r} to collate for. {suggest(stage, _STAGES)}")
        self._stage, self._training, self._config, self._context = stage, training, model.config, model.context
        self._tokens = model.vocabulary.tokenizer, model.vocabulary.start, model.vocabulary.end

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(*self._tokens)

    def __getstate__(self) -> dict[str, Any]:
        """A spawned worker makes its own vocabulary, whose caches cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_vocabulary"}

    def __call__(self, examples: Sequence[Example]) -> Batch:
        layout = lay_out(examples, self._vocabulary, self._config.codec.patch, self._stage, self._context)
        if too_long := len(examples) - len(layout.lengths):
            log.warning(f"Left out {too_long} example(s) with more than the model's {self._context:,} tokens.")
        # Seeded by the batch, so that the number of workers changes nothing.
        random = np.random.default_rng(zlib.crc32(layout.tokens.tobytes())) if self._training else None
        return batch_of(layout, self._config, random)


def batch_loss(model: nn.Module, batch: Batch, weights: Mapping[str, float] | None = None) -> Tensor:
    """Returns the training loss of a `Collator`'s batch.

    `model` is a TsLLM, or a wrapper such as DistributedDataParallel. The loss is the weighted sum of each term's mean,
    as in `train`. `weights` overrides those of a preset's `losses`.
    """
    factors, counts = LossWeights.parse(weights or {}, "weights").model_dump(), batch.counts()
    sums: dict[str, Tensor] = model(batch.to(next(model.parameters()).device))
    return torch.stack([total * factors[name] / max(counts[name], 1) for name, total in sums.items()]).sum()
