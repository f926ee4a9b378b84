"""The output folder: whose files it holds, which work in it is finished, and the switch to a new corpus."""

import shutil
import uuid
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock
from upath import UPath

from tsllm.pipelines.transforms.workspace import Workspace
from tsllm.schemas.card import CARD_NAME, UNFINISHED_CARD, is_unedited, write_card
from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.manifest import MANIFEST_NAME, OWN_FILES, REPORT_NAME, Manifest, Shard, Unit
from tsllm.schemas.storage import is_local, list_files, move, open_durably, remove, sha256_of

_OWNER_NAME = "owner"
_HARMLESS = ("Thumbs.db", "desktop.ini")


class Folder:
    """The folder of a corpus while a build writes to it."""

    def __init__(self, corpus: UPath, owner: bytes = b"", units_run_once: bool = False) -> None:
        """Refuses a folder that holds anything that no build wrote."""
        if corpus.is_file():
            raise UserError(f"{corpus} is a file. Give a new or empty folder.")
        previous = Manifest.read(corpus) if (corpus / MANIFEST_NAME).exists() else None
        # Shards go straight into place only where they spoil no corpus, and no unit can run twice at once.
        self.workspace = Workspace(corpus, staging=not (previous is None and units_run_once and is_local(corpus)))
        self.previous = previous
        self._corpus = corpus
        self._owner = owner
        self._units = {unit.fingerprint: unit for part in previous.parts for unit in part.units} if previous else {}
        self.collect_receipts(sorted(self.workspace.keys("units") - self._units.keys()))
        if foreign := foreign_files(corpus, self._shard_paths()):
            raise UserError(
                f"{corpus} holds files that no build wrote ({listing(foreign, 3)}). Move them, or use a new folder."
            )
        card = corpus / CARD_NAME
        if card.exists() and not is_unedited(card.read_bytes().decode(errors="replace")):
            raise UserError(
                f"{card} was edited or not written by a build, and a build would replace it. Move it away."
            )

    @classmethod
    @contextmanager
    def claim(cls, corpus: UPath, *, units_run_once: bool) -> Iterator["Folder"]:
        """Takes the folder for one build.

        On a disk, a second build is refused. A bucket has no lock that ends when its holder is killed, so there the
        later build takes over, and the earlier one may no longer commit.
        """
        with ExitStack() as stack:
            workspace = Workspace(corpus)
            if not workspace.root.exists():
                cls(corpus)  # a folder that is refused gets no lock file
            if is_local(corpus):
                workspace.root.mkdir(parents=True, exist_ok=True)
                try:
                    stack.enter_context(filelock.FileLock((workspace.root / "lock").path, timeout=0))
                except filelock.Timeout:
                    raise UserError(f"Another build is writing to {corpus}. Wait for it, or stop it.") from None
                shutil.rmtree((workspace.root / "scratch").path, ignore_errors=True)
                stack.callback(shutil.rmtree, (workspace.root / "scratch").path, ignore_errors=True)
            owner = uuid.uuid4().hex.encode()
            (workspace.root / _OWNER_NAME).write_bytes(owner)
            yield cls(corpus, owner, units_run_once)

    def collect_receipts(self, keys: Sequence[str]) -> None:
        self._units |= {unit.fingerprint: unit for unit in self.workspace.receipts(keys)}

    def unit(self, key: str) -> Unit:
        return self._units[key]

    def finished(self, keys: Sequence[str]) -> set[str]:
        """The units whose shards are all there. On a disk their checksums must match too; in a bucket, their sizes."""
        staged = self.workspace.keys("staged")

        def is_whole(shard: Shard) -> bool:
            waiting = self.workspace.staged(shard)
            file = waiting if waiting.name in staged else self._corpus / shard.path
            return damage(file, shard, checksum=is_local(file)) is None

        known = [key for key in keys if key in self._units]
        with ThreadPoolExecutor() as threads:
            whole = threads.map(lambda key: all(map(is_whole, self._units[key].shards)), known)
            return {key for key, is_finished in zip(known, whole, strict=True) if is_finished}

    def commit(self, manifest: Manifest) -> None:
        """Switches the folder to the new corpus.

        Everything that needs disk space is written before the first file of the old corpus is touched.
        """
        workspace, corpus = self.workspace, self._corpus
        texts = {CARD_NAME: write_card(manifest), MANIFEST_NAME: manifest.model_dump_json(indent=1) + "\n"}
        with ExitStack() as stack:
            drafts = {name: stack.enter_context(workspace.draft()) for name in texts}
            for name, draft in drafts.items():
                with open_durably(draft) as file:
                    file.write(texts[name].encode())
            self._require_ownership()
            self._move_into_place(manifest.shards)
            stale = [corpus / path for path in self._shard_paths() - {shard.path for shard in manifest.shards}]
            remove(stale)
            if self.previous not in (None, manifest):
                remove([corpus / REPORT_NAME])
            for folder in {Path(file.path).parent for file in stale if is_local(file)}:
                with suppress(OSError):  # stops at the first folder that still holds something
                    folder.rmdir()
                    folder.parent.rmdir()
            for name, draft in drafts.items():
                move(draft, corpus / name)

    def tidy(self, manifest: Manifest) -> None:
        """Removes the waiting shards and the receipts that the committed corpus has no use for."""
        self._require_ownership()  # a build that began meanwhile needs its own shards and receipts
        self.workspace.keep_only("staged", [])
        self.workspace.keep_only("units", [unit.fingerprint for part in manifest.parts for unit in part.units])

    def _require_ownership(self) -> None:
        self._corpus.fs.invalidate_cache()
        if (self.workspace.root / _OWNER_NAME).read_bytes() != self._owner:
            raise UserError(f"Another build has taken over {self._corpus}. When it has ended, build again if need be.")

    def _move_into_place(self, shards: Sequence[Shard]) -> None:
        staged, placed = self.workspace.keys("staged"), set(list_files(self._corpus))
        if lost := [s.path for s in shards if s.path not in placed and self.workspace.staged(s).name not in staged]:
            raise UserError(f"Shards were removed during the build ({listing(lost, 2)}). Run it again.")
        moves = [(self.workspace.staged(shard), self._corpus / shard.path) for shard in shards]
        moves = [(waiting, place) for waiting, place in moves if waiting.name in staged]
        if not is_local(self._corpus):
            if moves:  # copying takes long and is not undone, and the old card would load both builds' shards
                (self._corpus / CARD_NAME).write_bytes(UNFINISHED_CARD.encode())
            with ThreadPoolExecutor(32) as threads:
                list(threads.map(lambda pair: move(*pair), moves))
            return
        with ExitStack() as undo:  # even a new folder can find the disk full
            for waiting, place in moves:
                is_new = not place.exists()
                move(waiting, place)
                if is_new:
                    undo.callback(move, place, waiting)
            undo.pop_all()

    def _shard_paths(self) -> set[str]:
        return {shard.path for unit in self._units.values() for shard in unit.shards}


def damage(file: UPath, shard: Shard, *, checksum: bool) -> str | None:
    """Says how a file differs from its entry in the manifest, or returns None if it does not."""
    if not file.is_file():
        return "missing"
    size = file.stat().st_size
    if size != shard.bytes:
        return f"{'truncated' if size < shard.bytes else 'altered'}: {size:,} bytes instead of {shard.bytes:,}"
    return "altered: its checksum differs" if checksum and sha256_of(file) != shard.sha256 else None


def foreign_files(corpus: UPath, shards: Collection[str]) -> list[str]:
    """Lists the files in a corpus that no build wrote."""
    names = (name for name in list_files(corpus) if name not in shards and name not in OWN_FILES)
    return [name for name in names if name.rpartition("/")[2] not in _HARMLESS]
