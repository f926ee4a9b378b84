"""The codec, the adapters and the backbone as one network, and its losses."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from tsllm.model.adapters import SeriesInput, SeriesOutput
from tsllm.model.backbone import Backbone, add_lora, context_of, enable_packing, hidden_states, word_logits
from tsllm.model.codec import Codec, squared_error
from tsllm.model.config import QUANTILES, ModelConfig
from tsllm.model.layout import Batch
from tsllm.model.vocabulary import Vocabulary

_LOGITS_AT_ONCE = 1 << 28


class Network(nn.Module):
    def __init__(self, config: ModelConfig, backbone: Backbone, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.config, self.vocabulary = config, vocabulary
        self.backbone: Backbone = backbone
        self.bf16 = False  # autocast, for the backbone alone
        enable_packing(backbone)
        if config.lora:
            add_lora(backbone, config.lora)
        with torch.no_grad():
            order = torch.randperm(vocabulary.tokenizer.get_vocab_size())
            words = backbone.get_input_embeddings()(order[torch.arange(2 * config.prototypes) % len(order)]).float()
        self.codec = Codec(config.codec)
        self.series_input = SeriesInput(config, words)
        self.series_output = SeriesOutput(config, backbone.get_output_embeddings().in_features)

    @property
    def device(self) -> torch.device:
        return self.series_input.gain.device

    @property
    def context(self) -> int:
        """The most tokens in one conversation."""
        return context_of(self.backbone)

    def autocast(self) -> torch.autocast:
        # A pass uses each weight once. The cache would hold a copy of them all, also of those that FSDP has freed.
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16, cache_enabled=False)

    def embed(self, batch: Batch) -> Tensor:
        words: Tensor = self.backbone.get_input_embeddings()(batch.tokens)
        patches = self.embed_patches(batch.values, batch.scale, batch.borrowed, batch.place)
        return words.index_copy(0, batch.series_at, patches.to(words.dtype))

    def embed_patches(self, values: Tensor, scale: Tensor, borrowed: Tensor, place: Tensor) -> Tensor:
        embeddings: Tensor = self.series_input(self.codec.encode(values), values, scale, borrowed, place)
        return embeddings

    def hidden(self, batch: Batch) -> Tensor:
        embeddings = self.embed(batch)
        with self.autocast():
            return hidden_states(self.backbone, embeddings, batch)

    def logits(self, hidden: Tensor) -> Tensor:
        """The backbone's logits, and after them that of `<|ts|>`."""
        with self.autocast():
            words = word_logits(self.backbone, hidden)
        series = self.series_output.series_odds(hidden) + words.logsumexp(dim=-1)
        return torch.cat([words, series[..., None]], dim=-1)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """Each loss as a sum over what `batch.counts` counts. Every layer takes part, even with no row to work on."""
        hidden = self.hidden(batch)
        before_words, before_patches = (hidden.index_select(0, at) for at in (batch.words_from, batch.patches_from))
        odds = torch.cat(
            [self.series_output.series_odds(before_words), -self.series_output.series_odds(before_patches)]
        )
        predicted = self.series_output(before_patches)
        scale = functional.smooth_l1_loss(predicted.scale, batch.scale[batch.patches, :2], reduction="sum", beta=0.1)
        borrowed = batch.borrowed[batch.patches].float()
        losses = {
            "text": self._word_loss(before_words, batch.words) + functional.softplus(odds).sum(),
            "shape": squared_error(self.codec.decode(predicted.latent), batch.targets).sum(),
            "scale": scale
            + functional.binary_cross_entropy_with_logits(predicted.borrowed, borrowed, reduction="sum"),
        }
        if (head := self.series_output.quantiles) is not None:
            losses["quantiles"] = _pinball(head(before_patches, batch.recent), batch.targets).sum()
        return losses

    def _word_loss(self, hidden: Tensor, words: Tensor) -> Tensor:
        """Past a gigabyte of logits, they are computed a slice at a time, and again in the backward pass."""

        def loss(hidden: Tensor, words: Tensor) -> Tensor:
            with self.autocast():
                logits = word_logits(self.backbone, hidden)
            return functional.cross_entropy(logits, words, reduction="sum")

        rows = _LOGITS_AT_ONCE // self.backbone.get_output_embeddings().out_features
        if len(words) <= rows:
            return loss(hidden, words)
        slices = zip(torch.split(hidden, rows), torch.split(words, rows), strict=True)
        return torch.stack([checkpoint(loss, *pair, use_reentrant=False) for pair in slices]).sum()


def _pinball(quantiles: Tensor, targets: Tensor) -> Tensor:
    """For each point, and 0 where it is missing. Doubled, so that it is on the scale of an absolute error."""
    levels = torch.linspace(QUANTILES[0], QUANTILES[-1], len(QUANTILES), device=quantiles.device)
    error = targets.nan_to_num().asinh()[..., None] - quantiles
    return 2 * torch.maximum(levels * error, (levels - 1) * error).mean(dim=-1) * ~targets.isnan()
