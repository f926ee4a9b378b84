"""A benchmark is a source, a task that words its prompts, and a metric."""

from tsllm.evaluation.benchmarks.base import Benchmark, Case
from tsllm.schemas.plugins import find_kind

__all__ = ["BENCHMARKS", "Benchmark", "Case", "benchmark_class"]

BENCHMARKS = {
    "gift_eval": "tsllm.evaluation.benchmarks.gift_eval:GiftEval",
    "long_horizon": "tsllm.evaluation.benchmarks.long_horizon:LongHorizon",
    "context_is_key": "tsllm.evaluation.benchmarks.context_is_key:ContextIsKey",
    "time_series_exam": "tsllm.evaluation.benchmarks.questions:TimeSeriesExam",
    "truce": "tsllm.evaluation.benchmarks.questions:Truce",
    "ecg_qa": "tsllm.evaluation.benchmarks.questions:EcgQa",
    **dict.fromkeys(("ucr", "uea"), "tsllm.evaluation.benchmarks.archives:Archive"),
    **dict.fromkeys(("msl", "smap", "psm", "smd", "swat"), "tsllm.evaluation.benchmarks.anomalies:Anomalies"),
    "corpus": "tsllm.evaluation.benchmarks.corpus:Corpus",
}


def benchmark_class(name: str) -> type[Benchmark]:
    """Imports the class of a built-in benchmark, or of `package.module:Name`."""
    return find_kind(name, BENCHMARKS, Benchmark)  # type: ignore[type-abstract]
