"""Batched decoding with a KV cache. What each row writes next is up to its Writer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.rnn import pad_sequence

from tsllm.model.config import MEDIAN, ModelConfig
from tsllm.model.cycles import HISTORY, History
from tsllm.model.layout import Batch, Layout, concatenate
from tsllm.model.network import Network
from tsllm.model.patches import LARGEST_Z, RECENT_PATCHES, encode_scale
from tsllm.model.vocabulary import SERIES
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats

Singles = NDArray[np.float32]
_PROMPT_TOKENS_AT_ONCE = 1 << 14  # a padded batch's mask grows with the square of its length
_UNIT = np.array([0.0, 1.0])
# Not cuDNN's, which plans anew for every shape, and so at every token.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Prediction(NamedTuple):
    """What the model expects next in one row."""

    token: int | None  # as the writer chose it, with SERIES for a patch; None if the writer chooses none
    patch: Singles  # (patch size,) z-scores
    quantiles: Singles | None  # (patch size, 9) z-scores


class Patch(NamedTuple):
    """A decoded patch on its way back into the model."""

    values: Singles
    scale: Floats
    borrowed: bool
    place: Sequence[int]  # as in `Patches`


class Preceding(NamedTuple):
    """The values and scale of the series that the next patch would continue."""

    values: Singles  # z-scores, in whole patches
    ahead: int  # the patches between them and the next one
    scale: Floats


class Writer(ABC):
    """Decides what one row of a batch writes, step by step."""

    chooses_tokens = True

    def __init__(self, prompt: Layout) -> None:
        self.prompt = prompt

    def preceding(self, scale: Singles, borrowed: bool) -> Preceding | None:
        """What the next patch would follow. The arguments are the scale predicted for a new series."""
        return None

    def choose(self, logits: Tensor) -> Tensor:
        """The index (1,) of the next token, from its logits (vocabulary + 1,). Both stay on the device."""
        return logits.argmax(dim=0, keepdim=True)

    @abstractmethod
    def write(self, prediction: Prediction) -> int | Patch | None:
        """The next token, or None when there is no more to write."""


@torch.no_grad()
def decode(network: Network, writers: Sequence[Writer], batch_size: int, cache: bool = True) -> None:
    """Runs every writer to its end. Prompts of similar length share a batch."""
    if batch_size < 1:
        raise UserError("batch_size is at least 1.")
    was_training = network.training
    network.eval()
    ordered = sorted(writers, key=lambda writer: -len(writer.prompt.tokens))
    try:
        with sdpa_kernel(_KERNELS):
            while ordered:
                rows = min(batch_size, max(_PROMPT_TOKENS_AT_ONCE // len(ordered[0].prompt.tokens), 1))
                _decode_batch(network, ordered[:rows], cache)
                del ordered[:rows]
    finally:
        network.train(was_training)


def _decode_batch(network: Network, writers: list[Writer], use_cache: bool) -> None:
    row = network.embed(Batch.of(concatenate([writer.prompt for writer in writers])).to(network.device))
    prompts = list(torch.split(row, [len(writer.prompt.tokens) for writer in writers]))
    embeddings = pad_sequence(prompts, batch_first=True, padding_side="left")
    ones = [prompt.new_ones(len(prompt), dtype=torch.long) for prompt in prompts]
    mask = pad_sequence(ones, batch_first=True, padding_side="left")
    cache = None
    while True:
        with network.autocast():
            output = network.backbone.base_model(
                inputs_embeds=embeddings,
                attention_mask=mask,
                position_ids=(mask.cumsum(dim=1) - 1).clamp(min=0)[:, -embeddings.shape[1] :],
                cache=cache,
                use_cache=use_cache,
            )
        predictions = _predict(network, output.last_hidden_state[:, -1], writers)
        written = [writer.write(prediction) for writer, prediction in zip(writers, predictions, strict=True)]
        going = [row for row, token in enumerate(written) if token is not None]
        if not going:
            return
        cache = output.cache if use_cache else None
        if len(going) < len(writers):
            rows = torch.tensor(going, device=network.device)
            writers, mask, embeddings = [writers[row] for row in going], mask[rows], embeddings[rows]
            if cache is not None:
                cache.reorder_cache(rows)
        new = _embed(network, [token for token in written if token is not None])[:, None]
        embeddings = new if use_cache else torch.cat([embeddings, new], dim=1)
        mask = torch.cat([mask, mask[:, -1:]], dim=1)


def _predict(network: Network, hidden: Tensor, writers: Sequence[Writer]) -> list[Prediction]:
    """From each row's last hidden state, (rows, width)."""
    latent, scales, borrowed = network.series_output(hidden)
    nothing = Preceding(
        np.full(patches_seen(network.config) * network.config.codec.patch, np.nan, np.float32), 0, _UNIT
    )
    rows = zip(writers, scales.cpu().numpy(), borrowed.tolist(), strict=True)
    quantiles = _quantiles(network, hidden, [row.preceding(scale, odds > 0) or nothing for row, scale, odds in rows])
    patch = network.codec.decode(latent) if quantiles is None else quantiles[..., MEDIAN]
    tokens = _choose(network, hidden, writers)
    bands = [None] * len(writers) if quantiles is None else quantiles.cpu().numpy()
    return [Prediction(*row) for row in zip(tokens, patch.cpu().numpy(), bands, strict=True)]


def patches_seen(config: ModelConfig) -> int:
    """How many patches of values the quantile head looks back."""
    return -(-HISTORY // config.codec.patch) if config.cycles else RECENT_PATCHES


def _quantiles(network: Network, hidden: Tensor, preceding: Sequence[Preceding]) -> Tensor | None:
    """(rows, patch size, 9) z-scores, if the model has a quantile head."""
    values, ahead, scale = (np.array(column) for column in zip(*preceding, strict=True))
    history = History(*(torch.from_numpy(x).to(network.device) for x in (values, ahead, encode_scale(scale)[:, 1])))
    output = network.series_output
    if output.cycles is not None:
        quantiles: Tensor = output.cycles(hidden, history)
    elif output.quantiles is not None:
        quantiles = output.quantiles(hidden, history.values).sort(dim=-1).values.sinh()
    else:
        return None
    return quantiles.clamp(-LARGEST_Z, LARGEST_Z)


def _choose(network: Network, hidden: Tensor, writers: Sequence[Writer]) -> Sequence[int | None]:
    """Picks each row's token from `hidden` (rows, width). Only the tokens leave the device, and not the logits."""
    if not any(writer.chooses_tokens for writer in writers):
        return [None] * len(writers)
    logits = network.logits(hidden)
    chosen = torch.cat([writer.choose(row) for writer, row in zip(writers, logits, strict=True)]).tolist()
    return [SERIES if token == logits.shape[1] - 1 else token for token in chosen]


def _embed(network: Network, tokens: Sequence[int | Patch]) -> Tensor:
    """(rows, width)."""
    ids = torch.tensor([0 if isinstance(token, Patch) else token for token in tokens], device=network.device)
    embeddings: Tensor = network.backbone.get_input_embeddings()(ids)
    if patches := {row: token for row, token in enumerate(tokens) if isinstance(token, Patch)}:
        values, scale, borrowed, place = (np.array(column) for column in zip(*patches.values(), strict=True))
        columns = [torch.from_numpy(x).to(network.device) for x in (values, encode_scale(scale), borrowed, place)]
        embeddings[list(patches)] = network.embed_patches(*columns).to(embeddings.dtype)
    return embeddings
