"""Which question to ask, and with which wrong answers, so that only the series can tell them from the right one.

A generated series was drawn evenly from all of its family's answers. A real one was not, so there each wrong answer
is the right one for another window of the same channels, and the window to show is drawn last.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.grounded.family import Family, Finding, Form, Value
from tsllm.pipelines.tasks.grounded.window import Window
from tsllm.schemas.record import Channel
from tsllm.sources.synthetic.signals import Facts
from tsllm.sources.synthetic.subjects import MIXED

_OPTIONS = 4
_FREE_FORMS = ("numeric", "open")  # these list no answers
_NUMBER = re.compile(r"\d[\d.]*(?<!\.)(?:e[+-]\d+)?")


@dataclass(slots=True)
class Scene:
    """The same steps of one channel or of two."""

    channels: Sequence[Channel]
    start: int
    stop: int
    _windows: tuple[Window, ...] = ()

    @property
    def windows(self) -> tuple[Window, ...]:
        if not self._windows:
            self._windows = tuple([Window(channel.values[self.start : self.stop]) for channel in self.channels])
        return self._windows

    def picking(self, which: slice) -> "Scene":
        return Scene(self.channels[which], self.start, self.stop, self.windows[which])


@dataclass(slots=True)
class Question:
    family: Family
    form: Form
    scene: Scene
    finding: Finding
    rivals: Sequence[Value] = ()
    first: int = 0  # the first of the scene's series that it is about


class Asker:
    def __init__(self, families: Sequence[Family], forms: Sequence[Form]) -> None:
        self.forms = {family: own for family in families if (own := [f for f in family.forms if f in forms])}
        self.families = list(self.forms)
        self.by_subject: dict[str, list[Family]] = {}
        for family in self.families:
            self.by_subject.setdefault(family.subject, []).append(family)
        self._particular = [family for family in self.families if family.subject != MIXED]
        self._free_forms = [form for form in forms if form in _FREE_FORMS]
        self.numbers = [family for family in self.families if not family.verdicts and self._free_forms]
        self._numbers_on = {name: [f for f in self.numbers if f.subject == name] for name in (MIXED, *self.by_subject)}

    def about_generated(self, scene: Scene, facts: Facts, dice: Dice) -> Question | None:
        """The values and the generator's parameters must give the same answer."""
        family = dice.choice(self.by_subject[facts["subject"]])
        form = dice.choice(self.forms[family])
        finding = family.find(scene.windows, dice)
        if finding and (family.made is None or not _differs(family.made(facts), finding)):
            if form in _FREE_FORMS:
                return Question(family, form, scene, finding)
            if family.verdicts:
                return Question(family, form, scene, finding, [v for v in family.verdicts if v != finding.value])
            if rivals := _equally_likely(finding, facts["prior"], dice):
                return Question(family, form, scene, finding, rivals)
        # Another choice question would get all the cases that this one found unclear, and lose its balance.
        others = (other for other in _shuffled(self.numbers, dice) if other is not family)
        return self._number(scene, others, len(scene.channels), dice, ())

    def about_real(self, scenes: Sequence[Scene], dice: Dice) -> Question | None:
        # A plain statistic is always clear, and would crowd out the rest if it never had to wait its turn.
        groups = (self._particular, self.by_subject.get(MIXED, [])) if dice.below(3) else (self.families,)
        for family in (family for group in groups for family in _shuffled(group, dice)):
            form = dice.choice(self.forms[family])
            if family.verdicts or form not in _FREE_FORMS:
                question = _by_contrast(family, form, scenes, dice)
            else:
                finding = family.find(scenes[0].windows, dice)
                question = Question(family, form, scenes[0], finding) if finding else None
            if question:
                return question
        return None

    def follow_up(self, earlier: Sequence[Question], said: str, dice: Dice) -> Question | None:
        """A number that has not been said: one on the same subject, else a plain statistic, else any."""
        asked = [question.family for question in earlier]
        groups = dice.sample(self._numbers_on[asked[0].subject], 1), self._numbers_on[MIXED], self.numbers
        fresh = (family for group in groups for family in _shuffled(group, dice) if family not in asked)
        return self._number(earlier[0].scene, fresh, asked[0].series, dice, _NUMBER.findall(said))

    def _number(
        self, scene: Scene, families: Iterator[Family], shown: int, dice: Dice, known: Sequence[str]
    ) -> Question | None:
        for family in families:
            if family.series <= shown:
                first = dice.below(shown - family.series + 1)
                finding = family.find(scene.windows[first:], dice)
                if finding and finding.text.lstrip("-") not in known:
                    return Question(family, dice.choice(self._free_forms), scene, finding, first=first)
        return None


def _shuffled(families: Sequence[Family], dice: Dice) -> Iterator[Family]:
    """Lazily, since the first one or two usually do."""
    rest = list(families)
    while rest:
        yield rest.pop(dice.below(len(rest)))


def _differs(value: Value, finding: Finding, margin: float = 1) -> bool:
    if isinstance(value, str) or isinstance(finding.value, str):
        return value != finding.value
    return abs(value - finding.value) > margin * finding.tolerance


def _equally_likely(finding: Finding, prior: Facts, dice: Dice) -> list[Value]:
    """Whole numbers, evenly spaced around the range that the answer was drawn from, as if its ends were joined."""
    low, high = prior["low"], prior["high"]
    exact = float(finding.value) + dice.below(1024) / 1024 - 0.5  # what it might have been before rounding
    if prior["log"]:
        low, high, exact = math.log(low), math.log(high), math.log(exact)
    if low == high:
        return []
    places = [low + (exact - low + (high - low) * turn / _OPTIONS) % (high - low) for turn in range(1, _OPTIONS)]
    rivals: list[Value] = [round(math.exp(place) if prior["log"] else place) for place in places]
    apart = len(set(rivals)) == len(rivals) and all(_differs(rival, finding, 1.5) for rival in rivals)
    return rivals if apart else []


def _by_contrast(family: Family, form: Form, scenes: Sequence[Scene], dice: Dice) -> Question | None:
    found: list[tuple[Scene, Finding]] = []
    for tried, given in enumerate(scenes):
        if len(found) == (len(family.verdicts) or _OPTIONS) or (tried == 4 and not found):
            break
        scene = given.picking(slice(None, None, -1)) if family.series == 2 and dice.below(2) else given
        finding = family.find(scene.windows, dice)
        if finding and all(_are_rivals(finding, other) for _, other in found):
            found.append((scene, finding))
    if len(found) < 2:
        return None
    scene, finding = found.pop(dice.below(len(found)))
    return Question(family, form, scene, finding, [other.value for _, other in found])


def _are_rivals(one: Finding, other: Finding) -> bool:
    """Neighbouring whole numbers are none, since a period of 23.5 steps is rounded to either."""
    if isinstance(one.value, str) or isinstance(other.value, str):
        return one.value != other.value
    return abs(one.value - other.value) > max(3 * one.tolerance, 3 * other.tolerance, 1)
