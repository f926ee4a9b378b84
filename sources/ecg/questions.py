"""ECG-QA: questions on one ECG or on two, with signals from PTB-XL or MIMIC-IV-ECG."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath
from typing import Annotated, ClassVar, Literal

from pydantic import Field, field_validator
from upath import UPath

from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.options import Names, among
from tsllm.schemas.record import Channel, Record
from tsllm.schemas.storage import locate
from tsllm.sources import base
from tsllm.sources.base import About, Chunk
from tsllm.sources.ecg.archives import (
    NO_SIGNAL,
    Archive,
    MimicArchive,
    PtbxlArchive,
    Study,
    archive_folder,
    folders_with,
    subfolders,
)
from tsllm.sources.ecg.ptbxl import BATCH, BYTES_PER_HERTZ, Rate
from tsllm.sources.ecg.question_files import FILE_PATH, QUESTION_TYPES, Group, grouped_by_ecg
from tsllm.sources.ecg.waveforms import Waveform, read_waveforms
from tsllm.sources.file_sets import FileSetSource, combined, digest, stamp
from tsllm.sources.splits import OfficialSplit, SplitRule

_ARCHIVES: dict[str, type[Archive]] = {"ptbxl": PtbxlArchive, "mimic": MimicArchive}
_SPLITS = {"train": "train", "valid": "validation", "test": "test"}
_OWN_FOLDERS = {"ecgqa", "ptbxl", "mimic-iv-ecg", "template", "paraphrased", *_SPLITS}
_ORDINALS = ("first ECG", "second ECG")
_CITATION = "Oh et al. (2023), ECG-QA: A Comprehensive Question Answering Dataset Combined With Electrocardiogram"


class EcgQa(FileSetSource):
    """Reads ECG-QA's questions with their ECGs.

    A record is one ECG, or an ordered pair, with all the questions of a split on it. Without the option `signals`, the
    reader looks in and beside ECG-QA's folder, in folders with `ptb`, `mimic` or `physionet` in their name. Of several
    copies it takes the only one that lists every ECG asked about, or else asks for the option.
    """

    about = About(
        "ECG-QA: questions on one or two 12-lead ECGs",
        "CC BY 4.0",
        f"{_CITATION}; Wagner et al. (2020), PTB-XL",
        "https://github.com/Jwoo5/ecg-qa",
        terms="open",
        domain="ECG",
    )
    path_options: ClassVar[tuple[str, ...]] = ("path", "signals")

    signals: str | None = Field(None, description="The folder of PTB-XL or MIMIC-IV-ECG, if it is not beside `path`.")
    version: Literal["ptbxl", "mimic"] | None = Field(
        None, description="`ptbxl` or `mimic`. The default follows the files."
    )
    wording: Literal["paraphrased", "template"] | None = Field(
        None, description="`paraphrased`, which is preferred, or `template`."
    )
    question_types: Annotated[Names, among(QUESTION_TYPES)] = Field(QUESTION_TYPES, description="The types to read.")
    rate: Rate = Field(100, description="Samples a second: 100 or 500.")

    @field_validator("signals")
    @classmethod
    def _absolute_signals(cls, signals: str | None) -> str | None:
        return signals and str(locate(signals))

    def provenance(self) -> About:
        about = super().provenance()
        try:
            version = self.version or self._question_files()[0]
        except UserError:  # files that cannot be listed now may be MIMIC's
            version = "mimic"
        if version == "ptbxl":
            return about
        licence = "Questions: CC BY 4.0. Signals: the terms of MIMIC-IV-ECG on PhysioNet"
        citation = self.citation or f"{_CITATION}; Gow et al. (2023), MIMIC-IV-ECG"
        return replace(about, licence=licence, citation=citation, terms="restricted", credentialed=True)

    def inputs(self) -> list[Chunk]:
        version, splits = self._question_files()
        folder = self._find_signals(_ARCHIVES[version], splits.values())
        signals = _ARCHIVES[version](folder, self.rate).stamp()
        shared = {"version": version, "signals": posixpath.relpath(folder.path, self._anchor.path)}
        dataset = "ECG-QA" if version == "ptbxl" else "ECG-QA-MIMIC"
        chunks = []
        for split, files in splits.items():
            stamps = [signals, stamp(map(self.file, files))]
            facts = shared | {"split": split, "files": files, "stamps": stamps}
            chunks.append(Chunk(dataset, files[0], facts=facts))
        return chunks

    def scan(self, whole: Chunk) -> list[Chunk]:
        archive, groups = self._archive(whole), self._groups(whole.facts["files"])
        shared = {key: value for key, value in whole.facts.items() if key != "stamps"}
        content = digest([archive.table, *map(self.file, whole.facts["files"])])
        headers: dict[int, bytes] = {}
        chunks = []
        for start, stop in _ranges(groups, max(base.CHUNK_BYTES // (BYTES_PER_HERTZ * self.rate), 1)):
            ids = sorted({id_ for own, _ in groups[start:stop] for id_ in own})
            new = archive.headers([id_ for id_ in ids if id_ not in headers])
            headers |= {id_: combined([header]).encode() for id_, header in new.items()}
            absent = {id_ for id_ in ids if id_ not in headers}
            lost = sum(len(samples) for own, samples in groups[start:stop] if not absent.isdisjoint(own))
            digests = [content, combined(headers.get(id_, b"") for id_ in ids)]
            size = (len(ids) - len(absent)) * BYTES_PER_HERTZ * self.rate
            facts = shared | {"absent": sorted(absent), "digests": digests}
            dropped = {f"questions whose {NO_SIGNAL}": lost} if lost else {}
            chunks.append(replace(whole, start=start, stop=stop, size=size, facts=facts, dropped=dropped))
        return chunks

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        if not chunks:
            raise UserError(f"{self.path} holds no question of the types {listing(self.question_types, 7)}.")
        if not any(chunk.size for chunk in chunks):
            folder = self._archive(chunks[0]).folder
            raise UserError(f"{folder} holds none of the ECGs that the questions ask about. Check `signals`.")
        return chunks

    def read(self, chunk: Chunk) -> Iterator[Record]:
        archive, absent = self._archive(chunk), set(chunk.facts["absent"])
        groups = self._groups(chunk.facts["files"])[chunk.start : chunk.stop]
        groups = [(ids, samples) for ids, samples in groups if absent.isdisjoint(ids)]
        studies = archive.studies({id_ for ids, _ in groups for id_ in ids})
        for first in range(0, len(groups), BATCH):
            batch = groups[first : first + BATCH]
            records = {id_: studies[id_].record for ids, _ in batch for id_ in ids}
            waveforms = dict(zip(records, read_waveforms(archive.folder, [*records.values()], self.rate), strict=True))
            for ids, samples in batch:
                own = [studies[id_] for id_ in ids]
                what = "A resting 12-lead ECG" if len(ids) == 1 else "Two resting 12-lead ECGs"
                yield Record(
                    f"{chunk.dataset}/{chunk.facts['split']}/{'+'.join(map(str, ids))}",
                    chunk.dataset,
                    _channels([waveforms[id_] for id_ in ids]),
                    split=chunk.facts["split"],
                    freq=waveforms[ids[0]].freq,
                    entities=archive.entities(own),
                    description=f"{what} at {self.rate} Hz.",
                    questions=tuple(sample.question() for sample in samples),
                    attributes=_attributes(own),
                )

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return OfficialSplit()

    def _groups(self, names: list[str]) -> list[Group]:
        files = tuple(map(self.file, names))
        return grouped_by_ecg(files, self.question_types, stamp(files))

    def _question_files(self) -> tuple[str, dict[str, list[str]]]:
        """The version, and the files of each split in one wording, since the two hold the same samples."""
        root = self.location.path
        what = "questions of ECG-QA, such as ecgqa/ptbxl/template/train/000000.json"
        copies: dict[tuple[str, str | None, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name in self.files(lambda name: bool(FILE_PATH.search(f"{root}/{name}")), what):
            if not (match := FILE_PATH.search(f"{root}/{name}".rstrip("/"))):
                raise UserError(f"{self.path} holds no {what}.")
            version = "mimic" if match["version"] == "mimic-iv-ecg" else "ptbxl"
            copies[version, match["wording"], match.string[: match.start()]][_SPLITS[match["split"]]].append(name)

        versions = {version for version, _, _ in copies}
        version = self.version or ("mimic" if versions == {"mimic"} or self._signals_are_mimic() else "ptbxl")
        for wording in [self.wording] if self.wording else ["paraphrased", "template", None]:
            found = [copy for copy in copies if copy[:2] == (version, wording)]
            if len(found) > 1:
                folders = listing(copy[2] for copy in found)
                raise UserError(f"{self.path} holds several copies of ECG-QA. Give the path of one: {folders}.")
            if found:
                splits = copies[found[0]]
                return version, {split: splits[split] for split in _SPLITS.values() if split in splits}
        wanted = " ".join(filter(None, [self.wording, "questions on", _ARCHIVES[version].title]))
        raise UserError(f"{self.path} holds no {wanted}. Check `version`, `wording` and `signals`.")

    def _signals_are_mimic(self) -> bool:
        if not self.signals:
            return False
        signals = locate(self.signals)
        if signals.name == MimicArchive.table_name:
            return True
        return [name for name, kind in _ARCHIVES.items() if folders_with(kind.table_name, signals)] == ["mimic"]

    @property
    def _anchor(self) -> UPath:
        """Chunks name the signals' folder relative to this, so that they are the same on every machine."""
        return locate(self.signals or self.path)

    def _archive(self, chunk: Chunk) -> Archive:
        folder = self._anchor
        for step in PurePosixPath(chunk.facts["signals"]).parts:
            folder = folder.parent if step == ".." else folder / step
        return _ARCHIVES[chunk.facts["version"]](folder, self.rate)

    def _find_signals(self, kind: type[Archive], splits: Iterable[list[str]]) -> UPath:
        folders = folders_with(kind.table_name, self._anchor) if self.signals else self._neighbours(kind)
        if len(folders) > 1:  # an excerpt beside a full copy is no reason to ask
            asked = {id_ for files in splits for ids, _ in self._groups(files) for id_ in ids}
            enough = [folder for folder in folders if asked <= set(kind.frame_in(folder)["id"])]
            if len(enough) != 1:
                raise UserError(f"there are several copies of {kind.title}. Set `signals` to one: {listing(folders)}.")
            return enough[0]
        if not folders and not self.signals:
            raise UserError(
                f"{self.path}: ECG-QA holds no signals, and no copy of {kind.title} lies beside it. "
                f"Set the option `signals` to the folder with {kind.table_name}."
            )
        return folders[0] if folders else archive_folder(kind, self._anchor)

    def _neighbours(self, kind: type[Archive]) -> list[UPath]:
        """Copies of the archive in ECG-QA's own folder or beside it, in folders that are named after it."""
        top = self.location.parent if self.location.is_file() else self.location
        while top.name in _OWN_FOLDERS:
            top = top.parent
        for folder in (top, top.parent):
            named = [c for c in subfolders(folder) if any(word in c.name.lower() for word in kind.folder_words)]
            if found := [copy for child in named for copy in folders_with(kind.table_name, child)]:
                return found
        return []


