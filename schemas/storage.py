"""Files in a local folder or a bucket."""

import hashlib
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import fsspec
from upath import UPath

from tsllm.schemas.errors import UserError, file_errors

PathLike = str | Path | UPath

# Among all code pages a guess from a few accented letters is wrong more often than right.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_EXTRAS = {"gs": "gcp", "gcs": "gcp", "s3": "s3"}


def locate(path: PathLike, relative_to: UPath | None = None) -> UPath:
    """Returns an absolute location for a local path or an fsspec URL."""
    text = str(path)
    if "://" not in text:
        text = os.path.expanduser(text)
        if relative_to is not None and not os.path.isabs(text):
            return locate(relative_to / text)
        return UPath(require_utf8_name(os.path.abspath(text)))
    try:
        location = UPath(text)
        fsspec.get_filesystem_class(location.protocol)  # finds a missing driver without signing in
    except (ImportError, ValueError) as error:
        if extra := _EXTRAS.get(text.partition("://")[0]):
            raise UserError(f"Cannot open {text}: install tsllm with its `{extra}` extra.") from error
        raise UserError(f"Cannot open {text}: {error}") from error
    return location


def user_cache(name: str) -> UPath:
    """Returns a folder in the user's cache, which is below `~/.cache/tsllm` unless `XDG_CACHE_HOME` is set."""
    return locate(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "tsllm" / name


def require_utf8_name(path: str) -> str:
    """Refuses a name that is not valid UTF-8, because names become ids and Arrow takes only Unicode."""
    try:
        path.encode()
    except UnicodeEncodeError:
        shown = os.fsencode(path).decode(errors="backslashreplace")
        raise UserError(f"The name {shown} is not valid UTF-8. Rename the file or folder.") from None
    return path


def is_local(path: UPath) -> bool:
    """Returns whether the path is on this machine's disk rather than in a bucket."""
    return path.protocol in ("", "file", "local")


def list_files(folder: UPath) -> list[str]:
    """Sorted relative names of the files below `folder`, without hidden ones. Links are followed."""
    with file_errors(f"list {folder}"):
        found = _walk(Path(folder.path), ()) if is_local(folder) else _find(folder)
        names = [name.removeprefix(folder.path.replace(os.sep, "/").rstrip("/") + "/") for name in found]
    return sorted(name for name in names if name and "/." not in f"/{name}")


def _find(folder: UPath) -> list[str]:
    """A bucket lists all below a prefix. So a hidden folder, which can hold millions of files, is stepped around."""
    fs, root = folder.fs, folder.path.rstrip("/")
    fs.invalidate_cache()
    try:
        entries = fs.ls(folder.path, detail=True)
    except FileNotFoundError:
        return []
    finally:
        fs.invalidate_cache()  # or later calls would answer from this listing
    files = [entry["name"] for entry in entries if entry["type"] != "directory"]
    folders = {entry["name"].rstrip("/") for entry in entries if entry["type"] == "directory"} - {root}
    visible = [name for name in folders if not name.rpartition("/")[2].startswith(".")]
    if folders and len(visible) == len(folders):
        return list(fs.find(folder.path))
    return files + [file for name in visible for file in fs.find(name)]


def _walk(folder: Path, ancestors: tuple[Path, ...]) -> Iterator[str]:
    real = folder.resolve()
    if real in ancestors or not folder.is_dir():
        return
    for entry in os.scandir(folder):
        if not entry.is_dir():
            yield entry.path.replace(os.sep, "/")
        elif not entry.name.startswith("."):
            yield from _walk(Path(entry.path), (*ancestors, real))


def encoding_of(data: bytes, where: str) -> str:
    """Detects the encoding of a text file from its content, or from the start of it."""
    import chardet  # slow to import, and most programs read no such file

    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise UserError(f"{where} is not a text file.")
    return encoding


def decode(data: bytes, where: str, encoding: str | None = None) -> str:
    """Decodes a text file that a person saved, and removes any byte order mark."""
    encoding = encoding or encoding_of(data, where)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (UnicodeDecodeError, LookupError) as error:
        raise UserError(f"{where} cannot be read as {encoding} text ({error}). Save it as UTF-8.") from error


def read_text(path: UPath) -> str:
    """Reads a text file that a person saved, in UTF-8, UTF-16 or Windows-1252."""
    with file_errors(f"read {path}"):
        return decode(path.read_bytes(), str(path))


def sha256_of(path: UPath) -> str:
    """Returns a file's SHA-256 in hexadecimal."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def move(source: UPath, target: UPath) -> None:
    """Moves a file so that readers of `target` never see it half-written, on a disk or in a bucket."""
    if is_local(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        os.replace(source.path, target.path)
        return
    if is_local(source):
        target.fs.put_file(source.path, target.path)
    else:
        target.fs.cp_file(source.path, target.path)
    source.unlink()


def remove(files: Sequence[UPath]) -> None:
    """Deletes files of one file system, in as few requests as it allows."""
    if files and not is_local(files[0]):
        with suppress(FileNotFoundError):
            files[0].fs.rm([file.path for file in files])
        return
    for file in files:
        file.unlink(missing_ok=True)


@contextmanager
def scratch_file(folder: UPath) -> Iterator[UPath]:
    """Yields a unique path in `folder`, and removes the file afterwards if it is still there."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{uuid.uuid4().hex}.tmp"
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


@contextmanager
def open_durably(path: UPath) -> Iterator[IO[bytes]]:
    """Opens a local file for writing, and flushes it to the disk when the block ends."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
