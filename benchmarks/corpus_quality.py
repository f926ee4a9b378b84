"""What the default questions teach: their topics, language, shortcuts and correctness, and how fast they build.

    python benchmarks/corpus_quality.py SAMPLES [--out FOLDER] [--only CHECK ...]

It builds 7,000 default questions on real series and 7,000 on generated ones, each with 1,000 descriptions beside them.
Those have too few questions in a topic to measure guessing to 3 points, so `choices` repeats that on larger builds.
"""

import argparse
import copy
import json
import os
import re
import sys
import tempfile
import warnings
from collections import Counter
from importlib import import_module
from pathlib import Path

from guessing import excess_by_topic
from measure import measure
from realism import TUNED_ON, UNSEEN, forest_accuracy

from tsllm.analysis import check_example
from tsllm.analysis.clock import MONTH_NAMES, WEEKDAYS
from tsllm.pipelines.tasks.grounded.catalogue import DEFAULT_TOPICS
from tsllm.schemas.example import Message
from tsllm.schemas.shards import read_shard
from tsllm.schemas.storage import locate

REAL = {  # with each source's share of the examples
    "monash": ({"kind": "monash", "path": "monash"}, 0.35),
    "ett": ({"kind": "table", "path": "ett/ETT-small"}, 0.2),
    "gefcom": ({"kind": "gift_pretrain", "path": "pretrain_repackaged"}, 0.15),
    "time-mmd": ({"kind": "time_mmd", "path": "time_mmd"}, 0.1),
    "servers": ({"kind": "smd", "path": "smd"}, 0.1),
    "classic": ({"kind": "classic"}, 0.1),
}
GENERATED = {"synthetic": ({"kind": "synthetic"}, 1)}
CHECKS = ("topics", "language", "guessing", "answers", "choices", "realism", "speed")
TSLLM = [sys.executable, "-m", "tsllm.cli"]
_NAMES = "|".join(f"{name}|{name[:3]}" for name in (*MONTH_NAMES, *WEEKDAYS))
_FIGURE = re.compile(rf"-?\d[\d.,:e+-]*(?<![.,])|\b(?:{_NAMES})\b")
_DATE = re.compile(
    rf"\b(?:{_NAMES}) \d|\d (?:{_NAMES})\b|\d{{4}}-\d\d|\d:\d\d|Q[1-4] \d|\b(?:in|from|until) [12]\d{{3}}\b"
)


def build(folder, name, parts):
    recipe = folder / f"{name}.yaml"
    recipe.write_text(json.dumps({"parts": parts}))
    return measure([*TSLLM, "build", recipe, "--out", folder / name, "--workers", 2]).seconds


def parts_of(sources, samples, tasks):
    return [
        {
            "name": f"{name}-{kind.replace('_', '-')}",
            "source": source | ({"path": str(samples / source["path"])} if "path" in source else {}),
            "task": kind,
            "examples": round(count * share),
        }
        for name, (source, share) in sources.items()
        for kind, count in tasks.items()
        if count
    ]


def read(corpus):
    return [example for shard in sorted(corpus.glob("*/*/*.parquet")) for example in read_shard(locate(shard))]


def texts(examples, role=None):
    for example in examples:
        for message in example.messages:
            if role in (None, message.role):
                yield " ".join(part for part in message.parts if isinstance(part, str))


def questions(examples):
    return [example for example in examples if example.task == "grounded_qa"]


def show_topics(name, examples):
    turns = [turn for example in questions(examples) for turn in (example.meta, *example.meta["follow_ups"])]
    topics, replies = Counter(turn["topic"] for turn in turns), list(texts(questions(examples), "assistant"))
    dated = [bool(_DATE.search(reply)) for reply in replies]
    timed = [
        date or turn["answer_kind"] == "time" or bool(re.search(r"\bstep \d", reply))
        for date, turn, reply in zip(dated, turns, replies, strict=True)
    ]
    edited = sum("planted" in example.meta for example in questions(examples)) / len(questions(examples))
    print(f"{name}: {len(questions(examples)):,} conversations, {len(turns):,} questions, {edited:.0%} edited")
    print("  " + ", ".join(f"{topic} {count / len(turns):.1%}" for topic, count in topics.most_common()))
    print(f"  topics missing: {', '.join(set(DEFAULT_TOPICS) - set(topics)) or 'none'}")
    print(
        f"  extremes and statistics: {(topics['extremes'] + topics['statistics']) / len(turns):.1%} (goal: under 40%)"
    )
    print(f"  answers with a time: {sum(timed) / len(turns):.1%} (goal: 20%); a date: {sum(dated) / len(turns):.1%}")


def show_language(name, examples):
    for title, chosen in (("questions", questions(examples)), ("with descriptions", examples)):
        words = {word for text in texts(chosen) for word in re.findall(r"\b[a-z]{2,}(?:'[a-z]+)?\b", text.lower())}
        sentences = Counter(
            re.sub(r"#(?:,? #)+", "#", _FIGURE.sub("#", sentence))
            for reply in texts(chosen, "assistant")
            for sentence in re.split(r"(?<=[.?!])\s+", reply)
            if sentence.endswith(".")  # which leaves out bare answers, such as "True" and "24"
        )
        commonest = sum(count for _, count in sentences.most_common(27)) / sentences.total()
        print(
            f"{name}, {title}: {len(words):,} distinct words (goal: 2,000); "
            f"the 27 commonest of {sentences.total():,} answer sentences are {commonest:.1%} (goal: under 15%)"
        )


