"""Small benchmarks in their publishers' layouts, and models whose answers are known."""

import json

import numpy as np
import pyarrow as pa

from tsllm.evaluation.predictors import Predictor
from tsllm.evaluation.queries import Continuation, Estimate, Question


def write_gift(folder, series, freq="H"):
    table = pa.table(
        {
            "item_id": [f"s{number}" for number in range(len(series))],
            "start": ["2020-01-01"] * len(series),
            "freq": [freq] * len(series),
            "target": [np.asarray(values, float).tolist() for values in series],
        }
    )
    folder.mkdir(parents=True)
    with pa.ipc.new_stream(str(folder / "data-00000-of-00001.arrow"), table.schema) as writer:
        writer.write_table(table)
    return folder


def write_exam(path, count=40):
    """Rising and falling series, with the right answer first in a quarter of the questions."""
    noise = np.random.default_rng(0).normal(size=(count, 64))
    rows = [
        {
            "id": number,
            "tid": 1,
            "question": "Which way does it go?",
            "options": ["Up", "Down"],
            "answer": "Up" if number < count // 4 else "Down",
            "category": "Anolmaly Detection" if number % 2 else "Pattern Recognition",
            "subcategory": "Trend",
            "difficulty": "easy" if number % 3 else "hard",
            "ts": (noise[number] + np.arange(64) * (1 if number < count // 4 else -1)).round(3).tolist(),
        }
        for number in range(count)
    ]
    path.write_text(json.dumps(rows))
    return path


def context_row(past, future, **changes):
    days = [f"{np.datetime64('2020-01-01') + day}T00:00:00.000" for day in range(len(past) + len(future))]
    return {
        "name": "Task",
        "seed": 1,
        "weight": "1/3",
        "context_sources": ["c_f"],
        "background": "Sales of a shop.",
        "scenario": "The shop closes.",
        "constraints": "",
        "seasonal_period": -1,
        "past_time": json.dumps({"0": dict(zip(days, past, strict=False))}),
        "future_time": json.dumps({"0": dict(zip(days[len(past) :], future, strict=True))}),
        "metric_scaling": 0.1,
        "region_of_interest": [],
        "constraint_min": None,
        "constraint_max": None,
        "constraint_variable_max_index": [],
        "constraint_variable_max_values": [],
    } | changes


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_archive(folder, name, train, test):
    """`train` and `test` hold (label, values)."""
    (folder / name).mkdir(parents=True)
    for split, cases in (("TRAIN", train), ("TEST", test)):
        lines = ["\t".join(map(str, [label, *values])) for label, values in cases]
        (folder / name / f"{name}_{split}.tsv").write_text("\n".join(lines))
    return folder


def write_smd(folder, train, test, labels):
    for half, values in (("train", train), ("test", test), ("test_label", labels)):
        (folder / half).mkdir(parents=True)
        np.savetxt(folder / half / "machine-1-1.txt", values, fmt="%g", delimiter=",")
    return folder


def words_of(example):
    return "".join(part for _, parts in example.messages for part in parts if isinstance(part, str))


class Reader(Predictor):
    """Reads a trend, and obeys a closing shop. It notes what it is asked, and stops when its patience runs out."""

    takes = (Question, Continuation)
    seen = None
    patience = None

    def __init__(self, name):
        super().__init__(name)
        self.identity, Reader.seen = "reader", []

    def predict(self, queries):
        if self.patience is not None and len(self.seen) >= self.patience:
            raise KeyboardInterrupt
        self.seen.extend(queries)
        return [self._one(query) for query in queries]

    def _one(self, query):
        values = query.prompt.series[0].values
        if isinstance(query, Question):
            return "Up" if values[-1] > values[0] else "Down"
        return [Estimate(np.full(query.wanted[0], 0.0 if "closes" in words_of(query.prompt) else values[-1]))]


class Mute(Predictor):
    takes = (object,)

    def predict(self, queries):
        return [None] * len(queries)


READER, MUTE = "scoring_support:Reader", "scoring_support:Mute"


def write_truce(folder, splits=("train", "val", "test"), count=8):
    """Each series peaks at a step that its captions name. The synthetic files wrap a caption in a list."""
    folder.mkdir(parents=True, exist_ok=True)
    for stem, wrap in (("pilot13final", lambda text: [text]), ("pilot16b", str)):
        for split in splits:
            rng, rows = np.random.default_rng(list(f"{stem}{split}".encode())), {}
            for peak in range(count):
                series = rng.integers(0, 9, 12) + 60 * (np.arange(12) == peak)
                captions = [wrap(f"{word} at {peak}") for word in ("peaks", "Highest", "tops\rout")]
                rows[f"{split}/{peak}.png"] = {"series": series.tolist(), "annotations": captions, "meta": {}}
            (folder / f"{stem}{split}.json").write_text(json.dumps(rows))
    return {"path": str(folder)}
