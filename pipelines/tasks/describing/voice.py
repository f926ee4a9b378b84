"""Turns expressions into cited words, in one consistent style for each description."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import resources
from typing import Any, NamedTuple

from tsllm.analysis import (
    Duration,
    Scope,
    Signal,
    Step,
    Undefined,
    cite,
    format_date,
    format_number,
    format_percent,
    format_time,
    time_preposition,
)
from tsllm.analysis.figures import NUMBER_WORDS
from tsllm.analysis.formatting import difference_unit, round_duration, unit_suffix
from tsllm.analysis.functions.statistics import is_whole, quantile
from tsllm.pipelines.tasks.dice import Dice
from tsllm.schemas.options import parse_phrases
from tsllm.templates.phrases import AbsentField, Composer

_NAMELESS = re.compile(r"(values?|target|series|signal|data|[xy]|(channel|dim|series|value|x|c)?[ _]?[0-9]+)", re.I)
_IDENTIFIER = re.compile(r"[a-z][a-z0-9]*[_A-Z]")
COURSE_WEIGHT = 10.0  # the heaviest that a statement can be
SIGNS = {"up": ">", "down": "<"}
_DAY = 86_400
_SCALES = {"million": 1e6, "billion": 1e9, "trillion": 1e12}

Phrase = tuple[str, dict[str, Any]]  # a key in the phrase book, and the fields to write it with


@cache
def phrase_book(held_out: bool) -> dict[str, list[str]]:
    """The phrases of `templates/describing/`. Those under `held_out` are left out unless asked for."""
    book: dict[str, list[str]] = {}
    for file in sorted((resources.files("tsllm.templates") / "describing").iterdir(), key=lambda file: file.name):
        for name, entries in parse_phrases(file.read_text("utf-8")).items():
            listed = [entries] if isinstance(entries, str) else entries
            book[name] = [one for one in listed if isinstance(one, str)]
            book[name] += [one["held_out"] for one in listed if held_out and not isinstance(one, str)]
    return book


class Voice:
    """The choices that hold throughout one description.

    With `dates=False` it gives positions as steps, and with `plain` it writes dates and numbers in one fixed way.
    """

    def __init__(self, dice: Dice, *, dates: bool = True, held_out: bool = False, plain: bool = False) -> None:
        self.dice, self.dates = dice, dates
        self.date_style = 0 if plain else dice.choice((0, 0, 0, 1, 1, 2, 3))
        self.weekdays = self.date_style != 2 and bool(dice.below(2))
        self.commas = plain or bool(dice.below(3))
        self.book = phrase_book(held_out)
        self._composer = Composer(self.book, dice.below)
        self._used: set[str] = set()

    def write(self, key: str, fields: Mapping[str, Any] | None = None) -> str:
        """It avoids a phrase that this description has already used, as long as another will do."""
        fresh = [phrase for phrase in self.book[key] if phrase not in self._used]
        for phrase in self.dice.sample(fresh, len(fresh)):
            with suppress(AbsentField):
                text = self._composer.write(phrase, fields or {})
                self._used.add(phrase)
                return text
        return self._composer.write(self.book[key], fields or {})

    def sentence(self, key: str, fields: Mapping[str, Any]) -> str:
        return capitalise(self.write(key, fields))


def capitalise(text: str) -> str:
    """The first letter, which may follow the opening mark of a citation. A name such as cpu_load keeps its case."""
    if _IDENTIFIER.match(text):
        return text
    start = int(text.startswith(cite("", "")[0]))
    return text[:start] + text[start : start + 1].upper() + text[start + 1 :]


class Words:
    """A field with several spellings, which a phrase chooses as `{name:style}`. The first is the default."""

    def __init__(self, plain: str, **styles: str) -> None:
        self._styles = {"": plain, **styles}

    def __format__(self, style: str) -> str:
        return self._styles[style]


@dataclass
class Amount:
    """A number, which is always written with the series' unit. `printed` is its value as a reader sees it."""

    text: str
    printed: float

    def __format__(self, style: str) -> str:
        return self.text


@dataclass
class Claim:
    """A field that backs words with a condition: `{claim:verb}` cites the phrase `verb_<variant>`.

    If there is none such, it shortens the name: `verb_up_slight`, then `verb_up`, then `verb`.
    """

    voice: Voice
    expression: str
    variant: str = ""

    def __format__(self, style: str) -> str:
        key = f"{style}_{self.variant}"
        while key not in self.voice.book and key != style:
            key = key.rpartition("_")[0]
        return cite(self.voice.write(key), self.expression)


class Mark(NamedTuple):
    """What a plot draws for a statement: a "point", a "line" through several, or a "span" between two steps."""

    kind: str
    label: str
    steps: tuple[int, ...]
    levels: tuple[float, ...] = ()


@dataclass(eq=False)
class Statement:
    """One thing to say about a series: its sentences, and perhaps a few words for a caption."""

    topic: str  # course, cycles, events, values, gaps or relations
    weight: float  # a short description keeps the heaviest
    sentences: list[Phrase]
    caption: Phrase | None = None
    claim: str | None = None  # the condition that the caption states
    marks: list[Mark] = field(default_factory=list)
    short: list[Phrase] | None = None  # what a brief description says instead of `sentences`
    shape: Phrase | None = None  # a caption without figures, where `caption` needs them
    period: int = 0  # in steps, of the cycle that it states


