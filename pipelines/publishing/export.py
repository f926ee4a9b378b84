"""A corpus in the formats of other trainers: ChatTS's JSON Lines, or conversations for text and vision models."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain, count, islice
from typing import IO, Literal, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from tsllm.pipelines.publishing.chat_rows import MAX_POINTS, ChatFormat, Row
from tsllm.schemas.card import CARD_NAME, sources_section
from tsllm.schemas.errors import UserError, file_errors, listing, suggest
from tsllm.schemas.example import Example, Split
from tsllm.schemas.manifest import Manifest, Part
from tsllm.schemas.shards import read_part
from tsllm.schemas.storage import PathLike, is_local, list_files, locate, sha256_of
from tsllm.sources.chatts_rows import COLUMNS, INDEX_NAME, Unfit, to_line

log = logging.getLogger("tsllm")
T = TypeVar("T")

FILE_BYTES = 256 << 20  # before compression
_GROUP_ROWS = 256
_FORMATS = ("chatts", "messages", "prompts")
_MOST_DECIMALS = 17

_Files = dict[tuple[str, Split], list[UPath]]  # by part and split


@dataclass
class Exported:
    """What an export did with one part's examples."""

    written: int = 0
    left_out: Counter[str] = field(default_factory=Counter)  # by reason
    shortened: Counter[str] = field(default_factory=Counter)  # those of `written` that lost something, by reason


def export(
    corpus: PathLike,
    out: PathLike,
    *,
    format: Literal["chatts", "messages", "prompts"] = "chatts",
    parts: Collection[str] = (),
    series: Literal["numbers", "plot"] = "numbers",
    decimals: int | None = None,
    max_points: int | None = None,
    compress: bool = True,
    keep_gaps: bool = False,
) -> dict[str, Exported]:
    """Writes a corpus in another trainer's format.

    The files go to `out/<part>/<split>/`, and the result counts the examples that the format cannot hold.

    `chatts` is JSON Lines, with zstd unless `compress` is off; `keep_gaps` keeps examples with missing values.
    `messages` (whole conversations) and `prompts` (a question, its answer and the `meta` for `reward`) are Parquet
    files that `datasets.load_dataset(out, part)` loads. They show `series` as numbers or as plots. Numbers get
    `decimals` places, or by default enough to show how each series varies. An example with more than `max_points`
    numbers (2,048) is left out, and never cut.
    """
    chat = _chat_format(format, series, decimals, max_points, compress)
    root, target = locate(corpus), locate(out)
    manifest = Manifest.read(root)
    names = [part.name for part in manifest.parts]
    for name in parts:
        if name not in names:
            raise UserError(f"--part: no part is named {name!r}. {suggest(name, names)}")
    if f"{target}/".startswith(f"{root}/"):
        raise UserError(f"{target} lies inside the corpus. Give another `--out`.")
    if target.is_file() or list_files(target):
        raise UserError(f"{target} is not a new or empty folder. Give another `--out`.")

    chosen = [part for part in manifest.parts if part.name in (parts or names)]
    results = {part.name: Exported() for part in chosen}
    files: _Files = {}
    with file_errors(f"export to {target}"), ExitStack() as undo:
        for part in chosen:
            for split in part.splits:
                writer = _SplitWriter(target / part.name / split, results[part.name], undo)
                examples = read_part(root, part, [split])
                written = writer.parquet(examples, chat) if chat else writer.lines(examples, compress, keep_gaps)
                if written:
                    files[part.name, split] = written
        if not files:
            reasons = sum((result.left_out for result in results.values()), Counter[str]())
            what = f"the format {format}" if chat else "the ChatTS convention"
            raise UserError(f"No example fits {what}: {listing(reasons)}.")
        if chat:
            (target / CARD_NAME).write_bytes(_card(chosen, files).encode())
        else:
            index = {f"{part}_{split}": {"file_name": f"{part}/{split}", "columns": COLUMNS} for part, split in files}
            (target / INDEX_NAME).write_bytes(json.dumps(index, indent=1).encode() + b"\n")
        undo.pop_all()
    if restricted := [part.name for part in chosen if part.terms == "restricted"]:
        log.warning("The export holds restricted data (%s), which may not be passed on.", listing(restricted))
    return results


