"""The source `corpus`: finished rows, filtered, and without those that hold what another corpus scores."""

import base64
import hashlib
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr, field_serializer, field_validator

from tsllm.analysis.scored import Leaks, ScoredData, Sourced
from tsllm.schemas.errors import UserError, located, suggest
from tsllm.schemas.example import Split
from tsllm.schemas.manifest import Manifest, Part
from tsllm.schemas.options import Names, Terms
from tsllm.schemas.record import Record
from tsllm.schemas.storage import locate
from tsllm.sources.base import About, Chunk, FileSource, Source
from tsllm.sources.corpus.files import ShardFile, Shards, examples_of
from tsllm.sources.corpus.filters import RowFilter, parse_filter
from tsllm.sources.parquet_rows import row_ranges
from tsllm.sources.splits import OfficialSplit, SplitRule
from tsllm.sources.stored import stored_record

FILTERED = "rows that the filter leaves out"

_STRICTEST_FIRST: tuple[Terms, ...] = ("restricted", "unknown", "open")
_LARGE = ("messages", "series")
_SHINGLES = 4  # of a window: where it overlaps a longer series, it does so at one of its ends


class Corpus(FileSource):
    """Reads the finished rows of a built corpus, or Parquet files filtered from one.

    Rows keep their splits, tasks, `meta` and terms, so the part needs no `task`. `path` is a folder, a bucket or
    `hf://datasets/OWNER/NAME`. Ids get the part's name in front, and tokens are counted again.
    """

    about = About("The rows of a built corpus, or Parquet files that were filtered from one", "That of the corpus")
    path_options: ClassVar[tuple[str, ...]] = ("path", "filtered_from")
    holds_examples = True

    parts: Names = Field((), description="Only these parts of the corpus. The terms are then theirs alone.")
    filter: Any = Field(
        None,
        description="A SQL condition, or in Python a polars expression, on the columns, `part`, `split` and the "
        "keys of `meta`.",
    )
    as_split: Split | None = Field(None, description="The split of rows whose path and columns name none.")
    filtered_from: str | None = Field(
        None, description="For files without a manifest: the corpus that they came from, whose terms they keep."
    )

    _corpora: tuple[Shards, ...] = PrivateAttr(())  # all those of the recipe
    _beside_raw_data: bool = PrivateAttr(False)

    @field_validator("filter")
    @classmethod
    def _is_a_condition(cls, given: Any) -> Any:
        if given is not None and not isinstance(given, str | pl.Expr):
            raise ValueError(f"should be a SQL condition as text, not {given!r:.60}.")
        try:
            parse_filter(pl.lit(True) if given is None else given)
        except UserError as error:
            raise ValueError(str(error)) from error
        return given

    @field_validator("split")
    @classmethod
    def _keeps_splits(cls, _: Any) -> None:
        raise ValueError("the rows of a corpus keep their splits. To take one, write filter: split = 'train'.")

    @field_serializer("filter")
    def _filter_as_text(self, given: str | pl.Expr | None) -> str | None:
        """For fingerprints. The printed form of an expression leaves things out."""
        return given.meta.serialize().hex() if isinstance(given, pl.Expr) else given

    @property
    def _shards(self) -> Shards:
        return Shards(self.path, self.parts, self.as_split)

    def dataset_root(self) -> str:
        return str(origin[0]) if (origin := self._shards.origin()) else self.path

    def _origin_parts(self) -> list[Part]:
        if origin := self._shards.origin():
            return origin[2]
        return Manifest.read(locate(self.filtered_from)).parts if self.filtered_from else []

    def provenance(self) -> About:
        """Combines the licences of the corpus's parts, with the strictest of their terms."""
        if not (parts := self._origin_parts()):
            return super().provenance()
        terms = next(terms for terms in _STRICTEST_FIRST if any(part.terms == terms for part in parts))
        domains = {part.domain for part in parts}
        return replace(
            self.about,
            terms=terms if terms == "restricted" else self.terms or terms,
            licence=self.licence or _joined([part.licence for part in parts]),
            citation=self.citation or _joined([part.citation for part in parts]),
            domain=self.domain or (self.about.domain if len(domains) > 1 else domains.pop()),
        )

    def notices(self) -> list[str]:
        parts = self._origin_parts()
        taught = [f"A language model wrote answers or prompts of its part {p.name}." for p in parts if p.teachers]
        return list(dict.fromkeys([*(notice for part in parts for notice in part.notices), *taught]))

    def inherited(self) -> dict[str, Any]:
        parts = self._origin_parts()
        ends = sorted((end, dataset) for part in parts for dataset, end in part.trained_until.items())
        studies = {dataset: study for part in parts for dataset, study in part.studies.items()}
        fields: dict[str, Any] = {"trained_until": {dataset: end for end, dataset in ends}, "studies": studies}
        fields["prompting"] = {task: own for part in reversed(parts) for task, own in part.prompting.items()}
        tasks = {part.task for part in parts}
        return fields | {"task": tasks.pop()} if len(tasks) == 1 else fields

    def align(self, others: Sequence[Source]) -> Self:
        copy = self.model_copy()
        copy._corpora = tuple(dict.fromkeys(other._shards for other in others if isinstance(other, Corpus)))
        copy._beside_raw_data = any(not (other.holds_examples or other.generated) for other in others)
        return copy

    def inputs(self) -> list[Chunk]:
        """The facts hold all that decides a file's rows, so that a change to another corpus scans it again."""
        files, rivals = self._shards.listed(), self._rivals()
        shared = {"rivals": rivals, "shingles": _SHINGLES if self._beside_raw_data else 0}
        return [Chunk("", file.name, facts={"file": list(file), "source": file.kind, **shared}) for file in files]

    def _rivals(self) -> list[tuple[int, str]]:
        """The corpora whose scored rows this one must not train on: each one's number, and a hash of those files.

        A build has compared its own parts, but files without a manifest may have come from several corpora.
        """
        own, rivals = self._shards.origin(), []
        for number, shards in enumerate(self._corpora):
            try:
                origin = shards.origin()
                if own and origin and own[0] == origin[0]:
                    continue
                files = [file for file in shards.listed() if file.split != "train" or not file.sha256]
            except UserError:
                continue  # its own part reports that, or is skipped
            versions = [file.sha256 or (path := shards.file(file.name)).fs.ukey(path.path) for file in files]
            rivals.append((number, hashlib.sha256(json.dumps([versions, shards.split]).encode()).hexdigest()))
        return rivals

    def scan(self, whole: Chunk) -> list[Chunk]:
        """Returns one chunk with the file's findings, and one for each range, dataset and split that has rows left."""
        file, shards = ShardFile(*whole.facts["file"]), self._shards
        shards.require_intact(file)
        condition = None if self.filter is None else RowFilter(self.filter)
        groups: dict[tuple[str, Split], list[int]] = defaultdict(list)
        dropped: Counter[str] = Counter()

        rivals = tuple((self._corpora[number], version) for number, version in whole.facts["rivals"])
        # Without another corpus to compare with, the large columns are first needed, and checked, in `read`.
        unread = [] if rivals else [name for name in _LARGE if not (condition and condition.may_read(name))]

        def training() -> Iterator[Sourced]:
            for first, rows, splits in shards.batches(file, without=unread):
                is_kept = condition.keeps(rows, file.part, splits) if condition else np.ones(len(rows), np.bool_)
                dropped[FILTERED] += int((~is_kept).sum())
                datasets = rows["dataset"].to_pylist()
                for row in np.flatnonzero(is_kept).tolist():
                    groups[datasets[row], splits[row]].append(first + row)
                if rivals:
                    for example in examples_of(rows.filter(is_kept & (np.array(splits) == "train"))):
                        yield example, _source(shards, file)

        leaks = _scored_data(rivals).leaks(training())
        learnt = {
            "known": sorted(condition.known if condition else ()),
            "examples": leaks.examples,
            "ends": [[*name, end] for name, end in leaks.ends.items()],
        }
        chunks = [replace(whole, facts=learnt, dropped=dict(+dropped))]
        facts = {key: value for key, value in whole.facts.items() if key != "rivals"}
        for start, stop, size in row_ranges(shards.file(file.name), "id") if groups else ():
            for (dataset, split), numbers in sorted(groups.items()):
                if (mask := np.isin(np.arange(start, stop), numbers)).any():
                    own = facts | {"split": split, "rows": _packed(mask)}
                    chunks.append(Chunk(dataset, whole.file, start, stop, size, own))
        return chunks

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        """Joins what was learnt of the files: the names that the filter can use, and where training must end."""
        learnt = {chunk.file: chunk for chunk in chunks if "known" in chunk.facts}
        known = {name for chunk in learnt.values() for name in chunk.facts["known"]}
        for name in RowFilter(self.filter).names if self.filter is not None else ():
            if name not in known:  # it would be null in every row
                raise UserError(
                    f"filter: no row of {self.path} has a column or a key of `meta` named {name!r}. Text goes in "
                    f"single quotes. {suggest(name, sorted(known))}"
                )
        dropped = sum((Counter(chunk.dropped) for chunk in learnt.values()), Counter[str]())
        if not (kept := sorted((one for one in chunks if "rows" in one.facts), key=lambda one: one.dataset)):
            reasons = "; ".join(f"{count:,} {reason}" for reason, count in dropped.items())
            raise UserError(f"No row of {self.path} is left ({reasons or 'it has none'}).")
        ends: dict[str, dict[str, int]] = defaultdict(dict)
        for dataset, record, end in (end for chunk in learnt.values() for end in chunk.facts["ends"]):
            ends[dataset][record] = min(end, ends[dataset].get(record, end))
        for number, chunk in enumerate(kept):
            if chunk.facts["split"] == "train":
                found = {"examples": learnt[chunk.file].facts["examples"], "ends": ends[chunk.dataset]}
                kept[number] = replace(chunk, facts=chunk.facts | found)
        return [replace(kept[0], dropped=dict(dropped)), *kept[1:]]

    def read(self, chunk: Chunk) -> Iterator[Record]:
        facts, mask = chunk.facts, _unpacked(chunk.facts["rows"])
        ends = {(chunk.dataset, record): end for record, end in facts.get("ends", {}).items()}
        leaks = Leaks(facts.get("examples", {}), ends)
        for first, rows, _ in self._shards.batches(ShardFile(*facts["file"]), chunk.start, chunk.stop):
            is_kept = mask[first - chunk.start :][: len(rows)]
            for example in examples_of(rows if is_kept.all() else rows.filter(is_kept)):
                record = stored_record(example.id, example, facts["split"])
                record.leaks = leaks.of(example) is not None
                yield record

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return OfficialSplit()

    def indexed_shingles(self, chunk: Chunk) -> int:
        return int(chunk.facts["shingles"])


@lru_cache(maxsize=2)
def _scored_data(rivals: tuple[tuple[Shards, str], ...]) -> ScoredData:
    """Each corpus comes with the hash of its files, so that a process builds the index once for a job."""

    def examples() -> Iterator[Sourced]:
        for shards, _ in rivals:
            for file in shards.listed():
                if file.split != "train" or not file.sha256:
                    with located(shards.file(file.name)):
                        for _, rows, splits in shards.batches(file):
                            scored = examples_of(rows.filter(np.array(splits) != "train"))
                            yield from ((example, _source(shards, file)) for example in scored)

    return ScoredData(examples())


def _source(shards: Shards, file: ShardFile) -> str:
    """Tells series of the same name in different corpora apart."""
    return f"{shards.path} {file.source}"


def _joined(texts: Sequence[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, texts)))


def _packed(mask: NDArray[np.bool_]) -> str:
    return base64.b64encode(zlib.compress(np.packbits(mask).tobytes())).decode()


def _unpacked(text: str) -> NDArray[np.bool_]:
    return np.unpackbits(np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)).view(np.bool_)
