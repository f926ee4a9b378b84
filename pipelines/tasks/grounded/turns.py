"""A question and its answer in words. The phrases of a question never see which answer is right."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from string import ascii_uppercase
from typing import Any, NamedTuple

from tsllm.analysis import find_figures, split_citations, uncited
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.grounded.asking import Question
from tsllm.pipelines.tasks.grounded.catalogue import FAMILIES
from tsllm.pipelines.tasks.grounded.family import Family, shared_phrases
from tsllm.pipelines.tasks.grounded.figures import Figure, Several
from tsllm.pipelines.tasks.grounded.scene import Scene
from tsllm.schemas.errors import UserError
from tsllm.templates.phrases import AbsentField, Composer, Phrases
from tsllm.templates.wordings import Wording

_EVERY_FORM = ("explain", "about", "request")
FORM_FIELDS = {
    "choice": (*_EVERY_FORM, "question", "options"),
    "true_false": (*_EVERY_FORM, "claim", "lead"),
    "numeric": (*_EVERY_FORM, "question"),
    "open": (*_EVERY_FORM, "question"),
}
_IN_STEPS = {"per": "step", "when": "at which step", "moment": "step", "in_steps": ", in steps"}
_USABLE_NAME = re.compile(
    r"(?!(value|series|count|target|signal|channel|dim)s?[ _]?\d*$)[^\W\d_]([^\W\d_]|[ -]){1,30}", re.I
)


class Turn(NamedTuple):
    """A question and its answer as written, with the turn's `meta`."""

    question: str
    answer: str
    meta: dict[str, Any]


class Option(NamedTuple):
    """One option of a choice question, as its template gets it."""

    letter: str
    text: str


class Voice:
    """The wording of one conversation, which keeps to it in every template and family that has it."""

    def __init__(
        self, templates: Mapping[str, Sequence[Wording]], wanted: Sequence[str], barred: Sequence[str], dice: Dice
    ) -> None:
        self.templates, self._wanted, self._barred, self._dice = templates, wanted, barred, dice
        self.composer = Composer(shared_phrases(), dice.below)
        self.name: str | None = None
        self.uses_name = True  # whether it may call a lone series by its channel's name
        self._subject: str | None = None

    def pick(self, offered: Sequence[str], file: object) -> str:
        """The first call that has a choice settles the name."""
        if self.name in offered:
            return str(self.name)
        left = [
            name for name in [name for name in offered if name in self._wanted] or offered if name not in self._barred
        ]
        if not left:
            raise UserError(f"held_out_wordings: no wording of {file} is left to train on. Hold out fewer.")
        chosen = self._dice.choice(left)
        if chosen != "default":
            self.name = self.name or chosen
        return chosen

    def template(self, prompt: str) -> Wording:
        offered = {wording.name: wording for wording in self.templates[prompt]}
        return offered[self.pick(list(offered), self.templates[prompt][0].file)]

    def say(self, name: str) -> str:
        """A shared phrase, in this wording's own version if it has one."""
        shared = shared_phrases()
        return self.composer.write(shared.get(f"{name}_{self.name}", shared.get(name, "")), {})

    def subject(self, scene: Scene, named: bool) -> str:
        """What the phrases call their one series."""
        name = scene.series[0].name
        if scene.index is not None:
            return f"the {name} series" if named else f"Series {scene.index + 1}"
        if self._subject is None:
            is_usable = self.uses_name and _USABLE_NAME.fullmatch(name)
            self._subject = self.composer.write("<subject>", {"name": name if is_usable else None})
        return self._subject


def asks(family: Family) -> Mapping[str, Phrases]:
    """A family's questions, by wording."""
    own = family.phrases["ask"]
    return own if isinstance(own, Mapping) else {"plain": own}


def has_reasons(question: Question) -> bool:
    """Some answers are simply read off, and a question then asks for no explanation."""
    phrases = question.family.phrases
    return not question.finding.obvious and any(
        "why" in one for one in (phrases, *phrases.get("answers", {}).values())
    )


def write_short(question: Question, composer: Composer) -> Turn:
    """A few words in, and a word or a number out."""
    family, finding, scene = question.family, question.finding, question.scene
    own = asks(family)
    phrases = family.phrases.get("short") or own.get("brief") or next(iter(own.values()))
    text = uncited(composer.write(phrases, _common_fields(scene, "the series") | finding.given))
    if isinstance(finding.answer, str):
        words = _words(family)
        answer, extra = words[finding.answer], {"options": list(words.values())}
        reply = scene.cite(answer, finding.condition)
    else:
        answer = finding.answer.text if family.answer == "name" or scene.dates else finding.answer.bare
        extra = {"options": sorted(one.text for one in (finding.answer, *finding.rivals))} if finding.rivals else {}
        reply = scene.cite(answer, finding.answer.expression)
    return Turn(text, reply, _meta(question, "short", False, answer) | extra)


