"""Choice questions about one property, in many grammatical frames. No phrase depends on which option is right."""

import re
from collections.abc import Sequence
from typing import Any

from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.draws import chance
from tsllm.pipelines.tasks.quiz.claims import Claim, property_phrases, shared_phrases
from tsllm.templates.phrases import Composer, capitalised

Asked = tuple[str, list[str]]  # a question and its options, of which the first is right
NONE = "none"
_SIDES = ("first", "second")
_SENTENCE_FORMS = ("is", "has", "does")
_TRIES = 8


class QuestionWriter:
    """Writes one question about a property of which a record has the `values`: one, or one for each of two series."""

    def __init__(self, name: str, values: Sequence[str], series: int, dice: Dice) -> None:
        self._phrases, self._values, self._dice = property_phrases()[name], values, dice
        self._composer = Composer(shared_phrases(), dice.below)
        self._answers = self._phrases["answers"]
        self._compares = "more" in self._answers
        self._offered = [*_SIDES, *self._answers.keys() & {NONE}] if self._compares else list(self._answers)
        self._is_relation = series == 2 and len(values) == 1
        self._x = self._composer.write("<pair>" if series == 2 else "<series>", {})
        style = dice.below(1 << 16)  # both series are named in the same way
        self._names = {side: Composer(shared_phrases(), lambda n: style % n).write(f"<{side}>", {}) for side in _SIDES}

    def say(self, phrases: Any, **fields: str) -> str:
        return self._composer.write(phrases, {"x": self._x, **fields})

    def write(self) -> Asked:
        if len(self._values) == 2:
            frames = [self._which_of_two, self._which_of_two, self._both, self._same]
        else:
            frames = [self._open] * 4 + [self._statements, self._either, self._yes_or_no, self._yes_or_no]
            frames += [self._presence] * 3 + [self._which_has_more] * 5
        while True:
            if (asked := self._dice.choice(frames)()) and len(set(asked[1])) == len(asked[1]):
                return self._introduced(asked[0]), asked[1]

    def _introduced(self, question: str) -> str:
        """As real questions do, it may leave out its subject, or follow words that change nothing."""
        if not self._is_relation and chance(self._dice, 0.25):
            question = question.replace(f" in {self._x}", "").replace(f" of {self._x}", "")
        if chance(self._dice, 0.12):
            question = self.say("<lead_in>") + question[0].lower() + question[1:]
        sentences = [capitalised(question)]
        for phrases in (self._phrases.get("premise"), "<aside>"):
            if phrases and chance(self._dice, 0.12):
                sentences.insert(0, self.say(phrases))
        return " ".join(sentences)

    def _claim(self, value: str, form: str | None = None, *, brief: bool = False) -> Claim:
        """In the wanted form if the value has it. A `brief` one may call its subject "it" or "they"."""
        dice, side = self._dice, self._dice.below(2)
        compares = self._compares and value != NONE
        own = self._answers[("more" if _SIDES[side] == value else "less") if compares else value]
        form = form if form in own else dice.choice([key for key in own if key != "label"] or ["label"])
        assert form is not None
        name, other = self._names[_SIDES[side]], self._names[_SIDES[1 - side]]
        words = self.say(own[form], other=other)
        if compares and other not in words and not (brief and dice.below(3)):
            words += f" than {other}"
        if compares or other in words:
            return Claim(name, form, words)
        if self._is_relation:
            return Claim(self.say("<they>") if brief else self._x, form, words, plural=True)
        if form != "has" and "subject" in self._phrases:
            return Claim(self.say(self._phrases["subject"]), form, words)
        return Claim(self.say("<it>") if brief else self._x, form, words)

    def _askable(self, value: str) -> Claim | None:
        return next((claim for _ in range(_TRIES) if (claim := self._claim(value)).is_askable), None)

    def _some_values(self) -> list[str]:
        """The right one, and up to three others."""
        others = [value for value in self._offered if value != self._values[0]]
        return [self._values[0], *self._dice.sample(others, self._dice.choice((1, 2, 2, 2, 3, 3)))]

    def _sentences(self, values: Sequence[str], *, pronoun: bool = False) -> list[str]:
        """Mostly of one form and with one subject, as people write options."""
        form = self._dice.choice((*_SENTENCE_FORMS, None))
        claims = [self._claim(value, form, brief=True) for value in values]
        if not self._is_relation:
            subjects = {claim.form == "has": claim.subject for claim in self._dice.sample(claims, len(claims))}
            claims = [one._replace(subject="it" if pronoun else subjects[one.form == "has"]) for one in claims]
        return [claim.statement for claim in claims]

    def _open(self) -> Asked | None:
        if "ask" not in self._phrases:
            return None
        question, values = self.say(self._phrases["ask"]), self._some_values()
        if self._compares or chance(self._dice, 0.4):
            return question, self._sentences(values, pronoun=chance(self._dice, 0.4))
        form, bare = self._dice.choice(("label", "label", "label", "is", "has")), self._dice.below(2)
        claims = [self._claim(value, form if form in self._answers[value] else "label") for value in values]
        options = [one.statement if one.form == "does" else one.words for one in claims]
        return question, [re.sub(r"^[Aa]n? ", "", option) if bare else option for option in options]

    def _statements(self) -> Asked:
        return self.say("<statement>"), self._sentences(self._some_values())

    def _either(self) -> Asked | None:
        """The question names the options, as in "Is it rising or falling?"."""
        values, form = self._some_values()[:3], self._dice.choice(_SENTENCE_FORMS)
        claims = [self._claim(value, form) for value in values]
        if self._compares or any(one.form != form or not one.is_askable for one in claims):
            return None
        first, *middle, last = self._dice.sample(claims, len(claims))
        question = f"{', '.join([first.question, *(one.words for one in middle)])} or {last.words}?"
        if form == "does":
            return question, [one._replace(subject="they" if one.plural else "it").statement for one in claims]
        if self._dice.below(2):
            claims = [self._claim(value, "label" if "label" in self._answers[value] else form) for value in values]
        return question, [one.words for one in claims]

    def _plainly(self, question: str, is_yes: bool) -> Asked:
        options = [self.say("<affirm>"), self.say("<deny>")]
        return question, options if is_yes else options[::-1]

    def _with_reasons(self, question: str, values: Sequence[str], yes: Sequence[str]) -> Asked:
        """Each option is a yes or a no, and says what is then the case."""
        link, reasons = self.say("<link>"), self._sentences(values, pronoun=chance(self._dice, 0.5))
        if link == ". ":
            reasons = [capitalised(reason) for reason in reasons]
        return question, [f"{'Yes' if v in yes else 'No'}{link}{why}" for v, why in zip(values, reasons, strict=True)]

    def _yes_or_no(self) -> Asked | None:
        values = self._some_values()
        gives_reasons = chance(self._dice, 0.3)
        claimed = self._dice.choice(values if gives_reasons else values[:2])
        if (claim := self._askable(claimed)) is None:
            return None
        question = self.say("<agree>", claim=claim.statement) if chance(self._dice, 0.25) else f"{claim.question}?"
        if gives_reasons:
            return self._with_reasons(question, values, [claimed])
        if chance(self._dice, 0.15):
            options = ["True", "False"] if claimed == values[0] else ["False", "True"]
            return self.say("<true_or_false>", claim=claim.statement), options
        return self._plainly(question, claimed == values[0])

    def _presence(self) -> Asked | None:
        if not (keys := [key for key in ("present", "absent") if key in self._phrases]):
            return None
        key, value = self._dice.choice(keys), self._values[0]
        question = self.say(self._phrases[key])
        yes = [one for one in self._offered if (one == NONE) == (key == "absent")]
        if chance(self._dice, 0.35):
            values = self._some_values()
            return self._with_reasons(question, values, yes) if NONE in values else None
        # `none` is one value among several, and has to be the answer as often as all the others together.
        if value != NONE and self._dice.below(len(self._offered) - 1):
            return None
        return self._plainly(question, value in yes)

    def _which_has_more(self) -> Asked | None:
        if not self._compares:
            return None
        value, wanted = self._values[0], self._dice.choice(("more", "more", "less"))
        form = self._dice.choice(list(self._answers[wanted]))
        words = self.say(self._answers[wanted][form], other="the other")
        if form == "has" and self._dice.below(3):
            words = re.sub(r"^an? ", "the ", words)
        options = dict(zip(_SIDES if wanted == "more" else _SIDES[::-1], self._names.values(), strict=True))
        if NONE in self._offered and (value == NONE or chance(self._dice, 0.65)):
            options[NONE] = self.say("<alike>") if self._dice.below(2) else self._claim(NONE, brief=True).statement
        return f"{Claim(self.say('<which>'), form, words).statement}?", [options.pop(value), *options.values()]

    def _held_by(self) -> tuple[Claim | None, tuple[bool, bool]]:
        """A claim, and which of the two series it is true of. The four cases are equally likely."""
        first, second = self._values
        other = second if second != first else self._dice.choice([one for one in self._offered if one != first])
        claimed = self._dice.choice((first, other))
        claim = self._askable(claimed)
        if claim and claim.form != "has" and "subject" in self._phrases:  # it speaks of a part of the series
            claim = self._claim(claimed, "has")
        return claim if claim and claim.is_askable else None, (first == claimed, second == claimed)

    def _which_of_two(self) -> Asked | None:
        claim, holders = self._held_by()
        if claim is None:
            return None
        options = {(True, False): self._names["first"], (False, True): self._names["second"]}
        if holders not in options or chance(self._dice, 0.6):
            alone = self.say("<alone>", name="{}")
            options = {case: alone.format(name) for case, name in options.items()}
            options |= {(True, True): self.say("<both>"), (False, False): self.say("<neither>")}
        return f"{claim._replace(subject=self.say('<which>')).statement}?", [options.pop(holders), *options.values()]

    def _both(self) -> Asked | None:
        claim, holders = self._held_by()
        if claim is None:
            return None
        if self._dice.below(2):
            side = self._dice.below(2)
            return self._plainly(f"{claim._replace(subject=self._names[_SIDES[side]]).question}?", holders[side])
        options = {
            (True, True): self.say("Yes|Yes, both|Yes, both of them"),
            (True, False): f"No, only {self._names['first']}",
            (False, True): f"No, only {self._names['second']}",
            (False, False): self.say("No, neither|No, neither of them"),
        }
        question = claim._replace(subject=self.say("both [series|time series|signals|of them]"), plural=True).question
        return f"{question}?", [options.pop(holders), *options.values()]

    def _same(self) -> Asked | None:
        if "topic" not in self._phrases:
            return None
        asks_same, topic = bool(self._dice.below(4)), self.say(self._phrases["topic"])
        question = self.say("<same>" if asks_same else "<different>", topic=topic)
        return self._plainly(question, (self._values[0] == self._values[1]) == asks_same)
