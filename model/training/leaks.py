"""Checks that corpora which were built apart can be trained on together."""

from collections.abc import Iterator, Sequence

from tsllm.analysis.scored import ScoredData, Sourced
from tsllm.analysis.stretches import source_of
from tsllm.model.training.corpus import Corpus
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Split
from tsllm.schemas.shards import read_shard


def require_no_leak(corpora: Sequence[Corpus]) -> None:
    """Refuses corpora of which one trains on what another has in its validation or test split."""
    for scored in corpora if len(corpora) > 1 else ():
        index = ScoredData(_examples(scored, ("validation", "test")))
        for corpus in (corpus for corpus in corpora if corpus is not scored):
            leaks = index.leaks(_examples(corpus, ("train",)))
            for example, _ in _examples(corpus, ("train",)) if leaks.examples or leaks.ends else ():
                if held := leaks.of(example):
                    raise UserError(
                        f"{corpus.folder} trains on what {scored.folder} keeps for validation or test: its row "
                        f"{example.id} holds {held}. Merge them with a recipe that has a part with "
                        "`source: {kind: corpus, path: ...}` for each. That build drops and counts such rows."
                    )


def _examples(corpus: Corpus, splits: Sequence[Split]) -> Iterator[Sourced]:
    for part in corpus.manifest.parts:
        source = f"{corpus.folder} {source_of(corpus.manifest, part)}"
        for shard in (shard for shard in part.shards if shard.split in splits):
            yield from ((example, source) for example in read_shard(corpus.folder / shard.path, sha256=shard.sha256))
