"""Forecasts that need their text: the prompt tells of an event, which is then worked into the series."""

from tsllm.pipelines.tasks.announced.task import AnnouncedForecasting

__all__ = ["AnnouncedForecasting"]
