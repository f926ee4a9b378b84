"""Dataflow's dry run: every check, and the job's graph, with no bucket read and nothing submitted."""

from collections.abc import Mapping, Sequence
from typing import Any

from tsllm.pipelines.recipe import load_recipe
from tsllm.pipelines.runner import quiet_beam
from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import PathLike, locate


def rehearse_job(recipe: PathLike | Mapping[str, Any], out: PathLike, beam_options: Sequence[str]) -> Any:
    """Returns the graph, as Beam's `Pipeline` message. The stages of a build differ only in the jobs they load."""
    with quiet_beam():
        from tsllm.pipelines.remote.options import check_setting, read_setting
        from tsllm.pipelines.remote.submission import Submitter

        flags = [*beam_options, "--dry_run=true"]
        setting = read_setting(flags)
        if not setting.is_dataflow:
            raise UserError("Beam's --dry_run needs --runner=DataflowRunner; other runners would run the job.")
        loaded, corpus = load_recipe(recipe), locate(out)
        check_setting(setting, loaded, corpus, None)
        submitter = Submitter(flags, {part.name: part for part in loaded.readers}, Workspace(corpus))
        return submitter.submit("Writing", ["jobs"]).job.proto_pipeline
