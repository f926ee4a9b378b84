"""Every reply that was paid for, a file each. No build removes one."""

import json
import os
import uuid
from dataclasses import fields
from pathlib import Path

from upath import UPath

from tsllm.pipelines.teachers.exchange import Reply
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.storage import is_local

FORMAT_VERSION = 1


class ReplyCache:
    def __init__(self, folder: UPath) -> None:
        self._is_local = is_local(folder)
        self._folder = Path(folder.path) if self._is_local else folder  # a Path is much quicker

    def get(self, key: str) -> Reply | None:
        """A damaged file counts as missing, and the next reply replaces it."""
        file = self._file(key)
        with file_errors(f"read {file}"):
            try:
                content = json.loads(file.read_bytes())
                if content["format_version"] > FORMAT_VERSION:
                    raise UserError(f"{file} was written by a newer tsllm. Upgrade tsllm to use this cache.")
                return Reply(**{field.name: content[field.name] for field in fields(Reply)})
            except (FileNotFoundError, ValueError, KeyError, TypeError):
                return None

    def put(self, key: str, model: str, reply: Reply) -> None:
        file = self._file(key)
        data = json.dumps({"format_version": FORMAT_VERSION, "model": model, **vars(reply)}).encode()
        with file_errors(f"write to {self._folder}"):
            if not self._is_local:
                file.write_bytes(data)  # an object appears whole or not at all
                return
            file.parent.mkdir(parents=True, exist_ok=True)
            scratch = file.with_name(f".{uuid.uuid4().hex}.tmp")
            scratch.write_bytes(data)
            os.replace(str(scratch), str(file))

    def _file(self, key: str) -> Path | UPath:
        return self._folder.joinpath(key[:2], f"{key}.json")
