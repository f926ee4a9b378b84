"""Searches the training shards of a corpus for what the examples of a held-out split score.

A forecast's history may rightly lie in the training split, and its target may be too short to be recognised alone. So
the whole window is lined up with the training windows, and a copy counts if it reaches a step that is scored.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tsllm.analysis.alignment import ANCHOR, FEWEST_ANCHORS, KINDS, AnchorIndex, anchors_of
from tsllm.analysis.shingles import hash_of
from tsllm.analysis.stretches import SeriesId, Stretch, join, windows_of
from tsllm.evaluation.queries import Question
from tsllm.schemas.example import Example, response_series

_FINE_STRIDE = 4  # so that 19 changes in common are enough

Sourced = tuple[Example, str]
"""An example, and `source_of` its part."""


class Search(NamedTuple):
    """What a search found. Some series are too short or too regular to be told from strangers."""

    matches: list[str]
    unsearched: int = 0
    is_conclusive: bool = True  # not if all of them are


class ScoredData:
    """The anchors of the windows that held-out examples score, and the hashes of those that are only text."""

    def __init__(self, examples: Iterable[Sourced]) -> None:
        self._first_scored: dict[SeriesId, int] = {}
        self._texts: dict[int, str] = {}
        self._stretches: list[tuple[SeriesId, int]] = []  # each with its offset
        blocks = {kind: [np.empty(0, ANCHOR)] for kind in KINDS}
        for stretches in join(self._windows(examples)):
            for kind in KINDS:
                anchors = anchors_of([one.values for one in stretches], kind, fine_stride=_FINE_STRIDE, unique=True)
                anchors["series"] += len(self._stretches)
                blocks[kind].append(anchors)
            self._stretches += [(one.series, one.offset) for one in stretches]
        tables = {kind: np.concatenate(own) for kind, own in blocks.items()}
        self._indexes = [AnchorIndex(anchors, kind) for kind, anchors in tables.items()]
        self._searchable = {
            self._stretches[number][0]
            for number in np.flatnonzero(np.bincount(tables["fine"]["series"]) >= FEWEST_ANCHORS)
        }

    def _windows(self, examples: Iterable[Sourced]) -> Iterator[Stretch]:
        for example, source in examples:
            if not example.series:
                self._texts.setdefault(_text_key(example), example.id)
                continue
            windows = windows_of(example, source)
            scored = [windows[number] for number in _scored(example)]
            for window in scored:
                first = self._first_scored.get(window.series, window.offset)
                self._first_scored[window.series] = min(first, window.offset)
            series = {window.series for window in scored}
            yield from (window for window in windows if window.series in series)

    def search(self, training: Iterable[Sourced]) -> Search:
        """A line for each held-out series or text of which `training` has a copy."""
        found: dict[object, str] = {}

        def windows() -> Iterator[Stretch]:
            for example, source in training:
                if not example.series and (held := self._texts.get(_text_key(example))):
                    found.setdefault(held, f"{example.id} is trained on, and has the text of held-out {held}")
                yield from windows_of(example, source)

        for stretches in join(windows()):
            for index in self._indexes:
                for alignment in index.align([one.values for one in stretches]):
                    copy, (series, offset) = stretches[alignment.query], self._stretches[alignment.series]
                    start = offset - alignment.shift  # of the copy, in the steps of the held-out series
                    if copy.series == series and start != copy.offset:
                        continue  # a series that repeats itself
                    if start + len(copy.values) > self._first_scored[series]:
                        found.setdefault(series, self._describe(copy, start, series))
        searched = self._searchable | (found.keys() & self._first_scored.keys())
        return Search(list(found.values()), len(self._first_scored) - len(searched), bool(searched or self._texts))

    def _describe(self, copy: Stretch, start: int, series: SeriesId) -> str:
        return (
            f"{copy.series.record}, {copy.series.channel} is trained on, and copies held-out {series.record}, "
            f"{series.channel} up to step {start + len(copy.values) - 1:,}; scoring begins at step "
            f"{self._first_scored[series]:,}"
        )


def _scored(example: Example) -> Iterable[int]:
    """The series of the response, or else those that the words are about, without the labelled cases beside them."""
    if wanted := response_series(example):
        return wanted
    has_shots = example.task == "classification" and example.meta.get("shots")
    return range(Question.of(example).own if has_shots else len(example.series))


def _text_key(example: Example) -> int:
    return hash_of(ascii(example.messages).encode())
