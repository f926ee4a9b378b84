"""A recipe: which sources, through which tasks, into which parts."""

import logging
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any, Self, TypedDict, Unpack

from pydantic import Field, PositiveFloat, field_validator, model_validator
from upath import UPath

from tsllm.pipelines.recipes import builtin_recipes
from tsllm.pipelines.recipes.availability import could_overlap, missing_input, missing_teacher
from tsllm.pipelines.recipes.frames import with_frames_staged
from tsllm.pipelines.tasks import Task, task_class
from tsllm.pipelines.teachers.options import parse_teachers
from tsllm.schemas.errors import UserError, listing, located, suggest
from tsllm.schemas.manifest import OWN_FILES
from tsllm.schemas.options import Count, Options, parse_yaml
from tsllm.schemas.overrides import override
from tsllm.schemas.plugins import importing_from, require_own_module
from tsllm.schemas.storage import PathLike, is_local, list_files, locate, read_text
from tsllm.sources import Source, source_class
from tsllm.templates.wordings import Wording, parse_wordings

log = logging.getLogger("tsllm")

_FEWEST_TOKENS = 32  # in an example, on average
_SIZES = ("examples", "tokens", "weight", "fraction")


class Balance(Options):
    """How a part shares its examples among its datasets. Keys are datasets' names, or patterns with `*`."""

    temperature: float = Field(2, ge=1, description="1 keeps the datasets' proportions; more evens them out.")
    weights: dict[str, PositiveFloat] = Field(default_factory=dict, description="A factor on each dataset's share.")
    caps: dict[str, Count] = Field(default_factory=dict, description="The most examples from each dataset.")


class PartSettings(Options):
    """A part as the user wrote it."""

    name: str = Field(description="The part's name and folder.")
    source: dict[str, Any] = Field(description="A source's `kind` and options.")
    task: dict[str, Any] = Field(description="A task's `kind` and options.")
    examples: Count | None = Field(None, description="The size in examples, over all splits.")
    tokens: Count | None = Field(None, description="The size in tokens.")
    weight: float | None = Field(None, gt=0, description="The size as a share of the recipe's `tokens`.")
    fraction: float | None = Field(None, gt=0, description="The size as a multiple of the default.")
    balance: Balance | None = Field(None, description="How datasets share the part.")
    keep_duplicates: bool = Field(False, description="Keeps duplicate series.")

    @model_validator(mode="before")
    @classmethod
    def _corpus_needs_no_task(cls, given: Any) -> Any:
        source = given.get("source") if isinstance(given, Mapping) else None
        if (source.get("kind") if isinstance(source, Mapping) else source) != "corpus":
            return given
        if given.get("task") not in (None, "stored", {"kind": "stored"}):
            raise ValueError("the rows of a `corpus` source keep their own tasks. Remove `task`.")
        return {**given, "task": "stored"}

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if len(given := [key for key in _SIZES if getattr(self, key)]) > 1:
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


class RecipeSettings(Options):
    """A recipe as the user wrote it."""

    seed: int = Field(0, ge=0, description="Seeds windows, wordings and generated series, but not splits.")
    tokenizer: str = Field("HuggingFaceTB/SmolLM2-135M-Instruct", description="A Hub name or path, to count tokens.")
    max_tokens: int = Field(4096, ge=1, lt=2**31, description="Longer examples are dropped.")
    shard_examples: int = Field(20_000, ge=1, description="Examples per work unit; fewer if they exceed 600 points.")
    tokens: Count | None = Field(None, description="A budget for the parts without a size.")
    parts: list[PartSettings] = Field(min_length=1, description="The parts of the corpus.")
    holdout: list[dict[str, Any]] = Field(default_factory=list, description="Sources of test data to keep out.")
    teachers: list[dict[str, Any]] = Field(default_factory=list, description="The LLMs that tasks may call.")


@dataclass(frozen=True)
class Part:
    """A part of a recipe, with everything that a worker needs to write it."""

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
    fraction: float = 1.0  # of its usual number of examples, for a part with neither `examples` nor `tokens`
    balance: Balance = field(default_factory=Balance)


@dataclass(frozen=True)
class Recipe:
    """A recipe with its sources and tasks created, its paths resolved and its options checked."""

    parts: Sequence[Part]
    holdout: Sequence[Part]
    tokenizer: str  # a name on the Hub, or an absolute location
    shard_examples: int
    public: dict[str, Any]  # as written, but with no folder of the user's machine
    skipped: Mapping[str, str] = field(default_factory=dict)  # the parts that a slice leaves out, and why
    plugin_folder: str | None = None  # the recipe's own folder, if a plug-in may lie there

    @property
    def readers(self) -> list[Part]:
        """Everything that has a source."""
        return [*self.parts, *self.holdout]


class RecipeOptions(TypedDict, total=False):
    """The keyword arguments of `load_recipe`, for the functions that pass them on."""

    only: Collection[str]
    skip_missing: bool
    scale: float
    changes: Mapping[str, Any] | None
    data: PathLike | None


RecipeLike = PathLike | Mapping[str, Any] | Recipe


