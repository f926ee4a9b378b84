"""Score a model, a baseline or an LLM on a benchmark, backtest forecasters on your own data, and run ablations."""

from tsllm.evaluation.ablation.results import Ablation
from tsllm.evaluation.ablation.running import ablate
from tsllm.evaluation.backbone import export_backbone
from tsllm.evaluation.backtest_plot import plot_backtest
from tsllm.evaluation.backtesting import Backtest, backtest
from tsllm.evaluation.paper import evaluate_paper
from tsllm.evaluation.rewards import reward, trl_reward
from tsllm.evaluation.running import compare, evaluate
from tsllm.evaluation.scores import Result

__all__ = [
    "Ablation",
    "Backtest",
    "Result",
    "ablate",
    "backtest",
    "compare",
    "evaluate",
    "evaluate_paper",
    "export_backbone",
    "plot_backtest",
    "reward",
    "trl_reward",
]