class Subject:
    """One series of a scope, with the means to cite figures from it. `x` is its name in expressions."""

    def __init__(self, scope: Scope, index: int, voice: Voice) -> None:
        self.scope, self.voice = scope, voice
        self.signal: Signal = scope.signals[index]
        self._unit = unit_suffix(self.signal.unit)
        self.x = f"x{index + 1}" if index else "x"
        self._number = index + 1
        self.period = 0  # of the longest cycle that its description states, over which levels are averaged

    def holds(self, condition: str) -> bool:
        try:
            return self.scope.evaluate(condition) is True
        except Undefined:
            return False

    def claim(self, condition: str, variant: str = "") -> Claim:
        return Claim(self.voice, condition, variant)

    def title(self, alone: bool) -> str:
        """A noun phrase that takes a singular verb, and that a capital letter at its start does not spoil."""
        name = self.signal.name.strip()
        if alone and (_NAMELESS.fullmatch(name) or not name):
            return "the series"
        if not name or sum(other.name == self.signal.name for other in self.scope.signals) > 1:
            return f"series {self._number}"
        if name.isdigit() or (len(name) <= 3 and not re.fullmatch("[A-Z][A-Z0-9]{1,2}", name)) or set(name) <= {*"IV"}:
            return f"channel {name}"
        plural = re.search(r"[a-rtv-z]s\b", name)
        plain = (
            name[0].isupper()
            or re.fullmatch("[a-z][a-z0-9 ]+", name)
            or (_IDENTIFIER.match(name) and name.isidentifier())
        )
        if plain and not plural:
            return name
        if " " in name:
            return "the series" if alone else f'the "{name}" series'
        return f"the {name} series"

    @cached_property
    def _spread(self) -> float:
        """The range, unless a few far values make it."""
        bulk = quantile(self.signal, 0.9) - quantile(self.signal, 0.1)
        return min(self.signal.range, 8 * bulk) or self.signal.range

    @cached_property
    def _whole(self) -> bool:
        return is_whole(self.signal) and max(self.signal.high, -self.signal.low) < 1e5

    def value(self, expression: str) -> Amount:
        """A value that the series takes."""
        value = self.scope.evaluate(expression)
        return self._amount(
            int(value) if self._whole and value == int(value) else float(value), expression, 1, self._unit
        )

    def level(self, expression: str) -> Amount:
        """An average or an estimate, which deserves fewer digits."""
        return self._amount(float(self.scope.evaluate(expression)), expression, 4, self._unit)

    def size(self, expression: str) -> Amount:
        """A distance between values."""
        return self._amount(float(self.scope.evaluate(expression)), expression, 4, difference_unit(self._unit))

    def _amount(self, value: float, expression: str, coarseness: float, unit: str) -> Amount:
        spread = min(self._spread * coarseness, max(30 * abs(value), self._spread / 3)) or abs(value) / 1000
        text = format_number(value, spread)
        printed = float(text)
        scale = next((name for name, size in _SCALES.items() if size <= abs(printed) < 1000 * size), None)
        if scale and spread >= _SCALES[scale] / 2 and self.signal.high >= 1e7:
            text = f"{printed / _SCALES[scale]:.6g} {scale}"
        elif abs(printed) >= 1000 and (self.voice.commas or max(self.signal.high, -self.signal.low) >= 1e5):
            text = format_number(value, spread, commas=True)
        return Amount(cite(text, expression) + unit, printed)

    def percent(self, expression: str) -> str:
        return cite(format_percent(self.scope.evaluate(expression)), expression)

    def count(self, expression: str) -> Words:
        count = int(self.scope.evaluate(expression))
        digits = format_number(count, commas=self.voice.commas)
        return Words(cite(NUMBER_WORDS[count] if count < 10 else digits, expression), digits=cite(digits, expression))

    def duration(self, expression: str) -> Words:
        """It says "about" if it is rounded, and always as `{name:about}`. `{name:every}` gives "every day"."""
        steps = self.scope.evaluate(expression)
        text, is_rounded = round_duration(steps if self.voice.dates else Duration(steps))
        about, every = f"about {cite(text, expression)}", cite(f"every {text.removeprefix('1 ')}", expression)
        return Words(about if is_rounded else cite(text, expression), about=about, every=every)

    def step(self, index: int) -> str:
        """The expression for the step at an index."""
        return f"time({self.x}, {index})"

    def when(self, expression: str, *, rough: bool = False, year: bool = False) -> Words:
        """A time. `{name:at}` adds the preposition. A `rough` one is no finer than the series' length calls for."""
        step: Step = self.scope.evaluate(expression)
        step = step if self.voice.dates else Step(step)
        style, time = self.voice.date_style, step.time
        style = 0 if style == 2 and step.clock.resolution == "month" else style  # "1991-01" reads badly in prose
        text, word = format_time(step, style, year=year or self._days > 330), time_preposition(step)
        if time and rough and self._days > 700 and step.clock.resolution in ("day", "minute", "second"):
            text, word = f"{format_date(step, 1).split()[0]} {time.year}", "in"
        elif time and rough and self._days > 12 and step.clock.resolution in ("minute", "second"):
            text, word = format_date(step, style, year=year or self._days > 330), "on"
        elif time and step.clock.seconds == _DAY and not rough and self._days < 200 and self.voice.weekdays:
            text = format_time(step, style, year=year, weekday=True)
        elif time and step.clock.resolution in ("minute", "second") and self._one_day and not year:
            text = text.split()[-1 if style == 2 else 0]
        text = cite(text, expression)
        return Words(text, at=f"{word} {text}")

    @cached_property
    def _days(self) -> float:
        """How long the series is. Where it crosses a new year, it counts as long, so that dates give their year."""
        first, last = self.signal.step(0).time, self.signal.step(self.signal.n - 1).time
        if not (first and last):
            return 0.0
        days = (last - first).total_seconds() / _DAY
        return max(days, 331) if first.year != last.year and days > 45 else days

    @cached_property
    def _one_day(self) -> bool:
        first, last = self.signal.step(0).time, self.signal.step(self.signal.n - 1).time
        return bool(first and last and first.date() == last.date())
