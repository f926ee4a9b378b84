"""Downloads the datasets that need no account, into the layout that their source reads."""

import logging
import shutil
from collections.abc import Sequence
from contextlib import closing
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from rich.filesize import decimal

from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.storage import PathLike, is_local, locate
from tsllm.sources import source_class
from tsllm.sources.fetching.addresses import SUPPLIES
from tsllm.sources.fetching.archives import inside, unpack, was_unpacked
from tsllm.sources.fetching.supplies import Elsewhere, Remote, Supply, distinct
from tsllm.sources.fetching.transfer import Downloader

__all__ = ["Subset", "fetch", "how_to_get", "subsets"]

log = logging.getLogger("tsllm")

_STATE = ".fetch"  # hidden, so that no source reads half a file


class Subset(NamedTuple):
    name: str
    files: int
    size: int | None  # in bytes
    by_default: bool


def how_to_get(kind: str) -> str:
    """A sentence or two on where a source's data comes from."""
    supply = _supply_of(kind)
    return supply.note if isinstance(supply, Elsewhere) else f"Run `tsllm fetch {kind}`. {supply.note}".strip()


def subsets(kind: str, only: Sequence[str] = (), *, mirror: str | None = None) -> list[Subset]:
    """What `fetch` can download of a dataset. A size is known only where the publisher lists it."""
    supply = _downloadable(kind)
    found = supply.subsets(only or ["*"], mirror)
    usual = {name for name in found if any(fnmatchcase(name, pattern) for pattern in supply.default)}
    sizes = {name: sum(remote.size or 0 for remote in own) or None for name, own in found.items()}
    return [Subset(name, len(own), sizes[name], name in usual) for name, own in found.items()]


def fetch(
    kind: str,
    out: PathLike | None = None,
    only: Sequence[str] = (),
    *,
    mirror: str | None = None,
    progress: bool = True,
) -> Path:
    """Download a dataset into `out`, by default `data/<kind>`, and return that folder, which is the source's `path`.

    `only` names subsets or files, and may use `*`. A rerun resumes. No file that is already there is replaced.
    With a `mirror`, `https://HOST/PATH` is fetched from `MIRROR/HOST/PATH`.
    """
    location = locate(out or f"data/{kind}")
    if not is_local(location):
        raise UserError(f"{location} is not a local folder. Fetch into one, and copy it to the bucket.")
    folder, supply = Path(location.path), _downloadable(kind)
    remotes = distinct(supply.subsets([only] if isinstance(only, str) else only, mirror).values())
    with file_errors(f"write to {folder}"):
        (folder / _STATE).mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(folder / _STATE / "lock", timeout=0):
                missing = [remote for remote in remotes if not _is_there(remote, folder)]
                _require_room(missing, folder)
                _download(missing, folder, progress)
        except Timeout:
            raise UserError(f"another fetch is writing to {folder}. Wait for it to end.") from None
    log.info("Downloads: %d fetched, %d already there.", len(missing), len(remotes) - len(missing))
    if supply.note:
        log.info("%s", supply.note)
    return folder


def _supply_of(kind: str) -> Supply:
    url = source_class(kind).about.url
    return SUPPLIES.get(kind) or Elsewhere(note=f"Get it from {url}." if url else "It names no address.")


def _downloadable(kind: str) -> Supply:
    supply = _supply_of(kind)
    if isinstance(supply, Elsewhere):
        raise UserError(f"fetch cannot download {kind}. {supply.note}")
    return supply


def _is_there(remote: Remote, folder: Path) -> bool:
    if remote.archive:
        return was_unpacked(remote, folder, folder / _STATE)
    file = inside(folder, remote.name)
    if file.exists() and remote.size not in (None, file.stat().st_size):
        log.warning("%s differs from the published file, and was kept. Remove it to fetch it anew.", file)
    return file.exists()


def _require_room(remotes: Sequence[Remote], folder: Path) -> None:
    begun = sum(file.stat().st_size for file in (folder / _STATE).glob("*.part"))
    needed, free = sum(remote.size or 0 for remote in remotes) - begun, shutil.disk_usage(folder).free
    if needed > free:
        raise UserError(
            f"the download takes {decimal(needed)}, but {folder} has {decimal(free)} free. "
            "Choose subsets with --only (--list shows them), or another folder with --out."
        )


def _download(remotes: Sequence[Remote], folder: Path, progress: bool) -> None:
    with closing(Downloader(folder / _STATE, progress)) as downloader:
        for number, remote in enumerate(remotes, 1):
            file = downloader.get(remote, f"{number}/{len(remotes)} {remote.name}")
            if remote.archive:
                unpack(file, remote, folder, folder / _STATE)
                file.unlink()
            else:
                target = inside(folder, remote.name)
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)
