"""The later turns of a conversation, which stay with the series of the first.

Those series were drawn for the first question, so most verdicts on them would be the dull one, such as "no gaps". A
later turn therefore asks for a figure, or for a verdict that is still as likely as its rivals.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from tsllm.pipelines.tasks.grounded.asking import Asker, Question, is_hedge, shuffled, with_rivals
from tsllm.pipelines.tasks.grounded.family import LISTED_FORMS, Family, Form
from tsllm.pipelines.tasks.grounded.figures import Figure
from tsllm.pipelines.tasks.grounded.scene import Scene
from tsllm.pipelines.tasks.grounded.turns import Turn, has_reasons

_MOST_TRIED = 12  # families that do not refer back, unless a turn is required


def follow_up(
    asker: Asker, asked: Sequence[Question], turns: Sequence[Turn], required: bool, explain: float
) -> Question | None:
    """A request for reasons, a question that refers to the last one, or else another about the same series."""
    last, scene = asked[-1], asked[0].scene
    told_little = not turns[-1].meta["explained"] and last.form != "open"
    can_explain = explain and has_reasons(last) and "open" in asker.forms[last.family]
    if told_little and can_explain and not scene.dice.below(4):
        return Question(last.family, "open", last.scene, last.finding, "why")

    said = " ".join(text for turn in turns for text in (turn.question, turn.answer))
    fresh = [family for family in asker.families if all(family is not one.family for one in asked)]
    if is_hedge(last.family, last.finding):  # the topic's other questions would presume what was just doubted
        fresh = [family for family in fresh if family.topic is not last.family.topic]
    # After a claim that was only denied, "that" and "there" would point to the wrong thing.
    linked = () if told_little and turns[-1].meta["answer"] == "False" else _linked(fresh, last)
    for family, key in shuffled(linked, scene.dice):
        last.scene.earlier = last.finding.given
        question = _pose(asker, family, last.scene, said, key) if told_little or not family.verdicts else None
        last.scene.earlier = {}
        if question:
            return question

    topics = {question.family.topic for question in asked}
    others = [family for family in fresh if not family.verdicts or family.topic not in topics]
    even = [family for family in others if family.balanced or not family.verdicts]
    last_resort = [family for family in others if family not in even] if required else []
    for tried, family in enumerate(chain(shuffled(even, scene.dice), shuffled(last_resort, scene.dice))):
        if tried >= _MOST_TRIED and not required:
            break
        if (own := _scene_for(family, asked[0])) and (question := _pose(asker, family, own, said, None)):
            return question
    return None


def _linked(families: Sequence[Family], last: Question) -> Iterator[tuple[Family, str]]:
    name, answer = last.family.name, last.finding.answer
    keys = (f"{name}.{answer}", name) if isinstance(answer, str) else (name,)
    for family in families:
        yield from ((family, key) for key in keys if key in family.phrases.get("after", ()))


def _scene_for(family: Family, first: Question) -> Scene | None:
    scene, count = first.scene, len(first.scene.series)
    if family.most_series:
        return scene if first.family.most_series and count <= family.most_series else None
    if family.series == 1 < count:
        return scene.only(scene.dice.below(count))
    return scene if family.series == count and not first.family.most_series else None


def _pose(asker: Asker, family: Family, scene: Scene, said: str, follows: str | None) -> Question | None:
    forms = [form for form in asker.forms[family] if _suits(form, family, scene, follows)]
    if not forms or scene.n > (family.most or scene.n) or not (finding := family.find(scene)):
        return None
    if finding.answer == "false_premise":  # the user has seen earlier answers, and would not presume it
        return None
    if is_hedge(family, finding):
        forms = [form for form in forms if form == "open"]
    if not forms or (isinstance(finding.answer, Figure) and _was_said(finding.answer, said)):
        return None
    form = scene.dice.choice(forms)
    return with_rivals(Question(family, form, scene, finding, None if form == "true_false" else follows))


def _suits(form: Form, family: Family, scene: Scene, follows: str | None) -> bool:
    if form in LISTED_FORMS:
        was_drawn = bool(follows) and (scene.planted is not None or bool(scene.facts))
        return scene.index is None and (family.balanced or was_drawn)
    return form == "open" or (form == "numeric" and not (scene.dates and family.answer in ("time", "duration")))


def _was_said(answer: Figure, said: str) -> bool:
    words = answer.text if answer.scene.dates and answer.kind != "number" else answer.bare.removeprefix("-")
    return bool(re.search(rf"(?<![\w.]){re.escape(words)}(?!\w|\.\d)", said))
