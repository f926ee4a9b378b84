"""The keys of an ablation file."""

from collections import Counter
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from tsllm.model.training.preset import Stage
from tsllm.schemas.errors import UserError, listing, suggest
from tsllm.schemas.options import Names, Options, parse_yaml
from tsllm.schemas.storage import PathLike, is_local, locate, read_text

FolderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][\w.-]{0,59}$")]


class CorpusSettings(Options):
    """A corpus that exists at `path`, or one to build from a `recipe` with the options of `tsllm build`."""

    path: str | None = Field(None, description="A corpus that is already built.")
    recipe: str | dict[str, Any] | None = Field(None, description="A built-in name, a file or its content.")
    only: Names = Field((), description="Build only these parts.")
    scale: float = Field(1, gt=0, description="Multiplies the size of every part.")
    set: dict[str, Any] = Field(default_factory=dict, description="Dotted keys of the recipe to change.")

    @model_validator(mode="after")
    def _path_or_recipe(self) -> Self:
        if (self.path is None) == (self.recipe is None):
            raise ValueError("give either the `path` of a corpus or a `recipe` to build.")
        if self.path is not None and (others := sorted(self.model_fields_set - {"path", "recipe"})):
            raise ValueError(f"`{others[0]}` changes a `recipe`, and a corpus at a `path` is already built.")
        return self


class VariantSettings(Options):
    """What one row of the table changes: the corpus, keys of the preset, or both."""

    name: FolderName = Field(description="Its label in the table.")
    corpus: str | None = Field(None, description="One of `corpora`, by default the first.")
    set: dict[str, Any] = Field(default_factory=dict, description="Dotted keys of the preset to change.")


class AdaptationSettings(Options):
    """A further `finetune` stage, which is the same for every variant."""

    corpus: str = Field(description="One of `corpora`.")
    stage: Stage = Field(description="The budget and optimiser, as in a preset.")


class ScoreSettings(Options):
    """One benchmark, on its `data` or on one of the ablation's corpora."""

    name: FolderName = Field(description="Its label in the table.")
    benchmark: str = Field(description="A benchmark of `tsllm eval`, or `codec`.")
    metrics: Names = Field(min_length=1, description="Which of its metrics to compare.")
    data: str | None = Field(None, description="The files of the benchmark.")
    corpus: str | None = Field(None, description="One of `corpora`, in place of `data`.")
    options: dict[str, Any] = Field(default_factory=dict, description="Options of the benchmark.")
    limit: int | None = Field(None, ge=1, description="The most cases to score.")
    blind: bool = Field(False, description="Swap the series between the questions.")
    adapted: bool = Field(True, description="`false` scores the model from before the adaptation.")

    @model_validator(mode="after")
    def _data_or_corpus(self) -> Self:
        if (self.data is None) == (self.corpus is None):
            raise ValueError("give either the benchmark's `data` or the name of a `corpus`.")
        return self


class AblationSettings(Options):
    """The content of an ablation file. The first variant is the baseline for the others."""

    preset: str | dict[str, Any] = Field(description="A built-in name, a file or its content.")
    set: dict[str, Any] = Field(
        default_factory=dict, description="Changes to the preset for all variants. `null` removes a stage."
    )
    seeds: int = Field(3, ge=1, le=1000, description="How many runs each variant gets.")
    equal_tokens: bool = Field(True, description="`false` allows other budgets, to compare at equal time.")
    corpora: dict[FolderName, CorpusSettings] = Field(min_length=1, description="The corpora, by name.")
    variants: list[VariantSettings] = Field(min_length=1, description="The first one is the baseline.")
    adaptation: AdaptationSettings | None = Field(None, description="Fine-tunes every model before it is scored.")
    scores: list[ScoreSettings] = Field(min_length=1, description="What every model is scored on.")

    @field_validator("corpora", mode="before")
    @classmethod
    def _path_alone(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return {name: {"path": str(one)} if isinstance(one, PathLike) else one for name, one in given.items()}

    @model_validator(mode="after")
    def _names_fit(self) -> Self:
        named = {
            "corpora": list(self.corpora),
            "variants": [variant.name for variant in self.variants],
            "scores": [score.name for score in self.scores],
        }
        for key, names in named.items():
            name, count = Counter(map(str.lower, names)).most_common(1)[0]
            if count > 1:
                raise ValueError(f"{count} {key} are named {name!r}. Rename one.")
        used = [*(variant.corpus for variant in self.variants), *(score.corpus for score in self.scores)]
        for corpus in [*used, self.adaptation.corpus if self.adaptation else None]:
            if corpus is not None and corpus not in self.corpora:
                raise ValueError(f"`corpora` has no {corpus!r}. {suggest(corpus, self.corpora)}")
        return self


def builtin_ablations() -> dict[str, str]:
    """The text of each built-in ablation file, by name."""
    files = sorted((resources.files("tsllm.evaluation.ablation") / "files").iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".yaml"): file.read_text("utf-8") for file in files if file.name.endswith(".yaml")}


def read_settings(ablation: PathLike | Mapping[str, Any]) -> tuple[AblationSettings, Path]:
    """Reads a file, a built-in name or a mapping, and also returns the folder that its paths are relative to."""
    if isinstance(ablation, Mapping):
        return AblationSettings.parse(ablation, "ablation"), Path.cwd()
    path, where = locate(ablation), str(ablation)
    if is_local(path) and path.is_file():
        text, folder = read_text(path), Path(path.path).parent
    elif where in (builtin := builtin_ablations()):
        text, folder = builtin[where], Path.cwd()
    else:
        raise UserError(f"{ablation} is neither a local file nor a built-in ablation ({listing(builtin)}).")
    return AblationSettings.parse(parse_yaml(text, where), where), folder
