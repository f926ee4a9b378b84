"""A recipe: which sources, through which tasks, into which parts."""

import math
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import resources
from typing import Any, Self

from pydantic import Field, field_validator, model_validator
from upath import UPath

from tsllm.pipelines.tasks import Task, task_class
from tsllm.pipelines.teachers.options import parse_teachers
from tsllm.schemas.errors import UserError, listing, located, suggest
from tsllm.schemas.manifest import OWN_FILES
from tsllm.schemas.options import Count, Options, parse_yaml
from tsllm.schemas.storage import PathLike, is_local, list_files, locate, read_text
from tsllm.sources import Source, source_class
from tsllm.templates.wordings import Wording, parse_wordings

_FEWEST_TOKENS = 32  # in an example, on average


class _PartText(Options):
    name: str
    source: dict[str, Any]
    task: dict[str, Any]
    examples: Count | None = None
    tokens: Count | None = None
    weight: float | None = Field(None, gt=0)
    keep_duplicates: bool = False

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if len(given := [key for key in ("examples", "tokens", "weight") if getattr(self, key)]) > 1:
            raise ValueError(f"`{given[0]}` and `{given[1]}` both set the part's size. Give one.")
        return self

    @field_validator("source", "task", mode="before")
    @classmethod
    def _kind_alone(cls, given: Any) -> Any:
        return {"kind": given} if isinstance(given, str) else given

    @field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if not re.fullmatch(r"[^\W_][\w.-]{0,79}", name) or name.lower() in map(str.lower, OWN_FILES):
            raise ValueError(f"{name!r} cannot name a part's folder. Use letters, digits, '-' and '_', and no spaces.")
        return name


class _RecipeText(Options):
    seed: int = Field(0, ge=0)
    tokenizer: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    max_tokens: int = Field(4096, ge=1, lt=2**31)
    shard_examples: int = Field(20_000, ge=1)
    tokens: Count | None = None
    parts: list[_PartText] = Field(min_length=1)
    holdout: list[dict[str, Any]] = Field(default_factory=list)
    teachers: list[dict[str, Any]] = Field(default_factory=list)


@dataclass(frozen=True)
class Part:
    """All that a worker needs to know to write a part."""

    name: str
    source_kind: str
    source: Source
    task_kind: str
    task: Task
    wordings: Mapping[str, Sequence[Wording]]
    examples: int | None
    tokens: int | None
    keep_duplicates: bool
    seed: int
    max_tokens: int


@dataclass(frozen=True)
class Recipe:
    parts: Sequence[Part]
    holdout: Sequence[Part]
    tokenizer: str  # a name on the Hub, or an absolute location
    shard_examples: int
    public: dict[str, Any]  # as written, but with no folder of the user's machine

    @property
    def readers(self) -> list[Part]:
        """Everything that has a source."""
        return [*self.parts, *self.holdout]


def load_recipe(recipe: PathLike | Mapping[str, Any]) -> Recipe:
    """From a file, a built-in name or a dictionary. Paths are relative to the file, or else to the working folder."""
    if isinstance(recipe, Mapping):
        return _resolve(recipe, locate("."), "recipe")
    path = locate(recipe)
    if path.is_file():
        return _resolve(parse_yaml(read_text(path), str(recipe)), path.parent, str(recipe))
    folder = resources.files("tsllm.pipelines") / "recipes"
    builtin = {file.name.removesuffix(".yaml"): file for file in folder.iterdir()}
    if str(recipe) not in builtin:
        raise UserError(f"{recipe} is neither a recipe file nor a built-in recipe ({listing(sorted(builtin))}).")
    return _resolve(parse_yaml(builtin[str(recipe)].read_text("utf-8"), str(recipe)), locate("."), str(recipe))


def _resolve(content: object, folder: UPath, where: str) -> Recipe:
    if content is None:
        raise UserError(f"{where} is empty. A recipe has a list of `parts`.")
    text = _RecipeText.parse(content, where)
    with located(where):
        text = text.model_copy(update={"teachers": [_anchored_teacher(given, folder) for given in text.teachers]})
        parse_teachers(text.teachers)  # also where no part uses them, so that a pasted key is refused
    budgets = _token_budgets(text, where)
    parts: list[Part] = []
    for part in text.parts:
        if part.name.lower() in (earlier.name.lower() for earlier in parts):
            raise UserError(f"{where}: two parts are named {part.name!r}. Rename one.")
        with located(f"{where}, part {part.name!r}"):
            parts.append(_resolve_part(part, budgets[part.name], text, folder))
    sources = [part.source for part in parts]
    parts = [replace(part, source=part.source.align(sources)) for part in parts]
    with located(f"{where}, holdout"):
        holdout = [load_holdout(given, folder, number, text.seed) for number, given in enumerate(text.holdout, 1)]

    public = text.model_dump(mode="json", exclude_none=True, fallback=str)
    # An endpoint's address and a folder's place are the user's own business.
    public["teachers"] = [{k: t[k] for k in ("name", "kind", "model") if k in t} for t in public["teachers"]]
    for shown, resolved in zip(public["parts"], parts, strict=True):
        _shorten_paths(shown["source"], resolved.source.path_options, folder)
        _shorten_paths(shown["task"], ["templates"], folder)
    for shown, held in zip(public["holdout"], holdout, strict=True):
        _shorten_paths(shown, held.source.path_options, folder)
    tokenizer = text.tokenizer
    if locate(tokenizer, folder).exists():
        tokenizer = str(locate(tokenizer, folder))
        _shorten_paths(public, ["tokenizer"], folder)
    return Recipe(parts, holdout, tokenizer, text.shard_examples, public)


