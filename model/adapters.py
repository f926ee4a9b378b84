"""The layers between the codec and the language model. They run in float32 whatever the backbone's precision."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tsllm.model.config import QUANTILES, ModelConfig
from tsllm.model.cycles import CycleHead
from tsllm.model.patches import RECENT_PATCHES
from tsllm.model.summaries import SeriesSummary

_SCALE_WIDTH = 128
_ADAPTER_WIDTH = 256
_QUANTILE_WIDTH = 512
_OCTAVES = 10
_PLACES = range(-64, 16)
_PLACE_WAVES = 4
_FAINTEST = 0.02  # spread, as a z-score


def _mlp(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, outputs))


class CrossAttention(nn.Module):
    """Embeds each patch as softmax((x q) kᵀ) v, a blend of values that start as token embeddings."""

    def __init__(self, latent: int, keys: Tensor, values: Tensor) -> None:
        """`keys` and `values` (prototypes, width) become the starting weights."""
        super().__init__()
        self.keys, self.values = nn.Parameter(keys), nn.Parameter(values)
        # Logits of unit variance: a uniform blend would carry nothing, and a hard one no gradient.
        reach = (keys - keys.mean(dim=0)).norm(dim=1).mean().clamp(min=1e-6) * latent**0.5
        self.query = nn.Parameter(torch.randn(latent, keys.shape[1]) / reach)

    def forward(self, latent: Tensor) -> Tensor:
        """Maps latents (n, latent) to embeddings (n, width)."""
        return (latent @ (self.query @ self.keys.T)).softmax(dim=-1) @ self.values


class RawPatch(nn.Module):
    """Embeds what the codec loses: a patch's values, its level and spread, and its place in the series."""

    def __init__(self, patch: int, width: int) -> None:
        super().__init__()
        self.values = nn.Linear(2 * patch, width)
        self.summary = nn.Linear(5, width, bias=False)
        self.places = nn.Parameter(0.3 * torch.randn(len(_PLACES), width))
        self.gains = nn.Parameter(0.7 * torch.randn(_PLACE_WAVES, width))

    def forward(self, values: Tensor, place: Tensor) -> Tensor:
        """Maps z-scores (n, patch size) and places (n, 2), as in `Patches`, to embeddings (n, width)."""
        at, first = place.unbind(dim=1)
        # Gains that vary along a history let a plain average of its patches tell early from late.
        turns = torch.pi * (at + 0.5) / first.clamp(max=-1)
        waves = (turns[:, None] * torch.arange(1, _PLACE_WAVES + 1, device=at.device)).cos() * (at < 0)[:, None]
        own = self.values(torch.cat([values.nan_to_num().asinh(), values.isnan()], dim=1))
        own = own + self.summary(_summarise(values)) * (1 + waves @ self.gains)
        return torch.as_tensor(own + self.places.index_select(0, at.clamp(_PLACES[0], _PLACES[-1]) - _PLACES[0]))


def _summarise(values: Tensor) -> Tensor:
    """Maps patches (n, patch size) to (n, 5).

    The columns are the mean, the reach below and above it, and the logs of the spread and of the usual step.
    """
    mean = values.nanmean(dim=1, keepdim=True)
    offsets = values - mean
    reach = offsets.nan_to_num().aminmax(dim=1)
    spreads = [x.square().nanmean(dim=1).sqrt() for x in (offsets, values.diff(dim=1))]
    columns = [mean[:, 0].asinh(), *(x.asinh() for x in reach), *(1 + (x + _FAINTEST).log() for x in spreads)]
    return torch.stack(columns, dim=1).nan_to_num()


