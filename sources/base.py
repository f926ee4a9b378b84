"""The base classes of all sources."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any, ClassVar, Self

from pydantic import Field, field_validator
from upath import UPath

from tsllm.schemas.errors import UserError, file_errors, located, suggest
from tsllm.schemas.options import Names, Options, Terms
from tsllm.schemas.record import Record
from tsllm.schemas.storage import is_local, list_files, locate, require_utf8_name
from tsllm.sources.batches import Batch, in_batches
from tsllm.sources.splits import OfficialSplit, Shares, SplitRule

CHUNK_BYTES = 16 << 20


@dataclass(frozen=True)
class About:
    """Says what a dataset is, how to cite it, and whether it may be passed on."""

    summary: str
    licence: str
    citation: str = ""
    url: str = ""
    terms: Terms = "unknown"
    credentialed: bool = False  # given only to named people, so it must not go to a third party's LLM unasked
    domain: str = "Multi-domain"


@dataclass(frozen=True)
class Chunk:
    """A part of a source, such as a range of a file, that one worker can read alone. It is cached as JSON."""

    dataset: str
    file: str | None = None  # relative to the source's folder
    start: int = 0
    stop: int = 0
    size: int = 0  # about how many bytes reading it takes
    facts: dict[str, Any] = field(default_factory=dict)  # all else that `read` needs
    dropped: dict[str, int] = field(default_factory=dict)  # what the reader leaves out, by reason


class Source(Options):
    """Reads a dataset and yields its records. A subclass's pydantic fields are its options in a recipe.

    A build calls `inputs` to list the files, `scan` to cut each into chunks, `settle` to combine what the scans found,
    and `read` to get each chunk's records. A new source needs only `inputs` and `read`. Workers run `scan` and `read`,
    so anything that `read` needs must be in the options or in the chunk.
    """

    about: ClassVar[About] = About("", "Not stated")
    path_options: ClassVar[tuple[str, ...]] = ("path",)  # relative to the recipe, and in no fingerprint
    generated: ClassVar[bool] = False  # its series are generated independently, so none is searched for copies
    shares_clock: ClassVar[bool] = False  # its series are cut at one moment, which the manifest records
    holds_examples: ClassVar[bool] = False  # its records are finished rows, which it compares with each other itself

    description: str | None = Field(None, description="A sentence about the data, which prompts may show.")
    licence: str | None = Field(None, description="Replaces the licence in the manifest and dataset card.")
    citation: str | None = Field(None, description="Replaces the citation there.")
    terms: Terms | None = Field(None, description="Whether the data may be passed on. A restriction cannot be lifted.")
    domain: str | None = Field(None, description="The data's field, for the report.")
    split: Shares = Field(Shares(), description="Three shares, as a list or by name, where no official split exists.")

    def provenance(self) -> About:
        """Returns `about` with the recipe's overrides. A recipe cannot lift a restriction."""
        about = self.about
        terms = about.terms if about.terms == "restricted" else self.terms or about.terms
        licence, citation = self.licence or about.licence, self.citation or about.citation
        return replace(about, licence=licence, citation=citation, terms=terms, domain=self.domain or about.domain)

    def notices(self) -> list[str]:
        """Lists choices that the manifest must record, such as training on a benchmark's test labels."""
        return []

    def inherited(self) -> dict[str, Any]:
        """Returns fields of the manifest's part that come with the data and replace those that the build finds."""
        return {}

    @classmethod
    def defaults(cls, seed: int, examples: int | None) -> dict[str, Any]:
        """Returns option values that follow from the rest of the recipe. Those that the user sets win."""
        return {}

    @abstractmethod
    def inputs(self) -> list[Chunk]:
        """Lists one chunk for each file, in a fixed order. It runs in the launching process, so it reads no data."""

    def scan(self, whole: Chunk) -> list[Chunk]:
        """Cuts one input into chunks, and records in their `facts` what `settle` and `read` need."""
        return [whole]

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        """Decides what depends on several files, such as a dataset's classes or its cut-off dates."""
        return chunks

    @abstractmethod
    def read(self, chunk: Chunk) -> Iterator[Record]:
        """Yields the chunk's records, in the same order on every call. Bad input raises `UserError`."""

    def split_rule(self, chunk: Chunk) -> SplitRule:
        """Says how the chunk is split. Parts that read the same file must agree on it."""
        return SplitRule("time", self.split)

    def indexed_shingles(self, chunk: Chunk) -> int:
        """Says how many shingles of each series to index. With more, copies are found despite more rounding."""
        return 32

    def inferred(self, chunk: Chunk) -> dict[str, Any]:
        """Returns what the reader inferred about the chunk's file, as JSON values for the manifest."""
        return {}

    def origin(self, chunk: Chunk) -> str:
        """Returns a name for the chunk's data that is the same in every part that reads it."""
        file = self.file_of(chunk)
        return chunk.dataset if file is None else str(file.resolve() if is_local(file) else file)

    def align(self, others: Sequence["Source"]) -> Self:
        """Returns a copy that splits its files as the recipe's other sources of those files do."""
        return self

    def file_of(self, chunk: Chunk) -> UPath | None:
        """Returns the chunk's file, or None if the source reads no files."""
        return None

    @contextmanager
    def reading(self, chunk: Chunk) -> Iterator[None]:
        """Puts the file's name before any error, so that a reader needs to say only the row and the cause."""
        with located(self.file_of(chunk) or chunk.dataset), file_errors("read it"):
            yield

    def chunks_of(self, whole: Chunk) -> list[Chunk]:
        """Calls `scan`, and adds the file's name to any error."""
        with self.reading(whole):
            return self.scan(whole)

    def records_of(self, chunk: Chunk) -> Iterator[Record]:
        """Calls `read`, adds the file's name to any error, and applies the option `description`."""
        with self.reading(chunk):
            for record in self.read(chunk):
                record.description = self.description or record.description
                yield record

    def batches_of(self, chunk: Chunk) -> Iterator[Batch]:
        """Yields the chunk's records in columnar batches. A source that stores columns overrides this."""
        return in_batches(self.records_of(chunk))

    def test_records_of(self, chunk: Chunk) -> Iterator[Record]:
        """Yields what a hold-out protects: the test data of an official split, and otherwise every record."""
        is_official = isinstance(self.split_rule(chunk), OfficialSplit)
        return (record for record in self.records_of(chunk) if not is_official or record.split in (None, "test"))

    def chunks(self) -> list[Chunk]:
        """Lists, scans and settles all inputs in this process."""
        return self.settle([chunk for whole in self.inputs() for chunk in self.chunks_of(whole)])

    def records(self, dropped: Counter[str] | None = None) -> Iterator[Record]:
        """Yields every record, reading in this process. `dropped` counts what is left out of no single record."""
        for chunk in count_dropped(self.chunks(), dropped):
            yield from self.records_of(chunk)


