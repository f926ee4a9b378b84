"""`forecast`: any forecaster on the series of records, with their covariates."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from tsllm.model.forecasters import Forecaster, Problem, load_forecaster
from tsllm.model.forecasters.features import known_ahead
from tsllm.model.forecasters.modes import Outcome, Settings, solve
from tsllm.model.forecasts import (
    Forecast,
    histories_of,
    item_of,
    origin_of,
    require_future,
    require_moderate,
    require_values,
)
from tsllm.model.times import time_at
from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.record import Channel, Record
from tsllm.schemas.storage import PathLike

log = logging.getLogger("tsllm")

_BATCH = 32  # pools

Case = tuple[Record, Channel]
"""A record, and one of its targets up to an origin."""


def forecast(
    records: Iterable[Record],
    model: PathLike | Forecaster,
    horizon: int,
    *,
    mode: str = "auto",
    origins: Sequence[int] | None = None,
    progress: bool = True,
    **options: Any,
) -> list[Forecast]:
    """One for each target channel of each record, except those without any value.

    `origins` gives each record's first step to forecast; by default, the one after its last value.
    `options` are `calendar`, `ridge`, `pool`, `context`, `season` and `allow_negative`.
    """
    settings = Settings.parse(options | {"horizon": horizon, "modes": mode}, "forecast")
    records = list(records)
    cases: list[Case] = []
    empty: list[str] = []
    for record, origin in zip(records, [None] * len(records) if origins is None else origins, strict=True):
        is_empty = {c.name: np.isnan(c.values).all() for c in record.channels if c.role == "target"}
        empty += [f"{name!r} of {item_of(record)}" for name in is_empty if is_empty[name]]
        if not all(is_empty.values()):
            histories = histories_of(record, origin_of(record) if origin is None else origin)
            cases += [(record, history) for history in histories if not is_empty[history.name]]
    if empty and not cases:
        raise UserError(f"there is no value to forecast from in {listing(empty)}.")
    if empty:
        log.warning(f"Skipped {len(empty):,} series without any value: {listing(empty)}.")
    problems = Problems(cases, settings)
    return problems.forecasts(load_forecaster(model), settings.modes, progress)[mode]


def has_covariates(records: Sequence[Record], calendar: Sequence[str]) -> bool:
    return bool(calendar) or any(r.static or any(c.role != "target" for c in r.channels) for r in records)


class Problems:
    """Checked before any model is loaded, and then put to as many as there are."""

    def __init__(self, cases: Sequence[Case], settings: Settings) -> None:
        self._cases, self._settings = cases, settings
        for record in dict.fromkeys(record for record, _ in cases):
            numbers = {name: value for name, value in record.static.items() if not isinstance(value, str)}
            for name, values in (numbers | {channel.name: channel.values for channel in record.channels}).items():
                require_moderate(values, f"{record.id}: {name!r}")
        self._problems = [_problem(*case, settings) for case in cases]
        self.series = len({(record.id, history.name) for record, history in cases})
        self._pooled = settings.pool or any(record.static for record, _ in cases)
        pools = defaultdict(list)
        for number, problem in enumerate(self._problems):
            # Only series that end together are pooled, since one that went on would tell the others their future.
            record, last = problem.record, problem.origin - 1
            pools[(record.freq, time_at(record, last) or last) if self._pooled else number].append(problem)
        self._pools = list(pools.values())
        if settings.uses_covariates:
            for notice in self._notices():
                log.warning(notice)

    def forecasts(self, forecaster: Forecaster, modes: Sequence[str], progress: bool) -> dict[str, list[Forecast]]:
        """For each mode, in the order of the cases."""
        if "prompt" in modes and not forecaster.reads_covariates:
            raise UserError(f"{forecaster.name} reads no prompt. The mode `prompt` is for a TsLLM checkpoint.")
        past = {c.name for problem in self._problems for c in problem.record.channels if c.role == "past_covariate"}
        if past and self._settings.uses_covariates and not forecaster.reads_covariates:
            log.warning(f"{forecaster.name} leaves out {listing(sorted(past))}: it takes only what is known ahead.")
        settings, console = self._settings.model_copy(update={"modes": modes}), Console(stderr=True)
        solved: dict[Problem, dict[str, Outcome]] = {}
        batches = [self._pools[first : first + _BATCH] for first in range(0, len(self._pools), _BATCH)]
        hidden = not (progress and console.is_terminal)
        for batch in track(batches, forecaster.name, console=console, transient=True, disable=hidden):
            solved.update(solve(forecaster, batch, settings))
        results: dict[str, list[Forecast]] = {mode: [] for mode in modes}
        for (record, history), problem in zip(self._cases, self._problems, strict=True):
            for mode, (estimate, used, ridge) in solved[problem].items():
                results[mode].append(Forecast(record, history, estimate.values, estimate.quantiles, used, ridge))
        return results

    def _notices(self) -> Iterator[str]:
        """Of covariates that cannot do what the user will expect."""
        if self._pooled and (largest := max(map(len, self._pools), default=0)) < self.series:
            yield f"Only series that end together are pooled: the largest pool has {largest} of {self.series}."
        is_fixed: dict[str, bool] = defaultdict(lambda: True)
        for problem in self._problems:
            for channel in known_ahead(problem):
                past_values = channel.values[: problem.origin][-problem.context :][~np.isnan(problem.values)]
                is_fixed[channel.name] &= len(np.unique(past_values)) == 1
        if fixed := [name for name, is_so in is_fixed.items() if is_so]:
            remedy = " If it describes each series, name it with --static." * (self.series > 1 and not self._pooled)
            yield f"No regression can learn from {listing(fixed)}, which never changes within a history.{remedy}"


def _problem(record: Record, history: Channel, settings: Settings) -> Problem:
    require_values(record, history, settings.context)
    covariates = [channel for channel in record.channels if channel.role != "target"]
    problem = Problem(
        history,
        settings.horizon,
        settings.season_of(record),
        settings.context,
        non_negative=not (settings.allow_negative or (history.values < 0).any()),
        record=replace(record, channels=covariates),
    ).earlier(0, settings.horizon)
    if settings.uses_covariates:
        for channel in known_ahead(problem):
            require_future(record, channel, history, settings.horizon)
    return problem
