"""`.tsllm/` in a corpus: cached results, receipts of finished work, and shards that wait to replace others."""

import hashlib
import io
import json
import tempfile
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Split
from tsllm.schemas.manifest import Shard, Unit
from tsllm.schemas.storage import is_local, list_files, move, open_durably, remove, scratch_file

Namespace = Literal["cache", "plans", "units", "staged", "scratch"]
Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Workspace:
    """The folder through which the launcher and its workers pass results.

    No file in it is unpickled without checking its checksum.
    """

    corpus: UPath
    staging: bool = True  # shards wait for the launcher to move them into place

    @property
    def root(self) -> UPath:
        return self.corpus / ".tsllm"

    def path(self, namespace: Namespace, key: str) -> UPath:
        return self.corpus.joinpath(".tsllm", namespace, key)

    def keys(self, namespace: Namespace) -> set[str]:
        self.corpus.fs.invalidate_cache()
        return set(list_files(self.root / namespace))

    def keep_only(self, namespace: Namespace, keys: Collection[str]) -> None:
        remove([self.path(namespace, key) for key in self.keys(namespace) - set(keys)])

    def draft(self) -> AbstractContextManager[UPath]:
        """A local file to write into, from which `move` reaches the corpus."""
        return scratch_file(self.root / "scratch" if is_local(self.corpus) else UPath(tempfile.gettempdir()))

    def write(self, namespace: Namespace, key: str, data: bytes) -> None:
        """The file appears whole or not at all. Only a receipt waits for the disk, since all else can be redone."""
        path = self.path(namespace, key)
        if not is_local(path):
            path.fs.pipe_file(path.path, data)
            return
        with self.draft() as scratch:
            with open_durably(scratch) if namespace == "units" else scratch.open("wb") as file:
                file.write(data)
            move(scratch, path)

    def put(self, key: str, data: bytes, namespace: Namespace = "cache") -> str:
        self.write(namespace, key, zlib.crc32(data).to_bytes(4) + data)
        return key

    def put_content(self, data: bytes) -> str:
        """Stores the data under a hash of it."""
        return self.put(hashlib.sha256(data).hexdigest()[:32], data)

    def find(self, key: str, namespace: Namespace = "cache") -> bytes | None:
        """Returns a stored result, or None if it is missing or damaged and so has to be made again."""
        path = self.path(namespace, key)
        try:
            stored: bytes = path.fs.cat_file(path.path)
        except FileNotFoundError:
            return None
        return stored[4:] if len(stored) >= 4 and zlib.crc32(stored[4:]).to_bytes(4) == stored[:4] else None

    def get(self, key: str) -> bytes:
        """A result that an earlier step stored."""
        if (data := self.find(key)) is None:
            self.keep_only("plans", [])
            remove([self.path("cache", key)])
            raise UserError(f"{self.path('cache', key)} is damaged or missing. Run the build again, to make it anew.")
        return data

    def get_json(self, key: str) -> Any:
        return json.loads(self.get(key))

    def receipts(self, keys: Sequence[str]) -> Iterator[Unit]:
        """Yields the receipts that can be read. The unit of a damaged one will be written again."""

        def read(key: str) -> Unit | None:
            path = self.path("units", key)
            try:
                return Unit.model_validate_json(path.fs.cat_file(path.path))
            except ValidationError:
                return None

        with ThreadPoolExecutor(1 if is_local(self.corpus) else 32) as threads:
            yield from filter(None, threads.map(read, keys))

    def staged(self, shard: Shard) -> UPath:
        """Returns where a shard waits. The name includes its checksum, so two runs of a unit cannot collide."""
        return self.path("staged", f"{shard.path.replace('/', '--')}.{shard.sha256[:16]}")

    def store_unit(self, unit: Unit, drafts: Mapping[Split, UPath]) -> None:
        """Stores a unit's shards and then its receipt.

        In this order a receipt names only shards that exist, and no shard enters the corpus without a receipt.
        """
        for shard in unit.shards:
            move(drafts[shard.split], self.staged(shard))
        self.write("units", unit.fingerprint, unit.model_dump_json().encode())
        for shard in () if self.staging else unit.shards:
            move(self.staged(shard), self.corpus / shard.path)


def pack(content: Any, arrays: Arrays) -> bytes:
    """Serialises JSON content and arrays into one file."""
    header = json.dumps([content, list(arrays)]).encode()
    file = io.BytesIO()
    file.write(len(header).to_bytes(8) + header)
    for array in arrays.values():
        np.save(file, array, allow_pickle=False)
    return file.getvalue()


def unpack(data: bytes) -> tuple[Any, Arrays]:
    """Returns the JSON content and the arrays that `pack` was given."""
    file = io.BytesIO(data)
    content, names = json.loads(file.read(int.from_bytes(file.read(8))))
    return content, {name: np.load(file) for name in names}
