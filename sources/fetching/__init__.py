"""Downloads the datasets that need no account, into the layout that their source reads."""

import logging
import shutil
from collections.abc import Iterable, Sequence
from contextlib import closing
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from rich.filesize import decimal

from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.storage import PathLike, is_local, locate
from tsllm.sources import FileSource, Source, source_class
from tsllm.sources.fetching.addresses import PROVIDERS
from tsllm.sources.fetching.archives import inside, place, unpack, was_unpacked, write_receipt
from tsllm.sources.fetching.hub import download_from_hub
from tsllm.sources.fetching.providers import DownloadError, ManualDownload, Provider, Remote, distinct

__all__ = ["Need", "Subset", "fetch", "how_to_get", "needs", "subsets"]

log = logging.getLogger("tsllm")

_STATE = ".fetch"  # hidden, so that no source reads half a file


class Subset(NamedTuple):
    """A part of a dataset that can be fetched alone."""

    name: str
    files: int
    size: int | None  # in bytes
    by_default: bool


class Need(NamedTuple):
    """A folder that a recipe reads. `fetch(kind, folder, only)` fills it, unless there is an `obstacle`."""

    kind: str
    folder: str
    only: tuple[str, ...]
    obstacle: str | None


def needs(sources: Iterable[tuple[str, Source]]) -> list[Need]:
    """Lists what to download for pairs of a kind and a source. Data that the user put in place is left alone."""
    included: dict[tuple[str, str], list[Sequence[str]]] = {}
    for kind, source in sources:
        if isinstance(source, FileSource):
            included.setdefault((kind, source.path), []).append(getattr(source, "include", ()))
        if kind == "ecg_qa" and (signals := getattr(source, "signals", None)):
            included.setdefault(("ptbxl", str(locate(signals))), []).append(())
    found = []
    for (kind, path), includes in included.items():
        location, provider = locate(path), _provider_of(kind)
        with file_errors(f"open {location}"):
            is_filled = location.is_file() or (location.is_dir() and any(location.iterdir()))
            if is_filled and not (is_local(location) and (location / _STATE).is_dir()):
                continue
        obstacle = None
        if isinstance(provider, ManualDownload):
            obstacle = provider.note
        elif not is_local(location) or location.suffix[1:].isalpha():
            obstacle = f"Only a local folder can be filled. Run `tsllm fetch {kind}`, and copy the data there."
        datasets = sorted({name for own in includes for name in own}) if all(includes) else []
        found.append(Need(kind, path, tuple(provider.holding(datasets)), obstacle))
    return found


def how_to_get(kind: str) -> str:
    """Says in a sentence or two how to get a source's data."""
    provider = _provider_of(kind)
    return (
        provider.note if isinstance(provider, ManualDownload) else f"Run `tsllm fetch {kind}`. {provider.note}".strip()
    )


def subsets(kind: str, only: Sequence[str] = (), *, mirror: str | None = None) -> list[Subset]:
    """Lists what `fetch` can download of a dataset. A size is known only where the publisher lists it."""
    provider = _downloadable(kind)
    found = provider.subsets(only or ["*"], mirror)
    usual = {name for name in found if any(fnmatchcase(name, pattern) for pattern in provider.default)}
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
    """Downloads a dataset into `out`, by default `data/<kind>`, and returns that folder for the source's `path`.

    `only` names subsets or files, and may use `*`. A rerun resumes. No file that is already there is replaced. With a
    `mirror`, `https://HOST/PATH` is fetched from `MIRROR/HOST/PATH`.
    """
    location = locate(out or f"data/{kind}")
    if not is_local(location):
        raise UserError(f"{location} is not a local folder. Fetch into one, and copy it to the bucket.")
    folder, provider = Path(location.path), _downloadable(kind)
    remotes = distinct(provider.subsets([only] if isinstance(only, str) else only, mirror).values())
    with file_errors(f"write to {folder}"):
        (folder / _STATE).mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(folder / _STATE / "lock", timeout=0):
                missing = [remote for remote in remotes if not _is_there(remote, folder)]
                _require_room(missing, folder)
                download_from_hub(missing, folder, folder / _STATE, progress)
                _download([remote for remote in missing if not remote.hub], provider, mirror, folder, progress)
        except Timeout:
            raise UserError(f"another fetch is writing to {folder}. Wait for it to end.") from None
    log.info("Downloads: %d fetched, %d already there.", len(missing), len(remotes) - len(missing))
    if provider.note:
        log.info("%s", provider.note)
    return folder


def _provider_of(kind: str) -> Provider:
    url = source_class(kind).about.url
    return PROVIDERS.get(kind) or ManualDownload(note=f"Get it from {url}." if url else "It names no address.")


def _downloadable(kind: str) -> Provider:
    provider = _provider_of(kind)
    if isinstance(provider, ManualDownload):
        raise UserError(f"fetch cannot download {kind}. {provider.note}")
    return provider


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


def _download(remotes: Sequence[Remote], provider: Provider, mirror: str | None, folder: Path, progress: bool) -> None:
    from tsllm.sources.fetching.transfer import Downloader  # with `requests`, which is slow to import

    state = folder / _STATE

    def keep(file: Path, remote: Remote) -> None:
        if remote.archive:
            write_receipt(remote, unpack(file, remote, folder), state)
            file.unlink()
        else:
            place(file, inside(folder, remote.name))

    with closing(Downloader(state, progress)) as downloader:
        try:
            downloader.get_all(remotes, keep)
        except DownloadError as error:
            left = [remote for remote in remotes if not _is_there(remote, folder)]
            backup = provider.fallback([remote.name for remote in left], mirror)
            # A dataset that a working host does not know is more likely misspelt than worth a whole archive.
            if backup is None or (error.status == 404 and any(remote.into for remote in left)):
                raise
            log.warning("%s\nTrying %s instead.", error, backup.url)
            file = downloader.get(backup, backup.name)
            names = unpack(file, backup, folder)
            file.unlink()
            for remote in left:
                if not (own := [name for name in names if not remote.into or name.startswith(f"{remote.into}/")]):
                    raise UserError(f"{backup.url} holds no dataset {remote.name}. Check the name.") from error
                write_receipt(remote, own, state)
