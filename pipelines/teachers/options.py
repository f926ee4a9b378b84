"""A recipe's `teachers`."""

import ipaddress
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, computed_field, field_validator, model_validator

from tsllm.pipelines.teachers.secrets import read_secret
from tsllm.schemas.errors import UserError
from tsllm.schemas.options import Options

_VENDOR_URLS = {"openai": "https://api.openai.com/v1", "gemini": "https://generativelanguage.googleapis.com"}
_VERTEX_URL = re.compile(r"https://[a-z0-9.-]+\.googleapis\.com")
_URL_VARIABLES = {"openai": "OPENAI_BASE_URL", "gemini": "GOOGLE_GEMINI_BASE_URL"}
_KEY_VARIABLES = {"openai": ("OPENAI_API_KEY",), "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY")}
# These would get round the cap, or change what a reply looks like.
_NOT_EXTRA = re.compile(
    r"model|messages|contents|stream|n|best_of|candidate_?count|max_?\w*tokens|http_?options", re.IGNORECASE
)
_LOCAL_MAX_TOKENS = 2048  # a local server often has a short context, and refuses a limit that exceeds it
_FLEX_TIMEOUT = 1200  # seconds; such requests wait in the vendor's queue
_KEY_LIKE = re.compile(r"(api[-_]?)?(key|token)|authorization|password|secret", re.IGNORECASE)


class Price(Options):
    """The price of a million tokens."""

    input: float = Field(ge=0, description="For prompts.")
    output: float = Field(ge=0, description="For replies and thoughts.")

    def of(self, prompt_tokens: int, completion_tokens: int) -> float:
        return (prompt_tokens * self.input + completion_tokens * self.output) / 1e6


class Cap(Options):
    """The most that a teacher may use, over all runs that share its cache."""

    requests: int | None = Field(None, ge=0, description="The most requests, including failed ones.")
    tokens: int | None = Field(None, ge=0, description="The most tokens, in and out.")
    cost: float | None = Field(None, ge=0, description="The most money, in the currency of `price`.")

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if self.requests is None and self.tokens is None and self.cost is None:
            raise ValueError("give at least one of requests, tokens and cost.")
        return self


class Vertex(Options):
    """Where Gemini runs on Vertex AI. Requests are signed with the application default credentials."""

    project: str = Field(pattern=r"^[\w.:-]+$", description="The Google Cloud project.")
    location: str = Field("global", pattern=r"^[a-z0-9-]+$", description="A region, a multi-region or `global`.")

    @property
    def url(self) -> str:
        if self.location == "global":
            return "https://aiplatform.googleapis.com"
        if "-" in self.location:
            return f"https://{self.location}-aiplatform.googleapis.com"
        return f"https://aiplatform.{self.location}.rep.googleapis.com"  # a multi-region, such as eu


