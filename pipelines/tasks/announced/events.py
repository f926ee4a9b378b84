"""The events that can be announced, and what each does to the series.

An event's kind, time and size follow from the history alone, so its text reveals nothing else about the future. Each
event's function returns None if the history does not suit it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tsllm.analysis import format_number
from tsllm.analysis.clock import Clock
from tsllm.pipelines.tasks.base import Drop
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.draws import chance, uniform
from tsllm.pipelines.tasks.numerals import statistics
from tsllm.pipelines.tasks.planting import support_of
from tsllm.pipelines.tasks.windows import observed
from tsllm.schemas.example import Floats

_SIZES = (100, 400)  # of a change, in hundredths of the history's standard deviation
_MOST_AT_BOUND = 0.75  # the share of a target that may just be the announced number
_RECENT = 16  # steps, at least
_NO_RATIOS = ("%", "percent", "°C", "°F", "pH", "dB", "dBm")  # units in which "10% higher" is unclear or senseless


class Change(NamedTuple):
    """A rise or a fall by `size`, which is in percent if `relative`. The series gets the figure as it is printed."""

    rises: bool
    size: float
    relative: bool

    @property
    def signed(self) -> float:
        return self.size if self.rises else -self.size

    @property
    def amount(self) -> str:
        return f"{self.size:.12g}%" if self.relative else f"{self.size:.12g}"

    def of(self, values: Floats) -> Floats:
        """By how much each value moves. A rise in percent raises a value below zero too."""
        return np.abs(values) * (self.signed / 100) if self.relative else np.full(len(values), self.signed)


@dataclass
class Event:
    """An event and the future that it causes. `steps` count from the forecast's start, so past ones are negative."""

    phrase: str  # its entry in the file of phrases
    future: Floats
    steps: range | None = None
    change: Change | None = None
    bound: tuple[bool, str] | None = None  # whether it is an upper one, and its value as printed
    history: Floats | None = None  # where the event alters it
    covariate: Floats | None = None  # over the history and the future

    def given(self) -> dict[str, Any]:
        """What the text states, for `meta` and for templates. Steps count from 1, and the history ends at 0."""
        given: dict[str, Any] = {}
        if self.change:
            given |= {"rises": self.change.rises, "amount": self.change.amount}
        if self.steps:
            given |= {"step": self.steps.start + 1, "last_step": self.steps.stop}
        if self.bound:
            given |= {"upper": self.bound[0], "bound": self.bound[1]}
        return given


