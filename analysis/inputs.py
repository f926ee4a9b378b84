"""What an expression can see, and the names by which it refers to that."""

import keyword
import re
from collections.abc import Mapping, Sequence

from tsllm.analysis.clock import Clock
from tsllm.analysis.errors import ExpressionError
from tsllm.analysis.values import Signal
from tsllm.schemas.errors import excerpt, suggest
from tsllm.schemas.example import Series

_NUMBERED = re.compile(r"x([1-9][0-9]{0,5})?")


class Inputs:
    """An example's series, and the few facts about its record that a shard keeps in `meta["scope"]`.

    `fields` and `findings` serve the functions `field` and `finding`. `times` is for records with uneven steps: it
    maps a series' `offset` to the seconds from its start to each step.
    """

    def __init__(
        self,
        series: Sequence[Series],
        *,
        fields: Mapping[str, float | str] | None = None,
        findings: Sequence[str] = (),
        times: Mapping[str, Sequence[float]] | None = None,
    ) -> None:
        self.fields, self.findings, self._times = fields or {}, findings, times or {}
        self.signals = [
            Signal(one.values, Clock(one.start, one.freq, self._times.get(str(one.offset))), 0, one.name, one.unit)
            for one in series
        ]

    def signal(self, name: str) -> Signal:
        """`x` and `x1` are the first series and `x2` the second, whatever their channels are called."""
        if numbered := _NUMBERED.fullmatch(name):
            number = int(numbered[1] or 1)
            if number > len(self.signals):
                raise ExpressionError(f"there is no {name}: the example has {len(self.signals)} series")
            return self.signals[number - 1]
        return self.channel(name)

    def channel(self, name: str) -> Signal:
        found = [signal for signal in self.signals if signal.name == name]
        if len(found) > 1:
            raise ExpressionError(f"several series are called {excerpt(name)}. Write x1, x2 and so on")
        if not found:
            names = [self.name_of(index) for index in range(len(self.signals))]
            raise ExpressionError(f"no series is called {excerpt(name)}. {suggest(name, names).removesuffix('.')}")
        return found[0]

    def name_of(self, index: int) -> str:
        """The most readable name by which an expression can refer to a series."""
        name = self.signals[index].name
        if len(self.signals) == 1:
            return "x"
        plain = (
            name.isascii() and name.isidentifier() and not keyword.iskeyword(name) and not _NUMBERED.fullmatch(name)
        )
        return name if plain and sum(other.name == name for other in self.signals) == 1 else f"x{index + 1}"
