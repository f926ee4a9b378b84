"""Computed descriptions of series, in which every figure and every claim is a citation."""

from tsllm.pipelines.tasks.describing.writing import Detail, describe

__all__ = ["Detail", "describe"]
