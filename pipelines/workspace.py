"""`.tsllm/` in a corpus: the cached plan, receipts of finished work, and shards that wait to replace others."""

import json
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal

from upath import UPath

from tsllm.schemas.storage import is_local, list_files, move, open_durably, scratch_file

Shelf = Literal["scans", "counts", "shots", "tokenizers", "units", "staged", "scratch"]


@dataclass(frozen=True)
class Workspace:
    corpus: UPath
    staging: bool  # a finished corpus is there, and must stay whole until the new one is

    @property
    def root(self) -> UPath:
        return self.corpus / ".tsllm"

    def shelf(self, shelf: Shelf) -> UPath:
        return self.root / shelf

    def keys(self, shelf: Shelf) -> set[str]:
        self.corpus.fs.invalidate_cache()
        return set(list_files(self.shelf(shelf)))

    def put_bytes(self, shelf: Shelf, key: str, data: bytes) -> None:
        with scratch_file(self.shelf("scratch")) as scratch:
            with open_durably(scratch) as file:
                file.write(data)
            move(scratch, self.shelf(shelf) / key)

    def put(self, shelf: Shelf, key: str, content: Any) -> None:
        self.put_bytes(shelf, key, json.dumps(content).encode())

    def get(self, shelf: Shelf, key: str) -> Any:
        return json.loads((self.shelf(shelf) / key).read_bytes())

    def get_many(self, shelf: Shelf, keys: Sequence[str]) -> Iterator[Any]:
        if is_local(self.corpus):
            yield from (self.get(shelf, key) for key in keys)
            return
        with ThreadPoolExecutor(32) as threads:
            for first in range(0, len(keys), 256):
                yield from threads.map(lambda key: self.get(shelf, key), keys[first : first + 256])

    def keep_only(self, shelf: Shelf, keys: Collection[str]) -> None:
        for key in self.keys(shelf) - set(keys):
            (self.shelf(shelf) / key).unlink(missing_ok=True)

    def staged(self, shard: str) -> UPath:
        """Not named .parquet, so that no pattern over the corpus picks it up."""
        return self.shelf("staged") / f"{shard.replace('/', '--')}.staged"

    def destination(self, shard: str) -> UPath:
        return self.staged(shard) if self.staging else self.corpus / shard
