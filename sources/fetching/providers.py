"""The ways in which publishers offer their files, and how a subset is chosen among them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from tsllm.schemas.errors import UserError, suggest


class DownloadError(UserError):
    """Raised if a host does not deliver a file. A fallback host may still have it."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class HubFile(NamedTuple):
    """The address of a file in a dataset repository on the Hub."""

    repository: str
    revision: str
    path: str


@dataclass(frozen=True)
class Remote:
    """A file to download."""

    url: str
    name: str  # where it lands or, for an archive, the subset that it is
    size: int | None = None
    sha256: str | None = None
    archive: str | None = None  # a pattern for a zip file's members, whose first group is where each lands
    into: str = ""  # the folder for those members, in which {NAME} is a group of the pattern
    hub: HubFile | None = None  # if so, the Hub's client downloads it


Subsets = dict[str, list[Remote]]


@dataclass(frozen=True)
class Provider(ABC):
    """Says where a dataset is published, and which files make up each of its subsets."""

    note: str = field(default="", kw_only=True)  # what the user still has to get or know
    default: tuple[str, ...] = field(default=("*",), kw_only=True)

    @abstractmethod
    def subsets(self, only: Sequence[str], mirror: str | None) -> Subsets: ...

    def holding(self, datasets: Sequence[str]) -> Sequence[str]:
        """Returns the subsets for the datasets that a source's `include` names. An empty list means the default."""
        return ()

    def fallback(self, names: Sequence[str], mirror: str | None) -> Remote | None:
        """An archive on another host that holds these subsets."""
        return None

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


class ManualDownload(Provider):
    """A dataset that cannot be downloaded. The note says why, and what to do."""

    def subsets(self, only: Sequence[str], mirror: str | None) -> Subsets:
        return {}


@dataclass(frozen=True)
class KnownFiles(Provider):
    """Files at known addresses, by subset."""

    files: Subsets

    def subsets(self, only: Sequence[str], mirror: str | None) -> Subsets:
        return {
            name: [replace(remote, url=mirrored(remote.url, mirror)) for remote in self.files[name]]
            for name in self.chosen(self.files, only)
        }

    def holding(self, datasets: Sequence[str]) -> Sequence[str]:
        is_known = all(any(fnmatchcase(name, pattern) for name in self.files) for pattern in datasets)
        return datasets if is_known else ()


@dataclass(frozen=True)
class NamedArchives(Provider):
    """One zip file of all datasets, and one for each. A second host has only the first kind."""

    whole: str
    each: str  # with {} for the name
    members: str
    backup: str

    def subsets(self, only: Sequence[str], mirror: str | None) -> Subsets:
        if not only or list(only) == ["*"]:
            return {"all": [Remote(mirrored(self.whole, mirror), "all", archive=rf"(?:.*/)?([^/]+/{self.members})")]}
        if odd := [name for name in only if not re.fullmatch(r"\w+", name)]:
            raise UserError(f"--only {odd[0]}: give a dataset's full name, such as ECG200 or BasicMotions.")
        members = rf"(?:.*/)?({self.members})"
        urls = {name: mirrored(self.each.format(name), mirror) for name in only}
        return {name: [Remote(url, name, archive=members, into=name)] for name, url in urls.items()}

    def holding(self, datasets: Sequence[str]) -> Sequence[str]:
        return datasets if all(re.fullmatch(r"\w+", name) for name in datasets) else ()

    def fallback(self, names: Sequence[str], mirror: str | None) -> Remote:
        # No dataset's name has an underscore, which leaves out variants such as `X_eq`, cut to one length.
        datasets = "[^/_]+" if "all" in names else "|".join(names)
        members = rf"(?:.*/)?((?P<dataset>{datasets})_(?:TRAIN|TEST)\.ts)"
        return Remote(mirrored(self.backup, mirror), ", ".join(names), archive=members, into="{dataset}")


def distinct(subsets: Iterable[list[Remote]]) -> list[Remote]:
    """Lists the files of these subsets. An archive that several share is listed once."""
    by_url: dict[str, Remote] = {}
    for remote in (remote for own in subsets for remote in own):
        if (twin := by_url.get(remote.url)) and twin.archive:
            remote = replace(twin, name=f"{twin.name}, {remote.name}", archive=f"{twin.archive}|{remote.archive}")
        by_url[remote.url] = remote
    return list(by_url.values())


def mirrored(url: str, mirror: str | None) -> str:
    """Rewrites `https://HOST/PATH` as `MIRROR/HOST/PATH`, if there is a mirror."""
    return f"{mirror.rstrip('/')}/{url.partition('://')[2]}" if mirror else url
