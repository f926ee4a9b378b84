"""One call of a step's function. It needs no Beam, so that the processes of a local build do not import it."""

import pickle
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

NAMESPACE = "tsllm"  # of Beam's counters
COUNTER = "counter"  # the output whose keys are added to the Beam counter that its values name

Output = tuple[str, int, Any]  # the output's name, a key and a value
Message = tuple[str, int, bytes]  # the same, as it travels


class Call(NamedTuple):
    """A step's function with the pickled values of one key and its side inputs."""

    function: Callable[..., Iterator[Output]]
    values: list[bytes]
    sides: list[list[bytes]]

    def run(self, context: object) -> Iterator[Message]:
        values, *sides = (list(map(pickle.loads, pickled)) for pickled in (self.values, *self.sides))
        for output, key, value in self.function(context, values, *sides):
            yield output, key, value.encode() if output == COUNTER else pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
