"""A chunk's signature: the keys by which its records are compared with all others, and what a hold-out matched."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.analysis.shingles import hash_of, is_sparse, scrambled, whole_key
from tsllm.pipelines.leakage.copies import anchors_of
from tsllm.pipelines.leakage.exclusions import GONE, PLACE, REMOVAL, WHOLE, Reason, Rows
from tsllm.pipelines.leakage.index import Index, changes_in, text_key
from tsllm.schemas.example import SPLITS, Floats
from tsllm.schemas.record import Channel, Record
from tsllm.sources.batches import Batch
from tsllm.sources.stored import StoredRecord

SKETCH = 4

ENTITY = np.dtype([("key", "<u8"), *PLACE, ("split", "i1")])
# `key` hashes the values, and `notes` all else that an example could show or ask.
CASE = np.dtype([("key", "<u8"), *PLACE, ("split", "i1"), ("notes", "<u8")])
# Duplicates have one key, and nearly equal sketches: random projections of the z-scored values.
SERIES = np.dtype([("key", "<u8"), *PLACE, ("sketch", "<f4", SKETCH)])

_FOLD = 1021
_FEWEST_BENDS = 16  # with fewer, two series can be multiples of each other by chance
_TEST = SPLITS.index("test")
_UNSIGNED = (1 << 64) - 1


class Names(NamedTuple):
    """The names of the records, channels and held-out series that a chunk's signature refers to by number."""

    records: list[str]
    channels: list[str]  # of all records, end to end
    widths: list[int]  # each record's number of channels
    held_out: list[str]


class Signer:
    """Computes the signature of a chunk from its batches, which must be added in order.

    `scope` names the source, within which its local entities are unique. `same_origin` is a held-out dataset that the
    chunk is known to share its measurements with. A test case stays, since that is where test data belongs.
    """

    def __init__(self, scope: str, shingles: int, index: Index | None, same_origin: str | None) -> None:
        self._scope, self._shingles, self._index, self._same_origin = scope, shingles, index, same_origin
        self.names = Names([], [], [], [])
        self._entities: list[tuple[Any, ...]] = []
        self._cases: list[tuple[Any, ...]] = []
        self._held: list[tuple[Any, ...]] = []
        self._matched: list[tuple[int, int, int]] = []
        self._series = [np.empty(0, SERIES)]
        self._anchors = [np.empty(0, np.uint64)]

    def add(self, batch: Batch) -> None:
        first = len(self.names.records)
        self.names.records.extend(batch.ids)
        self.names.channels.extend(batch.names)
        self.names.widths.extend(batch.widths.tolist())
        is_whole, company = np.zeros(len(batch), np.bool_), np.zeros(len(batch), np.uint64)
        if not batch.is_bare:
            is_whole[:] = [_stands_whole(record) for record in batch]
        held = self._compare(batch, is_whole, first)
        reason = Reason.SAME_ORIGIN if self._same_origin else Reason.HELD_OUT
        for (row, channel), name in held.items():
            self._held.append((0, first + row, channel, -1, len(self.names.held_out), WHOLE, reason, GONE, 0))
            self.names.held_out.append(name)
        for row in range(0 if batch.is_bare else len(batch)):
            company[row] = self._note(batch[row], first + row, int(batch.splits[row]), (row, WHOLE) in held)
        wanted = batch.targets & ~is_whole[batch.rows]
        for row, channel in held:
            start = int(batch.rows.searchsorted(row))
            wanted[slice(start, start + batch.widths[row]) if channel == WHOLE else start + channel] = False
        self._series.append(_sketches(batch, np.flatnonzero(wanted), company, first))

    def tables(self) -> dict[str, NDArray[Any]]:
        return {
            "entities": np.array(self._entities, ENTITY),
            "cases": np.array(self._cases, CASE),
            "series": np.concatenate(self._series),
            "anchors": np.concatenate(self._anchors),
            "held": np.array(self._held, REMOVAL),
            "matched": np.array(self._matched, PLACE),  # the channels of stored rows that overlap held-out data
        }

    def _compare(self, batch: Batch, is_whole: NDArray[np.bool_], first: int) -> dict[tuple[int, int], str]:
        """Notes the batch's anchors, and returns the held-out name for each row and channel that must go."""
        index, untested = self._index, batch.splits != _TEST
        held: dict[tuple[int, int], str] = {}
        if self._same_origin:
            held, index = {(row, WHOLE): self._same_origin for row in np.flatnonzero(untested).tolist()}, None
        elif index and (index.entities or not batch.is_bare):
            for row in np.flatnonzero(untested).tolist():
                entities = (batch.ids[row],) if batch.is_bare else batch[row].entities
                by_text = None if batch.is_bare else index.find_whole(text_key(batch[row]))
                if name := min(index.entities.intersection(entities), default=by_text):
                    held[row, WHOLE] = name
        for changes, numbers, offsets in changes_in(batch) if index or self._shingles else ():
            anchors = anchors_of(batch, changes, numbers, offsets, self._shingles)
            self._anchors += [changes.wide_keys(anchors.starts), anchors.whole_keys]
            if index:
                found = {int(numbers[own]): name for own, name in index.find_shingles(changes).items()}
                for number in anchors.plain.tolist():
                    if name := index.find_whole(whole_key(batch.series(number))):
                        found.setdefault(number, name)
                for number, name in sorted(found.items()):
                    row, channel = int(batch.rows[number]), int(batch.channels[number])
                    if untested[row] and (row, WHOLE) not in held:
                        held.setdefault((row, WHOLE if is_whole[row] else channel), name)
                    if is_whole[row] and _identifies_series(batch[row], channel):
                        self._matched.append((0, first + row, channel))
        return held

    def _note(self, record: Record, number: int, split: int, is_held: bool) -> int:
        """Notes a record's entities, and its content if it is a case. Returns a hash of all but its targets."""
        if record.entities != (record.id,):
            scope = f"{self._scope} " if record.local_entities else ""
            keys = (hash_of(f"{scope}{entity}".encode()) & _UNSIGNED for entity in record.entities)
            self._entities += [(key, 0, number, WHOLE, split) for key in keys]
        said = (record.labels, record.segments, record.texts, record.questions, record.attributes, record.report)
        notes = repr((said, record.messages)).encode() if any(said) or record.messages else b""
        if not _stands_whole(record):
            rest = notes + _joined([channel for channel in record.channels if channel.role != "target"])
            return hash_of(rest) & _UNSIGNED if rest else 0
        if not is_held:
            # Windows of plain series are equal by chance, so a stored row must be equal in its words too.
            words = notes if isinstance(record, StoredRecord) else b""
            content = text_key(record) or hash_of(_joined(record.channels) + words)
            self._cases.append((content & _UNSIGNED, 0, number, WHOLE, split, hash_of(notes) & _UNSIGNED))
        return 0


