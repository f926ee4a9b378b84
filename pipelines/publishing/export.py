"""A corpus as JSON Lines in the ChatTS convention."""

import json
import logging
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain, count

import pyarrow as pa
from upath import UPath

from tsllm.pipelines.transforms.folder import damage
from tsllm.schemas.errors import UserError, file_errors, listing, suggest
from tsllm.schemas.example import Split
from tsllm.schemas.manifest import Manifest, Part
from tsllm.schemas.shards import read_shard
from tsllm.schemas.storage import PathLike, is_local, list_files, locate
from tsllm.sources.chatts_rows import COLUMNS, INDEX_NAME, Unfit, to_line

log = logging.getLogger("tsllm")

FILE_BYTES = 256 << 20  # before compression


@dataclass
class Exported:
    written: int = 0
    left_out: Counter[str] = field(default_factory=Counter)  # by reason


def export(
    corpus: PathLike, out: PathLike, *, parts: Collection[str] = (), compress: bool = True, keep_gaps: bool = False
) -> dict[str, Exported]:
    """Write `out/<part>/<split>/*.jsonl.zst`, and count for each part what the convention cannot hold."""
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
    index = {}
    with file_errors(f"export to {target}"), ExitStack() as undo:
        for part in chosen:
            for split in part.splits:
                lines = _lines(root, part, split, keep_gaps, results[part.name])
                if _write(lines, target / part.name / split, compress, undo):
                    index[f"{part.name}_{split}"] = {"file_name": f"{part.name}/{split}", "columns": COLUMNS}
        if not index:
            reasons = sum((result.left_out for result in results.values()), Counter[str]())
            raise UserError(f"No example fits the ChatTS convention: {listing(reasons)}.")
        (target / INDEX_NAME).write_bytes(json.dumps(index, indent=1).encode() + b"\n")
        undo.pop_all()
    if restricted := [part.name for part in chosen if part.terms == "restricted"]:
        log.warning("The export holds restricted data (%s), which may not be passed on.", listing(restricted))
    return results


def _lines(root: UPath, part: Part, split: Split, keep_gaps: bool, result: Exported) -> Iterator[bytes]:
    for shard in (shard for shard in part.shards if shard.split == split):
        file = root / shard.path
        if problem := damage(file, shard, checksum=False):
            raise UserError(f"{file}: {problem}. Run `tsllm build` again.")
        for example in read_shard(file, sha256=shard.sha256):
            try:
                line = to_line(example, keep_gaps)
            except Unfit as reason:
                result.left_out[str(reason)] += 1
            else:
                result.written += 1
                yield line


def _write(lines: Iterator[bytes], folder: UPath, compress: bool, undo: ExitStack) -> int:
    """Returns the number of files. None is empty."""
    for number in count():
        if (first := next(lines, None)) is None:
            break
        path = folder / f"{number:05}.jsonl{'.zst' if compress else ''}"
        if is_local(folder):
            folder.mkdir(parents=True, exist_ok=True)
        undo.callback(path.unlink, missing_ok=True)
        with path.open("wb") as file, pa.output_stream(file, "zstd" if compress else None, 1 << 20) as stream:
            size = 0
            for line in chain([first], lines):
                size += stream.write(line)
                if size >= FILE_BYTES:
                    break
    return number
