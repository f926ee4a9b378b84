"""`manifest.json`: what a corpus holds, how it was made, and what was left out."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.metadata import PackageNotFoundError, version
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, field_validator
from upath import UPath

from tsllm.schemas.corpus_format import FORMAT_VERSION, SPLITS, Split, require_known_version
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.options import Terms

MANIFEST_NAME = "manifest.json"
REPORT_NAME = "report.html"
OWN_FILES = (MANIFEST_NAME, REPORT_NAME, "README.md")  # beside the parts' folders


class Counts(BaseModel):
    """The number of examples and tokens in a shard, a part or a corpus."""

    examples: int = 0
    text_tokens: int = 0
    series_tokens: int = 0
    response_tokens: int = 0  # the assistant's share of the two above

    @property
    def total_tokens(self) -> int:
        return self.text_tokens + self.series_tokens

    @classmethod
    def sum(cls, counts: Iterable["Counts"]) -> Self:
        items = list(counts)
        return cls(**{name: sum(getattr(item, name) for item in items) for name in cls.model_fields})


class Shard(BaseModel):
    """The manifest's entry for one Parquet file, with its counts by task."""

    path: str  # relative to the corpus
    split: Split
    bytes: int
    sha256: str
    tasks: dict[str, Counts]

    @field_validator("path")
    @classmethod
    def _stays_inside(cls, path: str) -> str:
        steps = path.split("/")
        if len(steps) != 3 or "\\" in path or not path.endswith(".parquet") or {"", ".", ".."} & set(steps):
            raise ValueError("a shard's path is <part>/<split>/<name>.parquet")
        return path

    @property
    def counts(self) -> Counts:
        return Counts.sum(self.tasks.values())


class TeacherWork(BaseModel):
    """What one teacher did. A reply from the cache counts as it did when it was paid for."""

    replies: int = 0
    accepted: int = 0
    unchecked: int = 0  # accepted with no true citation
    repaired: int = 0  # accepted after one correction
    citations: int = 0  # that code checked, in accepted answers
    unverifiable: int = 0  # figures marked as forecast, advice or world knowledge
    rejected: dict[str, int] = {}  # by reason
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float = 0.0

    @classmethod
    def sum(cls, works: Iterable["TeacherWork"]) -> Self:
        items = list(works)
        rejected = sum((Counter(item.rejected) for item in items), Counter[str]())
        totals = {name: sum(getattr(item, name) for item in items) for name in cls.model_fields if name != "rejected"}
        return cls(rejected=dict(sorted(rejected.items())), **totals)

    @classmethod
    def by_name(cls, works: Sequence[tuple[str, "TeacherWork"]]) -> dict[str, "TeacherWork"]:
        return {name: cls.sum(work for own, work in works if own == name) for name in sorted(dict(works))}


class Removal(BaseModel):
    """A series or a record that was kept out, and what it matched."""

    record: str
    channel: str | None  # None for the whole record
    reason: str
    matched: str


class Unit(BaseModel):
    """One piece of finished work. A split that got no example has no shard."""

    fingerprint: str
    shards: list[Shard]
    dropped: dict[str, int]
    teachers: dict[str, TeacherWork] = {}
    ecg_rates: list[int] = []  # samples a second of the ECGs in its training examples


class Prompting(BaseModel):
    """How a part wrote its prompts, so that a model that was trained on them can be asked in the same way."""

    templates: dict[str, str] = {}  # by prompt: a wording that training has, where that is not the first built-in one
    instruction: str | None = None  # what stands in place of a question
    steps: int | None = None  # the usual length of a window that the question chooses


class DatasetShare(BaseModel):
    """How much one dataset could give to a part, and how much it gave."""

    possible: int
    examples: int


