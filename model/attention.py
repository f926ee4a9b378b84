"""Causal attention within each example of a packed row, as an attention implementation for transformers."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.attention.varlen import varlen_attn
from transformers import AttentionInterface
from transformers.integrations.sdpa_attention import repeat_kv, sdpa_attention_forward
from transformers.masking_utils import AttentionMaskInterface, sdpa_mask

PACKED = "tsllm_packed"


class Blocks(NamedTuple):
    """Indices for plain attention, which runs on any device and pads the examples into blocks of like length."""

    gather: Tensor  # (padded tokens,) the token of the row at each place of the blocks
    scatter: Tensor  # (tokens,) the place of each token in the blocks
    shapes: tuple[tuple[int, int], ...]  # the number of examples and the length of each block


class Segments(NamedTuple):
    """Indices for the variable-length flash kernel, which reads the row as it is. It needs CUDA and bfloat16."""

    offsets: Tensor  # (examples + 1,) int32: where each example starts, and where the last one ends
    longest: int


def _attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """From (rows, heads, tokens, head size) to (rows, tokens, heads, head size). A packed batch has one row."""
    packing = options.pop("packing", None)
    if packing is None:
        return _attend(module, query, key, value, attention_mask, **options), None
    states = [x.squeeze(0).transpose(0, 1) for x in (query, key, value)]
    if isinstance(packing, Segments):
        return _attend_in_segments(states, packing, options)[None], None
    return _attend_in_blocks(module, states, packing, options)[None], None


def _attend_in_segments(states: list[Tensor], segments: Segments, options: dict[str, Any]) -> Tensor:
    """The queries, keys, values and the result are (tokens, heads, head size)."""
    if options.get("dropout"):
        raise NotImplementedError("the flash kernel has no attention dropout")
    query, key, value = (x.to(torch.bfloat16) for x in states)
    offsets, longest = segments
    window = options.get("sliding_window")
    output = varlen_attn(
        query,
        key,
        value,
        offsets,
        offsets,
        longest,
        longest,
        scale=options.get("scaling"),
        window_size=(window - 1 if window else -1, 0),
        enable_gqa=True,
    )
    assert isinstance(output, Tensor)
    return output


def _attend_in_blocks(module: nn.Module, states: list[Tensor], blocks: Blocks, options: dict[str, Any]) -> Tensor:
    """The queries, keys, values and the result are (tokens, heads, head size)."""
    query, _, value = states
    dtype = torch.float32 if query.is_cpu else value.dtype  # a CPU's backward pass is three times slower in bfloat16
    sizes = [examples * length for examples, length in blocks.shapes]
    gathered = [torch.split(x.to(dtype).index_select(0, blocks.gather), sizes) for x in states]
    window, outputs = options.get("sliding_window"), []
    for shape, *block in zip(blocks.shapes, *gathered, strict=True):
        mask = None
        if window and shape[1] > window:
            mask = query.new_ones(1, 1, shape[1], shape[1], dtype=torch.bool).tril().triu(1 - window)
        queries, keys, values = (x.unflatten(0, shape).transpose(1, 2) for x in block)
        with torch.autocast("cpu", enabled=False):
            outputs.append(_attend(module, queries, keys, values, mask, **options).flatten(0, 1))
    return torch.cat(outputs).to(value.dtype).index_select(0, blocks.scatter)


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> Tensor:
    """From (examples, heads, length, head size) to (examples, length, heads, head size)."""
    if mask is None and not query.is_cpu and value.dtype == torch.float32:
        # In float32, grouped heads would send a GPU to the kernel that keeps every score.
        key, value = (repeat_kv(x, query.shape[1] // x.shape[1]) for x in (key, value))
    output: Tensor = sdpa_attention_forward(module, query, key, value, mask, **options)[0]
    return output


AttentionInterface.register(PACKED, _attention)
AttentionMaskInterface.register(PACKED, sdpa_mask)
