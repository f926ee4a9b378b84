"""Folders of Arrow shards in the layout of GIFT-Eval's pretraining set, LOTSA and UTSD."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record, Role
from tsllm.schemas.storage import read_text
from tsllm.sources import base
from tsllm.sources.arrow_stream import batches, holds_series, shapes, variates
from tsllm.sources.base import About, Chunk, FileSource, Selection
from tsllm.sources.splits import Shares

_VALUE_COLUMNS: dict[str, tuple[str, Role]] = {
    "target": ("variate", "target"),
    "past_feat_dynamic_real": ("covariate", "past_covariate"),
    "feat_dynamic_real": ("known covariate", "future_covariate"),
}


class ArrowFolders(FileSource, Selection):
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
        chunks: list[Chunk] = []
        names: set[str | None] = set()
        rows, shortest, freq = 0, 2**62, None
        for position, batch in batches(self.file_of(whole)):
            cells = [shapes(column) for column in _value_columns(batch).values()]
            sizes = 4 * np.sum([count * length for count, length in cells], axis=0) + 256
            shortest = int(cells[0][1].min(initial=shortest))
            freq = freq or next(iter(_strings(batch, "freq")), None)
            names.update(_strings(batch, "item_id"))
            begin = 0
            while begin < len(batch):
                if not chunks or chunks[-1].size >= base.CHUNK_BYTES:
                    chunks.append(replace(whole, start=rows + begin, facts={"at": [position, rows]}))
                filled = chunks[-1].size + np.cumsum(sizes[begin:])
                taken = min(int(np.searchsorted(filled, base.CHUNK_BYTES)) + 1, len(filled))
                begin += taken
                chunks[-1] = replace(chunks[-1], stop=rows + begin, size=int(filled[taken - 1]))
            rows += len(batch)
        facts = whole.facts | {"names_repeat": len(names - {None}) < rows, "shortest": shortest, "freq": freq}
        return [replace(chunk, facts=chunk.facts | facts) for chunk in chunks]

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        """Forget the facts that only GIFT-Eval's split needs."""
        unused = ("shortest", "freq")
        return [replace(c, facts={key: fact for key, fact in c.facts.items() if key not in unused}) for c in chunks]

    def cuts(self, chunk: Chunk, length: int) -> tuple[int, int]:
        return self.split.cuts(length)

    def read(self, chunk: Chunk) -> Iterator[Record]:
        position, first_row = chunk.facts["at"]
        for _, batch in batches(self.file_of(chunk), position):
            skipped = max(chunk.start - first_row, 0)
            yield from self._records(chunk, batch[skipped : chunk.stop - first_row], first_row + skipped)
            first_row += len(batch)
            if first_row >= chunk.stop:
                return

    def _records(self, chunk: Chunk, batch: pa.RecordBatch, first_row: int) -> Iterator[Record]:
        shard = chunk.facts["shard"]
        prefix = chunk.dataset if shard is None else f"{chunk.dataset}/{shard}"
        columns = _value_columns(batch)
        described = zip(*(_strings(batch, column) for column in ("item_id", "start", "freq")), strict=True)
        for index, (item, start, freq) in enumerate(described):
            row, name = first_row + index, item or "value"
            channels: list[Channel] = []
            for column, cells in columns.items():
                noun, role = _VALUE_COLUMNS[column]
                arrays = variates(cells[index])
                if role == "target" and len(arrays) <= 1:
                    channels.append(Channel(name, arrays[0] if arrays else np.empty(0)))
                else:
                    channels += [Channel(f"{noun} {i + 1}", values, role=role) for i, values in enumerate(arrays)]
            length = len(channels[0].values)
            for channel in channels:  # a known covariate may run past the target
                channel.values = channel.values[:length]
            yield Record(
                f"{prefix}/{name}#{row}" if chunk.facts["names_repeat"] else f"{prefix}/{name}",
                chunk.dataset,
                channels,
                cuts=self.cuts(chunk, length),
                start=_parse_start(start, row),
                freq=Frequency.parse(freq) if freq else None,
                item=item if channels[0].name != name else None,
            )


class GiftPretrain(ArrowFolders):
    about = About(
        "GIFT-Eval's pretraining set (Arrow folders)",
        "Varies by dataset",
        "Aksu et al. (2024), GIFT-Eval: A Benchmark For General Time Series Forecasting Model Evaluation",
        "https://huggingface.co/datasets/Salesforce/GiftEvalPretrain",
    )


class Lotsa(ArrowFolders):
    about = About(
        "LOTSA (Arrow folders); it holds series that GIFT-Eval tests on",
        "Varies by dataset",
        "Woo et al. (2024), Unified Training of Universal Time Series Forecasting Transformers",
        "https://huggingface.co/datasets/Salesforce/lotsa_data",
    )


class Utsd(ArrowFolders):
    about = About(
        "Unified Time Series Dataset (Arrow folders)",
        "See the dataset's page",
        "Liu et al. (2024), Timer: Generative Pre-trained Transformers Are Large Time Series Models",
        "https://huggingface.co/datasets/thuml/UTSD",
    )

    split: Shares = Shares(train=0.9, validation=0.1, test=0)  # the publisher's

    def inputs(self) -> list[Chunk]:
        """The subsets nest, so only the largest is read."""
        inputs = super().inputs()
        sizes = {c.dataset: int(match[1]) for c in inputs if (match := re.search(r"UTSD-(\d+)G", c.dataset))}
        return [chunk for chunk in inputs if chunk.dataset not in sizes or sizes[chunk.dataset] == max(sizes.values())]


def _is_frequency(folder: str) -> bool:
    return re.fullmatch(r"\d*[STHDWMQAY]", folder) is not None


def _value_columns(batch: pa.RecordBatch) -> dict[str, pa.Array]:
    """A column that no row fills has the type null."""
    columns = {name: batch[name] for name in _VALUE_COLUMNS if name in batch.schema.names}
    for name, column in columns.items():
        if not holds_series(column.type) and (name == "target" or column.type != pa.null()):
            raise UserError(f"the column {name!r} holds {column.type}, not lists of numbers.")
    return {name: column for name, column in columns.items() if column.type != pa.null()}


def _strings(batch: pa.RecordBatch, column: str) -> list[str | None]:
    """An absent column and an empty string both mean "not set"."""
    if column not in batch.schema.names or pa.types.is_nested(batch[column].type):
        return [None] * len(batch)
    return [text or None for text in batch[column].cast(pa.string()).to_pylist()]


def _parse_start(start: str | None, row: int) -> datetime | None:
    if start is None:
        return None
    try:
        whole_date = start + {4: "-01-01", 7: "-01"}.get(len(start), "")  # from `2020` or `2020-01`
        return datetime.fromisoformat(whole_date).replace(tzinfo=None)
    except ValueError:
        raise UserError(f"row {row + 1}: start {excerpt(start)} is not a date.") from None
