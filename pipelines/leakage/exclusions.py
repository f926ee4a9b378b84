"""Decides, from the ledgers of all chunks, which records and series stay out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.pipelines.leakage.ledger import CASE, ENTITY, SERIES, WHOLE
from tsllm.pipelines.packing import Rows, unpack
from tsllm.pipelines.readings import Reading
from tsllm.schemas.example import SPLITS
from tsllm.schemas.manifest import Removal

DUPLICATE = "duplicate"
COPIED_CASE = "shares values with another dataset's validation or test data"
COPIED_STRETCH = "training stretches that another dataset has in validation or test"
COPIED_STEPS = "training steps in those stretches"

_TEST = SPLITS.index("test")
_LISTED = 10_000  # removals of a part, for each reason
_SKETCH_TOLERANCE = 2e-4  # lets a multiple that was rounded again pass as a copy


class Place(NamedTuple):
    chunk: int
    record: int
    channel: int = WHOLE


class Stretch(NamedTuple):
    """Steps of a record's training split, and the name of what they matched."""

    start: int
    stop: int
    matched: Callable[[], str]


class Table(NamedTuple):
    """One kind of row, from all chunks of a part."""

    rows: Rows
    ends: NDArray[np.int64]

    @classmethod
    def of(cls, chunks: Sequence[Rows], columns: np.dtype[np.void]) -> "Table":
        return cls(np.concatenate([np.empty(0, columns), *chunks]), np.cumsum([len(rows) for rows in chunks]))

    def place(self, row: int) -> Place:
        found = self.rows[row]
        channel = int(found["channel"]) if self.rows.dtype == SERIES else WHOLE
        return Place(int(self.ends.searchsorted(row, side="right")), int(found["record"]), channel)


class Exclusions:
    """Of one part. `ledger_of` fetches a chunk's ledger again, so that names need not stay in memory."""

    def __init__(
        self, part: str, ledgers: Iterable[dict[str, Any]], ledger_of: Callable[[int], dict[str, Any]]
    ) -> None:
        self._part = part
        self._names = lru_cache(64)(lambda chunk: ledger_of(chunk)["names"])
        self._removed: dict[Place, tuple[str, str | Callable[[], str]]] = {}
        self._stretches: dict[Place, list[Stretch]] = defaultdict(list)
        self.chunks_with_series: list[int] = []
        tables: dict[str, list[Rows]] = defaultdict(list)
        for chunk, ledger in enumerate(ledgers):
            if ledger["has_series"]:
                self.chunks_with_series.append(chunk)
            for name, columns in (("cases", CASE), ("series", SERIES), ("entities", ENTITY)):
                tables[name].append(unpack(ledger[name], columns))
            for record, channel, reason, matched in ledger["held"]:
                self._remove(Place(chunk, record, channel), reason, matched)
        self.cases = Table.of(tables.pop("cases", []), CASE)
        self._series = Table.of(tables.pop("series", []), SERIES)
        self.entities = Table.of(tables.pop("entities", []), ENTITY)

    def _name_of(self, place: Place, asker: "Exclusions") -> str:
        record, *channels = self._names(place.chunk)[place.record]
        name = f"{record}, {channels[place.channel]}" if place.channel != WHOLE and len(channels) > 1 else str(record)
        return name if asker is self else f"{name} in part {self._part}"

    def _is_removed(self, place: Place) -> bool:
        return place in self._removed or place._replace(channel=WHOLE) in self._removed

    def _remove(self, place: Place, reason: str, matched: str | Callable[[], str]) -> None:
        if not self._is_removed(place):
            self._removed[place] = reason, matched

    def yield_to(self, place: Place, reason: str, owner: "Exclusions", winner: Place) -> None:
        self._remove(place, reason, lambda: owner._name_of(winner, self))

    def yield_steps(self, place: Place, start: int, stop: int, owner: "Exclusions", winner: Place) -> None:
        """A record's stretches must come in order of their start."""
        own = self._stretches[place]
        if own and start <= own[-1].stop:
            own[-1] = own[-1]._replace(stop=max(stop, own[-1].stop))
        else:
            own.append(Stretch(start, stop, lambda: owner._name_of(winner, self)))

    def remove_duplicates(self) -> None:
        """The first copy stays. A benchmark's test split stays as it is."""
        cases, series = self.cases.rows, self._series.rows
        untested = np.where(cases["split"] == _TEST, np.arange(1, len(cases) + 1), 0)
        self._keep_first(self.cases, cases["content"] + 3 * cases["notes"] + untested)
        self._keep_first(self._series, _families(series))

    def _keep_first(self, table: Table, families: NDArray[np.int64]) -> None:
        _, family_of, sizes = np.unique(families, return_inverse=True, return_counts=True)
        firsts: dict[int, Place] = {}
        for row in np.flatnonzero(sizes[family_of] > 1).tolist():
            place = table.place(row)
            if not self._is_removed(place) and (first := firsts.setdefault(int(family_of[row]), place)) != place:
                self.yield_to(place, DUPLICATE, self, first)

    def apply(self, readings: Sequence[Reading]) -> list[Reading]:
        """The readings of the part's chunks, without what has been removed so far."""
        excluded: dict[int, list[tuple[int, int]]] = defaultdict(list)
        stretches: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for chunk, record, channel in sorted(self._removed):
            excluded[chunk].append((record, channel))
        for place in sorted(self._stretches):
            stretches[place.chunk] += [(place.record, start, stop) for start, stop, _ in self._stretches[place]]
        left = list(readings)
        for chunk in excluded.keys() | stretches.keys():
            left[chunk] = replace(left[chunk], excluded=tuple(excluded[chunk]), stretches=tuple(stretches[chunk]))
        return left

    def report(self) -> tuple[Counter[str], list[Removal]]:
        counts: Counter[str] = Counter()
        listed = []
        for place, (reason, matched) in sorted(self._removed.items()):
            counts[reason] += 1
            if counts[reason] <= _LISTED:
                record, *channels = self._names(place.chunk)[place.record]
                channel = None if place.channel == WHOLE else channels[place.channel]
                name = matched if isinstance(matched, str) else matched()
                listed.append(Removal(record=record, channel=channel, reason=reason, matched=name))
        for place in sorted(self._stretches):
            for start, stop, matched in self._stretches[place]:
                counts.update({COPIED_STRETCH: 1, COPIED_STEPS: stop - start})
                if counts[COPIED_STRETCH] <= _LISTED:
                    record, name = (
                        self._names(place.chunk)[place.record][0],
                        f"{matched()}, at steps {start}-{stop - 1}",
                    )
                    listed.append(Removal(record=record, channel=None, reason=COPIED_STRETCH, matched=name))
        return counts, listed


