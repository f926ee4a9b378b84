"""Looks for held-out data in the shards of a finished corpus."""

from collections.abc import Iterator, Mapping, Sequence

from tsllm.analysis.shingles import is_sparse
from tsllm.pipelines.leakage.index import Index
from tsllm.pipelines.leakage.lineage import public_origin
from tsllm.schemas.example import Floats
from tsllm.schemas.manifest import Manifest, Shard
from tsllm.schemas.shards import read_shard
from tsllm.schemas.storage import PathLike, locate


def search(corpus: PathLike, marks: Sequence[bytes], origins: Mapping[str, str]) -> list[str]:
    """Returns a line for each place where a corpus's training or validation shards contain held-out data.

    `marks` are the results of `mark`, and `origins` maps public origins to the held-out datasets.
    """
    root, index = locate(corpus), Index(lambda: marks)
    problems: dict[str, str] = {}

    def series_of(part: str, kind: str, shard: Shard) -> Iterator[tuple[str, Floats]]:
        where = f"{part}/{shard.split}"
        for example in read_shard(root / shard.path):
            if held := origins.get(public_origin(kind, example.dataset) or ""):
                problems[f"{where}: dataset {example.dataset}"] = f"has the same origin as held-out {held}"
            for entity in sorted(index.entities.intersection(example.entities)):
                problems[f"{where}: entity {entity}"] = "is held out"
            for one in example.series:
                # Among a long series' many windows, some sparse one equals a held-out series by chance.
                if not (one.offset and is_sparse(one.values)):
                    yield f"{where}: {one.record}, {one.name}", one.values

    for part in Manifest.read(root).parts:
        for shard in part.shards:
            if shard.split != "test":
                found = index.find(series_of(part.name, part.source, shard))
                problems |= {where: f"overlaps held-out {name}" for where, name in found.items()}
    return [f"{where} {problem}" for where, problem in problems.items()]
