"""`.tsllm/` in a corpus: the cached plan, receipts of finished work, and shards that wait to replace others."""

import json
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal

from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Split
from tsllm.schemas.manifest import Shard, Unit
from tsllm.schemas.storage import is_local, list_files, move, open_durably, remove, scratch_file

Shelf = Literal["scans", "counts", "marks", "pilots", "shots", "studies", "tokenizers", "units", "staged", "scratch"]


@dataclass(frozen=True)
class Workspace:
    corpus: UPath
    staging: bool = True  # shards wait for the driver to bring them in

    @property
    def root(self) -> UPath:
        return self.corpus / ".tsllm"

    def shelf(self, shelf: Shelf) -> UPath:
        return self.root / shelf

    def keys(self, shelf: Shelf) -> set[str]:
        self.corpus.fs.invalidate_cache()
        return set(list_files(self.shelf(shelf)))

    def draft(self) -> AbstractContextManager[UPath]:
        """A local file to write into, from which `move` reaches the corpus."""
        return scratch_file(self.shelf("scratch") if is_local(self.corpus) else UPath(tempfile.gettempdir()))

    def put_bytes(self, shelf: Shelf, key: str, data: bytes) -> None:
        with self.draft() as scratch:
            # There are many scans and counts, and they are only a cache, so they do not wait for the disk.
            with scratch.open("wb") if shelf in ("scans", "counts") else open_durably(scratch) as file:
                file.write(data)
            move(scratch, self.shelf(shelf) / key)

    def put(self, shelf: Shelf, key: str, content: Any) -> None:
        self.put_bytes(shelf, key, json.dumps(content).encode())

    def get(self, shelf: Shelf, key: str) -> Any:
        path = self.corpus.joinpath(".tsllm", shelf, key)
        try:
            return json.loads(path.read_bytes())
        except ValueError as error:
            if shelf in ("scans", "counts"):  # a power cut can have spoilt any of them
                self.keep_only(shelf, [])
            else:
                path.unlink()
            raise UserError(f"{path} was damaged, and has been removed. Run the build again.") from error

    def get_many(self, shelf: Shelf, keys: Sequence[str]) -> Iterator[Any]:
        if is_local(self.corpus):
            yield from (self.get(shelf, key) for key in keys)
            return
        with ThreadPoolExecutor(32) as threads:
            for first in range(0, len(keys), 256):
                yield from threads.map(lambda key: self.get(shelf, key), keys[first : first + 256])

    def keep_only(self, shelf: Shelf, keys: Collection[str]) -> None:
        remove([self.shelf(shelf) / key for key in self.keys(shelf) - set(keys)])

    def staged(self, shard: Shard) -> UPath:
        """Named after its content, so that two runs of one unit cannot replace each other's files."""
        return self.shelf("staged") / f"{shard.path.replace('/', '--')}.{shard.sha256[:16]}"

    def hand_in(self, unit: Unit, drafts: Mapping[Split, UPath]) -> None:
        """A receipt names only shards that are there, and no shard enters the corpus without a receipt."""
        for shard in unit.shards:
            move(drafts[shard.split], self.staged(shard))
        self.put("units", unit.fingerprint, unit.model_dump())
        for shard in () if self.staging else unit.shards:
            move(self.staged(shard), self.corpus / shard.path)
