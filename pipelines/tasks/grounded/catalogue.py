"""The built-in families, which are those of every module in `families`, and the lookup of plug-ins."""

import importlib
import pkgutil
from collections.abc import Sequence

from tsllm.pipelines.tasks.grounded import families
from tsllm.pipelines.tasks.grounded.family import Family, Topic
from tsllm.schemas.errors import UserError, suggest

_BUILT_IN: list[Topic] = [
    importlib.import_module(f"{families.__name__}.{module.name}").TOPIC
    for module in pkgutil.iter_modules(families.__path__)
]
TOPICS = tuple(topic.name for topic in _BUILT_IN)
DEFAULT_TOPICS = tuple(topic.name for topic in _BUILT_IN if topic.default)
FAMILIES = {family.name: family for topic in _BUILT_IN for family in topic.families}


def select(names: Sequence[str]) -> list[Family]:
    """The families that these names stand for: a family, a topic, or a plug-in's topic as `module:NAME`."""
    chosen = [family for family in FAMILIES.values() if family.name in names or family.topic.name in names]
    for name in dict.fromkeys(names):
        if ":" in name:
            chosen += _plugin(name).families
        elif name not in FAMILIES and name not in TOPICS:
            raise UserError(f"unknown family or topic {name!r}. {suggest(name, [*TOPICS, *FAMILIES])}")
    return chosen


def _plugin(name: str) -> Topic:
    module, _, attribute = name.partition(":")
    try:
        topic = getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"cannot load the topic {name!r}: {error}. Install it or put it on PYTHONPATH.") from error
    if not isinstance(topic, Topic):
        raise UserError(f"{name!r} is not a {Topic.__module__}.Topic.")
    if taken := [family.name for family in topic.families if family.name in FAMILIES]:
        raise UserError(f"{name!r} has a family {taken[0]!r}, which is the name of a built-in one. Rename it.")
    return topic
