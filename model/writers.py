"""The three ways to write a reply: freely, as one of some labels, or by filling in the series of a given answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tsllm.model.config import ModelConfig
from tsllm.model.forecasts import as_text
from tsllm.model.generation import Patch, Preceding, Prediction, Singles, Writer, patches_seen
from tsllm.model.layout import Layout
from tsllm.model.network import Network
from tsllm.model.patches import Patches, decode_scale, encode_scale, recent_values
from tsllm.model.vocabulary import SERIES
from tsllm.schemas.example import Floats


@dataclass(slots=True, eq=False)
class Generated:
    """A series that the model wrote, in the units of the data."""

    values: Floats  # the median, or the decoder's output where the model has no quantile head
    quantiles: Floats | None  # (steps, 9), at QUANTILES


@dataclass(slots=True, eq=False)
class Reply:
    """What the model wrote for one prompt: text and series, in order."""

    parts: list[str | Generated]
    finished: bool  # False if it was cut off

    def __str__(self) -> str:
        """With each series as a list of numbers."""
        return "".join(
            p if isinstance(p, str) else f"[{', '.join(map(as_text(p.values), p.values))}]" for p in self.parts
        )

    @property
    def text(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str))

    @property
    def series(self) -> list[Generated]:
        return [part for part in self.parts if isinstance(part, Generated)]


class _Draft:
    """A series in the making. Its scale is fixed at its first patch, and applied in float64.

    The cycle head forecasts every patch from the history alone, and the backbone is shown gaps in their place.
    """

    def __init__(
        self, config: ModelConfig, scale: Floats, borrowed: bool, patches: Patches, follows: int = -1
    ) -> None:
        self._scale, self._borrowed = scale, borrowed
        self._is_direct = config.cycles is not None and follows >= 0
        self._recent: Singles = recent_values(patches, np.array([follows]), patches_seen(config))[0]
        self._rounds = self._is_direct and bool(config.cycles and config.cycles.counts) and self._follows_counts()
        self._values: list[Floats] = []
        self._quantiles: list[Floats] = []

    def _follows_counts(self) -> bool:
        """Whether the history holds only whole numbers, as far as its float32 z-scores can tell."""
        mean, spread = self._scale
        history = mean + spread * self._recent[~np.isnan(self._recent)].astype(np.float64)
        return bool(len(history) and np.abs(history - history.round()).max() <= min(1e-5 * spread, 0.01))

    def preceding(self) -> Preceding:
        return Preceding(self._recent, len(self._values) if self._is_direct else 0, self._scale)

    def add(
        self, prediction: Prediction, place: Sequence[int] = (), wanted: slice = slice(None), feed_back: bool = True
    ) -> Patch:
        mean, spread = self._scale
        values = np.full_like(prediction.patch, np.nan)
        if not self._is_direct:
            if feed_back:
                values[wanted] = prediction.patch[wanted]
            self._recent = np.concatenate([self._recent[len(values) :], values])
        patch = Patch(values, self._scale, self._borrowed, place or (len(self._values), 0))
        self._values.append(mean + spread * prediction.patch[wanted].astype(np.float64))
        if prediction.quantiles is not None:
            self._quantiles.append(mean + spread * prediction.quantiles[wanted].astype(np.float64))
        return patch

    def finish(self) -> Generated:
        values = np.concatenate(self._values)
        if (
            self._rounds
        ):  # the quantiles of a count are counts: from 0.1 to 3.9, an interval would hold neither 0 nor 4
            return Generated(values.round() + 0.0, np.concatenate(self._quantiles).round() + 0.0)  # without -0.0
        return Generated(values, np.concatenate(self._quantiles) if self._quantiles else None)


class FreeWriter(Writer):
    """Writes text and patches in any order. A series ends at the next text token, so it has whole patches."""

    def __init__(
        self,
        prompt: Layout,
        network: Network,
        most: int,
        temperature: float,
        generator: torch.Generator,
        on_text: Callable[[str], None] | None = None,
    ) -> None:
        """`on_text` gets the text before the reply's first series, each time that it has grown."""
        super().__init__(prompt)
        self._config, self._vocabulary, self._most = network.config, network.vocabulary, most
        self._temperature, self._generator = temperature, generator
        self._parts: list[list[int] | _Draft] = [[]]
        self._finished, self._on_text = False, on_text
        self.written = 0  # tokens

    def preceding(self, scale: Singles, borrowed: bool) -> Preceding:
        last = self._parts[-1]
        self._draft = last if isinstance(last, _Draft) else self._start_series(scale, borrowed)
        return self._draft.preceding()

    def choose(self, logits: Tensor) -> Tensor:
        """Samples by adding Gumbel noise. Each row has its own generator, so its batch-mates do not matter."""
        if self._temperature:
            noise = -torch.empty_like(logits).exponential_(generator=self._generator).log()
            logits = logits + self._temperature * noise
        return super().choose(logits)

    def write(self, prediction: Prediction) -> int | Patch | None:
        token, last = prediction.token, self._parts[-1]
        assert token is not None
        written: int | Patch = token
        if token == self._vocabulary.end:
            self._finished = True
            return None
        if token == SERIES:
            if last is not self._draft:
                self._parts.append(self._draft)
            written = self._draft.add(prediction)
        elif isinstance(last, list):
            last.append(token)
        else:
            self._parts.append([token])
        if self._on_text and len(self._parts) == 1 and isinstance(last, list):
            self._on_text(self._vocabulary.decode(last).rstrip("\ufffd"))  # a character can take several tokens
        self.written += 1
        return written if self.written < self._most else None

    def _start_series(self, scale: Singles, borrowed: bool) -> _Draft:
        """Where the model says that the scale is an input's, the series continues the input of the nearest scale."""
        patches = self.prompt.patches
        if not (borrowed and len(patches.scale)):
            return _Draft(self._config, decode_scale(scale), False, patches)
        distances = np.abs(encode_scale(patches.scale)[:, :2] - scale).sum(axis=1)
        last = int(np.flatnonzero(distances == distances.min())[-1])
        return _Draft(self._config, patches.scale[last], True, patches, last)

    def reply(self) -> Reply:
        parts = [part for part in self._parts if part]
        return Reply(
            [self._vocabulary.decode(p) if isinstance(p, list) else p.finish() for p in parts], self._finished
        )


