"""ECG-QA's JSON files."""

import codecs
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, NamedTuple

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict
from upath import UPath

from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.record import SET_SEPARATOR, Question
from tsllm.sources.file_sets import naming

QUESTION_TYPES = (
    *("single-verify", "single-choose", "single-query"),
    *("comparison_consecutive-verify", "comparison_consecutive-query"),
    *("comparison_irrelevant-verify", "comparison_irrelevant-query"),
)
# Old releases have no level for the version, or one file for each split. The mapping script's output has no wording.
FILE_PATH = re.compile(
    r"(?:/(?P<version>ptbxl|mimic-iv-ecg))?(?:/(?P<wording>template|paraphrased))?"
    r"/(?P<split>train|valid|test)(?:/[0-9]+)?\.json$"
)


class _Entry(TypedDict):
    sample_id: int
    template_id: int
    question_type: str
    attribute_type: str
    question: Annotated[str, Field(min_length=1)]
    answer: Annotated[list[str], Field(min_length=1)]
    ecg_id: Annotated[list[Annotated[int, Field(ge=0, lt=2**63)]], Field(min_length=1, max_length=2)]


_ENTRIES = TypeAdapter(list[_Entry])


class Sample(NamedTuple):
    """One question with its answer. It is kept small because a worker holds a whole split."""

    sample_id: int
    template_id: int
    question_type: str
    attribute_type: str
    text: str
    answer: str

    def question(self) -> Question:
        facts = {
            "answers": self.answer.split(SET_SEPARATOR),
            "question_type": self.question_type,
            "attribute_type": self.attribute_type,
            "template_id": self.template_id,
            "sample_id": self.sample_id,
        }
        return Question(self.text, self.answer, not self.question_type.endswith("-verify"), facts)


Group = tuple[tuple[int, ...], list[Sample]]


@lru_cache(maxsize=3)
def grouped_by_ecg(files: tuple[UPath, ...], types: Sequence[str], _stamp: str) -> list[Group]:
    """The questions on each ECG and on each ordered pair.

    The files go by template, so the questions on one ECG are scattered over all of them. Brought together, they
    cost one reading of the signal, and its copies in a shard compress to almost nothing.
    """
    groups: dict[tuple[int, ...], list[Sample]] = defaultdict(list)
    seen: dict[int, UPath] = {}
    for file in files:
        with naming(file):
            for entry in _entries(file):
                if entry["sample_id"] in seen:
                    other = seen[entry["sample_id"]].name
                    raise UserError(f"sample_id {entry['sample_id']} is already in {other}. Remove the copy.")
                seen[entry["sample_id"]] = file
                if entry["question_type"] not in QUESTION_TYPES:
                    raise UserError(f"{excerpt(entry['question_type'])} is not one of ECG-QA's question types.")
                if entry["question_type"] in types:
                    groups[tuple(entry["ecg_id"])].append(_sample(entry))
    return [(ids, sorted(samples)) for ids, samples in sorted(groups.items())]


def _entries(file: UPath) -> list[_Entry]:
    try:
        return _ENTRIES.validate_json(file.read_bytes().removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        first = error.errors()[0]
        if len(first["loc"]) < 2:
            raise UserError(f"it is cut short, or is not a list of questions ({first['msg']}).") from error
        index, key = first["loc"][:2]
        raise UserError(f"question {int(index) + 1}, key {key!r}: {first['msg']}.") from error


def _sample(entry: _Entry) -> Sample:
    # The order of an answer means nothing, and differs between the two wordings.
    answer = SET_SEPARATOR.join(sorted({_renamed(member) for member in entry["answer"]}))
    texts = entry["question_type"], entry["attribute_type"], _renamed(entry["question"]), answer
    return Sample(entry["sample_id"], entry["template_id"], *map(sys.intern, texts))


def _renamed(text: str) -> str:
    """Releases before 1.0.2 have another name for one answer."""
    return text.replace("late stage of myocardial", "old stage of myocardial")
