"""The codec, the adapters and the backbone as one network, and its losses."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from tsllm.model.adapters import SeriesInput, SeriesOutput
from tsllm.model.backbone import (
    Backbone,
    add_lora,
    context_of,
    decoder_layers,
    enable_packing,
    hidden_states,
    token_logits,
)
from tsllm.model.codec import Codec, squared_error
from tsllm.model.config import QUANTILES, ModelConfig
from tsllm.model.cycles import HISTORY, History
from tsllm.model.layout import Batch
from tsllm.model.summaries import LONGEST
from tsllm.model.vocabulary import Vocabulary
from tsllm.model.words import add_word_vectors

_LOGITS_AT_ONCE = 1 << 28


class Network(nn.Module):
    """Embeds text tokens and patches into one sequence, runs the backbone on it, and predicts what comes next."""

    def __init__(self, config: ModelConfig, backbone: Backbone, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.config, self.vocabulary = config, vocabulary
        self.backbone: Backbone = backbone
        self.bf16 = False  # autocast, for the backbone alone
        # Training sets these on a GPU, once they have passed the probe.
        self.varlen = False
        self.compiled_loss: Callable[[Tensor, Tensor], Tensor] | None = None
        self._recompute_above: int | None = None
        self._layers = decoder_layers(backbone)
        enable_packing(backbone)
        if config.word_vectors:
            add_word_vectors(backbone, config.word_vectors)
        if config.lora:
            add_lora(backbone, config.lora)
        with torch.no_grad():
            order = torch.randperm(vocabulary.tokenizer.get_vocab_size())
            sample = backbone.get_input_embeddings()(order[torch.arange(2 * config.prototypes) % len(order)]).float()
        self.codec = Codec(config.codec)
        self.series_input = SeriesInput(config, sample)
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

    def recompute_activations(self, above: int) -> None:
        """Turns activation checkpointing on for each pass of more than `above` tokens."""
        self.backbone.activation_checkpointing_enable()
        self._recompute_above = above

    def embed(self, batch: Batch) -> Tensor:
        """Returns the embeddings (tokens, width) of the batch's text tokens and patches."""
        text: Tensor = self.backbone.get_input_embeddings()(batch.tokens)
        patches = self.embed_patches(batch.values, batch.scale, batch.borrowed, batch.place)
        if (summary := self.series_input.summary) is not None:
            last = batch.summarised
            summaries = summary(batch.values_up_to(last, LONGEST), batch.scale[last], batch.partners)
            patches = patches.index_add(0, last, self.series_input.gain * summaries)
        return text.index_copy(0, batch.series_at, patches.to(text.dtype))

    def embed_patches(self, values: Tensor, scale: Tensor, borrowed: Tensor, place: Tensor) -> Tensor:
        """Returns embeddings (patches, width), from the fields of a `Batch` that have these names."""
        embeddings: Tensor = self.series_input(self.codec.encode(values), values, scale, borrowed, place)
        return embeddings

    def hidden(self, batch: Batch) -> Tensor:
        """The backbone's last hidden states, (tokens, width)."""
        embeddings = self.embed(batch)
        with self.autocast():
            return hidden_states(self.backbone, embeddings, batch, self.varlen)

    def logits(self, hidden: Tensor) -> Tensor:
        """From (n, width) to (n, vocabulary + 1): the backbone's logits, and after them that of `<|ts|>`."""
        with self.autocast():
            text = token_logits(self.backbone, hidden)
        series = self.series_output.series_odds(hidden) + text.logsumexp(dim=-1)
        return torch.cat([text, series[..., None]], dim=-1)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """Returns each loss as a scalar sum over what `batch.counts` counts.

        Every layer takes part, even with no row to work on.
        """
        recomputes = self._recompute_above is not None and len(batch.tokens) > self._recompute_above
        if self._recompute_above is not None:
            for layer in self._layers:
                layer.gradient_checkpointing = recomputes  # type: ignore[assignment]
        hidden = self.hidden(batch)
        before_text, before_patches = (hidden.index_select(0, at) for at in (batch.tokens_from, batch.patches_from))
        odds = torch.cat(
            [self.series_output.series_odds(before_text), -self.series_output.series_odds(before_patches)]
        )
        predicted = self.series_output(before_patches)
        scale = functional.smooth_l1_loss(predicted.scale, batch.scale[batch.patches, :2], reduction="sum", beta=0.1)
        borrowed = batch.borrowed[batch.patches].float()
        losses = {
            "text": self._text_loss(before_text, batch.next_tokens, recomputes) + functional.softplus(odds).sum(),
            "shape": squared_error(self.codec.decode(predicted.latent), batch.targets).sum(),
            "scale": scale
            + functional.binary_cross_entropy_with_logits(predicted.borrowed, borrowed, reduction="sum"),
        }
        if (head := self.series_output.quantiles) is not None:
            errors = batch.targets.nan_to_num().asinh()[..., None] - head(before_patches, batch.recent)
            losses["quantiles"] = _pinball(errors, batch.targets).sum()
        if (cycles := self.series_output.cycles) is not None:
            history = History(batch.values_up_to(batch.histories, HISTORY), batch.ahead, batch.scale[batch.patches, 1])
            losses["quantiles"] = _pinball(cycles.errors(before_patches, history, batch.targets), batch.targets).sum()
        return losses

    def token_loss(self, hidden: Tensor, tokens: Tensor) -> Tensor:
        """The summed cross-entropy of `tokens` (n,), given the hidden states before them (n, width)."""
        with self.autocast():
            logits = token_logits(self.backbone, hidden)
        return functional.cross_entropy(logits, tokens, reduction="sum")

    def _text_loss(self, hidden: Tensor, tokens: Tensor, recomputes: bool) -> Tensor:
        """Returns `token_loss` of `hidden` (n, width) and `tokens` (n,) in bounded memory.

        Past a gigabyte of logits, they are computed a slice at a time, and again in the backward pass.

        The compiled loss keeps them only in bfloat16, and the size of a pass allows for that.
        """
        if self.compiled_loss and torch.is_grad_enabled() and not recomputes and len(tokens) > 1:
            return self.compiled_loss(hidden, tokens)
        rows = _LOGITS_AT_ONCE // self.backbone.get_output_embeddings().out_features
        if len(tokens) <= rows:
            return self.token_loss(hidden, tokens)
        slices = zip(torch.split(hidden, rows), torch.split(tokens, rows), strict=True)
        return torch.stack([checkpoint(self.token_loss, *pair, use_reentrant=False) for pair in slices]).sum()


def _pinball(errors: Tensor, targets: Tensor) -> Tensor:
    """Maps `errors` (n, patch size, 9) to losses (n, patch size), with 0 where `targets` is missing.

    The loss is doubled, so that it is on the scale of an absolute error.
    """
    levels = torch.linspace(QUANTILES[0], QUANTILES[-1], len(QUANTILES), device=errors.device)
    return 2 * torch.maximum(levels * errors, (levels - 1) * errors).mean(dim=-1) * ~targets.isnan()
