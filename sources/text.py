"""Text without series, which keeps a model's language intact: FineWeb-Edu and SmolTalk."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

from tsllm.schemas.errors import UserError, excerpt, listing
from tsllm.schemas.example import Message
from tsllm.schemas.record import Record
from tsllm.sources.base import About, Chunk, FileSource, Selection, refuse_duplicates
from tsllm.sources.parquet_rows import batches, row_ranges
from tsllm.sources.split_names import split_in
from tsllm.sources.splits import OfficialSplit, SplitRule

_ROLES = ("system", "user", "assistant")
_OPENING = 256  # characters; a page that was crawled twice seldom differs in them


class ParquetText(FileSource, Selection):
    """The base of text sources that have a folder of Parquet files for each subset."""

    kind: ClassVar[str]
    column: ClassVar[str]

    def inputs(self) -> list[Chunk]:
        files = self.files(lambda name: name.lower().endswith(".parquet"), ".parquet file")
        chosen = self.select([Chunk(self.file(file).parent.name, file) for file in files])
        subsets = self.distinct(list(dict.fromkeys(chunk.dataset for chunk in chosen)))
        chosen = [
            replace(chunk, dataset=f"{self.kind}/{chunk.dataset}") for chunk in chosen if chunk.dataset in subsets
        ]
        refuse_duplicates((f"{chunk.dataset}/{self.file_of(chunk).name}", self.file_of(chunk)) for chunk in chosen)
        return chosen

    @abstractmethod
    def distinct(self, subsets: list[str]) -> list[str]:
        """The subsets to read, so that no row comes twice."""

    @abstractmethod
    def record(self, chunk: Chunk, name: str, cell: Any) -> Record: ...

    def scan(self, whole: Chunk) -> list[Chunk]:
        return [
            replace(whole, start=a, stop=b, size=size) for a, b, size in row_ranges(self.file_of(whole), self.column)
        ]

    def read(self, chunk: Chunk) -> Iterator[Record]:
        file = self.file_of(chunk)
        prefix = f"{chunk.dataset}/{file.stem}"
        for first, batch in batches(file, [self.column], chunk.start, chunk.stop):
            for row, cell in enumerate(batch[self.column].to_pylist(), first):
                try:
                    yield self.record(chunk, f"{prefix}#{row}", cell)
                except UserError as error:
                    raise UserError(f"row {row + 1}: {error}") from error

    def entity(self, text: str) -> str:
        return f"{self.kind}:{hashlib.sha256(text.encode()).hexdigest()[:16]}"


class FinewebEdu(ParquetText):
    """Reads FineWeb-Edu's web pages. A page's first 256 characters decide its split."""

    about = About(
        "FineWeb-Edu: educational web pages (Parquet)",
        "ODC-By 1.0; Common Crawl's terms of use also apply",
        "Penedo et al. (2024), The FineWeb Datasets: Decanting the Web for the Finest Text Data at Scale",
        "https://huggingface.co/datasets/HuggingFaceFW/fineweb-edu",
        terms="open",
        domain="Text",
    )
    kind = "fineweb_edu"
    column = "text"

    def distinct(self, subsets: list[str]) -> list[str]:
        if len(subsets) > 1 and any(name.endswith("BT") for name in subsets):
            raise UserError(
                f"{self.path} holds {listing(subsets)}, but a sample repeats pages of the others. "
                "Choose with the option `include`."
            )
        return subsets

    def record(self, chunk: Chunk, name: str, cell: Any) -> Record:
        if not isinstance(cell, str | None):
            raise UserError(f"text is {excerpt(cell)}, not text.")
        text = cell or ""
        entity = self.entity(text[:_OPENING])
        messages = (Message("user", [text]),) if text.strip() else ()
        return Record(name, chunk.dataset, [], self.split.of_entity(entity), entities=(entity,), messages=messages)

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return SplitRule("document", self.split)


class Smoltalk(ParquetText):
    """Reads SmolTalk's conversations. One without an answer is dropped."""

    about = About(
        "SmolTalk: model-written conversations (Parquet)",
        "Apache-2.0 for its new subsets; the others keep their own licences",
        "Ben Allal et al. (2025), SmolLM2: When Smol Goes Big",
        "https://huggingface.co/datasets/HuggingFaceTB/smoltalk",
        domain="Text",
    )
    kind = "smoltalk"
    column = "messages"

    def distinct(self, subsets: list[str]) -> list[str]:
        """`all` repeats the others, and so also those that `exclude` names."""
        if "all" not in subsets:
            return subsets
        if not self.exclude:
            return ["all"]
        if subsets == ["all"]:
            raise UserError(f"exclude: {self.path} has only `all` left, which repeats {self.exclude[0]}.")
        return [name for name in subsets if name != "all"]

    def record(self, chunk: Chunk, name: str, cell: Any) -> Record:
        try:
            turns = [(turn["role"], turn["content"] or "") for turn in cell or []]
            asked = "\0".join(content for role, content in turns if role == "user")
            answered = any(content.strip() for role, content in turns if role == "assistant")
        except (KeyError, TypeError, AttributeError):
            raise UserError(f"messages is {excerpt(cell)}, not a list of roles with their text.") from None
        if strange := [role for role, _ in turns if role not in _ROLES]:
            raise UserError(f"the role {excerpt(strange[0])} is none of {listing(_ROLES)}.")
        said = tuple(Message(role, [content]) for role, content in turns if content)
        entity = self.entity(asked)
        split = chunk.facts["split"] or self.split.of_entity(entity)
        return Record(name, chunk.dataset, [], split, entities=(entity,), messages=said if answered else ())

    def scan(self, whole: Chunk) -> list[Chunk]:
        found = split_in(self.file_of(whole).stem)
        return super().scan(replace(whole, facts={"split": found and found.split}))

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return OfficialSplit() if chunk.facts["split"] else SplitRule("conversation", self.split)
