"""A case in, its labels out, with or without labelled cases to compare it with."""

from collections.abc import Collection, Mapping
from typing import Annotated

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.windows import whole_case
from tsllm.schemas.example import Example, series_tokens
from tsllm.schemas.options import Range, at_least
from tsllm.schemas.record import SET_SEPARATOR, Record, Span
from tsllm.templates.fields import CLASSIFICATION_FIELDS, classification_fields

# Generous guesses at the text around the series, to decide how many shots fit.
_PROMPT_TOKENS = 96
_TOKENS_AROUND = 12
_USUAL_SHOTS = (0, 8)
_MOST_VALUES_WITH_SHOTS = 8192  # shots of larger cases, such as twelve-lead ECGs, would be most of the part


class Classification(Task):
    shots: Annotated[Range, at_least(0, 64)] | None = None

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {"classification": CLASSIFICATION_FIELDS}

    def shot_group(self, record: Record) -> str | None:
        """One of the case's labels, since their combinations can run into thousands."""
        if not self._shot_range(record)[1]:
            return None
        return Dice(record.id).choice(record.labels) if record.multi_label else _answer(record)

    def _shot_range(self, record: Record) -> tuple[int, int]:
        small = sum(len(channel.values) for channel in record.channels) <= _MOST_VALUES_WITH_SHOTS
        return self.shots or (_USUAL_SHOTS if small else (0, 0))

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        if not record.labels or not record.classes:
            raise Drop("no label")
        if len(record.classes) < 2:
            raise Drop("only one class")
        return [Candidates(range(1), 1, whole_case(record) * (1 + sum(self._shot_range(record)) // 2))]

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        series = [record.window(channel) for channel in record.channels]
        shots = self._shots(record, dice, kit)
        shown = [([shot.window(channel) for channel in shot.channels], _answer(shot)) for shot in shots]
        return kit.example(
            "classification",
            classification_fields(record, series, shown),
            dice,
            inputs=series + [one for channels, _ in shown for one in channels],
            answer=[_answer(record)],
            labels=record.labels,
            options=record.classes,
            shots=[shot.id for shot in shots],
        )

    def _shots(self, record: Record, dice: Dice, kit: Kit) -> list[Record]:
        """Dealt class by class in a random order, so that they say nothing about the case's own label."""
        least, most = self._shot_range(record)
        # A range from 0 gives both kinds of prompt in good measure.
        count = 0 if least == 0 and dice.below(3) == 0 else dice.between(max(least, min(most, 1)), most)
        own, groups = set(record.entities), list(kit.shots.values())
        decks: list[list[Record]] = []
        while groups and len(decks) < count:
            if deck := [shot for shot in groups.pop(dice.below(len(groups))) if own.isdisjoint(shot.entities)]:
                decks.append(dice.sample(deck, count))
        shots = [deck[turn] for turn in range(count) for deck in decks if turn < len(deck)][:count]
        if len(shots) < least:
            raise Drop("too few training cases for the shots")
        words = [record.dataset, record.description or "", *record.classes, *map(str, record.attributes.items())]
        text = sum(len(word) // 2 + 3 for word in words)
        room = kit.max_tokens - _PROMPT_TOKENS - text - _tokens(record)
        while len(shots) > least and sum(map(_tokens, shots)) > room:
            shots.pop()
        return dice.sample(shots, len(shots))


def _answer(record: Record) -> str:
    return SET_SEPARATOR.join(record.labels)


def _tokens(record: Record) -> int:
    titles = sum(len(channel.name) + len(channel.unit or "") + 12 for channel in record.channels)
    signals = sum(series_tokens(len(channel.values)) for channel in record.channels)
    return _TOKENS_AROUND + signals + (titles + len(_answer(record))) // 2
