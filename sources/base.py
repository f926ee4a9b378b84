"""What every source provides. A build calls `inputs`, `scan`, `settle` and `read`, in that order."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any, ClassVar, Self

from pydantic import field_validator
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
    summary: str
    licence: str
    citation: str = ""
    url: str = ""
    terms: Terms = "unknown"
    credentialed: bool = False  # given only to named people, so it must not go to a third party's LLM unasked
    domain: str = "Multi-domain"


@dataclass(frozen=True)
class Chunk:
    """A range of one file that a worker can read alone. It is cached as JSON."""

    dataset: str
    file: str | None = None  # relative to the source's folder
    start: int = 0
    stop: int = 0
    size: int = 0  # about how many bytes reading it takes
    facts: dict[str, Any] = field(default_factory=dict)  # all else that `read` needs
    dropped: dict[str, int] = field(default_factory=dict)  # what the reader leaves out, by reason


class Source(Options):
    about: ClassVar[About] = About("", "Not stated")
    path_options: ClassVar[tuple[str, ...]] = ("path",)  # relative to the recipe, and in no fingerprint
    generated: ClassVar[bool] = False  # each series is a draw of its own, so none is searched for copies
    shares_clock: ClassVar[bool] = False  # its series are cut at one moment, which the manifest records
    holds_examples: ClassVar[bool] = False  # its records are finished rows, which it compares with each other itself

    description: str | None = None
    licence: str | None = None
    citation: str | None = None
    terms: Terms | None = None
    domain: str | None = None
    split: Shares = Shares()

    def provenance(self) -> About:
        """`about`, with what the recipe says. A recipe cannot lift a restriction."""
        about = self.about
        terms = about.terms if about.terms == "restricted" else self.terms or about.terms
        licence, citation = self.licence or about.licence, self.citation or about.citation
        return replace(about, licence=licence, citation=citation, terms=terms, domain=self.domain or about.domain)

    def notices(self) -> list[str]:
        """Choices that the manifest must record, such as training on a benchmark's test labels."""
        return []

    def inherited(self) -> dict[str, Any]:
        """Fields of the manifest's part that come with the data, in place of those that the build finds."""
        return {}

    @classmethod
    def defaults(cls, seed: int, examples: int | None) -> dict[str, Any]:
        """Options that follow from the rest of a recipe, unless the user sets them."""
        return {}

    @abstractmethod
    def inputs(self) -> list[Chunk]:
        """A chunk for each file, in a fixed order. This runs on the launcher, so it only lists."""

    def scan(self, whole: Chunk) -> list[Chunk]:
        """Look through one input: cut it into ranges, and note what other inputs need to know."""
        return [whole]

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        """Fix what crosses files, such as a dataset's classes or its cut-off."""
        return chunks

    @abstractmethod
    def read(self, chunk: Chunk) -> Iterator[Record]: ...

    def split_rule(self, chunk: Chunk) -> SplitRule:
        """How the chunk is split. Parts on one file must agree on it."""
        return SplitRule("time", self.split)

    def indexed_shingles(self, chunk: Chunk) -> int:
        """How many shingles of each series a build indexes, to find its copies. More survive more rounding."""
        return 32

    def inferred(self, chunk: Chunk) -> dict[str, Any]:
        """What the reader worked out about the chunk's file, as JSON values. The manifest stores it."""
        return {}

    def origin(self, chunk: Chunk) -> str:
        """Names the data, in the same way for every part that reads it."""
        file = self.file_of(chunk)
        return chunk.dataset if file is None else str(file.resolve() if is_local(file) else file)

    def align(self, others: Sequence["Source"]) -> Self:
        """A copy that splits the way the recipe's other sources do, where it reads the same files."""
        return self

    def file_of(self, chunk: Chunk) -> UPath | None:
        return None

    @contextmanager
    def reading(self, chunk: Chunk) -> Iterator[None]:
        """Puts the file's name before any error, so that a reader needs to say only the row and the cause."""
        with located(self.file_of(chunk) or chunk.dataset), file_errors("read it"):
            yield

    def chunks_of(self, whole: Chunk) -> list[Chunk]:
        with self.reading(whole):
            return self.scan(whole)

    def records_of(self, chunk: Chunk) -> Iterator[Record]:
        with self.reading(chunk):
            for record in self.read(chunk):
                record.description = self.description or record.description
                yield record

    def batches_of(self, chunk: Chunk) -> Iterator[Batch]:
        """The same records, in columns. A source that stores columns overrides this."""
        return in_batches(self.records_of(chunk))

    def test_records_of(self, chunk: Chunk) -> Iterator[Record]:
        """What a hold-out protects: all of a source, but only the test cases where it brings its own split."""
        is_official = isinstance(self.split_rule(chunk), OfficialSplit)
        return (record for record in self.records_of(chunk) if not is_official or record.split in (None, "test"))

    def chunks(self) -> list[Chunk]:
        """Scanned in this process."""
        return self.settle([chunk for whole in self.inputs() for chunk in self.chunks_of(whole)])

    def records(self) -> Iterator[Record]:
        for chunk in self.chunks():
            yield from self.records_of(chunk)


class FileSource(Source):
    """A source that reads the file or the folder at `path`."""

    path: str

    @field_validator("path")
    @classmethod
    def _absolute(cls, path: str) -> str:
        return str(locate(path))

    @property
    def location(self) -> UPath:
        return locate(self.path)

    def files(self, wanted: Callable[[str], bool], what: str) -> list[str]:
        """Relative names of the wanted files. Where `path` is itself a file, its name is the empty string."""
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
        return self.location / name if name else self.location

    def file_of(self, chunk: Chunk) -> UPath:
        return self.file(chunk.file)


class Selection(Options):
    """For sources of several datasets: which of them to read, by name or with `*`."""

    include: Names = ()
    exclude: Names = ()

    def select(self, inputs: list[Chunk]) -> list[Chunk]:
        names = list(dict.fromkeys(chunk.dataset for chunk in inputs))

        kept = {name for pattern in self.include or ["*"] for name in datasets_named(pattern, names, "include")}
        kept -= {name for pattern in self.exclude for name in datasets_named(pattern, names, "exclude")}
        return [chunk for chunk in inputs if chunk.dataset in kept]


def datasets_named(pattern: str, names: Collection[str], option: str) -> list[str]:
    """Those that a name, a folder or a pattern matches. None is an error: a misspelt exclusion lets test data in."""
    if found := [name for name in names if fnmatchcase(name, pattern) or name.startswith(f"{pattern}/")]:
        return found
    raise UserError(f"{option}: no dataset is named {pattern!r}. {suggest(pattern, names)}")


def refuse_twins(named: Iterable[tuple[str, UPath]]) -> None:
    """Each file comes with the name of what it holds."""
    seen: dict[str, UPath] = {}
    for name, file in named:
        if seen.setdefault(name, file) != file:
            raise UserError(f"{seen[name]} and {file} are both {name!r}, which would count it twice. Remove one.")