def _token_budgets(recipe: _RecipeText, where: str) -> dict[str, int | None]:
    """The recipe's `tokens` go by weight to the parts that have no size of their own."""
    weights = {part.name: part.weight or 1.0 for part in recipe.parts if not (part.examples or part.tokens)}
    if recipe.tokens is None:
        if any(part.weight for part in recipe.parts):
            raise UserError(f"{where}: a `weight` is a share of the recipe's `tokens`. Give those too.")
        return {part.name: part.tokens for part in recipe.parts}
    if not weights:
        raise UserError(f"{where}: every part has its own size, so the recipe's `tokens` go to none. Remove them.")
    shares = {name: math.ceil(recipe.tokens * weight / sum(weights.values())) for name, weight in weights.items()}
    return {part.name: shares.get(part.name, part.tokens) for part in recipe.parts}


def _shorten_paths(options: dict[str, Any], keys: Sequence[str], folder: UPath) -> None:
    for key in keys:
        if options.get(key) is not None and not str(options[key]).startswith("hf://"):
            options[key] = locate(options[key], folder).name


def _take_kind(section: str, given: Mapping[str, Any], folder: UPath) -> tuple[str, dict[str, Any]]:
    options = dict(given)
    if not isinstance(kind := options.pop("kind", None), str):
        raise UserError(f"{section} needs a `kind`, and has only: {listing(options) or 'nothing'}.")
    if ":" in kind and is_local(folder) and folder.path not in sys.path:
        sys.path.append(folder.path)  # a plug-in may lie beside the recipe
    return kind, options


def _anchored(options: dict[str, Any], keys: Sequence[str], folder: UPath) -> dict[str, Any]:
    return options | {key: str(locate(options[key], folder)) for key in keys if options.get(key) is not None}


def _anchored_teacher(given: dict[str, Any], folder: UPath) -> dict[str, Any]:
    is_file = str(given.get("api_key_secret", "")).startswith((".", "~"))
    return _anchored(given, ["cache", "api_key_secret"] if is_file else ["cache"], folder)


def load_holdout(given: Mapping[str, Any], folder: UPath, number: int = 1, seed: int = 0) -> Part:
    """It is read like a part, and never written. No part can have its name, which holds a space."""
    part = _PartText.model_construct(name=f"holdout {number}", source=dict(given), task={"kind": "raw"})
    return _resolve_part(part, None, _RecipeText.model_construct(seed=seed, parts=[]), folder)


def _resolve_part(part: _PartText, tokens: int | None, recipe: _RecipeText, folder: UPath) -> Part:
    source_kind, source_options = _take_kind("source", part.source, folder)
    task_kind, task_options = _take_kind("task", part.task, folder)
    if misplaced := [key for key in ("examples", "tokens", "weight") if key in source_options | task_options]:
        raise UserError(f"`{misplaced[0]}` is a key of the part. Put it beside `name`, `source` and `task`.")
    reader, maker = source_class(source_kind), task_class(task_kind)
    task = maker.parse(maker.defaults(recipe.max_tokens) | _anchored(task_options, ["templates"], folder), "task")
    # A generated source must make enough records for the budget before an example's size is known.
    wanted = part.examples or (tokens and -(-tokens // _FEWEST_TOKENS))
    defaults = reader.defaults(recipe.seed, wanted) | task.source_defaults(reader)
    source = reader.parse(defaults | _anchored(source_options, reader.path_options, folder), "source")
    task = task.with_teachers(recipe.teachers, source.provenance())
    return Part(
        name=part.name,
        source_kind=source_kind,
        source=source,
        task_kind=task_kind,
        task=task,
        wordings=_load_wordings(task),
        examples=part.examples,
        tokens=tokens,
        keep_duplicates=part.keep_duplicates,
        seed=recipe.seed,
        max_tokens=recipe.max_tokens,
    )


def _load_wordings(task: Task) -> dict[str, Sequence[Wording]]:
    prompts = task.prompts()
    own = _template_files(locate(task.templates), list(prompts)) if task.templates else {}
    wordings: dict[str, Sequence[Wording]] = {}
    for name, fields in prompts.items():
        wordings[name] = parse_wordings(read_text(own[name]), own[name].name) if name in own else task.wordings(name)
        for wording in wordings[name]:
            wording.check(fields)
    return wordings


def _template_files(location: UPath, prompts: list[str]) -> dict[str, UPath]:
    """A file for the task's one prompt, or a folder with a file named after each prompt that it replaces."""
    if not location.exists():
        raise UserError(f"templates: {location} does not exist.")
    if location.is_file() and len(prompts) == 1:
        return {prompts[0]: location}
    files = [location] if location.is_file() else [location / name for name in list_files(location)]
    found = {file.stem: file for file in files if file.stem in prompts and file.suffix.lower() in (".jinja", ".j2")}
    if not found:
        wanted = [f"{prompt}.jinja" for prompt in prompts]
        raise UserError(f"templates: name the file after the prompt it replaces. {suggest(location.name, wanted)}")
    return found
