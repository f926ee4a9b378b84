"""Datasets on the Hugging Face Hub, listed and downloaded by the Hub's own client."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tsllm.schemas.errors import UserError
from tsllm.sources.fetching.archives import inside, place, require_intact
from tsllm.sources.fetching.providers import HubFile, Provider, Remote, Subsets, mirrored

if TYPE_CHECKING:  # the client is slow to import, and listing the sources needs only the providers
    from huggingface_hub import HfApi


@dataclass(frozen=True)
class HubDataset(Provider):
    """A repository on the Hub whose top folders are its subsets."""

    repository: str
    wanted: str  # a pattern for the files, whose first group is where each lands

    def subsets(self, only: Sequence[str], mirror: str | None) -> Subsets:
        remotes = {remote.name: remote for remote in _list_files(self.repository, self.wanted, mirror)}
        found: Subsets = {}
        for name in self.chosen(remotes, only):
            found.setdefault(name.partition("/")[0], []).append(remotes[name])
        return found

    def holding(self, datasets: Sequence[str]) -> Sequence[str]:
        # Where the default is one subset, as with UTSD's sizes, subsets and datasets are different things.
        return datasets if self.default == ("*",) else ()


@dataclass(frozen=True)
class HubOrganisation(Provider):
    """An organisation on the Hub that has a repository for each subset."""

    owner: str
    wanted: str

    def subsets(self, only: Sequence[str], mirror: str | None) -> Subsets:
        with _client(self.owner, mirror) as api:
            names = sorted(found.id.partition("/")[2] for found in api.list_datasets(author=self.owner))
        found = {name: _list_files(f"{self.owner}/{name}", self.wanted, mirror) for name in self.chosen(names, only)}
        return {name: [replace(one, name=f"{name}/{one.name}") for one in own] for name, own in found.items()}

    def holding(self, datasets: Sequence[str]) -> Sequence[str]:
        return datasets


def download_from_hub(remotes: Sequence[Remote], folder: Path, state: Path, progress: bool) -> None:
    """Downloads into a hidden folder, so that no existing file is replaced, then checks and moves each file."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    snapshots: dict[tuple[str, str], dict[str, Remote]] = defaultdict(dict)
    for remote in remotes:
        if remote.hub:
            snapshots[remote.hub.repository, remote.hub.revision][remote.hub.path] = remote
    for (repository, revision), files in snapshots.items():
        staging = state / "hub" / repository
        for leftover in staging.rglob("*.incomplete"):  # of a run that was killed; the client never resumes one
            leftover.unlink()
        try:
            with _hub_errors(f"download {repository} from"), nullcontext() if progress else disable_progress_bars():
                snapshot_download(
                    repository,
                    repo_type="dataset",
                    revision=revision,
                    local_dir=staging,
                    allow_patterns=[glob.escape(path) for path in files],
                    library_name="tsllm",
                )
        except UserError:
            _bring_in(folder, staging, {path: one for path, one in files.items() if inside(staging, path).exists()})
            raise
        _bring_in(folder, staging, files)


def _bring_in(folder: Path, staging: Path, files: dict[str, Remote]) -> None:
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(partial(_check_and_place, folder), [inside(staging, path) for path in files], files.values()))


def _check_and_place(folder: Path, file: Path, remote: Remote) -> None:
    require_intact(file, remote)
    place(file, inside(folder, remote.name))


@contextmanager
def _hub_errors(action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client's errors for HTTP and for the network have no common base
        status = getattr(getattr(error, "response", None), "status_code", None)
        reason = status or getattr(error, "strerror", None) or f"{type(error).__name__}: {error!s:.150}"
        remedy = "Check the connection, and run fetch again."
        raise UserError(f"Cannot {action} the Hugging Face Hub ({' '.join(str(reason).split())}). {remedy}") from error


@contextmanager
def _client(name: str, mirror: str | None) -> Iterator["HfApi"]:
    """The user's token, which lifts the Hub's rate limits, never goes to a mirror."""
    from huggingface_hub import HfApi

    endpoint = mirrored("https://huggingface.co", mirror) if mirror else None
    with _hub_errors(f"list {name} on"):
        yield HfApi(endpoint, token=False if mirror else None, library_name="tsllm")


def _list_files(repository: str, wanted: str, mirror: str | None) -> list[Remote]:
    """A mirror's files come over plain HTTP, because the client would go round it to the Hub's Xet storage."""
    from huggingface_hub import hf_hub_url

    with _client(repository, mirror) as api:
        info = api.dataset_info(repository, files_metadata=True)
    remotes = [
        Remote(
            hf_hub_url(repository, file.rfilename, repo_type="dataset", revision=info.sha, endpoint=api.endpoint),
            match[1],
            file.size,
            file.lfs.sha256 if file.lfs else None,
            hub=None if mirror else HubFile(repository, info.sha or "main", file.rfilename),
        )
        for file in info.siblings or []
        if (match := re.fullmatch(wanted, file.rfilename))
    ]
    if not remotes:
        raise UserError(f"{repository} on the Hugging Face Hub no longer holds the expected files. See its page.")
    return remotes
