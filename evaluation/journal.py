"""The predictions of a run so far, from which an interrupted one goes on."""

import hashlib
import shutil
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tsllm.evaluation.benchmarks.base import Posed
from tsllm.evaluation.predictions import SCHEMA, PredictionRow
from tsllm.schemas.errors import file_errors

_SCHEMA = SCHEMA.append(pa.field("key", pa.string()))


class Journal:
    """Stores finished cases, in a file for each batch, so that an interrupted run can resume.

    A case is stored under a hash of its prompts and truth, so changed data is scored afresh.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.known: dict[str, Path] = {}
        self._loaded: dict[str, PredictionRow] = {}
        for file in folder.glob("*.parquet"):
            with suppress(pa.ArrowException, OSError):  # a crash cut it short, so its cases are scored again
                self.known |= dict.fromkeys(pq.ParquetFile(file).read(["key"])["key"].to_pylist(), file)

    def row(self, key: str) -> PredictionRow:
        """Returns a stored case's row. Cases come in the same order again, so one file at a time is held."""
        if key not in self._loaded:
            with file_errors(f"read {self.known[key]}"):
                self._loaded = {row["key"]: row for row in pq.ParquetFile(self.known[key]).read().to_pylist()}
        return self._loaded[key]

    def add(self, rows: Mapping[str, PredictionRow]) -> None:
        table = pa.Table.from_pylist([row | {"key": key} for key, row in rows.items()], _SCHEMA)
        with file_errors(f"write to {self._folder}"):
            self._folder.mkdir(parents=True, exist_ok=True)
            pq.write_table(table, self._folder / f"{uuid.uuid4().hex}.parquet", use_dictionary=False)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def key_of(case_id: str, posed: Posed) -> str:
    """Returns the hash under which the journal stores a case."""
    digest = hashlib.blake2b(case_id.encode(), digest_size=16)

    def add(value: object) -> None:
        if isinstance(value, list | tuple):
            for item in value:
                add(item)
        else:
            digest.update(value.tobytes() if isinstance(value, np.ndarray) else ascii(value).encode())

    for query in posed.queries:
        for example in (query.prompt, *getattr(query, "shots", ())):
            add([example.messages, [one.values for one in example.series]])
    add(posed.truth)
    return digest.hexdigest()
