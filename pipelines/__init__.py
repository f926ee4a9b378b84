"""Build a corpus from a recipe, and look at one."""

from tsllm.pipelines.building import build
from tsllm.pipelines.inspection import stats, verify

__all__ = ["build", "stats", "verify"]
