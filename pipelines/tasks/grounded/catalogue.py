"""Every family of questions."""

from tsllm.pipelines.tasks.grounded import (
    anomalies,
    changes,
    comparisons,
    cycles,
    dependence,
    extremes,
    gaps,
    noise,
    stability,
    statistics,
    trends,
)

_MODULES = (trends, cycles, noise, stability, extremes, statistics, changes, anomalies, gaps, comparisons, dependence)
TOPICS = tuple(module.TOPIC.name for module in _MODULES)
FAMILIES = {family.name: family for module in _MODULES for family in module.TOPIC.families}