def _ranges(groups: Sequence[Group], most: int) -> Iterator[tuple[int, int]]:
    """Of groups whose questions together show about `most` ECGs, which is the size of their examples."""
    start = shown = 0
    for stop, (ids, samples) in enumerate(groups, 1):
        shown += len(ids) * len(samples)
        if shown >= most or stop == len(groups):
            yield start, stop
            start, shown = stop, 0


def _channels(waveforms: Sequence[Waveform]) -> list[Channel]:
    if len(waveforms) == 1:
        return waveforms[0].leads
    return [
        Channel(f"{ordinal} {lead.name}", lead.values, lead.unit, derived=lead.derived)
        for ordinal, waveform in zip(_ORDINALS, waveforms, strict=True)
        for lead in waveform.leads
    ]


def _attributes(studies: Sequence[Study]) -> dict[str, str]:
    if len(studies) == 1:
        return studies[0].demographics
    attributes = {
        f"{key} ({ordinal})": value
        for ordinal, study in zip(_ORDINALS, studies, strict=True)
        for key, value in study.demographics.items()
    }
    # Questions on one patient's ECGs speak of the previous and the recent tracing.
    if studies[0].patient == studies[1].patient and (earlier := _earlier(*studies)) is not None:
        attributes |= {"previous tracing": _ORDINALS[earlier], "recent tracing": _ORDINALS[1 - earlier]}
    return attributes


def _earlier(first: Study, second: Study) -> int | None:
    try:
        times = datetime.fromisoformat(first.time), datetime.fromisoformat(second.time)
        return None if times[0] == times[1] else int(times[1] < times[0])
    except (ValueError, TypeError):
        return None
