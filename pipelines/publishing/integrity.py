"""Checks that the files of a finished corpus are as the build left them."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq

from tsllm.pipelines.transforms.folder import damage, foreign_files
from tsllm.schemas.card import CARD_NAME
from tsllm.schemas.errors import file_errors
from tsllm.schemas.manifest import MANIFEST_NAME, Manifest, Shard
from tsllm.schemas.storage import PathLike, locate


def verify(corpus: PathLike) -> list[str]:
    """Lists the missing, truncated, altered and foreign files of a corpus.

    The list is empty if the corpus is whole.
    """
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
