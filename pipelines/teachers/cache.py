"""Every reply that was paid for, a file each. No build removes one."""

import json
import os
import uuid
from dataclasses import fields

from upath import UPath

from tsllm.pipelines.teachers.exchange import Reply
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.storage import is_local

FORMAT_VERSION = 1


class ReplyCache:
    """On a disk it uses plain file calls, which take a fraction of the time of fsspec's."""

    def __init__(self, folder: UPath) -> None:
        self._folder, self._is_local = folder, is_local(folder)

    def get(self, key: str) -> Reply | None:
        """A damaged file counts as missing, and the next reply replaces it."""
        path = self._path(key)
        with file_errors(f"read {path}"):
            try:
                content = json.loads(self._read(path))
                if content["format_version"] > FORMAT_VERSION:
                    raise UserError(f"{path} was written by a newer tsllm. Upgrade tsllm to use this cache.")
                return Reply(**{field.name: content[field.name] for field in fields(Reply)})
            except (FileNotFoundError, ValueError, KeyError, TypeError):
                return None

    def put(self, key: str, model: str, reply: Reply) -> None:
        path = self._path(key)
        data = json.dumps({"format_version": FORMAT_VERSION, "model": model, **vars(reply)}).encode()
        with file_errors(f"write to {self._folder}"):
            if not self._is_local:
                self._folder.fs.pipe_file(path, data)  # an object appears whole or not at all
                return
            scratch = f"{path}.{uuid.uuid4().hex}.tmp"
            if not os.path.isdir(folder := os.path.dirname(path)):
                os.makedirs(folder, exist_ok=True)
            with open(scratch, "wb") as file:
                file.write(data)
            os.replace(scratch, path)

    def _read(self, path: str) -> bytes:
        if not self._is_local:
            return bytes(self._folder.fs.cat_file(path))
        with open(path, "rb") as file:
            return file.read()

    def _path(self, key: str) -> str:
        return f"{self._folder.path}/{key[:2]}/{key}.json"