def load_recipe(
    recipe: RecipeLike,
    *,
    only: Collection[str] = (),
    skip_missing: bool = False,
    scale: float = 1.0,
    changes: Mapping[str, Any] | None = None,
    data: PathLike | None = None,
) -> Recipe:
    """Loads a recipe from a file, a built-in name or a dictionary.

    Paths are relative to the file, or else to the working folder.

    `changes` maps dotted keys, such as `parts.sales.examples`, to new values, and a new size replaces a part's earlier
    one. `data` stands for the recipe's folder `data/`. `scale` multiplies every part's size, by at most 1,000. A part
    with a size keeps at least one example, and any other part eight. `only` keeps the parts of these names or
    patterns, and `skip_missing` drops those that lack their data or their teacher. They apply in this order.
    """
    if isinstance(recipe, Recipe):
        if only or skip_missing or scale != 1 or changes or data is not None:
            raise UserError("This recipe is already loaded. Give the options to `load_recipe`.")
        return recipe
    content, folder, where = _read(recipe)
    for key, value in (changes or {}).items():
        is_size = re.fullmatch(r"parts\b.*\.(examples|tokens|weight|fraction)", key)
        content = override(_with_kinds_spelt_out(content), key, value, _SIZES if is_size else ())
    text = RecipeSettings.parse(content, where)
    sections = [section for part in text.parts for section in (part.source, part.task)]
    with located(where):
        plugin_folder = _plugin_folder([*sections, *text.holdout], folder)
    with importing_from(plugin_folder):
        if data is not None:
            text = _with_data_at(text, locate(data), folder, where)
        if only or skip_missing or scale != 1:
            text = _scaled(text, scale, where)
        loaded = replace(_resolve(text, folder, where), plugin_folder=plugin_folder)
        if only:
            loaded = _only(loaded, [only] if isinstance(only, str) else only)
        return _without_missing(loaded) if skip_missing else loaded


@contextmanager
def open_recipe(recipe: RecipeLike, **options: Unpack[RecipeOptions]) -> Iterator[Recipe]:
    """Loads a recipe, and lets this process and its workers import the plug-ins beside it until the block ends."""
    loaded = load_recipe(recipe, **options)
    with importing_from(loaded.plugin_folder):
        yield loaded


def _read(recipe: PathLike | Mapping[str, Any]) -> tuple[Any, UPath, str]:
    """The recipe's content, the folder that its paths are relative to, and its name for messages."""
    if isinstance(recipe, Mapping):
        return with_frames_staged(recipe), locate("."), "recipe"
    path, where = locate(recipe), str(recipe)
    if path.is_file():
        text, folder = read_text(path), path.parent
    elif where in (builtin := builtin_recipes()):
        text, folder = builtin[where], locate(".")
    else:
        raise UserError(f"{recipe} is neither a recipe file nor a built-in recipe ({listing(builtin)}).")
    if (content := parse_yaml(text, where)) is None:
        raise UserError(f"{where} is empty. A recipe has a list of `parts`.")
    return content, folder, where


def _with_kinds_spelt_out(content: Any) -> Any:
    """`task: raw` becomes `task: {kind: raw}`, so that a change can give it an option."""
    if not isinstance(content, Mapping) or not isinstance(content.get("parts"), list | tuple):
        return content

    def spelt_out(part: Mapping[str, Any]) -> dict[str, Any]:
        return {**part, **{key: {"kind": part[key]} for key in ("source", "task") if isinstance(part.get(key), str)}}

    return {**content, "parts": [spelt_out(part) if isinstance(part, Mapping) else part for part in content["parts"]]}


def _with_data_at(text: RecipeSettings, root: UPath, folder: UPath, where: str) -> RecipeSettings:
    """Paths below `data/` move to `root`. In a recipe that has none, all relative paths of sources do."""
    sources = [dict(given) for given in (*(part.source for part in text.parts), *text.holdout)]
    relative = []
    for source in sources:
        with located(where):
            keys = source_class(_take_kind("source", source)[0]).path_options
        for key in keys:
            if source.get(key) is not None and not re.match(r"/|~|\w+:[/\\]", str(source[key])):
                relative.append((source, key, PurePosixPath(str(source[key])).parts))
    below_data = [(source, key, steps[1:]) for source, key, steps in relative if steps[:1] == ("data",)]
    for source, key, steps in below_data or relative:
        source[key] = str(root.joinpath(*steps))
    parts = [part.model_copy(update={"source": source}) for part, source in zip(text.parts, sources, strict=False)]
    return text.model_copy(update={"parts": parts, "holdout": sources[len(parts) :]})


def _scaled(text: RecipeSettings, scale: float, where: str) -> RecipeSettings:
    """Weights become each part's own `tokens`, so that a part has the same size whichever others are built."""
    if not 0 < scale <= 1000:
        raise UserError(f"--scale should be above 0 and at most 1,000, not {scale}.")

    def times(count: int | None) -> int | None:
        return count and max(round(count * scale), 1)

    budgets, parts = _token_budgets(text, where), []
    for part in text.parts:
        update: dict[str, Any] = {"examples": times(part.examples), "tokens": times(budgets[part.name])}
        if not any(update.values()) and scale != 1:
            update["fraction"] = (part.fraction or 1) * scale
        if part.balance:
            caps = {name: times(cap) for name, cap in part.balance.caps.items()}
            update["balance"] = part.balance.model_copy(update={"caps": caps})
        parts.append(part.model_copy(update=update | {"weight": None}))
    return text.model_copy(update={"parts": parts, "tokens": None})


