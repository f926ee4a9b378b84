"""TRUCE: series of 12 steps with captions that people wrote, as questions that ask which caption fits."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Channel, Question, Record
from tsllm.schemas.storage import decode
from tsllm.sources.base import About, Chunk, refuse_duplicates
from tsllm.sources.exams import Exam
from tsllm.sources.split_names import SPLIT_WORDS

_FILE = re.compile(r"(?:^|/)(pilot13final|pilot16b)(train|val|test)\.json$")
_DATASETS = {"pilot13final": "truce/synthetic", "pilot16b": "truce/stock"}
_STEPS = 12
_OPTIONS = 4
_CANDIDATES = 16  # for each place in a group; the one that is least like the group takes it


class _Row(BaseModel):
    series: list[FiniteFloat] = Field(min_length=_STEPS, max_length=_STEPS)
    annotations: list[str | tuple[str]]  # the synthetic files wrap each caption in a list


_ROWS = TypeAdapter(dict[str, _Row])


class _Caption(NamedTuple):
    series: str  # its key in the file
    text: str
    shape: Floats  # the series, centred and of length 1, so that a dot product is a correlation


class Truce(Exam):
    """Reads the publisher's files in their official splits, with a question for each caption.

    Captions are dealt into groups of four whose series differ in shape. Each series of a group is asked with the same
    four options in the same order, so a model that ignores the series gets exactly a quarter right.
    """

    about = About(
        "TRUCE: short synthetic and stock series, with captions that people wrote (JSON)",
        "Apache-2.0",
        "Jhamtani and Berg-Kirkpatrick (2021), Truth-Conditional Captioning of Time Series Data",
        "https://github.com/harsh19/TRUCE",
        terms="open",
    )

    listed: bool = Field(
        True, description="Whether a question lists its options. If not, a model need not have learnt to copy them."
    )

    def inputs(self) -> list[Chunk]:
        chunks, expected = [], "TRUCE file, such as pilot16bval.json"
        for name in self.files(lambda name: bool(_FILE.search(name)), expected):
            if not (found := _FILE.search(name or self.location.name)):
                raise UserError(f"{self.location}: the name gives the split, so keep that of the {expected}.")
            chunks.append(Chunk(_DATASETS[found[1]], name, facts={"split": SPLIT_WORDS[found[2]]}))
        refuse_duplicates((f"{chunk.dataset}/{chunk.facts['split']}", self.file_of(chunk)) for chunk in chunks)
        return chunks

    def read(self, chunk: Chunk) -> Iterator[Record]:
        rows = self._parse(chunk)
        captions = {key: _captions(key, row) for key, row in rows.items()}
        questions: dict[str, list[Question]] = defaultdict(list)
        for group in _groups([caption for own in captions.values() for caption in own]):
            for place, caption in enumerate(group):
                questions[caption.series].append(_question(group, place, self.listed))
        for key, row in rows.items():
            dropped = Counter(
                {
                    "captions without words": len(row.annotations) - len(captions[key]),
                    "captions left over from the groups of four": len(captions[key]) - len(questions[key]),
                }
            )
            yield Record(
                f"{chunk.dataset}/{chunk.facts['split']}/{key}",
                chunk.dataset,
                [Channel("Series", np.array(row.series))],
                split=chunk.facts["split"],
                # The synthetic files repeat some series across splits. One name for them keeps those out of training.
                entities=(f"truce/{_digest(row.series)}",),
                questions=tuple(questions[key]),
                facts={"captions": [caption.text for caption in captions[key]]},
                dropped=dict(+dropped),
            )

    def _parse(self, chunk: Chunk) -> dict[str, _Row]:
        try:
            rows = _ROWS.validate_json(decode(self.file_of(chunk).read_bytes(), "it"))
        except ValidationError as error:
            first = error.errors()[0]
            problem = ": ".join([*map(str, first["loc"][:2]), first["msg"]])
            raise UserError(f"{problem}. Is this TRUCE's file, and whole?") from error
        if not rows:
            raise UserError("the file holds no series. Download it again.")
        return rows


def _captions(key: str, row: _Row) -> list[_Caption]:
    """Each is put on one line. An empty answer is `{}` in the files."""
    centred = np.array(row.series) - np.mean(row.series)
    shape = centred / (np.linalg.norm(centred) or 1.0)
    texts = (" ".join((one if isinstance(one, str) else one[0]).split()) for one in row.annotations)
    return [_Caption(key, text, shape) for text in texts if _words(text)]


def _groups(captions: Sequence[_Caption]) -> Iterator[list[_Caption]]:
    """Captions are vague, so those of similar series would fit each other's. Each caption is in one group at most."""
    waiting = sorted(captions, key=lambda caption: _digest(caption.series, caption.text))
    while waiting:
        group = [waiting.pop()]
        while len(group) < _OPTIONS and (place := _least_similar(waiting, group)) is not None:
            group.append(waiting.pop(place))
        if len(group) == _OPTIONS:
            yield sorted(group, key=lambda caption: _digest("order", caption.series, caption.text))


def _least_similar(waiting: Sequence[_Caption], group: Sequence[_Caption]) -> int | None:
    """The place of the next member, among the last few captions whose series and words the group lacks."""
    series, words = {member.series for member in group}, {_words(member.text) for member in group}
    similarity: dict[int, float] = {}
    for place in reversed(range(len(waiting))):
        caption = waiting[place]
        if caption.series not in series and _words(caption.text) not in words:
            # Rounding keeps a tie a tie on every machine.
            similarity[place] = round(max(float(caption.shape @ member.shape) for member in group), 6)
            if len(similarity) == _CANDIDATES:
                break
    return min(similarity, key=similarity.__getitem__, default=None)


def _question(group: Sequence[_Caption], right: int, listed: bool) -> Question:
    options, letter = [caption.text for caption in group], ascii_uppercase[right]
    lines = [f"{own}. {option}" for own, option in zip(ascii_uppercase, options, strict=False)]
    listing = "\n".join(["Which caption fits the series?", *lines, "Reply with the right option and its letter."])
    text = listing if listed else "Write a caption."
    return Question(text, f"{options[right]} ({letter})", facts={"options": options, "letter": letter})


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text.lower()))


def _digest(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:16]