def _stands_whole(record: Record) -> bool:
    """Its labels are about all its channels together, so none can be taken out."""
    return bool(record.split or record.segments or record.messages)


def _identifies_series(record: Record, channel: int) -> bool:
    """Returns whether the record is a stored row, and a match of this channel implicates the series that it is from.

    Among a long series' many windows, some sparse one equals a held-out series by chance.
    """
    if not isinstance(record, StoredRecord):
        return False
    _, offset = record.origins[channel]
    return not (offset and is_sparse(record.channels[channel].values))


def _joined(channels: list[Channel]) -> bytes:
    return b"|".join(channel.values.tobytes() for channel in channels)


def _sketches(batch: Batch, numbers: NDArray[np.intp], company: NDArray[np.uint64], first: int) -> Rows:
    """Series of one length are sketched together. Flat ones get no row, since they are alike without being copies."""
    numbers = numbers[batch.gaps[numbers] < batch.lengths[numbers]]
    rows, lengths = np.zeros(len(numbers), SERIES), batch.lengths[numbers]
    rows["record"], rows["channel"] = first + batch.rows[numbers], batch.channels[numbers]
    keys = scrambled(lengths << 32 | batch.gaps[numbers])
    varies = np.ones(len(numbers), np.bool_)
    for length in np.unique(lengths).tolist():
        own = np.flatnonzero(lengths == length)
        values = np.lib.stride_tricks.sliding_window_view(batch.values, length)[batch.starts[numbers[own]]]
        rows["sketch"][own], varies[own], is_plain = _sketch(values)
        for at in np.flatnonzero(is_plain & varies[own]).tolist():
            keys[own[at]] = hash_of(values[at].tobytes()) & _UNSIGNED
    rows["key"] = scrambled(keys ^ company[batch.rows[numbers]])
    return rows.compress(varies)


def _sketch(values: Floats) -> tuple[Floats, NDArray[np.bool_], NDArray[np.bool_]]:
    """For each row: its sketch, whether it varies, and whether it is so plain that a duplicate must be equal."""
    low, high = np.fmin.reduce(values, axis=1) / 2, np.fmax.reduce(values, axis=1) / 2
    scaled = (values / 2 - low[:, None]) / np.where(high > low, high - low, 1)[:, None]
    bends = np.count_nonzero(np.abs(np.diff(scaled, 2, axis=1)) > 1e-5, axis=1)
    if np.isnan(means := scaled.mean(axis=1, keepdims=True)).any():
        scaled = np.nan_to_num(scaled - np.nanmean(scaled, axis=1, keepdims=True))
    else:
        scaled -= means
    rest = scaled.shape[1] % _FOLD
    sketches = scaled[:, :rest] @ _directions()[:rest]
    if scaled.shape[1] >= _FOLD:
        sketches += scaled[:, rest:].reshape(len(scaled), -1, _FOLD).sum(axis=1) @ _directions()
    norms, is_plain = np.sqrt(np.einsum("ij,ij->i", scaled, scaled)), bends < _FEWEST_BENDS
    return sketches / np.where(is_plain, np.inf, norms)[:, None], high > low, is_plain


@cache
def _directions() -> Floats:
    return np.random.RandomState(0).standard_normal((_FOLD, SKETCH))  # this generator's stream never changes
