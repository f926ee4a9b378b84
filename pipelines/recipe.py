"""A recipe: which sources, through which tasks, into which parts."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import resources
from typing import Any

from pydantic import Field, field_validator
from upath import UPath

from tsllm.pipelines.inspection import OWN_FILES
from tsllm.pipelines.tasks import Task, task_class
from tsllm.schemas.errors import UserError, listing, suggest
from tsllm.schemas.options import Options, parse_yaml
from tsllm.schemas.storage import PathLike, is_local, list_files, locate, read_text
from tsllm.sources import Source, source_class
from tsllm.templates.wordings import Wording, parse_wordings

_PATH_KEYS = (("source", "path"), ("task", "templates"))


class _PartText(Options):
    name: str
    source: dict[str, Any]
    task: dict[str, Any]
    examples: int | None = Field(None, ge=1)

    @field_validator("source", "task", mode="before")
    @classmethod
    def _kind_alone(cls, given: Any) -> Any:
        return {"kind": given} if isinstance(given, str) else given

    @field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if not re.fullmatch(r"[^\W_][\w.-]{0,79}", name) or name.lower() in map(str.lower, OWN_FILES):
            raise ValueError(f"{name!r} cannot name a part's folder. Use letters, digits, '-' and '_'.")
        return name


class _RecipeText(Options):
    seed: int = Field(0, ge=0)
    tokenizer: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    max_tokens: int = Field(4096, ge=1, lt=2**31)
    shard_examples: int = Field(20_000, ge=1)
    parts: list[_PartText] = Field(min_length=1)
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
    seed: int
    max_tokens: int


@dataclass(frozen=True)
class Recipe:
    parts: Sequence[Part]
    tokenizer: str  # a name on the Hub, or an absolute location
    shard_examples: int
    public: dict[str, Any]  # as written, but with no folder of the user's machine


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
    parts: list[Part] = []
    for part in text.parts:
        if part.name.lower() in (earlier.name.lower() for earlier in parts):
            raise UserError(f"{where}: two parts are named {part.name!r}. Rename one.")
        try:
            parts.append(_resolve_part(part, text, folder))
        except UserError as error:
            raise UserError(f"{where}, part {part.name!r}: {error}") from error
    sources = [part.source for part in parts]
    parts = [replace(part, source=part.source.align(sources)) for part in parts]

    public = text.model_dump(mode="json", exclude_none=True, fallback=str)
    # An endpoint's address is the user's own business.
    public["teachers"] = [{k: t[k] for k in ("name", "kind", "model") if k in t} for t in public["teachers"]]
    own_tokenizer = locate(text.tokenizer, folder)
    paths = [(part[section], key) for part in public["parts"] for section, key in _PATH_KEYS]
    for options, key in [*paths, *([(public, "tokenizer")] if own_tokenizer.exists() else [])]:
        if key in options and not str(options[key]).startswith("hf://"):
            options[key] = locate(options[key], folder).name
    return Recipe(parts, str(own_tokenizer) if own_tokenizer.exists() else text.tokenizer, text.shard_examples, public)


def _resolve_part(part: _PartText, recipe: _RecipeText, folder: UPath) -> Part:
    given = {"source": dict(part.source), "task": dict(part.task)}
    kinds = {}
    for section, path_key in _PATH_KEYS:
        options = given[section]
        if not isinstance(kind := options.pop("kind", None), str):
            raise UserError(f"{section} needs a `kind`, and has only: {listing(options) or 'nothing'}.")
        if ":" in kind and is_local(folder) and folder.path not in sys.path:
            sys.path.append(folder.path)  # a plug-in may lie beside the recipe
        if options.get(path_key) is not None:
            options[path_key] = str(locate(options[path_key], folder))
        kinds[section] = kind
    reader = source_class(kinds["source"])
    source = reader.parse(reader.defaults(recipe.seed, part.examples) | given["source"], "source")
    task = task_class(kinds["task"]).parse(given["task"], "task").with_teachers(recipe.teachers, source.provenance())
    return Part(
        part.name,
        kinds["source"],
        source,
        kinds["task"],
        task,
        _load_wordings(task),
        part.examples,
        recipe.seed,
        recipe.max_tokens,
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
    found = {file.stem: file for file in files if file.stem in prompts and file.suffix in (".jinja", ".j2")}
    if not found:
        wanted = [f"{prompt}.jinja" for prompt in prompts]
        raise UserError(f"templates: name the file after the prompt it replaces. {suggest(location.name, wanted)}")
    return found