@lru_cache(maxsize=1024)
def _words(family: Family) -> dict[str, str]:
    return {name: family.phrases["answers"][name].get("word", name) for name in family.verdicts}


class TurnWriter:
    """Writes one turn in any form but the short one."""

    def __init__(self, question: Question, voice: Voice, explain: bool, named: bool) -> None:
        self._question, self._voice, self._explain = question, voice, explain or question.follows == "why"
        self._explain &= has_reasons(question)
        self._family, self._finding, self._scene = question.family, question.finding, question.scene
        self._dice = self._scene.dice
        self._subject = voice.subject(self._scene, named)
        self._stated = _common_fields(self._scene, self._subject) | self._finding.given
        self._replied = self._stated | {"reply": ""} | ({"x": "the series"} if self._scene.index is None else {})
        self._known = self._replied | {"answer": self._finding.answer} | self._finding.evidence

    def write(self, later: bool) -> Turn:
        question, form = self._question, self._question.form
        asked, wording = self._ask()
        fields: dict[str, Any] = {"question": asked}
        extra: dict[str, Any] = {}
        if form == "choice":
            answer, reply = self._choice(fields, extra)
        elif form == "true_false":
            answer, reply = self._true_false(fields, extra)
        elif isinstance(right := self._finding.answer, str):
            answer, reply = _words(self._family).get(right, right), ""
        else:
            answer, reply = right.bare if form == "numeric" else right.text, format(right, "bare")

        if form == "open":
            reply = self._open()
        elif self._explain:
            reasons = self._reasons()
            # The last line gives the answer. Only "False" leaves it open what is true instead.
            if form == "true_false" and answer == "False" and not self._states_answer(reasons):
                reasons += f" {self._conclusion(self._replied)}"
            reply = f"{reasons}\nAnswer: {reply}"
        if question.follows != "why":
            names_subject = form != "true_false" and self._subject in asked
            about = self._subject if self._scene.index is not None and not names_subject else None
            request = self._voice.say(f"{form}_{'explained' if self._explain else 'bare'}")
            fields |= {"explain": self._explain, "about": about, "request": request}
            asked = "".join(map(str, self._voice.template(form).render(fields, 0)))
        if later and not question.follows:
            asked = self._voice.say("also") + asked
        return Turn(asked, reply, _meta(question, wording, self._explain, answer) | extra)

    def _write(self, phrases: Phrases, fields: Mapping[str, Any] | None = None) -> str:
        try:
            return self._voice.composer.write(phrases, fields or self._stated)
        except AbsentField as absent:
            raise UserError(f"the family {self._family.name!r} has no phrase that does without {absent}.") from None

    def _ask(self) -> tuple[str, str]:
        family, follows, voice = self._family, self._question.follows, self._voice
        if follows == "why":
            return voice.say("how_so"), "follow_up"
        if voice.templates.get(family.name):  # a user's own
            wording = voice.template(family.name)
            return "".join(map(str, wording.render(_plain(self._finding.given), 0))), wording.name
        if follows:
            return uncited(self._write(family.phrases["after"][follows])), "follow_up"
        like = family.phrases.get("like")
        own = asks(FAMILIES[self._dice.choice(like)] if like else family)
        name = voice.pick(list(own), family.name)
        return uncited(self._write(own[name])), name

    def _choice(self, fields: dict[str, Any], extra: dict[str, Any]) -> tuple[str, str]:
        right = self._finding.answer
        if isinstance(right, str):
            answers = self._family.phrases["answers"]
            register = self._dice.below(len(answers[right]["option"]))  # the same for all, so that none stands out
            texts = [answers[name]["option"][register] for name in self._family.verdicts]
            answer = answers[right]["option"][register]
            reply = self._backed(answer)
        else:
            texts = [one.text for one in (right, *self._finding.rivals)]
            answer, reply = right.text, self._scene.cite(right.text, right.expression)
        options = self._dice.sample(texts, len(texts))
        fields["options"] = tuple(map(Option, ascii_uppercase, options))
        extra |= {"options": options, "letter": ascii_uppercase[options.index(answer)]}
        # With the words first, a model need not work out the answer and its letter in one step.
        return answer, f"{reply} ({extra['letter']})"

    def _true_false(self, fields: dict[str, Any], extra: dict[str, Any]) -> tuple[str, str]:
        finding, right = self._finding, self._finding.answer
        wrong: Sequence[str | Figure] = finding.rivals or [name for name in self._family.verdicts if name != right]
        claimed = right if self._dice.below(2) else self._dice.choice(wrong)
        answer = str(claimed is right)
        fields |= {
            "claim": uncited(self._say(claimed, self._stated | {"claim": ""})),
            "lead": self._voice.say("claim_lead"),
        }
        extra |= {"options": ["True", "False"], "claim": _plain(claimed)}
        if isinstance(right, str) or isinstance(claimed, str):
            return answer, self._scene.cite(answer, finding.condition)
        agrees = f"near({right.expression}, {_plain(claimed)!r}, {finding.tolerance + 1e-6:.6g})"
        if right.kind == "name":
            agrees = f"{right.expression} == {claimed.value!r}"
        return answer, self._scene.cite(answer, agrees if claimed is right else f"not ({agrees})")

    def _open(self) -> str:
        """The conclusion and then its reasons, unless the reasons themselves give the answer."""
        if self._question.follows == "why":
            return self._reasons()
        verdict = self._finding.answer
        lead = f"{verdict.capitalize()}. " if isinstance(verdict, str) and verdict in ("yes", "no") else ""
        if not self._explain:
            return lead + self._conclusion(self._known)
        reasons = self._reasons()
        return reasons if self._states_answer(reasons) else f"{lead}{self._conclusion(self._replied)} {reasons}"

    def _states_answer(self, text: str) -> bool:
        answer = self._finding.answer
        return not isinstance(answer, str) and format(answer) in text

    def _say(self, answer: str | Figure, fields: Mapping[str, Any]) -> str:
        phrases = self._family.phrases
        own = phrases["answers"][answer].get("say") if isinstance(answer, str) else None
        return self._write(own or phrases["say"], {**fields, "answer": answer})

    def _conclusion(self, fields: Mapping[str, Any]) -> str:
        try:
            sentence = self._say(self._finding.answer, fields)
        except UserError:  # a hedge is never a claim, so its sentence may depend on the evidence
            sentence = self._say(self._finding.answer, self._known)
        return self._backed(sentence) if isinstance(self._finding.answer, str) else sentence

    def _reasons(self) -> str:
        phrases, answer = self._family.phrases, self._finding.answer
        own = phrases["answers"][answer].get("why") if isinstance(answer, str) else None
        return " ".join(self._write(why, self._known) for why in (phrases.get("why"), own) if why)

    def _backed(self, text: str) -> str:
        """Cites the verdict's condition for the longest run of words that states no figure."""
        plain, figures = split_citations(text)
        start, stop = _without_figures(plain[: figures[0].start] if figures else plain)
        return text[:start] + self._scene.cite(text[start:stop], self._finding.condition) + text[stop:]


