"""A small file of JSON objects, as one array or one to a line."""

import json
from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import decode

Row = TypeVar("Row", bound=BaseModel)

MOST_BYTES = 256 << 20


def json_rows(file: UPath, kind: type[Row]) -> Iterator[tuple[int, Row]]:
    """Each row with its number, from 1."""
    if file.stat().st_size > MOST_BYTES:
        raise UserError(f"it is larger than the limit of {MOST_BYTES >> 20} MiB. Is this the benchmark's file?")
    text = decode(file.read_bytes(), "it").strip()
    try:
        rows = json.loads(text) if text.startswith("[") else [json.loads(x) for x in text.split("\n") if x.strip()]
    except json.JSONDecodeError as error:
        raise UserError(f"not valid JSON ({error.msg}). The file may be cut short; download it again.") from error
    if not rows:
        raise UserError("the file is empty. Download it again.")
    for number, row in enumerate(rows, 1):
        try:
            yield number, kind.model_validate(row)
        except ValidationError as error:
            first = error.errors()[0]
            where = ", ".join([f"row {number}", *map(str, first["loc"][:1])])
            raise UserError(f"{where}: {first['msg']}. Is this the benchmark's file?") from error