class Teacher(Options):
    """An LLM and how to reach it. Fields with `exclude` change no row, so they stay out of fingerprints."""

    name: str = Field(description="The name that tasks use.")
    kind: Literal["openai", "gemini"] = Field(description="The protocol. `openai` suits any compatible server.")
    model: str = Field(min_length=1, description="The model's name at the server.")
    show: Literal["numbers", "plot"] = Field(
        "numbers", description="Whether the teacher reads the values or sees a plot."
    )
    temperature: float | None = Field(
        0.7, ge=0, le=2, description="The sampling temperature. Gemini gets none by default."
    )
    top_k: int | None = Field(40, ge=1, description="Limits sampling. Gemini gets none by default.")
    max_tokens: int = Field(
        8192, ge=1, description="The longest reply, including thoughts. A local server gets 2,048."
    )
    extra: dict[str, JsonValue] = Field(
        default_factory=dict, description="Further request fields, such as `reasoning_effort` or `thinking_config`."
    )
    price: Price | None = Field(None, description="The price per million tokens.")

    base_url: str = Field(exclude=True, description="The server's address. The default is the vendor's.")
    server_id: str | None = Field(
        None,
        min_length=1,
        exclude=True,
        description="Replaces `base_url` in cache keys. Change it for new weights.",
    )
    vertex: Vertex | None = Field(None, exclude=True, description="Runs Gemini on Vertex AI.")
    service_tier: Literal["flex", "priority"] | None = Field(
        None, exclude=True, description="The vendor's tier. `flex` is cheaper and slower."
    )
    api_key_env: str | None = Field(None, exclude=True, description="The environment variable that holds the key.")
    api_key_secret: str | None = Field(
        None, exclude=True, description="Where remote workers read the key: `projects/P/secrets/S`, a file or a URL."
    )
    cache: str | None = Field(
        None,
        exclude=True,
        description="A folder or bucket for replies. The default is `.tsllm/replies` in the corpus.",
    )
    cap: Cap = Field(
        Cap(requests=10_000, tokens=10_000_000, cost=10),
        exclude=True,
        description="Stops the build. Your own cap replaces all three default limits.",
    )
    concurrency: int = Field(8, ge=1, le=1000, exclude=True, description="The most requests in flight.")
    requests_per_minute: float | None = Field(None, gt=0, exclude=True, description="A limit over all workers.")
    tokens_per_minute: float | None = Field(None, gt=0, exclude=True, description="A limit over all workers.")
    max_workers: int | None = Field(
        None, ge=1, exclude=True, description="How many remote workers share these limits."
    )
    timeout: float = Field(
        300, gt=0, exclude=True, description="Seconds to wait for a reply. The default with `flex` is 1,200."
    )
    retries: int = Field(6, ge=0, le=100, exclude=True, description="Retries after a transient failure.")

    @model_validator(mode="before")
    @classmethod
    def _dependent_defaults(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or str(given.get("kind")) not in _VENDOR_URLS:
            return given
        url = given.get("base_url")
        if not url and given.get("vertex") is not None:
            url = Vertex.parse(given["vertex"], "a teacher's vertex").url
        url = url or _usual_url(given["kind"])
        defaults: dict[str, Any] = {}
        if given["kind"] == "gemini":  # Google advises against sampling options for its thinking models
            defaults |= {"temperature": None, "top_k": None}
        if _is_loopback(str(url)):
            defaults["max_tokens"] = _LOCAL_MAX_TOKENS
        if given.get("service_tier") == "flex":
            defaults["timeout"] = _FLEX_TIMEOUT
        return {**defaults, **given, "base_url": url}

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

    @model_validator(mode="after")
    def _vertex_is_googles(self) -> Self:
        if self.vertex is None:
            return self
        if self.kind != "gemini":
            raise ValueError("`vertex` needs `kind: gemini`.")
        if self.api_key_env or self.api_key_secret:
            raise ValueError("Vertex AI takes an account's credentials and no key. Remove the key's option.")
        if not (self.is_local or _VERTEX_URL.fullmatch(self.base_url)):
            raise ValueError("with `vertex`, your Google credentials would go to this `base_url`. Remove it.")
        return self

    @property
    def is_local(self) -> bool:
        """Whether it runs on this machine. A private network does not count, since nothing says who runs it."""
        return _is_loopback(self.base_url)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def place(self) -> str:
        """Names the server in cache keys. Vertex AI runs the same models as the Developer API."""
        if self.server_id is None and self.vertex and not self.is_local:
            return _VENDOR_URLS["gemini"]
        return self.server_id or re.sub(r"//localhost(?=[:/]|$)", "//127.0.0.1", self.base_url)

    @property
    def identifies_weights(self) -> bool:
        """Whether the options say which weights answer. Only a vendor's names do; other servers accept any name."""
        return self.server_id is not None or self.place in _VENDOR_URLS.values()

    @property
    def needs_key(self) -> bool:
        return self.api_key_env is not None or (self.base_url == _VENDOR_URLS[self.kind] and not self.vertex)

    @property
    def key_variables(self) -> tuple[str, ...]:
        """A vendor's key does not go to somebody else's server unless the recipe names its variable."""
        if self.api_key_env:
            return (self.api_key_env,)
        trusted = self.is_local or self.base_url in (_VENDOR_URLS[self.kind], _usual_url(self.kind))
        return _KEY_VARIABLES[self.kind] if trusted and not self.vertex else ()

    def read_key(self) -> str | None:
        """Called where the request is sent, so that no key is ever pickled."""
        key = next((os.environ[name] for name in self.key_variables if os.environ.get(name, "").strip()), None)
        if self.api_key_secret and not (key and self.api_key_env):
            key = read_secret(self.api_key_secret)
        if key is None and self.needs_key:
            raise UserError(f"Teacher {self.name!r} needs a key. Set the variable {self.key_variables[0]}.")
        if key is not None and not re.fullmatch(r"[!-~]+", key := key.strip()):
            raise UserError(f"The key of teacher {self.name!r} holds a space or an odd character. Copy it again.")
        return key


def _is_loopback(url: str) -> bool:
    host = urlsplit(url.strip()).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _usual_url(kind: str) -> str:
    return os.environ.get(_URL_VARIABLES[kind], "").strip().rstrip("/") or _VENDOR_URLS[kind]


def worker_count(teachers: Iterable[Teacher]) -> int:
    """The number of worker processes for a remote job that asks these teachers. Each gets a share of the limits."""
    return min((teacher.max_workers for teacher in teachers if teacher.max_workers), default=1)


def parse_teachers(given: Sequence[Mapping[str, Any]]) -> dict[str, Teacher]:
    """A recipe's teachers, by name."""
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
