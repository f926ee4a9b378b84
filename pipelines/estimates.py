"""A dry run: what a build would read and write, and what it would cost."""

import tempfile
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from tsllm.pipelines.planning import Planner
from tsllm.pipelines.recipe import load_recipe
from tsllm.pipelines.runner import Runner
from tsllm.pipelines.sampling import Pilot
from tsllm.pipelines.stages import Stages
from tsllm.pipelines.tokens import fetch_tokenizer
from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import PathLike, locate


def estimate(
    recipe: PathLike | Mapping[str, Any], *, workers: int | None = None, progress: bool = True
) -> dict[str, Any]:
    """`missing` says why a part or a hold-out cannot be read; `parts` and `total` have figures for the others.

    The inputs are read and planned on this machine, in a temporary folder. No teacher is called.
    """
    loaded = load_recipe(recipe)
    inputs, missing = {}, {}
    for part in loaded.readers:
        try:
            inputs[part.name] = part.source.inputs()
        except UserError as error:
            missing[part.name] = (
                f"{error} See `tsllm fetch {part.source_kind}`." if part.source.about.url else str(error)
            )
    parts, holdout = ([part for part in own if part.name in inputs] for own in (loaded.parts, loaded.holdout))
    loaded, pilots = replace(loaded, parts=parts, holdout=holdout), {}
    if parts:
        with tempfile.TemporaryDirectory() as folder:
            workspace = Workspace(locate(folder))
            with closing(Runner(loaded.readers, workspace, workers, (), progress)) as runner:
                planner = Planner(loaded, Stages(workspace, runner), fetch_tokenizer(loaded.tokenizer))
                for plan in planner.plan(list(inputs.values()), pilot_all=True):
                    planned = sum(work.examples for work in plan.units.values())
                    pilots[plan.part.name] = (plan.pilot or Pilot()).scaled_to(planned)
    figures = {name: _figures(pilot) for name, pilot in pilots.items()}
    return {"missing": missing, "parts": figures, "total": _figures(Pilot.sum(pilots.values()))}


def _figures(pilot: Pilot) -> dict[str, float]:
    return {
        name: round(n, 4) if name == "cost" else round(n) for name, n in pilot._asdict().items() if name != "tried"
    }
