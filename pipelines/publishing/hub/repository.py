"""Brings a repository in line with a release, so that no commit holds files of two builds."""

import hashlib
import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
from huggingface_hub.hf_api import DatasetInfo, ModelInfo, RepoFile
from huggingface_hub.utils import disable_progress_bars, validate_repo_id  # type: ignore[attr-defined]

from tsllm.pipelines.publishing.hub.release import File, Kind, Release
from tsllm.pipelines.publishing.hub.retry import retry
from tsllm.schemas.card import CARD_NAME, UNFINISHED_CARD, added_text
from tsllm.schemas.errors import UserError, file_errors, listing
from tsllm.schemas.storage import is_local

log = logging.getLogger("tsllm")

COMMIT_FILES = 250  # a larger commit can outlast the Hub's time limit
_BATCH_BYTES = 512 << 20  # files from a bucket pass through memory


@dataclass(frozen=True)
class Published:
    """The address of a repository, and what an upload changed in it."""

    url: str
    added: int  # files that are new or changed
    removed: int
    commits: int


class Repository:
    """A dataset or model repository on the Hub, which `send` brings up to date with a release."""

    def __init__(self, name: str, kind: Kind) -> None:
        if not _is_full_name(name):
            raise UserError(f"{name!r} is no repository's name. Write OWNER/NAME, in letters, digits, '-' and '_'.")
        self._name, self._kind, self._api = name, kind, HfApi(library_name="tsllm")
        self._head: str | None = None
        self._remote_files: dict[str, RepoFile] = {}
        self._uploaded: dict[str, CommitOperationAdd] = {}  # by path, waiting for their commit
        self._added: set[str] = set()
        self._removed: set[str] = set()
        self._commits = 0
        self._bytes_to_send = 0  # bytes
        self._users_text = ""  # below the card's last line

    def send(self, release: Release, *, public: bool, replace_card: bool) -> Published:
        retry(partial(self._open, public), self._name)
        retry(partial(self._refresh, release, replace_card), self._name)
        changed = [file for file in release.files if not (isinstance(file.content, bytes) or self._has(file))]
        self._bytes_to_send = sum(file.size for file in changed)
        # Where a build is already there, it stays usable until every byte of the new one has arrived.
        if release.index.path in self._remote_files:
            self._upload(changed)
        while not retry(partial(self._advance, release, replace_card), self._name):
            pass
        url = f"{self._api.endpoint}/{'datasets/' if self._kind == 'dataset' else ''}{self._name}"
        return Published(url, len(self._added), len(self._removed - self._added), self._commits)

    def _info(self) -> DatasetInfo | ModelInfo:
        if self._kind == "dataset":
            return self._api.dataset_info(self._name, expand=["private", "sha"])
        return self._api.model_info(self._name, expand=["private", "sha"])

    def _open(self, public: bool) -> None:
        """Visibility is never changed: a repository's history may hold what its last commit does not."""
        try:
            info = self._info()
        except RepositoryNotFoundError:
            self._api.create_repo(self._name, repo_type=self._kind, private=not public, exist_ok=True)
            info = self._info()
        if public and info.private:
            raise UserError(
                f"{self._name} is private, and making it public would show its earlier commits too.\n"
                "Publish to a new repository, or make this one public in its settings on the Hub."
            )
        if not public and not info.private:
            raise UserError(f"{self._name} is public. Add `--public` to publish there, or name another repository.")

    def _refresh(self, release: Release, replace_card: bool) -> None:
        """Lists the repository again if anyone else has committed, since an upload can take hours."""
        head = self._info().sha
        if head != self._head:
            tree = self._api.list_repo_tree(self._name, repo_type=self._kind, revision=head, recursive=True)
            self._remote_files = {entry.path: entry for entry in tree if isinstance(entry, RepoFile)}
            self._users_text = self._require_nothing_lost(release, head, replace_card)
            self._head = head

    def _require_nothing_lost(self, release: Release, head: str | None, replace_card: bool) -> str:
        """Refuses a repository in which something of the user's would be lost. Returns their part of the card."""
        ours = {file.path for file in (*release.files, release.index)}
        others = [path for path in self._remote_files if path not in ours and not release.is_stale(path)]
        if in_the_way := [path for path in others if release.is_in_the_way(path)]:
            raise UserError(
                f"{self._name} holds data that no build wrote ({listing(in_the_way, 3)}). Remove it there."
            )
        users_text = added_text(self._card(head)) if CARD_NAME in self._remote_files else None
        at_risk = sorted(self._remote_files.keys() & {CARD_NAME, *ours})
        if users_text is None and at_risk and not replace_card:
            raise UserError(
                f"{self._name} has a card that was edited, or none of tsllm's, and publishing would replace "
                f"{listing(at_risk, 3)}.\nSave what you wrote there, and add `--replace-card`."
            )
        return users_text or ""

    def _card(self, head: str | None) -> str:
        with tempfile.TemporaryDirectory() as folder:
            file = self._api.hf_hub_download(
                self._name, CARD_NAME, repo_type=self._kind, revision=head, cache_dir=folder
            )
            return Path(file).read_bytes().decode(errors="replace")

    def _has(self, file: File) -> bool:
        there = self._remote_files.get(file.path)
        if there is None or there.size != file.size:
            return False
        if there.lfs is not None:
            return there.lfs.sha256 == file.sha256
        algorithm = "sha1" if len(there.blob_id) == 40 else "sha256"
        return there.blob_id == hashlib.new(algorithm, b"blob %d\0" % file.size + file.read()).hexdigest()

    def _advance(self, release: Release, replace_card: bool) -> bool:
        """Make the next commit, and say whether it was the last. It starts from what is there, so it may be repeated.

        A change too large for one commit first withdraws the index and the old files, and then adds the new ones.
        """
        self._refresh(release, replace_card)
        wanted = {file.path for file in release.files}
        stale = [path for path in self._remote_files if path not in wanted and release.is_stale(path)]
        changed = [file for file in release.files if not self._has(file)]
        if len(stale) + len(changed) <= COMMIT_FILES:
            self._commit(release.summary, [*changed, release.index], stale, release.card)
            return True
        outdated = [release.index.path, *stale, *(file.path for file in changed)]
        if leaving := [path for path in outdated if path in self._remote_files]:
            self._commit("Remove the previous build", [], leaving[:COMMIT_FILES], UNFINISHED_CARD)
        else:
            self._commit("Add shards", changed[:COMMIT_FILES], [], UNFINISHED_CARD)
        return False

    def _commit(self, message: str, files: Sequence[File], leaving: Sequence[str], card: str) -> None:
        arriving = [file for file in (*files, File.of_text(CARD_NAME, card + self._users_text)) if not self._has(file)]
        if not arriving and not leaving:
            return
        self._upload([file for file in arriving if not isinstance(file.content, bytes)])
        additions = [self._uploaded.get(file.path) or CommitOperationAdd(file.path, file.read()) for file in arriving]
        self._added.update(file.path for file in arriving)
        self._removed.update(leaving)
        commit = self._api.create_commit(
            self._name,
            [*(CommitOperationDelete(path, is_folder=False) for path in leaving), *additions],
            commit_message=message,
            repo_type=self._kind,
            parent_commit=self._head,
        )
        self._commits += 1
        # Listing a large repository again after each commit would use up the rate limit.
        paths = [file.path for file in arriving]
        ask = partial(self._api.get_paths_info, self._name, paths, repo_type=self._kind, revision=commit.oid)
        arrived = retry(ask, self._name) if paths else []
        for path in leaving:
            del self._remote_files[path]
        self._remote_files |= {entry.path: entry for entry in arrived if isinstance(entry, RepoFile)}
        self._head = commit.oid
        # The Hub silently leaves out what a .gitignore names.
        if lost := [file.path for file in arriving if not self._has(file)]:
            raise UserError(f"{self._name} did not take {listing(lost, 3)}. Check its .gitignore, and publish again.")

    def _upload(self, files: Sequence[File]) -> None:
        """Nothing shows before its commit. The Hub knows content by its checksum, and does not ask for it twice."""
        for batch in _batches([file for file in files if file.path not in self._uploaded]):
            additions = [_addition(file) for file in batch]
            upload = partial(self._api.preupload_lfs_files, self._name, additions, repo_type=self._kind)
            # The client would draw a bar for each of thousands of shards.
            with disable_progress_bars() if self._kind == "dataset" else nullcontext():
                retry(upload, self._name)
            self._uploaded |= {addition.path_in_repo: addition for addition in additions}
            sent = sum(addition.upload_info.size for addition in self._uploaded.values())
            log.info("Uploaded %s of %s MB.", f"{sent / 1e6:,.1f}", f"{max(self._bytes_to_send, sent) / 1e6:,.1f}")


def _is_full_name(name: str) -> bool:
    try:
        validate_repo_id(name)
    except HFValidationError:
        return False
    return "/" in name


def _addition(file: File) -> CommitOperationAdd:
    with file_errors(f"read {file.path}"):
        on_disk = not isinstance(file.content, bytes) and is_local(file.content) and file.content.is_file()
        addition = CommitOperationAdd(file.path, file.content.path if on_disk else file.read())  # type: ignore[union-attr]
        if addition.upload_info.sha256.hex() != file.sha256:
            raise UserError(f"{file.path} changed while it was being published. Publish again.")
    return addition


def _batches(files: Sequence[File]) -> Iterator[list[File]]:
    batch: list[File] = []
    for file in files:
        if batch and (len(batch) == COMMIT_FILES or sum(one.size for one in batch) + file.size > _BATCH_BYTES):
            yield batch
            batch = []
        batch.append(file)
    if batch:
        yield batch
