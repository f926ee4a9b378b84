"""A checkpoint's record of the series that it was trained on, from which `backtest` recognises them by content.

For each corpus the record holds anchors (see `tsllm.analysis.alignment`) and the step at which each series' training
examples end. It holds no value and no name, and is the same for the same data in other units. Its size and the time
that it takes are bounded; where that leaves it incomplete, it says so.
"""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray
from upath import UPath

from tsllm.analysis.alignment import ANCHOR, FEWEST_ANCHORS, KINDS, Alignment, AnchorIndex, Anchors, Kind, anchors_of
from tsllm.analysis.shingles import STRIDE
from tsllm.analysis.stretches import SeriesId, Stretch, join, source_of, windows_of
from tsllm.schemas.checkpoint import TRAINED_STEPS_NAME, TrainedCorpus
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.shards import read_part

VERSION = 1
MOST_SERIES = 1 << 16
MOST_ANCHORS = 1 << 18  # of each kind; with MOST_SERIES, that makes at most 9 MB
# Reading stops after this many values. Tables are read first and furthest, since they are what users backtest.
MOST_TABLE_POINTS = 1 << 30
MOST_OTHER_POINTS = 1 << 25
_KEPT_AT_THE_END = 3  # anchors of each series, however many others have to go
_GENERATED = ("synthetic", "textbook")  # sources


@dataclass(eq=False)
class TrainedSteps:
    """Hashes of the series that a model saw in one corpus, with the step at which each one's training ends."""

    coarse: Anchors
    fine: Anchors
    ends: NDArray[np.int64]  # of each series: the step after the last one that a training example holds
    datasets: NDArray[np.int64]  # of each series: a hash of its dataset's name
    complete: NDArray[np.int64]  # the hashes of the datasets of which every series can be recognised
    is_cut_short: NDArray[np.bool_]  # a limit has left out whole series or windows

    @classmethod
    def of(cls, corpus: UPath, manifest: Manifest) -> Self:
        recorder = _Recorder()
        for stretches in join(recorder.windows(corpus, manifest)):
            recorder.add(stretches)
        recorder.thin()
        anchors, count = recorder.anchors, len(recorder.ends)
        datasets = np.array([_hash(series.dataset) for series in recorder.numbers], np.int64)
        is_bare = np.bincount(anchors["fine"]["series"], minlength=count) < FEWEST_ANCHORS
        is_unsure = is_bare | recorder.is_cut_short | recorder.is_thinned
        complete = np.setdiff1d(datasets, datasets[is_unsure])
        ends = np.array(recorder.ends, np.int64)
        return cls(anchors["coarse"], anchors["fine"], ends, datasets, complete, np.array([recorder.is_cut_short]))

    def covers(self, dataset: str) -> bool:
        """Whether every series of the dataset can be recognised, so that one that is not was not trained on."""
        return _hash(dataset) in self.complete

    def ends_in(self, series: Sequence[Floats], datasets: Collection[str]) -> dict[int, int]:
        """For each of `series` that copies a series of `datasets`, by number: its first step after training.

        That step lies beyond the end of a copy that stops sooner than the training did.
        """
        is_wanted = np.isin(self.datasets, [_hash(name) for name in datasets])
        best: dict[tuple[int, int], Alignment] = {}
        for kind, anchors in zip(KINDS, (self.coarse, self.fine), strict=True):
            for one in AnchorIndex(anchors[is_wanted[anchors["series"]]], kind).align(series):
                best[one.query, one.series] = max(best.get((one.query, one.series), one), one, key=_trust)
        ends: dict[int, int] = {}
        for one in best.values():
            ends[one.query] = max(ends.get(one.query, 0), int(self.ends[one.series]) + one.shift)
        return ends


def _trust(alignment: Alignment) -> tuple[int, int, int]:
    """A copy that lacks some rows shifts at each, so its last piece counts. Among repeats, the first one does."""
    return alignment.last, alignment.found, -alignment.shift


def record_corpus(saved: bytes, corpus: UPath, manifest: Manifest) -> bytes:
    """The content of a checkpoint's file, `saved` or empty, with this corpus's training split added."""
    from safetensors.numpy import save

    records, sha256 = read_records(saved), TrainedCorpus.of(manifest).sha256
    if sha256 in records:
        return saved
    records[sha256] = TrainedSteps.of(corpus, manifest)
    tensors = {
        f"{key}/{name}": array.view(np.uint8) if array.dtype == ANCHOR else array
        for key, record in records.items()
        for name, array in vars(record).items()
    }
    return bytes(save(tensors | {"version": np.array([VERSION])}))


