"""What everything that can be scored provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from tsllm.evaluation.queries import Prediction
from tsllm.schemas.checkpoint import History


class Predictor(ABC):
    takes: ClassVar[tuple[type, ...]]  # the kinds of query that it can answer
    is_pretrained = True  # so it may have seen a benchmark's data

    def __init__(self, name: str) -> None:
        self.name = name
        self.identity: str | None = None  # changes when its answers would; without one, a run keeps no journal
        self.history: History | None = None
        self.is_third_party = False

    @abstractmethod
    def predict(self, queries: Sequence[Any]) -> Sequence[Prediction]:
        """One for each query, in order. All the queries of a call are of one kind."""

    def close(self) -> None:
        return None
