"""The counts of a finished corpus, from its manifest alone."""

from typing import Any

from tsllm.schemas.manifest import Counts, Manifest
from tsllm.schemas.storage import PathLike, locate


def stats(corpus: PathLike) -> dict[str, Any]:
    """Returns the counts of examples, tokens and drops.

    They are given for each of the corpus's `parts`, and in `total`.
    """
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
