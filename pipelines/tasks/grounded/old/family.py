"""A family of questions: one rule that measures an answer, or declines because the values do not make it clear."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.grounded.window import LARGEST, QUARTERS, Window
from tsllm.sources.synthetic.signals import Facts
from tsllm.sources.synthetic.subjects import MIXED

Form = Literal["choice", "true_false", "numeric", "open"]
FORMS: tuple[Form, ...] = get_args(Form)
Value = str | float
_FEWEST_SEEN = 8


@dataclass(slots=True)
class Finding:
    value: Value  # the name of a verdict, or a number as the answer writes it
    why: str  # the evidence, which leaves the conclusion to the family's sentence
    facts: Facts
    text: str = ""  # of a number
    tolerance: float = 0  # how far off a number may be and still count as right
    given: Mapping[str, Any] = field(default_factory=dict)  # what the question must state


def amount(text: str | int, tolerance: float, why: str, facts: Facts, **given: Any) -> Finding:
    return Finding(text if isinstance(text, int) else float(text), why, facts, str(text), tolerance, given)


class Verdict(NamedTuple):
    option: str
    sentence: str


Rule = Callable[..., Finding | None]


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    topic: str
    rule: Rule
    verdicts: Mapping[str, Verdict]  # empty where the answer is a number
    sentence: str = ""  # states a number, as `{answer}`
    subject: str = MIXED  # the generated series that are made for it
    made: Callable[[Facts], Value] | None = None  # the answer according to such a series' parameters
    least: int = 16  # steps
    series: int = 1
    shape: bool = True  # needs values that vary and have no gap
    given: tuple[str, ...] = ()  # the fields of its wordings
    draws: bool = False  # the rule takes dice, to pick the steps or the lag that it asks about
    options: bool = False  # a number that is also asked among others

    @cached_property
    def forms(self) -> tuple[Form, ...]:
        if self.verdicts:
            return ("choice", "true_false", "open")
        return FORMS if self.options else ("numeric", "open")

    def find(self, windows: tuple[Window, ...], dice: Dice) -> Finding | None:
        if len(windows) < self.series:
            return None
        windows = windows[: self.series]
        for window in windows:
            usable = window.whole if self.shape else len(window.seen) >= _FEWEST_SEEN and window.largest <= LARGEST
            if not usable or window.n < self.least:
                return None
        return self.rule(*windows, dice) if self.draws else self.rule(*windows)

    def option(self, value: Value) -> str:
        return self.verdicts[value].option if isinstance(value, str) else str(value)

    def state(self, value: Value, finding: Finding) -> str:
        """The sentence that gives this answer, right or wrong."""
        if isinstance(value, str):
            return self.verdicts[value].sentence
        text = finding.text if value == finding.value else str(value)
        return self.sentence.format(answer=text, s="" if value == 1 else "s", **finding.given)


class Topic:
    """Collects the families of one module. A rule's function gives the family its name."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.families: list[Family] = []

    def verdict(self, verdicts: Mapping[str, tuple[str, str]], **details: Any) -> Callable[[Rule], Rule]:
        """`verdicts` has, for each possible answer, its words as an option and as a sentence."""
        return self._adding({name: Verdict(*words) for name, words in verdicts.items()}, details)

    def number(self, sentence: str, **details: Any) -> Callable[[Rule], Rule]:
        return self._adding({}, details | {"sentence": sentence})

    def _adding(self, verdicts: Mapping[str, Verdict], details: dict[str, Any]) -> Callable[[Rule], Rule]:
        def add(rule: Rule) -> Rule:
            self.families.append(Family(rule.__name__, self.name, rule, verdicts, **details))
            return rule

        return add


def in_quarters(sentence: str) -> dict[str, tuple[str, str]]:
    return {name: (f"The {name} quarter", sentence.format(f"{name} quarter")) for name in QUARTERS}


def direction(change: float) -> str:
    return "none" if not change else "up" if change > 0 else "down"
