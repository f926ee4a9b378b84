"""The corpus of a run, pinned so that building it again neither changes nor ends the run."""

import logging
import os
import shutil
from pathlib import Path
from typing import NamedTuple, Self

from upath import UPath

from tsllm.model.files import write_file
from tsllm.schemas.checkpoint import TrainedCorpus
from tsllm.schemas.errors import file_errors
from tsllm.schemas.manifest import MANIFEST_NAME, Manifest
from tsllm.schemas.storage import PathLike, is_local, locate

log = logging.getLogger(__name__)
MAX_COPIED_BYTES = 2_000_000_000
_ORIGIN_NAME = "origin.txt"


class Corpus(NamedTuple):
    """A manifest that was read once, and the folder that holds its shards."""

    folder: UPath
    manifest: Manifest

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        location = locate(folder)
        return cls(location, Manifest.read(location))

    @property
    def sha256(self) -> str:
        return TrainedCorpus.of(self.manifest).sha256


class Snapshot:
    """A corpus's manifest and its training and validation shards, kept in a run's folder until the run ends.

    The shards are hard links, which take no room. Where linking is impossible they are copies, up to a limit.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def open(self) -> Corpus | None:
        return Corpus.open(self._folder) if (self._folder / _ORIGIN_NAME).exists() else None

    def was_taken_of(self, origin: UPath) -> bool:
        file = self._folder / _ORIGIN_NAME
        return file.exists() and file.read_bytes() == os.fsencode(str(origin))

    def take(self, corpus: Corpus) -> None:
        """Replaces the earlier snapshot once the new one is whole. A corpus that is too large to copy gets none."""
        scratch = self._folder.with_name(f".{self._folder.name}")
        shutil.rmtree(scratch, ignore_errors=True)
        shards = [shard for shard in corpus.manifest.shards if shard.split != "test"]
        may_copy = sum(shard.bytes for shard in shards) <= MAX_COPIED_BYTES
        try:
            if all(_link_or_copy(corpus.folder / shard.path, scratch / shard.path, may_copy) for shard in shards):
                write_file(scratch / MANIFEST_NAME, corpus.manifest.model_dump_json().encode())
                write_file(scratch / _ORIGIN_NAME, os.fsencode(str(corpus.folder)))
                self.remove()
                scratch.rename(self._folder)
            else:
                self.remove()
                log.info(f"{corpus.folder} is read in place. Do not build it again before this run ends.")
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def remove(self) -> None:
        (self._folder / _ORIGIN_NAME).unlink(missing_ok=True)  # first, so that half a snapshot is none
        shutil.rmtree(self._folder, ignore_errors=True)


def _link_or_copy(source: UPath, target: Path, may_copy: bool) -> bool:
    with file_errors(f"keep {source} for this run"):
        target.parent.mkdir(parents=True, exist_ok=True)
        if is_local(source):
            try:
                os.link(os.path.realpath(source.path), target)
                return True
            except OSError:  # another disk, or one without hard links
                pass
        if may_copy:
            source.fs.get_file(source.path, str(target))
        return may_copy