def read_records(saved: bytes) -> dict[str, TrainedSteps]:
    """By the hash of the corpus. A checkpoint of format version 1 has none."""
    if not saved:
        return {}
    from safetensors import SafetensorError
    from safetensors.numpy import load

    try:
        tensors = load(saved)
        if tensors.pop("version")[0] > VERSION:
            raise UserError(f"the model's {TRAINED_STEPS_NAME} was written by a newer tsllm. Upgrade tsllm.")
        records = {}
        for key in sorted({name.partition("/")[0] for name in tensors}):
            coarse, fine, *rest = (tensors[f"{key}/{field.name}"] for field in fields(TrainedSteps))
            records[key] = TrainedSteps(coarse.view(ANCHOR), fine.view(ANCHOR), *rest)
        return records
    except (SafetensorError, LookupError, ValueError) as error:
        raise UserError(f"the model's {TRAINED_STEPS_NAME} is damaged. Copy or download the model again.") from error


class _Recorder:
    """Gathers anchors and ends from a corpus's training shards, within the limits."""

    def __init__(self) -> None:
        self.numbers: dict[SeriesId, int] = {}
        self.ends: list[int] = []
        self.anchors: dict[Kind, Anchors] = {kind: np.empty(0, ANCHOR) for kind in KINDS}
        self.is_cut_short = self.is_thinned = False

    def windows(self, corpus: UPath, manifest: Manifest) -> Iterator[Stretch]:
        """Generated series are left out, since no user's table can hold them."""
        parts = [part for part in manifest.parts if part.source not in _GENERATED and part.counts.series_tokens]
        tables = [part for part in parts if part.source == "table" or part.trained_until]
        others = [part for part in parts if not any(part is table for table in tables)]
        for group, room in ((tables, MOST_TABLE_POINTS), (others, MOST_OTHER_POINTS)):
            windows = (
                window
                for part in group
                for source in [source_of(manifest, part)]
                for example in read_part(corpus, part, ["train"])
                for window in windows_of(example, source)
            )
            for window in windows:
                if (room := room - len(window.values)) < 0:
                    self.is_cut_short = True
                    break
                if window.series in self.numbers or len(self.numbers) < MOST_SERIES:
                    self.numbers.setdefault(window.series, len(self.numbers))
                    self.ends += [0] * (len(self.numbers) - len(self.ends))
                    yield window
                else:
                    self.is_cut_short = True

    def add(self, stretches: Sequence[Stretch]) -> None:
        for stretch in stretches:
            number = self.numbers[stretch.series]
            self.ends[number] = max(self.ends[number], stretch.stop)
        numbers = np.array([self.numbers[stretch.series] for stretch in stretches])
        offsets = np.array([stretch.offset for stretch in stretches])
        for kind in KINDS:
            anchors = anchors_of([stretch.values for stretch in stretches], kind)
            anchors["step"] += offsets[anchors["series"]]
            anchors["series"] = numbers[anchors["series"]]
            self.anchors[kind] = np.concatenate([self.anchors[kind], anchors])
        if max(map(len, self.anchors.values())) > 2 * MOST_ANCHORS:
            self.thin()

    def thin(self) -> None:
        """Keeps the most anchors near the end of each series, where a newer export of it is likeliest to overlap."""
        for kind, anchors in self.anchors.items():
            anchors = anchors[np.lexsort((anchors["key"], anchors["step"], anchors["series"]))]
            anchors = anchors[_differs(anchors["series"]) | _differs(anchors["step"])]
            # Several parts anchor the same steps, and shingles that nearly coincide would spell out the series.
            is_spaced = _differs(anchors["series"]) | _differs(anchors["step"] // STRIDE)
            anchors = anchors[is_spaced | (_rank_from_the_end(anchors) == 0)]
            if len(anchors) > MOST_ANCHORS:
                distance = np.array(self.ends)[anchors["series"]] - anchors["step"]
                cost = np.where(_rank_from_the_end(anchors) < _KEPT_AT_THE_END, 0.0, anchors["key"] * 1.0 * distance)
                anchors = anchors[np.sort(np.argsort(cost, kind="stable")[:MOST_ANCHORS])]
                self.is_thinned = True
            self.anchors[kind] = anchors


def _differs(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """From the value before."""
    return np.asarray(np.diff(values, prepend=-1) != 0)


def _rank_from_the_end(anchors: Anchors) -> NDArray[np.intp]:
    series = np.ascontiguousarray(anchors["series"])
    return np.asarray(series.searchsorted(series, "right") - 1 - np.arange(len(series)))


def _hash(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:8], signed=True)
