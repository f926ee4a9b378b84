"""The base of benchmarks that come as one small file of JSON objects."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import decode
from tsllm.sources.base import Chunk, FileSource
from tsllm.sources.splits import OfficialSplit, SplitRule

Row = TypeVar("Row", bound=BaseModel)

MOST_BYTES = 256 << 20


class Exam(FileSource):
    """A benchmark with an official split, in a JSON array or in JSON Lines that are read whole."""

    def scan(self, whole: Chunk) -> list[Chunk]:
        if (size := self.file_of(whole).stat().st_size) > MOST_BYTES:
            raise UserError(f"it is larger than the limit of {MOST_BYTES >> 20} MiB. Is this the benchmark's file?")
        return [replace(whole, size=size)]

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return OfficialSplit()

    def rows(self, chunk: Chunk, kind: type[Row]) -> Iterator[tuple[int, Row]]:
        """Yields each validated row with its number, counted from 1."""
        text = decode(self.file_of(chunk).read_bytes(), "it").strip()
        try:
            rows = json.loads(text) if text.startswith("[") else [json.loads(x) for x in text.split("\n") if x.strip()]
        except json.JSONDecodeError as error:
            raise UserError(f"not valid JSON ({error.msg}). The file may be cut short; download it again.") from error
        if not rows:
            raise UserError("the file is empty. Download it again.")
        for number, row in enumerate(rows, 1):
            try:
                yield number, kind.model_validate(row)
            except ValidationError as error:
                first = error.errors()[0]
                where = ", ".join([f"row {number}", *map(str, first["loc"][:1])])
                raise UserError(f"{where}: {first['msg']}. Is this the benchmark's file?") from error
