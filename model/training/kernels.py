"""The fast path for a GPU: compiled layers and variable-length attention, and the probe that admits it."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tsllm.model.backbone import decoder_layers, is_packed, new_backbone, settings_of
from tsllm.model.layout import Batch, Layout
from tsllm.model.network import Network
from tsllm.model.patches import Placed, to_patches
from tsllm.model.vocabulary import SERIES

TOLERANCE = 0.1  # on an H100, rounding to bfloat16 gave 0.035
# The graphs of the probe and of earlier stages and runs all count, and the default limit is 8. Clearing them with
# `torch.compiler.reset` would also clear the caller's.
_MOST_GRAPHS = 256
_PROBE_TOKENS = 2048
_PROBE_LAYERS = 2
_PROBE_WINDOW = 50  # short enough to matter in the probe's examples
_EXAMPLE_LENGTHS = (5, 40, 300, 167)


def enable_fast_kernels(network: Network) -> None:
    """Compilation happens in the first pass. One graph serves all layers and every length of a pass."""
    network.varlen = True
    options: dict[str, Any] = {"dynamic": True, "recompile_limit": _MOST_GRAPHS}
    for layer in decoder_layers(network.backbone):
        layer.compile(**options)
    network.compiled_loss = torch.compile(network.token_loss, **options)


def fast_kernels_problem(network: Network, device: torch.device) -> str | None:
    """Why the network has to train on the plain path, or None if the fast one gives its losses and gradients."""
    if not is_packed(network.backbone):
        return "the backbone does not have plain attention throughout"
    try:
        difference = probe_difference(network, device)
    except Exception as error:  # from the compiler, Triton or the kernel, which share no base
        return f"{type(error).__name__}: {' '.join(str(error).split()):.200}"
    if not difference <= TOLERANCE:
        return f"their losses or gradients differ from the plain ones by {difference:.0%}"
    return None


def probe_difference(network: Network, device: torch.device) -> float:
    """The largest relative difference between the two paths, over the losses and each matrix's gradient.

    It is measured on a shallow copy of the architecture, which fits any GPU and is thrown away after a failure.
    """
    copy = _shallow_copy(network, device)
    batch = random_batch(copy, _PROBE_TOKENS).to(device)
    copy.varlen = True
    with torch.no_grad():
        copy.train()(batch)  # raises if the kernel lacks something that only training needs
    copy.varlen = False
    plain = _losses_and_gradients(copy.eval(), batch)
    enable_fast_kernels(copy)
    fast = _losses_and_gradients(copy, batch)
    differences = [(a - b).norm() / a.norm().clamp(min=1e-12) for a, b in zip(plain, fast, strict=True)]
    return float(torch.stack(differences).nan_to_num(math.inf).max())


def _shallow_copy(network: Network, device: torch.device) -> Network:
    """With random weights, one layer of each kind, and the same weights frozen."""
    config, settings = network.backbone.config, settings_of(network.backbone)
    layers = min(_PROBE_LAYERS, config.num_hidden_layers)
    settings[config.attribute_map.get("num_hidden_layers", "num_hidden_layers")] = layers
    if kinds := settings.get("layer_types"):
        settings["layer_types"] = (sorted(set(kinds)) * layers)[:layers]
    if settings.get("sliding_window"):
        settings["sliding_window"] = min(settings["sliding_window"], _PROBE_WINDOW)
    with device:
        copy = Network(network.config, new_backbone(settings), network.vocabulary)
    copy.bf16 = network.bf16
    frozen = {name for name, weight in network.named_parameters() if not weight.requires_grad}
    for name, weight in copy.named_parameters():
        weight.requires_grad_(name not in frozen)
    return copy.to(device)


def _losses_and_gradients(network: Network, batch: Batch) -> list[Tensor]:
    network.zero_grad()
    losses = list(network(batch).values())
    torch.autograd.backward(torch.stack(losses).sum())
    gradients = [weight.grad for weight in network.parameters() if weight.ndim > 1 and weight.grad is not None]
    return [loss.detach() for loss in losses] + gradients


def random_batch(network: Network, tokens: int) -> Batch:
    """A packed row of random examples of several lengths. Each holds two patches, and every token bears a loss."""
    random, size = np.random.default_rng(0), network.config.codec.patch
    lengths: list[int] = []
    while sum(lengths) < tokens:
        lengths.append(min(_EXAMPLE_LENGTHS[len(lengths) % len(_EXAMPLE_LENGTHS)], network.context))
    row = random.integers(network.vocabulary.tokenizer.get_vocab_size(), size=sum(lengths))
    ends = np.cumsum(lengths)
    row[ends - 3] = row[ends - 2] = SERIES
    patches = to_patches([Placed(random.normal(size=2 * size), origin=0) for _ in lengths], size)
    return Batch.of(Layout(row, np.ones(len(row), np.bool_), np.array(lengths), patches))
