"""Every reply that was paid for, a file each. No build removes one."""

import json
from dataclasses import asdict, fields

from upath import UPath

from tsllm.pipelines.teachers.exchange import Reply
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.storage import is_local, move, scratch_file

FORMAT_VERSION = 1


class ReplyCache:
    def __init__(self, folder: UPath) -> None:
        self._folder = folder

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
        data = json.dumps({"format_version": FORMAT_VERSION, "model": model, **asdict(reply)}).encode()
        with file_errors(f"write to {self._folder}"):
            if not is_local(file):
                file.write_bytes(data)  # an object appears whole or not at all
                return
            with scratch_file(file.parent) as scratch:
                scratch.write_bytes(data)
                move(scratch, file)

    def _file(self, key: str) -> UPath:
        return self._folder.joinpath(key[:2], f"{key}.json")