@lru_cache(maxsize=1 << 14)
def _without_figures(text: str) -> tuple[int, int]:
    edges = [0, *(edge for figure in find_figures(text) for edge in figure), len(text)]
    start, stop = max(list(pairwise(edges))[::2], key=lambda run: run[1] - run[0])
    words = text[start:stop].strip(" .,:")
    return (text.index(words, start), text.index(words, start) + len(words)) if words else (0, len(text))


def _common_fields(scene: Scene, subject: str) -> dict[str, Any]:
    clock = scene.x.clock
    if not (scene.dates and clock.freq):
        return _IN_STEPS | {"x": subject, "n": scene.n}
    moment = "time" if clock.resolution in ("minute", "second") else "date"
    return {"per": clock.freq.words, "when": "when", "moment": moment, "in_steps": "", "x": subject, "n": scene.n}


def _meta(question: Question, wording: str, explained: bool, answer: str) -> dict[str, Any]:
    family, finding, scene, right = question.family, question.finding, question.scene, question.finding.answer
    kind = "verdict" if isinstance(right, str) else right.kind
    meta = {
        "family": family.name,
        "topic": family.topic.name,
        "form": question.form,
        "wording": wording,
        "explained": explained,
        "answer": answer,
        "value": _plain(right),
        "answer_kind": kind,
        "answer_class": right if isinstance(right, str) else kind,
        "given": _plain(finding.given),
        "facts": {name: _plain(one) for name, one in finding.evidence.items() if _was_measured(one)},
        "series": list(range(len(scene.series))) if scene.index is None else [scene.index],
    }
    if kind not in ("verdict", "name") and not (scene.dates and kind != "number" and question.form == "short"):
        meta["tolerance"] = float(f"{finding.tolerance:.3g}")
    return meta | {"follows": question.follows} if question.follows else meta


def _was_measured(field: Any) -> bool:
    figure = field.figures[-1] if isinstance(field, Several) else field
    return isinstance(figure, Figure) and figure.known is not None


def _plain(field: Any) -> Any:
    """For JSON and for users' templates. A number is as it was written."""
    if isinstance(field, dict):
        return {name: _plain(one) for name, one in field.items()}
    if isinstance(field, Several):
        return [_plain(one) for one in field.figures]
    if not isinstance(field, Figure):
        return field
    bare = field.bare
    return bare if field.kind == "name" else int(bare) if bare.removeprefix("-").isdigit() else float(bare)
