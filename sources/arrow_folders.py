"""Folders of Arrow shards in the layout of GIFT-Eval's pretraining set, LOTSA and UTSD."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import Field

from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record, Role
from tsllm.schemas.storage import read_text
from tsllm.sources import base
from tsllm.sources.arrow_stream import (
    ArrowStream,
    LazyBatch,
    as_floats,
    holds_series,
    is_list,
    open_stream,
    shapes,
    variates,
)
from tsllm.sources.base import About, Chunk, FileSource, Selection
from tsllm.sources.batches import BATCH_POINTS, BY_TIME, Batch, Integers
from tsllm.sources.splits import Shares

_VALUE_COLUMNS: dict[str, tuple[str, Role]] = {
    "target": ("variate", "target"),
    "past_feat_dynamic_real": ("covariate", "past_covariate"),
    "feat_dynamic_real": ("known covariate", "future_covariate"),
}
_DESCRIBING = ("item_id", "start", "freq")
_ROW_BYTES = 64  # what a row costs beside its values
_UTSD_ITEM = re.compile(r"[A-Z][A-Za-z]*_(.+)_\d+_\d+")


class ArrowFolders(FileSource, Selection):
    """Reads folders that `datasets.save_to_disk` wrote. Each row is a record.

    `target` gives one channel for each variate. `past_feat_dynamic_real` and `feat_dynamic_real` give past and future
    covariates. `item_id`, `start` and `freq` are optional, and old spellings of frequencies such as `H`, `15T` and
    `A-DEC` are read. Only the shards that `state.json` lists are read, and a missing one is an error.
    """

    def inputs(self) -> list[Chunk]:
        files = self.files(lambda name: name.endswith((".arrow", "state.json")), "folder of .arrow files")
        if files == [""]:
            return [Chunk(self.location.parent.name, "", facts={"shard": None})]
        folders: dict[PurePosixPath, list[str]] = defaultdict(list)
        for file in map(PurePosixPath, files):
            folders[file.parent].append(file.name)
        shards = {folder: found for folder, names in folders.items() if (found := self._shards(folder, names))}
        # A shard beside a dataset's frequency folders is a stray copy of one of them.
        outer = {folder.parent for folder in shards if folder.name and _is_frequency(folder.name)}
        inputs = [
            Chunk(self._dataset(folder), str(folder / name), facts={"shard": number if len(names) > 1 else None})
            for folder, names in sorted(shards.items())
            if folder not in outer
            for number, name in enumerate(names)
        ]
        if not inputs:
            raise UserError(f"{self.path} holds no data-*.arrow file.")
        return self.select(inputs)

    def _shards(self, folder: PurePosixPath, names: list[str]) -> list[str]:
        if "state.json" not in names:
            return [name for name in names if not name.startswith("cache-")]
        state = self.file(str(folder / "state.json"))
        try:
            listed = [entry["filename"] for entry in json.loads(read_text(state))["_data_files"]]
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{state} is damaged: it does not list the folder's _data_files.") from error
        if absent := [name for name in listed if name not in names]:
            raise UserError(f"{state} lists {absent[0]}, which is missing. Finish the download.")
        return listed

    def _dataset(self, folder: PurePosixPath) -> str:
        """The same name whether `path` is the archive, the dataset or one of its frequencies."""
        steps = [*folder.parts]
        for outer in (self.location.name, self.location.parent.name):
            if not steps or _is_frequency(steps[0]):
                steps.insert(0, outer)
        return "/".join(steps)

    def scan(self, whole: Chunk) -> list[Chunk]:
        """Reads each batch's names and lengths, but not its values."""
        chunks: list[Chunk] = []
        names: list[pa.Array] = []
        rows, shortest, freq = 0, 2**62, None
        with open_stream(self.file_of(whole)) as stream:
            columns = _value_columns(stream.schema)
            for batch in filter(len, stream.batches()):
                cells = [shapes(batch.column(name, values=False)) for name in columns]
                sizes = 4 * np.sum([count * length for count, length in cells], axis=0) + _ROW_BYTES
                shortest = int(cells[0][1].min(initial=shortest))
                freq = freq or _strings(stream, batch, "freq", 0, 1)[0].as_py()
                names.append(pa.concat_arrays([_strings(stream, batch, "item_id")]))  # a copy frees the batch
                for dataset, start, stop in self._datasets_in(whole, names[-1]):
                    _add_rows(chunks, replace(whole, dataset=dataset), batch, rows, start, sizes[start:stop])
                rows += len(batch)
        distinct = pc.count_distinct(pa.chunked_array(names, pa.string())).as_py()
        facts = whole.facts | {"names_repeat": distinct < rows, "shortest": shortest, "freq": freq}
        return [replace(chunk, facts=chunk.facts | facts) for chunk in chunks]

    def _datasets_in(self, whole: Chunk, items: pa.Array) -> Iterator[tuple[str, int, int]]:
        """The runs of a batch's rows that belong to one dataset."""
        yield whole.dataset, 0, len(items)

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        """Forgets the facts that only GIFT-Eval's split needs."""
        unused = ("shortest", "freq")
        return [replace(c, facts={key: fact for key, fact in c.facts.items() if key not in unused}) for c in chunks]

    def cuts(self, chunk: Chunk, length: int) -> tuple[int, int]:
        return self.split.cuts(length)

    def indexed_shingles(self, chunk: Chunk) -> int:
        """Indexes few shingles, since an archive has millions of series and its copies are exact."""
        return 6

    def read(self, chunk: Chunk) -> Iterator[Record]:
        for batch in self._batches(chunk):
            yield from batch

    def batches_of(self, chunk: Chunk) -> Iterator[Batch]:
        with self.reading(chunk):
            yield from self._batches(chunk)

    def _batches(self, chunk: Chunk) -> Iterator[Batch]:
        position, first_row, end = chunk.facts["at"]
        with open_stream(self.file_of(chunk)) as stream:
            if end:
                stream.prefetch(position, end)
            for batch in stream.batches(position):
                start, stop = max(chunk.start - first_row, 0), chunk.stop - first_row
                columns = {name: batch.column(name, start, stop) for name in _value_columns(stream.schema)}
                described = {name: _strings(stream, batch, name, start, stop) for name in _DESCRIBING}
                table = pa.table(columns | described)
                points = np.cumsum(np.prod(shapes(columns["target"]), axis=0))
                edges = [0, *(np.flatnonzero(np.diff(points // BATCH_POINTS)) + 1).tolist(), len(table)]
                for first, last in pairwise(edges if len(table) else ()):
                    rows = _Rows(self, chunk, table[first:last].to_batches()[0], first_row + start + first)
                    yield rows if rows.is_bare else Batch(list(rows))
                first_row += len(batch)
                if first_row >= chunk.stop:
                    return


def _add_rows(
    chunks: list[Chunk], whole: Chunk, batch: LazyBatch, first_row: int, start: int, sizes: Integers
) -> None:
    """Adds a batch's rows from `start` on. A chunk is either whole batches, or some rows of one batch."""
    last, size = chunks[-1] if chunks else None, int(sizes.sum())
    if len(sizes) == len(batch) and size <= base.CHUNK_BYTES:
        if last and last.dataset == whole.dataset and last.facts["at"][2] and last.size + size <= base.CHUNK_BYTES:
            chunks.pop()
        else:
            last = replace(whole, start=first_row, facts={"at": [batch.start, first_row]})
        at = [*last.facts["at"][:2], batch.stop]
        chunks.append(replace(last, stop=first_row + len(batch), size=last.size + size, facts={"at": at}))
        return
    numbers = (np.cumsum(sizes) - sizes) // base.CHUNK_BYTES
    for begin, end in pairwise([0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist(), len(sizes)]):
        row, facts = first_row + start, {"at": [batch.start, first_row, None]}
        chunks.append(replace(whole, start=row + begin, stop=row + end, size=int(sizes[begin:end].sum()), facts=facts))


class _Rows(Batch):
    """Rows of a record batch. The columns of `Batch` are overridden for the case that each row is one series."""

    def __init__(self, source: ArrowFolders, chunk: Chunk, rows: pa.RecordBatch, first_row: int) -> None:
        self._source, self._chunk, self._rows, self._first_row = source, chunk, rows, first_row
        self._columns = [name for name in _VALUE_COLUMNS if name in rows.schema.names]
        self.is_bare = self._columns == ["target"] and not is_list(rows["target"].type.value_type)
        if self.is_bare:
            self.values, self.lengths = as_floats(rows["target"].flatten()), shapes(rows["target"])[1]
            self.is_bare = not np.isinf(self.values).any()  # a Channel counts those

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, row: int) -> Record:
        name, (item, start, freq) = self.names[row], (column[row] for column in self._described)
        channels = [Channel(name, self.series(row))] if self.is_bare else self._channels_of(row, name)
        return Record(
            self.ids[row],
            self._chunk.dataset,
            channels,
            cuts=self._source.cuts(self._chunk, len(channels[0].values)),
            start=_parse_start(start, self._first_row + row),
            freq=Frequency.parse(freq) if freq else None,
            item=item if channels[0].name != name else None,
            description=self._source.description,
        )

    def _channels_of(self, row: int, name: str) -> list[Channel]:
        channels: list[Channel] = []
        for column in self._columns:
            noun, role = _VALUE_COLUMNS[column]
            arrays = variates(self._rows[column][row])
            if role == "target" and len(arrays) <= 1:
                channels.append(Channel(name, arrays[0] if arrays else np.empty(0)))
            else:
                channels += [Channel(f"{noun} {i + 1}", values, role=role) for i, values in enumerate(arrays)]
        for channel in channels:  # a known covariate may run past the target
            channel.values = channel.values[: len(channels[0].values)]
        return channels

    @cached_property
    def _described(self) -> list[NDArray[np.object_]]:
        return [self._rows[name].to_numpy(zero_copy_only=False) for name in _DESCRIBING]

    @cached_property
    def names(self) -> list[str]:
        return list(self._rows["item_id"].fill_null("value").to_numpy(zero_copy_only=False))

    @cached_property
    def ids(self) -> list[str]:
        chunk, shard = self._chunk, self._chunk.facts["shard"]
        prefix = f"{chunk.dataset}/" if shard is None else f"{chunk.dataset}/{shard}/"
        if chunk.facts["names_repeat"]:
            return [f"{prefix}{name}#{row}" for row, name in enumerate(self.names, self._first_row)]
        return [prefix + name for name in self.names]

    @cached_property
    def splits(self) -> Integers:
        return np.full(len(self), BY_TIME)

    @cached_property
    def cuts(self) -> Integers:
        lengths, rows = np.unique(self.lengths, return_inverse=True)
        return np.array([self._source.cuts(self._chunk, length) for length in lengths.tolist()])[rows]

    @cached_property
    def widths(self) -> Integers:
        return np.ones(len(self), np.int64)

    @cached_property
    def targets(self) -> NDArray[np.bool_]:
        return np.ones(len(self), np.bool_)


class GiftPretrain(ArrowFolders):
    """Reads GIFT-Eval's pretraining set, which its publisher offers as free of the benchmark's test series."""

    about = About(
        "GIFT-Eval's pretraining set (Arrow folders)",
        "Varies by dataset",
        "Aksu et al. (2024), GIFT-Eval: A Benchmark For General Time Series Forecasting Model Evaluation",
        "https://huggingface.co/datasets/Salesforce/GiftEvalPretrain",
    )


class Lotsa(ArrowFolders):
    """Reads the LOTSA archive. It holds series that GIFT-Eval tests on."""

    about = About(
        "LOTSA (Arrow folders); it holds series that GIFT-Eval tests on",
        "Varies by dataset",
        "Woo et al. (2024), Unified Training of Universal Time Series Forecasting Transformers",
        "https://huggingface.co/datasets/Salesforce/lotsa_data",
    )


class Utsd(ArrowFolders):
    """Reads the Unified Time Series Dataset.

    Its subsets are nested, so only the largest one present is read. Its items name the datasets that they come from,
    so a record belongs to a dataset such as `UTSD-12G/IEEEPPG`, for lineage and balancing.
    """

    about = About(
        "Unified Time Series Dataset (Arrow folders)",
        "See the dataset's page",
        "Liu et al. (2024), Timer: Generative Pre-trained Transformers Are Large Time Series Models",
        "https://huggingface.co/datasets/thuml/UTSD",
    )

    split: Shares = Field(
        Shares(train=0.9, validation=0.1, test=0), description="The publisher's 90/10 by time, unless you set it."
    )

    def inputs(self) -> list[Chunk]:
        """The subsets nest, so only the largest is read."""
        inputs = super().inputs()
        sizes = {c.dataset: int(match[1]) for c in inputs if (match := re.search(r"UTSD-(\d+)G", c.dataset))}
        return [chunk for chunk in inputs if chunk.dataset not in sizes or sizes[chunk.dataset] == max(sizes.values())]

    def _datasets_in(self, whole: Chunk, items: pa.Array) -> Iterator[tuple[str, int, int]]:
        """An item is named `<domain>_<dataset>_<series>_<variate>`. Lineage and balancing need the dataset."""
        start = 0
        matches = (_UTSD_ITEM.fullmatch(item or "") for item in items.to_pylist())
        for name, run in groupby(match and match[1] for match in matches):
            stop = start + len(list(run))
            yield f"{whole.dataset}/{name}" if name else whole.dataset, start, stop
            start = stop


def _is_frequency(folder: str) -> bool:
    return re.fullmatch(r"\d*[STHDWMQAY]", folder) is not None


def _value_columns(schema: pa.Schema) -> list[str]:
    """A column that no row fills has the type null."""
    kinds = {name: schema.field(name).type for name in _VALUE_COLUMNS if name in schema.names}
    for name, kind in kinds.items():
        if not holds_series(kind) and (name == "target" or kind != pa.null()):
            raise UserError(f"the column {name!r} holds {kind}, not lists of numbers.")
    return [name for name, kind in kinds.items() if kind != pa.null()]


def _strings(stream: ArrowStream, batch: LazyBatch, column: str, start: int = 0, stop: int | None = None) -> pa.Array:
    """An absent column and an empty string both mean "not set"."""
    if column not in stream.schema.names or pa.types.is_nested(stream.schema.field(column).type):
        return pa.nulls(len(range(len(batch))[start:stop]), pa.string())
    texts = pa.concat_arrays([batch.column(column, start, stop)])
    texts.validate(full=True)
    texts = texts.cast(pa.string())
    return pc.if_else(pc.equal(texts, ""), None, texts)


def _parse_start(start: str | None, row: int) -> datetime | None:
    if start is None:
        return None
    try:
        whole_date = start + {4: "-01-01", 7: "-01"}.get(len(start), "")  # from `2020` or `2020-01`
        return datetime.fromisoformat(whole_date).replace(tzinfo=None)
    except ValueError:
        raise UserError(f"row {row + 1}: start {excerpt(start)} is not a date.") from None
