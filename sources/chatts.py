"""Conversations about series in the ChatTS convention: JSON Lines, plain or compressed, or one JSON array."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pydantic_core import from_json

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Split
from tsllm.schemas.record import Record
from tsllm.sources import base
from tsllm.sources.base import About, Chunk, FileSource, Selection
from tsllm.sources.chatts_rows import INDEX_NAME, to_record
from tsllm.sources.lines import numbered_lines
from tsllm.sources.split_names import has_both_sides, split_in, split_of_folder
from tsllm.sources.splits import OfficialSplit, SplitRule

MAX_ARRAY_BYTES = 1 << 30
_ENDING = re.compile(r"\.(jsonl|ndjson|json)(\.zst|\.gz)?$", re.IGNORECASE)
_CODECS = {".zst": "zstd", ".gz": "gzip"}


class ChatTs(FileSource, Selection):
    """Reads conversations in the ChatTS convention. A row that `tsllm export` wrote is restored whole."""

    about = About(
        "Conversations in the ChatTS convention (JSON Lines), such as `tsllm export` writes",
        "That of the files",
        "Format of Xie et al. (2025), ChatTS: Aligning Time Series with LLMs via Synthetic Data for Enhanced "
        "Understanding and Reasoning",
        "https://huggingface.co/datasets/ChatTSRepo/ChatTS-Training-Dataset",
    )

    def inputs(self) -> list[Chunk]:
        files = self.files(lambda name: bool(_ENDING.search(name)) and not name.endswith(INDEX_NAME), ".jsonl file")
        stems = {file: _ENDING.sub("", self.file(file).name) for file in files}
        paired = has_both_sides(found.split for stem in stems.values() if (found := split_in(stem)))
        return self.select([self._whole(file, stem, paired) for file, stem in stems.items()])

    def _whole(self, file: str, stem: str, paired: bool) -> Chunk:
        """`sft/train.jsonl`, `sft_train.jsonl` and `sft/train/00000.jsonl` are all the training split of `sft`.

        The published dataset keeps its validation set in `dev/train.jsonl`, so a subfolder's name counts first.
        """
        folder = self.file(file).parent
        dataset, split = stem, None
        if (found := split_in(stem)) and (found.is_last or paired):
            dataset, split = found.before or folder.name, found.split
            if split == "train" and "/" in file:
                split = split_of_folder(folder.name) or split
        elif split := split_of_folder(folder.name):
            dataset = folder.parent.name
        return Chunk(dataset or stem, file, facts={"split": split})

    def scan(self, whole: Chunk) -> list[Chunk]:
        """Cuts a file into chunks. `start` and `stop` count bytes after decompression."""
        firsts, end = [(0, 1)], 0
        with self._opened(whole) as file:
            head = file.peek(1024).removeprefix(codecs.BOM_UTF8).lstrip()
            if not head:
                raise UserError("the file is empty.")
            if b"\0" in head[:4]:
                raise UserError("it is not UTF-8 text, as JSON must be. Save it as UTF-8.")
            if head.startswith(b"["):
                return [replace(whole, facts=whole.facts | {"array": True})]
            compressed = self.file_of(whole).suffix.lower() in _CODECS
            for number, line in numbered_lines(file, 1):
                # A compressed file is read from its start each time, so later ranges are longer.
                if end - firsts[-1][0] >= max(base.CHUNK_BYTES, end // 8 if compressed else 0):
                    firsts.append((end, number))
                end += len(line)
        stops = [start for start, _ in firsts[1:]] + [end]
        return [
            replace(whole, start=start, stop=stop, size=stop - start, facts=whole.facts | {"line": number})
            for (start, number), stop in zip(firsts, stops, strict=True)
        ]

    def read(self, chunk: Chunk) -> Iterator[Record]:
        name = chunk.file or self.location.name
        noun = "item" if chunk.facts.get("array") else "line"
        for number, content in self._contents(chunk):
            is_benchmark = isinstance(content, dict) and "ability_types" in content  # as in ChatTS's evaluation sets
            split: Split | None = "test" if is_benchmark else chunk.facts["split"]
            try:
                record = to_record(content, f"{name}#{number}", chunk.dataset, split or self.split.of_entity)
            except UserError as error:
                raise UserError(f"{noun} {number}: {error}") from error
            yield record

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return OfficialSplit() if chunk.facts["split"] else SplitRule("series", self.split)

    def _contents(self, chunk: Chunk) -> Iterator[tuple[int, Any]]:
        with self._opened(chunk) as file:
            if chunk.facts.get("array"):
                data = file.read(MAX_ARRAY_BYTES)
                if len(data) == MAX_ARRAY_BYTES:
                    raise UserError(f"a JSON array may have {MAX_ARRAY_BYTES >> 20} MiB. Save it as JSON Lines.")
                yield from enumerate(_parse(data, "it"), 1)
                return
            position = file.seek(chunk.start) if file.seekable() else 0
            while position < chunk.start and (skipped := file.read(min(chunk.start - position, 1 << 20))):
                position += len(skipped)
            for number, line in numbered_lines(file, chunk.facts["line"]):
                if line.removeprefix(codecs.BOM_UTF8).strip():
                    yield number, _parse(line, f"line {number}")
                position += len(line)
                if position >= chunk.stop:
                    return

    @contextmanager
    def _opened(self, chunk: Chunk) -> Iterator[io.BufferedReader]:
        path = self.file_of(chunk)
        with path.open("rb") as file:
            yield io.BufferedReader(pa.input_stream(file, _CODECS.get(path.suffix.lower())), 1 << 20)


def _parse(data: bytes, where: str) -> Any:
    try:
        return from_json(data.removeprefix(codecs.BOM_UTF8).rstrip())
    except ValueError as error:
        problem = str(error).replace("at line 1 column", "at column")
        raise UserError(f"{where} is not JSON ({problem}). Each line holds one whole object, in UTF-8.") from error