def _chat_format(
    name: str, series: str, decimals: int | None, max_points: int | None, compress: bool
) -> ChatFormat | None:
    """Checks the options against each other. None stands for the ChatTS convention."""
    if name not in _FORMATS:
        raise UserError(f"--format: {name!r} is unknown. {suggest(name, _FORMATS)}")
    if series not in ("numbers", "plot"):
        raise UserError(f"--series: {series!r} is unknown. {suggest(series, ['numbers', 'plot'])}")
    if name == "chatts":
        if series == "plot" or decimals is not None or max_points is not None:
            raise UserError("--series, --decimals and --max-points need --format messages or --format prompts.")
        return None
    if not compress:
        raise UserError(f"--plain is for --format chatts. The format {name} is always Parquet.")
    if decimals is not None and not 0 <= decimals <= _MOST_DECIMALS:
        raise UserError(f"--decimals should be from 0 to {_MOST_DECIMALS}, not {decimals}.")
    if max_points is not None and max_points < 1:
        raise UserError(f"--max-points should be at least 1, not {max_points}.")
    return ChatFormat(name == "prompts", series == "plot", decimals, max_points or MAX_POINTS)


@dataclass
class _SplitWriter:
    """Writes the examples of one part and split into files of about FILE_BYTES, and returns them. None is empty."""

    folder: UPath
    result: Exported
    undo: ExitStack

    def lines(self, examples: Iterator[Example], compress: bool, keep_gaps: bool) -> list[UPath]:
        def write(lines: Iterator[bytes], file: IO[bytes]) -> None:
            with pa.output_stream(file, "zstd" if compress else None, 1 << 20) as stream:
                size = 0
                while size < FILE_BYTES and (line := next(lines, None)):
                    size += stream.write(line)

        rows = self._converted(examples, lambda example: to_line(example, keep_gaps))
        return self._write(rows, ".jsonl.zst" if compress else ".jsonl", write)

    def parquet(self, examples: Iterator[Example], chat: ChatFormat) -> list[UPath]:
        def write(rows: Iterator[Row], file: IO[bytes]) -> None:
            with pq.ParquetWriter(file, chat.schema, compression="zstd") as writer:
                size = 0
                while size < FILE_BYTES and (group := list(islice(rows, _GROUP_ROWS))):
                    writer.write_table(table := pa.Table.from_pylist(group, chat.schema))
                    size += table.nbytes

        rows = self._converted(examples, lambda example: chat.row(example, self.result.shortened))
        return self._write(rows, ".parquet", write)

    def _converted(self, examples: Iterator[Example], convert: Callable[[Example], T]) -> Iterator[T]:
        for example in examples:
            try:
                row = convert(example)
            except Unfit as reason:
                self.result.left_out[str(reason)] += 1
            else:
                self.result.written += 1
                yield row

    def _write(self, rows: Iterator[T], suffix: str, write: Callable[[Iterator[T], IO[bytes]], None]) -> list[UPath]:
        paths = []
        for number in count():
            if (first := next(rows, None)) is None:
                break
            paths.append(path := self.folder / f"{number:05}{suffix}")
            if is_local(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
            self.undo.callback(path.unlink, missing_ok=True)
            with path.open("wb") as file:
                write(chain([first], rows), file)
        return paths


def _card(parts: Sequence[Part], files: Mapping[tuple[str, Split], Sequence[UPath]]) -> str:
    """`datasets` finds the configs in the header. It keys its cache on that too, hence the checksums."""
    lines = ["---", "configs:"]
    for name in dict.fromkeys(name for name, _ in files):
        own = {split: paths for (part, split), paths in files.items() if part == name}
        content = " ".join(sha256_of(paths[0])[:12] for paths in own.values())
        lines += [f"- config_name: {json.dumps(name)}", f"  description: content {content}", "  data_files:"]
        for split in own:
            lines += [f"  - split: {split}", f"    path: {json.dumps(f'{name}/{split}/*.parquet')}"]
    return "\n".join([*lines, "---", "", "# Conversations about time series", "", *sources_section(parts)])
