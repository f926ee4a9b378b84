"""Dataflow's dry run: every check, and each job's graph, with no bucket read and nothing submitted."""

from collections.abc import Sequence
from typing import Any, Unpack

from tsllm.pipelines.engine.jobs import Jobs, context_of
from tsllm.pipelines.engine.teaching import ASK, teachers_of
from tsllm.pipelines.recipe import RecipeLike, RecipeOptions, open_recipe
from tsllm.pipelines.remote.logs import beam_logs
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import PathLike, locate


def rehearse_jobs(
    recipe: RecipeLike, out: PathLike, beam_options: Sequence[str], **options: Unpack[RecipeOptions]
) -> dict[str, Any]:
    """Returns Beam's description of each job of a first build: `plan`, `write` and, with teachers, `ask`."""
    flags = [*beam_options, "--dry_run=true"]
    with beam_logs():
        from tsllm.pipelines.remote.options import check_setting, read_setting

        setting = read_setting(flags)
        if not setting.is_dataflow:
            raise UserError("Beam's --dry_run needs --runner=DataflowRunner; other runners would run the job.")
    corpus = locate(out)
    with open_recipe(recipe, **options) as loaded:
        with beam_logs():
            check_setting(setting, loaded, corpus, None)
        steps = {"plan": [], "write": ["Write"]}
        if teachers_of(loaded):
            steps |= {"write": ["Write", "Quote"], "ask": ["Write", ASK]}
        jobs = Jobs(loaded, context_of(loaded, corpus, b""), None, flags, progress=False)
        for job, titles in steps.items():
            jobs.run(job, {"units": titles}, store=False)
    return {job: result.job for job, result in jobs.results.items()}


def rehearse_job(
    recipe: RecipeLike, out: PathLike, beam_options: Sequence[str], **options: Unpack[RecipeOptions]
) -> Any:
    """Checks a Dataflow build without submitting it.

    It makes every job of a first build, and returns the graph of the writing job as Beam's `Pipeline` message.
    """
    return rehearse_jobs(recipe, out, beam_options, **options)["write"].proto_pipeline
