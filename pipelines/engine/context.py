"""What every step of a build knows, and the chunk that the steps pass on."""

import json
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from tsllm.pipelines.engine.fingerprints import code_fingerprint, fingerprint, source_fingerprint, task_fingerprint
from tsllm.pipelines.leakage.exclusions import REMOVAL, Exclusions, Rows
from tsllm.pipelines.recipe import Part, Recipe
from tsllm.pipelines.transforms.workspace import Workspace
from tsllm.schemas.errors import UserError
from tsllm.schemas.record import Record
from tsllm.sources import Chunk, Source
from tsllm.sources.batches import Batch, numbered

T = TypeVar("T")

_PROVENANCE = {"licence", "citation", "terms", "domain"}


@dataclass(frozen=True)
class Input:
    """A source, with all the parts that read it. It is scanned, compared and read once for all of them."""

    parts: Sequence[Part]
    fingerprint: str
    is_held_out: bool

    @property
    def source(self) -> Source:
        return self.parts[0].source


@dataclass(frozen=True)
class Context:
    """The recipe and its workspace, which travel to the workers once for each job."""

    inputs: Sequence[Input]
    tasks: Mapping[str, str]  # each part's fingerprint, with the code that samples and writes
    leakage_code: str
    workspace: Workspace
    tokenizer: str  # its key in the cache
    shard_examples: int
    is_estimate: bool = False  # every part gets trial examples
    most_chunks: int | None = None  # of an input; an estimate takes the rest to be like them
    request: str = ""  # the key of what the launcher asks of this job
    spill: str | None = None  # a folder that all workers share, for blocks that a local shuffle should not hold
    teacher_workers: int = 1

    @classmethod
    def of(cls, recipe: Recipe, workspace: Workspace, tokenizer: str) -> "Context":
        """Inputs are in the order of their parts' names, so that the order of a recipe decides nothing."""
        # Generated chunks come last, so that their number moves no other chunk's.
        ordered = sorted(recipe.parts, key=lambda part: (part.source.generated, part.name))
        readers: dict[tuple[bool, str], list[Part]] = {}
        for is_held_out, parts in ((False, ordered), (True, recipe.holdout)):
            for part in parts:
                options = part.source.model_dump(mode="json", exclude=_PROVENANCE)
                key = fingerprint(part.source_kind, options, part.keep_duplicates)
                readers.setdefault((is_held_out, key), []).append(part)
        inputs = [Input(parts, source_fingerprint(parts[0]), held) for (held, _), parts in readers.items()]
        steps = ("engine.kits", "engine.writing", "engine.teaching")  # they import much that decides no row
        making = code_fingerprint("tasks.counting", "tasks.making", "transforms.sink", alone=steps)
        tasks = {part.name: fingerprint(part.name, task_fingerprint(part), making) for part in recipe.parts}
        checks = ("leakage.signatures", "leakage.duplicates", "leakage.later_rows")
        leakage = code_fingerprint(*checks, alone=["engine.comparing"])
        return cls(inputs, tasks, leakage, workspace, tokenizer, recipe.shard_examples)

    @property
    def parts(self) -> dict[str, Part]:
        return {part.name: part for own in self.inputs if not own.is_held_out for part in own.parts}

    def requested(self) -> Any:
        return self.workspace.get_json(self.request)

    def store(self, content: Any) -> str:
        """Puts JSON content in the cache, and returns its key."""
        return self.workspace.put_content(json.dumps(content).encode())


@dataclass(frozen=True)
class ChunkStats:
    """What one chunk could give to one part."""

    key: str  # of its candidates, in the cache
    records: int
    possible: int
    usual: int
    points: int
    dropped: dict[str, int]
    trained_until: float | None
    shots: str | None


@dataclass(frozen=True)
class PlannedChunk:
    """A chunk, the state of its file when the build began, and what the steps have found out about it so far."""

    input: int
    chunk: Chunk
    stamp: str | None  # size and times, which are cheap to check
    digest: str | None = None  # content, which is the same on every machine
    number: int = 0  # through all inputs
    dataset: int = 0  # likewise
    weight: float = 1.0  # in an estimate, how many times its own size it stands for
    same_origin: str | None = None  # a held-out dataset that shares this one's measurements
    signature: str | None = None  # this and `removals` are keys in the cache
    has_series: bool = False
    removals: str | None = None
    excluded: str | None = None  # a hash of what the removals take out, without their reasons
    removed: dict[str, int] = field(default_factory=dict)  # their number, by reason
    stats: dict[str, ChunkStats] = field(default_factory=dict)  # by part

    def content(self, context: Context) -> tuple[Any, ...]:
        """All that decides which records come."""
        return context.inputs[self.input].fingerprint, vars(self.chunk), self.digest, self.excluded

    def removal_rows(self, context: Context) -> Rows:
        return np.frombuffer(context.workspace.get(self.removals) if self.removals else b"", REMOVAL)

    def exclusions(self, context: Context) -> Exclusions:
        return Exclusions.of(self.removal_rows(context))

    def batches(self, context: Context) -> Generator[tuple[int, Batch], None, None]:
        """Each batch, with the number of its first record."""
        with self.unchanged(context) as source:
            yield from numbered(source.batches_of(self.chunk))

    def records(self, context: Context) -> Iterator[Record]:
        """Yields the chunk's records, without what the leakage checks removed."""
        exclusions = self.exclusions(context)
        for first, batch in self.batches(context):
            yield from filter(None, (exclusions.record(batch, first, row) for row in range(len(batch))))

    @contextmanager
    def unchanged(self, context: Context) -> Iterator[Source]:
        """Gives the chunk's source, and raises an error afterwards if its file has changed.

        That error replaces any other, since a reader may have failed because of the change.
        """
        source = context.inputs[self.input].source
        try:
            yield source
        finally:
            if stamp_of(source, self.chunk) != self.stamp:
                raise UserError(f"{source.file_of(self.chunk)} changed during the build. Run the build again.")


def stamp_of(source: Source, chunk: Chunk) -> str | None:
    """Returns a cheap marker of the state of a chunk's file, which changes when the file does."""
    file = source.file_of(chunk)
    if file is None:
        return None
    with source.reading(chunk):
        file.fs.invalidate_cache(file.path)  # a cached listing describes a file otherwise, and can be stale
        return str(file.fs.ukey(file.path))


def of_type(values: Sequence[Any], kind: type[T]) -> list[T]:
    """Selects the values of one type, which is how a step tells its joined inputs apart."""
    return [value for value in values if isinstance(value, kind)]
