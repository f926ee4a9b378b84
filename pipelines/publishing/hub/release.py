"""The files that a repository on the Hub should contain."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from upath import UPath

from tsllm.schemas.checkpoint import TRAINED_STEPS_NAME
from tsllm.schemas.errors import UserError
from tsllm.schemas.redaction import require_no_key

Kind = Literal["dataset", "model"]

FOLDER_FILES = 10_000  # the Hub rejects a commit that leaves more in one folder

_SHARD = re.compile(r"[^/]+/(train|validation|test)/\w+-[0-9a-f]{24}\.parquet")


@dataclass(frozen=True)
class File:
    """A file to upload, whose content is on a disk, in a bucket or in memory."""

    path: str  # in the repository
    content: UPath | bytes
    size: int
    sha256: str

    @classmethod
    def of_text(cls, path: str, text: str) -> Self:
        data = text.encode()
        return cls(path, data, len(data), hashlib.sha256(data).hexdigest())

    def read(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()


@dataclass(frozen=True)
class Release:
    """All the files of one corpus or model. It cannot be created if its card or index contains a key."""

    kind: Kind
    summary: str
    card: str
    index: File  # the file that a reader opens first, so it arrives last
    files: Sequence[File]

    def __post_init__(self) -> None:
        require_no_key(self.index.read().decode(), self.index.path)
        require_no_key(self.card, "The card")

    def is_stale(self, path: str) -> bool:
        """For a file that the release lacks: whether an earlier build left it there."""
        return _SHARD.fullmatch(path) is not None if self.kind == "dataset" else path == TRAINED_STEPS_NAME

    def is_in_the_way(self, path: str) -> bool:
        """For a file that the release lacks: whether the card's patterns would load it as part of the corpus."""
        folder = path.rpartition("/")[0] + "/"
        return path.endswith(".parquet") and any(file.path.startswith(folder) for file in self.files)


def require_small_folders(paths: Iterable[str]) -> None:
    """Refuses a folder with more files than the Hub allows, which the Hub would do only hours into the upload."""
    for folder, count in Counter(path.rpartition("/")[0] for path in paths).most_common(1):
        if count > FOLDER_FILES:
            raise UserError(
                f"{folder} has {count:,} files, and the Hub takes at most {FOLDER_FILES:,} in a folder. Nothing was "
                "sent.\nBuild it with a larger `shard_examples`, divide the part, or leave it out with `--skip`."
            )
