"""Covariates as the columns of a regression. Scales and categories are learnt from the history alone."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import NamedTuple

import numpy as np

from tsllm.model.forecasters.base import Problem
from tsllm.model.times import date_at
from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Channel

CALENDAR: dict[str, Callable[[datetime], int]] = {
    "hour": lambda time: time.hour,
    "weekday": datetime.weekday,
    "day": lambda time: time.day,
    "week": lambda time: time.isocalendar().week,
    "month": lambda time: time.month,
    "quarter": lambda time: (time.month - 1) // 3,
}
MOST_COEFFICIENTS = 2048


class Features(NamedTuple):
    """The covariates of some series, as the inputs of a regression."""

    dynamic: list[Floats]  # for each series (history + horizon, d); NaN where the history's mean is to stand in
    static: Floats  # (series, s), centred


def features_of(pool: Sequence[Problem], calendar: Sequence[str]) -> Features:
    """Builds the features of series that share one regression."""
    observed = [np.concatenate([~np.isnan(one.values), np.zeros(one.horizon, bool)]) for one in pool]
    edges, known = np.cumsum(list(map(len, observed)))[:-1], np.concatenate(observed)
    columns = [np.zeros((len(known), 0))]
    for channels in _matched(pool):
        values = list(map(_window, pool, channels))
        if any(channel.categories for channel in channels):
            columns.append(_one_hot(np.concatenate(list(map(_words, channels, values))), known))
        else:
            columns += _numeric(values, observed)
    if calendar:
        times = list(chain.from_iterable(map(_dates, pool)))
        columns += [_one_hot(np.array(list(map(CALENDAR[name], times))), known) for name in calendar]
    dynamic, static = np.hstack(columns), _static(pool)
    if (count := (1 + dynamic.shape[1]) * (1 + static.shape[1])) > MOST_COEFFICIENTS:
        raise UserError(
            f"the regression would have {count:,} coefficients, and the most is {MOST_COEFFICIENTS:,}. "
            "Give fewer covariates, or fewer categories."
        )
    return Features(np.split(dynamic, edges), static)


def known_ahead(problem: Problem) -> list[Channel]:
    """Returns the problem's covariates whose future is known."""
    return [channel for channel in problem.record.channels if channel.role == "future_covariate"]


def _matched(pool: Sequence[Problem]) -> Iterator[tuple[Channel, ...]]:
    """Each covariate, for every series: by name, and in order those that each has to itself, such as PROMO_*."""
    offered = list(map(known_ahead, pool))
    shared = set.intersection(*({channel.name for channel in own} for own in offered))
    for problem, own in zip(pool, offered, strict=True):
        if len(own) != len(offered[0]):
            names = listing(channel.name for channel in own if channel.name not in shared) or "no other"
            raise UserError(f"series that are pooled need the same covariates, and {problem.record.id} has {names}.")
    return zip(*(sorted(own, key=lambda c: c.name if c.name in shared else "") for own in offered), strict=True)


def _window(problem: Problem, channel: Channel) -> Floats:
    values = channel.values[problem.origin - len(problem.values) : problem.origin + problem.horizon]
    return np.pad(values, (0, len(problem.values) + problem.horizon - len(values)), constant_values=np.nan)


def _words(channel: Channel, codes: Floats) -> np.ndarray:
    """Codes differ from file to file, and words do not. An empty cell is a category of its own."""
    is_code = np.isin(codes, np.arange(len(channel.categories)))
    return np.asarray(np.take([*channel.categories, ""], np.where(is_code, codes, -1).astype(int)))


def _dates(problem: Problem) -> list[datetime]:
    steps = range(problem.origin - len(problem.values), problem.origin + problem.horizon)
    times = [time for step in steps if (time := date_at(problem.record, step))]
    if len(times) < len(steps):
        raise UserError(f"calendar features need dates at a regular step, which {problem.record.id} does not have.")
    return times


def _one_hot(values: np.ndarray, known: np.ndarray) -> Floats:
    """A category that the history does not have is NaN."""
    columns = values[:, None] == np.unique(values[known])
    return np.where(columns.any(axis=1, keepdims=True), columns, np.nan)


def _numeric(values: Sequence[Floats], observed: Sequence[np.ndarray]) -> list[Floats]:
    """The values, and whether they are missing, which is how some tables write "no promotion"."""
    every = np.concatenate(values)[:, None]
    pasts = [own[known & ~np.isnan(own)] for own, known in zip(values, observed, strict=True)]
    columns = [np.isnan(every) * 1.0] if np.isnan(every[np.concatenate(observed)]).any() else []
    if varying := [past - past.mean() for past in pasts if _varies(past)]:
        columns.append(every / _unit(np.concatenate(pasts), np.concatenate(varying)))
    return columns


def _static(pool: Sequence[Problem]) -> Floats:
    columns = [np.zeros((len(pool), 0))]
    for name in dict.fromkeys(name for problem in pool for name in problem.record.static):
        given = [problem.record.static.get(name) for problem in pool]
        if any(isinstance(value, str) for value in given):
            columns.append(_one_hot(np.array(list(map(str, given))), np.ones(len(pool), bool)))
        elif _varies(known := np.array([value for value in given if value is not None])):
            columns.append(np.array(given, dtype=np.float64)[:, None] / _unit(known, known))
    static = np.hstack(columns)
    return np.asarray(np.nan_to_num(static - np.nanmean(static, axis=0)))


def _varies(values: Floats) -> bool:
    """By more than rounding."""
    return len(values) > 1 and bool(np.ptp(values) > 1e-12 * np.abs(values).max())


def _unit(values: Floats, deviations: Floats) -> float:
    """A flag keeps its step of 1, so that a rare one is shrunk most. Two standard deviations weigh like a flag."""
    width = float(np.ptp(values))
    return width if len(np.unique(values)) == 2 else 2 * width * float((deviations / width).std())  # no underflow
