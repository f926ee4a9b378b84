"""Looks at a finished corpus: its token table, and whether its files are as the build left them."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyarrow.parquet as pq
from upath import UPath

from tsllm.schemas.card import CARD_NAME
from tsllm.schemas.errors import file_errors
from tsllm.schemas.manifest import MANIFEST_NAME, OWN_FILES, Counts, Manifest, Shard
from tsllm.schemas.storage import PathLike, list_files, locate, sha256_of

_HARMLESS = ("Thumbs.db", "desktop.ini")


def stats(corpus: PathLike) -> dict[str, Any]:
    """Examples, tokens and drops, for each part and in total."""
    manifest = Manifest.read(locate(corpus))

    def figures(counts: Counts) -> dict[str, int]:
        return counts.model_dump() | {"total_tokens": counts.total_tokens}

    parts = {
        part.name: {
            "source": part.source,
            "task": part.task,
            **figures(part.counts),
            "splits": {split: figures(counts) for split, counts in part.splits.items()},
            "requested": part.requested,
            "datasets": {
                name: share.model_dump() | {"share": share.examples / max(part.counts.examples, 1)}
                for name, share in part.datasets.items()
            },
            "dropped": part.dropped,
            "notices": part.notices,
            "teachers": {name: work.model_dump() for name, work in part.teachers.items()},
        }
        for part in manifest.parts
    }
    size = {"shards": len(manifest.shards), "bytes": sum(shard.bytes for shard in manifest.shards)}
    return {"parts": parts, "total": figures(manifest.counts) | size}


def verify(corpus: PathLike) -> list[str]:
    """A line for each file that is missing, truncated, altered or foreign. None means that the corpus is whole."""
    root = locate(corpus)
    shards = Manifest.read(root).shards

    def check(shard: Shard) -> str | None:
        if problem := damage(root / shard.path, shard, checksum=True):
            return f"{shard.path}: {problem}"
        with (root / shard.path).open("rb") as file:
            rows = pq.read_metadata(file).num_rows
        if rows != shard.counts.examples:
            return f"{MANIFEST_NAME}: altered: it gives {shard.counts.examples} rows for {shard.path}, not {rows}"
        return None

    with file_errors(f"read {root}"), ThreadPoolExecutor() as threads:
        problems = [problem for problem in threads.map(check, shards) if problem]
        if not (root / CARD_NAME).exists():
            problems.append(f"{CARD_NAME}: missing")
    foreign = foreign_files(root, {shard.path for shard in shards})
    return problems + [f"{name}: foreign: the manifest does not list it" for name in foreign]


def damage(file: UPath, shard: Shard, *, checksum: bool) -> str | None:
    if not file.is_file():
        return "missing"
    size = file.stat().st_size
    if size != shard.bytes:
        return f"{'truncated' if size < shard.bytes else 'altered'}: {size:,} bytes instead of {shard.bytes:,}"
    return "altered: its checksum differs" if checksum and sha256_of(file) != shard.sha256 else None


def foreign_files(corpus: UPath, shards: Collection[str]) -> list[str]:
    names = (name for name in list_files(corpus) if name not in shards and name not in OWN_FILES)
    return [name for name in names if name.rpartition("/")[2] not in _HARMLESS]
