"""Requests that have nothing to do with what the values show, for a model that knows nothing else.

The topic is left out by default, since it would teach a pretrained language model to refuse what it can do.
"""

from tsllm.pipelines.tasks.grounded import Finding, Scene, Topic

TOPIC = Topic("off_topic", default=False)


@TOPIC.family("declined", gaps=True)
def off_topic(s: Scene) -> Finding | None:
    return s.verdict({"declined": "count(x) > 0"})
