"""Beam transforms for a pipeline of your own, and the pieces that a recipe's build shares with them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tsllm.pipelines.transforms.make_examples import MakeExamples, SplitExample
    from tsllm.pipelines.transforms.read_records import ReadRecords
    from tsllm.pipelines.transforms.write_shards import WriteShards

__all__ = ["MakeExamples", "ReadRecords", "SplitExample", "WriteShards"]

# These import Beam, which the processes of a local build do without.
_LAZY = {
    "MakeExamples": "make_examples",
    "ReadRecords": "read_records",
    "SplitExample": "make_examples",
    "WriteShards": "write_shards",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
