"""Examples as one row of tokens with no padding, and which of them bear a loss."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tsllm.model.columns import ExampleColumns
from tsllm.model.patches import Patches, Placed, encode_scale, forecast_origins, recent_values, to_patches
from tsllm.model.vocabulary import SERIES, Vocabulary
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example
from tsllm.schemas.tokenising import tokens_of

Integers = NDArray[np.int64]
Style = Literal["align", "pretrain", "finetune", "prompt"]
"""`pretrain` flattens the turns and learns every token. The others keep the turns: `finetune` learns the responses,
`align` also the prompts' series, and `prompt` opens the assistant's turn at the end."""


class Layout(NamedTuple):
    """Examples as one row of tokens."""

    tokens: Integers  # (tokens,)
    learnt: NDArray[np.bool_]  # (tokens,) whether predicting it bears a loss
    lengths: Integers  # (examples,)
    patches: Patches  # one for each SERIES token


def lay_out(
    examples: Sequence[Example], vocabulary: Vocabulary, patch: int, style: Style, limit: int | None = None
) -> Layout:
    """Lays examples out as one row of tokens, without those of more than `limit` tokens."""
    columns = ExampleColumns.of(examples)
    return lay_out_columns([(columns, number) for number in range(len(examples))], vocabulary, patch, style, limit)


def lay_out_columns(
    examples: Sequence[tuple[ExampleColumns, int]], vocabulary: Vocabulary, patch: int, style: Style, limit: int | None
) -> Layout:
    """The same as `lay_out`, for examples that are each given by their columns and their number in them."""
    flat = style == "pretrain"
    frame = cache(lambda role: (tokens_of(), tokens_of()) if flat else vocabulary.frame(role))
    texts = vocabulary.encode(
        [part for columns, number in examples for part in columns.parts_of(number) if isinstance(part, str)]
    )
    begin, patch_token = tokens_of(*vocabulary.start), tokens_of(SERIES)
    tokens = tokens_of()
    placed: list[Placed] = []
    lengths: list[int] = []
    responses: list[int] = []  # where each starts and stops
    for columns, number in examples:
        first, placed_before, responses_before = len(tokens), len(placed), len(responses)
        placer = _Placer(columns, number, placed)
        tokens += begin
        first_message, stop = columns.message_starts[number : number + 2]
        for message in range(first_message, stop):
            role = columns.roles[message]
            opening, closing = frame(role)
            tokens += opening if message == first_message else vocabulary.newline + opening
            start = len(tokens)
            for part in columns.parts[columns.part_starts[message] : columns.part_starts[message + 1]]:
                if isinstance(part, str):
                    tokens += texts[part]
                else:
                    tokens += patch_token * placer.place(part, role).patches(patch)
            tokens += closing
            if role == "assistant":
                responses += start, len(tokens)
        if flat:
            tokens.append(vocabulary.end)
        elif style == "prompt":
            tokens += vocabulary.newline + frame("assistant")[0]
        if limit is not None and len(tokens) - first > limit:
            del tokens[first:], placed[placed_before:], responses[responses_before:]
        else:
            lengths.append(len(tokens) - first)

    row = np.array(tokens, dtype=np.int64)
    runs = np.diff([0, *responses, len(row)])
    learnt = np.repeat(np.arange(len(runs)) % 2 == 1, runs) | flat
    if style == "align":
        learnt |= row == SERIES
    return Layout(row, learnt, np.array(lengths, dtype=np.int64), to_patches(placed, patch))


def concatenate(layouts: Sequence[Layout]) -> Layout:
    """Several rows as one."""
    parts, patches_before, series_before = [], 0, 0
    for *_, patches in layouts:
        follows = np.where(patches.follows < 0, -1, patches.follows + patches_before)
        parts.append(patches._replace(follows=follows, series=patches.series + series_before))
        patches_before += len(patches.series)
        series_before += int(patches.series.max(initial=-1)) + 1
    tokens, learnt, lengths, _ = zip(*layouts, strict=True)
    joined = Patches._make(map(np.concatenate, zip(*parts, strict=True)))
    return Layout(np.concatenate(tokens), np.concatenate(learnt), np.concatenate(lengths), joined)


class _Placer:
    """Adds an example's series to `placed`, each with its origin and its lender of scale, in the order shown."""

    def __init__(self, columns: ExampleColumns, number: int, placed: list[Placed]) -> None:
        self._columns, self._number, self._placed = columns, number, placed
        self._shown: dict[int, int] = {}  # the place in `placed` of each series so far
        self._origins: dict[Hashable, list[int]] = {}  # those of the series that start at one step of a record

    def place(self, index: int, role: str) -> Placed:
        columns, number = self._columns, self._number
        at = columns.series_starts[number] + index
        if index < 0 or at >= columns.series_starts[number + 1]:
            raise UserError(f"example {columns.ids[number]!r} has no series {index}.")
        values, scale_from, record = columns.values[at], columns.scale_from[at], columns.records[at]
        if scale_from is not None and scale_from not in self._shown:
            name = columns.ids[number]
            raise UserError(f"example {name!r}: series {index} takes its scale from one not shown before it.")
        origin = len(values) if scale_from is None and role != "assistant" else 0
        if record is not None:
            # An imputation or a future covariate starts with an earlier series, and is cut into the same patches.
            origins = self._origins.setdefault((record, columns.offsets[at], columns.freqs[at]), [])
            for earlier in origins:
                if earlier <= len(values):
                    origin = earlier
                    break
            else:
                origins.append(origin)
        series = Placed(values, origin, None if scale_from is None else self._shown[scale_from])
        self._shown[index] = len(self._placed)
        self._placed.append(series)
        return series


