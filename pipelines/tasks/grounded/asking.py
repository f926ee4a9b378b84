"""Which question to ask, and about which series, so that only the series can tell the answer.

A generated series was drawn evenly from its family's answers. A real one was not, so the window is edited into one
version for each answer, and the version to show is drawn last. Every answer is then equally likely, whatever the
dataset, name or length, and the window itself is shown whenever its own answer is drawn.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.grounded.family import LISTED_FORMS, Family, Form, Prior, Topic
from tsllm.pipelines.tasks.grounded.figures import Figure
from tsllm.pipelines.tasks.grounded.planting import at_common_level
from tsllm.pipelines.tasks.grounded.sampling import WindowSampler
from tsllm.pipelines.tasks.grounded.scene import Finding, Scene

T = TypeVar("T")
_OPTIONS = 4
_WINDOWS = 3  # for each family, before the next one is tried
_ROUNDS = 3  # through all families, before the example is dropped
_PLANTINGS = 3  # for each answer on each background


@dataclass(slots=True)
class Question:
    """A family's finding about a scene, and the form in which to ask for it."""

    family: Family
    form: Form
    scene: Scene
    finding: Finding
    follows: str | None = None  # the key in the family's `after` by which it refers back, or "why"


class Asker:
    """Chooses which family of questions to ask, and in which form."""

    def __init__(self, families: Sequence[Family], forms: Sequence[Form]) -> None:
        self.forms = {family: own for family in families if (own := [f for f in family.forms if f in forms])}
        self.families = list(self.forms)
        self.by_subject: dict[str, list[Family]] = {}
        self.by_topic: dict[Topic, list[Family]] = {}
        for family in self.families:
            self.by_subject.setdefault(family.subject, []).append(family)
            self.by_topic.setdefault(family.topic, []).append(family)

    def form(self, family: Family, dice: Dice) -> Form:
        """The open form counts twice, since it is the way people ask."""
        forms = self.forms[family]
        return dice.choice([*forms, "open"] if "open" in forms else forms)

    def about_generated(self, family: Family, form: Form, scene: Scene) -> Question | None:
        """About a series that was made for the family."""
        if not (finding := family.find(scene)):
            return None
        if is_hedge(family, finding):
            return Question(family, "open", scene, finding) if "open" in self.forms[family] else None
        return with_rivals(Question(family, form, scene, finding))

    def about_windows(self, groups: Sequence[Sequence[Family]], sampler: WindowSampler, dice: Dice) -> Question | None:
        """Each group of families is as likely as the next, as far as the record can give its questions."""
        for _ in range(_ROUNDS):
            for group in shuffled(groups, dice):
                for family in shuffled(group, dice):
                    if question := about_family(family, self.form(family, dice), sampler):
                        return question
        return None


def shuffled(items: Iterable[T], dice: Dice) -> Iterator[T]:
    """Lazily, since the first one or two usually do."""
    rest = list(items)
    while rest:
        yield rest.pop(dice.below(len(rest)))


def is_hedge(family: Family, finding: Finding) -> bool:
    return isinstance(finding.answer, str) and finding.answer not in family.verdicts


def about_family(family: Family, form: Form, sampler: WindowSampler) -> Question | None:
    """A question of one family, about one of the next few windows."""
    for _ in range(_WINDOWS):
        if scene := sampler.draw(family, form):
            ask = _with_any_verdict if family.verdicts else _with_figure
            if question := ask(family, form, scene):
                return question
    return None


def _with_any_verdict(family: Family, form: Form, scene: Scene) -> Question | None:
    own = family.find(scene) if family.natural else None
    if own and is_hedge(family, own):
        if form == "open" and scene.dice.below(2):
            return Question(family, form, scene, own)
        own = None
    natural = {str(own.answer): (scene, own)} if own else {}
    for background in _backgrounds(family, scene):
        if versions := _versions(family, background, dict(natural)):
            verdict = scene.dice.choice(family.verdicts)
            chosen, finding = versions[verdict]
            shown = at_common_level(chosen, [version for version, _ in versions.values()])
            again = finding if shown is chosen else family.find(shown)
            return Question(family, form, shown, again) if again and again.answer == verdict else None
    return None


def _backgrounds(family: Family, scene: Scene) -> Iterator[Scene]:
    if not family.gaps and any(signal.missing or not signal.varies for signal in scene.signals):
        return
    if not family.backgrounds:
        yield scene
    for prepare in family.backgrounds:
        if background := prepare(scene):
            yield background


def _versions(
    family: Family, background: Scene, found: dict[str, tuple[Scene, Finding]]
) -> dict[str, tuple[Scene, Finding]] | None:
    """A scene for each of the family's verdicts, or None as soon as one cannot be had."""
    for wanted in family.verdicts:
        for _ in range(_PLANTINGS):
            if wanted in found or not family.plant:
                break
            version = family.plant(background, wanted)
            if version and (finding := family.find(version)):
                found.setdefault(str(finding.answer), (version, finding))
            if version is background:
                break
        if wanted not in found:
            return None
    return found


def _with_figure(family: Family, form: Form, scene: Scene) -> Question | None:
    """A real period is usually a day or a week, so among options the figure is always a planted one."""
    needs_planting = form in LISTED_FORMS and family.prior
    if family.natural and not needs_planting and (finding := family.find(scene)):
        return with_rivals(Question(family, form, scene, finding))
    for background in _backgrounds(family, scene) if family.plant else ():
        version = family.plant(background, "") if family.plant else None
        if version and (finding := family.find(version)):
            return with_rivals(Question(family, form, version, finding))
    return None


def with_rivals(question: Question) -> Question | None:
    """Adds the wrong figures that the form needs. None if there are none that were as likely as the right one."""
    family, scene, finding = question.family, question.scene, question.finding
    if is_hedge(family, finding) and question.form != "open":
        return None
    if question.form not in LISTED_FORMS or not isinstance(answer := finding.answer, Figure):
        return question
    if family.prior:
        rivals = _equally_likely(float(answer.value), finding.tolerance, family.prior(scene.n), scene.dice)
        finding.rivals = [
            scene.step(rival) if family.answer == "time" else scene.duration(f"duration(x, {rival})")
            for rival in rivals
        ]
    texts = {figure.text for figure in (answer, *finding.rivals)}
    return question if len(texts) == len(finding.rivals) + 1 > 1 else None


def _equally_likely(value: float, tolerance: float, prior: Prior, dice: Dice) -> list[int]:
    """Whole numbers, evenly spaced around the range that the answer was drawn from, as if its ends were joined."""
    low, high, log = prior
    if not low - 1 - tolerance <= value <= high + 1 + tolerance or low >= high:
        return []
    exact = value + dice.below(1024) / 1024 - 0.5  # what it might have been before rounding
    if log:
        low, high, exact = math.log(low), math.log(high), math.log(exact)
    places = [low + (exact - low + (high - low) * turn / _OPTIONS) % (high - low) for turn in range(1, _OPTIONS)]
    rivals = [round(math.exp(place) if log else place) for place in places]
    return rivals if all(abs(rival - value) > max(1.5 * tolerance, 0.99) for rival in rivals) else []
