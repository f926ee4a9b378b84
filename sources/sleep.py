"""The Child Mind Institute's wrist recordings, with the onset and the end of each night's sleep."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from tsllm.schemas.errors import UserError, excerpt, listing
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import SLEEP, Channel, Record
from tsllm.sources.base import About, Chunk
from tsllm.sources.file_sets import FileSetSource, digest, naming, required, stamp
from tsllm.sources.parquet_rows import batches, row_ranges
from tsllm.sources.sleep_nights import Night, Nights, read_nights, segments_of
from tsllm.sources.splits import SplitRule

_SERIES = "train_series.parquet"  # test_series.parquet is a stub without labels
_UNITS = {"anglez": "degrees", "enmo": "g"}
_TYPES = pa.schema({"step": pa.int64(), **dict.fromkeys(_UNITS, pa.float64())})
_BATCH_ROWS = 1 << 16
_ROW_BYTES = 20
_MOST_STEPS = 20_000_000  # three years


class _Run(NamedTuple):
    """The rows of one series."""

    name: str
    first_row: int
    start: str | None


class Sleep(FileSetSource):
    """Reads the Child Mind Institute's wrist recordings. Each participant is a record.

    The competition's test file has no labels, so participants are split by `split`. Events are placed by step and
    never by the clock, whose offset changes within some series.
    """

    about = About(
        "Child Mind Institute: wrist accelerometers with sleep onsets and wake-ups",
        "CC BY-NC-SA 4.0, under the rules of the competition",
        "Child Mind Institute (2023), Detect Sleep States",
        "https://www.kaggle.com/competitions/child-mind-institute-detect-sleep-states/data",
        terms="restricted",
        domain="Sensor",
    )

    def inputs(self) -> list[Chunk]:
        names = self.files(lambda name: PurePosixPath(name).name == _SERIES, _SERIES)
        if len(names) > 1:
            raise UserError(f"{self.path} holds several copies of {_SERIES}. Give the path of one: {listing(names)}.")
        whole = Chunk("CMI-Sleep", names[0])
        return [replace(whole, facts={"stamp": stamp([self._events(whole)])})]

    def scan(self, whole: Chunk) -> list[Chunk]:
        with naming(events := self._events(whole)):
            nights = read_nights(events)
        with naming(file := self.file_of(whole)):
            ranges, runs = row_ranges(file, "step"), _runs(file)
        rows = ranges[-1][1]
        least = rows // len(ranges)  # chunks are about as large as these ranges, but end where a series does
        if nights.keys().isdisjoint(run.name for run in runs):
            raise UserError(f"{events} names none of the series in {_SERIES}.")

        chunks: list[Chunk] = []
        content = digest([events])
        for run, stop in zip(runs, [*(run.first_row for run in runs[1:]), rows], strict=True):
            if not chunks or chunks[-1].stop - chunks[-1].start >= least:
                chunks.append(replace(whole, start=run.first_row, facts={"series": [], "digest": content}))
            own = nights.get(run.name, Nights([], 0))
            series = {"name": run.name, "rows": stop - run.first_row, "start": run.start, "unusable": own.unusable}
            chunks[-1].facts["series"].append(series | {"nights": [list(night) for night in own.annotated]})
            chunks[-1] = replace(chunks[-1], stop=stop, size=(stop - chunks[-1].start) * _ROW_BYTES)
        return chunks

    def read(self, chunk: Chunk) -> Iterator[Record]:
        lengths = [series["rows"] for series in chunk.facts["series"]]
        with naming(file := self.file_of(chunk)):
            for series, table in zip(chunk.facts["series"], _tables(file, chunk, lengths), strict=True):
                name, entity = series["name"], f"sleep:participant:{series['name']}"
                first, channels = _channels(name, table)
                nights = [Night(*night) for night in series["nights"]]
                unusable = series["unusable"]
                yield Record(
                    f"{chunk.dataset}/{name}",
                    chunk.dataset,
                    channels,
                    split=self.split.of_entity(entity),
                    start=series["start"] and datetime.fromisoformat(series["start"]),
                    freq=Frequency(5, "s"),
                    entities=(entity,),
                    description="A wrist accelerometer: anglez is the arm's angle, and enmo the amount of movement.",
                    segments=segments_of(nights, first, len(channels[0].values)),
                    segment_label=SLEEP,
                    dropped={"nights without one onset and one wake-up": unusable} if unusable else {},
                )

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return SplitRule("participant", self.split)

    def _events(self, chunk: Chunk) -> UPath:
        return required(self.file_of(chunk).parent / "train_events.csv", "the onsets and wake-ups")


def _runs(file: UPath) -> list[_Run]:
    runs: dict[str, _Run] = {}
    current = None
    for row, batch in batches(file, ["series_id", "timestamp"], batch_rows=_BATCH_ROWS):
        ids = batch["series_id"].cast(pa.large_string()).fill_null("")
        for index in [0, *(np.flatnonzero(pc.not_equal(ids[1:], ids[:-1])) + 1).tolist()]:
            if (name := ids[index].as_py()) == current:
                continue
            if name in runs or not name:
                problem = f"series {excerpt(name)} comes again after another" if name else "series_id is empty"
                raise UserError(f"row {row + index + 1}: {problem}. Sort the rows by series_id and step.")
            runs[name], current = _Run(name, row + index, _start(batch["timestamp"][index].as_py(), row + index)), name
    return list(runs.values())


def _start(time: object, row: int) -> str | None:
    """The offset from UTC changes within some series, so all later times follow from this one and the step."""
    try:
        return None if time is None else datetime.fromisoformat(str(time)).isoformat()
    except ValueError:
        raise UserError(f"row {row + 1}: {excerpt(time)} is not a time like 2018-08-14T15:30:00-0400.") from None


def _tables(file: UPath, chunk: Chunk, lengths: list[int]) -> Iterator[pa.Table]:
    coming = batches(file, _TYPES.names, chunk.start, chunk.stop, _BATCH_ROWS)
    held: list[pa.RecordBatch] = []
    for length in lengths:
        while sum(map(len, held)) < length:
            held.append(next(coming)[1])
        table = pa.Table.from_batches(held)
        held = table.slice(length).to_batches()
        yield table.slice(0, length)


def _channels(name: str, table: pa.Table) -> tuple[int, list[Channel]]:
    """The first step, and each row at its step, so that a missing row is a gap."""
    try:
        table = table.cast(_TYPES)
    except pa.ArrowException as error:
        raise UserError(f"step, anglez and enmo of series {name!r} are not all numbers ({error}).") from error
    steps = table["step"].fill_null(-1).to_numpy()
    if steps[0] < 0 or (np.diff(steps) <= 0).any() or steps[-1] - steps[0] >= _MOST_STEPS:
        raise UserError(f"the steps of series {name!r} do not count up. Sort the rows by series_id and step.")
    channels = []
    for column, unit in _UNITS.items():
        values = np.full(steps[-1] - steps[0] + 1, np.nan)
        values[steps - steps[0]] = table[column].to_numpy()
        channels.append(Channel(column, values, unit))
    return int(steps[0]), channels
