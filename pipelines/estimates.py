"""A dry run: what a build would read and write, and what it would cost."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from tsllm.pipelines.planning import PartPlan, Planner
from tsllm.pipelines.readings import Reading
from tsllm.pipelines.recipe import Recipe, load_recipe
from tsllm.pipelines.runner import Runner
from tsllm.pipelines.sampling import Pilot
from tsllm.pipelines.stages import Stages
from tsllm.pipelines.tokens import fetch_tokenizer
from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import PathLike, locate
from tsllm.sources import SOURCES, Chunk
from tsllm.sources.fetching import how_to_get

_COUNTED_CHUNKS = 32  # of a part; the rest is taken to be like them


def estimate(
    recipe: PathLike | Mapping[str, Any], *, workers: int | None = None, progress: bool = True
) -> dict[str, Any]:
    """`missing` says why a part or a hold-out cannot be read; `parts` and `total` have figures for the others.

    The inputs are read on this machine, and planned in a temporary folder. No teacher is called.
    """
    loaded = load_recipe(recipe)
    inputs, missing = {}, {}
    for part in loaded.readers:
        try:
            inputs[part.name] = part.source.inputs()
        except UserError as error:
            is_public = part.source_kind in SOURCES and part.source.about.url
            missing[part.name] = f"{error} {how_to_get(part.source_kind)}" if is_public else str(error)
    parts, holdout = ([part for part in own if part.name in inputs] for own in (loaded.parts, loaded.holdout))
    present = replace(loaded, parts=parts, holdout=holdout)
    pilots = _pilots(present, list(inputs.values()), workers, progress) if parts else {}
    figures = {name: _figures(pilot) for name, pilot in pilots.items()}
    return {"missing": missing, "parts": figures, "total": _figures(Pilot.sum(pilots.values()))}


def _pilots(recipe: Recipe, inputs: Sequence[list[Chunk]], workers: int | None, progress: bool) -> dict[str, Pilot]:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(locate(folder))
        with closing(Runner(recipe.readers, workspace, workers, (), progress)) as runner:
            stages = Stages(workspace, runner)
            planner = Planner(recipe, stages, fetch_tokenizer(recipe.tokenizer))
            readings = stages.scan(recipe.readers, inputs)
            samples = [own[:: -(-len(own) // _COUNTED_CHUNKS) or 1] for own in readings[: len(recipe.parts)]]
            plans = planner.count([*samples, *readings[len(samples) :]])
            planner.run_pilots(plans)
    growths = [_size(whole) / _size(sample) for whole, sample in zip(readings, samples, strict=False)]
    return {plan.part.name: _scaled(plan, growth) for plan, growth in zip(plans, growths, strict=True)}


def _size(readings: Sequence[Reading]) -> int:
    return sum(reading.chunk.size or 1 for reading in readings)


def _scaled(plan: PartPlan, growth: float) -> Pilot:
    usual = sum(sum(share.examples.values()) for share in plan.usual)
    examples = (plan.pilot or Pilot()).scaled_to(min(plan.wanted or usual * growth, plan.possible * growth))
    return Pilot.sum([examples, Pilot(**plan.inquiries)])


def _figures(pilot: Pilot) -> dict[str, float]:
    figures = {name: round(figure) for name, figure in pilot._asdict().items() if name != "tried"}
    return figures | {"cost": round(pilot.cost, 4)}
