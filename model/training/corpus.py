"""The corpora of a run: mixed by weight, checked against each other, and pinned against being built again."""

import logging
import math
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from upath import UPath

from tsllm.analysis.scored import ScoredData, Sourced
from tsllm.analysis.stretches import source_of
from tsllm.model.files import write_file
from tsllm.schemas.checkpoint import TrainedCorpus
from tsllm.schemas.errors import UserError, file_errors, suggest
from tsllm.schemas.example import Split
from tsllm.schemas.manifest import MANIFEST_NAME, Manifest, MixedManifest, Part
from tsllm.schemas.shards import read_part
from tsllm.schemas.storage import PathLike, is_local, locate

log = logging.getLogger(__name__)
MAX_COPIED_BYTES = 2_000_000_000
_ORIGIN_NAME = "origin.txt"
_IN_BUILT_IN_MIXTURES = ("*", "raw", "foundations")

Corpora = PathLike | Sequence[PathLike] | Mapping[PathLike, float]
"""One corpus, several, or several with their weights."""


def weighted(corpora: Corpora) -> dict[UPath, float]:
    """The location and the weight of each corpus."""
    if isinstance(corpora, str | Path | UPath):
        return {locate(corpora): 1.0}
    weights: dict[UPath, float] = {}
    for given in corpora:
        weight = corpora[given] if isinstance(corpora, Mapping) else 1.0
        if not (isinstance(weight, int | float) and 0 < weight < math.inf):
            raise UserError(f"The weight of {given} should be a number above 0, not {weight!r}.")
        if locate(given) in weights:
            raise UserError(f"{given} is given twice. To see its examples more often, give it a weight.")
        weights[locate(given)] = float(weight)
    if not weights:
        raise UserError("Give at least one corpus.")
    return weights


class Corpus(NamedTuple):
    """A manifest that was read once, and the folder that holds its shards."""

    folder: UPath
    manifest: Manifest

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        location = locate(folder)
        return cls(location, Manifest.read(location))

    @classmethod
    def mix(cls, members: Sequence[Self], weights: Sequence[float]) -> Self:
        """Several corpora as one. An example of a corpus of weight 2 comes twice as often as one of weight 1."""
        if len(members) == 1:
            return members[0]
        folders = [member.folder for member in members]
        return cls(folders[0], MixedManifest.of(folders, [member.manifest for member in members], weights))

    @property
    def sha256(self) -> str:
        return TrainedCorpus.of(self.manifest).sha256

    def weight(self, part: Part, task: str, mixture: Mapping[str, float]) -> float:
        """The mixture's weight for the part, or else for the task, times the weight of the part's corpus."""
        own = next((mixture[key] for key in (*_names_of(part, task), "*") if key in mixture), 1.0)
        return own * (self.manifest.part_weights[part.name] if isinstance(self.manifest, MixedManifest) else 1.0)


def mixture_names(manifest: Manifest) -> list[str]:
    """The parts and tasks that a mixture may name."""
    tasks = ((part, task) for part in manifest.parts for shard in part.shards for task in shard.tasks)
    return sorted({name for part, task in tasks for name in _names_of(part, task)})


def require_known(mixture: Mapping[str, float], manifest: Manifest, where: str) -> None:
    """Refuses a mixture with an unknown name, since a misspelling would train on a part meant to stay out."""
    known = mixture_names(manifest)
    for key in mixture:
        if key not in (*known, *_IN_BUILT_IN_MIXTURES):
            raise UserError(f"{where}: the corpus has no part or task {key!r}. {suggest(key, known)}")


def _names_of(part: Part, task: str) -> tuple[str, ...]:
    return part.name, part.name.rpartition("/")[2], task, part.task


def require_no_leak(corpora: Sequence[Corpus]) -> None:
    """Refuses corpora of which one trains on what another has in its validation or test split."""
    for scored in corpora if len(corpora) > 1 else ():
        index = ScoredData(_examples(scored, ("validation", "test")))
        for corpus in (corpus for corpus in corpora if corpus is not scored):
            leaks = index.leaks(_examples(corpus, ("train",)))
            for example, _ in _examples(corpus, ("train",)) if leaks.examples or leaks.ends else ():
                if held := leaks.of(example):
                    raise UserError(
                        f"{corpus.folder} trains on what {scored.folder} keeps for validation or test: its row "
                        f"{example.id} holds {held}. Merge them with a recipe that has a part with "
                        "`source: {kind: corpus, path: ...}` for each. That build drops and counts such rows."
                    )


def _examples(corpus: Corpus, splits: Sequence[Split]) -> Iterator[Sourced]:
    for part in corpus.manifest.parts:
        source = f"{corpus.folder} {source_of(corpus.manifest, part)}"
        for example in read_part(corpus.folder, part, splits):
            yield example, source


class Snapshot:
    """A corpus's manifest and its training and validation shards, kept in a run's folder until the run ends.

    The shards are hard links, which take no room. Where linking is impossible they are copies, up to a limit.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def each(self, count: int) -> list["Snapshot"]:
        """The snapshots of a run's corpora, which go when this one is removed."""
        return [self] if count == 1 else [Snapshot(self._folder / str(number + 1)) for number in range(count)]

    def open(self) -> Corpus | None:
        return Corpus.open(self._folder) if (self._folder / _ORIGIN_NAME).exists() else None

    def was_taken_of(self, origin: UPath) -> bool:
        file = self._folder / _ORIGIN_NAME
        return file.exists() and file.read_bytes() == os.fsencode(str(origin))

    def take(self, corpus: Corpus) -> None:
        """Replaces the earlier snapshot once the new one is whole. A corpus that is too large to copy gets none."""
        if corpus.folder == locate(self._folder):
            return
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
