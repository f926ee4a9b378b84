"""Build a corpus from a recipe, look at it, and pass it on."""

from typing import TYPE_CHECKING

from tsllm.schemas.lazy import lazy_attributes

if TYPE_CHECKING:
    from tsllm.pipelines.engine.build import build
    from tsllm.pipelines.engine.estimate import estimate
    from tsllm.pipelines.engine.preview import preview
    from tsllm.pipelines.engine.rehearsal import rehearse_job
    from tsllm.pipelines.publishing.audit import audit
    from tsllm.pipelines.publishing.export import export
    from tsllm.pipelines.publishing.hub.publish import publish
    from tsllm.pipelines.publishing.integrity import verify
    from tsllm.pipelines.publishing.report.page import report
    from tsllm.pipelines.publishing.stats import stats
    from tsllm.pipelines.tasks.describing.records import describe

__all__ = [
    "audit",
    "build",
    "describe",
    "estimate",
    "export",
    "preview",
    "publish",
    "rehearse_job",
    "report",
    "stats",
    "verify",
]

# Every worker imports this package, and needs none of these.
__getattr__ = lazy_attributes(
    __name__,
    audit="publishing.audit",
    build="engine.build",
    describe="tasks.describing.records",
    estimate="engine.estimate",
    export="publishing.export",
    preview="engine.preview",
    publish="publishing.hub.publish",
    rehearse_job="engine.rehearsal",
    report="publishing.report.page",
    stats="publishing.stats",
    verify="publishing.integrity",
)
