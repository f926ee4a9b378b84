"""A recipe's `teachers`."""

import ipaddress
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, computed_field, field_validator, model_validator

from tsllm.schemas.errors import UserError
from tsllm.schemas.options import Options

_VENDOR_URLS = {"openai": "https://api.openai.com/v1", "gemini": "https://generativelanguage.googleapis.com"}
_URL_VARIABLES = {"openai": "OPENAI_BASE_URL", "gemini": "GOOGLE_GEMINI_BASE_URL"}
_KEY_VARIABLES = {"openai": ("OPENAI_API_KEY",), "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY")}
# These would get round the cap, or change what a reply looks like.
_NOT_EXTRA = re.compile(r"model|messages|contents|stream|n|best_of|candidate_?count|max_?\w*tokens", re.IGNORECASE)
_KEY_LIKE = re.compile(r"(api[-_]?)?(key|token)|authorization|password|secret", re.IGNORECASE)


class Price(Options):
    """For a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)

    def of(self, prompt_tokens: int, completion_tokens: int) -> float:
        return (prompt_tokens * self.input + completion_tokens * self.output) / 1e6


class Cap(Options):
    """The most that a teacher may use, over all runs that share its cache."""

    requests: int | None = Field(None, ge=0)
    tokens: int | None = Field(None, ge=0)
    cost: float | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if self.requests is None and self.tokens is None and self.cost is None:
            raise ValueError("give at least one of requests, tokens and cost.")
        return self


class Teacher(Options):
    """Fields with `exclude` change no row, so they stay out of fingerprints. None of them holds a key."""

    name: str
    kind: Literal["openai", "gemini"]
    model: str = Field(min_length=1)
    show: Literal["numbers", "plot"] = "numbers"
    temperature: float | None = Field(0.7, ge=0, le=2)
    top_k: int | None = Field(40, ge=1)
    max_tokens: int = Field(1024, ge=1)
    extra: dict[str, JsonValue] = Field(default_factory=dict)
    price: Price | None = None

    base_url: str = Field(exclude=True)
    api_key_env: str | None = Field(None, exclude=True)
    api_key_secret: str | None = Field(None, exclude=True)
    cache: str | None = Field(None, exclude=True)
    cap: Cap = Field(Cap(requests=10_000, tokens=10_000_000, cost=10), exclude=True)
    concurrency: int = Field(8, ge=1, le=1000, exclude=True)
    requests_per_minute: float | None = Field(None, gt=0, exclude=True)
    tokens_per_minute: float | None = Field(None, gt=0, exclude=True)
    max_workers: int | None = Field(None, ge=1, exclude=True)
    timeout: float = Field(300, gt=0, exclude=True)
    retries: int = Field(6, ge=0, le=100, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _address_from_the_kind(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or given.get("base_url") or str(given.get("kind")) not in _VENDOR_URLS:
            return given
        return {**given, "base_url": _usual_url(given["kind"])}

    @field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,79}", name):
            raise ValueError(f"{name!r} cannot name a teacher. Use letters, digits, '-' and '_'.")
        return name

    @field_validator("base_url")
    @classmethod
    def _holds_no_secret(cls, url: str) -> str:
        if any(mark in url for mark in "@?#"):
            raise ValueError("may hold no password and no query. Put the key in a variable, named by `api_key_env`.")
        steps = urlsplit(url.strip())
        if steps.scheme not in ("http", "https") or not steps.hostname or steps.port == 0:
            raise ValueError("write it like http://127.0.0.1:8011/v1.")
        return url.strip().rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("give the name of an environment variable, in capitals, and not the key itself.")
        return name

    @field_validator("api_key_secret")
    @classmethod
    def _is_a_reference(cls, reference: str | None) -> str | None:
        if reference is not None and "/" not in reference:
            raise ValueError("give projects/P/secrets/S or the path of a file, and not the key itself.")
        return reference

    @field_validator("extra")
    @classmethod
    def _only_adds(cls, extra: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for key in extra:
            if _NOT_EXTRA.fullmatch(key) or _KEY_LIKE.fullmatch(key):
                raise ValueError(f"{key!r} cannot be set here. Remove it.")
        return extra

    @model_validator(mode="after")
    def _cost_can_be_counted(self) -> Self:
        if "cap" in self.model_fields_set and self.cap.cost is not None and self.price is None:
            raise ValueError("a cap on cost needs `price: {input: ..., output: ...}`, for a million tokens each.")
        return self

    @property
    def is_local(self) -> bool:
        """On this machine. A private network does not count, since nothing says who runs it."""
        host = urlsplit(self.base_url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def place(self) -> str:
        """Who answers. A local server keeps its replies when it comes back on another port."""
        return "local" if self.is_local else self.base_url

    @property
    def needs_key(self) -> bool:
        return self.api_key_env is not None or self.base_url == _VENDOR_URLS[self.kind]

    @property
    def key_variables(self) -> tuple[str, ...]:
        """A vendor's key does not go to somebody else's server unless the recipe names its variable."""
        if self.api_key_env:
            return (self.api_key_env,)
        trusted = self.is_local or self.base_url in (_VENDOR_URLS[self.kind], _usual_url(self.kind))
        return _KEY_VARIABLES[self.kind] if trusted else ()

    def read_key(self) -> str | None:
        """Called where the request is sent, so that no key is ever pickled."""
        key = next((os.environ[name] for name in self.key_variables if os.environ.get(name, "").strip()), None)
        if self.api_key_secret and not (key and self.api_key_env):
            from tsllm.pipelines.remote.secrets import read_secret

            key = read_secret(self.api_key_secret)
        if key is None and self.needs_key:
            raise UserError(f"Teacher {self.name!r} needs a key. Set the variable {self.key_variables[0]}.")
        if key is not None and not re.fullmatch(r"[!-~]+", key := key.strip()):
            raise UserError(f"The key of teacher {self.name!r} holds a space or an odd character. Copy it again.")
        return key


def _usual_url(kind: str) -> str:
    return os.environ.get(_URL_VARIABLES[kind], "").strip().rstrip("/") or _VENDOR_URLS[kind]


def parse_teachers(given: Sequence[Mapping[str, Any]]) -> dict[str, Teacher]:
    """By name."""
    teachers: dict[str, Teacher] = {}
    for number, options in enumerate(given, 1):
        where = f"teacher {options.get('name', number)!r}"
        if secret := next((key for key in options if _KEY_LIKE.fullmatch(key)), None):
            raise UserError(f"{where}: a recipe may hold no `{secret}`. Put it in a variable, named by `api_key_env`.")
        teacher = Teacher.parse(options, where)
        if teacher.name.lower() in map(str.lower, teachers):
            raise UserError(f"two teachers are named {teacher.name!r}. Rename one.")
        teachers[teacher.name] = teacher
    return teachers