def _only(recipe: Recipe, patterns: Collection[str]) -> Recipe:
    names = [part.name for part in recipe.parts]
    kept: set[str] = set()
    for pattern in patterns:
        if not (found := {name for name in names if fnmatchcase(name, pattern)}):
            raise UserError(f"--only: no part is named {pattern!r}. {suggest(pattern, names)}")
        kept |= found
    return _without(recipe, {name: "--only does not name it." for name in names if name not in kept})


def _without_missing(recipe: Recipe) -> Recipe:
    reasons = {}
    for part in recipe.parts:
        if reason := missing_input(part.source_kind, part.source) or missing_teacher(part.task):
            log.warning("Skipping part %r: %s", part.name, reason)
            reasons[part.name] = reason
    left = [part for part in recipe.parts if part.name not in reasons]
    if not left:
        raise UserError("--skip-missing leaves no part to build.")
    needed = []
    for held in recipe.holdout:
        if not (reason := missing_input(held.source_kind, held.source)):
            continue
        if at_risk := [part.name for part in left if could_overlap(held.source_kind, part.source_kind)]:
            needed.append(f"The hold-out {held.source_kind} could match {listing(at_risk, 3)}, but {reason}")
        else:
            log.warning("Skipping the hold-out %s, which can match no part that is left.", held.source_kind)
        reasons[held.name] = reason
    if needed:
        remedy = "Without a hold-out the corpus may hold its test data. To accept that, add --set holdout.KIND=null."
        raise UserError("\n".join([*needed, remedy]))
    return _without(recipe, reasons)


def _without(recipe: Recipe, reasons: Mapping[str, str]) -> Recipe:
    """Leaves parts and hold-outs out, also of the recipe that the manifest records."""
    public = dict(recipe.public)
    for key, own in (("parts", recipe.parts), ("holdout", recipe.holdout)):
        public[key] = [shown for shown, part in zip(public[key], own, strict=True) if part.name not in reasons]
    return replace(
        recipe,
        parts=[part for part in recipe.parts if part.name not in reasons],
        holdout=[held for held in recipe.holdout if held.name not in reasons],
        public=public,
        skipped={**recipe.skipped, **{part.name: reasons[part.name] for part in recipe.parts if part.name in reasons}},
    )


def _resolve(text: RecipeSettings, folder: UPath, where: str) -> Recipe:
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


def _token_budgets(recipe: RecipeSettings, where: str) -> dict[str, int | None]:
    """The recipe's `tokens` go by weight to the parts that have no size of their own."""
    sizeless = [part for part in recipe.parts if not (part.examples or part.tokens or part.fraction)]
    weights = {part.name: part.weight or 1.0 for part in sizeless}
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


def _plugin_folder(sections: Iterable[Mapping[str, Any]], folder: UPath) -> str | None:
    """Returns the recipe's folder if a source or task is a plug-in, since its module may lie there."""
    kinds = [str(section["kind"]) for section in sections if ":" in str(section.get("kind"))]
    if not kinds or not is_local(folder):
        return None
    for kind in kinds:
        require_own_module(kind, folder.path)
    return folder.path


def _take_kind(section: str, given: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    options = dict(given)
    if not isinstance(kind := options.pop("kind", None), str):
        raise UserError(f"{section} needs a `kind`, and has only: {listing(options) or 'nothing'}.")
    return kind, options


def _anchored(options: dict[str, Any], keys: Sequence[str], folder: UPath) -> dict[str, Any]:
    return options | {key: str(locate(options[key], folder)) for key in keys if options.get(key) is not None}


def _anchored_teacher(given: dict[str, Any], folder: UPath) -> dict[str, Any]:
    is_file = str(given.get("api_key_secret", "")).startswith((".", "~"))
    return _anchored(given, ["cache", "api_key_secret"] if is_file else ["cache"], folder)


def load_holdout(given: Mapping[str, Any], folder: UPath, number: int = 1, seed: int = 0) -> Part:
    """Loads a hold-out as a part that is read but never written. A space in its name keeps it from any clash."""
    part = PartSettings.model_construct(name=f"holdout {number}", source=dict(given), task={"kind": "raw"})
    with importing_from(_plugin_folder([given], folder)):
        return _resolve_part(part, None, RecipeSettings.model_construct(seed=seed, parts=[]), folder)


def _resolve_part(part: PartSettings, tokens: int | None, recipe: RecipeSettings, folder: UPath) -> Part:
    source_kind, source_options = _take_kind("source", part.source)
    task_kind, task_options = _take_kind("task", part.task)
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
        fraction=part.fraction or 1.0,
        balance=part.balance or Balance(),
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
