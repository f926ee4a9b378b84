"""What the anomaly benchmarks share: their two halves, their splits, and the arrays of the Time-Series-Library."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from upath import UPath

from tsllm.schemas.errors import UserError, excerpt, listing
from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import ANOMALY, Channel, Record, anomalous_segments
from tsllm.sources.arrays import ArrayFile
from tsllm.sources.base import Chunk
from tsllm.sources.file_sets import FileSetSource, digest, required, stamp
from tsllm.sources.splits import OfficialSplit, SplitRule

Half = Literal["train", "test"]
Flags = NDArray[np.bool_]
HALVES: tuple[Half, ...] = ("train", "test")
PIECE_VALUES = 1 << 21  # a longer array is read as several records
NORMAL = "normal"  # the fact of a training half: it has no labels, and the benchmark takes all of it as normal
_MOST_VALUES = 200_000_000


@dataclass
class Recording:
    """One half of a benchmark's series. `anomalous` is None for the training half, which has no labels."""

    channels: list[Channel]
    anomalous: Flags | None = None
    start: datetime | None = None
    dropped: dict[str, int] = field(default_factory=dict)


# A build reads a file to count and again for each unit that it writes, often in the same process.
_last_loaded: dict[str, Recording] = {}


class Benchmark(FileSetSource):
    """An anomaly benchmark, in which each series has a normal training half and a labelled test half.

    The end of the training half is validation data, in the ratio that `split` gives to training and validation.
    """

    dataset: ClassVar[str]
    subject: ClassVar[str]
    freq: ClassVar[Frequency | None] = None

    train_on_test: bool = Field(
        False, description="Trains on the start of the labelled test half, which spoils the benchmark."
    )

    @abstractmethod
    def halves(self) -> list[Chunk]:
        """Lists a chunk for each half of each series, made by `half`."""

    @abstractmethod
    def load(self, chunk: Chunk) -> Recording:
        """Reads the chunk's values and labels."""

    def half(self, half: Half, file: str, labels: str | None = None, name: str | None = None) -> Chunk:
        """Returns the chunk of one half. Paths are relative to the source, and `name` tells its series apart."""
        return Chunk(self.dataset, file, facts={"half": half, "labels": labels, "name": name})

    def inputs(self) -> list[Chunk]:
        if self.location.is_file():
            raise UserError(f"{self.path} is one file. Give the folder that holds all the files of {self.dataset}.")
        return [replace(c, facts=c.facts | {"side": stamp(self._side_files(c))}) for c in self.halves()]

    def scan(self, whole: Chunk) -> list[Chunk]:
        whole = replace(whole, facts=whole.facts | {"side": digest(self._side_files(whole))})
        return [replace(whole, size=self.file_of(whole).stat().st_size)]

    def read(self, chunk: Chunk) -> Iterator[Record]:
        key = f"{self.path} {chunk} {stamp([self.file_of(chunk)])}"
        if key not in _last_loaded:
            _last_loaded.clear()
            _last_loaded[key] = self.load(chunk)
        recording, facts = _last_loaded[key], chunk.facts
        length, first = len(recording.channels[0].values), facts.get("first_step", 0)
        name_parts = [self.dataset, facts["name"], facts["half"], f"from step {first}" if first else None]
        record = Record(
            "/".join(part for part in name_parts if part),
            self.dataset,
            list(recording.channels),
            start=recording.start,
            freq=self.freq,
            item=facts["name"],
            description=self.subject,
            segments=() if recording.anomalous is None else anomalous_segments(recording.anomalous),
            segment_label=None if recording.anomalous is None else ANOMALY,
            facts={NORMAL: True} if recording.anomalous is None else {},
            dropped=dict(recording.dropped),
        )
        if facts["half"] == "test" and not self.train_on_test:
            record.split = "test"
        else:
            validation, test = self._cuts(facts["half"], facts.get("steps", length))
            record.cuts = (min(max(validation - first, 0), length), min(max(test - first, 0), length))
        yield record

    def _cuts(self, half: Half, steps: int) -> tuple[int, int]:
        if half == "test":
            return self.split.cuts(steps)
        share = self.split.train / ((self.split.train + self.split.validation) or 1)
        return int(steps * share + 1e-6), steps

    def split_rule(self, chunk: Chunk) -> SplitRule:
        if chunk.facts["half"] == "test" and not self.train_on_test:
            return OfficialSplit()
        return super().split_rule(chunk)

    def test_records_of(self, chunk: Chunk) -> Iterator[Record]:
        return self.records_of(chunk) if chunk.facts["half"] == "test" else iter(())

    def notices(self) -> list[str]:
        if not self.train_on_test:
            return []
        return [
            f"train_on_test: the labelled test data of {self.dataset} is split by time ({self.split}) and trained on, "
            f"so a model trained on this part cannot be scored on the {self.dataset} benchmark."
        ]

    def labels_of(self, chunk: Chunk) -> UPath:
        return required(self.file(chunk.facts["labels"]), "the labels of the test data")

    def _side_files(self, chunk: Chunk) -> list[UPath]:
        return [self.labels_of(chunk)] if chunk.facts["labels"] else []

    def only_folder(self, folders: Sequence[PurePosixPath]) -> PurePosixPath:
        """Returns the one folder that holds the data, and raises an error if there are several copies."""
        if len(set(folders)) > 1:
            copies = listing(self.file(str(folder)) for folder in sorted(set(folders)))
            raise UserError(f"{self.path} holds several copies of {self.dataset}. Give the path of one: {copies}.")
        return folders[0]