class Scene:
    """One channel's history and its true future. `clock` starts at the history's first step."""

    def __init__(self, history: Floats, future: Floats, unit: str | None, clock: Clock, has_holidays: bool) -> None:
        self.history = history
        self.future = future
        self.unit = unit
        self.clock = clock
        self.has_holidays = has_holidays
        self.horizon = len(future)
        self.support = support_of(history, unit)
        self.figures = statistics(history)

    def draw_change(self, dice: Dice, rises: bool | None = None) -> Change:
        """A fall that could take the series below zero is stated in percent, or else becomes a rise."""
        size = self.figures["std"] * dice.log_between(*_SIZES) / 100
        rises = bool(dice.below(2)) if rises is None else rises
        room = {True: self.support.high - self.figures["max"], False: self.figures["min"] - self.support.low}
        fits = room[rises] >= 2 * size
        if self.support.low == 0 and self.unit not in _NO_RATIOS and (not fits or (room[False] and dice.below(2))):
            least = 50 if self.support.whole and self.figures["mean"] < 5 else 0  # less is lost in rounding
            percent = min(max(100 * size / self.figures["mean"], least), 300 if rises else 90)
            return Change(rises, _two_digits(percent), True)
        if not fits:
            rises = room[True] > room[False]
            size = min(size, room[rises] / 2) or size
        return Change(rises, _two_digits(self.support.rounded(size)), False)

    def draw_stretch(self, dice: Dice) -> range:
        """Steps of the forecast that leave some of it untouched."""
        count = dice.between(max(self.horizon // 8, 1), max(self.horizon // 2, 1))
        first = dice.below(max(self.horizon - count, 1))
        return range(first, first + count)

    def moved(self, values: Floats, steps: range, by: Floats) -> Floats:
        """Adds `by` at `steps`. Whole numbers stay whole, and a value stops at a limit that it had kept to."""
        moved, where = values.copy(), slice(steps.start, steps.stop or None)
        own, support = values[where], self.support
        limited = np.clip(own + by[where], np.fmin(own, support.low), np.fmax(own, support.high))
        moved[where] = np.where(support.whole & (own == np.rint(own)), np.rint(limited), limited)
        return moved

    def changed(self, values: Floats, steps: range, change: Change) -> Floats:
        return self.moved(values, steps, change.of(values))


def _two_digits(size: float) -> float:
    return float(f"{size:.2g}")


def _level_change(scene: Scene, dice: Dice) -> Event:
    steps = range(dice.choice((0, dice.below(scene.horizon // 2 + 1))), scene.horizon)
    change = scene.draw_change(dice)
    return Event("level_change", scene.changed(scene.future, steps, change), steps, change)


def _temporary(scene: Scene, dice: Dice) -> Event:
    steps, change = scene.draw_stretch(dice), scene.draw_change(dice)
    return Event("temporary", scene.changed(scene.future, steps, change), steps, change)


def _outage(scene: Scene, dice: Dice) -> Event | None:
    """Only for a series that is mostly above zero, in which zeros stand out."""
    if scene.support.low != 0 or not scene.figures["median"]:
        return None
    steps, future = scene.draw_stretch(dice), scene.future.copy()
    future[steps.start : steps.stop] = 0
    return Event("outage", future, steps)


def _holiday(scene: Scene, dice: Dice) -> Event | None:
    """A whole working day of the forecast is changed by a stated amount, or in the way that Sundays differ from it."""
    per_day, length = scene.clock.steps_in("day"), len(scene.history)
    if not (scene.has_holidays and scene.clock.dated and per_day and per_day == round(per_day)):
        return None
    weekdays = scene.clock.phases(np.arange(length + scene.horizon), "weekday")
    firsts = range(scene.horizon - round(per_day) + 1)
    firsts_of_days = [step for step in firsts if weekdays[length + step - 1] != weekdays[length + step] < 5]
    if not firsts_of_days:
        return None
    first = dice.choice(firsts_of_days)
    steps = range(first, first + round(per_day))
    ratio = _sunday_ratio(scene, weekdays[:length], weekdays[length + first], 7 * len(steps))
    if ratio is not None and chance(dice, 0.7):
        return Event("like_sunday", scene.moved(scene.future, steps, scene.future * (ratio - 1)), steps)
    change = scene.draw_change(dice, rises=chance(dice, 0.25))
    return Event("holiday", scene.changed(scene.future, steps, change), steps, change)


def _sunday_ratio(scene: Scene, weekdays: Floats, weekday: float, per_week: int) -> float | None:
    """Sundays' total over that of `weekday` in up to four last weeks, if every one of them shows the difference."""
    weeks = min(len(weekdays) // per_week, 4)
    values = scene.history[len(weekdays) - weeks * per_week :].reshape(weeks, per_week)
    if weeks < 2 or scene.support.low != 0:
        return None
    sundays, others = (values[:, weekdays[-per_week:] == day].sum(axis=1) for day in (6, weekday))
    clear = others.all() and ((sundays < 0.9 * others).all() or (sundays > 1.1 * others).all())
    return float(sundays.sum() / others.sum()) if clear else None


def _bound(scene: Scene, dice: Dice) -> Event | None:
    """Only where the bound would have cut off a part, but not most, of each of the last horizons of the history."""
    seen = scene.history[~np.isnan(scene.history)]
    upper, kept = bool(dice.below(2)), uniform(dice, 0.5, 0.75)
    level = np.quantile(seen[-max(scene.horizon, _RECENT) :], kept if upper else 1 - kept)
    bound = format_number(round(level) if scene.support.whole else float(level), float(np.ptp(seen)))
    limit, past = np.minimum if upper else np.maximum, seen[-3 * scene.horizon :]
    for stretch in np.array_split(past, min(3, len(past))):
        bounded = limit(stretch, float(bound))
        if np.array_equal(bounded, stretch) or np.mean(bounded == float(bound)) > _MOST_AT_BOUND:
            return None
    future = limit(scene.future, float(bound))
    if np.mean(future == float(bound)) > _MOST_AT_BOUND:
        raise Drop("the bound would be most of the target")  # another event in its place would depend on the future
    return Event("bound", future, bound=(upper, bound))


def _altered_past(scene: Scene, dice: Dice, ends_earlier: bool) -> Event | None:
    count = dice.between(min(3, len(scene.history) // 4), min(len(scene.history) // 4, 48))
    stop = -dice.between(1, count) if ends_earlier and count else 0
    steps, change = range(stop - count, stop), scene.draw_change(dice)
    if not count or observed(scene.history[steps.start : stop or None]) < count:
        return None
    return Event("glitch", scene.future, steps, change, history=scene.changed(scene.history, steps, change))


def _glitch(scene: Scene, dice: Dice) -> Event | None:
    """Recent readings were wrong, and the future is as if they had never been."""
    return _altered_past(scene, dice, ends_earlier=chance(dice, 0.25))


def _past_change(scene: Scene, dice: Dice) -> Event | None:
    """The history looks as after a glitch, but the change lasts. Only the text tells the two apart."""
    if (event := _altered_past(scene, dice, ends_earlier=False)) and event.change:
        event.phrase, event.future = "past_change", scene.changed(scene.future, range(scene.horizon), event.change)
    return event


def _covariate(scene: Scene, dice: Dice) -> Event:
    """A new covariate is 0 throughout the history, so only the text says what it does."""
    change, levels = scene.draw_change(dice), np.zeros(scene.horizon)
    most = 1 if change.relative else dice.between(1, 2)
    for _ in range(dice.between(1, 2)):
        steps = scene.draw_stretch(dice)
        levels[steps.start : steps.stop] = dice.between(1, most)
    future = scene.moved(scene.future, range(scene.horizon), levels * change.of(scene.future))
    covariate = np.concatenate([np.zeros(len(scene.history)), levels])
    return Event("flag" if most == 1 else "dial", future, change=change, covariate=covariate)


def _irrelevant(scene: Scene, dice: Dice) -> Event:
    """The control. Most of its texts give the dates and figures of an event that does not touch the target."""
    phrase, steps = dice.choice(("unrelated", "cancelled", "elsewhere", "later")), scene.draw_stretch(dice)
    if phrase == "unrelated":
        return Event(phrase, scene.future)
    if phrase == "later":
        steps = range(scene.horizon + steps.start, scene.horizon + steps.stop)
    return Event(phrase, scene.future, steps, scene.draw_change(dice))


EVENTS: dict[str, Callable[[Scene, Dice], Event | None]] = {
    "level_change": _level_change,
    "temporary": _temporary,
    "outage": _outage,
    "holiday": _holiday,
    "bound": _bound,
    "glitch": _glitch,
    "past_change": _past_change,
    "covariate": _covariate,
    "irrelevant": _irrelevant,
}
