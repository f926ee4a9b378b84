"""Finds the shards of a corpus, and reads their rows whichever tool wrote them."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from upath import UPath

from tsllm.analysis.stretches import source_of
from tsllm.schemas.corpus_format import require_known_version
from tsllm.schemas.errors import UserError, excerpt, file_errors, suggest
from tsllm.schemas.example import Example, Split
from tsllm.schemas.manifest import MANIFEST_NAME, Manifest, Part
from tsllm.schemas.shards import SCHEMA, from_arrow, open_shard
from tsllm.schemas.storage import list_files, locate
from tsllm.sources import parquet_rows
from tsllm.sources.split_names import SPLIT_WORDS, split_in, split_of_folder

_REQUIRED = ("id", "dataset", "task", "messages", "series")
_DEFAULTS = {"entities": [], "text_tokens": 0, "series_tokens": 0, "response_tokens": 0, "meta": "{}"}
_LEVELS = 3  # from a shard up to its corpus


class ShardFile(NamedTuple):
    """A file of rows. All but the first two fields come from the manifest, if there is one."""

    name: str  # relative to the source's path, and empty where that is the file
    split: Split | None
    sha256: str | None = None
    part: str | None = None
    source: str = ""  # the same for parts that read the same data
    kind: str = "corpus"  # of that source


@dataclass(frozen=True)
class Shards:
    """The files that a `corpus` source names: a corpus, a folder or file of one, or any Parquet files of its rows."""

    path: str
    parts: tuple[str, ...] = ()
    split: Split | None = None  # of rows whose file and columns name none

    def file(self, name: str | None) -> UPath:
        """Returns the location of a file that `listed` gave."""
        return locate(self.path) / name if name else locate(self.path)

    def origin(self) -> tuple[UPath, Manifest, list[Part]] | None:
        """Finds the corpus that lists these files. Returns its folder, its manifest and the parts to take, or None."""
        location = locate(self.path)
        with file_errors(f"open {location}"):
            root = next((one for one in _folders_up(location) if (one / MANIFEST_NAME).is_file()), None)
        if root is None:
            return None
        try:
            manifest = Manifest.read(root)
        except UserError:
            if root == location:
                raise
            return None  # some other program's manifest
        below = _relative(location, root)
        parts = [part for part in manifest.parts if any(_is_below(shard.path, below) for shard in part.shards)]
        names = [part.name for part in parts]
        if parts and (unknown := [name for name in self.parts if name not in names]):
            raise UserError(f"parts: {root} has no part {unknown[0]!r}. {suggest(unknown[0], names)}")
        return (root, manifest, [part for part in parts if part.name in (self.parts or names)]) if parts else None

    def listed(self) -> list[ShardFile]:
        """Lists the files to read, from the manifest if there is one."""
        location = locate(self.path)
        if origin := self.origin():
            root, manifest, parts = origin
            below = _relative(location, root)
            return [
                ShardFile(name, shard.split, shard.sha256, part.name, source_of(manifest, part), part.source)
                for part in parts
                for shard in part.shards
                if _is_below(shard.path, below)
                for name in [shard.path.removeprefix(below).lstrip("/")]
            ]
        with file_errors(f"open {location}"):
            if not location.exists():
                raise UserError(f"{location} does not exist.")
            names = [""] if location.is_file() else list_files(location)
        if self.parts:
            raise UserError(f"parts: {location} has no {MANIFEST_NAME}, so it has no parts. Use `filter`.")
        if not (names := [name for name in names if not name or name.lower().endswith((".parquet", ".pq"))]):
            raise UserError(f"{location} holds neither a {MANIFEST_NAME} nor a .parquet file.")
        return [ShardFile(name, _split_of_path(f"{location.name}/{name}")) for name in names]

    def batches(
        self, file: ShardFile, start: int = 0, stop: int | None = None, without: Collection[str] = ()
    ) -> Iterator[tuple[int, pa.RecordBatch, list[Split]]]:
        """Yields batches in the shards' Arrow types, each with its first row's number and every row's split.

        The columns in `without` are not read.
        """
        path = self.file(file.name)
        columns = [name for name in _columns(path) if name not in without]
        for first, rows in parquet_rows.batches(path, columns, start, stop):
            yield first, _conformed(rows), self._splits(rows, file)

    def require_intact(self, file: ShardFile) -> None:
        """Raises an error if the file differs from the checksum in its manifest."""
        if file.sha256:
            try:
                open_shard(self.file(file.name), file.sha256).close()
            except UserError as error:
                raise UserError(f"{error} If you filtered it yourself, move it to a folder of its own.") from error

    def _splits(self, rows: pa.RecordBatch, file: ShardFile) -> list[Split]:
        """There is no default split, because a default could put test data into training."""
        named: list[Split | None] = [file.split] * len(rows)
        if "split" in rows.column_names:
            named = [SPLIT_WORDS.get(str(word).lower()) for word in rows["split"].to_pylist()]
        elif "filename" in rows.column_names:
            named = [_split_of_path(str(name)) or file.split for name in rows["filename"].to_pylist()]
        splits = [split for own in named if (split := own or self.split)]
        if len(splits) < len(rows):
            raise UserError(
                "nothing says which split its rows are in. Put it in a folder named train, validation or test, give "
                "it a column `split` with these words, or set the source's option `as_split`."
            )
        return splits


def examples_of(rows: pa.RecordBatch) -> list[Example]:
    """Converts rows to examples and validates them, since another tool may have edited the rows."""
    try:
        examples = list(from_arrow(rows))
    except (ValueError, TypeError) as error:
        raise UserError(f"a row's `meta` is not JSON, or a list of it is null ({error}).") from error
    for example in examples:
        numbers = [part for _, parts in example.messages for part in parts if isinstance(part, int)]
        numbers += [one.scale_from for one in example.series if one.scale_from is not None]
        if not example.messages or not all(0 <= number < len(example.series) for number in numbers):
            raise UserError(f"the row {excerpt(example.id)} has no message, or names a series that it lacks.")
        if not isinstance(example.meta, dict):
            raise UserError(f"the `meta` of the row {excerpt(example.id)} is not a JSON object.")
    return examples


def _folders_up(location: UPath) -> Sequence[UPath]:
    """On the Hub, nothing lies above the repository."""
    levels = location.path.strip("/").count("/") - 2 if location.protocol == "hf" else _LEVELS
    return [location, *list(location.parents)[: min(max(levels, 0), _LEVELS)]]


def _relative(location: UPath, root: UPath) -> str:
    return "/".join(location.parts[len(root.parts) :])


def _is_below(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def _split_of_path(path: str) -> Split | None:
    """From `train/a.parquet`, `split=train/a.parquet`, `sales_train.parquet` or `train-00001-of-00004.parquet`."""
    *folders, name = re.split(r"[/\\]", path.rstrip("/"))
    for folder in reversed(folders):
        if split := split_of_folder(folder.removeprefix("split=")):
            return split
    found = split_in(name.rpartition(".")[0])
    return found.split if found and found.is_last else None


def _columns(path: UPath) -> list[str]:
    try:
        with path.open("rb") as file:
            schema = pq.read_schema(file)
    except pa.ArrowException as error:
        raise UserError("the file is cut short, or is not Parquet.") from error
    require_known_version(int((schema.metadata or {}).get(b"tsllm.format_version", 0)), "it")
    if absent := [name for name in _REQUIRED if name not in schema.names]:
        raise UserError(f"it has no column {absent[0]!r}, so it does not hold rows of a corpus. Keep every column.")
    return list(schema.names)


def _conformed(rows: pa.RecordBatch) -> pa.RecordBatch:
    """polars and DuckDB write large strings and lists, and name their fields otherwise. Extra columns stay."""
    columns = {name: rows[name] for name in rows.column_names}
    for field in SCHEMA:
        if field.name not in columns:
            if field.name in _DEFAULTS:
                columns[field.name] = pa.repeat(pa.scalar(_DEFAULTS[field.name], field.type), len(rows))
            continue
        try:
            columns[field.name] = column = pc.cast(columns[field.name], field.type)
        except pa.ArrowException as error:
            raise UserError(f"its column {field.name!r} does not have the type of a corpus's ({error}).") from error
        if column.null_count:
            raise UserError(f"its column {field.name!r} is null in some rows.")
    return pa.record_batch(columns)