class ArrayBenchmark(Benchmark):
    """A benchmark that the Time-Series-Library also ships as three arrays, with all series joined end to end.

    A series of more than `PIECE_VALUES` values is read as several records.
    """

    def channels(self, values: Floats) -> list[Channel]:
        """Makes a record's channels. `values` has a row for each channel."""
        return [Channel(f"metric {number}", row) for number, row in enumerate(values, 1)]

    def joins(self, half: Half) -> dict[str, int]:
        """The name and the length of each series in a joined array, where these are known."""
        return {}

    def is_joined(self, name: str) -> bool:
        return PurePosixPath(name).name in (f"{self.dataset}_{half}.npy" for half in HALVES)

    def joined_halves(self, names: Sequence[str]) -> list[Chunk]:
        folder = self.only_folder([PurePosixPath(name).parent for name in names])
        labels = {"train": None, "test": str(folder / f"{self.dataset}_test_label.npy")}
        files = {half: str(folder / f"{self.dataset}_{half}.npy") for half in HALVES}
        return [self.half(half, file, labels[half]) for half, file in files.items() if file in names]

    def scan(self, whole: Chunk) -> list[Chunk]:
        (whole,) = super().scan(whole)
        if not self.file_of(whole).name.endswith(".npy"):
            return [whole]
        array = ArrayFile(self.file_of(whole))
        if len(array.shape) != 2:
            raise UserError(f"{array.file} has the shape {array.shape}, not (steps, channels).")
        series: dict[Any, int] = {whole.facts["name"]: len(array)}
        if self.is_joined(whole.file or ""):
            if whole.facts["labels"]:
                labels = ArrayFile(self.labels_of(whole))
                require_labels(labels.file, len(labels) * labels.row_values, len(array))
            joins = self.joins(whole.facts["half"])
            series = joins if sum(joins.values()) == len(array) else series

        chunks, begin = [], 0
        for name, steps in series.items():
            pieces = min(-(-steps * array.row_values // PIECE_VALUES), steps)
            for piece in range(pieces):
                first, last = steps * piece // pieces, steps * (piece + 1) // pieces
                facts = whole.facts | {"name": name, "first_step": first, "steps": steps}
                size = (last - first) * array.row_bytes
                chunks.append(replace(whole, start=begin + first, stop=begin + last, size=size, facts=facts))
            begin += steps
        return chunks

    def load(self, chunk: Chunk) -> Recording:
        rows = ArrayFile(self.file_of(chunk)).rows(chunk.start, chunk.stop)
        channels = self.channels(rows.T.astype(np.float64, order="C"))
        return Recording(channels, self.anomalous(chunk) if chunk.facts["half"] == "test" else None)

    def anomalous(self, chunk: Chunk) -> Flags:
        labels = ArrayFile(self.labels_of(chunk))
        return as_flags(labels.file, labels.rows(chunk.start, chunk.stop).ravel(), chunk.start)


def require_labels(file: UPath, labels: int, steps: int) -> None:
    """Raises an error unless the file has one label for each step."""
    if labels != steps:
        raise UserError(f"{file} has {labels:,} labels for {steps:,} steps. It or the test file is cut short.")


def as_flags(file: UPath, labels: NDArray[Any], first: int = 0) -> Flags:
    """Converts labels of 0 and 1 to booleans. `first` is the index of the first, for the error message."""
    if (wrong := ~np.isin(labels, (0, 1))).any():
        index = int(wrong.argmax())
        raise UserError(f"{file}: label {first + index + 1}, {excerpt(labels[index])}, is neither 0 nor 1.")
    return np.asarray(labels == 1)


def on_grid(steps: NDArray[np.int64], columns: dict[str, Floats], anomalous: Flags | None) -> Recording:
    """Places each row at its step, so that a missing row becomes a gap."""
    steps = steps - steps.min()
    length = int(steps.max()) + 1
    if length * len(columns) > _MOST_VALUES:
        raise UserError(f"its {len(steps):,} rows are spread over {length:,} steps. Correct the time that is wrong.")

    def placed(values: NDArray[Any], filler: float | bool) -> NDArray[Any]:
        grid = np.full(length, filler)
        grid[steps] = values
        return grid

    channels = [Channel(name, placed(values, np.nan)) for name, values in columns.items()]
    return Recording(channels, None if anomalous is None else placed(anomalous, False))
