"""Checks downloads and puts them in place. A zip file is unpacked only inside the target folder."""

import hashlib
import json
import re
import shutil
import stat
import zipfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath

from pydantic import TypeAdapter, ValidationError
from rich.filesize import decimal

from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.storage import locate, sha256_of
from tsllm.sources.fetching.providers import DownloadError, Remote

_NAMES = TypeAdapter(list[str])


def inside(folder: Path, name: str) -> Path:
    """Returns the path for a name that a server or an archive gave, and refuses one that leaves `folder`."""
    target = folder / name
    if _climbs(name) or not target.resolve().is_relative_to(folder.resolve()):
        raise UserError(f"the download names the file {excerpt(name)}, which would lie outside {folder}.")
    return target


def require_intact(file: Path, remote: Remote) -> None:
    """Removes and refuses a file that lacks the size or the digest that its publisher lists."""
    wrong_size = remote.size not in (None, file.stat().st_size)
    if wrong_size or (remote.sha256 and sha256_of(locate(file)) != remote.sha256):
        file.unlink()
        raise DownloadError(f"{remote.url} arrived damaged: it is not the published file. Run fetch again.")


def place(file: Path, target: Path) -> None:
    """Moves a file to its target, and creates the folders above it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    file.replace(target)


def _climbs(name: str) -> bool:
    path = PureWindowsPath(name)  # which knows both separators, and drives
    return bool(path.anchor) or ".." in path.parts


def was_unpacked(remote: Remote, folder: Path, state: Path) -> bool:
    """Tells whether all files on the archive's receipt exist. Without a readable receipt it is fetched again."""
    try:
        names = _NAMES.validate_json(_receipt(remote, state).read_bytes())
    except (FileNotFoundError, ValidationError):
        return False
    return bool(names) and all((folder / name).exists() for name in names)


def unpack(file: Path, remote: Remote, folder: Path) -> list[str]:
    """Unpacks the wanted files and returns their names. All are checked first, and none is left half written."""
    scratch = file.with_suffix(".unpacking")
    try:
        with zipfile.ZipFile(file) as archive:
            members = _wanted(archive, remote, folder)
            missing = {target: member for target, member in members.items() if not target.exists()}
            needed, free = sum(member.file_size for member in missing.values()), shutil.disk_usage(folder).free
            if needed > free:
                raise UserError(f"{remote.url} unpacks to {decimal(needed)}, but {folder} has {decimal(free)} free.")
            for target, member in missing.items():
                with archive.open(member) as packed, scratch.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked, 1 << 20)
                target.parent.mkdir(parents=True, exist_ok=True)
                scratch.replace(target)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        file.unlink()
        raise DownloadError(f"{remote.url} arrived damaged, or is no zip file ({error}). Run fetch again.") from error
    except RuntimeError as error:  # a password, or a compression that Python lacks
        raise UserError(f"Cannot unpack {remote.url}. Unpack the download, {file}, into {folder} by hand.") from error
    return [target.relative_to(folder).as_posix() for target in members]


def write_receipt(remote: Remote, names: list[str], state: Path) -> None:
    """Records the files that an archive gave, so that a later run need not fetch it again."""
    _receipt(remote, state).write_text(json.dumps(names))


def _wanted(archive: zipfile.ZipFile, remote: Remote, folder: Path) -> dict[Path, zipfile.ZipInfo]:
    members: dict[Path, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        if _climbs(member.filename) or stat.S_ISLNK(member.external_attr >> 16):
            name = excerpt(member.filename)
            raise UserError(f"{remote.url} holds {name}, a link or a path out of the folder. Nothing was unpacked.")
        match = re.fullmatch(remote.archive or "", member.filename)
        if match and not member.is_dir() and "__MACOSX/" not in member.filename:
            into = remote.into.format_map(match.groupdict())
            members[inside(folder, str(PurePosixPath(into, match[match.lastindex or 0])))] = member
    if not members:
        raise UserError(f"{remote.url} no longer holds the expected files. See the page that `tsllm sources` shows.")
    return members


def _receipt(remote: Remote, state: Path) -> Path:
    return state / f"{hashlib.sha256(f'{remote.name} {remote.archive}'.encode()).hexdigest()[:24]}.json"
