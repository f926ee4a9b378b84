"""What a build is about to buy, and whether that would replace answers that are already paid for."""

import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from upath import UPath

from tsllm.pipelines.teachers.cache import ReplyCache, truncated_key
from tsllm.pipelines.teachers.client import PROBE
from tsllm.pipelines.teachers.drafts import Quote
from tsllm.pipelines.teachers.failures import TeacherError
from tsllm.pipelines.teachers.options import Teacher
from tsllm.pipelines.teachers.pool import TeacherPool, replies_of
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import locate, move, scratch_file

log = logging.getLogger("tsllm")

FORMAT_VERSION = 1
_KEY_LENGTH = 16  # enough to tell a corpus's answers apart


@dataclass
class _Part:
    """A part's drafts, by the cache key of their first reply."""

    cached: set[str]
    to_buy: dict[str, Quote]


class Purchase:
    """Compares the drafts of a build with the cache, and with the answers that the corpus used before.

    `corpus` is None for a dry run with no output folder. With `remote`, workers send the requests, and may
    reach servers and secrets that this machine cannot.
    """

    def __init__(self, teachers: Iterable[Teacher], corpus: UPath | None, *, remote: bool = False) -> None:
        self._teachers = {teacher.name: teacher for teacher in teachers}
        self._corpus, self._remote = corpus, remote
        self._parts: dict[str, _Part] = {}
        self._probed: set[str] = set()
        self._listings: dict[UPath, set[str]] = {}

    def probe_new(self) -> None:
        """Probes each teacher that has never answered for this cache, since something must be bought from it."""
        for teacher in self._teachers.values():
            folder = self._folder(teacher)
            if folder is not None and ReplyCache(folder).get(PROBE.key(teacher, 0)) is None:
                self._probe(teacher)

    def add(self, part: str, quotes: Iterable[Sequence[Any]]) -> None:
        """Takes the quotes of a part's drafts, in any number of calls."""
        own = self._parts.setdefault(part, _Part(set(), {}))
        listings = {name: self._stored(self._folder(teacher)) for name, teacher in self._teachers.items()}
        for quote in (Quote(*fields) for fields in quotes):
            stored = listings[quote.teacher]
            if quote.key in stored or truncated_key(quote.key, self._teachers[quote.teacher]) in stored:
                own.cached.add(quote.key)
            else:
                own.to_buy[quote.key] = quote

    def figures(self, part: str | None = None) -> dict[str, Any]:
        """Figures of one part or of all, if every first reply is accepted. `cost` is None if a price is unknown."""
        parts = [own for name, own in self._parts.items() if part in (None, name)]
        quotes = {key: quote for own in parts for key, quote in own.to_buy.items()}
        requests = [request for quote in quotes.values() for request in quote.requests()]
        cost: float | None = 0.0
        for name, read, written in requests:
            price = self._teachers[name].price
            cost = None if price is None or cost is None else cost + price.of(read, written)
        return {
            "requests": len(requests),
            "cached": len(set().union(*(own.cached for own in parts))),
            "replaced": min(len(quotes), self._abandoned(part)) if quotes else 0,
            "teacher_tokens": sum(read + written for _, read, written in requests),
            "cost": None if cost is None else round(cost, 4),
        }

    def approve(self, *, replace: bool = False) -> None:
        """Raises if paid answers would be replaced without `replace`, or if a teacher does not answer a probe."""
        if self._corpus is None or not self._parts:
            return
        figures = self.figures()
        if figures["replaced"] and not replace:
            raise self._refusal(figures)
        quotes = (quote for own in self._parts.values() for quote in own.to_buy.values())
        for name in sorted({name for quote in quotes for name, _, _ in quote.requests()}):
            self._probe(self._teachers[name])
        self._write_record()

    def _refusal(self, figures: dict[str, Any]) -> UserError:
        cost = "an unknown cost" if figures["cost"] is None else f"a cost of about {figures['cost']:,.4g}"
        replaced = f"{figures['replaced']:,} answer{'s' * (figures['replaced'] > 1)}"
        if self._read_record() is None:
            cause = "The corpus's answers date from before teachers cited their figures, or their cache is gone"
        else:
            cause = "The data, the seed, a part's name, a task's options or a teacher's model or address has changed"
        return UserError(
            f"This build would replace {replaced} already paid for. It would keep {figures['cached']:,}, and make "
            f"{figures['requests']:,} requests for about {figures['teacher_tokens']:,} tokens, at {cost}. {cause}. "
            "Add --replace-answers to go ahead."
        )

    def _abandoned(self, part: str | None) -> int:
        """The number of paid answers that the last build used, and this one does not."""
        record = self._read_record()
        if record is None:
            return self._unrecorded_answers(part)
        wanted = {key[:_KEY_LENGTH] for own in self._parts.values() for key in (*own.cached, *own.to_buy)}
        folders = {self._default_folder, *map(locate, record["caches"])}
        paid = {key[:_KEY_LENGTH] for folder in folders for key in self._stored(folder)}
        used = {key for name, keys in record["parts"].items() if part in (None, name) for key in keys}
        return len(used & paid - wanted)

    def _unrecorded_answers(self, part: str | None) -> int:
        """The first release kept no record, and none of its answers has citations, so all would be replaced."""
        if self._corpus is None:
            return 0
        try:
            manifest = Manifest.read(self._corpus)
        except UserError:
            return 0
        parts = (own for own in manifest.parts if part in (None, own.name))
        paid = sum(work.accepted for own in parts for work in own.teachers.values())
        return max(paid - self._cached_count(part), 0)

    def _cached_count(self, part: str | None) -> int:
        return sum(len(own.cached) for name, own in self._parts.items() if part in (None, name))

    def _probe(self, teacher: Teacher) -> None:
        if teacher.name in self._probed or (folder := self._folder(teacher)) is None:
            return
        self._probed.add(teacher.name)
        try:
            with TeacherPool(folder) as pool:
                pool.probe(teacher)
        except UserError as error:
            if not self._remote or _workers_would_fail_too(teacher, error):
                raise
            log.warning("This machine could not try the teacher, but the workers may reach it. %s", error)

    @property
    def _default_folder(self) -> UPath | None:
        return None if self._corpus is None else replies_of(self._corpus)

    def _folder(self, teacher: Teacher) -> UPath | None:
        return locate(teacher.cache) if teacher.cache else self._default_folder

    def _stored(self, folder: UPath | None) -> set[str]:
        if folder is None:
            return set()
        if folder not in self._listings:
            self._listings[folder] = ReplyCache(folder).stored_keys()
        return self._listings[folder]

    @property
    def _record_path(self) -> UPath:
        assert self._corpus is not None
        return replies_of(self._corpus).with_name("answers.json")

    def _read_record(self) -> dict[str, Any] | None:
        """The keys of the last approved build, by part. Without it, the manifest's counts stand in."""
        if self._corpus is None:
            return None
        with file_errors(f"read {self._record_path}"):
            try:
                record = json.loads(self._record_path.read_bytes())
                parts = {name: list(map(str, keys)) for name, keys in record["parts"].items()}
                return {"parts": parts, "caches": list(map(str, record["caches"]))}
            except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
                return None

    def _write_record(self) -> None:
        parts = {}
        for name, own in self._parts.items():
            parts[name] = sorted(key[:_KEY_LENGTH] for key in (*own.cached, *own.to_buy))
        caches = sorted({teacher.cache for teacher in self._teachers.values() if teacher.cache})
        content = {"format_version": FORMAT_VERSION, "parts": parts, "caches": caches}
        with file_errors(f"write {self._record_path}"), scratch_file(self._record_path.parent) as scratch:
            scratch.write_text(json.dumps(content))
            move(scratch, self._record_path)


def _workers_would_fail_too(teacher: Teacher, error: UserError) -> bool:
    """Workers have their own network and their own account."""
    if not isinstance(error, TeacherError) or error.cause in ("connection", "timeout"):
        return False
    return not (teacher.vertex and error.cause == "key")
