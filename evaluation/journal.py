"""The marks of a run so far, from which an interrupted one goes on."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from tsllm.evaluation.benchmarks.base import Marks, Posed
from tsllm.schemas.errors import file_errors

_LINE = TypeAdapter(dict[str, Marks])


class Journal:
    """A line for each case, under a hash of its prompts and its truth, so that changed data is scored afresh."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.known: dict[str, Marks] = {}
        with file_errors(f"read {path}"):
            for line in path.read_bytes().splitlines() if path.exists() else ():
                with suppress(ValidationError):  # a line that a crash cut short, whose case is marked again
                    self.known.update(_LINE.validate_json(line))

    def add(self, marks: Mapping[str, Marks]) -> None:
        with file_errors(f"write {self._path}"):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="utf-8") as file:
                file.write("".join(f"\n{json.dumps({key: own})}" for key, own in marks.items()))

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)


def key_of(case_id: str, posed: Posed) -> str:
    digest = hashlib.blake2b(case_id.encode(), digest_size=16)

    def add(value: object) -> None:
        if isinstance(value, list | tuple):
            for item in value:
                add(item)
        else:
            digest.update(value.tobytes() if isinstance(value, np.ndarray) else ascii(value).encode())

    for query in posed.queries:
        for example in (query.prompt, *getattr(query, "shots", ())):
            add([example.messages, [one.values for one in example.series]])
    add(posed.truth)
    return digest.hexdigest()
