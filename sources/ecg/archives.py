"""The ECG collections: which patient each recording belongs to, and where its signal is stored."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
import polars as pl
from upath import UPath

from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.storage import list_files
from tsllm.sources.ecg.waveforms import read_files
from tsllm.sources.file_sets import combined, naming, stamp
from tsllm.sources.published_tables import PublishedTable

NO_SIGNAL = "signal file is missing"
_OLDEST_AGE = 89
_HIDDEN_AGE = 300  # PTB-XL's stand-in, from version 1.0.2 on, for any age above the oldest
_PTBXL_TEXTS = (
    *("report", "scp_codes", "heart_axis", "infarction_stadium1", "infarction_stadium2", "validated_by_human"),
    *("baseline_drift", "static_noise", "burst_noise", "electrodes_problems", "extra_beats", "pacemaker"),
)


class Study(NamedTuple):
    """One ECG, as its collection's table lists it."""

    id: int
    patient: int
    time: str
    record: str  # the signal's files, without their extension
    demographics: dict[str, str]
    row: dict[str, Any]


class Archive(ABC):
    """A downloaded collection of ECGs, with a table that lists the recordings and a folder of signals."""

    name: ClassVar[str]  # begins the names of entities
    title: ClassVar[str]
    table_name: ClassVar[str]
    folder_words: ClassVar[tuple[str, ...]]  # one of them is in the name of any folder that holds a download

    def __init__(self, folder: UPath, rate: int | None) -> None:
        self.folder, self.table = folder, folder / self.table_name
        self.signals, own_rate = self._signals(rate)
        self.rate = rate or own_rate

    @abstractmethod
    def _signals(self, rate: int | None) -> tuple[str, int]:
        """The subfolder to read signals from, and their rate."""

    @staticmethod
    @abstractmethod
    def _parse(file: UPath) -> pl.DataFrame:
        """With the columns `id`, `patient`, `time`, and one of paths that is named after each signal subfolder."""

    @classmethod
    def frame_in(cls, folder: UPath) -> pl.DataFrame:
        """The table, in the order of its ids."""
        with naming(table := folder / cls.table_name):
            return _frame(cls, table, stamp([table]))

    @cached_property
    def frame(self) -> pl.DataFrame:
        return self.frame_in(self.folder)

    def studies(self, ids: Collection[int]) -> dict[int, Study]:
        """Returns the ECGs among `ids` that the table lists."""
        rows = self.frame.filter(pl.col("id").is_in(list(ids))).iter_rows(named=True)
        return {r["id"]: Study(r["id"], r["patient"], r["time"], r[self.signals], _demographics(r), r) for r in rows}

    def entities(self, studies: Sequence[Study]) -> tuple[str, ...]:
        patients = [f"{self.name}:patient:{study.patient}" for study in studies]
        return tuple(dict.fromkeys([*patients, *(f"{self.name}:ecg:{study.id}" for study in studies)]))

    def headers(self, ids: Collection[int]) -> dict[int, bytes]:
        """Reads the headers of the ECGs that are present. Their checksums stand for the signals' content."""
        studies = self.studies(ids)
        found = read_files(self.folder, [f"{study.record}.hea" for study in studies.values()])
        return {id_: header for id_, header in zip(studies, found, strict=True) if header is not None}

    def stamp(self) -> str:
        """Returns a hash that changes when the table or a header changes, or a signal is added."""

        def keys() -> Iterator[bytes]:
            yield stamp([self.table]).encode()
            for subfolder in sorted((self.folder / self.signals).iterdir(), key=str):
                root, fs = subfolder.path, subfolder.fs
                names = [name for name in list_files(subfolder) if name.endswith(".hea")]
                yield from (f"{fs.ukey(f'{root}/{name}')}".encode() for name in names)

        with naming(self.folder):
            return combined(keys())


@lru_cache(maxsize=2)
def _frame(kind: type[Archive], file: UPath, _stamp: str) -> pl.DataFrame:
    return kind._parse(file).sort("id")