class SeriesInput(nn.Module):
    """Embeds a patch as the sum of its shape and its scale."""

    gain: Tensor  # a scalar

    def __init__(self, config: ModelConfig, sample: Tensor) -> None:
        """`sample` holds token embeddings of the backbone, (2 x prototypes, width)."""
        super().__init__()
        latent, width = config.codec.latent, sample.shape[1]
        self.register_buffer("gain", sample.std())  # brings the new layers to the size of token embeddings
        self.shape: nn.Module
        if config.adapter == "attention":
            self.shape = CrossAttention(latent, *(half.clone() for half in sample.chunk(2)))
        else:
            self.shape = _mlp(latent, _ADAPTER_WIDTH, width) if config.adapter == "mlp" else nn.Linear(latent, width)
        self.scale = _mlp(3 * (1 + 2 * _OCTAVES) + 1, _SCALE_WIDTH, width)
        self.raw = RawPatch(config.codec.patch, width) if config.raw_patch else None
        self.summary = SeriesSummary(width) if config.summary else None

    def forward(self, latent: Tensor, values: Tensor, scale: Tensor, borrowed: Tensor, place: Tensor) -> Tensor:
        """Returns the embeddings (n, width) of n patches.

        The inputs are `latent` (n, latent), `values` (n, patch size), `scale` (n, 3), `borrowed` (n,) and `place` (n,
        2).
        """
        # Waves of many lengths let the model tell 70 from 71 as well as from 70,000.
        angles = (scale[:, :, None] * 2.0 ** torch.arange(-3, _OCTAVES - 3, device=scale.device)).flatten(1)
        features = [(scale / 8).asinh(), angles.sin(), angles.cos(), borrowed[:, None]]
        added = self.scale(torch.cat(features, dim=1))
        if self.raw is not None:
            added = added + self.raw(values, place)
        shape = self.shape(latent)
        embedding: Tensor = shape if isinstance(self.shape, CrossAttention) else self.gain * shape
        return embedding + self.gain * torch.as_tensor(added)


class QuantileHead(nn.Module):
    """Predicts nine quantiles of the next patch from the hidden state and the latest values.

    It sees those values directly, because learning to fetch them by attention, across text, takes far more data.
    """

    def __init__(self, width: int, patch: int) -> None:
        super().__init__()
        recent = RECENT_PATCHES * patch
        self.from_hidden = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * _QUANTILE_WIDTH, bias=False))
        self.from_recent = nn.Linear(2 * recent, 2 * _QUANTILE_WIDTH)
        self.offsets = nn.Linear(_QUANTILE_WIDTH, patch * len(QUANTILES))
        self.linear = nn.Parameter(torch.zeros(recent, patch))

    def forward(self, hidden: Tensor, recent: Tensor) -> Tensor:
        """Maps `hidden` (n, width) and `recent` (n, 4 x patch size) to quantiles (n, patch size, 9).

        They are asinh of z-scores, so that far targets stay in reach.
        """
        values = recent.nan_to_num().asinh()
        mixed = self.from_hidden(hidden.float()) + self.from_recent(torch.cat([values, recent.isnan()], dim=1))
        gate, value = mixed.chunk(2, dim=1)
        offsets: Tensor = self.offsets(functional.silu(gate) * value).unflatten(1, (-1, len(QUANTILES)))
        fan = torch.linspace(-0.4, 0.4, len(QUANTILES), device=hidden.device)
        return (values @ self.linear)[..., None] + fan + 0.3 * offsets


class NextPatch(NamedTuple):
    """What the model predicts about the next patch of each of n rows."""

    latent: Tensor  # (n, latent)
    scale: Tensor  # (n, 2), as the first two numbers of `encode_scale`
    borrowed: Tensor  # (n,) the logit that the scale is an input's


class SeriesOutput(nn.Module):
    """Predicts from a hidden state whether a patch comes next, and which."""

    def __init__(self, config: ModelConfig, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.gate = nn.Linear(width, 1)
        nn.init.zeros_(self.gate.weight)
        nn.init.constant_(self.gate.bias, -4.0)
        self.shape = _mlp(width, _ADAPTER_WIDTH, config.codec.latent)
        self.scale = _mlp(width, _SCALE_WIDTH, 3)
        patch, cycles = config.codec.patch, config.cycles
        self.quantiles = QuantileHead(width, patch) if config.quantiles and not cycles else None
        self.cycles = CycleHead(width, patch, cycles.width, cycles.negation) if cycles else None

    def series_odds(self, hidden: Tensor) -> Tensor:
        """Maps `hidden` (n, width) to the log odds (n,) of `<|ts|>` against all text tokens together.

        A patch therefore needs no vocabulary logits.
        """
        odds: Tensor = self.gate(self.norm(hidden.float()))
        return odds.squeeze(-1)

    def forward(self, hidden: Tensor) -> NextPatch:
        """Predicts the next patch from `hidden` (n, width)."""
        hidden = self.norm(hidden.float())
        scale = self.scale(hidden)
        return NextPatch(self.shape(hidden), 4 * scale[:, :2], scale[:, 2])
