"""The Python calls that commands.py times: `python command_calls.py NAME CORPUS`."""

import sys

from command_peers import shards_of
from upath import UPath

from tsllm.schemas import shards


def examples_in(corpus):
    for shard in shards_of(corpus):
        yield from shards.read_shard(UPath(shard))


def read_shard(corpus):
    for _ in examples_in(corpus):
        pass


def reward(corpus):
    """Scores the reference answer of each question that has a checkable one."""
    from tsllm import evaluation
    from tsllm.evaluation.rewards import answer_kind
    from tsllm.schemas.example import answer_turn

    for example in examples_in(corpus):
        if answer_kind(example.meta):
            evaluation.reward("".join(map(str, example.messages[answer_turn(example)].parts)), example.meta)


if __name__ == "__main__":
    name, given = sys.argv[1:]
    globals()[name](given)
