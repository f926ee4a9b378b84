"""Prompts to end-of-sequence embeddings. Prompts that begin alike share the work on those tokens."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tsllm.model.backbone import Backbone, context_of, has_plain_attention
from tsllm.model.vocabulary import Vocabulary

Tokens = tuple[int, ...]
_TOKENS_AT_ONCE = 1024  # attention over a whole tree grows with its square


class _Tree(NamedTuple):
    """Each distinct beginning of some sequences, as one token of a row."""

    tokens: list[int]
    paths: list[list[int]]  # for each sequence, where its tokens stand


def embed_prompts(backbone: Backbone, vocabulary: Vocabulary, prompts: Sequence[str]) -> Tensor:
    """Returns the end-of-sequence state (prompts, width) of each prompt.

    A prompt that is too long for the backbone is read in pieces, whose states are averaged. Each distinct prompt is
    read once, and prompts that begin alike are laid out as a tree, with a mask that shows each token only its own
    prompt. A backbone with sliding windows, or without such masks, reads one prompt in each row instead.
    """
    known, room = vocabulary.encode(prompts), context_of(backbone) - len(vocabulary.start) - 1
    pieces = [
        [(*vocabulary.start, *tokens[at : at + room], vocabulary.end) for at in range(0, len(tokens) or 1, room)]
        for tokens in map(known.__getitem__, prompts)
    ]
    distinct = sorted({piece for own in pieces for piece in own})
    read = _by_trees if shares_tokens(backbone) else _by_rows
    ends = dict(zip(distinct, torch.cat(list(read(backbone, distinct))).float(), strict=True))
    return torch.stack([torch.stack([ends[piece] for piece in own]).mean(dim=0) for own in pieces])


def shares_tokens(backbone: Backbone) -> bool:
    """Whether a mask of ours alone decides which tokens see each other."""
    return has_plain_attention(backbone) and not getattr(backbone.config, "sliding_window", None)


def masked_states(backbone: Backbone, embeddings: Tensor, positions: Tensor, sees: Tensor) -> Tensor:
    """Maps embeddings (tokens, width) at `positions` (tokens,) to hidden states (tokens, width).

    Token i attends to token j where `sees[i, j]`.
    """
    output = backbone.base_model(
        inputs_embeds=embeddings[None], position_ids=positions[None], attention_mask=sees[None, None], use_cache=False
    )
    return torch.as_tensor(output.last_hidden_state[0])


def _by_trees(backbone: Backbone, ordered: Sequence[Tokens]) -> Iterator[Tensor]:
    """Yields the last hidden states (sequences, width) of a few sequences at a time, reading shared starts once."""
    for tree in _trees(ordered):
        positions, sees = np.zeros(len(tree.tokens), np.int64), np.zeros((len(tree.tokens),) * 2, np.bool_)
        done = 0
        for path in map(np.array, tree.paths):
            positions[path] = np.arange(len(path))
            sees[done : path[-1] + 1, path] = True
            done = path[-1] + 1
        tokens, at, mask = (torch.as_tensor(x, device=backbone.device) for x in (tree.tokens, positions, sees))
        states = masked_states(backbone, backbone.get_input_embeddings()(tokens), at, mask.tril())
        yield states[[path[-1] for path in tree.paths]]


def _trees(ordered: Sequence[Tokens]) -> Iterator[_Tree]:
    """In sorted order, a sequence shares the most with the one before it."""
    tree, before = _Tree([], []), Tokens()
    for tokens in ordered:
        shared = next((i for i, (a, b) in enumerate(zip(before, tokens, strict=False)) if a != b), len(before))
        if tree.paths and len(tree.tokens) + len(tokens) - shared > _TOKENS_AT_ONCE:
            yield tree
            tree, shared = _Tree([], []), 0
        new = range(len(tree.tokens), len(tree.tokens) + len(tokens) - shared)
        tree.paths.append([*(tree.paths[-1][:shared] if shared else ()), *new])
        tree.tokens.extend(tokens[shared:])
        before = tokens
    yield tree


def _by_rows(backbone: Backbone, ordered: Sequence[Tokens]) -> Iterator[Tensor]:
    """Yields the same (sequences, width) from rows padded at the end, so a causal model needs no mask."""
    count = max(_TOKENS_AT_ONCE // max(map(len, ordered)), 1)
    for first in range(0, len(ordered), count):
        own = ordered[first : first + count]
        rows = pad_sequence([torch.tensor(tokens) for tokens in own], batch_first=True).to(backbone.device)
        states = backbone.base_model(input_ids=rows, use_cache=False).last_hidden_state
        yield states[range(len(own)), [len(tokens) - 1 for tokens in own]]
