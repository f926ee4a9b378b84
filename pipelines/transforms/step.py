"""The transform that a recipe's build is made of: group by key, and call a plain function for each key."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.transforms.window import GlobalWindows

from tsllm.pipelines.transforms.calls import COUNTER, NAMESPACE, Call, Message

_PAIRS = beam.typehints.KV[int, bytes]


class Executor(Protocol):
    """Makes the calls of a step. It travels with the graph."""

    gathers: bool  # whether it wants all of a bundle's calls at once, to spread them over processes

    def run(self, title: str, calls: Sequence[Call]) -> Iterable[Message]: ...


class Step(beam.PTransform):  # type: ignore[misc]
    """Calls `function(context, values, *sides)` with all the values that its inputs have for a key.

    The function yields `(output, key, value)`, and the step gives a collection for each of `outputs`. Values travel
    pickled, so a runner needs no coder for them, and the launcher of a local build never opens them.
    """

    def __init__(
        self,
        title: str,
        function: Callable[..., Any],
        executor: Executor,
        outputs: Sequence[str] = (),
        sides: Sequence[Any] = (),
        grouped: bool = True,
    ) -> None:
        super().__init__(title)
        self._calling = _Calling(title, function, executor, grouped)
        self._outputs, self._sides, self._grouped = outputs, sides, grouped

    def expand(self, inputs):  # type: ignore[no-untyped-def]  # Beam would take an annotation for a coder
        pairs = inputs[0] if len(inputs) == 1 else inputs | beam.Flatten()
        if self._grouped:
            pairs |= beam.GroupByKey()
        call = beam.ParDo(self._calling, *map(beam.pvalue.AsList, self._sides))
        tagged = pairs | "Call" >> call.with_outputs(*self._outputs)
        for output in self._outputs:
            tagged[output].element_type = _PAIRS
        return tuple(tagged[output] for output in self._outputs)


class _Calling(beam.DoFn):  # type: ignore[misc]
    def __init__(self, title: str, function: Callable[..., Any], executor: Executor, grouped: bool) -> None:
        self._title, self._function, self._executor, self._grouped = title, function, executor, grouped

    def __dir__(self) -> Iterable[str]:
        """Beam searches every listed method for state and timers, eight times a step. There are none to find."""
        return vars(self)

    def start_bundle(self):  # type: ignore[no-untyped-def]
        self._waiting: list[Call] = []

    def process(self, element, *sides):  # type: ignore[no-untyped-def]
        values = list(element[1]) if self._grouped else [element[1]] if element else []
        call = Call(self._function, values, [[value for _, value in side] for side in sides])
        if self._executor.gathers:
            self._waiting.append(call)
            return
        for output, pair in self._run([call]):
            yield beam.pvalue.TaggedOutput(output, pair)

    def finish_bundle(self):  # type: ignore[no-untyped-def]
        waiting, self._waiting = self._waiting, []
        for output, pair in self._run(waiting) if waiting else ():
            yield beam.pvalue.TaggedOutput(output, GlobalWindows.windowed_value(pair))

    def _run(self, calls: Sequence[Call]) -> Iterable[tuple[str, tuple[int, bytes]]]:
        for output, key, value in self._executor.run(self._title, calls):
            if output == COUNTER:
                Metrics.counter(NAMESPACE, value.decode()).inc(key)
            else:
                yield output, (key, value)