@dataclass(frozen=True, slots=True)
class Batch:
    """A packed row as tensors. Every index is worked out here, so that a forward pass never waits for the device."""

    tokens: Tensor  # (tokens,) with 0 for SERIES
    positions: Tensor  # (tokens,) within each example
    offsets: Tensor  # (examples + 1,) where each example starts, and where the last one ends

    series_at: Tensor  # (patches,) the token of each patch
    values: Tensor  # (patches, patch size) as the model is shown them
    scale: Tensor  # (patches, 3) from `encode_scale`
    borrowed: Tensor  # (patches,) as in `Patches`
    place: Tensor  # (patches, 2) as in `Patches`

    summarised: Tensor  # (input series,) the last patch of each
    partners: Tensor  # (input series,) the input series before it in its example, or itself

    tokens_from: Tensor  # (text targets,) the tokens whose successor is a text token to learn
    next_tokens: Tensor  # (text targets,) that successor
    patches_from: Tensor  # (patch targets,) the tokens whose successor is a patch to learn
    patches: Tensor  # (patch targets,) which patch
    targets: Tensor  # (patch targets, patch size) its values
    recent: Tensor  # (patch targets, RECENT_PATCHES x patch size) the values before it, as shown
    histories: Tensor  # (patch targets,) the last patch of a forecast's history; otherwise the patch before, or -1
    ahead: Tensor  # (patch targets,) the patches between that one and the target

    # The fields of `attention.Blocks`:
    block_gather: Tensor  # (padded tokens,)
    block_scatter: Tensor  # (tokens,)
    block_shapes: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, layout: Layout, hidden: NDArray[np.bool_] | None = None) -> Self:
        """Converts a layout to tensors. The patches in `hidden` are shown as gaps, but still bear a loss."""
        tokens, learnt, lengths, patches = layout
        if not len(tokens):  # a rank with nothing to do still takes part in the step
            tokens, learnt, lengths = np.zeros(1, np.int64), np.zeros(1, np.bool_), np.ones(1, np.int64)
        starts = np.cumsum(lengths) - lengths
        positions = np.arange(len(tokens)) - np.repeat(starts, lengths)
        is_series, learnt = tokens == SERIES, learnt & (positions > 0)
        series_at, text_at = np.flatnonzero(is_series), np.flatnonzero(learnt & ~is_series)
        to_learn = np.flatnonzero(learnt[series_at])
        shown = (
            patches if hidden is None else patches._replace(values=np.where(hidden[:, None], np.nan, patches.values))
        )
        gather, scatter, blocks = _blocks(starts, lengths)
        summarised = np.flatnonzero((patches.place[:, 0] == -1) & ~patches.borrowed)
        example = starts.searchsorted(series_at[summarised], side="right")
        origins = forecast_origins(patches)[to_learn]
        arrays = {
            "tokens": np.maximum(tokens, 0),
            "positions": positions,
            "offsets": np.append(starts, len(tokens)).astype(np.int32),
            "series_at": series_at,
            "values": shown.values,
            "scale": encode_scale(patches.scale),
            "borrowed": patches.borrowed,
            "place": patches.place,
            "summarised": summarised,
            "partners": np.arange(len(example)) - (np.diff(example, prepend=0) == 0),
            "tokens_from": text_at - 1,
            "next_tokens": tokens[text_at],
            "patches_from": series_at[to_learn] - 1,
            "patches": to_learn,
            "targets": patches.values[to_learn],
            "recent": recent_values(shown, patches.follows[to_learn]),
            "histories": np.where(origins < 0, patches.follows[to_learn], origins),
            "ahead": np.where(origins < 0, 0, patches.place[to_learn, 0]),
            "block_gather": gather,
            "block_scatter": scatter,
        }
        return cls(block_shapes=blocks, **{name: torch.from_numpy(array) for name, array in arrays.items()})

    def to(self, device: torch.device) -> Self:
        return self if device.type == "cpu" else self._map(lambda tensor: tensor.to(device, non_blocking=True))

    def pin_memory(self) -> Self:
        """Called by DataLoader, so that copying to a GPU does not wait for the kernels before it."""
        return self._map(Tensor.pin_memory)

    def _map(self, function: Callable[[Tensor], Tensor]) -> Self:
        names = [field.name for field in fields(self) if field.name != "block_shapes"]
        changed: dict[str, Any] = {name: function(getattr(self, name)) for name in names}
        return replace(self, **changed)

    def values_up_to(self, last: Tensor, steps: int) -> Tensor:
        """(n, at least `steps`): the series that end with each patch of `last`, after NaN. -1 gives only NaN."""
        back = torch.arange(-(-steps // self.values.shape[1]) - 1, -1, -1, device=last.device)
        at, first = self.place[last].unbind(dim=1)
        outside = (back > (at - first)[:, None]) | (last < 0)[:, None]
        return self.values[(last[:, None] - back).clamp(min=0)].masked_fill(outside[..., None], torch.nan).flatten(1)

    def counts(self) -> dict[str, int]:
        """What each loss is a sum over."""
        points = self.targets.numel() - int(np.count_nonzero(np.isnan(self.targets.numpy())))
        patches = len(self.patches)
        return {"text": len(self.next_tokens) + patches, "shape": points, "scale": patches, "quantiles": points}


def _blocks(starts: Integers, lengths: Integers) -> tuple[Integers, Integers, tuple[tuple[int, int], ...]]:
    """Lengths within a block differ by less than twice. Padding repeats the last token, which nothing attends to."""
    classes = np.frexp(lengths)[1]
    order = classes.argsort(kind="stable")
    sizes = np.bincount(classes)
    sizes = sizes[sizes > 0]
    longest = np.maximum.reduceat(lengths[order], sizes.cumsum() - sizes)
    widths = longest.repeat(sizes)
    new_starts = np.empty_like(starts)
    new_starts[order] = widths.cumsum() - widths
    shifts = new_starts - starts
    last = (starts + lengths - 1)[order].repeat(widths)
    gather = np.minimum(np.arange(len(last)) - shifts[order].repeat(widths), last)
    scatter = np.arange(lengths.sum()) + shifts.repeat(lengths)
    return gather, scatter, tuple(zip(sizes.tolist(), longest.tolist(), strict=True))
