"""Beam transforms for a pipeline of your own, and the pieces that a recipe's build shares with them."""

from typing import TYPE_CHECKING

from tsllm.schemas.lazy import lazy_attributes

if TYPE_CHECKING:
    from tsllm.pipelines.transforms.make_examples import MakeExamples, SplitExample
    from tsllm.pipelines.transforms.read_records import ReadRecords
    from tsllm.pipelines.transforms.write_shards import WriteShards

__all__ = ["MakeExamples", "ReadRecords", "SplitExample", "WriteShards"]

# These import Beam, which the processes of a local build do without.
__getattr__ = lazy_attributes(
    __name__,
    MakeExamples="make_examples",
    ReadRecords="read_records",
    SplitExample="make_examples",
    WriteShards="write_shards",
)
