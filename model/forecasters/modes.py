"""The ways to join a forecaster and a regression, and the choice among them on the history alone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from tsllm.model.forecasters.base import Forecaster, Problem, season_of
from tsllm.model.forecasters.features import CALENDAR, Features, features_of
from tsllm.model.forecasters.regression import Regression
from tsllm.model.forecasts import Estimate
from tsllm.model.problems import LONGEST_HORIZON
from tsllm.schemas.example import Floats
from tsllm.schemas.options import Names, Options, among
from tsllm.schemas.record import Record
from tsllm.schemas.schedule import week_of

MODES = ("auto", "none", "regress_first", "forecast_first", "prompt")
_STRETCHES = 10  # of the backcast, whose gains are taken to be independent
_LARGE_GAIN = 0.05  # in the series' standard deviations


class Settings(Options):
    """The options of `forecast` and `backtest` that are not those of the table."""

    horizon: int = Field(ge=1, le=LONGEST_HORIZON)
    context: int = Field(1024, ge=1)
    season: int | None = Field(None, ge=1)
    calendar: Annotated[Names, among(CALENDAR)] | tuple[()] = ()
    modes: Annotated[Names, among(MODES)] = ("auto",)
    ridge: float | None = Field(None, ge=0)
    pool: bool = False
    allow_negative: bool = False

    @property
    def uses_covariates(self) -> bool:
        return set(self.modes) != {"none"}

    @property
    def regresses(self) -> bool:
        return not set(self.modes) <= {"none", "prompt"}

    def season_of(self, record: Record) -> int:
        if not self.season and record.times is not None and record.freq and record.freq.unit in ("h", "min"):
            _, steps = np.unique(record.times[: self.context].astype("datetime64[D]"), return_counts=True)
            if len(steps) > 2:  # a day of opening hours is shorter than the clock's
                return int(np.median(steps[1:-1]))
        if not self.season and record.times is not None and record.freq and record.freq.unit in ("B", "C"):
            week = week_of(record.times.astype("datetime64[us]").astype(np.int64), record.freq.unit)
            return week.count("1") if week else 1
        return self.season or season_of(record.freq)


class Outcome(NamedTuple):
    """One series' forecast, with the mode and the ridge penalty that made it."""

    values: Floats
    quantiles: Floats | None
    mode: str  # never `auto`
    ridge: float | None


class _Answers:
    """What the forecaster has said, so that modes share their work."""

    def __init__(self, forecaster: Forecaster) -> None:
        self.forecaster = forecaster
        self.estimates: dict[Problem, Estimate] = {}
        self.fitted: dict[Problem, Floats] = {}

    def predict(self, problems: Iterable[Problem]) -> None:
        if new := [problem for problem in problems if problem not in self.estimates]:
            self.estimates.update(zip(new, self.forecaster.predict(new), strict=True))

    def backcast(self, problems: Iterable[Problem]) -> None:
        if new := [problem for problem in problems if problem not in self.fitted]:
            for problem, result in zip(new, self.forecaster.backcast(new), strict=True):
                self.estimates[problem], self.fitted[problem] = result


class _Fit(NamedTuple):
    ridge: float
    effects: list[Floats]  # over the history and the horizon
    held_out: list[Floats]  # over the history


