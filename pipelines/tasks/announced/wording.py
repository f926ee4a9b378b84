"""Puts an event into words, from the phrases in `templates/announced/`."""

import re
from typing import Any

import numpy as np

from tsllm.analysis import Step, cite, format_date, format_number, format_time, time_preposition
from tsllm.pipelines.tasks.announced.events import Change, Event, Scene
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.draws import chance
from tsllm.schemas.example import Series
from tsllm.templates.fields import duration
from tsllm.templates.phrasebook import phrasebook
from tsllm.templates.phrases import Composer

_NAME_IN_WORDS = re.compile(r"(?!(value|series|target|count)s?$)[A-Za-z]+[a-z]{3}[A-Za-z -]*|[A-Z]+ [a-z ]+")
_TIME_STYLES = 4
_AVERAGED = 24  # the last steps, whose mean a reply works from


class Announcer:
    """Writes the texts of one example, with one style of dates and one cause."""

    def __init__(self, scene: Scene, event: Event, history: Series, domain: str | None, dice: Dice) -> None:
        self._book, self._scene, self._event, self._dice = phrasebook("announced/events"), scene, event, dice
        causes = phrasebook("announced/causes")
        self._composer = Composer(self._book["shared"] | causes.get(domain or "", causes["any"]), dice.below)
        self._fields: dict[str, Any] = {"name": history.name if _NAME_IN_WORDS.fullmatch(history.name) else None}
        self._fields |= {name: self.write(f"<{name}>") for name in ("lasting_cause", "passing_cause")}
        self._fields["input"] = self.write("<dial_name>" if event.phrase == "dial" else "<flag_name>")
        if event.steps:
            self._fields |= self._times(event.steps)
        if event.change:
            self._fields |= self._amounts(event.change)
        if event.bound:
            self._fields |= {"up" if event.bound[0] else "down": "", "bound": self._in_units(event.bound[1])}

    @property
    def covariate_name(self) -> str:
        return str(self._fields["input"])

    def write(self, phrases: str | list[str]) -> str:
        return self._composer.write(phrases, self._fields)

    def announcement(self, reserved: bool) -> str:
        """The event's sentences. Some get an unrelated one beside them, and dated ones say when the history ends."""
        sentences = [self.write(self._book[self._event.phrase]["reserved" if reserved else "say"])]
        if self._event.phrase != "unrelated" and chance(self._dice, 0.2):
            sentences.insert(self._dice.below(2), self.write("<aside>"))
        if self._fields.get("now"):
            sentences.insert(0, self.write("<anchor>"))
        return " ".join(sentences)

    def reply(self) -> str:
        """What a forecaster would say before the series. Its figures come from the history and the text alone."""
        return self._composer.write(self._book[self._event.phrase]["reply"], self._fields | self._worked_figures())

    def _times(self, steps: range) -> dict[str, Any]:
        """Dates where the series has them, though some examples count steps even then."""
        clock, length = self._scene.clock, len(self._scene.history)
        first, last, now = (Step(length + step, clock) for step in (steps[0], steps[-1], -1))
        is_holiday, style = self._event.phrase in ("holiday", "like_sunday"), self._dice.below(_TIME_STYLES)
        fields: dict[str, Any] = {"duration": duration(len(steps), None)}
        fields |= {"at_once": "" if steps.start == 0 else None, "until_now": "" if steps.stop == 0 else None}
        if clock.freq and clock.resolution and last.time and (is_holiday or chance(self._dice, 0.8)):
            names = [format_time(step, style) for step in (first, last)]
            fields |= {"now": f"{time_preposition(now)} {format_time(now, style, weekday=is_holiday)}"}
            fields |= {"day": format_date(first, style, weekday=bool(self._dice.below(2)))}
            fields |= {"duration": duration(len(steps), clock.freq), "every": clock.freq.words}
            preposition = time_preposition(first)
        elif steps.start < 0:
            return fields | {"since": duration(-steps.stop, None) if steps.stop else None}
        else:
            names, preposition = [f"forecast step {step + 1}" for step in (steps[0], steps[-1])], "at"
        fields |= {"first": names[0], "at": f"{preposition} {names[0]}"}
        return fields | ({"last": names[1]} if len(steps) > 1 else {"once": ""})

    def _amounts(self, change: Change) -> dict[str, Any]:
        fields = {"up" if change.rises else "down": ""}
        if change.relative:
            return fields | {"amount": change.amount, "share": f"{100 + change.signed:.12g}%"}
        if self._scene.unit in ("%", "percent"):
            points = "point" if change.size == 1 else "points"
            return fields | {"amount": f"{change.amount} percentage {points}"}
        return fields | {"amount": self._in_units(change.amount)}

    def _in_units(self, number: str) -> str:
        unit = self._scene.unit
        if not unit:
            return number
        return f"{number}%" if unit == "%" else f"{number} {unit}"

    def _worked_figures(self) -> dict[str, str]:
        """The recent mean, and what the change makes of it. The sum holds for the figures as they are printed."""
        change, recent = self._event.change, self._scene.history[-_AVERAGED:]
        if not change or self._event.history is not None or np.isnan(recent).any():
            return {}
        expression, spread = f"mean(tail(x, {len(recent)}))", 10 * change.size
        if change.relative:
            spread = float(recent.mean()) * change.size / 10
        mean = format_number(float(recent.mean()), spread)
        if change.relative:
            value, sum_ = float(mean) * (1 + change.signed / 100), f"{1 + change.signed / 100:.12g} *"
        else:
            value, sum_ = float(mean) + change.signed, f"{change.signed:.12g} +"
        printed = format_number(value, spread)
        exact = float(recent.mean() + change.of(recent.mean(keepdims=True))[0])
        if printed != format_number(exact, spread) or not self._scene.support.holds(np.array([value])):
            return {}
        figures = {"recent": cite(mean, expression), "expected": cite(printed, f"{sum_} {expression}")}
        return {name: self._in_units(figure) for name, figure in figures.items()} | {"averaged": str(len(recent))}
