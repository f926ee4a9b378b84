"""Draws the windows of a record that a question may be about."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tsllm.analysis import Clock
from tsllm.analysis.formatting import TIME_STYLES
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.grounded.family import Family, Form
from tsllm.pipelines.tasks.grounded.figures import DateStyle
from tsllm.pipelines.tasks.grounded.scene import Scene
from tsllm.pipelines.tasks.windows import targets
from tsllm.schemas.example import Series
from tsllm.schemas.record import Channel, Record, Span

_ISO_STYLE = 2
_USUAL_LENGTH = 768  # one window in six may be longer


class WindowSampler:
    """Draws windows of a record.

    The first starts at the example's own position if it fits there, and later ones anywhere in the span.
    """

    def __init__(
        self,
        record: Record,
        span: Span,
        channel: Channel,
        position: int | None,
        lengths: tuple[int, int],
        dice: Dice,
        dated: bool,
    ) -> None:
        self._record, self._channel, self._lengths, self._dice = record, channel, lengths, dice
        self._start, self._stop = span.start, min(span.stop, len(channel.values))
        self._position = position
        self._dated = dated

    def draw(self, family: Family, form: Form) -> Scene | None:
        """None if no window of the record can suit the family."""
        least = max(self._lengths[0], family.least)
        most = min(self._lengths[1], family.most or self._lengths[1], self._stop - self._start)
        if least > most or (channels := self._channels(family)) is None:
            return None
        if least < _USUAL_LENGTH < most and self._dice.below(6):
            most = _USUAL_LENGTH
        # The longer of two draws, since the shortest windows seldom have a shape.
        length = max(self._dice.log_between(least, most) for _ in range(2))
        return self._scene(family, form, channels, length)

    def _channels(self, family: Family) -> list[Channel] | None:
        if family.series == 1 and not family.most_series:
            return [self._channel]
        others = [one for one in targets(self._record) if one is not self._channel and len(one.values) >= self._stop]
        if not family.most_series:  # a lone channel is compared with another stretch of itself
            return self._dice.sample([self._channel, self._dice.choice(others or [self._channel])], 2)
        if len(others) + 1 < family.series:
            return None
        count = self._dice.log_between(family.series, min(family.most_series, len(others) + 1))
        return self._dice.sample([self._channel, *self._dice.sample(others, count - 1)], count)

    def _scene(self, family: Family, form: Form, channels: Sequence[Channel], length: int) -> Scene | None:
        starts = [self._next_start(length)] * len(channels)
        if len(channels) == 2 and channels[0] is channels[1]:
            starts[1] = self._next_start(length)
            if abs(starts[0] - starts[1]) < length // 2:
                return None
        series = [self._record.window(one, at, at + length) for one, at in zip(channels, starts, strict=True)]
        dated = self._dated and len(set(starts)) == 1
        dates = date_style(self._record, series[0], family, form, self._dice) if dated else None
        elsewhere = partial(self._scene, family, form, channels, length)
        return Scene(as_shown(series, family), self._dice, dates, elsewhere)

    def _next_start(self, length: int) -> int:
        position, self._position = self._position, None
        dice = Dice(str(self._dice.below(1 << 60)))  # its retries must not move the example's later draws
        if position is not None and position + length <= self._stop:
            return position
        # A start is drawn by its remainder, so that it stays the same when appended data moves the span's ends.
        room = self._stop - length - self._start + 1
        size = 1 << (room - 1).bit_length()
        while (offset := (dice.below(1 << 60) - self._start) % size) >= room:
            pass
        return self._start + offset


def as_shown(series: list[Series], family: Family) -> list[Series]:
    """A pair goes by number and has no units, since those could tell which one leads or varies more."""
    return series if len(series) == 1 or family.most_series else [replace(one, unit=None) for one in series]


def date_style(record: Record, series: Series, family: Family, form: Form, dice: Dice) -> DateStyle | None:
    """Five conversations in six use a record's dates, unless the reply must be a bare number of steps."""
    if family.most_series and family.plant and record.dataset != "synthetic":
        return None  # its channels keep their real names, and with real dates an edit would pass for history
    if not family.dates:
        counts_steps = form == "short" or (form == "numeric" and family.answer in ("time", "duration"))
        if family.dates is False or counts_steps or not dice.below(6):
            return None
    clock = Clock(series.start, series.freq)
    if record.times is not None or not clock.resolution or not clock.time(2 * len(series.values)):
        return None
    within_a_year = (last := clock.time(len(series.values))) and last.year == clock.start.year
    style = dice.below(TIME_STYLES)
    if style == _ISO_STYLE and clock.resolution == "month":  # "in 1991-01" reads badly
        style = 0
    weekday = clock.resolution == "day" and style != _ISO_STYLE and not dice.below(3)
    return DateStyle(style, not within_a_year or not dice.below(3), weekday)
