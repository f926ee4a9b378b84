"""Score a model, a baseline or a text-only LLM on a benchmark, and backtest forecasters on your own data."""

from tsllm.evaluation.backbone import export_backbone
from tsllm.evaluation.backtest_plot import plot_backtest
from tsllm.evaluation.backtesting import Backtest, backtest
from tsllm.evaluation.running import evaluate
from tsllm.evaluation.scores import Result

__all__ = ["Backtest", "Result", "backtest", "evaluate", "export_backbone", "plot_backtest"]
