"""The UCR and UEA classification archives, in each of the layouts that they are published in."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.record import Channel, Record
from tsllm.sources.base import About, Chunk, FileSource, Selection
from tsllm.sources.case_formats import check_label, plain_label, read_layout, split_case
from tsllm.sources.classes import settle_classes
from tsllm.sources.lines import Line, content_lines, cut_into_chunks, parse_numbers, rows_of, without_padding
from tsllm.sources.splits import OfficialSplit, SplitRule

_SUFFIXES = (".tsv", ".ts", ".txt", ".arff", "")  # the first that a dataset has is read
_FILE_NAME = re.compile(r"(?P<name>.+)_(?P<split>TRAIN|TEST)(?P<suffix>\.tsv|\.ts|\.txt|\.arff|)", re.IGNORECASE)
_ALTERED_COPY = re.compile(r"(Dimension\d+|_eq|_nmv)+$")
_NAMES_OF_2015 = {"50words": "fiftywords", "lighting": "lightning", "fatalecg": "fetalecg"}
_LICENCE = "No licence is stated; offered for research, with a request for citation"


class Ucr(FileSource, Selection):
    """Reads the `<Name>_TRAIN` and `<Name>_TEST` files of the UCR archive. Each case is a record.

    A dataset is read once, however many releases and formats the folder holds. The order of preference is `.tsv`,
    `.ts`, `.txt`, `.arff`, and the 2015 files without an extension. Altered copies (`_eq`, `_nmv`, `Dimension1`, and
    those in `Missing_value_and_variable_length_datasets_adjusted`) are read only where the original is absent. Lengths
    and channels come from the rows, not the header, and the times in a `.ts` file are not kept.
    """

    about = About(
        "UCR archive: univariate classification (.tsv, .txt, .ts, .arff)",
        _LICENCE,
        "Dau et al. (2019), The UCR Time Series Archive",
        "https://www.cs.ucr.edu/~eamonn/time_series_data_2018/",
    )

    def inputs(self) -> list[Chunk]:
        what = "<Name>_TRAIN or <Name>_TEST file (.tsv, .ts, .txt or .arff)"
        files = self.files(lambda name: bool(_FILE_NAME.fullmatch(PurePosixPath(name).name)), what)
        copies: dict[tuple[str, str, str], list[Chunk]] = defaultdict(list)
        for file in files:
            match = _FILE_NAME.fullmatch(self.file(file).name)
            if not match:
                raise UserError(f"{self.path} is not a {what}.")
            facts = {"split": match["split"].lower(), "suffix": match["suffix"].lower()}
            copy = (match["name"], str(PurePosixPath(file).parent), facts["suffix"])
            copies[copy].append(Chunk(match["name"], file, facts=facts))

        def preference(copy: tuple[str, str, str]) -> tuple[object, ...]:
            name, folder, suffix = copy
            altered = bool(_ALTERED_COPY.search(name)) or "datasets_adjusted" in folder
            return altered, -len(copies[copy]), _SUFFIXES.index(suffix), copy

        names: dict[str, str] = {}
        halves: dict[tuple[str, str], Chunk] = {}
        for copy in sorted(copies, key=preference):
            if names.setdefault(_identity(copy[0]), copy[0]) == copy[0]:  # a half may lie in another folder or format
                for chunk in copies[copy]:
                    halves.setdefault((chunk.dataset, chunk.facts["split"]), chunk)
        return self.select(sorted(halves.values(), key=lambda chunk: (chunk.dataset, chunk.facts["split"] != "train")))

    def scan(self, whole: Chunk) -> list[Chunk]:
        labels: set[str] = set()
        sizes: list[int] = []

        with self.file_of(whole).open("rb") as file:
            lines = content_lines(file)
            layout = read_layout(lines, whole.facts["suffix"])
            declared = {plain_label(label).lower() for label in layout["declared"]}
            flat = layout["format"] in ("delimited", "arff")

            def inspect(line: Line) -> None:
                label, channels = split_case(line, layout)
                if not channels or not all(channels):
                    raise UserError(f"line {line.number} holds no values. Is this a file of the archive?")
                size = len(channels[0]) if flat else len(channels)
                if not sizes:
                    sizes.append(size)
                    parse_numbers(channels[0], line)
                if size != sizes[0]:
                    raise UserError(
                        f"line {line.number} has {size} {'values' if flat else 'channels'}, but the first case has "
                        f"{sizes[0]}. The file may be cut short."
                    )
                if label is not None and not layout["regression"]:
                    check_label(label, declared, line)
                    labels.add(label)

            chunks = cut_into_chunks(whole, lines, inspect)
        facts = whole.facts | {"layout": layout, "classes": sorted(labels)}
        return [replace(chunk, facts=chunk.facts | facts) for chunk in chunks]

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        return settle_classes(chunks)

    def read(self, chunk: Chunk) -> Iterator[Record]:
        split, classes = chunk.facts["split"], tuple(chunk.facts["classes"])
        for row, line in rows_of(self.file_of(chunk), chunk):
            label, cells = split_case(line, chunk.facts["layout"])
            arrays = without_padding([parse_numbers(channel, line) for channel in cells])
            names = ["value"] if len(arrays) == 1 else [f"channel {i + 1}" for i in range(len(arrays))]
            yield Record(
                f"{chunk.dataset}/{split}/{row}",
                chunk.dataset,
                [Channel(name, values) for name, values in zip(names, arrays, strict=True)],
                split=split,
                labels=() if label is None else (label,),
                classes=classes,
            )

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return OfficialSplit()


class Uea(Ucr):
    """Reads the UEA archive of multivariate cases, by the same rules as `Ucr`."""

    about = About(
        "UEA archive: multivariate classification (.ts, .arff)",
        _LICENCE,
        "Bagnall et al. (2018), The UEA multivariate time series classification archive",
        "https://timeseriesclassification.com",
    )


def _identity(name: str) -> str:
    """The same for every release and copy of a dataset."""
    identity = _ALTERED_COPY.sub("", name).replace("_", "").lower()
    for old, new in _NAMES_OF_2015.items():
        identity = identity.replace(old, new)
    return identity
