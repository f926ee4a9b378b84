"""What each stage trains, on which examples, with which losses."""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tsllm.model.codec import beta_at
from tsllm.model.columns import PARQUET_COLUMNS
from tsllm.model.config import ModelConfig
from tsllm.model.layout import Batch, Layout, lay_out_columns
from tsllm.model.map4ts.network import REMEMBERED_PROMPTS, Map4tsNetwork
from tsllm.model.map4ts.windows import Windows
from tsllm.model.network import Network
from tsllm.model.patches import Placed, forecast_origins, to_patches
from tsllm.model.training.preset import LossWeights
from tsllm.model.training.stream import EXAMPLE_COLUMNS, Row, decode_rows
from tsllm.schemas.checkpoint import StageName
from tsllm.schemas.example import Example
from tsllm.schemas.manifest import Counts
from tsllm.templates.aspects import TASK

log = logging.getLogger(__name__)
_PATCHES_OF_AN_EXAMPLE = 8
_LOG_GAINS = math.log(0.7), math.log(3)
_UNFED_SHARE = 0.5

Inputs = Batch | Windows | Tensor


class MicroBatch(NamedTuple):
    """The input of one forward pass."""

    inputs: Inputs
    counts: dict[str, int]  # what each loss is a sum over
    too_long: int = 0  # examples left out


class Objective(ABC):
    """A stage's view of the data and its losses. Making one sets which weights of the network are trained."""

    module: nn.Module  # takes the inputs of a MicroBatch, and returns each loss as a sum
    columns: Sequence[str] = PARQUET_COLUMNS  # what it reads of each shard

    def takes(self, task: str) -> bool:
        return True

    def precompute(self, examples: Iterable[Example]) -> None:
        """Called before a stage's first step, with the examples that it is going to see."""
        return

    @abstractmethod
    def offered(self, counts: Counts) -> int:
        """How many tokens such examples give the stage; 0 if they can teach it nothing."""

    @abstractmethod
    def size(self, row: Row) -> int:
        """What an example takes from the budget."""

    @abstractmethod
    def prepare(self, rows: Sequence[Row], random: np.random.Generator, training: bool) -> MicroBatch:
        """Makes the input of one pass from the rows of a stream that reads `columns`."""

    @abstractmethod
    def weights(self, progress: float) -> dict[str, float]:
        """The factor of each loss, when the share `progress` of the stage's budget is used."""


def objective_of(
    stage: StageName, network: Network | Map4tsNetwork, losses: LossWeights, responses_only: bool = False
) -> Objective:
    """`responses_only` has `pretrain` learn as `finetune` does."""
    if isinstance(network, Map4tsNetwork):
        return WindowObjective(network)
    if stage == "codec":
        return CodecObjective(network)
    return LanguageObjective("finetune" if responses_only else stage, network, losses)


class CodecObjective(Objective):
    """Trains the codec on a few patches of each example, so that a batch holds many series."""

    def __init__(self, network: Network) -> None:
        self.module, self._config = network.codec.requires_grad_(True), network.config.codec

    def offered(self, counts: Counts) -> int:
        return counts.series_tokens

    def size(self, row: Row) -> int:
        return min(row.series_tokens, _PATCHES_OF_AN_EXAMPLE)

    def prepare(self, rows: Sequence[Row], random: np.random.Generator, training: bool) -> MicroBatch:
        placed: list[Placed] = []
        counts = []
        for row in rows:
            columns, first = row.block.columns, len(placed)
            for at in range(*columns.series_starts[row.position : row.position + 2]):
                own, scale_from = columns.values[at], columns.scale_from[at]
                placed.append(Placed(own, len(own)) if scale_from is None else Placed(own, 0, first + scale_from))
            counts.append(len(placed) - first)
        patches = to_patches(placed, self._config.patch)
        owner = np.repeat(np.arange(len(rows)), counts)[patches.series]
        shuffled = np.lexsort((random.random(len(owner)), owner))
        values = patches.values[shuffled[np.arange(len(owner)) - owner.searchsorted(owner) < _PATCHES_OF_AN_EXAMPLE]]
        if training:
            # Targets leave the range of the series that scales them. Louder patches also keep every latent in use.
            gains = np.exp(random.uniform(*_LOG_GAINS, len(values))) * random.choice([-1, 1], len(values))
            values = (values * gains[:, None]).astype(np.float32)
        return MicroBatch(torch.from_numpy(values), dict.fromkeys(self.weights(1), len(values)))

    def weights(self, progress: float) -> dict[str, float]:
        extra = {"vae": {"kl": beta_at(progress, self._config.beta)}, "vq": {"codes": 1.0}, "autoencoder": {}}
        return {"reconstruction": 1.0, **extra[self._config.objective]}


