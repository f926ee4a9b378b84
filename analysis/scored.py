"""Searches training examples for what validation and test examples score.

A forecast's history may rightly lie in the training split, and its target may be too short to be recognised alone. So
the whole window is lined up with the training windows, and a copy counts if it reaches a step that is scored.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tsllm.analysis.alignment import ANCHOR, FEWEST_ANCHORS, KINDS, AnchorIndex, anchors_of
from tsllm.analysis.shingles import hash_of
from tsllm.analysis.stretches import SeriesId, Stretch, join, windows_of
from tsllm.schemas.example import Example, response_series

_FINE_STRIDE = 4  # so that 19 changes in common are enough

Sourced = tuple[Example, str]
"""An example, and `source_of` its part."""

RecordName = tuple[str, str]
"""A dataset, and a record's id in it."""


class Leaks(NamedTuple):
    """The training examples that hold held-out data, or later steps of its series, which reveal what followed."""

    examples: dict[str, str]  # by id, those with a held-out text or entity, and what that is
    ends: dict[RecordName, int]  # the first step of a record that is scored, in any channel of it or of a copy

    def of(self, example: Example) -> str | None:
        """What the example must not hold, if it does."""
        name = reaches_past(example, self.ends)
        return f"{name[1]} from step {self.ends[name]:,}" if name else self.examples.get(example.id)


def record_of(series: SeriesId) -> RecordName:
    """Returns the name of the record that a series belongs to."""
    return series.dataset, series.record


def reaches_past(example: Example, ends: Mapping[RecordName, int]) -> RecordName | None:
    """A record of which the example holds a step from its end on."""
    for window in windows_of(example, "") if ends else ():
        if window.stop > ends.get(record_of(window.series), window.stop):
            return record_of(window.series)
    return None


class Search(NamedTuple):
    """The matches of a search. `unsearched` counts the series that are too short or regular to be recognised."""

    matches: list[str]
    unsearched: int = 0
    is_conclusive: bool = True  # not if all of them are


