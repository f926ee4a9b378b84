"""Decides, from the ledgers of all chunks, which records and series stay out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.pipelines.leakage.ledger import CASE, ENTITY, SERIES, WHOLE
from tsllm.pipelines.packing import unpack
from tsllm.schemas.example import SPLITS
from tsllm.schemas.manifest import Removal

DUPLICATE = "duplicate"

_TEST = SPLITS.index("test")
_LISTED = 10_000  # removals of a part, for each reason
_SKETCH_TOLERANCE = 2e-4  # lets a multiple that was rounded again pass as a copy

Rows = NDArray[np.void]


class Place(NamedTuple):
    chunk: int
    record: int
    channel: int = WHOLE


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

    def __init__(self, ledgers: Iterable[dict[str, Any]], ledger_of: Callable[[int], dict[str, Any]]) -> None:
        self._names = lru_cache(64)(lambda chunk: ledger_of(chunk)["names"])
        self._removed: dict[Place, tuple[str, str | Callable[[], str]]] = {}
        tables: dict[str, list[Rows]] = defaultdict(list)
        for chunk, ledger in enumerate(ledgers):
            for name, columns in (("cases", CASE), ("series", SERIES), ("entities", ENTITY)):
                tables[name].append(unpack(ledger[name], columns))
            for record, channel, reason, matched in ledger["held"]:
                self._remove(Place(chunk, record, channel), reason, matched)
        self._cases = Table.of(tables.pop("cases", []), CASE)
        self._series = Table.of(tables.pop("series", []), SERIES)
        self.entities = Table.of(tables.pop("entities", []), ENTITY)

    def name_of(self, place: Place) -> str:
        record, *channels = self._names(place.chunk)[place.record]
        return f"{record}, {channels[place.channel]}" if place.channel != WHOLE and len(channels) > 1 else str(record)

    def _is_removed(self, place: Place) -> bool:
        return place in self._removed or place._replace(channel=WHOLE) in self._removed

    def _remove(self, place: Place, reason: str, matched: str | Callable[[], str]) -> None:
        if not self._is_removed(place):
            self._removed[place] = reason, matched

    def yield_to(self, place: Place, reason: str, owner: "Exclusions", winner: Place) -> None:
        self._remove(place, reason, lambda: owner.name_of(winner))

    def remove_leaked_cases(self) -> None:
        """A case whose values are also those of a case in a later split."""
        cases = self._cases
        for row, winner in _outranked(cases.rows["content"], cases.rows["split"]):
            reason = f"same values as a {SPLITS[cases.rows['split'][winner]]} case"
            self.yield_to(cases.place(row), reason, self, cases.place(winner))

    def remove_duplicates(self) -> None:
        """The first copy stays. A benchmark's test split stays as it is."""
        cases, series = self._cases.rows, self._series.rows
        untested = np.where(cases["split"] == _TEST, np.arange(1, len(cases) + 1), 0)
        self._keep_first(self._cases, cases["content"] + 3 * cases["notes"] + untested)
        self._keep_first(self._series, _families(series))

    def _keep_first(self, table: Table, families: NDArray[np.int64]) -> None:
        _, family_of, sizes = np.unique(families, return_inverse=True, return_counts=True)
        firsts: dict[int, Place] = {}
        for row in np.flatnonzero(sizes[family_of] > 1).tolist():
            place = table.place(row)
            if not self._is_removed(place) and (first := firsts.setdefault(int(family_of[row]), place)) != place:
                self.yield_to(place, DUPLICATE, self, first)

    def by_chunk(self) -> dict[int, tuple[tuple[int, int], ...]]:
        """Pairs of a record's and a channel's number."""
        found = defaultdict(list)
        for chunk, record, channel in sorted(self._removed):
            found[chunk].append((record, channel))
        return {chunk: tuple(places) for chunk, places in found.items()}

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
        return counts, listed


def let_test_win(parts: Sequence[Exclusions]) -> None:
    """An entity stays only in its latest split, in every part."""
    rows = np.concatenate([part.entities.rows for part in parts])
    starts = np.cumsum([0, *(len(part.entities.rows) for part in parts)])

    def locate(row: int) -> tuple[Exclusions, Place]:
        number = int(starts.searchsorted(row, side="right")) - 1
        return parts[number], parts[number].entities.place(row - int(starts[number]))

    for row, winner in _outranked(rows["entity"], rows["split"]):
        part, place = locate(row)
        part.yield_to(place, f"shares an entity with {SPLITS[rows['split'][winner]]} data", *locate(winner))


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
