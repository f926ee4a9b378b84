"""MONSTER: large classification datasets, each an array of cases with five folds."""

import base64
import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from upath import UPath

from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.record import Channel, Record
from tsllm.sources import base
from tsllm.sources.arrays import ArrayFile
from tsllm.sources.base import About, Chunk, Selection, refuse_duplicates
from tsllm.sources.classes import natural_order
from tsllm.sources.file_sets import FileSetSource, digest, naming, required, stamp
from tsllm.sources.splits import OfficialSplit, SplitRule

_CASES = "_X.npy"
_MOST_CLASSES = 10_000
_MOST_INDEXED = 200_000  # cases of a dataset
_MOST_CASES = 50_000  # in a chunk, however small each is


class Monster(FileSetSource, Selection):
    """Reads the MONSTER classification datasets.

    Each dataset has a folder with `<Name>_X.npy`, `<Name>_y.npy` (or `_Y`) and the fold files. Cases are read by byte
    range, so a file can be larger than memory and can lie in a bucket. Nothing is unpickled.
    """

    about = About(
        "MONSTER: large classification datasets (.npy)",
        "Differs by dataset; see each one's card",
        "Dempster et al. (2025), MONSTER: Monash Scalable Time Series Evaluation Repository",
        "https://huggingface.co/monster-monash",
    )

    fold: int = Field(0, ge=0, le=4, description="The fold, from 0 to 4, whose cases are test data.")

    def inputs(self) -> list[Chunk]:
        names = self.files(lambda name: name.endswith(_CASES), f"<Name>{_CASES} file")
        if not self.file(names[0]).name.endswith(_CASES):
            raise UserError(f"{self.path} is not a <Name>{_CASES} file.")
        datasets = sorted((self.file(name).name.removesuffix(_CASES), name) for name in names)
        refuse_duplicates((dataset, self.file(name)) for dataset, name in datasets)
        # The fold files are not named after their dataset.
        folders = [self.file(name).parent for name in names]
        if crowded := next((folder for folder in folders if folders.count(folder) > 1), None):
            raise UserError(f"{crowded} holds several datasets. Give each a folder with its own fold files.")
        inputs = self.select([Chunk(dataset, name) for dataset, name in datasets])
        return [replace(whole, facts={"stamp": stamp(self._side_files(whole))}) for whole in inputs]

    def scan(self, whole: Chunk) -> list[Chunk]:
        label_file, fold_file = self._side_files(whole)
        cases, labels = ArrayFile(self.file_of(whole)), ArrayFile(label_file, words=True)
        if len(cases.shape) not in (2, 3):
            raise UserError(f"{cases.file} has the shape {cases.shape}, not (cases, channels, length).")
        if len(labels) != len(cases) or labels.row_values != 1:
            raise UserError(
                f"{label_file} has the shape {labels.shape}, not a label for each of {len(cases):,} cases."
            )
        classes: set[str] = set()
        for block in labels.blocks():
            classes.update(filter(None, _names(np.unique(block)[: _MOST_CLASSES + 1])))
            if len(classes) > _MOST_CLASSES:
                raise UserError(
                    f"{label_file} holds over {_MOST_CLASSES:,} different values, so they are not classes."
                )
        with naming(fold_file):
            is_test = _test_bits(fold_file, len(cases))

        shared = {
            "classes": sorted(classes, key=natural_order),
            "digest": digest([label_file, fold_file]),
            "cases": len(cases),
        }
        step = min(max(base.CHUNK_BYTES // cases.row_bytes, 1), _MOST_CASES)
        chunks = []
        for start in range(0, len(cases), step):
            stop = min(start + step, len(cases))
            facts = shared | {"test": base64.b64encode(is_test[start // 8 : -(-stop // 8)].tobytes()).decode()}
            chunks.append(replace(whole, start=start, stop=stop, size=(stop - start) * cases.row_bytes, facts=facts))
        return chunks

    def read(self, chunk: Chunk) -> Iterator[Record]:
        cases = ArrayFile(self.file_of(chunk)).rows(chunk.start, chunk.stop)
        cases = cases.reshape(len(cases), -1, cases.shape[-1])
        labels = _names(ArrayFile(self._side_files(chunk)[0], words=True).rows(chunk.start, chunk.stop))
        bits = np.unpackbits(np.frombuffer(base64.b64decode(chunk.facts["test"]), np.uint8), bitorder="little")
        is_test, classes = bits[chunk.start % 8 :].tolist(), tuple(chunk.facts["classes"])
        names = ["value"] if cases.shape[1] == 1 else [f"channel {i + 1}" for i in range(cases.shape[1])]
        for row, (case, label, test) in enumerate(zip(cases, labels, is_test, strict=False), chunk.start):
            yield Record(
                f"{chunk.dataset}/{row}",
                chunk.dataset,
                list(map(Channel, names, case.astype(np.float64, order="C"))),
                split="test" if test else "train",
                labels=(label,) if label else (),
                classes=classes,
            )

    def indexed_shingles(self, chunk: Chunk) -> int:
        """Indexes no shingles of the largest sets, whose 130M cases would outweigh all other data."""
        return 6 if chunk.facts["cases"] <= _MOST_INDEXED else 0

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return OfficialSplit(f"fold {self.fold}")

    def _side_files(self, chunk: Chunk) -> tuple[UPath, UPath]:
        folder = self.file_of(chunk).parent
        spellings = [folder / f"{chunk.dataset}_{letter}.npy" for letter in "yY"]
        labels = next((file for file in spellings if file.is_file()), spellings[0])
        fold = folder / f"test_indices_fold_{self.fold}.txt"
        return required(labels, "the labels"), required(fold, "the numbers of the test cases")


def _names(labels: NDArray[Any]) -> list[str]:
    """`3.0` is the class `3`, and NaN is no label."""
    names = [str(label) for label in labels.ravel().tolist()]
    return ["" if name == "nan" else name.removesuffix(".0") for name in names] if labels.dtype.kind == "f" else names


def _test_bits(file: UPath, cases: int) -> NDArray[np.uint8]:
    """A bit for each case, since there can be sixty million."""
    bits = np.zeros(-(-cases // 8), np.uint8)
    with file.open("rb") as stream:
        while lines := stream.readlines(1 << 20):
            cells = re.findall(rb"[^\s,]+", b"".join(lines).removeprefix(codecs.BOM_UTF8))
            try:
                numbers = np.array(cells, dtype=np.float64)
            except ValueError as error:
                raise UserError(f"it should list one case's number on each line ({error}).") from None
            wrong = ~((numbers >= 0) & (numbers < cases) & (numbers == np.round(numbers)))
            if wrong.any():
                raise UserError(f"{excerpt(cells[int(wrong.argmax())])} is not a case from 0 to {cases - 1}.")
            rows = numbers.astype(np.int64)
            np.bitwise_or.at(bits, rows >> 3, (1 << (rows & 7)).astype(np.uint8))
    if not bits.any():
        raise UserError("it lists no test case. Download it again.")
    return bits