class LanguageObjective(Objective):
    """Trains the model to predict the next token or patch, in `align`, `pretrain` and `finetune`."""

    def __init__(self, stage: StageName, network: Network, losses: LossWeights) -> None:
        assert stage != "codec"
        self.module = self._network = network
        self._stage = stage
        self._weights = losses.model_dump(exclude=set() if network.config.quantiles else {"quantiles"})
        for name, weight in network.named_parameters():
            frozen_by_lora = network.config.lora and name.startswith("backbone.") and ".lora_" not in name
            unfrozen = stage != "align" and not frozen_by_lora and name != "codec.codebook"
            weight.requires_grad_(unfrozen or name.startswith("series_"))

    def offered(self, counts: Counts) -> int:
        needed = {"align": counts.series_tokens, "pretrain": counts.total_tokens, "finetune": counts.response_tokens}
        return counts.total_tokens if needed[self._stage] else 0

    def size(self, row: Row) -> int:
        return row.text_tokens + row.series_tokens

    def prepare(self, rows: Sequence[Row], random: np.random.Generator, training: bool) -> MicroBatch:
        network, examples = self._network, [(row.block.columns, row.position) for row in rows]
        layout = lay_out_columns(
            examples, network.vocabulary, network.config.codec.patch, self._stage, network.context
        )
        batch = batch_of(layout, network.config, random if training else None)
        return MicroBatch(batch, batch.counts(), len(rows) - len(layout.lengths))

    def weights(self, progress: float) -> dict[str, float]:
        return self._weights


def batch_of(layout: Layout, config: ModelConfig, random: np.random.Generator | None) -> Batch:
    """Hides the patches that the model must learn without seeing. `random` is None outside training."""
    patches, hidden = layout.patches, None
    if config.cycles:
        hidden = forecast_origins(patches) >= 0
    elif random is not None and config.quantiles:
        # Some targets are learnt without sight of their earlier patches: `fill` takes its intervals from that.
        example_of = np.repeat(np.arange(len(layout.lengths)), layout.lengths)[layout.tokens < 0]
        hidden = patches.borrowed & (random.random(len(layout.lengths)) < _UNFED_SHARE)[example_of]
    return Batch.of(layout, hidden)


class WindowObjective(Objective):
    """Trains MAP4TS. A window counts as one token, since the language model gets one embedding of it."""

    columns = (*EXAMPLE_COLUMNS, "meta")

    def __init__(self, network: Map4tsNetwork) -> None:
        self.module = self._network = network
        for name, weight in network.named_parameters():
            weight.requires_grad_(".lora_" in name or not name.startswith(("backbone.", "encoder.")))

    def takes(self, task: str) -> bool:
        return task == TASK

    def offered(self, counts: Counts) -> int:
        return counts.examples

    def size(self, row: Row) -> int:
        return 1

    def precompute(self, examples: Iterable[Example]) -> None:
        if self._network.aspects and self._network.config.encoder == "frozen":
            prompts = {one for e in islice(examples, REMEMBERED_PROMPTS // 2) for one in self._prompts(e)}
            log.info(f"Encoding {len(prompts):,} distinct prompts.")
            self._network.remember(prompts)

    def prepare(self, rows: Sequence[Row], random: np.random.Generator, training: bool) -> MicroBatch:
        network, examples = self._network, decode_rows(rows)
        # A rank with nothing to do still takes part in the step.
        idle = np.zeros(1), np.zeros(0), 1.0, [""] * len(network.aspects)
        cases = [(e.series[0].values, e.series[1].values, e.meta["spread"], self._prompts(e)) for e in examples]
        histories, targets, spreads, prompts = zip(*cases or [idle], strict=True)
        windows = Windows.of(histories, prompts, network.window).expecting(targets, spreads, network.horizon)
        assert windows.targets is not None
        return MicroBatch(windows, {"mse": int((~windows.targets.isnan()).sum())})

    def _prompts(self, example: Example) -> list[str]:
        parts = dict(zip(example.meta["aspects"], example.messages[0].parts, strict=False))
        return [str(parts[aspect]).strip() for aspect in self._network.aspects]

    def weights(self, progress: float) -> dict[str, float]:
        return {"mse": 1.0}
