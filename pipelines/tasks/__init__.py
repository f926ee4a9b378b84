"""Tasks turn Records into Examples."""

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.schemas.plugins import find_kind

__all__ = ["TASKS", "Candidates", "Dice", "Drop", "Kit", "Task", "task_class"]

TASKS = {
    "raw": "tsllm.pipelines.tasks.raw:Raw",
    "forecasting": "tsllm.pipelines.tasks.forecasting:Forecasting",
    "foundations": "tsllm.pipelines.tasks.foundations:Foundations",
    "classification": "tsllm.pipelines.tasks.classification:Classification",
    "qa": "tsllm.pipelines.tasks.qa:Questions",
    "contextual_forecasting": "tsllm.pipelines.tasks.contextual:ContextualForecasting",
    "announced_forecasting": "tsllm.pipelines.tasks.announced:AnnouncedForecasting",
    "aspect_forecasting": "tsllm.pipelines.tasks.aspects:AspectForecasting",
    "anomaly": "tsllm.pipelines.tasks.anomaly:Anomaly",
    "event_qa": "tsllm.pipelines.tasks.event_qa:EventQa",
    "segmentation": "tsllm.pipelines.tasks.segmentation:Segmentation",
    "imputation": "tsllm.pipelines.tasks.imputation:Imputation",
    "description": "tsllm.pipelines.tasks.describing.task:Description",
    "generation": "tsllm.pipelines.tasks.generation:Generation",
    "stored": "tsllm.pipelines.tasks.stored:Stored",
    "text": "tsllm.pipelines.tasks.text:Text",
    "grounded_qa": "tsllm.pipelines.tasks.grounded.task:GroundedQa",
    "quiz": "tsllm.pipelines.tasks.quiz.task:Quiz",
    "distracted_forecasting": "tsllm.pipelines.tasks.quiz.task:DistractedForecasting",
    "open_qa": "tsllm.pipelines.tasks.open_qa:OpenQa",
    "report": "tsllm.pipelines.tasks.report:Report",
}


def task_class(kind: str) -> type[Task]:
    """Returns the class of a built-in task, or of a plug-in that is named as `module:Class`."""
    return find_kind(kind, TASKS, Task)  # type: ignore[type-abstract]
