"""Questions whose answers are computed. A family of questions, built in or a plug-in, needs only these names."""

from tsllm.pipelines.tasks.grounded.family import Prior, Topic
from tsllm.pipelines.tasks.grounded.figures import Deferred, Several
from tsllm.pipelines.tasks.grounded.scene import Finding, Scene

__all__ = ["Deferred", "Finding", "Prior", "Scene", "Several", "Topic"]
