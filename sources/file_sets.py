"""For datasets whose records draw on several files at once, such as a signal and its labels.

A build watches one file of each chunk. So that it notices a change in the others, `inputs` puts their `stamp` among
the chunk's facts, and `scan` replaces it by their `digest`, which is the same on every machine.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from upath import UPath

from tsllm.schemas.errors import UserError, file_errors, located
from tsllm.schemas.storage import sha256_of
from tsllm.sources.base import Chunk, FileSource


class FileSetSource(FileSource):
    """A source whose records draw on several files, and whose errors therefore name the file themselves."""

    @contextmanager
    def reading(self, chunk: Chunk) -> Iterator[None]:
        """Adds no file name to an error. Any file may be at fault, so the reader names it with `naming`."""
        with file_errors(f"read {self.path}"):
            yield


def required(file: UPath, content: str) -> UPath:
    """Returns the file, or raises an error that says it is missing and holds `content`."""
    if not file.is_file():
        raise UserError(f"{file} is missing. It holds {content}.")
    return file


@contextmanager
def naming(file: UPath | str) -> Iterator[None]:
    """Puts the file's name before any error."""
    with located(file), file_errors("read it"):
        yield


def stamp(files: Iterable[UPath]) -> str:
    """Hashes the files' sizes and modification times, which are cheap to check."""
    return combined(str(file.fs.ukey(file.path)).encode() for file in files)


def digest(files: Iterable[UPath]) -> str:
    """Hashes the files' content, which gives the same result on every machine."""
    return combined(sha256_of(file).encode() for file in files)


def combined(pieces: Iterable[bytes]) -> str:
    """Hashes a sequence of byte strings into 24 hexadecimal digits."""
    total = hashlib.sha256()
    for piece in pieces:
        total.update(piece + b"\0")
    return total.hexdigest()[:24]
