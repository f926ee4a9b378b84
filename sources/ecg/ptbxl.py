"""PTB-XL: twelve-lead ECGs with demographics, reports and several labels each."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field
from upath import UPath

from tsllm.schemas.errors import UserError, located
from tsllm.schemas.example import Split
from tsllm.schemas.record import Record
from tsllm.sources import base
from tsllm.sources.base import About, Chunk
from tsllm.sources.ecg.archives import NO_SIGNAL, PtbxlArchive, archive_folder
from tsllm.sources.ecg.statements import Level, Statements
from tsllm.sources.ecg.waveforms import read_waveforms
from tsllm.sources.file_sets import FileSetSource, combined, digest, naming, required, stamp
from tsllm.sources.splits import OfficialSplit, SplitRule

Rate = Annotated[Literal[100, 500], BeforeValidator(lambda given: {"100": 100, "500": 500}.get(str(given), given))]
BATCH = 32  # ECGs that are fetched together
BYTES_PER_HERTZ = 240  # of one ECG's file

_SPLIT_OF_FOLD: dict[int, Split] = {9: "validation", 10: "test"}


class Ptbxl(FileSetSource):
    """Reads PTB-XL's ECGs.

    A record is one 12-lead ECG of ten seconds, in mV. Versions 1.0.1 and 1.0.3 read alike. A statement counts as a
    label whatever its likelihood, since 0 means that none was given. The stand-in age 300 reads `over 89`. `facts` has
    the statements, heart axis, infarction stages, noise, extra beats and pacemaker.
    """

    about = About(
        "PTB-XL: 12-lead ECGs with diagnoses and reports",
        "CC BY 4.0",
        "Wagner et al. (2020), PTB-XL, a large publicly available electrocardiography dataset",
        "https://physionet.org/content/ptb-xl/1.0.3/",
        terms="open",
        domain="ECG",
    )

    rate: Rate | None = Field(None, description="Samples a second. The default is the lowest that was downloaded.")
    labels: Level = Field("superclass", description="Which statements are the labels.")

    def inputs(self) -> list[Chunk]:
        archive = PtbxlArchive(archive_folder(PtbxlArchive, self.location), self.rate)
        file = archive.table.path.removeprefix(self.location.path).lstrip("/")
        statements = _statements_file(archive)
        return [Chunk(archive.title, file, facts={"stamps": [archive.stamp(), stamp([statements])]})]

    def scan(self, whole: Chunk) -> list[Chunk]:
        archive = self._archive(whole)
        ids, statements = archive.frame["id"].to_list(), digest([_statements_file(archive)])
        step = max(base.CHUNK_BYTES // (BYTES_PER_HERTZ * archive.rate), 1)
        chunks = []
        for start in range(0, len(ids), step):
            own = ids[start : start + step]
            headers = archive.headers(own)
            absent = [id_ for id_ in own if id_ not in headers]
            facts = {"absent": absent, "digests": [statements, combined(headers.values())]}
            size, dropped = len(headers) * BYTES_PER_HERTZ * archive.rate, {NO_SIGNAL: len(absent)} if absent else {}
            chunks.append(replace(whole, start=start, stop=start + len(own), size=size, facts=facts, dropped=dropped))
        if not any(chunk.size for chunk in chunks):
            raise UserError(f"{archive.folder / archive.signals} holds none of the ECGs that the table lists.")
        return chunks

    def read(self, chunk: Chunk) -> Iterator[Record]:
        archive = self._archive(chunk)
        with naming(file := _statements_file(archive)):
            statements = Statements(file)
        classes = statements.classes(self.labels)
        ids = set(archive.frame["id"][chunk.start : chunk.stop]) - set(chunk.facts["absent"])
        studies = list(archive.studies(ids).values())
        for first in range(0, len(studies), BATCH):
            batch = studies[first : first + BATCH]
            waveforms = read_waveforms(archive.folder, [study.record for study in batch], archive.rate)
            for study, waveform in zip(batch, waveforms, strict=True):
                with located(f"{archive.table}: row {study.row['row']}, column 'scp_codes'"):
                    codes = statements.parse(study.row["scp_codes"])
                labels = {statements.label(code, self.labels) for code in codes}
                yield Record(
                    f"{chunk.dataset}/{study.id}",
                    chunk.dataset,
                    waveform.leads,
                    split=_SPLIT_OF_FOLD.get(study.row["fold"], "train"),
                    freq=waveform.freq,
                    entities=archive.entities([study]),
                    description=f"A resting 12-lead ECG at {archive.rate} Hz.",
                    labels=tuple(label for label in classes if label in labels),
                    classes=classes,
                    multi_label=True,
                    attributes=study.demographics,
                    report=" ".join(study.row["report"].split()) or None,
                    facts=statements.facts(codes, study.row),
                )

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return OfficialSplit()

    def _archive(self, chunk: Chunk) -> PtbxlArchive:
        return PtbxlArchive(self.file_of(chunk).parent, self.rate)


def _statements_file(archive: PtbxlArchive) -> UPath:
    return required(archive.folder / "scp_statements.csv", "the meaning of each diagnostic code")
