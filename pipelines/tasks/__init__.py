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
}


def task_class(kind: str) -> type[Task]:
    return find_kind(kind, TASKS, Task)  # type: ignore[type-abstract]