def count_dropped(chunks: list[Chunk], dropped: Counter[str] | None) -> list[Chunk]:
    """Adds to `dropped` what the chunks leave out, and returns them."""
    if dropped is not None:
        for chunk in chunks:
            dropped.update(chunk.dropped)
    return chunks


class GeneratedSource(Source):
    """A source that generates `count` independent series from `seed`, which the recipe supplies by default."""

    generated: ClassVar[bool] = True

    @classmethod
    def defaults(cls, seed: int, examples: int | None) -> dict[str, Any]:
        return {"seed": seed} | ({"count": examples} if examples else {})

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return SplitRule("series", self.split)


class FileSource(Source):
    """A source that reads the file or the folder at `path`."""

    path: str = Field(description="A file, folder or URL.")

    @field_validator("path")
    @classmethod
    def _absolute(cls, path: str) -> str:
        return str(locate(path))

    @property
    def location(self) -> UPath:
        return locate(self.path)

    def dataset_root(self) -> str:
        """Returns a name that is the same for all sources that read parts of one stored dataset."""
        return self.path

    def files(self, wanted: Callable[[str], bool], what: str) -> list[str]:
        """Lists the wanted files, relative to `path`. If `path` is itself a file, its name is the empty string.

        `what` describes the files for the error that is raised if there are none.
        """
        location = self.location
        with file_errors(f"open {location}"):
            if not location.exists():
                raise UserError(f"{location} does not exist.")
            if location.is_file():
                return [""]
        names = [name for name in list_files(location) if wanted(name) and "__MACOSX/" not in name]
        if not names:
            raise UserError(f"{location} holds no {what}.")
        for name in names:
            require_utf8_name(f"{location}/{name}")
        return names

    def file(self, name: str | None) -> UPath:
        """Returns the location of a file that `files` listed."""
        return self.location / name if name else self.location

    def file_of(self, chunk: Chunk) -> UPath:
        return self.file(chunk.file)


class Selection(Options):
    """Adds the options `include` and `exclude` to a source of several datasets."""

    include: Names = Field((), description="Only these datasets. `*` matches anything.")
    exclude: Names = Field((), description="Datasets to leave out.")

    def select(self, inputs: list[Chunk]) -> list[Chunk]:
        """Keeps the inputs whose dataset is included and not excluded."""
        names = list(dict.fromkeys(chunk.dataset for chunk in inputs))

        kept = {name for pattern in self.include or ["*"] for name in datasets_named(pattern, names, "include")}
        kept -= {name for pattern in self.exclude for name in datasets_named(pattern, names, "exclude")}
        return [chunk for chunk in inputs if chunk.dataset in kept]


def datasets_named(pattern: str, names: Collection[str], option: str) -> list[str]:
    """Returns the names that match a name, a folder or a pattern.

    It is an error if none does, because a misspelt exclusion would let test data in.
    """
    if found := [name for name in names if fnmatchcase(name, pattern) or name.startswith(f"{pattern}/")]:
        return found
    raise UserError(f"{option}: no dataset is named {pattern!r}. {suggest(pattern, names)}")


def refuse_duplicates(named: Iterable[tuple[str, UPath]]) -> None:
    """Raises an error if two files hold the same thing. Each file is paired with the name of what it holds."""
    seen: dict[str, UPath] = {}
    for name, file in named:
        if seen.setdefault(name, file) != file:
            raise UserError(f"{seen[name]} and {file} are both {name!r}, which would count it twice. Remove one.")
