"""Every reply that was paid for, in a file of its own. No build removes one."""

import json
import logging
import os
import uuid
from contextlib import suppress
from dataclasses import fields

from upath import UPath

from tsllm.pipelines.teachers.exchange import UNANSWERED, Reply, digest
from tsllm.pipelines.teachers.options import Teacher
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.storage import is_local, list_files

log = logging.getLogger("tsllm")

FORMAT_VERSION = 1


def truncated_key(key: str, teacher: Teacher) -> str:
    """A reply that was cut off is kept under its limit, so a higher `max_tokens` asks again for these alone."""
    return digest([key, teacher.max_tokens])


class ReplyCache:
    """A folder of replies. On a disk it uses plain file calls, which take a fraction of the time of fsspec's."""

    def __init__(self, folder: UPath) -> None:
        self._folder, self._root = folder, folder.path
        self.is_local = is_local(folder)
        self._writer = uuid.uuid4().hex  # keeps the scratch files of several processes apart
        self._made: set[str] = set()

    def get(self, key: str) -> Reply | None:
        """A damaged file counts as missing, and the next reply replaces it."""
        path = self._path(key)
        with file_errors(f"read {path}"):
            try:
                content = json.loads(self._read(path))
                if content["format_version"] > FORMAT_VERSION:
                    raise UserError(f"{path} was written by a newer tsllm. Upgrade tsllm to use this cache.")
                reply = Reply(**{field.name: content[field.name] for field in fields(Reply)})
            except FileNotFoundError:
                return None
            except (ValueError, KeyError, TypeError, RecursionError):
                log.warning("The cached reply %s is damaged, so it is asked for again.", path)
                return None
        # The first release also stored what a server gave during an outage.
        return None if reply.is_empty or reply.ending in UNANSWERED else reply

    def put(self, key: str, model: str, reply: Reply) -> None:
        path = self._path(key)
        data = json.dumps({"format_version": FORMAT_VERSION, "model": model, **vars(reply)}).encode()
        with file_errors(f"write to {self._root}"):
            if not self.is_local:
                self._folder.fs.pipe_file(path, data)  # an object appears whole or not at all
                return
            if (folder := os.path.dirname(path)) not in self._made:
                os.makedirs(folder, exist_ok=True)
                self._made.add(folder)
            scratch = f"{path}.{self._writer}.tmp"
            with open(scratch, "wb") as file:
                file.write(data)
            os.replace(scratch, path)

    def inherit(self, key: str, teacher: Teacher) -> Reply | None:
        """A reply that the first release stored for some local server, without saying which.

        The first address that looks for such replies keeps them, so that two servers never share one.
        """
        if (reply := self.get(key)) is None:
            return None
        heir = self._folder / "servers" / digest([teacher.kind, teacher.model])
        with file_errors(f"read {heir}"), suppress(FileNotFoundError):
            return reply if heir.read_bytes() == teacher.place.encode() else None
        log.warning(
            "The cache holds replies of a local model %r from an earlier tsllm, and they are taken to come from %s. "
            "If another server gave them, give this one a `server_id`.",
            teacher.model,
            teacher.place,
        )
        with file_errors(f"write to {self._root}"):
            heir.parent.mkdir(exist_ok=True)
            heir.write_bytes(teacher.place.encode())
        return reply

    def stored_keys(self) -> set[str]:
        """The keys of all replies, from one listing."""
        self._folder.fs.invalidate_cache()
        names = (name.rpartition("/")[2] for name in list_files(self._folder))
        return {name.removesuffix(".json") for name in names if name.endswith(".json")}

    def _read(self, path: str) -> bytes:
        if not self.is_local:
            return bytes(self._folder.fs.cat_file(path))
        with open(path, "rb") as file:
            return file.read()

    def _path(self, key: str) -> str:
        return f"{self._root}/{key[:2]}/{key}.json"
