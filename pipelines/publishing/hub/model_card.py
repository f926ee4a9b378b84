"""The card of a trained model."""

import json

from tsllm.schemas.card import table, with_checksum
from tsllm.schemas.checkpoint import History, Losses

_TSLLM = "TsLLM", "TsLLM", "A language model that reads and writes time series among text"
_MAP4TS = "MAP4TS", "Map4ts", "A forecaster whose language model reads prompts about each window"


def write_model_card(history: History, repository: str, is_map4ts: bool = False) -> str:
    """Returns the README.md of a trained model, with its stages and the licences of its data."""
    title, name, summary = _MAP4TS if is_map4ts else _TSLLM
    base = [f"base_model: {json.dumps(history.backbone)}"] if history.backbone else []
    lines = [
        *("---", "library_name: tsllm", "license: other", "license_name: backbone-and-training-data"),
        *("tags: [time-series, tsllm]", *base, "---", ""),
        f"# {title}",
        "",
        f"{summary}, trained with tsllm.",
        "The licences of its backbone and of its training data apply to it.",
        "",
        "```python",
        f"from tsllm.model import {name}",
        "",
        f'model = {name}.from_pretrained("{repository}")',
        "```",
        "",
    ]
    if not history.stages:
        return with_checksum([*lines, "It has not been trained.", ""])
    stages: list[list[str | int]] = [
        [
            stage.name if stage.finished else f"{stage.name} (unfinished)",
            stage.tokens,
            stage.steps,
            _mean_loss(stage.validation_before),
            _mean_loss(stage.validation),
            ", ".join(stage.corpus.holdout) or "nothing",
        ]
        for stage in history.stages
    ]
    parts = {(p.name, p.task, p.terms, p.licence, p.citation): None for s in history.stages for p in s.corpus.parts}
    return with_checksum(
        [
            *lines,
            "## Training",
            "",
            "A loss is the mean over the parts' validation splits. `training.json` has each, and the settings.",
            "",
            *table(["stage", "tokens", "steps", "loss before", "loss after", "held out of the corpus"], stages),
            "## Data",
            "",
            *table(["part", "task", "terms", "licence", "citation"], list(parts)),
        ]
    )


def _mean_loss(losses: Losses) -> str:
    known = [terms["loss"] for terms in losses.values() if "loss" in terms]
    return f"{sum(known) / len(known):.4f}" if known else "not measured"