class ScoredData:
    """The windows that held-out examples score, their entities, and the hashes of those that are only text."""

    def __init__(self, examples: Iterable[Sourced]) -> None:
        self._first_scored: dict[SeriesId, int] = {}
        self._texts: dict[int, str] = {}
        self._entities: set[str] = set()
        self._stretches: list[tuple[SeriesId, int]] = []  # each with its offset
        self._named: dict[tuple[str, ...], dict[SeriesId, list[Stretch]]] = defaultdict(lambda: defaultdict(list))
        blocks = {kind: [np.empty(0, ANCHOR)] for kind in KINDS}
        for stretches in join(self._windows(examples)):
            for kind in KINDS:
                anchors = anchors_of([one.values for one in stretches], kind, fine_stride=_FINE_STRIDE, unique=True)
                anchors["series"] += len(self._stretches)
                blocks[kind].append(anchors)
            self._stretches += [(one.series, one.offset) for one in stretches]
            for one in stretches:
                self._named[one.series[1:]][one.series].append(one)
        tables = {kind: np.concatenate(own) for kind, own in blocks.items()}
        self._indexes = [AnchorIndex(anchors, kind) for kind, anchors in tables.items()]
        self._searchable = {
            self._stretches[number][0]
            for number in np.flatnonzero(np.bincount(tables["fine"]["series"]) >= FEWEST_ANCHORS)
        }

    def _windows(self, examples: Iterable[Sourced]) -> Iterator[Stretch]:
        for example, source in examples:
            self._entities.update(held_entities(example))
            if not example.series:
                self._texts.setdefault(_text_key(example), example.id)
                continue
            windows = windows_of(example, source)
            scored = [windows[number] for number in scored_series(example)]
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
            for copy, series, start in self._copies(stretches):
                if start + len(copy.values) > self._first_scored[series]:
                    found.setdefault(series, self._describe(copy, start, series))
        searched = self._searchable | (found.keys() & self._first_scored.keys())
        return Search(list(found.values()), len(self._first_scored) - len(searched), bool(searched or self._texts))

    def leaks(self, training: Iterable[Sourced]) -> Leaks:
        """What some training examples show of held-out data. `Leaks.of` then judges each example."""
        result = Leaks({}, {})
        if not (self._first_scored or self._texts):
            deque(training, maxlen=0)  # the caller may note each example as it passes
            return result

        def windows() -> Iterator[Stretch]:
            for example, source in training:
                if not example.series and (held := self._texts.get(_text_key(example))):
                    result.examples[example.id] = f"the text of {held}"
                elif shared := self._entities.intersection(example.entities):
                    result.examples[example.id] = f"the entity {min(shared)}"
                yield from windows_of(example, source)

        ends: list[tuple[SeriesId, int]] = []
        same_named: dict[tuple[SeriesId, SeriesId], bool] = {}  # whether the values agree wherever both have some
        for stretches in join(windows()):
            for copy, series, start in self._copies(stretches):
                ends.append((copy.series, self._first_scored[series] - start + copy.offset))
            for copy in stretches:
                for series, theirs in self._named.get(copy.series[1:], {}).items():
                    agrees = all(_agree(copy, one) for one in theirs)
                    same_named[copy.series, series] = agrees and same_named.get((copy.series, series), True)
        # Windows that are too short or too plain to be lined up are still known by their names and offsets.
        ends += [(own, self._first_scored[series]) for (own, series), agrees in same_named.items() if agrees]
        result.ends.update((record_of(own), end) for own, end in sorted(ends, key=lambda pair: -pair[1]))
        return result

    def _copies(self, stretches: list[Stretch]) -> Iterator[tuple[Stretch, SeriesId, int]]:
        """Each stretch that lines up with a held-out series, and the step of that series at which it starts."""
        for index in self._indexes:
            for alignment in index.align([one.values for one in stretches]):
                copy, (series, offset) = stretches[alignment.query], self._stretches[alignment.series]
                start = offset - alignment.shift
                if copy.series != series or start == copy.offset:  # otherwise a series that repeats itself
                    yield copy, series, start

    def _describe(self, copy: Stretch, start: int, series: SeriesId) -> str:
        return (
            f"{copy.series.record}, {copy.series.channel} is trained on, and copies held-out {series.record}, "
            f"{series.channel} up to step {start + len(copy.values) - 1:,}; scoring begins at step "
            f"{self._first_scored[series]:,}"
        )


def scored_series(example: Example) -> Sequence[int]:
    """The series of the response, or else those that the words are about, without the labelled cases beside them."""
    if wanted := response_series(example):
        return wanted
    shots = example.meta.get("shots") or () if example.task == "classification" else ()
    return range(len(example.series) // (1 + len(shots)))


def held_entities(example: Example) -> list[str]:
    """The entities that a validation or test example keeps out of training.

    A series that is split by time rightly has its entity in every split. Only one that is scored from its first
    step is known not to be. An entity that is just a record's id says no more than that record's values do.
    """
    scored = [example.series[number] for number in scored_series(example)]
    if scored and not any(one.record and one.offset == 0 for one in scored):
        return []
    return [entity for entity in example.entities if all(entity != one.record for one in example.series)]


def _agree(one: Stretch, other: Stretch) -> bool:
    """False only if both have the source's own values at some step, and these differ."""
    start, stop = max(one.offset, other.offset), min(one.stop, other.stop)
    if start >= stop or one.derived or other.derived:
        return True
    a, b = (own.values[start - own.offset : stop - own.offset] for own in (one, other))
    return bool((np.isclose(a, b, rtol=1e-6, atol=0) | np.isnan(a) | np.isnan(b)).all())


def _text_key(example: Example) -> int:
    return hash_of(ascii(example.messages).encode())