class _Pool:
    """Series that share an origin, a regression and a mode. Without pooling, one series."""

    def __init__(self, problems: Sequence[Problem], settings: Settings, answers: _Answers) -> None:
        self._given, self._settings, self._answers = problems, settings, answers
        self.plain = [replace(one, record=replace(one.record, channels=[], static={})) for one in problems]
        self._prompts = answers.forecaster.reads_covariates and any(one.record.channels for one in problems)

    @cached_property
    def _features(self) -> Features:
        return features_of(self._given, self._settings.calendar)

    @cached_property
    def regresses(self) -> bool:
        """Whether any covariate tells one step of the history from another, or one series."""
        dynamic, static = self._features
        known = (own[: len(one.values)][~np.isnan(one.values)] for own, one in zip(dynamic, self._given, strict=True))
        return bool(static.any()) or any((np.fmax.reduce(own) > np.fmin.reduce(own)).any() for own in known)

    def _fit(self, targets: Sequence[Floats], around_level: bool) -> _Fit:
        sizes = [float(np.nanmean(np.abs(one.values))) for one in self._given]
        regression = Regression(self._features, targets, sizes, around_level=around_level)
        ridge = regression.best_ridge() if self._settings.ridge is None else self._settings.ridge
        return _Fit(ridge, regression.effects(ridge), regression.held_out(ridge))

    @cached_property
    def _of_values(self) -> _Fit:
        return self._fit([one.values for one in self.plain], around_level=True)

    @cached_property
    def _of_errors(self) -> _Fit:
        return self._fit([one.values - self._answers.fitted[one] for one in self.plain], around_level=False)

    @cached_property
    def _residuals(self) -> list[Problem]:
        return list(map(_less, self.plain, self._of_values.effects))

    @cached_property
    def _held_out_residuals(self) -> list[Problem]:
        return list(map(_less, self.plain, self._of_values.held_out)) if self.regresses else []

    def trials(self) -> list[Problem]:
        """The problems whose backcasts `choose` needs."""
        trials = [*self._held_out_residuals, *(self._given if self._prompts else [])]
        return [*self.plain, *trials] if trials else []

    def choose(self) -> str:
        """Starting without covariates, each mode in turn takes over if its backcast is clearly better."""
        if not self.trials():
            return "none"
        fitted = self._answers.fitted
        backcasts = {"none": [fitted[one] for one in self.plain]}
        if self.regresses:
            residuals = [fitted[one] for one in self._held_out_residuals]
            backcasts["regress_first"] = list(map(np.add, residuals, self._of_values.held_out))
            backcasts["forecast_first"] = list(map(np.add, backcasts["none"], self._of_errors.held_out))
        if self._prompts:
            backcasts["prompt"] = [fitted[one] for one in self._given]
        best = "none"
        for mode, rival in backcasts.items():
            if _is_clear(self._gains(backcasts[best], rival)):
                best = mode
        return best

    def _gains(self, holder: Sequence[Floats], rival: Sequence[Floats]) -> Floats:
        """How much smaller the rival's absolute error is at each step that both have, in standard deviations."""
        gains = np.full((len(holder), max(map(len, holder))), np.nan)
        for row, problem, *pair in zip(gains, self._given, holder, rival, strict=True):
            before, after = (np.abs(problem.values - _floored(problem, fitted)) for fitted in pair)
            row[-len(before) :] = (before - after) / (np.nanstd(problem.values) or np.inf)
        return np.asarray(np.nanmean(gains[:, ~np.isnan(gains).all(axis=0)], axis=0))

    def feasible(self, mode: str) -> str:
        """Returns `mode`, or `none` if there are no covariates that it could use."""
        if mode == "prompt":
            return mode if self._prompts else "none"
        if mode == "none" or not self.regresses:
            return "none"
        is_blind = mode == "forecast_first" and all(np.isnan(self._answers.fitted[one]).all() for one in self.plain)
        return "none" if is_blind else mode

    def problems(self, mode: str) -> Sequence[Problem]:
        return self._residuals if mode == "regress_first" else self._given if mode == "prompt" else self.plain

    def outcomes(self, mode: str) -> list[Outcome]:
        fit = self._of_values if mode == "regress_first" else self._of_errors if mode == "forecast_first" else None
        outcomes = []
        for number, (given, asked) in enumerate(zip(self._given, self.problems(mode), strict=True)):
            values, quantiles = self._answers.estimates[asked]
            if fit:
                effect = fit.effects[number][-given.horizon :]
                values, quantiles = values + effect, None if quantiles is None else quantiles + effect[:, None]
            outcomes.append(_outcome(given, values, quantiles, mode, fit and fit.ridge))
        return outcomes


def solve(forecaster: Forecaster, pools: Sequence[Sequence[Problem]], settings: Settings) -> dict[str, list[Outcome]]:
    """For each mode, the outcomes of all problems in order. The forecaster gets the pools together, to batch them."""
    problems = [problem for pool in pools for problem in pool]
    if not has_covariates([problem.record for problem in problems], settings.calendar):
        outcomes = [
            _outcome(problem, values, quantiles, "none", None)
            for problem, (values, quantiles) in zip(problems, forecaster.predict(problems), strict=True)
        ]
        return dict.fromkeys(settings.modes, outcomes)
    answers = _Answers(forecaster)
    states = [_Pool(members, settings, answers) for members in pools]
    if "auto" in settings.modes:
        answers.backcast(problem for pool in states for problem in pool.trials())
    if "forecast_first" in settings.modes:
        answers.backcast(problem for pool in states if pool.regresses for problem in pool.plain)
    results = {}
    for mode in settings.modes:
        chosen = {pool: pool.choose() if mode == "auto" else pool.feasible(mode) for pool in states}
        answers.predict(problem for pool, own in chosen.items() for problem in pool.problems(own))
        results[mode] = [outcome for pool, own in chosen.items() for outcome in pool.outcomes(own)]
    return results


def has_covariates(records: Sequence[Record], calendar: Sequence[str]) -> bool:
    if calendar or any(record.static for record in records):
        return True
    return any(channel.role != "target" for record in records for channel in record.channels)


def _outcome(problem: Problem, values: Floats, quantiles: Floats | None, mode: str, ridge: float | None) -> Outcome:
    return Outcome(_floored(problem, values), None if quantiles is None else _floored(problem, quantiles), mode, ridge)


def _less(problem: Problem, effect: Floats) -> Problem:
    """The problem of the residual: observed minus fitted."""
    values, steps = problem.history.values.copy(), len(problem.values)
    values[-steps:] -= effect[:steps]
    return replace(problem, history=replace(problem.history, values=values), non_negative=False)


def _floored(problem: Problem, values: Floats) -> Floats:
    return np.maximum(values, 0.0 if problem.non_negative else -np.inf, dtype=np.float64)


def _is_clear(gains: Floats) -> bool:
    """Two standard errors above nothing, or one above a large gain, which a short history can seldom show better."""
    if len(gains) < _STRETCHES:
        return False
    means = np.array([stretch.mean() for stretch in np.array_split(gains, _STRETCHES)])
    error = float(means.std(ddof=1)) / _STRETCHES**0.5
    return bool(means.mean() > error + min(error, _LARGE_GAIN) + 1e-9)
