"""Readers that turn datasets into Records."""

import os
from collections.abc import Iterator
from typing import Any

from tsllm.schemas.errors import UserError
from tsllm.schemas.plugins import find_kind
from tsllm.schemas.record import Record
from tsllm.schemas.storage import PathLike, locate
from tsllm.sources.base import About, Chunk, FileSource, Source
from tsllm.sources.splits import OfficialSplit, SplitRule

__all__ = [
    "SOURCES",
    "About",
    "Chunk",
    "FileSource",
    "OfficialSplit",
    "Source",
    "SplitRule",
    "catalogue",
    "load",
    "read",
    "source_class",
]

SOURCES = {
    "table": "tsllm.sources.table.source:Table",
    "synthetic": "tsllm.sources.synthetic.source:Synthetic",
    "classic": "tsllm.sources.classic:Classic",
    "textbook": "tsllm.sources.textbook.source:Textbook",
    "monash": "tsllm.sources.monash:Monash",
    "gift_pretrain": "tsllm.sources.arrow_folders:GiftPretrain",
    "gift_eval": "tsllm.sources.gift_eval:GiftEval",
    "lotsa": "tsllm.sources.arrow_folders:Lotsa",
    "utsd": "tsllm.sources.arrow_folders:Utsd",
    "ucr": "tsllm.sources.ucr:Ucr",
    "uea": "tsllm.sources.ucr:Uea",
    "monster": "tsllm.sources.monster:Monster",
    "weather5k": "tsllm.sources.weather5k:Weather5k",
    "ptbxl": "tsllm.sources.ecg.ptbxl:Ptbxl",
    "ecg_qa": "tsllm.sources.ecg.questions:EcgQa",
    "wfdb": "tsllm.sources.ecg.wfdb:Wfdb",
    "msl": "tsllm.sources.anomalies.spacecraft:Msl",
    "smap": "tsllm.sources.anomalies.spacecraft:Smap",
    "psm": "tsllm.sources.anomalies.psm:Psm",
    "smd": "tsllm.sources.anomalies.smd:Smd",
    "swat": "tsllm.sources.anomalies.swat:Swat",
    "sleep": "tsllm.sources.sleep:Sleep",
    "news_stocks": "tsllm.sources.news.source:NewsStocks",
    "time_mmd": "tsllm.sources.time_mmd:TimeMmd",
    "ttc": "tsllm.sources.ttc:Ttc",
    "fineweb_edu": "tsllm.sources.text:FinewebEdu",
    "smoltalk": "tsllm.sources.text:Smoltalk",
    "time_series_exam": "tsllm.sources.time_series_exam:TimeSeriesExam",
    "context_is_key": "tsllm.sources.context_is_key:ContextIsKey",
    "truce": "tsllm.sources.truce:Truce",
    "corpus": "tsllm.sources.corpus.source:Corpus",
    "chatts": "tsllm.sources.chatts:ChatTs",
}


def source_class(kind: str) -> type[Source]:
    """Returns the class of a built-in source, or of a plug-in that is named as `module:Class`."""
    return find_kind(kind, SOURCES, Source)  # type: ignore[type-abstract]


def catalogue() -> dict[str, About]:
    """Returns each built-in source's licence, citation and address."""
    return {kind: source_class(kind).about for kind in SOURCES}


def read(kind: str, path: Any = None, **options: Any) -> Iterator[Record]:
    """Yields the records of a source, given a recipe's options for it.

    For a `table`, a DataFrame, a Series or a NumPy array can stand in place of the path.
    """
    if kind == "table" and not isinstance(path, PathLike | os.PathLike | None):
        from tsllm.sources.frames import read_frame

        return read_frame(path, **options)
    if path is not None:
        options["path"] = str(path)
    return source_class(kind).parse(options, f"source {kind}").records()


def load(data: Any, kind: str | None = None, **options: Any) -> list[Record]:
    """Returns the records of a file, folder, DataFrame, Series or array.

    `kind` is the source. By default it is `wfdb` for a file of that format, and otherwise `table`.
    """
    if isinstance(data, Record):
        data = [data]
    elif isinstance(data, Iterator):
        data = list(data)
    if isinstance(data, list | tuple) and all(isinstance(one, Record) for one in data):
        if options:
            raise UserError(f"`{next(iter(options))}` says how to read a table, but these records are already read.")
        return list(data)
    return list(read(kind or ("wfdb" if _is_wfdb(data) else "table"), data, **options))


def _is_wfdb(data: Any) -> bool:
    """Tables of text are often named .dat too, so a signal file counts only beside its header."""
    if not isinstance(data, PathLike):
        return False
    path = locate(data)
    return path.suffix.lower() == ".hea" or (path.suffix in (".dat", ".mat") and path.with_suffix(".hea").exists())
