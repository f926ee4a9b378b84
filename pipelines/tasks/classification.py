"""The `classification` task: a case is shown, perhaps with labelled ones, and the answer is its labels."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Annotated

from pydantic import Field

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
_MOST_SHOTS = 64
_MOST_VALUES_WITH_SHOTS = 8192  # shots of larger cases, such as twelve-lead ECGs, would be most of the part
_WORD = re.compile(r"[^\W\d_]{3,}|[^\W\d\x00-\u052f]+")  # in scripts such as Chinese, one character is a word


class Classification(Task):
    """Asks for a case's labels."""

    shots: Annotated[Range, at_least(0, _MOST_SHOTS)] | None = Field(
        None, description="The range of labelled cases to compare with."
    )

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {"classification": CLASSIFICATION_FIELDS}

    def shot_group(self, record: Record) -> str | None:
        """Groups a case with several labels by one of them, since their combinations can run into thousands."""
        if not self._shot_range(record)[1]:
            return None
        return Dice(record.id).choice(record.labels) if record.multi_label else SET_SEPARATOR.join(record.labels)

    def _shot_range(self, record: Record) -> tuple[int, int]:
        small = sum(len(channel.values) for channel in record.channels) <= _MOST_VALUES_WITH_SHOTS
        return self.shots or (_USUAL_SHOTS if small or are_opaque(record.classes) else (0, 0))

    def _shows_every_class(self, record: Record) -> bool:
        """Only a shot can say what an opaque label means. A recipe that allows fewer than two asks for no meaning."""
        return are_opaque(record.classes) and self._shot_range(record)[1] >= 2

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        if not record.labels or not record.classes:
            raise Drop("no label")
        if len(record.classes) < 2:
            raise Drop("only one class")
        least, most = self._shot_range(record)
        shots = (least + most) // 2
        if self._shows_every_class(record):
            shots = max(shots, min(len(record.classes), most if self.shots else _MOST_SHOTS))
        return [Candidates(range(1), 1, whole_case(record) * (1 + shots))]

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        # A benchmark's protocol fixes the number of shots for its test cases, and offers every class.
        if self._shows_every_class(record) and not (self.shots and span.split == "test"):
            options, shots = self._shots_of_every_class(record, dice, kit)
        else:
            options, shots = record.classes, self._shots(record, dice, kit)
        series = [record.window(channel) for channel in record.channels]
        shown = [([shot.window(channel) for channel in shot.channels], _answer(shot, options)) for shot in shots]
        return kit.example(
            "classification",
            classification_fields(record, series, shown) | {"options": options},
            dice,
            inputs=series + [one for channels, _ in shown for one in channels],
            answer=[_answer(record, options)],
            labels=record.labels,
            options=options,
            shots=[shot.id for shot in shots],
        )

    def _shots(self, record: Record, dice: Dice, kit: Kit) -> list[Record]:
        """Draws shots from the classes in turn, in random order, so that they say nothing about the case's label."""
        least, most = self._shot_range(record)
        # A range from 0 gives both kinds of prompt in good measure.
        count = 0 if least == 0 and dice.below(3) == 0 else dice.between(max(least, min(most, 1)), most)
        groups = list(kit.shots.values())
        pools: list[list[Record]] = []
        while groups and len(pools) < count:
            if pool := _unrelated(groups.pop(dice.below(len(groups))), record):
                pools.append(dice.sample(pool, count))
        shots = _round_robin(pools, count)[:count]
        if len(shots) < least:
            raise Drop("too few training cases for the shots")
        room = _room(record, kit)
        while len(shots) > least and sum(map(_tokens, shots)) > room:
            shots.pop()
        return dice.sample(shots, len(shots))

    def _shots_of_every_class(self, record: Record, dice: Dice, kit: Kit) -> tuple[tuple[str, ...], list[Record]]:
        """The classes to offer and their shots. Where not all fit, the case's own are offered among random others."""
        least, most = self.shots or (0, _MOST_SHOTS)
        others = [label for label in record.classes if label not in record.labels]
        room = _room(record, kit)
        pools: dict[str, list[Record]] = {}
        for label in [*record.labels, *dice.sample(others, len(others))]:
            pool = dice.sample(_unrelated(kit.shots.get(label, ()), record), most)
            if not pool and label in record.labels:
                raise Drop("no other training case shows what its label means")
            if len(pools) == most or (pool and _tokens(pool[0]) > room):
                break
            if pool:
                pools[label] = pool
                room -= _tokens(pool[0])
        if len(pools) < 2 or not pools.keys() >= set(record.labels):
            raise Drop("a shot for each of two classes does not fit into max_tokens, or the classes have none")

        # Shots are drawn evenly, with no regard to which class is the case's own.
        shuffled = dice.sample(list(pools.values()), len(pools))
        count = max(dice.between(*(self.shots or _USUAL_SHOTS)), len(pools))
        turns = max(min(map(len, shuffled)), -(-least // len(pools)))
        shots = _round_robin(shuffled, turns)[:count]
        if len(shots) < least:
            raise Drop("too few training cases for the shots")
        room = _room(record, kit)
        while len(shots) > max(least, len(pools)) and sum(map(_tokens, shots)) > room:
            shots.pop()
        return tuple(label for label in record.classes if label in pools), dice.sample(shots, len(shots))


@lru_cache(maxsize=256)
def are_opaque(classes: tuple[str, ...]) -> bool:
    """Tells whether two classes differ only by numbers or short codes, such as `type A` and `type B`."""
    return len({frozenset(_WORD.findall(label.casefold())) for label in classes}) < len(classes)


def _unrelated(shots: Sequence[Record], record: Record) -> list[Record]:
    own = set(record.entities)
    return [shot for shot in shots if own.isdisjoint(shot.entities)]


def _round_robin(pools: Sequence[Sequence[Record]], turns: int) -> list[Record]:
    return [pool[turn] for turn in range(turns) for pool in pools if turn < len(pool)]


def _answer(record: Record, options: Sequence[str]) -> str:
    return SET_SEPARATOR.join(label for label in record.labels if label in options or not record.multi_label)


def _room(record: Record, kit: Kit) -> int:
    """How many tokens are left for shots."""
    words = [record.dataset, record.description or "", *record.classes, *map(str, record.attributes.items())]
    return kit.max_tokens - _PROMPT_TOKENS - sum(len(word) // 2 + 3 for word in words) - _tokens(record)


def _tokens(record: Record) -> int:
    titles = sum(len(channel.name) + len(channel.unit or "") + 12 for channel in record.channels)
    signals = sum(series_tokens(len(channel.values)) for channel in record.channels)
    return _TOKENS_AROUND + signals + (titles + len(SET_SEPARATOR.join(record.labels))) // 2
