"""The rules that divide data into training, validation and test splits."""

import hashlib
import math
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field, model_validator

from tsllm.schemas.example import SPLITS, Split
from tsllm.schemas.options import Options


class Shares(Options):
    """The shares of the three splits, which add up to 1."""

    train: float = Field(0.8, ge=0, le=1, description="The training share.")
    validation: float = Field(0.1, ge=0, le=1, description="The validation share.")
    test: float = Field(0.1, ge=0, le=1, description="The test share.")

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, given: Any) -> Any:
        if isinstance(given, list | tuple):
            if len(given) != len(SPLITS):
                raise ValueError("give three shares, such as [0.8, 0.1, 0.1].")
            return dict(zip(SPLITS, given, strict=True))
        return given

    @model_validator(mode="after")
    def _add_up(self) -> Self:
        if not math.isclose(self.train + self.validation + self.test, 1):
            raise ValueError(f"the shares of train, validation and test ({self}) must add up to 1.")
        return self

    def __str__(self) -> str:
        return f"{self.train:g}/{self.validation:g}/{self.test:g}"

    def cuts(self, length: int) -> tuple[int, int]:
        """Returns the steps at which validation and test begin in a series of this length."""
        # In binary 0.7 + 0.1 falls short of 0.8, which would move a cut by one step.
        validation = int(length * self.train + 1e-6)
        if 0 < self.validation < self.test:  # as the long-horizon benchmarks round their 7:1:2
            return validation, length - int(length * self.test + 1e-6)
        return validation, int(length * (self.train + self.validation) + 1e-6)

    def of_entity(self, entity: str) -> Split:
        """Hashes a name into a split, so an entity keeps its split across parts, seeds and new data."""
        position = int.from_bytes(hashlib.sha256(entity.encode()).digest()[:6]) / 2**48
        if position < self.train:
            return "train"
        return "validation" if position < self.train + self.validation else "test"


def cuts_before_end(length: int, validation_from: int, test_from: int) -> tuple[int, int]:
    """Returns the cuts of a split that is counted back from the end of each series."""
    return max(length - validation_from, 0), max(length - test_from, 0)


@dataclass(frozen=True)
class SplitRule:
    """How a source assigns its data to splits. Parts that read one file must have equal rules."""

    by: str  # what decides, such as "time" or "participant"
    at: Shares | str | None = None  # the shares, or the cut-offs in words

    def __str__(self) -> str:
        return f"by {self.by}, {self.at}" if self.at else f"by {self.by}"


@dataclass(frozen=True)
class OfficialSplit(SplitRule):
    """The data names its own splits. A hold-out then protects only its test cases, and otherwise everything."""

    by: str = "its publisher"