class Part(BaseModel):
    """The manifest's entry for one part: where its data came from, what was dropped, and its shards."""

    name: str
    source: str
    task: str
    licence: str
    citation: str
    terms: Terms
    domain: str
    requested: int | None  # the recipe's `examples`, or as many as its budget of tokens takes
    records: int  # without those that were removed
    dropped: dict[str, int]  # by reason, the units' included
    removed: list[Removal] = []  # the first 10,000 for each reason; `dropped` counts them all
    trained_until: dict[str, float] = {}  # for a table: `Record.moment_at` its last training step
    datasets: dict[str, DatasetShare] = {}
    inferred: dict[str, dict[str, Any]] = {}  # by file: what the reader worked out, such as a table's layout
    from_pipeline: bool = False  # written by `WriteShards`, so no recipe can make it again
    notices: list[str] = []  # choices that a reader of the corpus must know of
    studies: dict[str, str] = {}  # by dataset: what the task learnt of its training split
    study_teachers: dict[str, TeacherWork] = {}
    prompting: dict[str, Prompting] = {}  # by the task of its examples; empty where the defaults hold
    units: list[Unit]

    @property
    def teachers(self) -> dict[str, TeacherWork]:
        """What each teacher did for the part. It is empty unless an LLM wrote some of it."""
        works = [self.study_teachers, *(unit.teachers for unit in self.units)]
        return TeacherWork.by_name([pair for own in works for pair in own.items()])

    @property
    def shards(self) -> list[Shard]:
        return [shard for unit in self.units for shard in unit.shards]

    @property
    def counts(self) -> Counts:
        return Counts.sum(shard.counts for shard in self.shards)

    @property
    def tasks(self) -> list[str]:
        """The tasks of the part's examples, which may differ from the task that the recipe names."""
        return sorted({name for shard in self.shards for name in shard.tasks})

    @property
    def ecg_rates(self) -> list[int]:
        return sorted({rate for unit in self.units for rate in unit.ecg_rates})

    @property
    def splits(self) -> dict[Split, Counts]:
        """The splits that have examples."""
        counts = {split: Counts.sum(s.counts for s in self.shards if s.split == split) for split in SPLITS}
        return {split: count for split, count in counts.items() if count.examples}


def installed_version() -> str:
    """Returns the version of tsllm, or "unknown" in a checkout that is not installed."""
    try:
        return version("tsllm")
    except PackageNotFoundError:
        return "unknown"  # a checkout on PYTHONPATH


class Manifest(BaseModel):
    """The content of a corpus's manifest.json. `Manifest.read` loads and checks one."""

    format: Literal["tsllm"] = "tsllm"
    format_version: int = FORMAT_VERSION
    tsllm_version: str
    tokenizer_sha256: str
    recipe: dict[str, Any]
    parts: list[Part] = Field(min_length=1)

    @property
    def shards(self) -> list[Shard]:
        return [shard for part in self.parts for shard in part.shards]

    @property
    def counts(self) -> Counts:
        return Counts.sum(part.counts for part in self.parts)

    @classmethod
    def read(cls, corpus: UPath) -> Self:
        path = corpus / MANIFEST_NAME
        with file_errors(f"read {path}"):
            if not path.exists():
                raise UserError(f"{corpus} holds no finished corpus: it has no {MANIFEST_NAME}. Run `tsllm build`.")
            data = path.read_bytes()
        try:
            content = json.loads(data)
            require_known_version(content["format_version"], path)
            return cls.model_validate(content)
        except (ValueError, KeyError, TypeError, RecursionError, ValidationError) as error:
            raise UserError(f"{path} is damaged, or is not a tsllm manifest. Move it away and build again.") from error


class MixedManifest(Manifest):
    """Several corpora seen as one, for training. It is never stored, and its shards' paths are absolute.

    A part whose name another corpus has too is called `N/name`, where N counts the corpora from 1.
    """

    members: list[Manifest]
    weights: list[float]
    part_weights: dict[str, float]

    @classmethod
    def of(cls, folders: Sequence[UPath], members: Sequence[Manifest], weights: Sequence[float]) -> Self:
        names = Counter(part.name for member in members for part in member.parts)
        parts, sources, part_weights = [], [], {}
        for number, (folder, member, weight) in enumerate(zip(folders, members, weights, strict=True), 1):
            written = {given.get("name"): given.get("source") for given in member.recipe.get("parts", ())}
            for original in member.parts:
                parts.append(part := original.model_copy(deep=True))
                part.name = part.name if names[part.name] == 1 else f"{number}/{part.name}"
                for shard in part.shards:
                    shard.path = str(folder / shard.path)
                # Series of one name in two corpora need not be the same series.
                sources.append({"name": part.name, "source": [number, written.get(original.name) or original.name]})
                part_weights[part.name] = weight
        return cls(
            tsllm_version=installed_version(),
            tokenizer_sha256=members[0].tokenizer_sha256,
            recipe={"parts": sources},
            parts=parts,
            members=list(members),
            weights=list(weights),
            part_weights=part_weights,
        )