class PtbxlArchive(Archive):
    """PTB-XL, with signals at 100 Hz, 500 Hz or both."""

    name = "ptbxl"
    title = "PTB-XL"
    table_name = "ptbxl_database.csv"
    folder_words = ("ptb", "physionet")

    def _signals(self, rate: int | None) -> tuple[str, int]:
        wanted = [own for own in (100, 500) if own >= (rate or 0)]
        for own in wanted:
            if (self.folder / f"records{own}").is_dir():
                return f"records{own}", own
        names = " or ".join(f"records{own}" for own in wanted)
        raise UserError(f"{self.folder} has no folder {names}, which holds the signals. Download it.")

    @staticmethod
    def _parse(file: UPath) -> pl.DataFrame:
        required = ("ecg_id", "patient_id", "age", "sex", "scp_codes", "strat_fold", "filename_lr", "filename_hr")
        table = PublishedTable(file, required)
        folds = table.integers("strat_fold")
        table.refuse("strat_fold", (folds < 1) | (folds > 10), "is not a fold from 1 to 10.")
        columns = {
            "id": table.ids("ecg_id"),
            "row": table.sheet.rows,
            "patient": table.integers("patient_id"),
            "time": table.texts("recording_date"),
            "fold": folds,
            "records100": _paths(table, "filename_lr"),
            "records500": _paths(table, "filename_hr"),
            **{column: table.numbers(column) for column in ("age", "sex", "height", "weight")},
            **{column: table.texts(column) for column in _PTBXL_TEXTS},
        }
        return pl.DataFrame(columns, nan_to_null=True)


class MimicArchive(Archive):
    """MIMIC-IV-ECG, with signals at 500 Hz."""

    name = "mimic"
    title = "MIMIC-IV-ECG"
    table_name = "record_list.csv"
    folder_words = ("mimic", "physionet")

    def _signals(self, rate: int | None) -> tuple[str, int]:
        if not (self.folder / "files").is_dir():
            raise UserError(f"{self.folder} has no folder `files`, which holds the signals. Download it.")
        return "files", 500

    @staticmethod
    def _parse(file: UPath) -> pl.DataFrame:
        table = PublishedTable(file, ("subject_id", "study_id", "path"))
        ids, patients = table.ids("study_id"), table.integers("subject_id")
        return pl.DataFrame(
            {"id": ids, "patient": patients, "time": table.texts("ecg_time"), "files": _paths(table, "path")}
        )


def _paths(table: PublishedTable, column: str) -> pl.Series:
    paths = pl.Series(table.texts(column), dtype=pl.String).str.replace_all("\\", "/", literal=True)
    outside = np.asarray(paths.str.contains(r"^$|^/|(^|/)\.\.(/|$)"))
    table.refuse(column, outside, "is not the path of a record in the table's folder.")
    return paths


def _demographics(row: dict[str, Any]) -> dict[str, str]:
    age, height, weight = row.get("age"), row.get("height"), row.get("weight")
    found = {
        "age": None if age is None else f"over {_OLDEST_AGE}" if age >= _HIDDEN_AGE else f"{age:g}",
        "sex": {0: "male", 1: "female"}.get(row.get("sex", -1)),
        "height": height and f"{height:g} cm",
        "weight": weight and f"{weight:g} kg",
    }
    return {key: value for key, value in found.items() if value}


def folders_with(table_name: str, top: UPath, depth: int = 4) -> list[UPath]:
    """Finds the nearest folders at or below `top` that hold the table, without listing the many signal files."""
    level = [top]
    for _ in range(depth):
        if found := [folder for folder in level if (folder / table_name).is_file()]:
            return found
        level = [child for folder in level for child in subfolders(folder) if not child.name.startswith("records")]
        level = [folder for folder in level if folder.name != "files" or "physionet" in folder.parent.name]
    return [folder for folder in level if (folder / table_name).is_file()]


def subfolders(folder: UPath) -> list[UPath]:
    """Lists the visible subfolders in order. A folder that cannot be listed has none."""
    try:
        children = sorted(folder.iterdir(), key=str)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []
    return [child for child in children if not child.name.startswith((".", "__MACOSX")) and child.is_dir()]


def archive_folder(kind: type[Archive], location: UPath) -> UPath:
    """Finds the collection's folder, given its table, that folder, or one that it was unpacked into."""
    if not location.exists():
        raise UserError(f"{location} does not exist.")
    found = [location.parent] if location.name == kind.table_name else folders_with(kind.table_name, location)
    if not found:
        raise UserError(f"{location} holds no {kind.table_name}, the table of {kind.title}.")
    if len(found) > 1:
        raise UserError(f"{location} holds several copies of {kind.title}. Give the path of one: {listing(found)}.")
    return found[0]
