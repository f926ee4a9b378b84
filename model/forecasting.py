"""`forecast`: any forecaster on the series of a table, with their covariates."""

import logging
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import fields
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from tsllm.model.forecasters import Forecaster, ForecasterLike, Problem, load_forecaster
from tsllm.model.forecasters.features import known_ahead
from tsllm.model.forecasters.modes import Settings, has_covariates, solve
from tsllm.model.forecasts import Forecast, Forecasts, is_too_large, item_of, require_moderate
from tsllm.model.inputs import records_and_settings
from tsllm.model.problems import (
    any_in_each,
    has_values,
    history_of,
    origin_of,
    require_future,
    require_values,
    targets_of,
)
from tsllm.model.times import time_at
from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.record import Channel, Record

log = logging.getLogger("tsllm")
_FIELDS_OF_RECORD = attrgetter(*(field.name for field in fields(Record)))

Case = tuple[Record, Channel]
"""A record, and one of its targets up to an origin."""


def forecast(
    data: Any,
    model: ForecasterLike,
    horizon: int,
    *,
    mode: str = "auto",
    origins: Sequence[int] | None = None,
    progress: bool = True,
    **options: Any,
) -> Forecasts:
    """Forecasts `horizon` steps of every series in `data`.

    A series without any value is skipped with a warning.

    `data` is a DataFrame or Series of pandas or polars, a NumPy array, a table's path, or records. `model` is a name
    or folder as for `tsllm forecast`, a `Forecaster`, or a loaded `TsLLM`. `mode` says how covariates are used.
    `origins` gives each record's first step to forecast; by default, the one after its last value.

    `options` are `calendar`, `ridge`, `pool`, `context`, `season` and `allow_negative`, and those of the `table`
    source, such as `values`, `covariates`, `static`, `time` and `id`.
    """
    records, given = records_and_settings(data, options, Settings.model_fields.keys() - {"horizon", "modes"})
    settings = Settings.parse(given | {"horizon": horizon, "modes": mode}, "forecast")
    problems = Problems(cases_of(records, origins), settings)
    results = problems.forecasts(load_forecaster(model), [mode], progress)[mode]
    return Forecasts(results, has_covariates(records, settings.calendar))


def cases_of(records: Sequence[Record], origins: Sequence[int] | None = None) -> list[Case]:
    """Returns each target that has any value, cut off at its record's origin."""
    if origins is not None and len(origins) != len(records):
        raise UserError(f"give an origin for each of the {len(records):,} records, not {len(origins):,}.")
    cases: list[Case] = []
    empty: list[str] = []
    for number, record in enumerate(records):
        targets = targets_of(record)
        origin = origin_of(targets) if origins is None else origins[number]
        for target in targets:
            if not has_values(target):
                empty.append(f"{target.name!r} of {item_of(record)}")
            elif origin < 1:
                raise UserError(f"{record.id}: an origin is a step from 1 on, not {origin}.")
            else:
                cases.append((record, history_of(target, origin)))
    if empty and not cases:
        raise UserError(f"there is no value to forecast from in {listing(empty)}.")
    if empty:
        log.warning(f"Skipped {len(empty):,} series without any value: {listing(empty)}.")
    return cases


