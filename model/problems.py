"""What a forecaster is given."""

from dataclasses import dataclass, field, replace
from typing import Self

from tsllm.schemas.example import Floats
from tsllm.schemas.record import Channel, Record


@dataclass(frozen=True, eq=False)
class Problem:
    """One series to continue. Of all that follows the origin, it holds only what is known ahead."""

    history: Channel  # from the record's first step up to the origin
    horizon: int
    season: int = 1
    context: int = 1024
    non_negative: bool = False
    record: Record = field(default_factory=lambda: Record("series", "series", []))  # its channels are covariates

    @property
    def origin(self) -> int:
        return len(self.history.values)

    @property
    def values(self) -> Floats:
        """The last `context` steps. NaN is a gap, and not all of them are."""
        return self.history.values[-self.context :]

    def earlier(self, steps: int, horizon: int) -> Self:
        """As it stood `steps` before the origin."""

        def known(channel: Channel) -> Channel:
            is_cut = channel.role != "future_covariate"
            return replace(channel, values=channel.values[: self.origin - steps]) if is_cut else channel

        texts = tuple(text for text in self.record.texts if text[0] < self.origin - steps)
        record = replace(self.record, channels=list(map(known, self.record.channels)), texts=texts, segments=())
        return replace(self, history=known(self.history), horizon=horizon, context=self.context - steps, record=record)
