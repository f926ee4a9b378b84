"""What a scorer needs to know of an example, and the form in which a text model writes a series."""

import math
from typing import Any

import numpy as np

from tsllm.pipelines.tasks.teacher_material import as_numbers
from tsllm.schemas.example import Example, Floats, Series, answer_turn, response_series

_EXACT_TEXT = ("qa", "event_qa")


def numerals(values: Floats, decimals: int | None = None) -> str:
    """Writes a series as a list in square brackets. By default it has enough decimals to show how it varies."""
    return f"[{as_numbers(values, 0 if np.isnan(values).all() else decimals)}]"


def scoring_meta(example: Example, decimals: int | None = None) -> dict[str, Any]:
    """The example's `meta`, with its task and with any answer that only its messages or series hold.

    `decimals` is the precision at which the reference answer writes a series. An error within it costs nothing.
    """
    meta = {**example.meta, "task": example.task}
    turn = answer_turn(example)
    if turn is None or example.task == "generation":  # many series fit one description
        return meta
    if wanted := response_series(example):
        meta["targets"] = [_target(example, example.series[index], decimals) for index in wanted]
    elif example.task == "to_text":
        meta["targets"] = [_target(example, example.series[0], None)]
    elif example.task in _EXACT_TEXT and "answer" not in meta:
        meta["answer"] = "".join(map(str, example.messages[turn].parts))
    return meta


def answer_kind(meta: dict[str, Any]) -> str | None:
    """Names the way in which code checks a reply to this example, or returns None if it cannot."""
    if "targets" in meta:
        return "series"
    if meta.get("form") == "open":
        return None
    if "ranges" in meta:
        return "ranges" if meta.get("form") != "normal" else None
    if meta.get("options"):
        if "labels" in meta:
            return "labels"
        return "option" if "answer" in meta or "letter" in meta else None
    if "answer" in meta:
        return "number" if "tolerance" in meta else "text"
    if isinstance(meta.get("events"), dict) and "factor" in meta:
        return "events"
    if meta.keys() <= {"template", "facts", "task"} and {"mean", "std"} <= set(meta.get("facts", ())):
        return None if meta.get("task") == "generation" else "statistics"
    return None


def _target(example: Example, series: Series, decimals: int | None) -> dict[str, Any]:
    """The true values, the error that rounding them causes, and the total error of a guess that takes no skill."""
    truth = series.values
    known = ~np.isnan(truth)
    written = np.array(numerals(truth, decimals)[1:-1].split(", "), np.float64)
    shown = None if series.scale_from is None else example.series[series.scale_from].values
    misses = np.abs(truth - _plain_guess(truth, shown, "horizon" in example.meta))[known]
    return {
        "values": [None if math.isnan(value) else value for value in truth.tolist()],
        "rounding": float(np.abs(written - truth)[known].max(initial=0)),
        "baseline": float(misses.sum()),
    }


def _plain_guess(truth: Floats, shown: Floats | None, is_forecast: bool) -> Floats | float:
    """The last value for a forecast, the prompt's own series for a repair, and otherwise the mean."""
    if shown is None or np.isnan(shown).all() or not (is_forecast or len(shown) == len(truth)):
        return 0.0 if np.isnan(truth).all() else float(np.nanmean(truth))
    steps = np.flatnonzero(~np.isnan(shown))
    return float(shown[steps[-1]]) if is_forecast else np.interp(np.arange(len(shown)), steps, shown[steps])
