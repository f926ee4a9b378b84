"""Build a corpus from a recipe, look at it, and pass it on."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tsllm.pipelines.building import build
    from tsllm.pipelines.estimates import estimate
    from tsllm.pipelines.inspection import stats, verify
    from tsllm.pipelines.leakage.audit import audit
    from tsllm.pipelines.previews import preview
    from tsllm.pipelines.publishing.export import export
    from tsllm.pipelines.publishing.hub.publish import publish
    from tsllm.pipelines.publishing.report.page import report
    from tsllm.pipelines.remote.rehearsal import rehearse_job

__all__ = ["audit", "build", "estimate", "export", "preview", "publish", "rehearse_job", "report", "stats", "verify"]

# Every worker imports this package, and needs none of these.
_LAZY = {
    "audit": "leakage.audit",
    "build": "building",
    "estimate": "estimates",
    "export": "publishing.export",
    "preview": "previews",
    "publish": "publishing.hub.publish",
    "rehearse_job": "remote.rehearsal",
    "report": "publishing.report.page",
    "stats": "inspection",
    "verify": "inspection",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
