"""Evaluates expressions on the series of a record or of a stored example."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from tsllm.analysis.expressions import parse
from tsllm.analysis.inputs import Inputs
from tsllm.schemas.example import Example, Series
from tsllm.schemas.record import Record


class Scope(Inputs):
    """The inputs of one example, with the means to evaluate expressions on them and to store them in `meta`."""

    @classmethod
    def for_record(
        cls,
        record: Record,
        series: Sequence[Series],
        *,
        fields: Mapping[str, float | str] | None = None,
        findings: Sequence[str] = (),
    ) -> Self:
        """Makes the scope of a task's example. The task then adds `meta()` to the example's `meta`."""
        times: dict[str, list[float]] = {}
        if record.times is not None:
            for one in sorted(series, key=lambda one: len(one.values)):
                own = record.times[one.offset : one.offset + len(one.values)]
                times[str(one.offset)] = ((own - own[:1]) / np.timedelta64(1, "s")).tolist()
        return cls(series, fields=fields, findings=findings, times=times)

    @classmethod
    def of(cls, example: Example) -> Self:
        """Makes the scope of a stored example, from only what its shard holds."""
        stored = example.meta.get("scope", {})
        fields, findings, times = stored.get("fields"), stored.get("findings", ()), stored.get("times")
        return cls(example.series, fields=fields, findings=findings, times=times)

    def meta(self) -> dict[str, Any]:
        known = {"fields": dict(self.fields), "findings": list(self.findings), "times": self._times}
        stored = {name: value for name, value in known.items() if value}
        return {"scope": stored} if stored else {}

    def evaluate(self, expression: str) -> Any:
        return parse(expression).evaluate(self)
