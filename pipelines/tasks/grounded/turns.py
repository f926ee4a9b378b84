"""A question and its answer in words. Templates word the question, and never see which answer is right."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.grounded.asking import Question
from tsllm.pipelines.tasks.grounded.facts import rounded
from tsllm.schemas.errors import UserError
from tsllm.templates.wordings import Wording

LETTERS = "ABCD"
_EVERY_FORM = ("explain", "about")
FORM_FIELDS = {
    "choice": (*_EVERY_FORM, "question", "options"),
    "true_false": (*_EVERY_FORM, "claim"),
    "numeric": (*_EVERY_FORM, "question"),
    "open": (*_EVERY_FORM, "question"),
}


class Turn(NamedTuple):
    question: str
    answer: str
    meta: dict[str, Any]


class Option(NamedTuple):
    letter: str
    text: str


class Voice:
    """One wording's name. A conversation keeps to it in every template that has it."""

    def __init__(
        self, wordings: Mapping[str, Sequence[Wording]], wanted: Sequence[str], barred: Sequence[str], dice: Dice
    ) -> None:
        self._wordings, self._wanted, self._barred, self._dice = wordings, wanted, barred, dice
        self._name: str | None = None

    def wording(self, prompt: str) -> Wording:
        """The first call settles the name."""
        offered = self._wordings[prompt]
        for wording in offered:
            if wording.name == self._name:
                return wording
        offered = [wording for wording in offered if wording.name in self._wanted] or offered
        if not (left := [wording for wording in offered if wording.name not in self._barred]):
            raise UserError(f"held_out_wordings: no wording of {offered[0].file} is left to train on. Hold out fewer.")
        chosen = self._dice.choice(left)
        self._name = self._name or chosen.name
        return chosen


@lru_cache(maxsize=1 << 14)
def _text(wording: Wording, **fields: Any) -> str:
    return "".join(map(str, wording.render(fields, 0)))


def write_turn(question: Question, voice: Voice, explain: bool, about: str | None, dice: Dice) -> Turn:
    """`about` names the series, where the question concerns one of two that were shown."""
    family, finding, form = question.family, question.finding, question.form
    lead = voice.wording(form if form == "true_false" else family.name)  # a claim needs no question
    answer = finding.text or family.option(finding.value)
    fields: dict[str, Any] = {"explain": explain, "about": about}
    extra: dict[str, Any] = {"tolerance": rounded(finding.tolerance)} if finding.text else {}

    if form == "true_false":
        claimed = finding.value if dice.below(2) else dice.choice(question.rivals)
        answer = short = str(claimed == finding.value)
        fields["claim"] = family.state(claimed, finding)
        extra |= {"options": ["True", "False"], "claim": claimed}
        text = _text(lead, **fields)
    else:
        short = answer
        if form == "choice":
            options = [family.option(value) for value in dice.sample([finding.value, *question.rivals], len(LETTERS))]
            fields["options"] = tuple(map(Option, LETTERS, options))
            extra |= {"options": options, "letter": LETTERS[options.index(answer)]}
            # With the words first, a model need not work out the answer and its letter in one step.
            short = f"{answer} ({extra['letter']})"
        text = _text(voice.wording(form), question=_text(lead, **finding.given), **fields)

    sentence = family.state(finding.value, finding)
    if form == "open":
        reply = f"{finding.why} {sentence}" if explain else sentence
    else:
        reply = f"{finding.why} {sentence}\nAnswer: {short}" if explain else short
    meta = {
        "family": family.name,
        "topic": family.topic,
        "form": form,
        "wording": lead.name,
        "explained": explain,
        "answer": answer,
        "value": finding.value,
        **extra,
        "given": finding.given,
        "facts": rounded(finding.facts),
    }
    return Turn(text, reply, meta)