def show_guessing(name, examples):
    print(f"{name}: points above chance, with the standard error (goal: within 3)")
    for topic, (count, error, text, scale) in sorted(excess_by_topic(questions(examples)).items()):
        print(
            f"  {topic:14}{count:6,} questions   text {text:+5.1f}   length, scale, name {scale:+5.1f}   ±{error:.1f}"
        )


def show_answers(name, examples):
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "helpers"))
    oracles = [import_module(name).mistakes for name in ("grounded_marking", "reasoning_truth")]
    checks = [check.verdict for example in examples for _, check in check_example(example)]
    with warnings.catch_warnings(action="ignore"):
        disputed = [mistake for example in questions(examples) for oracle in oracles for mistake in oracle(example)]
    planted = [with_wrong_number(one) for one in questions(examples) if is_bare_number(one)]
    caught = sum(any(check.verdict is False for _, check in check_example(one)) for one in planted)
    print(f"{name}: {len(checks) - checks.count(True)} of {len(checks):,} citations are not confirmed")
    print(
        f"  {caught} of {len(planted)} planted wrong numbers are caught; the oracle disputes {len(disputed)} answers"
    )
    for mistake in disputed:
        print("    " + mistake.partition("\n")[0])


def is_bare_number(example):
    return example.meta["form"] == "numeric" and not example.meta["explained"] and not example.meta["follow_ups"]


def with_wrong_number(example):
    """Its citation is changed too, so that only a recomputation can tell."""
    example = copy.deepcopy(example)
    wrong = f"{example.meta['value'] + abs(example.meta['value']) / 5 + 2 * example.meta['tolerance'] + 1:.12g}"
    example.messages[1] = Message("assistant", [wrong])
    example.meta["citations"][-1] |= {"text": wrong, "at": [1, 0, 0, len(wrong)]}
    return example


def show_choices(folder, samples, count):
    corpora = {}
    for name, sources in (("real", REAL), ("generated", GENERATED)):
        parts = parts_of(sources, samples, {"grounded_qa": count})
        build(folder, f"{name}-choices", [one | {"task": {"kind": "grounded_qa", "forms": "choice"}} for one in parts])
        corpora[name] = read(folder / f"{name}-choices")
        show_guessing(name, corpora[name])
    show_guessing("both", corpora["real"] + corpora["generated"])


def show_speed(folder, count):
    """The rate by processor time is what two idle cores would give at best."""
    part = {
        "name": "short",
        "source": "synthetic",
        "task": {"kind": "grounded_qa", "forms": "short"},
        "examples": count,
    }
    before = sum(os.times()[2:4])
    seconds = build(folder, f"short-{os.getpid()}", [part])
    busy = sum(os.times()[2:4]) - before
    print(f"short questions a second: {count / seconds:,.0f} by the clock, {2 * count / busy:,.0f} by processor time")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("samples", type=Path, help="the folder of real samples")
    parser.add_argument("--out", type=Path, help="keeps the builds, and reuses them")
    parser.add_argument("--examples", type=int, default=7000)
    parser.add_argument("--descriptions", type=int, default=1000)
    parser.add_argument("--choices", type=int, default=20_000, help="choice questions of each kind, for guessing")
    parser.add_argument("--short", type=int, default=200_000, help="short questions to time")
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=CHECKS)
    given = parser.parse_args()
    shows = {"topics": show_topics, "language": show_language, "guessing": show_guessing, "answers": show_answers}
    with tempfile.TemporaryDirectory() as scratch:
        folder, corpora = given.out or Path(scratch), {}
        folder.mkdir(exist_ok=True)
        tasks = {"grounded_qa": given.examples, "description": given.descriptions}
        for name, sources in (("real", REAL), ("generated", GENERATED)) if shows.keys() & given.only else ():
            build(folder, name, parts_of(sources, given.samples.resolve(), tasks))
            corpora[name] = read(folder / name)
        for check in given.only:
            print(f"\n# {check}", flush=True)
            if check in shows:
                for name, examples in corpora.items():
                    shows[check](name, examples)
                if check in ("language", "guessing"):
                    shows[check]("both", corpora["real"] + corpora["generated"])
            elif check == "choices":
                show_choices(folder, given.samples.resolve(), given.choices)
            elif check == "speed":
                show_speed(folder, given.short)
            else:
                for title, datasets in (("unseen", UNSEEN), ("all", TUNED_ON | UNSEEN)):
                    scores = forest_accuracy(given.samples, datasets)
                    print(
                        f"{title} datasets (goal: 75%):", ", ".join(f"{key} {one:.1%}" for key, one in scores.items())
                    )


if __name__ == "__main__":
    main()
