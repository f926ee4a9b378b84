"""The ways in which publishers offer their files, and how a subset is chosen among them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from huggingface_hub import HfApi, hf_hub_url
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from tsllm.schemas.errors import UserError, suggest


@dataclass(frozen=True)
class Remote:
    url: str
    name: str  # where it lands or, for an archive, the subset that it is
    size: int | None = None
    sha256: str | None = None
    archive: str | None = None  # a pattern for a zip file's members, whose first group is where each lands
    into: str = ""  # the folder for those members
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


Subsets = dict[str, list[Remote]]


@dataclass(frozen=True)
class Supply(ABC):
    note: str = field(default="", kw_only=True)  # what the user still has to get or know
    default: tuple[str, ...] = field(default=("*",), kw_only=True)

    @abstractmethod
    def subsets(self, only: Sequence[str], mirror: str | None) -> Subsets: ...

    def chosen(self, names: Iterable[str], only: Sequence[str]) -> list[str]:
        """The names that a pattern matches, or that lie in a folder that it matches."""
        known, found = list(names), set()
        for pattern in only or self.default:
            stem = pattern.rstrip("/")
            if not (hits := {name for name in known if fnmatchcase(name, stem) or fnmatchcase(name, f"{stem}/*")}):
                subsets = dict.fromkeys(name.partition("/")[0] for name in known)
                raise UserError(f"--only: no subset or file is named {pattern!r}. {suggest(pattern, subsets)}")
            found |= hits
        return [name for name in known if name in found]


class Elsewhere(Supply):
    """Nothing to download. The note says why, and what to do."""

    def subsets(self, only: Sequence[str], mirror: str | None) -> Subsets:
        return {}


@dataclass(frozen=True)
class Listed(Supply):
    """Files at known addresses, by subset."""

    files: Subsets

    def subsets(self, only: Sequence[str], mirror: str | None) -> Subsets:
        return {
            name: [replace(remote, url=_mirrored(remote.url, mirror)) for remote in self.files[name]]
            for name in self.chosen(self.files, only)
        }


@dataclass(frozen=True)
class NamedArchives(Supply):
    """One zip file of all datasets, and one for each."""

    whole: str
    each: str  # with {} for the name
    members: str

    def subsets(self, only: Sequence[str], mirror: str | None) -> Subsets:
        if not only or list(only) == ["*"]:
            return {"all": [Remote(_mirrored(self.whole, mirror), "all", archive=rf"(?:.*/)?([^/]+/{self.members})")]}
        if odd := [name for name in only if not re.fullmatch(r"\w+", name)]:
            raise UserError(f"--only {odd[0]}: give a dataset's full name, such as ECG200 or BasicMotions.")
        members = rf"(?:.*/)?({self.members})"
        urls = {name: _mirrored(self.each.format(name), mirror) for name in only}
        return {name: [Remote(url, name, archive=members, into=name)] for name, url in urls.items()}


@dataclass(frozen=True)
class HubDataset(Supply):
    repository: str
    wanted: str  # a pattern for the files, whose first group is where each lands

    def subsets(self, only: Sequence[str], mirror: str | None) -> Subsets:
        remotes = {remote.name: remote for remote in _hub_files(self.repository, self.wanted, mirror)}
        found: Subsets = {}
        for name in self.chosen(remotes, only):
            found.setdefault(name.partition("/")[0], []).append(remotes[name])
        return found


@dataclass(frozen=True)
class HubOrganisation(Supply):
    """A repository for each dataset."""

    owner: str
    wanted: str

    def subsets(self, only: Sequence[str], mirror: str | None) -> Subsets:
        with _hub(self.owner, mirror) as api:
            names = sorted(found.id.partition("/")[2] for found in api.list_datasets(author=self.owner))
        found = {name: _hub_files(f"{self.owner}/{name}", self.wanted, mirror) for name in self.chosen(names, only)}
        return {name: [replace(one, name=f"{name}/{one.name}") for one in own] for name, own in found.items()}


def distinct(subsets: Iterable[list[Remote]]) -> list[Remote]:
    """Subsets that lie in one archive need it only once."""
    by_url: dict[str, Remote] = {}
    for remote in (remote for own in subsets for remote in own):
        if (twin := by_url.get(remote.url)) and twin.archive:
            remote = replace(twin, name=f"{twin.name}, {remote.name}", archive=f"{twin.archive}|{remote.archive}")
        by_url[remote.url] = remote
    return list(by_url.values())


def _mirrored(url: str, mirror: str | None) -> str:
    return f"{mirror.rstrip('/')}/{url.partition('://')[2]}" if mirror else url


@contextmanager
def _hub(name: str, mirror: str | None) -> Iterator[HfApi]:
    """The user's token, which lifts the Hub's rate limits, never goes to a mirror."""
    try:
        yield HfApi(_mirrored("https://huggingface.co", mirror), token=False) if mirror else HfApi()
    except Exception as error:  # the client's errors for HTTP and for the network have no common base
        reason = getattr(getattr(error, "response", None), "status_code", None) or type(error).__name__
        raise UserError(f"Cannot list {name} on the Hugging Face Hub ({reason}). Check the connection.") from error


def _hub_files(repository: str, wanted: str, mirror: str | None) -> list[Remote]:
    """The Hub's client lists them. It would not resume a file in a later run, so it does not download them."""
    with _hub(repository, mirror) as api:
        info, headers = api.dataset_info(repository, files_metadata=True), build_hf_headers(token=api.token)
    remotes = [
        Remote(
            hf_hub_url(repository, file.rfilename, repo_type="dataset", revision=info.sha, endpoint=api.endpoint),
            match[1],
            file.size,
            file.lfs.sha256 if file.lfs else None,
            headers=headers,
        )
        for file in info.siblings or []
        if (match := re.fullmatch(wanted, file.rfilename))
    ]
    if not remotes:
        raise UserError(f"{repository} on the Hugging Face Hub no longer holds the expected files. See its page.")
    return remotes
