"""A trial of a new backbone. Some families ignore the packing or the cache, and would silently see the future."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from tsllm.model.generation import Prediction, Singles, Writer, decode
from tsllm.model.layout import Batch, Layout
from tsllm.model.network import Network
from tsllm.model.patches import to_patches
from tsllm.schemas.errors import UserError

_TOLERANCE = 0.01  # of the logits' spread
_TEXT, _OTHER = [70, 81, 92, 103, 114], [65, 76, 87, 98, 109, 120]  # tokens that every vocabulary has


class _ForcedWriter(Writer):
    """Writes the tokens that it is given, and keeps the logits that follow them."""

    def __init__(self, prompt: Layout, tokens: Iterable[int]) -> None:
        super().__init__(prompt)
        self._tokens = iter(tokens)
        self.logits: Singles | None = None

    def choose(self, logits: Tensor) -> Tensor:
        self.logits = logits.numpy()
        return super().choose(logits)

    def write(self, prediction: Prediction) -> int | None:
        return next(self._tokens, None)


@torch.no_grad()
def require_sound_backbone(network: Network) -> None:
    """Training and decoding must both give the logits that the backbone itself gives for a text alone."""
    refusal = f"backbone: tsllm cannot use a {network.backbone.config.model_type} model"
    network.eval()
    try:
        own = network.backbone(torch.tensor([_TEXT])).logits[0, -1].numpy()
        found = {"packed examples": _packed(network), "batched decoding": _decoded(network)}
    except Exception as error:  # each family raises its own
        raise UserError(f"{refusal} ({type(error).__name__}: {error!s:.100}). Choose another family.") from error
    for way, logits in found.items():
        if not np.abs(logits[:-1] - own).max() <= _TOLERANCE * own.std():
            raise UserError(f"{refusal}, which gives other logits for {way}. Choose another family.")


def _packed(network: Network) -> Singles:
    """With another example before the text, and more tokens after it."""
    hidden = network.hidden(Batch.of(_layout(network, _OTHER, _TEXT + _OTHER)))
    return network.logits(hidden)[len(_OTHER) + len(_TEXT) - 1].numpy()


def _decoded(network: Network) -> Singles:
    """Padded beside a longer prompt that ends sooner."""
    writer = _ForcedWriter(_layout(network, _TEXT[:-2]), _TEXT[-2:])
    decode(network, [_ForcedWriter(_layout(network, _OTHER), _OTHER[:1]), writer], batch_size=2)
    assert writer.logits is not None
    return writer.logits


def _layout(network: Network, *examples: list[int]) -> Layout:
    tokens, lengths = np.concatenate(examples), np.array([len(example) for example in examples])
    return Layout(tokens, np.zeros(len(tokens), np.bool_), lengths, to_patches([], network.config.codec.patch))
