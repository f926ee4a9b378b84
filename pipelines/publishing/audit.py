"""Checks a finished corpus against sources of test data."""

from collections.abc import Mapping, Sequence
from typing import Any

from tsllm.pipelines.leakage.audit import search
from tsllm.pipelines.leakage.index import mark
from tsllm.pipelines.leakage.lineage import by_origin
from tsllm.pipelines.recipe import load_holdout
from tsllm.schemas.storage import PathLike, locate


def audit(corpus: PathLike, holdout: Sequence[Mapping[str, Any]]) -> list[str]:
    """Lists the held-out data in a corpus's training and validation splits.

    `holdout` lists sources as a recipe does. The result has a line for each series, dataset or entity.
    """
    sources = [load_holdout(given, locate(".")).source for given in holdout]
    chunks = [(source, chunk) for source in sources for chunk in source.chunks()]
    marks = [mark(source.test_records_of(chunk)) for source, chunk in chunks]
    return search(corpus, marks, by_origin(chunk.dataset for _, chunk in chunks))
