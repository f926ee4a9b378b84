"""Score a model, a baseline or a text-only LLM on a benchmark."""

from tsllm.evaluation.backbone import export_backbone
from tsllm.evaluation.running import evaluate
from tsllm.evaluation.scores import Result

__all__ = ["Result", "evaluate", "export_backbone"]
