"""Whether the data and the teachers that a recipe names are there."""

import socket
from urllib.parse import urlsplit

from tsllm.pipelines.tasks import Task
from tsllm.pipelines.teachers.options import Teacher
from tsllm.schemas.errors import UserError
from tsllm.sources import SOURCES, Source, source_class

_TEXT_ONLY = ("fineweb_edu", "smoltalk")
_TEXT_AND_SERIES = ("chatts", "corpus")


def missing_input(kind: str, source: Source) -> str | None:
    """Why the source finds nothing to read, and how to get its data. A failure to look is raised instead."""
    from tsllm.sources.fetching import how_to_get

    try:
        source.inputs()
    except UserError as error:
        cause: BaseException = error
        while cause.__cause__ is not None:
            cause = cause.__cause__
        if not isinstance(cause, UserError | FileNotFoundError):  # such as a bucket that refuses the credentials
            raise
        return f"{error} {how_to_get(kind)}" if kind in SOURCES and source.about.url else str(error)
    return None


def missing_teacher(task: Task) -> str | None:
    """Finds a key that is not set, or a server on this machine that is not running. No request is sent."""
    teachers: dict[str, Teacher] = getattr(task, "ensemble", {})
    for teacher in teachers.values():
        if teacher.needs_key and not teacher.api_key_secret:
            try:
                teacher.read_key()
            except UserError as error:
                return str(error)
        if teacher.is_local:
            address = urlsplit(teacher.base_url)
            port = address.port or (443 if address.scheme == "https" else 80)
            try:
                socket.create_connection((address.hostname, port), timeout=5).close()
            except OSError:
                return f"No server for teacher {teacher.name!r} is running at {teacher.base_url}."
    return None


def could_overlap(holdout_kind: str, part_kind: str) -> bool:
    """Any real series can be a copy of any other. Generated ones are not, and text can only equal text."""
    if source_class(part_kind).generated:
        return False
    contents = [_contents(kind) for kind in (holdout_kind, part_kind)]
    return not contents[0].isdisjoint(contents[1])


def _contents(kind: str) -> set[str]:
    if kind in _TEXT_ONLY:
        return {"text"}
    return {"series"} if kind in SOURCES and kind not in _TEXT_AND_SERIES else {"series", "text"}