class LabelWriter(Writer):
    """Takes the likeliest token that can still lead to a label, until one label is left."""

    def __init__(self, prompt: Layout, labels: Mapping[tuple[int, ...], str]) -> None:
        """Each key closes with the end token, so that none is the start of another."""
        super().__init__(prompt)
        self._labels = labels

    def choose(self, logits: Tensor) -> Tensor:
        allowed = torch.tensor(sorted({tokens[0] for tokens in self._labels})).to(logits.device, non_blocking=True)
        return allowed[super().choose(logits[allowed])]

    def write(self, prediction: Prediction) -> int | None:
        token = prediction.token
        self._labels = {tokens[1:]: label for tokens, label in self._labels.items() if tokens[0] == token}
        return token if len(self._labels) > 1 else None

    def label(self) -> str:
        return next(iter(self._labels.values()))


class SeriesWriter(Writer):
    """Follows the last response of a conversation: its text is given, and its patches are predicted."""

    chooses_tokens = False

    def __init__(self, whole: Layout, config: ModelConfig, feed_back: bool = True) -> None:
        """`whole` is laid out for `finetune`. Of the response's values, only the place of the padding is read."""
        tokens, learnt, _, patches = whole
        response = int(np.flatnonzero(~learnt)[-1]) + 1
        series_at = np.flatnonzero(tokens == SERIES)
        self._next = int(np.searchsorted(series_at, response))
        start = int(series_at[self._next])
        shown = Patches._make(column[: self._next] for column in patches)
        super().__init__(Layout(tokens[:start], learnt[:start], np.array([start]), shown))
        self._script: list[int] = tokens[start : series_at[-1] + 1][::-1].tolist()
        self._patches, self._config, self._feed_back = patches, config, feed_back
        self._drafts: dict[int, _Draft] = {}

    def preceding(self, scale: Singles, borrowed: bool) -> Preceding:
        patches, at = self._patches, self._next
        # A predicted scale counts only where the series begins, after the text before it.
        if not at or patches.series[at] != patches.series[at - 1]:
            own = patches.scale[at] if patches.borrowed[at] else decode_scale(scale)
            draft = _Draft(self._config, own, bool(patches.borrowed[at]), patches, patches.follows[at])
            self._drafts[patches.series[at]] = draft
        return self._drafts[patches.series[at]].preceding()

    def write(self, prediction: Prediction) -> int | Patch | None:
        if (token := self._script.pop()) != SERIES:
            return token
        patches, at = self._patches, self._next
        self._next += 1
        wanted, draft = np.flatnonzero(~np.isnan(patches.values[at])), self._drafts[patches.series[at]]
        patch = draft.add(prediction, patches.place[at].tolist(), slice(wanted[0], wanted[-1] + 1), self._feed_back)
        return patch if self._script else None

    def series(self) -> Sequence[Generated]:
        return [draft.finish() for draft in self._drafts.values()]