def let_test_win(parts: Sequence[Exclusions]) -> None:
    """An entity stays only in its latest split, in every part. So does a case, known by its values."""
    _keep_latest(parts, [part.entities for part in parts], "entity", "shares an entity with {} data")
    _keep_latest(parts, [part.cases for part in parts], "content", "same values as a {} case")


def _keep_latest(parts: Sequence[Exclusions], tables: Sequence[Table], key: str, reason: str) -> None:
    keys, splits = (np.concatenate([table.rows[column] for table in tables]) for column in (key, "split"))
    starts = np.cumsum([0, *(len(table.rows) for table in tables)])

    def locate(row: int) -> tuple[Exclusions, Place]:
        number = int(starts.searchsorted(row, side="right")) - 1
        return parts[number], tables[number].place(row - int(starts[number]))

    for row, winner in _outranked(keys, splits):
        part, place = locate(row)
        part.yield_to(place, reason.format(SPLITS[splits[winner]]), *locate(winner))


def _outranked(keys: NDArray[np.int64], splits: NDArray[np.int8]) -> Iterator[tuple[int, int]]:
    """Each row whose key is also in validation or test data of a later split, with the first row there."""
    order = np.lexsort((-splits, keys))
    winners = order[keys[order].searchsorted(keys[order])]
    beaten = (splits[winners] > splits[order]) & (splits[winners] > 0)
    return zip(order[beaten].tolist(), winners[beaten].tolist(), strict=True)


def _families(series: Rows) -> NDArray[np.int64]:
    """The same number for series of one kin whose sketches are near."""
    _, kin = np.unique(series["kin"], return_inverse=True)
    points, point_of = np.unique(np.column_stack([kin, series["sketch"]]), axis=0, return_inverse=True)
    # They are now in order of kin and first coordinate, so near points stand close together.
    family, rows, distance = np.arange(len(points)), np.arange(len(points)), 0
    while len(rows):
        distance += 1
        rows = rows[rows >= distance]
        gaps = np.abs(points[rows] - points[rows - distance]) <= _SKETCH_TOLERANCE
        near = rows[gaps.all(axis=1)]
        family[near] = near - distance
        rows = rows[gaps[:, :2].all(axis=1)]
    while not np.array_equal(family, family[family]):
        family = family[family]
    return family[point_of.ravel()]
