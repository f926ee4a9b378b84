"""Score a model, a baseline or an LLM on a benchmark, backtest forecasters on your own data, and run ablations."""

from typing import TYPE_CHECKING

from tsllm.schemas.lazy import lazy_attributes

if TYPE_CHECKING:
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

# Each command needs only one of these.
__getattr__ = lazy_attributes(
    __name__,
    Ablation="ablation.results",
    Backtest="backtesting",
    Result="scores",
    ablate="ablation.running",
    backtest="backtesting",
    compare="running",
    evaluate="running",
    evaluate_paper="paper",
    export_backbone="backbone",
    plot_backtest="backtest_plot",
    reward="rewards",
    trl_reward="rewards",
)
