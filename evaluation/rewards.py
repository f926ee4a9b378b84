"""Scores one reply against a row's `meta`, for `eval` and for reinforcement learning alike."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np

from tsllm.evaluation import answers
from tsllm.pipelines.tasks.answer_keys import answer_kind as answer_kind
from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.example import Floats

Meta = dict[str, Any]
_Marked = tuple[float, Any, Any]  # the last three fields of a Score

_EVENT_REACH = 10  # points from the true event, at which its credit has fallen to nothing
_STATISTIC_TOLERANCE = 0.05  # of the series' standard deviation


class Score(NamedTuple):
    """A reply's reward, with the answer that was read from it (None if there was none) and the true one."""

    kind: str
    reward: float
    given: Any
    truth: Any


def reward(reply: str | None, meta: str | Mapping[str, Any]) -> float:
    """Scores a reply from 0 to 1.

    The reference answer gets 1, and a reply without an answer gets 0.

    `meta` is that of a row of `tsllm export`, as JSON text or as a dictionary. A shard's own `meta` serves too,
    except where the answer is a series or a source's own text, which only an export adds to it.
    """
    return score(reply, meta).reward


def trl_reward(completions: Sequence[Any], meta: Sequence[str | Mapping[str, Any]], **_: Any) -> list[float]:
    """Applies `reward` to a batch, as TRL's `reward_funcs` expects."""
    return [reward(_text_of(reply), own) for reply, own in zip(completions, meta, strict=True)]


def _text_of(completion: Any) -> str:
    content = completion if isinstance(completion, str) else completion[-1]["content"]
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)


def score(reply: str | None, meta: str | Mapping[str, Any]) -> Score:
    """Returns the reward, with the answers that `eval` needs for figures over many replies."""
    try:
        facts = dict(json.loads(meta) if isinstance(meta, str) else meta)
    except (TypeError, ValueError) as error:
        raise UserError(f"meta should be a row's JSON text or a dictionary, not {excerpt(meta)}.") from error
    # A table library fills the keys of other rows with None.
    facts = {key: value for key, value in facts.items() if value is not None}
    if (kind := answer_kind(facts)) is None:
        raise UserError(
            "This row's meta holds no answer that code can check. `tsllm export --format prompts` writes only the "
            "rows that have one, and adds the true values of forecasts and other series to their meta."
        )
    return Score(kind, *_MARKERS[kind](reply, facts))


def _option(reply: str | None, meta: Meta) -> _Marked:
    options, letter = meta["options"], meta.get("letter")
    truth = options[ascii_uppercase.index(letter)] if letter else meta["answer"]
    given = answers.option(reply, options, lettered=bool(letter))
    return float(given == truth), given, truth


def _number(reply: str | None, meta: Meta) -> _Marked:
    given, truth = answers.number(reply), float(meta["answer"])
    return float(given is not None and abs(given - truth) <= meta["tolerance"]), given, truth


def _labels(reply: str | None, meta: Meta) -> _Marked:
    """All or nothing, since any partial credit for a set pays for naming every class."""
    given, truth = answers.labels(reply, meta["options"]), frozenset(meta["labels"]) & frozenset(meta["options"])
    return float(given == truth), given, truth


def _text(reply: str | None, meta: Meta) -> _Marked:
    given, truth = (answers.members(re.sub(r"[^\S\n]+", " ", text or "")) for text in (reply, str(meta["answer"])))
    is_right = answers.mentions(reply, meta["mentions"]) if "mentions" in meta else given == truth
    return float(given is not None and is_right), given, truth


def _ranges(reply: str | None, meta: Meta) -> _Marked:
    """The steps in both, over the steps in either. Flagging a whole window earns only the share that is anomalous."""
    given, truth = answers.ranges(reply), answers.merged(meta["ranges"])
    if given is None:
        return 0.0, None, truth
    both = sum(max(min(a[1], b[1]) - max(a[0], b[0]) + 1, 0) for a in given for b in truth)
    either = sum(last - first + 1 for first, last in (*given, *truth)) - both
    return both / either if either else 1.0, given, truth


def _events(reply: str | None, meta: Meta) -> _Marked:
    """F1, where each true event takes the nearest stated one that is left, for a credit that falls with distance."""
    truth = meta["events"]
    if (given := answers.named_lists(reply, truth)) is None:
        return 0.0, None, truth
    credit = 0.0
    for name, steps in truth.items():
        left = list(given[name])
        for step in steps:
            distances = np.abs(np.array(left) - step)
            if left and distances.min() < _EVENT_REACH:
                credit += 1 - float(distances.min()) / _EVENT_REACH
                del left[int(distances.argmin())]
    count = sum(len(steps) for steps in (*given.values(), *truth.values()))
    return 2 * credit / count if count else 1.0, given, truth


def _statistics(reply: str | None, meta: Meta) -> _Marked:
    """The share of the statistics that are right."""
    given, truth = answers.statistics(reply), meta["facts"]
    tolerance = _STATISTIC_TOLERANCE * truth["std"]
    right = [
        math.isclose((given or {}).get(name, math.nan), value, abs_tol=tolerance) for name, value in truth.items()
    ]
    return sum(right) / len(right), given, truth


def _series(reply: str | None, meta: Meta) -> _Marked:
    targets = meta["targets"]
    truths = [np.array(target["values"], np.float64) for target in targets]
    if (given := answers.series(reply, len(targets))) is None:
        return 0.0, None, truths
    return float(np.mean(list(map(_closeness, given, truths, targets)))), given, truths


def _closeness(given: Floats, truth: Floats, target: Meta) -> float:
    """exp(-error / the error of a guess without skill), times the ratio of the two lengths."""
    fitted = np.pad(given[: len(truth)], (0, max(len(truth) - len(given), 0)), "edge")
    known = ~np.isnan(truth)
    with np.errstate(over="ignore", invalid="ignore"):
        error = float(np.maximum(np.abs(fitted - truth)[known] - target["rounding"], 0).sum())
    if not math.isfinite(error):
        return 0.0
    # Where that guess is perfect, the truth's own variation sets the scale.
    scale = target["baseline"] or (float(np.abs(np.diff(truth[known])).sum()) / 10)
    closeness = math.exp(-error / scale) if scale else float(error == 0)
    return closeness * min(len(given), len(truth)) / max(len(given), len(truth))


_MARKERS: dict[str, Callable[[str | None, Meta], _Marked]] = {
    "option": _option,
    "number": _number,
    "labels": _labels,
    "text": _text,
    "ranges": _ranges,
    "events": _events,
    "statistics": _statistics,
    "series": _series,
}