class Problems:
    """The cases of one call. They are checked before any model is loaded, and can be put to several."""

    def __init__(self, cases: Sequence[Case], settings: Settings) -> None:
        self._cases, self._settings = cases, settings
        records = list(dict.fromkeys(record for record, _ in cases))
        _require_moderate(records)
        known = {record: _without_targets(record) for record in records}
        seasons = {record: settings.season_of(record) for record in records}
        negative = any_in_each([history.values for _, history in cases], lambda values: values < 0)
        self.problems = [
            _problem(known[record], history, seasons[record], is_negative, settings)
            for (record, history), is_negative in zip(cases, negative, strict=True)
        ]
        self._has_covariates = has_covariates(records, settings.calendar)
        self._pooled = settings.pool or any(record.static for record in records)
        self._pools = _pools(self.problems) if self._pooled else [(number,) for number in range(len(cases))]
        if self._has_covariates and settings.regresses:
            for notice in self._notices():
                log.warning(notice)

    @cached_property
    def series(self) -> int:
        """The number of series, each of which may have several cases."""
        return len({(record.id, history.name) for record, history in self._cases})

    def forecasts(self, forecaster: Forecaster, modes: Sequence[str], progress: bool) -> dict[str, list[Forecast]]:
        """For each mode, in the order of the cases."""
        if "prompt" in modes and not forecaster.reads_covariates:
            raise UserError(f"{forecaster.name} reads no prompt. The mode `prompt` is for a TsLLM checkpoint.")
        past = {c.name for problem in self.problems for c in problem.record.channels if c.role == "past_covariate"}
        if past and self._settings.uses_covariates and not forecaster.reads_covariates:
            log.warning(f"{forecaster.name} leaves out {listing(sorted(past))}: it takes only what is known ahead.")
        settings, console = self._settings.model_copy(update={"modes": modes}), Console(stderr=True)
        size = forecaster.series_at_once
        batches = [self._pools[first : first + size] for first in range(0, len(self._pools), size)]
        hidden = not (progress and console.is_terminal)
        results: dict[str, dict[int, Forecast]] = {mode: {} for mode in modes}
        for batch in track(batches, forecaster.name, console=console, transient=True, disable=hidden):
            pools = [[self.problems[number] for number in pool] for pool in batch]
            for mode, outcomes in solve(forecaster, pools, settings).items():
                for number, outcome in zip(chain.from_iterable(batch), outcomes, strict=True):
                    record, history = self._cases[number]
                    results[mode][number] = Forecast(record, history, *outcome)
        return {mode: [own[number] for number in range(len(own))] for mode, own in results.items()}

    def _notices(self) -> Iterator[str]:
        """Of covariates that cannot do what the user will expect."""
        if self._pooled and (largest := max(map(len, self._pools), default=0)) < self.series:
            yield f"Only series that end together are pooled: the largest pool has {largest} of {self.series}."
        is_fixed: dict[str, bool] = defaultdict(lambda: True)
        for problem in self.problems:
            for channel in known_ahead(problem):
                past_values = channel.values[: problem.origin][-problem.context :][~np.isnan(problem.values)]
                is_fixed[channel.name] &= len(np.unique(past_values)) == 1
        if fixed := [name for name, is_so in is_fixed.items() if is_so]:
            remedy = " If it describes each series, name it with --static." * (self.series > 1 and not self._pooled)
            yield f"No regression can learn from {listing(fixed)}, which never changes within a history.{remedy}"


def _require_moderate(records: Sequence[Record]) -> None:
    values = [channel.values for record in records for channel in record.channels]
    too_large = iter(any_in_each(values, is_too_large))
    for record in records:
        for channel in record.channels:
            if next(too_large):
                require_moderate(channel.values, f"{record.id}: {channel.name!r}")
        for name, value in record.static.items():
            if not isinstance(value, str):
                require_moderate(value, f"{record.id}: {name!r}")


def _without_targets(record: Record) -> Record:
    """A copy with only the covariates, so that a forecaster cannot see the future of any target."""
    copy = Record(*_FIELDS_OF_RECORD(record))  # several times as fast as `dataclasses.replace`
    copy.channels = [channel for channel in record.channels if channel.role != "target"]
    copy.segments = ()
    return copy


def _problem(covariates: Record, history: Channel, season: int, is_negative: bool, settings: Settings) -> Problem:
    require_values(covariates, history, settings.context)
    non_negative = not (settings.allow_negative or is_negative)
    problem = Problem(history, settings.horizon, season, settings.context, non_negative, covariates)
    if covariates.channels or covariates.texts:
        problem = problem.earlier(0, settings.horizon)
        for channel in known_ahead(problem) if settings.uses_covariates else ():
            require_future(covariates, channel, history, settings.horizon)
    return problem


def _pools(problems: Sequence[Problem]) -> list[Sequence[int]]:
    """The numbers of the problems in each pool.

    Only series that end together are pooled, since one that went on would tell the others their future.
    """
    pools: dict[Hashable, list[int]] = defaultdict(list)
    for number, problem in enumerate(problems):
        last = problem.origin - 1
        pools[problem.record.freq, time_at(problem.record, last) or last].append(number)
    return list(pools.values())
