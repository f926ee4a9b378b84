"""The task `description`: series in, what an analyst would say of them out."""

from collections.abc import Collection, Mapping
from string import ascii_uppercase
from typing import Annotated, Any

from pydantic import Field

from tsllm.analysis import Scope, cite, record_citations
from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task, by_shape
from tsllm.pipelines.tasks.describing.matching import Captioned, about, are_distinct, captioned
from tsllm.pipelines.tasks.describing.voice import Voice
from tsllm.pipelines.tasks.describing.writing import Description as Text
from tsllm.pipelines.tasks.describing.writing import Detail
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.windows import TOO_MANY_GAPS, TOO_SHORT, in_groups, observed, targets
from tsllm.schemas.example import Example, Series
from tsllm.schemas.options import Names, Range, among, at_least
from tsllm.schemas.record import Channel, Record, Span
from tsllm.templates.fields import RECORD_FIELDS, WINDOW_FIELDS, record_fields, window_fields

_DETAILS: dict[str, Detail] = {"line": "line", "brief": "brief", "full": "full", "list": "list"}
FORMS = (*_DETAILS, "matching")
_PLACES = ("first", "second", "third", "fourth")
_WINDOW_TRIES = 10
_MATCHING_TRIES = 10
_MATCHING_REACH = 30  # window lengths from the first window, so that appending to a record changes few examples


class Description(Task):
    """Describes a window of up to `channels` channels in one of `forms`, or asks which caption fits which window."""

    length: Annotated[Range, at_least(4)] = Field((16, 1024), description="Steps in a window.")
    channels: Annotated[int, Field(ge=1, le=30, description="The most channels in one example.")] = 6
    forms: Annotated[Names, among(FORMS)] = Field(FORMS, description="The kinds of text, which are equally likely.")

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {
            "description": (*WINDOW_FIELDS, "request", "form"),
            "caption_matching": (*RECORD_FIELDS, "request", "caption", "options"),
        }

    @by_shape
    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        starts = range(span.start, span.stop - self.length[0] + 1)
        if not starts:
            raise Drop(TOO_SHORT)
        typical = min(int((self.length[0] * self.length[1]) ** 0.5), span.stop - span.start)
        usual = -(-len(starts) // typical)
        groups = in_groups(targets(record), self.channels)
        return [Candidates(starts, usual, typical * min(len(group), 2), group) for group in groups]

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        # A prompt gives the first date and the frequency, from which uneven dates do not follow.
        dated = record.times is None and record.freq is not None
        voice = Voice(dice, dates=dated, held_out=span.split != "train")
        form, others = dice.choice(self.forms), [other for other in self.forms if other != "matching"]
        if form == "matching":
            channels, start, length = self._window(span, group, position, dice)
            if example := self._matching(record, span, dice.choice(channels), start, length, voice, kit):
                return example
            if not others:
                raise Drop("no windows that a caption tells apart")
            form = dice.choice(others)

        most = 1 if form == "line" else self.channels
        series, scope = self._describable(record, span, group, position, dice, most)
        fields = window_fields(record, series) | {"form": form}
        fields["request"] = voice.write(f"request_{form}", {"these" if len(series) > 1 else "this": ""})
        answer, stored = Text(scope, voice).write(_DETAILS[form]), scope.meta()
        example = kit.example("description", fields, dice, inputs=series, answer=[answer], form=form, **stored)
        return record_citations(example)

    def _window(self, span: Span, group: Candidates, position: int, dice: Dice) -> tuple[list[Channel], int, int]:
        """The channels that have enough values in a window, with its start and length."""
        length = dice.log_between(self.length[0], min(self.length[1], span.stop - span.start))
        start = min(position, span.stop - length)
        channels = [one for one in group.channels if len(one.values) >= start + length]
        channels = [one for one in channels if observed(one.values[start : start + length]) >= 0.7 * length]
        if not channels:
            raise Drop(TOO_MANY_GAPS)
        return channels, start, length

    def _describable(
        self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, most: int
    ) -> tuple[list[Series], Scope]:
        """Most constant windows are passed over: a few teach the case, and more would teach nothing."""
        for attempt in range(_WINDOW_TRIES):
            earlier = dice.below(min(position - span.start, self.length[1]) + 1) if attempt else 0
            channels, start, length = self._window(span, group, position - earlier, dice)
            chosen = dice.subset(channels, dice.log_between(1, min(len(channels), most)))
            series = [record.window(one, start, start + length) for one in chosen]
            scope = Scope.for_record(record, series)
            if any(signal.varies for signal in scope.signals) or not dice.below(30):
                return series, scope
        raise Drop("constant")

    def _matching(
        self, record: Record, span: Span, channel: Channel, start: int, length: int, voice: Voice, kit: Kit
    ) -> Example | None:
        """Among windows of one channel and one length, so that neither name, scale nor length tells them apart."""
        dice, wanted = voice.dice, voice.dice.between(2, 4)
        if record.times is not None:
            return None
        first = max(span.start, start - _MATCHING_REACH * length)
        last = min(span.stop, len(channel.values), start + (_MATCHING_REACH + 1) * length) - length
        found: list[Captioned] = []
        for attempt in range(_MATCHING_TRIES if last - first >= length // 2 else 0):
            begin = dice.between(first, last) if attempt else start
            new = captioned(record.window(channel, begin, begin + length), voice)
            if new and are_distinct(new, found):
                found.append(new)
            if len(found) == wanted:
                break
        if len(found) < 2:
            return None

        found = dice.sample(found, len(found))
        right, letters = dice.below(len(found)), ascii_uppercase[: len(found)]
        target, rivals = found[right], found[:right] + found[right + 1 :]
        fields: dict[str, Any]
        if dice.below(2):
            series, options = [target.series], [one.caption.removesuffix(".") for one in found]
            backing = [f"({target.claim})", *(f"not ({one.claim})" for one in rivals)]
            fields = {"request": voice.write("request_caption"), "caption": None, "options": options}
        else:
            series, options = [one.series for one in found], [f"The {place} series" for place in _PLACES[: len(found)]]
            backing = [f"{'' if one is target else 'not '}({about(target.claim, i)})" for i, one in enumerate(found)]
            fields = {"request": voice.write("request_series"), "caption": target.caption, "options": None}
        answer = f"{options[right]} ({cite(letters[right], ' and '.join(backing))})"
        fields |= record_fields(record, series)
        example = kit.example("caption_matching", fields, dice, inputs=series, answer=[answer], form="choice")
        example.meta |= {"options": options, "answer": options[right], "letter": letters[right], "explained": False}
        return record_citations(example)
